"""The model of outliers against closed forms, and its verdicts against the spoilt rows."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import ndtri

import copula_mmd as cm
from copula_mmd.data.samples import Samples
from copula_mmd.outliers import reference
from copula_mmd.outliers.cells import Cells
from copula_mmd.outliers.gross import FALSE_ALARMS, gross_errors
from copula_mmd.outliers.mixture import Mixture
from copula_mmd.outliers.patch import WHOLE, Kind, Patch
from copula_mmd.outliers.verdict import verdict_of

STRIP = Patch.block(Kind.STRIP, (0, 0.1), WHOLE)
GROUP = Patch(Kind.GROUP, np.array([-1, 0.3, 1, 0.2, 0.1]))
GAUSSIAN = 0, np.arctanh(0.5)


def scores(copula, n, seed=0):
    return ndtri(copula.rvs(n, rng=seed))


def verdict(x):
    return verdict_of(Samples.ranked(x[None]))


@pytest.mark.parametrize("patches", [(), (STRIP,), (GROUP,), (STRIP, GROUP)])
def test_the_law_of_contaminated_ranks_is_a_copula(patches):
    cells = Cells.of(Samples.ranked(scores(cm.Frank(3), 1000)[None]))
    mixture = Mixture(cells, *GAUSSIAN, patches)
    masses = mixture.sound + mixture.outlying.sum(axis=0)
    assert masses.min() > -1e-12
    assert masses.sum(axis=1) == pytest.approx(cells.widths[0], abs=1e-6)
    assert masses.sum(axis=0) == pytest.approx(cells.widths[1], abs=1e-6)


def test_it_is_the_law_of_simulated_ranks():
    z = scores(cm.Gaussian.from_tau(0.5), 200_000)
    z[:20_000] = np.random.default_rng(1).normal([-1, 1], [0.3, 0.2], (20_000, 2))
    cells = Cells.of(Samples.ranked(z[None]))
    mixture = Mixture(cells, *GAUSSIAN, (GROUP,))
    gap = mixture.sound + mixture.outlying[0] - cells.table.shares
    assert np.abs(gap.cumsum(axis=0).cumsum(axis=1)).max() < 0.003


@pytest.mark.parametrize("tau", [-0.7, 0.1, 0.5])
def test_every_reference_has_the_stated_tau(tau):
    for masses in reference.all_masses(np.arctanh(tau)):
        below = masses.cumsum(axis=0) - masses / 2
        cdf = below.cumsum(axis=1) - below / 2
        assert 4 * np.vdot(cdf, masses) - 1 == pytest.approx(tau, abs=0.025)


@pytest.mark.parametrize(
    "copula",
    [
        cm.Clayton.from_tau(0.7),
        cm.Joe.from_tau(-0.5, rotation=90),
        cm.Student.from_tau(0.4, df=2.5),
        cm.BB7(2, 1.5),
        cm.Tawn(4, 0.6, 1),
        cm.Tawn(5, 0.5, 1, rotation=90),
        cm.Tawn(6, 0.9, 0.4),
        cm.Independence(),
    ],
    ids=repr,
)
def test_no_familys_shape_is_taken_for_outliers(copula):
    assert (verdict(scores(copula, 4000)).scores > 0).mean() <= 0.02


def test_two_clusters_are_both_found():
    z, rng = scores(cm.Gumbel(2), 1000), np.random.default_rng(1)
    z[:40], z[40:100, 1] = rng.normal([-1.2, 1.2], 0.1, (40, 2)), -999
    found = verdict(z)
    assert sorted((c.columns, round(c.chances.sum(), -1)) for c in found.clusters) == [
        ((0, 1), 40),
        ((1,), 60),
    ]


def test_a_bad_cell_costs_only_itself():
    z = scores(cm.Gaussian.from_tau(0.5, d=5), 1000)
    is_bad = np.random.default_rng(1).random(z.shape) < 0.05
    z[is_bad] += 20
    assert np.mean((verdict(z).sound.T < 0.5) != is_bad) < 0.002


def test_the_majority_is_never_outliers():
    z = scores(cm.Gaussian(0.3), 1000)
    z[:700] = -999
    assert (verdict(z).sound[:, :700] > 0.5).all()


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 10**6), st.sampled_from([0, 20]))
def test_order_and_margins_do_not_matter(seed, count):
    z, rng = scores(cm.Clayton(2), 200, seed), np.random.default_rng(seed)
    z[:count] = rng.normal([-1.5, 1.5], 0.3, (count, 2))
    order = rng.permutation(200)
    assert verdict(np.exp(3 * z[order])).sound == pytest.approx(
        verdict(z).sound[:, order], abs=1e-6
    )


@pytest.mark.parametrize("law", [stats.t(2), stats.pareto(1), stats.lognorm(2), stats.norm()])
def test_a_heavy_tail_is_seldom_a_gross_error(law):
    tables = law.rvs((300, 400, 2), random_state=0)
    alarms = sum(gross_errors(x).any() for x in tables)
    assert alarms <= stats.binom.ppf(0.999, 300, FALSE_ALARMS)


def test_misprinted_prices_are_gross_errors_and_a_crash_is_not():
    returns = 0.01 * stats.t(3).rvs((1500, 1), random_state=0)
    returns[5] = -0.2
    days = np.arange(100, 1500, 100)
    returns[days] += np.log(10)
    returns[days + 1] -= np.log(10)
    assert set(np.flatnonzero(gross_errors(returns))) == {*days, *(days + 1)}
