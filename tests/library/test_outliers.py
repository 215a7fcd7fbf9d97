"""The model of a group against simulation, and the screening against the rows that were spoilt."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, stats
from scipy.special import ndtri

import copula_mmd as cm
from copula_mmd.data.samples import Samples
from copula_mmd.outliers import constants
from copula_mmd.outliers.clusters import ErrorsOnly
from copula_mmd.outliers.gross import gross_errors
from copula_mmd.outliers.mixture import likeliest_group, references
from copula_mmd.outliers.screening import Cause, Screening, reference_of


def scores(copula, n, seed=0):
    return ndtri(copula.rvs(n, rng=seed))


def screened(x, rule="errors", is_series=False):
    return Screening(Samples.ranked(x[None]), x, rule, is_series)


def with_cluster(centre, spread, count=80, n=1000, seed=0):
    z = scores(cm.Gumbel(2), n, seed)
    z[:count] = np.random.default_rng(seed + 1).normal(centre, spread, (count, 2))
    return z


def test_the_constants_are_few():
    values = [x for name, x in vars(constants).items() if name.isupper()]
    assert sum(map(np.size, values)) <= 25


def test_the_mixture_is_the_law_of_simulated_ranks():
    z = scores(cm.Gaussian.from_tau(0.5), 200_000)
    z[:20_000] = np.random.default_rng(1).normal([-1, 1], [0.3, 0.2], (20_000, 2))
    null = reference_of(Samples.ranked(z[None]), 0, 1)
    table = null.table
    start = np.outer(abs(table.x.centres - 0.2) < 0.1, abs(table.y.centres - 0.8) < 0.1)
    mixture = likeliest_group(null, [start], least_gain=0, accepts=lambda _: True)
    masses = mixture.masses - constants.FLOOR * table.areas
    assert masses.sum(axis=1) == pytest.approx(table.x.widths, abs=1e-6)
    assert masses.sum(axis=0) == pytest.approx(table.y.widths, abs=1e-6)
    assert np.abs((masses - table.shares).cumsum(axis=0).cumsum(axis=1)).max() < 0.006
    assert mixture.share == pytest.approx(0.1, abs=0.005)


@pytest.mark.parametrize("strength", [-14, 2, 9])
def test_every_reference_has_the_stated_tau(strength):
    for masses in references(strength):
        below = masses.cumsum(axis=0) - masses / 2
        cdf = below.cumsum(axis=1) - below / 2
        tau = np.tanh(strength * constants.STRENGTH_STEP)
        assert 4 * np.vdot(cdf, masses) - 1 == pytest.approx(tau, abs=0.01)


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
        cm.MarshallOlkin(0.6),
        cm.Independence(),
    ],
    ids=repr,
)
def test_no_familys_shape_is_taken_for_an_error(copula):
    assert len(screened(scores(copula, 4000)).suspects) <= 20


@pytest.mark.parametrize("n", [100, 1000])
def test_most_clean_samples_need_no_fit_of_a_group(n):
    """About one in four does. That keeps the default fit quick."""
    rule = ErrorsOnly(pairs=1, is_series=lambda: False)
    samples = Samples.ranked(scores(cm.Gumbel(2), 60 * n).reshape(60, n, 2))
    assert sum(any(rule.starts(reference_of(x, 0, 1))) for x in samples.each()) < 30


def test_a_tight_cluster_and_a_code_are_errors():
    z = with_cluster([-1.2, 1.2], 0.05, count=40)
    z[40:100, 1] = -999
    code, cluster = screened(z).set_aside
    assert (code.cause, code.columns, code.rows.tolist()) == (Cause.GROSS, (1,), [*range(40, 100)])
    assert (cluster.cause, cluster.columns) == (Cause.CLUSTER, (0, 1))
    assert len(set(cluster.rows) ^ set(range(40))) <= 8


@pytest.mark.parametrize(
    ("centre", "spread", "count"),
    [
        ([-0.3, 1.2], 0.2, 100),
        ([3, 0], 0.5, 80),
        ([-1.5, 1.5], 0.05, 300),
        ([-3.5, -3.5], 0.01, 80),
    ],
    ids=["near", "aside", "large", "crash"],
)
def test_any_other_group_is_kept_and_found(centre, spread, count):
    z = with_cluster(centre, spread, count)
    default, groups = screened(z), screened(z, "groups")
    assert not len(default.suspects)
    assert default.kept[0].chances.sum() == pytest.approx(count, rel=0.4)
    assert np.mean(groups.suspects < count) > 0.6
    assert not groups.kept


def test_a_filled_in_value_is_a_heap_and_a_floor_is_not():
    z = scores(cm.Gumbel(2), 500)
    z[:30, 0], z[:, 1] = 0.1, z[:, 1].clip(-1)
    (heap,) = screened(z).kept
    assert (heap.cause, heap.columns, heap.rows.tolist()) == (Cause.HEAP, (0,), [*range(30)])


def test_a_spell_of_a_series_is_no_error_and_the_same_rows_scattered_are():
    z = with_cluster([-1.2, 1.2], 0.05)
    assert not len(screened(z, is_series=True).suspects)
    assert len(screened(np.random.default_rng(0).permutation(z), is_series=True).suspects) > 70


def test_a_slow_series_seldom_has_suspects():
    noise = scores(cm.Gaussian(0.7), 40 * 500).reshape(40, 500, 2)
    series = signal.lfilter([1], [1, -0.9], noise, axis=1)
    assert sum(len(screened(x, is_series=None).suspects) > 0 for x in series) <= 2


def test_a_panel_of_tight_units_seldom_has_errors():
    """About one in five has. Without the allowance for dispersion, all would."""
    rng = np.random.default_rng(0)
    panels = [
        scores(cm.Gaussian(0.5), 25, rng).repeat(20, axis=0) + rng.normal(0, 0.03, (500, 2))
        for _ in range(40)
    ]
    assert sum(len(screened(x).suspects) > 0 for x in panels) <= stats.binom.ppf(0.999, 40, 0.2)


def test_a_bad_cell_costs_only_itself():
    z = scores(cm.Gaussian.from_tau(0.5, d=5), 1000)
    is_bad = np.random.default_rng(1).random(z.shape) < 0.05
    assert np.array_equal(screened(z + 20 * is_bad).rest.counted[:, 0].T == 0, is_bad)


@pytest.mark.parametrize("d", [4, 30])
def test_a_corner_in_two_of_many_columns_is_found_in_those(d):
    u = cm.Gaussian.from_tau(0.5, d=d).rvs(600, rng=0)
    u[:30, [1, 3]] = [0, 1] + np.random.default_rng(0).random((30, 2)) * [1e-4, -1e-4]
    (group,) = screened(1 + u).set_aside  # Values near 0 might be errors by themselves.
    assert group.columns == (1, 3)
    assert len(set(group.rows) ^ set(range(30))) <= 2


def test_the_majority_is_never_set_aside():
    z = scores(cm.Gaussian(0.3), 1000)
    z[:700] = -999
    assert (screened(z, "groups").suspects >= 700).all()


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 10**6), st.sampled_from([0, 20]), st.sampled_from(["errors", "groups"]))
def test_the_order_of_rows_and_the_units_do_not_matter(seed, count, rule):
    z = with_cluster([-1.5, 1.5], 0.1, count, 200, seed)
    order = np.random.default_rng(seed).permutation(200)
    moved = screened(z[order] * [1000, 0.01] - 5, rule).rest.counted
    assert moved == pytest.approx(screened(z, rule).rest.counted[..., order], abs=1e-6)


@pytest.mark.parametrize("law", [stats.t(2), stats.pareto(1), stats.lognorm(2), stats.poisson(3)])
def test_a_heavy_or_rounded_tail_is_seldom_a_gross_error(law):
    tables = law.rvs((300, 400, 2), random_state=0)
    alarms = sum(gross_errors(x).any() for x in tables)
    assert alarms <= stats.binom.ppf(0.999, 300, constants.FALSE_ALARMS)


def test_misprinted_prices_are_gross_errors_and_a_crash_is_not():
    returns = 0.01 * stats.t(3).ppf(np.arange(1, 1501) / 1501)[:, None]
    returns[5] = -0.25
    days = np.arange(100, 1500, 100)
    returns[days] += np.log(10)
    returns[days + 1] -= np.log(10)
    assert set(np.flatnonzero(gross_errors(returns))) == {*days, *(days + 1)}


def test_a_repeated_value_is_a_gross_error_beyond_a_gap_that_one_value_could_leave():
    x = stats.t(3).ppf(np.arange(1, 301) / 301)[:, None]
    x[150] = 30
    assert not gross_errors(x).any()
    x[150:165] = 30
    assert np.flatnonzero(gross_errors(x)).tolist() == list(range(150, 165))


QUANTILES = np.arange(1, 1001) / 1001


@pytest.mark.parametrize(
    ("column", "count", "error"),
    [
        (1.15 * stats.gamma(4, scale=2).ppf(np.arange(1, 8001) / 8001).round(), 1, 1048.4),
        (stats.lognorm(1, scale=500).ppf(QUANTILES), 20, -99),
        (stats.lognorm(1, scale=500).ppf(QUANTILES), 20, -1),
        (stats.randint(1, 6).ppf(QUANTILES), 20, 99),
        (stats.randint(1, 6).ppf(QUANTILES), 1, -999),
        (stats.randint(0, 2).ppf(QUANTILES), 100, 1e6),
        (stats.norm.ppf(QUANTILES[100::200]), 1, 1e9),
        (stats.lognorm(0.4, scale=50_000).ppf(QUANTILES), 20, 48.5),
    ],
    ids=[
        "rounded",
        "code beside a long tail",
        "minus one",
        "scale",
        "once",
        "binary",
        "few",
        "too small",
    ],
)
def test_errors_in_real_kinds_of_column_are_found(column, count, error):
    x = np.append(np.full(count, error), column)[:, None]
    assert np.flatnonzero(gross_errors(x)).tolist() == list(range(count))


def test_a_fifth_of_a_column_beyond_a_gap_is_a_kept_group_unless_it_is_one_value():
    x = stats.lognorm(0.3).ppf(cm.Gaussian(0.5).rvs(500, rng=0))
    x[:100, 0] *= 1000
    fit = cm.fit(x, "gaussian")
    assert len(fit.suspects) == 0
    assert fit.groups[0].description.startswith("a group of 100 rows near (column 0 =")
    assert fit.joint().quantile(0, 0.9) == pytest.approx(np.quantile(x[:, 0], 0.9), rel=0.1)
    assert sorted(cm.fit(x, "gaussian", set_aside="groups").suspects) == list(range(100))
    x[:100, 0] = 1000
    assert sorted(cm.fit(x, "gaussian").suspects) == list(range(100))


@pytest.mark.parametrize("seed", [62, 91, 170])
def test_the_rows_that_a_group_pushed_aside_are_not_taken_for_it(seed):
    """In these samples, as in one of forty, those rows make the most promising start."""
    rng = np.random.default_rng([seed, 1000])
    z = stats.norm.ppf(cm.Gumbel(2).rvs(1000, rng=rng))
    z[:50] = [3, 0] + 0.5 * rng.standard_normal((50, 2))
    is_member = screened(z, "groups").suspects < 50
    assert is_member.sum() > 40
    assert np.sum(~is_member) < 20


def test_a_real_99_and_real_zeros_are_no_codes():
    percentiles = stats.randint(1, 100).ppf(QUANTILES)
    wages = np.where(QUANTILES < 0.1, 0, stats.lognorm(0.5, scale=30_000).ppf(QUANTILES))
    assert not gross_errors(np.c_[percentiles, wages]).any()


@pytest.mark.parametrize("levels", [[0, 1, 3, 9], [4.99, 5.99, 6.49, 6.99, 9.99], [19, 29, 49, 99]])
def test_a_real_level_of_nines_is_no_code(levels):
    column = np.repeat(levels, [*[40] * (len(levels) - 1), 15])
    assert not gross_errors(column[:, None]).any()


def test_one_small_claim_among_zeros_makes_no_errors_of_the_others():
    claims = np.r_[np.zeros(800), 0.5, stats.lognorm(1, scale=1000).ppf(QUANTILES[::10])]
    assert not gross_errors(claims[:, None]).any()
