"""Rows that count unequally."""

import numpy as np
import pandas as pd
import pytest

import copula_mmd as cm

X = cm.Gumbel(2).rvs(3000, rng=0)
COPIES = 1 + 2 * (X[:, 0] > X[:, 1]) + (X.sum(axis=1) < 0.5)
CASES = [
    *(("gumbel", method) for method in ("mmd", "cml", "itau", "reweighted")),
    ("gaussian", "reweighted"),
    *((family, method) for family in ("student", "bb1", "gaussian") for method in ("mmd", "cml")),
]


@pytest.mark.parametrize("floor", [0, 0.4])
@pytest.mark.parametrize(("family", "method"), CASES)
def test_a_whole_weight_is_that_many_copies(family, method, floor):
    x = np.maximum(X, floor)
    weighted = cm.fit(x, family, method=method, weights=COPIES)
    repeated = cm.fit(x.repeat(COPIES, axis=0), family, method=method, serial=False)
    assert weighted.tau == pytest.approx(repeated.tau, abs=1e-3)
    assert abs(weighted.tau - cm.fit(x, family, method=method).tau) > 0.01


@pytest.mark.parametrize("method", ["mmd", "cml", "itau", "joint-mmd"])
def test_so_it_is_in_a_matrix(method):
    x = cm.Gaussian(0.6, d=3).rvs(4000, rng=0)  # The two differ by up to 2/n.
    copies = 1 + 3 * (x[:, 0] > x[:, 1])
    weighted = cm.fit(x, "gaussian", method=method, weights=copies)
    repeated = cm.fit(x.repeat(copies, axis=0), "gaussian", method=method, ties="average")
    np.testing.assert_allclose(weighted.tau, repeated.tau, atol=1e-3)


@pytest.mark.parametrize(("family", "method"), CASES)
def test_only_ratios_matter_and_a_weight_of_0_is_no_row(family, method):
    x, weights = X[:400], np.append(np.zeros(100), COPIES[100:400])
    fit = cm.fit(x, family, method=method, weights=1e-200 * weights)
    rest = cm.fit(x[100:], family, method=method, weights=7 * weights[100:])
    assert (fit.n, fit.omitted) == (300, 100)
    for name in ("tau", "standard_error", "log_likelihood"):
        assert getattr(fit, name) == pytest.approx(getattr(rest, name), rel=1e-4)


def test_equal_weights_are_no_weights():
    assert cm.fit(X, "gumbel", weights=np.full(3000, 0.3)).tau == cm.fit(X, "gumbel").tau


@pytest.mark.parametrize("method", ["mmd", "cml", "itau"])
def test_they_undo_a_biased_sampling_and_the_error_is_the_spread(method):
    rng, fits = np.random.default_rng(0), []
    for _ in range(300):
        x = cm.Clayton(2).rvs(1000, rng=rng)
        chance = np.where(abs(x[:, 0] - x[:, 1]) < 0.1, 0.2, 0.9)
        drawn = rng.random(1000) < chance
        fits.append(cm.fit(x[drawn], "clayton", method=method, weights=1 / chance[drawn]))
    taus = np.array([fit.tau for fit in fits])
    assert taus.mean() == pytest.approx(0.5, abs=0.01)
    errors = [fit.standard_error for fit in fits[:40]]
    assert np.mean(errors) == pytest.approx(taus.std(), rel=3 / np.sqrt(600))


def test_sgd_resampling_and_selection_use_them():
    heavy = cm.Clayton(3).rvs(300, rng=0)
    x = np.vstack([heavy, cm.Gaussian(-0.5).rvs(300, rng=1)])
    order = np.random.default_rng(0).permutation(600)
    x, weights = x[order], np.repeat([1, 1e-4], 300)[order]
    fit = cm.fit(x, "clayton", method="mmd", weights=weights)
    for each in (fit, cm.fit(x, "clayton", weights=weights)):
        assert each.tau == pytest.approx(cm.fit(heavy, "clayton", method=each.method).tau, abs=0.02)
    options = {"weights": weights, "solver": "sgd", "gamma": 0.8, "start": 0.5}
    walks = [cm.fit(x, "clayton", rng=seed, **options).tau for seed in range(2)]
    assert np.mean(walks) == pytest.approx(fit.tau, abs=0.03)
    resampled = fit.confidence_interval(method="bootstrap", resamples=400)
    assert resampled == pytest.approx(fit.confidence_interval(), abs=0.015)
    assert cm.select(x, ["clayton", "gaussian"], weights=weights).best.family == "clayton"


def test_the_test_of_fit_keeps_its_size():
    rng = np.random.default_rng(0)
    samples = cm.Clayton(2).rvs(100 * 200, rng=rng).reshape(100, 200, 2)
    fits = (cm.fit(x, "clayton", method="mmd", weights=rng.exponential(size=200)) for x in samples)
    p = [fit.goodness_of_fit(resamples=9, rng=rng).p_value for fit in fits]
    assert np.mean(p) == pytest.approx(0.55, abs=0.09)


def test_a_series_of_weights_lines_up_by_its_index():
    data, weights = pd.DataFrame(X), pd.Series(COPIES)
    assert cm.fit(data, "joe", weights=weights[::-1]).tau == cm.fit(X, "joe", weights=COPIES).tau


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, 2], "one number for each of 6 rows"),
        ([1, 1, -1, 1, 1, 1], "row 2 has -1"),
        ([1, 1, np.inf, 1, 1, 1], "finite"),
        ([1, 1, np.nan, 1, 1, 1], "missing value"),
        ([0, 0, 1, 1, 1, 1], "Too few rows"),
        ([1e9, 1, 1, 1, 1, 1], "amount to 1 rows"),
        (list("abcdef"), "must be numbers"),
    ],
)
def test_bad_weights_name_their_cause(weights, cause):
    with pytest.raises(cm.InputError, match=cause):
        cm.fit(X[:6], "gumbel", weights=weights)
