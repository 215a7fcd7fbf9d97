import math
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from copula_mmd.study.folder import create
from copula_mmd.study.publish.verify import compare

PUBLISHED = pd.DataFrame(
    {"scenario": "s", "cell": ["n=1", "n=2"], "estimator": "cml", "estimand": "tau"}
    | {"replicates": 200, "failed": 0, "mse": 0.01, "mse_mcse": 0.001}
)

SCENARIO = """\
group: extended
replicates: 4
data: {family: gaussian, tau: 0.5, n: [20, 30]}
estimators: [{method: itau}]
figures:
  error: {x: n, y: rmse, caption: "{{ 6 * 7 }} <b> *is* text"}
findings:
  small: {claim: The error is small., below: 1}
"""


def test_rounding_and_the_order_of_rows_are_no_difference():
    fresh = PUBLISHED.assign(mse=0.01 + 1e-7)[::-1]
    assert compare(fresh, PUBLISHED).differences == []


@pytest.mark.parametrize(
    ("column", "value"), [("mse", 0.0101), ("mse", math.nan), ("mse_mcse", 0.002), ("failed", 1)]
)
def test_a_cell_that_differs_is_named(column, value):
    fresh = PUBLISHED.copy()
    fresh.loc[1, column] = value
    (difference,) = compare(fresh, PUBLISHED).differences
    assert difference.startswith(f"s | n=2 | cml | tau: {column} {value}, published")


def test_a_missing_cell_differs_and_a_missing_scenario_is_listed():
    published = pd.concat([PUBLISHED, PUBLISHED.assign(scenario="long")])
    result = compare(PUBLISHED[:1], published)
    assert result.differences == ["s | n=2 | cml | tau: not in this run"]
    assert result.not_run == ["long"]


def test_another_number_of_replicates_is_one_difference():
    fresh = PUBLISHED.assign(replicates=20, mse=0.02)
    assert compare(fresh, PUBLISHED).differences == ["s: 20 replicates, published 200"]


def test_publish_verify_and_report_on_the_real_snakefile(tmp_path):
    def snakemake(*arguments, fails=False):
        command = [sys.executable, "-m", "snakemake", "--cores", "1", *arguments]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr

    create(root := tmp_path / "study")
    shutil.rmtree(root / "config/scenarios")
    (root / "config/scenarios").mkdir()
    (root / "config/scenarios/small.yaml").write_text(SCENARIO)
    published = root / "results/published"
    for folder in (published / "figures", root / "results/figures"):
        folder.mkdir(parents=True)
        (folder / "small.renamed.png").touch()

    snakemake("publish")
    assert {path.stem for path in (root / "results/figures").iterdir()} == {"small.error"}
    assert {path.name for path in (published / "figures").iterdir()} == {"small.error.png"}
    assert "The error is small." in (published / "findings.md").read_text(encoding="utf-8")
    assert "Verified: all 4 published rows" in snakemake("verify")

    assert "WARNING" not in snakemake("extended", "--report", "report.html")
    report = (root / "report.html").read_text(encoding="utf-8")
    assert "6 * 7 }} &lt;b&gt; *is* text" in report.replace("\\u0026", "&")

    summary = pd.read_parquet(published / "summary.parquet")
    summary.loc[summary["n"] == 30, "rmse"] *= 2
    summary.to_parquet(published / "summary.parquet")
    output = snakemake("verify", fails=True)
    assert "n=30" in output
    assert "n=20" not in output
