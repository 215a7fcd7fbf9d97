"""Snakemake's own options and directives work as it documents them.

--report is tested with `publish`, and --forceall with the store.
"""

import os
import sys
from pathlib import Path

import pandas as pd
import pytest

SUMMARY = "results/small/summary.parquet"
DOWNSTREAM = {"aggregate": 1, "plot_small": 1, "combine": 1, "tabulate": 1, "explore": 1}
MODULE = """
from copula_mmd.study import RULES

module study:
    snakefile: RULES
    config: config

use rule * from study as study_*

use rule fit from study as study_fit with:
    priority: 5

use rule simulate from study as study_simulate with:
    priority: 4
"""


def derived(study):
    paths = (x for x in (study.root / "results").rglob("*") if x.is_file())
    return {path: path.read_bytes() for path in paths}


def test_a_dry_run_and_the_summary_tell_what_is_stale_and_cause_no_rerun(finished):
    before = derived(finished)
    assert finished.run("-n", "--config", "replicates=9") == {"simulate": 1, "fit": 1} | DOWNSTREAM
    finished.edit("y: rmse", "y: bias")
    finished.run("--summary")
    rows = [
        line.split("\t") for line in finished.output.splitlines() if line.startswith("results/")
    ]
    pending = {row[0] for row in rows if row[-1] == "update pending"}
    assert "results/figures/small.error.pdf" in pending
    assert SUMMARY in {row[0] for row in rows} - pending
    assert derived(finished) == before
    finished.edit("y: bias", "y: rmse")
    assert finished.run() == {}


def test_touch_marks_results_as_up_to_date_when_only_dates_have_changed(finished):
    next(finished.root.glob("results/fits/*.parquet")).touch()
    by_date = ("--max-checksum-file-size", "0")  # As for a large file of fits.
    assert finished.run("-n", *by_date) == DOWNSTREAM
    finished.run("--touch", *by_date)
    assert finished.run(*by_date) == {}


@pytest.mark.parametrize("before_touching", [(), ("--until", "simulate")])
def test_touch_loses_nothing_and_hides_no_edit(finished, before_touching):
    before, stored = derived(finished), finished.store()
    finished.edit('method: itau, label: "', 'method: itau, label: "New')
    if before_touching:  # A run that writes the new plans, and stops short of their jobs.
        finished.run(*before_touching)
    finished.run("--touch", "--forceall")
    assert (derived(finished), finished.store()) == (before, stored)
    assert finished.run("-n") == DOWNSTREAM


def test_touch_names_no_page_that_is_missing(fresh):
    fresh.run("--touch")
    assert "Open " not in fresh.output


def test_touch_hides_no_edit_of_a_figure(finished):
    figure = finished.root / "results/figures/small.error.png"
    before = figure.read_bytes()
    finished.edit("y: rmse", "y: bias")
    finished.run("--touch")
    assert finished.run("plot_small") == {"plot_small": 1}
    assert figure.read_bytes() != before


def test_a_table_that_is_damaged_or_from_another_run_is_derived_again(finished):
    (finished.root / "results/summary.parquet").write_bytes((finished.root / SUMMARY).read_bytes())
    assert finished.run("-n") == {"combine": 1}
    before = finished.table()
    (finished.root / "results/small/estimates.parquet").write_text("cut short")
    assert finished.run(SUMMARY) == {"aggregate": 1}
    assert finished.table().equals(before)


def test_forcerun_takes_along_what_follows_and_nothing_before(finished):
    assert finished.run("-n", "--forcerun", "aggregate") == DOWNSTREAM
    assert finished.run("-n", "--forcerun", "fit") == {"simulate": 1, "fit": 1} | DOWNSTREAM


def test_keep_going_finishes_the_other_scenarios(fresh, first_run):
    fresh.write("own.py", "def f(u): raise MemoryError('too large')")
    scenario = "{data: {family: joe, tau: 0.3, n: 20}, estimators: [function: own.py:f]}"
    fresh.write("config/scenarios/bad.yaml", scenario)
    fresh.run("results/summary.parquet", "--keep-going", fails=True)
    assert "MemoryError: too large" in fresh.output
    assert "Stopped after" in fresh.output
    assert fresh.table().equals(first_run.table())
    assert len(fresh.store()) == 1


def test_a_users_rule_has_its_own_python_and_config_and_sdm_conda_builds_nothing(finished):
    answer = '{"conda_prefix": "/none", "platform": "linux-64"}'
    finished.write("bin/conda", f"#!/bin/sh\n[ $1 = info ] && echo '{answer}'")  # All else fails.
    (finished.root / "bin/conda").chmod(0o755)
    finished.write("scripts/sibling.py", "")
    finished.write("scripts/go.py", "import os, sibling\nprint(*os.environ)")
    with (finished.root / "Snakefile").open("a") as file:
        file.write(f"""
rule mine:
    input: {SUMMARY!r}
    output: config["out"]
    shell: "python scripts/go.py > {{output}}"
""")
    path = f"{finished.root / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    options = ("--sdm", "conda", "--forcerun", "aggregate", "--config", "out=mine.txt")
    assert finished.run("mine", *options, PATH=path) == {"aggregate": 1, "mine": 1}
    variables = (finished.root / "mine.txt").read_text().split()
    assert "PYTHONDONTWRITEBYTECODE" not in variables  # The study sets it for its own jobs.

    finished.run("--config", "replicate=2", fails=True)
    assert "did you mean 'replicates'" in finished.output


def test_the_rules_work_as_a_module(fresh, first_run):
    fresh.write("Snakefile", MODULE)
    fresh.edit("style:", "samples: [a, b]\nstyle:", "config/config.yaml")
    small = (fresh.root / "config/scenarios/small.yaml").read_text()
    fresh.write("config/scenarios/wider.yaml", small.replace("replicates: 6", "replicates: 8"))
    options = ("results/summary.parquet", "--workflow-profile", "none", "--config", "other=1")
    assert fresh.run(*options, "--scheduler", "greedy")["study_fit"] == 2
    pd.testing.assert_frame_equal(fresh.table(), first_run.table())
    assert fresh.run(*options) == {}
    assert fresh.run(*options, "-n", "--forcerun", "study_fit")["study_fit"] == 2

    fresh.edit("config: config", 'prefix: "elsewhere"', "Snakefile")
    fresh.run(*options, fails=True)
    assert "take no `prefix`" in fresh.output


def test_the_files_of_several_scenarios_can_be_the_first_targets(fresh):
    fresh.write(
        "config/scenarios/twin.yaml", (fresh.root / "config/scenarios/small.yaml").read_text()
    )
    assert fresh.run(SUMMARY, "results/twin/summary.parquet")["aggregate"] == 2
