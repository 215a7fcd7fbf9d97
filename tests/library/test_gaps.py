"""Missing cells, against the fit of each pair's complete rows and against simulation."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import ndtri

import copula_mmd as cm

METHODS = ["reweighted", "mmd", "cml", "itau"]


def with_gaps(copula, n, share=0.15, seed=0):
    rng = np.random.default_rng(seed)
    z = ndtri(copula.rvs(n, rng=rng))
    return z, np.where(rng.random(z.shape) < share, np.nan, z)


def fit(x, *family, **options):
    return cm.fit(x, *family, nan_policy="omit", serial=False, **options)


@pytest.mark.parametrize("levels", [None, 3])
@pytest.mark.parametrize("method", METHODS)
def test_a_matrix_is_each_pairs_own_fit(method, levels):
    _, x = with_gaps(cm.Gaussian.from_tau(0.4, d=3), 300)
    x = x if levels is None else (x * levels).round()
    whole, pair = fit(x, "gaussian", method=method), fit(x[:, [0, 2]], "gaussian", method=method)
    assert pair.n == np.isfinite(x[:, [0, 2]]).all(axis=1).sum()
    assert whole.tau[0, 2] == pytest.approx(pair.tau, abs=1e-4)
    assert whole.standard_error[0, 2] == pytest.approx(pair.standard_error, rel=0.03)


def test_itau_is_pandas_pairwise_kendall():
    _, x = with_gaps(cm.Frank.from_tau(0.4, d=4), 200)
    expected = pd.DataFrame(x).corr("kendall").to_numpy()
    assert np.asarray(fit(x, "gaussian", method="itau").tau) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cls", "method"),
    [(cls, x) for cls in (cm.Student, cm.Clayton) for x in METHODS] + [(cm.Gaussian, "joint-mmd")],
)
def test_every_method_is_near_its_fit_of_the_whole_table(cls, method):
    z, x = with_gaps(cls.from_tau(0.5, d=4), 1000)
    found, whole = fit(x, cls, method=method), fit(z, cls, method=method)
    assert found.n + found.omitted == 1000
    assert found.omitted == (np.isfinite(x).sum(axis=1) < 2).sum()
    assert np.asarray(found.tau) == pytest.approx(np.asarray(whole.tau), abs=0.06)
    if method != "joint-mmd":
        ratio = found.standard_error[0, 1] / whole.standard_error[0, 1]
        assert 0.85 < ratio < 1.6


def test_a_shared_tau_has_the_standard_error_of_its_spread():
    truth = cm.Clayton.from_tau(0.4, d=3)
    fits = [fit(with_gaps(truth, 150, 0.3, seed)[1], "clayton", method="mmd") for seed in range(80)]
    # The spread of 80 estimates has a Monte Carlo error of 8%.
    spread = np.std([x.tau[0, 1] for x in fits])
    assert np.mean([x.standard_error[0, 1] for x in fits]) == pytest.approx(spread, rel=0.3)


def test_a_wide_table_with_no_complete_row_is_fitted():
    _, x = with_gaps(cm.Gaussian.from_tau(0.5, d=8), 300, 0)
    x[np.arange(300), np.arange(300) % 8] = np.nan
    found = fit(x)
    assert (found.n, found.family in ("gaussian", "student")) == (300, True)
    assert np.abs(found.result.taus - 0.5).mean() < 0.05


def test_a_vine_uses_the_rest_of_a_row():
    truth = cm.Vine([[(0, 1, (), cm.Clayton(3)), (1, 2, (), cm.Gumbel(2.5))]])
    z, x = with_gaps(truth, 600, 0.2)
    found, whole = (fit(data, "vine", families=["clayton", "gumbel"]) for data in (x, z))
    assert found.pair(0, 1) == fit(x[:, :2], "clayton").copula
    assert found.log_likelihood == pytest.approx(0.64 * whole.log_likelihood, rel=0.2)


def test_the_test_and_the_bootstrap_keep_the_gaps():
    _, x = with_gaps(cm.Clayton.from_tau(0.5, d=3), 300)
    right, wrong = (fit(x, family, method="mmd") for family in ("clayton", "gumbel"))
    assert wrong.goodness_of_fit(resamples=40).p_value < 0.03
    assert right.goodness_of_fit(resamples=200).p_value > 0.005
    resampled = right.confidence_interval(method="bootstrap", resamples=100)
    widths = [high[0, 1] - low[0, 1] for low, high in (resampled, right.confidence_interval())]
    assert widths[0] == pytest.approx(widths[1], rel=0.4)


def test_a_margin_takes_the_values_whose_partners_are_missing():
    z, _ = with_gaps(cm.Gumbel(2), 1000)
    z[z[:, 0] > 0.5, 1] = np.nan
    joint = fit(z, "gumbel").joint()
    assert joint.quantile(0, 0.9) == pytest.approx(np.quantile(z[:, 0], 0.9), abs=0.1)
    low, high = joint.confidence_interval(lambda j: j.quantile(0, 0.9), resamples=60)
    assert stats.norm.ppf(0.9) - 0.4 < low < high < stats.norm.ppf(0.9) + 0.4


@settings(max_examples=10, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 10**6), st.sampled_from(["gaussian", "student", "gumbel"]), st.integers(2, 3))
def test_an_error_is_a_missing_cell(seed, family, d):
    _, x = with_gaps(cm.Gumbel(2, d=d), 200, 0.05, seed)
    coded, missing = fit(np.nan_to_num(x, nan=-999), family), fit(x, family)
    assert np.asarray(coded.tau) == pytest.approx(np.asarray(missing.tau), abs=2e-3)


def test_columns_without_common_rows_are_named():
    x = pd.DataFrame(with_gaps(cm.Gaussian(0.5, d=3), 100, 0)[0], columns=["a", "b", "c"])
    x.loc[:49, "a"] = x.loc[52:, "c"] = np.nan
    with pytest.raises(cm.InputError, match="'a' and 'c' have 2 in common"):
        fit(x)
    x.loc[52:60, "c"] = x.loc[50:51, "c"] = 1.0
    with pytest.raises(cm.InputError, match="'c' is constant where 'a' has a value"):
        fit(x)


@pytest.mark.parametrize("seed", range(3))
def test_a_sparse_column_is_no_hub_of_a_vine(seed):
    z, _ = with_gaps(cm.Gaussian.from_tau(0.5, d=4), 300, seed=seed)
    z[15:, 3] = np.nan
    with_it, alone = (fit(x, "vine", families="gaussian") for x in (z, z[:, :3]))
    assert np.asarray(with_it.tau)[:3, :3] == pytest.approx(np.asarray(alone.tau), abs=0.02)


def test_ranks_with_gaps_are_not_taken_for_known_margins():
    x = pd.DataFrame(with_gaps(cm.Gaussian(0.6, d=3), 200, 0.03)[1]).dropna(thresh=2)
    ranked, given = fit(x, "gaussian"), fit(x.rank() / (x.count() + 1), "gaussian", rank=False)
    assert np.asarray(given.standard_error) == pytest.approx(np.asarray(ranked.standard_error))
