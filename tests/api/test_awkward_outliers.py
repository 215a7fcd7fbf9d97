"""What the default fit finds in data that are awkward but clean, and how it words a finding."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtri

import copula_mmd as cm

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def scores(n, seed=0):
    return ndtri(cm.Gumbel(2).rvs(n, rng=seed))


def fit(x, **options):
    return cm.fit(x, "gumbel", serial=False, **options)


@pytest.mark.parametrize("count", [0, 20])
def test_copies_of_rows_are_nearly_always_judged_as_their_weights_are(count):
    """In a few samples in a hundred, the copies of a few close rows are taken for a cluster."""
    agreements = []
    for rng in np.random.default_rng(0).spawn(30):
        z, copies = scores(300, rng), rng.integers(3, 7, 300)
        z[:count, 0] = -999
        weighted, repeated = fit(z, weights=copies), fit(z.repeat(copies, axis=0))
        assert set(range(count)) <= set(weighted.suspects)
        is_suspect = weighted.outlier_scores.repeat(copies) > 0
        is_alike = np.array_equal(repeated.outlier_scores > 0, is_suspect)
        agreements.append(is_alike and len(weighted.suspects) <= count + 3)
    assert sum(agreements) >= 25


def test_one_row_pasted_many_times_is_still_a_cluster():
    z = scores(500)
    z[:25] = [-1, 1.2]
    (finding,) = fit(z).outliers
    assert set(range(25)) <= set(finding.rows)
    assert finding.share == pytest.approx(0.05, abs=0.005)


def test_the_bootstraps_copies_do_not_widen_its_interval():
    default = fit(scores(200))
    resampled = default.confidence_interval(0.8, method="bootstrap", resamples=300)
    assert np.ptp(resampled) == pytest.approx(np.ptp(default.confidence_interval(0.8)), rel=0.25)


@pytest.mark.parametrize("row", range(5))
def test_a_heavy_row_is_no_cluster(row):
    weights = np.ones(1000)
    weights[row] = 30
    assert not len(fit(scores(1000), weights=weights).suspects)


def test_the_commonest_of_rounded_values_was_not_filled_in():
    fits = (fit((20 * scores(100, seed)).round()) for seed in range(30))
    assert sum(len(each.outliers) + len(each.groups) for each in fits) <= 2


def test_zeros_with_a_cause_of_their_own_are_no_errors():
    shares = []
    for rng in np.random.default_rng(0).spawn(10):
        counts = stats.poisson(4).ppf(cm.Gumbel(2).rvs(1000, rng=rng))
        shares.append(len(fit(counts * (rng.random((1000, 1)) > 0.3)).suspects) / 1000)
    assert np.mean(shares) < 0.02


def test_a_true_group_beside_many_zeros_is_found():
    z = scores(1000)
    z[:50] = np.random.default_rng(0).normal([0.3, 2], 0.1, (50, 2))
    assert np.isin(range(50), fit(np.maximum(z, 0), set_aside="groups").suspects).mean() > 0.9


@pytest.mark.parametrize(
    ("dtype", "code"),
    [(np.int8, "-128"), (np.float16, "-999.5"), (np.float32, "-999.99"), (float, "-9999.99")],
)
def test_a_code_is_named_in_full(dtype, code):
    x = (60 + 10 * scores(400)).astype(dtype)
    x[:30, 0] = dtype(code)
    assert fit(x).outliers[0].description == f"30 rows with column 0 = {code}"


def test_a_group_is_placed_to_the_digits_in_which_the_values_differ():
    z = scores(500)
    z[:30] = np.random.default_rng(0).normal([-1.5, 1.5], 0.01, (30, 2))
    (finding,) = fit(z + np.array([10_000, 0])).outliers
    assert "column 0 = 9998.5" in finding.description or "column 0 = 9998.49" in finding.description


def test_two_columns_that_move_as_one_choose_no_exotic_family():
    selection = cm.select(scores(100)[:, [0, 0]])
    assert (selection.best.family, selection.best.tau) == ("gaussian", 0.99)
    assert "cannot tell families apart" in selection.summary()
