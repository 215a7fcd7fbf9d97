"""What the command and its report say of lines, names, weights and the winner."""

import html
import json
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import ndtri
from typer.testing import CliRunner

import copula_mmd as cm
from copula_mmd.cli import app
from copula_mmd.display import plots

Z = ndtri(cm.Gumbel(2).rvs(200, rng=0))
DATA = pd.DataFrame((100 + 10 * Z).round(2), columns=["loss", "cost"])
GUMBEL = "--family", "gumbel"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(app, ["fit", *arguments], catch_exceptions=False)


def chapters(*arguments):
    """The report's text, by the title of each chapter."""
    run(*arguments, "--report", "r.html")
    parts = re.split(r"<h2[^>]*>(.*?)</h2>", Path("r.html").read_text("utf-8"))[1:]
    texts = (" ".join(html.unescape(re.sub(r"<[^>]*>", " ", x)).split()) for x in parts[1::2])
    return dict(zip(parts[::2], texts, strict=True))


def untidy_file():
    """Write a file with a title, empty lines, comments and cells that span lines."""
    rows = [f"{a:.2f},{b:.2f},ok" for a, b in DATA.to_numpy()]
    rows[4] = rows[4].replace("ok", '"seen\nby\n\ntwo"')
    rows[30] = ",101.00,lacks"
    rows[90] = '"1,589,467,123.450",99.10,wrong'
    rows[50:50] = ["", "# checked"]
    Path("data.csv").write_text("\n".join(["Claims", "", "loss,cost,remark", *rows]))
    lines = Path("data.csv").read_text().splitlines()
    return [1 + next(k for k, x in enumerate(lines) if end in x) for end in ("wrong", "lacks", "#")]


def test_the_summary_has_the_model_its_interval_and_the_files_own_lines_and_values():
    wrong, lacks, comment = untidy_file()
    summary = chapters("data.csv", *GUMBEL)["Summary"]
    data = DATA.copy()
    data.loc[30, "loss"], data.loc[90] = np.nan, (1589467123.45, 99.1)
    fit = cm.fit(data, "gumbel", nan_policy="omit")
    low, high = fit.confidence_interval()
    assert f"{fit.tau:.3f} (95% interval {low:.3f} to {high:.3f})" in summary
    assert re.search(rf"Set aside: 1 row with loss = 1589467123.45: .*? in line {wrong}\.", summary)
    assert f"{wrong} (wrong) 10.0 1,589,467,123.450 99.10" in summary
    assert f"missing value: line {lacks}." in summary
    assert f"skipped: {comment}." in summary


def test_json_scores_and_set_aside_use_the_same_lines():
    wrong, _, comment = untidy_file()
    found = json.loads(run("data.csv", *GUMBEL, "--json", "--scores", "s.csv").stdout)
    assert [(x["row"], x["line"]) for x in found["suspects"]] == [(91, wrong)]
    assert [(x["rows"], x["lines"]) for x in found["outliers"]] == [([91], [wrong])]
    assert pd.read_csv("s.csv").query("remark == 'wrong'").line.item() == wrong
    named = f"{wrong},{comment - 2}-{comment + 1}"
    found = json.loads(run("data.csv", *GUMBEL, "--json", "--set-aside", named).stdout)
    assert [x["line"] for x in found["suspects"]] == [comment - 2, comment + 1, wrong]
    assert f"line {comment}, which holds no" in run("data.csv", "--set-aside", str(comment)).stderr


def test_a_sheet_and_a_parquet_file_have_their_own_numbers():
    data = DATA.copy()
    data.loc[9, "loss"] = 1589467123.45
    data.to_excel("data.xlsx", index=False, startrow=3, startcol=2)
    data.to_parquet("data.parquet")
    assert re.search(r"\nline .*\n14 +10.0 +1589467123.45 ", run("data.xlsx", *GUMBEL).stdout)
    assert re.search(r"\nrow .*\n10 +10.0 +1589467123.45 ", run("data.parquet", *GUMBEL).stdout)


def test_weights_are_said_wherever_they_count():
    weights = np.resize([1, 3], 200)  # They amount to 400² / 1000 rows.
    DATA.assign(exposure=weights).to_csv("data.csv", index=False)
    page = chapters("data.csv", *GUMBEL, "--weights", "exposure")
    assert "the column exposure" in page["Summary"]
    assert "counts are weighted" in page["Tails"]
    in_library = (cm.fit(DATA, x, weights=weights).summary() for x in ("gumbel", "vine"))
    assert all("to 160 equal rows" in x for x in (page["Summary"], *in_library))


@pytest.mark.parametrize(("columns", "winner"), [("ab", "nonparametric"), ("abc", "vine")])
def test_the_winner_is_the_first_candidate_and_its_tau_has_an_interval(columns, winner):
    a, noise, c = np.random.default_rng(0).normal(size=(3, 500))
    data = pd.DataFrame({"a": a, "b": a**2 + 0.3 * noise, "c": a + 0.5 * c})
    data[list(columns)].to_csv("data.csv", index=False)
    page = chapters("data.csv")
    assert f"penalty score {winner} " in page["Candidates"]
    assert re.search(r"95% interval .*\d\.\d{3} to ", page["Summary"])


@pytest.mark.parametrize("criterion", ["aic", "reweighted"])
@pytest.mark.parametrize("digits", [0, 9])
def test_only_the_models_own_likelihood_is_called_that(criterion, digits):
    x = ndtri(cm.Gaussian(0.6, d=4).rvs(200, rng=0)).round(digits)
    selection = cm.select(x, ["gaussian"], criterion=criterion)
    own = -2 * selection.best.copula.logpdf(cm.pseudo_observations(x)).sum()
    assert ("-2 log L" in selection.summary()) == (selection[0].misfit == pytest.approx(own))


@pytest.mark.parametrize(
    "names",
    [
        [f"concentration_in_the_stream_sediment_{x}" for x in ("U", "Li", "Co")],
        [f"{'a' * 30}{x}{'b' * 30}" for x in "123"],
        [f"flow of the {x} river at the gauge in {y}" for x in "AB" for y in (2020, 2021)],
        ["铀的浓度", "锂的浓度", "ยูเรเนียม", "🙂"],
    ],
)
def test_names_are_told_apart_and_drawn_without_a_warning(names):
    found = plots.labels_of(names)
    assert len(set(found)) == len(names)
    assert max(map(len, found)) < 35
    x = ndtri(cm.Gaussian(0.6, d=len(names)).rvs(100, rng=0))
    x[:4, 0] = -999
    (data := pd.DataFrame(x, columns=names)).to_csv("data.csv", index=False)
    with warnings.catch_warnings(action="error", category=UserWarning):
        page = chapters("data.csv", "--family", "vine", "--method", "itau", "--plot", "p.png")
        ax = cm.fit(data, "gaussian").plot(Figure().add_subplot(), pair=names[:2])
        ax.figure.draw_without_rendering()
    assert [ax.get_xlabel(), ax.get_ylabel()] == [f"{x} (normal score)" for x in found[:2]]
    for label, name in zip(found, names, strict=True):
        assert label == name or f"{label} is {name}" in page["Estimates"]
