"""Gross errors, codes and clusters, and the oracle that is told where they are."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtri

import copula_mmd as cm
from copula_mmd.study.design import drawing
from copula_mmd.study.design.outlier_laws import KINDS
from copula_mmd.study.replay import replay


def scenario(block, estimators="method: itau", family="gaussian"):
    return f"{{data: {{family: {family}, tau: 0.5, {block}}}, estimators: [{{{estimators}}}]}}"


def drawn(folder, contamination, more="d: 3", n=2000):
    """A data set, the same before it was spoilt, and its outliers."""
    block = f"n: {n}, epsilon: 0.25, contamination: {contamination}, {more}"
    (cell,) = folder.plan(scenario(block)).cells
    x, outliers = drawing.draw(cell, 1, 0, folder.root)
    return x, cell.source.copula.rvs(n, rng=cell.generator(1, 0, "data")), outliers


@pytest.mark.parametrize("d", [2, 5])
@pytest.mark.parametrize("kind", KINDS)
def test_exactly_the_outliers_differ_from_the_clean_draw(folder, kind, d):
    x, before, outliers = drawn(folder, f"'{kind}'", f"d: {d}", n=100)
    assert ((x != before).any(axis=1) == outliers).all()
    assert (x != before).sum() == 25 * d if kind == "cells" else outliers.sum() == 25


@pytest.mark.parametrize(
    ("kind", "above", "below"),
    [
        ("one-column", [2000, 0, 0], [0, 0, 0]),
        ("{kind: both-signs, params: {column: 3}}", [0, 0, 1000], [0, 0, 1000]),
        ("any-cell", [333, 333, 333], [333, 333, 333]),
        ("cells", [1000, 1000, 1000], [1000, 1000, 1000]),
    ],
)
def test_gross_errors_lie_far_from_all_others_and_are_not_tied(folder, kind, above, below):
    x, before, _ = drawn(folder, kind, n=8000)
    assert (x >= 10).sum(axis=0) == pytest.approx(above, rel=0.3)
    assert (x <= -10).sum(axis=0) == pytest.approx(below, rel=0.3)
    assert ((x != before) == (abs(x) >= 10)).all()
    assert len(np.unique(x)) == x.size


@pytest.mark.parametrize(
    ("kind", "column", "value"),
    [
        ("code", 0, -999),
        ("filled", 0, 0.5),
        ("{kind: code, params: {column: 2, score: 99}}", 1, 99),
    ],
)
def test_a_code_fills_one_column(folder, kind, column, value):
    x, expected, outliers = drawn(folder, kind)
    expected[outliers, column] = value
    assert (x == expected).all()


def test_rounding_leaves_a_code_beyond_every_level(folder):
    x, _, _ = drawn(folder, "code", "levels: 2")
    assert np.unique(x[:, 0]).tolist() == [-999, 0.25, 0.75]


@pytest.mark.parametrize(
    ("kind", "rows", "centre", "spread"),
    [
        ("cluster", np.s_[:500], (-1, 1, -1), 0.05),
        ("'Cluster:Near'", np.s_[:500], (-0.3, 1.2, -0.3), 0.2),
        ("'cluster:wide'", np.s_[:500], (-2, 2, -2), 0.6),
        ("{kind: 'cluster:aside', params: {centre2: 1}}", np.s_[:500], (3, 1, 3), 0.5),
        ("two-clusters", np.s_[:250], (-1, 1, -1), 0.15),
        ("two-clusters", np.s_[250:500], (1.5, -0.5, 1.5), 0.15),
        ("noise", np.s_[:500], (0, 0, 0), 4),
    ],
)
def test_a_cluster_has_normal_scores(folder, kind, rows, centre, spread):
    x = drawn(folder, kind)[0][rows]
    z = np.where((x > 0) & (x < 1), ndtri(x), x)
    assert stats.kstest(((z - centre) / spread).ravel(), "norm").pvalue > 1e-3
    assert len(np.unique(x)) == x.size


def test_a_mismatched_column_keeps_its_margin_and_loses_its_dependence(folder):
    x, before, outliers = drawn(folder, "mismatched")
    assert (x[:, [0, 2]] == before[:, [0, 2]]).all()
    assert stats.kstest(x[outliers, 1], "uniform").pvalue > 1e-3
    assert stats.kendalltau(*x[outliers, :2].T).pvalue > 1e-3


def test_params_are_axes_and_columns_and_a_label_keeps_the_data(folder):
    law = "{kind: cluster, params: {centre1: [-1, 2], spread: {from: 0.1, to: 0.2, step: 0.1}}%s}"
    block = f"n: 50, epsilon: 0.1, contamination: [top-left, {law}]"
    folder.run(scenario(block % ""), replicates=2)
    plain = folder.table("summary").query("estimand == 'tau'")
    settings = plain[["centre1", "centre2", "spread"]].dropna().to_numpy().tolist()
    assert settings == [[-1, 1, 0.1], [-1, 1, 0.2], [2, 1, 0.1], [2, 1, 0.2]]
    assert "score" not in plain

    folder.run(scenario(block % ", label: Mine"), replicates=2)
    labelled = folder.table("summary").query("estimand == 'tau'")
    assert labelled.contamination.tolist() == ["top-left", *["Mine"] * 4]
    assert labelled.bias.tolist() == plain.bias.tolist()


@pytest.mark.parametrize(
    ("law", "message"),
    [
        ("{kind: cluster, params: {sd: 1}}", "choices are centre1, centre2, spread"),
        ("{kind: cluster, params: {spread: -1}}", "cannot be negative"),
        ("{kind: code, params: {column: 3}}", "from 1 to 2, not 3"),
        ("{kind: code, params: {column: 1.5}}", "whole number"),
        ("{kind: code, params: {score: .inf}}", "finite"),
        ("{kind: uniform, params: {spread: 1}}", "takes no params"),
        ("{kind: any-cell, params: {column: 1}}", "takes no params"),
        ("{params: {spread: 1}}", "either a kind or a function"),
        ("{kind: noise, parms: {spread: 1}}", "did you mean 'params'"),
        ("'code:-99'", "by name"),
        ("'cluster:tihgt'", "Did you mean 'cluster:tight'"),
        ("[noise, {kind: code, label: noise}]", "two contaminations are called"),
        ("[noise, {kind: noise, label: Mine}]", "two labels"),
    ],
)
def test_a_mistake_is_named(folder, law, message):
    with pytest.raises(cm.InputError, match=message):
        folder.plan(scenario(f"n: 50, epsilon: 0.1, contamination: {law}"))


def test_the_oracle_is_cml_on_the_rows_that_were_not_replaced(folder):
    block = "n: 80, epsilon: 0.2, contamination: [top-left, code], outlier_count: binomial"
    plan = folder.run(
        scenario(block, "method: oracle, interval: asymptotic", "frank"), replicates=4
    )
    fits = folder.table("estimates").set_index(["cell", "replicate"])
    clean = folder.data(plan).query("not outlier").groupby(["cell", "replicate"], observed=True)
    assert len(clean) == 8
    for key, rows in clean:
        fit = cm.fit(rows[["u1", "u2"]], "frank", method="cml", serial=False)
        expected = [fit.tau, *fit.confidence_interval(parameter="tau")]
        assert fits.loc[key, ["tau_hat", "tau_low", "tau_high"]].tolist() == pytest.approx(expected)


def test_the_oracle_sees_spoilt_cells_as_they_were(folder):
    block = "n: 80, d: 3, epsilon: 0.2, contamination: cells"
    (cell,) = folder.plan(scenario(block, "method: oracle", "clayton")).cells
    before = cell.source.copula.rvs(80, rng=cell.generator(1, 5, "data"))
    found = replay("s", 5, root=folder.root).fit("oracle")["theta_hat"]
    assert found == pytest.approx(cm.fit(before, "clayton", method="cml").theta)


def test_the_oracle_chooses_by_aic_on_the_clean_rows(folder):
    block = "n: 150, epsilon: 0.2, contamination: top-left"
    folder.plan(scenario(block, "method: [cml, oracle], family: auto", "clayton"))
    replicate = replay("s", 0, root=folder.root)
    best = cm.select(replicate.x[~replicate.outliers], criterion="aic").best
    assert replicate.fit("oracle auto aic")["tau_hat"] == pytest.approx(best.tau)
    assert replicate.fit("auto aic")["tau_hat"] < best.tau - 0.1


def test_the_oracle_fails_where_no_row_is_clean(folder):
    folder.run(
        scenario("n: 20, epsilon: [0, 1], contamination: noise", "method: oracle"), replicates=2
    )
    fits = folder.table("estimates")
    assert fits.status.tolist() == ["ok", "ok", "failed", "failed"]
    assert "only 0 rows are clean" in fits.reason.iloc[-1]


def test_the_distance_is_known_under_a_code_and_refused_for_cells(folder):
    entry = "method: mmd, scale: uniform, measure: distance"
    folder.run(scenario("n: 500, epsilon: 0.1, contamination: code", entry), replicates=3)
    fits = folder.table("estimates")
    assert ((fits.best_distance > 0) & (fits.distance < fits.bound)).all()
    with pytest.raises(cm.InputError, match="not cells"):
        folder.plan(scenario("n: 50, epsilon: 0.1, contamination: cells", entry))
