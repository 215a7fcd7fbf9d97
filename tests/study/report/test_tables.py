import csv
import io
import math
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from copula_mmd.errors import InputError
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.plan.load import load_study
from copula_mmd.study.report.markup import latex
from copula_mmd.study.report.rows import read_summary
from copula_mmd.study.report.tables.formats import as_csv, as_latex, as_markdown
from copula_mmd.study.report.tables.grid import arrange
from copula_mmd.study.schedule.fits import FitJobs
from copula_mmd.study.schedule.products import Products
from copula_mmd.study.spec.reports import TableSpec
from copula_mmd.study.spec.scenario import Brief

AWKWARD = [
    r"5% & a_b #1 ^ ~ \ | < > {x}",
    r"$\hat\tau_{\text{trim}}$, $|\alpha| < 1$",
    '=1+1 "q" -- $5 or $6',
    r"[1] \input{x} $\input{x}$ ^^5c",
    "*τ̂ ≤ ψ₁² Ω é ą Ж 中",
]
SMALL = "{replicates: 30, data: {family: frank, tau: 0.5, n: [20, 30]}, tables: {t: %s}, %s}"
ESTIMATORS = "estimators: [method: [cml, itau], {method: mmd, gamma: [0.7, 0.8]}]"


def has_booktabs():
    search = ["kpsewhich", "booktabs.sty"]
    return shutil.which("pdflatex") and subprocess.run(search, capture_output=True).stdout


def grid(data, **keys):
    """By way of the file that a job reads."""
    brief = Brief(scenario="s", title="", aim="", tables={"t": keys})
    table = Brief.model_validate_json(brief.model_dump_json(by_alias=True)).tables["t"]
    return arrange(table, data.summary, data.estimates)


def marks(table):
    return [[entry.mark for entry in row] for row in table.entries]


def test_the_three_formats_hold_the_same_small_table(results):
    values = {"cml": 0.02, "itau": -0.0201, "function": 0.05}
    data = results(lambda row: values[row["method"]] * row["n"], ["cml", "itau", "b"], n=[10, 1])
    table = grid(data, rows="n", columns="estimator", value="bias", footnote=False)
    assert as_markdown(table).splitlines() == [
        "| n | CML | Inverted τ | b |",
        "| :-- | --: | --: | --: |",
        "| 1 | **0.0200** (0.0010) | *−0.0201* (0.0010) | 0.0500 (0.0010) |",
        "| 10 | **0.2000** (0.0010) | *−0.2010* (0.0010) | 0.5000 (0.0010) |",
    ]
    line = r"1 & \textbf{0.0200} (0.0010) & \underline{$-$0.0201} (0.0010) & 0.0500 (0.0010) \\"
    assert line in as_latex(table, "s.t").splitlines()
    first = pd.read_csv(io.StringIO(as_csv(table))).iloc[0]
    assert first[["n", "Inverted τ", "b mcse", "CML mark"]].tolist() == [1, -0.0201, 0.001, "best"]


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"rows": "epsilon"},
        {"rows": ["estimator", "n"], "columns": ["epsilon", "shift"]},
        {"rows": "n", "columns": "trim"},
        {"rows": "trim", "columns": "n"},
    ],
)
def test_whatever_the_roles_each_result_is_one_entry_and_estimators_compete(results, keys):
    def value(row):
        return row["n"] + row["epsilon"] + row["shift"] + 1000 * row.get("trim", 0)

    estimators = ["cml", "mine trim=1", "mine trim=2"]
    data = results(value, estimators, n=[1, 2], epsilon=[0, 0.5], shift=[10, 20])
    table = grid(data, value="rmse", **keys)
    entries = [entry for row in table.entries for entry in row]
    wanted = data.summary.query("estimand == 'tau'").rmse
    assert sorted(entry.value for entry in entries) == sorted(wanted)
    assert all((entry.mark == "best") == (entry.value < 1000) for entry in entries)
    assert "CML" in as_markdown(table)


def test_each_measure_has_its_own_best(results):
    values = {"a": 0.9, "b": 0.94, "c": 0.99}
    data = results(lambda row: values[row["estimator"]], list(values), n=[1])
    table = grid(data, rows="measure", value=["rmse", "coverage", "correct", "rejected"])
    assert marks(table) == [["best", "", ""], ["", "best", ""], ["", "", "best"], ["", "", ""]]
    data.summary["level"] = 0.9
    assert marks(grid(data, value="coverage")) == [["best", "", ""]]
    assert marks(grid(data, value="coverage", best=1)) == [["", "", "best"]]
    assert marks(grid(data, value="coverage", best=False)) == [["", "", ""]]


@pytest.mark.parametrize("reduce", [{}, {"n": "mean"}, {"n": "max"}])
def test_a_tie_is_judged_by_the_paired_error(results, reduce):
    first, other = np.random.default_rng(0).standard_normal((2, 100)) ** 2
    terms = {"a": first, "always-worse": first + 0.01, "apart": other - other.mean() + first.mean()}
    terms["apart"] += 0.1
    data = results(
        lambda row: terms[row["estimator"]].mean(),
        list(terms),
        mcse=0.14,
        fits=lambda row: {"tau_squared_error": terms[row["estimator"]]},
        n=[1, 2],
    )
    assert marks(grid(data, value="mse", reduce=reduce))[0] == ["best", "", "tied"]


def test_two_biases_that_may_lie_either_side_of_zero_are_tied_however_well_paired(results):
    noise = np.tile([-1.0, 1.0], 50)
    biases = {"a": 0.01, "b": 0.02, "c": 0.9}
    data = results(
        lambda row: biases[row["estimator"]],
        list(biases),
        mcse=0.1,
        fits=lambda row: {"tau_error": noise + biases[row["estimator"]]},
        n=[1],
    )
    assert marks(grid(data, value="bias")) == [["best", "tied", ""]]


def test_ties_in_a_real_run_are_those_of_its_paired_differences(folder):
    folder.run(SMALL % ("{value: mse}", ESTIMATORS))
    summary, estimates = (folder.root / x for x in (Paths("s").summary, Paths("s").estimates))
    table = arrange(TableSpec(value="mse"), read_summary(summary), estimates)
    differences = folder.table("differences").query("estimand == 'tau'")
    for n, rows in folder.table("summary").query("estimand == 'tau'").groupby("n"):
        best = rows.estimator[rows.mse.idxmin()]
        against = differences[(differences.n == n) & (differences.versus == best)]
        tied = against.mse_difference <= 1.96 * against.mse_difference_mcse
        found = marks(table)[table.rows.index({"n": n})]
        assert (found.count("best"), found.count("tied")) == (1, tied.sum())


def test_a_missing_entry_is_a_dash_and_failed_fits_are_told(results):
    data = results(lambda row: math.nan if row["n"] == 3 else 1.0, ["cml", "b"], n=[1, 2, 3])
    data.summary.loc[data.summary.n == 3, "failed"] = 100
    data = data._replace(summary=data.summary.query("n != 2 or label != 'cml'"))
    text = as_markdown(grid(data, rows="n", value="mse", digits=1))
    assert "| 2 | – | 1.0 (0.0) |\n| 3 | –† | –† |" in text
    assert "† Failed fits are left out: 100 of 200 by CML; 100 of 300 by b." in text


def test_labels_stay_text_in_markdown_and_in_a_spreadsheet(results):
    table = grid(results(lambda row: -1.0, AWKWARD, n=[1]), rows="estimator", value="bias")
    lines = [line for line in as_markdown(table).splitlines() if line.startswith("|")]
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in lines} == {3}
    assert r"$\hat\tau_{\text{trim}}$" in lines[3]
    assert not re.search(r"(?<!\\)<", "".join(lines))
    _, *rows = csv.reader(io.StringIO(as_csv(table)))
    assert [row[0] for row in rows] == [f"'{x}" if x[0] == "=" else x for x in AWKWARD]
    assert {row[1] for row in rows} == {"-1.0"}


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.sampled_from([*map(chr, range(0x25, 0x2200)), *"\\%&#{}^_" * 500])))
def test_escaped_text_has_no_active_character(text):
    source = re.sub(r"\\[%&#_{}^~]", "", latex(text))
    assert not set(source) & set("%&#")
    assert source.count("{") == source.count("}")
    assert not set(re.sub(r"\$.*?\$", "", source)) & set("^_$")
    assert re.sub(r"\\Umathchar\{.*?\}", "", source).isascii()


@pytest.mark.skipif(not has_booktabs(), reason="needs LaTeX with booktabs")
def test_pdflatex_sets_it_with_booktabs_alone(results, tmp_path):
    data = results(lambda row: row["n"], [*AWKWARD, "mine trim=1", "mine trim=2"], n=[1, 2])
    floating = grid(data, rows="estimator", columns="n", value=["bias", "sd"], caption=AWKWARD[0])
    box = as_latex(grid(data, rows="n", value="mse"), "s.b")
    body = as_latex(floating, "s.é_a") + rf"\begin{{table}}{box}\end{{table}}"
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}"
    (tmp_path / "t.tex").write_text(document + r"\end{document}", "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60)
    assert done.returncode == 0, done.stdout.decode(errors="replace")


@pytest.mark.skipif(not has_booktabs(), reason="needs LaTeX with booktabs")
def test_with_graphicx_only_a_wide_table_shrinks_to_the_line(results, tmp_path):
    data = results(lambda row: row["n"], n=range(1, 13))
    wide = [grid(data, columns="n", value="mse", footnote=x) for x in (True, False)]
    narrow = grid(data, rows="n", value="mse", footnote=False)
    body = r"\typeout{width \the\linewidth}"
    for i, table in enumerate([*wide, narrow]):
        (tmp_path / f"{i}.tex").write_text(as_latex(table, "s.t"), "utf-8")
        body += rf"\setbox2=\hbox{{\input{{{i}}}\unskip}}\typeout{{width \the\wd2}}"
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    (tmp_path / "t.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    line, *widths, small = map(float, re.findall(r"width ([\d.]+)pt", done.stdout))
    assert widths == pytest.approx([line, line], abs=0.1)
    assert small < line / 2


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("{rows: epsilom, value: mse}", "line 1: tables.t.rows.*Did you mean 'epsilon'"),
        ("{rows: n, columns: n, value: mse}", "only one role"),
        ("{value: coverage}", "needs an estimator with an `interval`"),
        ("{value: mse, labels: {cml: Mine}}", "renamed under its axis"),
        ("{value: mse, labels: {estimator: {cmm: Mine}}}", "Did you mean 'cml'"),
    ],
)
def test_a_mistake_in_a_table_is_named_before_any_job(folder, table, message):
    with pytest.raises(InputError, match=message):
        folder.plan(SMALL % (table, ESTIMATORS))


def test_estimators_that_differ_in_their_margins_are_named_by_them(folder):
    data = "data: {family: frank, tau: 0.5, n: 30, margins: norm}"
    folder.run(f"{{replicates: 2, {data}, estimators: {{method: cml, margins: [ranks, norm]}}}}")
    summary, estimates = (folder.root / x for x in (Paths("s").summary, Paths("s").estimates))
    table = arrange(TableSpec(value="mse"), read_summary(summary), estimates)
    assert table.columns == [{"fitted_margins": "ranks"}, {"fitted_margins": "norm"}]


def test_an_edit_to_a_table_makes_only_the_tables_again(folder):
    def fingerprints(table):
        folder.write("config/scenarios/s.yaml", SMALL % (table, ESTIMATORS))
        study = load_study(folder.root)
        all_of = Products(study, FitJobs(study))
        own = (all_of.results("s"), all_of.figures["s"], all_of.tables["s"])
        return [x.fingerprint for x in (*own, all_of.combined, all_of.findings, all_of.explorer)]

    before, after = fingerprints("{value: mse}"), fingerprints("{value: bias}")
    assert sum(a != b for a, b in zip(before, after, strict=True)) == 1
