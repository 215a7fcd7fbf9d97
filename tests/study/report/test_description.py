"""A scenario's aims, data, estimands, methods and measures."""

import shutil
import subprocess
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from copula_mmd.study.files.paths import Paths
from copula_mmd.study.report.description import _grids, as_latex, as_markdown, describe
from copula_mmd.study.report.rows import keep_rows, read_summary

HOSTILE = r"50% of <b>x_1</b> & [a](b) \input{secret} #1 for $\tau_1$ 中"
SCENARIO = f"""
replicates: 3
share_draws: epsilon
data:
  - {{family: [gaussian, clayton], tau: [0.5, 0.2], n: 30, epsilon: [0, 0.1],
     contamination: top-left}}
  - {{family: student, theta: [0.3, 0.6], n: 40}}
estimators:
  - {{method: mmd, where: {{n: 30}}}}
  - {{method: itau, family: frank, interval: asymptotic}}
  - {{function: "mine.py:estimate", params: {{cut_at: [1, 2]}}, label: '{HOSTILE}'}}
"""


def summary_of(folder):
    return read_summary(folder.root / Paths("s").summary)


@pytest.fixture(scope="module")
def parts(new_folder):
    folder = new_folder()
    folder.write("mine.py", "def estimate(u, cut_at): return 1 / (cut_at - 1)")
    plan = folder.run(SCENARIO)
    return describe(plan, HOSTILE, summary_of(folder))


def test_the_design_is_told_with_its_defaults(parts):
    aims, data, estimands, methods, measures = parts
    assert aims.text == HOSTILE
    assert "10 cells of 3 data sets, drawn with seed 1" in data.text
    assert "differ only in ε" in data.text
    assert data.items == (
        "Gaussian copula or Clayton copula; τ = 0.2, 0.5; n = 30; d = 2; "
        "top-left outliers (corner width = 0.001); ε = 0, 0.1",
        "Student copula (df = 4); θ = 0.3, 0.6; n = 40; d = 2; no outliers",
    )
    assert estimands.items == ("Kendall’s τ", "θ")
    mmd, itau, own = methods.items
    assert "γ = 0.8 or 0.4 by cell" in mmd
    assert "cells = 8 of 10" in mmd
    assert "(fitted family = Frank; interval = asymptotic; level = 0.95)" in itau
    assert own == f"{HOSTILE}: the function mine.py:estimate (cut_at = 1, 2)"
    named = {item.partition(":")[0] for item in measures.items}
    assert {"Bias", "RMSE", "Coverage"} < named
    assert "Rejection rate" not in named
    assert f"left out: 30 of 60 by {HOSTILE}." in measures.text


def test_a_users_text_stays_text(parts):
    markdown, latex = as_markdown(HOSTILE, parts), as_latex(HOSTILE, parts)
    assert markdown.count(r"\<b\>x\_1\</b\> \& \[a\](b) \\input{secret} \#1 for τ₁") == 4
    assert latex.count(r"50\% of \textless{}b\textgreater{}x\_1") == 4
    assert r"\input" not in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_a_plain_document_sets_the_latex(parts, tmp_path):
    body = as_latex(HOSTILE + r" $\mathbb{R}$", parts)
    document = rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-interaction=batchmode", "paper.tex"]
    assert subprocess.run(command, cwd=tmp_path).returncode == 0


@given(st.sets(st.tuples(*[st.integers(0, 3)] * 3), min_size=1))
def test_the_grids_hold_each_point_once_and_no_other(values):
    points = [{axis: x for axis, x in zip("abc", point, strict=True) if x} for point in values]
    found = [
        dict(zip(grid, point, strict=True))
        for grid in _grids(points)
        for point in product(*grid.values())
    ]
    assert sorted(map(str, found)) == sorted(map(str, points))


def test_margins_tables_outputs_and_own_measures_are_told(folder):
    rows = "".join(f"{i},{i % 7 + i / 9},{-i}\n" for i in range(40))
    folder.write("claims.csv", f"loss,cost,other\n{rows}")
    code = """
        def test(u): return {"p_value": u[0, 0], "steps": 3}
        def draw(n, d, rng): return rng.random((n, d))
        def worst(errors): return abs(errors).max()
    """
    folder.write("mine.py", code)
    scenario = """
        replicates: 3
        data:
          - {family: clayton, tau: 0.4, n: 30, margins: [norm, "t:3"]}
          - {table: claims.csv, columns: [loss, cost], n: 20}
          - {function: "mine.py:draw", theta: 0, n: 25, label: Noise}
        estimators:
          - {method: cml, margins: [known, norm], measure: time, where: {n: 30}}
          - {method: cml, where: {n: 30}}
          - {method: mmd, measure: goodness-of-fit, resamples: 19, where: {margins: norm}}
          - {method: irho, family: frank, interval: asymptotic, serial: true}
          - {function: "mine.py:test", level: 0.9}
        summaries: {worst: "mine.py:worst"}
    """
    text = as_markdown("", describe(folder.run(scenario), "", summary_of(folder)))
    for told in (
        "Clayton copula; τ = 0.4; n = 30; d = 2; no outliers; margins = normal, t(3)",
        "drawn with replacement from claims.csv",
        "Noise, drawn by the function mine.py:draw; θ = 0; n = 25",
        "CML: maximum likelihood (fitted margins = known, norm",
        "CML: maximum pseudo-likelihood (cells = 2 of 4)",
        "discrepancy, with the MMD test of fit",
        "serial = true",
        "mine.py:test (level = 0.9)",
        "- Seconds per fit: ",
        "- Rejection rate: ",
        "- steps: the mean of this output",
        "- worst: mine.py:worst of the errors",
    ):
        assert told in text


def test_a_function_that_returned_a_p_value_is_described_with_its_level(folder):
    folder.write("own.py", "def test(u): return {'p_value': 0.5}\ndef tau(u): return 0")
    plan = folder.run("""
        replicates: 2
        data: {family: frank, tau: 0.4, n: 20}
        estimators: [{function: "own.py:test"}, {function: "own.py:tau"}]
    """)
    summary = read_summary(folder.root / Paths("s").summary)
    assert set(keep_rows(summary, {"level": 0.95})["label"]) == {"own.test"}
    (methods,) = (x for x in describe(plan, "", summary) if x.heading == "Methods")
    assert ["level = 0.95" in item for item in methods.items] == [True, False]
