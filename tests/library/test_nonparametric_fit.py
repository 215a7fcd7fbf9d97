"""The nonparametric fit against the sample's own measures, and its contest with a family."""

import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter
from scipy.special import ndtri

import copula_mmd as cm
from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import as_series
from copula_mmd.inference.nonparametric import (
    CLEAR_GAIN,
    fit_nonparametric,
    nonparametric_if_better,
    penalised_gain,
)

U = cm.Clayton(2).rvs(600, rng=0)
Z = ndtri(U)
WEIGHTS = np.random.default_rng(0).exponential(size=600)


def pair_of(x, weights=None):
    return Samples.ranked(x[None], None if weights is None else weights[None] / weights.mean())


def gain(pair, rival, serial=None):
    return penalised_gain(pair, fit_nonparametric(pair), rival, serial)


def groups(n):
    """Two groups with positive dependence, placed so that the whole has negative dependence."""
    return ndtri(cm.Gaussian(0.7).rvs(n, rng=0)) + np.outer(np.arange(n) % 2, [4, -4])


@pytest.mark.parametrize(
    "x",
    [Z, groups(600), np.round(Z), np.maximum(Z, 0.3)],
    ids=["plain", "groups", "round", "zeros"],
)
def test_draws_through_the_columns_quantiles_have_the_datas_correlations(x):
    u = fit_nonparametric(pair_of(x)).rvs(20_000, rng=0)
    drawn = np.take_along_axis(np.sort(x, axis=0), (u * len(x)).astype(int), axis=0)
    for measure in (stats.kendalltau, stats.spearmanr):
        assert measure(*drawn.T).statistic == pytest.approx(measure(*x.T).statistic, abs=0.05)


def test_ties_do_not_weaken_tau():
    x = np.sign(ndtri(cm.Gaussian.from_tau(0.6).rvs(5000, rng=0)))
    assert fit_nonparametric(pair_of(x)).tau == pytest.approx(0.6, abs=0.05)


@pytest.mark.parametrize("x", [Z, np.round(Z)], ids=["untied", "tied"])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_the_order_of_the_rows_does_not_matter(x, weights):
    backwards = pair_of(x[::-1], None if weights is None else weights[::-1])
    expected = fit_nonparametric(pair_of(x, weights)).grid
    assert fit_nonparametric(backwards).grid == pytest.approx(expected, rel=1e-9)


def test_rows_without_weight_count_for_nothing():
    others = np.random.default_rng(1).normal([2, -2], size=(600, 2))
    weighted = fit_nonparametric(pair_of(np.vstack([Z, others]), np.repeat([1.0, 0.0], 600)))
    alone = fit_nonparametric(pair_of(Z))
    assert cm.sup_distance(weighted, alone) < 0.002
    assert weighted.effective_parameters == pytest.approx(alone.effective_parameters, rel=0.15)


def test_given_uniforms_are_fitted_by_their_ranks():
    assert fit_nonparametric(Samples.given(U[None])) == fit_nonparametric(pair_of(U))


def test_many_rows_are_thinned_without_moving_tau():
    x = cm.Gaussian(-0.5).rvs(60_000, rng=0)
    thinned, whole = (
        fit_nonparametric(pair_of(rows)).tau - stats.kendalltau(*rows.T).statistic
        for rows in (x, x[:10_000])
    )
    assert thinned == pytest.approx(whole, abs=0.002)  # Both have the bias of smoothing.


@pytest.mark.parametrize("seed", range(20))
def test_any_small_table_gives_a_copula(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(5, 40)
    x = rng.integers(rng.choice([2, 5, 1000], 2), size=(n, 2)) * rng.choice([0, 1, 1, 1], 2)
    x[:, 1] += rng.choice([-1000, 0, 1000]) * x[:, 0]
    pair = pair_of(x.astype(float), rng.exponential(size=n) ** 3 if seed % 2 else None)
    fitted, u = fit_nonparametric(pair), np.linspace(0.01, 0.99, 9)
    assert fitted.hfunc1(np.column_stack([u, np.full(9, 1 - 1e-12)])) == pytest.approx(1)
    assert np.isfinite(penalised_gain(pair, fitted, cm.Frank(2)))


def test_a_ring_with_no_correlation_at_all_has_a_hole():
    rng = np.random.default_rng(0)
    quarter = rng.normal(1, 0.1, 200) * np.exp(2j * np.pi * rng.random(200))
    ring = np.outer(quarter, [1, 1j, -1, -1j]).ravel()
    fitted = nonparametric_if_better(pair_of(np.c_[ring.real, ring.imag]), cm.Independence())
    assert fitted.pdf([0.5, 0.5]) < 0.05


@pytest.mark.parametrize("x", [groups(300), np.round(groups(300))], ids=["untied", "tied"])
def test_groups_beat_every_family(x):
    rival = cm.select(x, criterion="aic", ties="average").best.copula
    assert nonparametric_if_better(pair_of(x), rival) == fit_nonparametric(pair_of(x))


@pytest.mark.parametrize(
    "truth",
    [cm.Gaussian(0.5), cm.Clayton(8, rotation=90), cm.MarshallOlkin(0.6), cm.Tawn(3, 0.4, 0.9)],
    ids=repr,
)
@pytest.mark.parametrize("change", ["none", "rounded", "scattered", "weighted"])
def test_the_true_copula_is_not_beaten(truth, change):
    z = ndtri(truth.rvs(600, rng=0))
    if change == "scattered":
        z[:30] = np.random.default_rng(1).standard_normal((30, 2))
    pair = pair_of(np.round(z) if change == "rounded" else z, {"weighted": WEIGHTS}.get(change))
    assert gain(pair, truth) < CLEAR_GAIN
    assert nonparametric_if_better(pair, truth) is None


def test_the_best_of_many_pairs_must_gain_their_logarithm_too():
    pair, rival = pair_of(U), cm.Gaussian.from_tau(0.5)
    most_pairs = int(np.exp(gain(pair, rival) - CLEAR_GAIN))
    assert nonparametric_if_better(pair, rival, among=most_pairs // 2) is not None
    assert nonparametric_if_better(pair, rival, among=most_pairs * 2) is None


def test_a_few_rows_that_the_rival_calls_impossible_do_not_decide():
    truth = cm.Gaussian(0.99)
    z = ndtri(truth.rvs(600, rng=0))
    ends = z[:, 1].argsort()[np.r_[:6, -6:0]]
    z[ends, 1] = z[ends[::-1], 1]
    assert gain(pair_of(z), truth) < 0


def test_the_false_groups_of_a_series_seldom_win():
    truth, wins = cm.Gaussian(0.6), np.zeros(2)
    for seed in range(12):
        pair = pair_of(lfilter([1], [1, -0.9], ndtri(truth.rvs(300, rng=seed)), axis=0))
        fitted, rival = fit_nonparametric(pair), cm.Gaussian.from_tau(pair.kendall.item())
        serials = None, as_series(pair.ranks[:, 0])
        wins += [penalised_gain(pair, fitted, rival, serial) > CLEAR_GAIN for serial in serials]
    assert wins[1] <= 2 < wins[0]
