"""Rows in time order."""

import numpy as np
import pytest
from scipy import signal, stats

import copula_mmd as cm
from copula_mmd.data.serial import serial_dependence, trending_columns

RHO = np.sin(np.pi / 4)
pytestmark = pytest.mark.filterwarnings("error::copula_mmd.CopulaWarning")


def series(phi, n=1000, seed=0, d=2):
    """Gaussian AR(1) columns whose τ is 0.5."""
    cov = np.where(np.eye(d), 1, RHO)
    shocks = np.random.default_rng(seed).multivariate_normal(np.zeros(d), cov, n + 200)
    return signal.lfilter([1], [1, -phi], shocks, axis=0)[200:]


def bartlett_error(phi, n):
    """Of τ̂ by cml: n Var ρ̂ = (1 - ρ²)² (1 + φ²)/(1 - φ²)."""
    return 2 / np.pi * np.sqrt((1 - RHO**2) * (1 + phi**2) / (1 - phi**2) / n)


@pytest.mark.parametrize(("phi", "count"), [(0.5, 10), (0.9, 30), (-0.8, 160)])
def test_the_standard_error_is_bartletts(phi, count):
    """One sample's error varies by 6% at φ = 0.9, and by 16% at φ = -0.8."""
    fits = (cm.fit(series(phi, 10_000, seed), "gaussian", method="cml") for seed in range(count))
    variance = np.mean([fit.standard_error**2 for fit in fits])
    assert np.sqrt(variance) == pytest.approx(bartlett_error(phi, 10_000), rel=0.06)


@pytest.mark.parametrize("method", ["mmd", "itau"])
def test_intervals_cover_and_say_why_they_are_wide(method):
    fits = [cm.fit(series(0.8, seed=seed), "gaussian", method=method) for seed in range(300)]
    low, high = np.transpose([fit.confidence_interval() for fit in fits])
    assert 0.9 <= np.mean((low <= 0.5) & (high >= 0.5)) <= 0.99
    assert "serial dependence" in fits[0].confidence_interval().note
    assert "serial dependence" in fits[0].summary()
    assert cm.Fit.from_json(fits[0].to_json()).serial_dependence


@pytest.mark.parametrize("how", ["bootstrap", "subsampling"])
def test_resampling_keeps_runs_whole(how):
    fit = cm.fit(series(0.8, 4000), "gaussian", method="cml")
    length = np.ptp(fit.confidence_interval(method=how, resamples=400))
    assert length == pytest.approx(2 * 1.96 * bartlett_error(0.8, 4000), rel=0.25)


@pytest.mark.parametrize("method", ["mmd", "cml", "reweighted"])
def test_a_matrix_allows_for_it_too(method):
    x = series(0.8, d=3)
    wide, narrow = (cm.fit(x, "gaussian", method=method, serial=s) for s in (None, False))
    assert (wide.standard_error >= 1.3 * narrow.standard_error).all()


def arranged(x, how):
    x = np.random.default_rng(0).permutation(x)
    if how == "sorted":
        return x[x[:, 1].argsort()]
    if how == "sorted downwards":
        return x[np.argsort(-x[:, 0])]
    if how == "rounded, and sorted by two keys":
        return x.round()[np.lexsort(x.round().T)]
    if how == "outliers first":
        x[:100] = [-99, 99] + x[:100] / 100
    return x


@pytest.mark.parametrize(
    "how",
    ["shuffled", "sorted", "sorted downwards", "rounded, and sorted by two keys", "outliers first"],
)
def test_an_order_that_is_not_time_changes_nothing(how):
    for seed in range(10):
        x = arranged(series(0.8, seed=seed), how)
        fit = cm.fit(x, "gaussian")
        assert not fit.serial_dependence
        assert (
            fit.confidence_interval() == cm.fit(x, "gaussian", serial=False).confidence_interval()
        )


def test_sorting_very_dependent_columns_does_not_make_a_series():
    x = cm.Gaussian(0.999).rvs(2000, rng=0)
    assert not cm.fit(x[x[:, 0].argsort()], "gaussian").serial_dependence


@pytest.mark.parametrize("drift", [[0, 0], [0.3, 0.3], [5, 0]])
def test_levels_are_told_to_fit_their_changes(drift):
    changes = series(0) + drift
    with pytest.warns(cm.CopulaWarning, match="trend.* fit their changes"):
        cm.fit(changes.cumsum(axis=0), "gaussian")
    assert not cm.fit(changes, "gaussian").warnings


def test_so_are_trends_under_noise():
    with pytest.warns(cm.CopulaWarning, match="Columns 0.* 1 trend"):
        cm.fit(series(0) + np.linspace([0, 0], [6, -6], 1000), "gaussian", method="itau")


def share_warned(make, n):
    rng = np.random.default_rng(0)
    tables = (make(rng.standard_normal((n, 2)), rng) for _ in range(50))
    return np.mean([bool(trending_columns(2 * stats.rankdata(x.T, axis=1))) for x in tables])


@pytest.mark.parametrize("n", [100, 500, 5000])
def test_random_walks_are_warned_of(n):
    assert share_warned(lambda z, rng: z.cumsum(axis=0), n) > 0.9
    assert share_warned(lambda z, rng: z.cumsum(axis=0).round(), n) > 0.9


@pytest.mark.parametrize(
    "make",
    [
        lambda z, rng: np.column_stack([z[:, 0].cumsum(), z[:, 1]]),
        lambda z, rng: z + rng.normal(0, 5, (6, 2)).repeat(100, axis=0),
        lambda z, rng: z + np.repeat([0, 4, 8], 200)[:, None],
        lambda z, rng: z[np.argsort(z.sum(axis=1) + 2 * rng.standard_normal(600))],
    ],
    ids=["one walk", "groups", "groups in rising order", "sorted by a column that was left out"],
)
def test_an_order_that_makes_no_spurious_dependence_draws_no_warning(make):
    assert share_warned(make, 600) < 0.1


def test_the_test_of_fit_keeps_its_size():
    fits = (cm.fit(series(0.9, seed=seed), "gaussian", method="mmd") for seed in range(180))
    tests = [fit.goodness_of_fit(resamples=19, rng=seed) for seed, fit in enumerate(fits)]
    assert np.mean([test.p_value for test in tests]) == pytest.approx(0.525, abs=0.11)
    assert max(test.n for test in tests) < 100


def swinging(what, seed, n=1000):
    """Rows without autocorrelation, whose spread or correlation follows a slow AR(1)."""
    state = series(0.98, n, seed)[:, 0] * np.sqrt(1 - 0.98**2)
    first, other = np.random.default_rng([seed, 1]).standard_normal((2, n))
    rho = np.tanh(0.9 + 0.4 * state) if what == "correlation" else RHO
    x = np.column_stack([first, rho * first + np.sqrt(1 - rho**2) * other])
    return x * np.exp(0.5 * state[:, None]) if what == "spread" else x


@pytest.mark.parametrize("what", ["spread", "correlation"])
def test_slow_swings_widen_the_interval(what):
    data = [swinging(what, seed) for seed in range(300)]
    truth = cm.fit(np.concatenate(data), "gaussian", method="mmd").tau
    fits = [cm.fit(x, "gaussian", method="mmd") for x in data]
    low, high = np.transpose([fit.confidence_interval() for fit in fits])
    assert np.mean([fit.serial_dependence for fit in fits]) > 0.8
    assert np.mean((low <= truth) & (truth <= high)) > 0.85


@pytest.mark.parametrize("n", [1000, 50_000])
@pytest.mark.parametrize("rows", [(0, 0.02), (0.3333, 0.3833), (0.7, 1)])
def test_a_block_that_moves_no_mean_is_no_swing(n, rows):
    x, block = series(0, n), slice(*(int(end * n) for end in rows))
    for factors in ([20, 20], [1, -1], [0.01, 0.01]):
        spoilt = x.copy()
        spoilt[block] *= factors
        assert not cm.fit(spoilt, "gaussian", method="mmd").serial_dependence


def test_nor_are_groups():
    groups = np.repeat([0, 3, -2, 1, 5], 200)[:, None]
    assert not cm.fit(series(0) + groups * [1, -1], "gaussian").serial_dependence


@pytest.mark.parametrize("first", range(4))
def test_the_dependence_of_any_two_neighbours_may_be_the_series(first):
    """Each column is independent over time. So many rows are tested in several blocks."""
    z = np.random.default_rng(0).standard_normal((5, 20_000))
    z[first + 1] = z[first] * np.sign(series(0.8, 20_000, seed=1)[:, 0])
    assert serial_dependence(2 * stats.rankdata(z, axis=1))
