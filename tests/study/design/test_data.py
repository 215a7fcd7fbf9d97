"""The simulated data sets, read from their Parquet files."""

import numpy as np
import pytest
from scipy import stats


def simulated(folder, block, replicates=2):
    scenario = f"{{data: {{family: gaussian, tau: 0.5, {block}}}, estimators: [method: itau]}}"
    return folder.data(folder.run(scenario, replicates=replicates))


@pytest.mark.parametrize(
    ("epsilon", "n", "count"), [(0.29, 100, 29), (0.0025, 1000, 2), (0.07, 100, 7), (1, 10, 10)]
)
def test_the_fixed_count_is_the_floor(folder, epsilon, n, count):
    data = simulated(folder, f"n: {n}, contamination: top-left, epsilon: {epsilon}")
    assert data.groupby("replicate").outlier.sum().tolist() == [count, count]
    assert (data.outlier == ((data.u1 <= 0.001) & (data.u2 >= 0.999))).all()


def test_the_binomial_count_has_its_law(folder):
    block = "n: 20, contamination: uniform, epsilon: 0.1, outlier_count: binomial"
    counts = simulated(folder, block, 1500).groupby("replicate").outlier.sum()
    observed = np.bincount(np.minimum(counts, 5))
    expected = np.diff([0, *stats.binom.cdf(range(5), 20, 0.1), 1]) * len(counts)
    assert stats.chisquare(observed, expected).pvalue > 0.001


@pytest.mark.parametrize(
    ("label", "tau", "box"),
    [
        ("bottom-right:0.2", 0, (0.8, 1, 0, 0.2)),
        ("top-right", 0, (0.999, 1, 0.999, 1)),
        ("bottom-left", 0, (0, 0.001, 0, 0.001)),
        ("uniform", 0, (0, 1, 0, 1)),
        ("diagonal", 1, (0, 1, 0, 1)),
        ("frank:-0.8", -0.8, (0, 1, 0, 1)),
        ("clayton@90:-0.3", -0.3, (0, 1, 0, 1)),
        ("student:0.7:3", 0.7, (0, 1, 0, 1)),
    ],
)
def test_outliers_follow_their_label_and_the_rest_the_truth(folder, label, tau, box):
    data = simulated(folder, f"n: 4000, contamination: '{label}', epsilon: 0.5")
    outliers, rest = data[data.outlier], data[~data.outlier]
    assert stats.kendalltau(outliers.u1, outliers.u2).statistic == pytest.approx(tau, abs=0.04)
    assert stats.kendalltau(rest.u1, rest.u2).statistic == pytest.approx(0.5, abs=0.04)
    for column, (low, high) in (("u1", box[:2]), ("u2", box[2:])):
        assert stats.kstest(outliers[column], stats.uniform(low, high - low).cdf).pvalue > 1e-4


def test_outliers_fill_whole_rows_or_one_pair(folder):
    block = "n: 200, d: [2, 4], contamination: top-left, epsilon: 0.1, outlier_columns: [all, pair]"
    data = simulated(folder, block)
    outliers = data[data.outlier & data.u4.notna()]
    assert ((outliers.u1 <= 0.001) & (outliers.u2 >= 0.999)).all()
    in_corner = (outliers.u3 <= 0.001) & (outliers.u4 >= 0.999)
    assert len(outliers) == 80
    assert (in_corner != outliers.cell.str.contains("pair")).all()


def test_no_two_cells_or_replicates_share_their_draws(folder):
    data = simulated(folder, "n: [10, 20], contamination: uniform, epsilon: [0, 0.1]", 5)
    assert data.u1.is_unique
