"""Snakemake's own options and directives work as it documents them.

--report is tested with `publish`, and --forceall with the store.
"""

import os
import sys
from pathlib import Path

import pandas as pd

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
"""


def derived(study):
    paths = (x for x in (study.root / "results").rglob("*") if x.is_file())
    return {path: path.read_bytes() for path in paths}


def test_a_dry_run_and_the_summary_tell_what_is_stale_and_change_no_result(finished):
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


def test_touch_marks_results_as_up_to_date_but_they_are_not_published(finished):
    before, stored = derived(finished), finished.store()
    finished.edit("tau: 0.5", "tau: [0.2, 0.5]")
    finished.run("--touch")
    finished.run("--touch", "--forceall")
    assert (derived(finished), finished.store()) == (before, stored)
    assert finished.run("publish", fails=True) == {"publish": 1}
    assert "Run again with --forcerun aggregate" in finished.output
    assert not (finished.root / "results/published").exists()
    finished.run(SUMMARY, "--forcerun", "aggregate")
    assert set(finished.table().tau) == {0.2, 0.5}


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
    assert "MALLOC" not in (finished.root / "mine.txt").read_text()

    finished.run("--config", "replicate=2", fails=True)
    assert "did you mean 'replicates'" in finished.output


def test_the_rules_work_as_a_module(fresh, first_run):
    fresh.write("Snakefile", MODULE)
    fresh.edit("style:", "samples: [a, b]\nstyle:", "config/config.yaml")
    options = ("results/summary.parquet", "--workflow-profile", "none", "--config", "other=1")
    assert fresh.run(*options, "--scheduler", "greedy")["study_fit"] == 1
    pd.testing.assert_frame_equal(fresh.table("summary"), first_run.table("summary"))
    assert fresh.run(*options) == {}
    assert fresh.run(*options, "-n", "--forcerun", "study_fit")["study_fit"] == 1

    fresh.edit("config: config", 'prefix: "elsewhere"', "Snakefile")
    fresh.run(*options, fails=True)
    assert "take no `prefix`" in fresh.output
