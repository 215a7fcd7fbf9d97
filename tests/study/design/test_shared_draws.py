"""Common random numbers, and the paired errors that they need."""

import numpy as np
import pytest
from scipy import stats

from copula_mmd.errors import InputError
from copula_mmd.study.design import drawing
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.report.findings.checking import check
from copula_mmd.study.report.rows import measured, read_summary
from copula_mmd.study.results.summarise import mean
from copula_mmd.study.results.terms import terms
from copula_mmd.study.spec.reports import FindingSpec


def cells(folder, shared, block, n=300):
    data = f"{{family: frank, tau: 0.5, n: {n}, {block}}}"
    return folder.plan(
        f"{{share_draws: {shared}, data: {data}, estimators: {{method: itau}}}}"
    ).cells


@pytest.mark.parametrize("count", ["fixed", "binomial"])
def test_cells_have_the_same_clean_rows_and_nested_outliers(folder, count):
    kinds = (
        "top-left, 'student:0.5', any-cell, cells, two-clusters, {kind: noise, params: {spread: 1}}"
    )
    block = f"contamination: [{kinds}], epsilon: [0, 0.05, 0.4], outlier_count: {count}"
    drawn = [
        drawing.draw(x, 1, 3, folder.root) for x in cells(folder, "[epsilon, contamination]", block)
    ]
    clean = drawn[0][0]
    for (none, _), (few, in_few), (many, in_many) in zip(*[iter(drawn)] * 3, strict=True):
        np.testing.assert_array_equal(none, clean)
        np.testing.assert_array_equal((many != clean).any(axis=1), in_many)
        np.testing.assert_array_equal(many[few != clean], few[few != clean])
        assert 0 < in_few.sum() < in_many.sum()


def test_only_the_named_axes_are_shared(folder):
    block = "contamination: [uniform, diagonal], epsilon: [0, 0.1]"
    last_rows = [
        drawing.draw(x, 1, r, folder.root)[0][-1, 0]
        for r in (0, 1)
        for x in cells(folder, "epsilon", block)
    ]
    assert last_rows[::2] == last_rows[1::2]
    assert len(set(last_rows)) == 4
    with pytest.raises(InputError, match=r"share_draws = epsilom: .*Did you mean 'epsilon'"):
        cells(folder, "[epsilom]", block)


def test_a_smaller_sample_begins_a_larger_one_and_keeps_its_law(folder):
    block = "contamination: two-clusters, epsilon: 0.1"
    (small, _), (large, outliers) = (
        drawing.draw(x, 1, 0, folder.root) for x in cells(folder, "n", block, [100, 5000])
    )
    np.testing.assert_array_equal(small[:10], large[:10])
    assert (large[outliers, 0] < 0.5).sum() == 250
    assert stats.kendalltau(*large[~outliers].T).statistic == pytest.approx(0.5, abs=0.03)
    small, large = (
        drawing.draw(x, 1, 0, folder.root)[0] for x in cells(folder, "n", "d: 2", [100, 5000])
    )
    np.testing.assert_array_equal(small, large[:100])


@pytest.fixture(scope="module")
def done(new_folder):
    folder = new_folder()
    folder.run("""
        replicates: 200
        share_draws: epsilon
        data: {family: frank, tau: 0.5, n: 100, contamination: uniform, epsilon: [0.01, 0.02, 0.04]}
        estimators: [{method: itau}, {method: itau, family: gaussian, interval: asymptotic}]
    """)
    return folder


def judged(folder, **keys):
    finding = FindingSpec.model_validate(
        {"claim": "", "below": 9, "where": {"interval": None}} | keys
    )
    files = Paths("s")
    (row,) = check(
        finding, read_summary(folder.root / files.summary), folder.root / files.estimates
    )
    return row


def rmse(errors):
    return np.sqrt(np.mean(errors**2, axis=-1))


SIDES = {"of": {"epsilon": 0.02}, "against": {"epsilon": 0.01}}


@pytest.mark.parametrize(
    ("keys", "statistic"),
    [
        ({"kind": "ratio", "y": "rmse", **SIDES}, lambda a, b, c: rmse(b) / rmse(a)),
        ({"kind": "difference", "y": "bias", **SIDES}, lambda a, b, c: (b - a).mean(-1)),
        ({"y": "bias", "reduce": {"epsilon": "mean"}}, lambda a, b, c: (a + b + c).mean(-1) / 3),
        (
            {"kind": "slope", "x": "epsilon", "y": "rmse"},
            lambda a, b, c: np.log(rmse(c) / rmse(a)) / np.log(4),
        ),
    ],
)
def test_an_error_across_cells_is_that_of_a_paired_bootstrap(done, keys, statistic):
    errors = done.table("estimates").query("interval.isna()").tau_error.to_numpy().reshape(3, -1)
    rows = np.random.default_rng(0).integers(200, size=(4000, 200))
    row = judged(done, **keys)
    assert row.value == pytest.approx(statistic(*errors), rel=0.05)
    assert row.mcse == pytest.approx(statistic(*errors[:, rows]).std(), rel=0.07)


@pytest.mark.parametrize(
    "measure", ["bias", "rmse", "sd", "length", "mse_ratio", "bias_difference"]
)
def test_the_terms_of_a_measure_give_its_value_and_its_error(done, measure):
    rows = measured(read_summary(done.root / Paths("s").summary), measure)
    found = mean(terms(done.root / Paths("s").estimates, rows))
    np.testing.assert_allclose(found, rows[["value", "mcse"]].T, atol=1e-12)
