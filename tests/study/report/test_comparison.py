"""The rule for comparing estimators, as a table shows it."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from copula_mmd.study.report.comparing import compare, reduced
from copula_mmd.study.report.rows import measured, own_axes, select, with_terms
from copula_mmd.study.report.tables.formats import as_csv, as_markdown
from copula_mmd.study.report.tables.grid import arrange
from copula_mmd.study.spec.reports import TableSpec

FAMILIES = {"gaussian": 10.0, "clayton": 20.0, "frank": 1.0, "joe": 2.0}


def table(data, **keys):
    return arrange(TableSpec.model_validate(keys), data.summary, data.estimates)


def marks(grid):
    return [entry.mark for row in grid.entries for entry in row]


def of_errors(results, errors, measure="mse"):
    """One cell in which each estimator has these errors, with NaN for a failed fit."""
    terms = {name: x**2 if measure == "mse" else x for name, x in errors.items()}
    data = results(
        lambda row: np.nanmean(terms[row["estimator"]]),
        list(errors),
        mcse=lambda row: stats.sem(terms[row["estimator"]], nan_policy="omit"),
        fits=lambda row: {
            "tau_error": errors[row["estimator"]],
            "tau_squared_error": errors[row["estimator"]] ** 2,
        },
        n=[1],
    )
    data.summary["failed"] = [np.isnan(errors[name]).sum() for name in data.summary["label"]]
    return data


@pytest.fixture
def uneven(results):
    """`wide` is worse wherever both were run, and was also run on two easy families."""
    data = results(
        lambda row: FAMILIES[row["family"]] + (row["estimator"] == "wide"),
        ["cml", "wide"],
        family=list(FAMILIES),
    )
    return data._replace(summary=data.summary.query("label == 'wide' or mse >= 10"))


@pytest.mark.parametrize(("how", "values"), [("mean", [15, 16]), ("min", [10, 11])])
def test_a_reduction_is_over_the_shared_cells_and_says_so(uneven, how, values):
    grid = table(uneven, value="mse", reduce={"family": how})
    assert [entry.value for entry in grid.entries[0]] == values
    assert marks(grid)[0] == "best"
    assert "leaves out 2 of 4 (Frank; Joe)" in as_markdown(grid)


def test_a_figures_footnote_is_about_the_cells_that_its_mean_uses(results):
    data = results(lambda row: 1.0, ["cml", "wide"], counts={"failed": 7}, n=[1, 2], tau=[0.1, 0.2])
    data = data._replace(summary=data.summary.query("label == 'wide' or n == 1"))
    footnote = data.draw(x="tau", y="mse", reduce={"n": "mean"}).get_supxlabel()
    assert "14 of 200 by wide" in " ".join(footnote.split())
    assert "from 1 to 2" not in footnote


@pytest.mark.parametrize("kind", ["lines", "points"])
def test_a_figure_marks_just_the_points_that_leave_out_failed_fits(results, kind):
    data = results(lambda row: row["n"] + len(row["estimator"]), ["cml", "wide"], n=[1, 5])
    data.summary.loc[data.summary.eval("label == 'wide' and n == 5"), "failed"] = 59
    page = data.draw(kind=kind, x="n", y="mse")
    assert [(text.get_text(), text.xy[1]) for text in page.axes[0].texts] == [("†", 9)]
    assert "† Failed fits" in page.get_supxlabel()


@pytest.mark.parametrize(
    ("fitted", "is_told"), [("gumbel", True), ("gaussian", False), ("auto", False)]
)
def test_a_fitted_family_is_named_unless_it_is_the_true_one(results, fitted, is_told):
    data = results(lambda row: 1.0, counts={"fitted_family": fitted}, n=[1])
    assert ("fitted as" in as_markdown(table(data, value="mse"))) == is_told


def test_estimators_that_share_no_cell_have_no_reduced_value(uneven):
    apart = uneven._replace(summary=uneven.summary.query("label == 'cml' or mse < 10"))
    grid = table(apart, value="mse", reduce={"family": "mean"})
    assert np.isnan([entry.value for entry in grid.entries[0]]).tolist() == [True, True]
    assert "Where they share none there is no value" in as_markdown(grid)


def test_the_least_over_the_scale_is_one_entry(results):
    estimators = ["cml", "itau", "mmd normal 0.9", "mmd uniform 0.2"]
    data = results(lambda row: row["gamma"] or 1.0, estimators, n=[1])
    grid = table(data, value="mse", reduce={"scale": "min"})
    assert [column["estimator"] for column in grid.columns] == ["CML", "Inverted τ", "MMD"]
    assert [entry.value for entry in grid.entries[0]] == [1, 1, 0.2]


def test_reductions_agree_with_brute_force_on_grids_with_holes(results):
    rng = np.random.default_rng(0)
    data = results(lambda row: rng.random(), ["a", "b", "c"], n=[1, 2], tau=[0.1, 0.2, 0.3, 0.4])
    every = measured(select(data.summary, {}, []), "mse")
    for how in ["mean", "max", "min"] * 4:
        rows = every[rng.random(len(every)) < 0.7]
        found = reduced(rows, {"tau": how}, ["n", "label"]).set_index(["n", "label"])["value"]
        for n, own in rows.groupby("n"):
            wanted = own.pivot(index="tau", columns="label", values="value").dropna().agg(how)
            np.testing.assert_allclose(found[n].sort_index(), wanted)


def test_outcomes_are_those_of_a_paired_test_on_the_replicates_that_both_fitted(results):
    rng = np.random.default_rng(1)
    errors = {f"e{i}": rng.normal(0, 1 + i / 10, 100) for i in range(12)}
    # Whatever the draws, these four give one outcome each against e4.
    base = errors["e4"]
    errors |= {"e0": base / 2, "e1": base / 2, "e2": rng.permutation(base), "e10": 2 * base}
    for name in list(errors)[1::2]:
        errors[name][rng.random(100) < 0.2] = np.nan
    data = of_errors(results, errors)
    rows = with_terms(measured(select(data.summary, {}, []), "mse"), data.estimates)
    found = compare(rows, rows.iloc[[4] * 12], "min").set_axis(rows["label"]).drop("e4")
    for name, row in found.iterrows():
        gaps = pd.Series(errors[name] ** 2 - errors["e4"] ** 2).dropna()
        assert [row.gap, row.error, row.replicates] == pytest.approx(
            [gaps.mean(), gaps.sem(), len(gaps)]
        )
        z = gaps.mean() / gaps.sem()
        wanted = "worse" if z > 1.96 else "better" if z < -1.96 else "tied"
        assert row.outcome == ("undecided" if len(gaps) < 100 and z < 0 else wanted)
    assert set(found.outcome) == {"better", "tied", "worse", "undecided"}


def test_no_estimator_wins_on_the_replicates_that_it_chose(results):
    plain, other = np.random.default_rng(2).standard_normal((2, 100))

    def choosy(errors):
        return np.where(abs(errors) > np.sort(abs(errors))[47], np.nan, errors)

    grid = table(of_errors(results, {"plain": plain, "choosy": choosy(other)}), value="mse")
    assert marks(grid) == ["", ""]
    assert "† Failed fits are left out: 52 of 100 by choosy." in as_markdown(grid)
    assert "None is marked where the one ahead failed" in as_markdown(grid)
    assert pd.read_csv(io.StringIO(as_csv(grid)))["choosy failed"].item() == 52

    # Its MSE is the least, but on the replicates that it fitted it is the same or worse.
    errors = {"plain": plain, "same": choosy(plain), "worse": 1.5 * choosy(plain)}
    assert marks(table(of_errors(results, errors), value="mse")) == ["best", "tied", ""]


def test_the_rmse_is_taken_afresh_on_the_replicates_that_both_fitted(results):
    plain = np.random.default_rng(2).standard_normal(100)
    kept = abs(plain) < 0.7
    errors = {"plain": plain, "same": np.where(kept, plain, np.nan)}
    data = of_errors(results, errors | {"double": 2 * errors["same"]})
    data.summary["rmse"] = np.sqrt(data.summary["mse"])
    rows = with_terms(measured(select(data.summary, {}, []), "rmse"), data.estimates)
    found = compare(rows, rows.iloc[[0, 0, 0]], "min")
    assert found["gap"].tolist() == pytest.approx([0, 0, np.sqrt(np.mean(plain[kept] ** 2))])
    assert found["outcome"].tolist() == ["tied", "tied", "worse"]


def test_medians_of_different_replicates_are_not_paired_and_the_table_says_so(results):
    plain = np.random.default_rng(2).standard_normal(100) + 1
    errors = {"plain": plain, "far": np.where(plain > 0.5, plain + 5, np.nan)}
    data = of_errors(results, errors, "bias")
    rows = with_terms(measured(select(data.summary, {}, []), "median_bias"), data.estimates)
    found = compare(rows, rows.iloc[[0, 0]], 0.0)
    assert found["replicates"].tolist() == [100, 0]
    assert found["error"].iloc[1] == pytest.approx(np.hypot(*rows["mcse"]))
    assert "compared unpaired" in as_markdown(table(data, value="median_bias"))
    assert "compared unpaired" not in as_markdown(table(data, value="bias"))


def test_a_replicate_that_nobody_could_fit_is_held_against_nobody(results):
    errors = np.append(np.random.default_rng(3).standard_normal(99), np.nan)
    data = of_errors(results, {"a": 2 * errors, "b": errors})
    assert marks(table(data, value="mse")) == ["", "best"]


def test_the_footnote_gives_the_error_by_which_a_bias_is_tied(results):
    noise = np.tile([-1.0, 1.0], 50)
    errors = {"a": noise, "b": noise + 0.122, "c": noise - 0.9}
    grid = table(of_errors(results, errors, "bias"), value="bias")
    # With a standard error of 0.1 each, the true biases may well be -0.07 and 0.052.
    assert marks(grid) == ["best", "tied", ""]
    assert "the larger of those of the difference and of the sum" in as_markdown(grid)


def test_the_oracle_does_not_compete(results):
    data = results(lambda row: len(row["estimator"]), ["o", "bb", "ccc"], n=[1])
    data.summary.loc[data.summary.label == "o", "method"] = "oracle"
    grid = table(data, value="mse")
    assert marks(grid) == ["", "best", ""]
    assert "other than the oracle" in as_markdown(grid)


def test_no_estimator_drops_out_without_a_word(results):
    data = results(lambda row: 1.0, ["cml", "itau", "mine"], n=[1])
    data.summary.loc[data.summary.label == "itau", "coverage"] = np.nan
    data = data._replace(summary=data.summary.query("label != 'mine' or estimand == 'tau'"))
    text = as_markdown(table(data, value=["mse", "coverage"], where={"estimand": "theta"}))
    assert text.count("No estimate of θ, so not shown: mine.") == 1
    assert "Coverage not recorded, so not shown: Inverted τ." in text
    assert "not shown" not in as_markdown(table(data, value="mse"))


def test_a_users_measure_is_no_axis(results):
    summary = results(lambda row: 1.0, ["mine trim=1"], n=[1]).summary
    assert own_axes(summary.assign(q90=1.0, q90_mcse=0.1)) == ["trim"]
