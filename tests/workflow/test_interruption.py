"""Never lost: a killed run resumes, and the number of cores changes nothing."""

import os
import re
import signal
import sys
import time

import pandas as pd
import pytest

SUMMARY = "results/small/summary.parquet"
STALLING = """
import os, pathlib, time

def estimate(u, family):
    if os.environ.get("STALL"):
        pathlib.Path("stalled").touch()
        time.sleep(600)
    return 0.0
"""


def test_eight_cores_and_smaller_jobs_give_the_results_of_one_core(first_run, fresh):
    assert fresh.run(SUMMARY, "--cores", "8", "--config", "job_seconds=0.001")["fit"] > 1
    for name in ("small/estimates", "small/summary", "small/differences"):
        pd.testing.assert_frame_equal(fresh.table(name), first_run.table(name), check_exact=True)


def test_a_killed_run_resumes_with_its_finished_jobs(first_run, fresh):
    fresh.write("own.py", STALLING)
    fresh.edit("figures:", "  - {function: own.py:estimate}\nfigures:")
    process = fresh.start(SUMMARY, "--cores", "2", "--printshellcmds", STALL="1")
    try:
        finished_fit = next(x for x in process.stdout if "Finished jobid" in x and "fit" in x)
        while not (fresh.root / "stalled").exists() and process.poll() is None:
            time.sleep(0.05)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    stored = fresh.store()
    assert len(stored) == 1

    fresh.run("--unlock")
    assert fresh.run(SUMMARY) == {"fit": 1, "aggregate": 1}, finished_fit
    assert stored.items() < fresh.store().items()
    assert not list(fresh.root.glob("results/small/data/[!.]*"))
    resumed = fresh.table()
    assert len(resumed) == 36
    built_in = resumed[resumed.method != "function"].tau_hat
    assert built_in.tolist() == first_run.table().tau_hat.tolist()
    assert (resumed[resumed.method == "function"].tau_hat == 0).all()


def test_a_job_refuses_code_that_changed_after_the_run_began(fresh):
    """Its output would bear the old code's name, and be trusted once the edit was undone."""
    fresh.write("own.py", "open('own.py', 'a').write(' ')\ndef estimate(u, family): return 0")
    fresh.edit("figures:", "  - {function: own.py:estimate}\nfigures:")
    fresh.run(SUMMARY, "--cores", "1", fails=True)
    assert "changed in mid-run" in fresh.output
    assert "The whole log: .snakemake/log/" in fresh.output


@pytest.mark.parametrize("stage", ["a plug-in's import", "the rules", "the graph", "a job"])
def test_ctrl_c_ends_any_stage_in_two_lines(fresh, stage):
    stall = "(open('stalled', 'w'), __import__('time').sleep(600))"
    fresh.write("own.py", stall if stage == "a plug-in's import" else STALLING)
    fresh.edit("figures:", "  - {function: own.py:estimate}\nfigures:")
    own_rules = {"the rules": stall, "the graph": f"rule mine:\n    input: lambda _: {stall}"}
    with (fresh.root / "Snakefile").open("a") as file:
        file.write(own_rules.get(stage, "") + "\n")
    process = fresh.start("mine" if stage == "the graph" else SUMMARY, "--cores", "2", STALL="1")
    while not (fresh.root / "stalled").exists() and process.poll() is None:
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGINT)
    output = process.communicate(timeout=120)[0]
    lines = [x for x in output.splitlines()[1:] if " jobs" not in x or "Interrupted" in x]
    assert process.returncode
    assert lines[0].startswith("Interrupted after"), output
    assert len(lines) <= 2, output
    assert not list(fresh.root.glob(".snakemake/locks/*"))


@pytest.mark.skipif(sys.platform != "linux", reason="Only there do jobs fork.")
def test_a_contamination_that_crashes_is_named(fresh):
    fresh.write("law.py", "import os\ndef draw(count, d, rng): os.abort()")
    fresh.edit("top-left", '"law.py:draw"')
    fresh.run(SUMMARY, fails=True)
    assert re.search("contamination law.py:draw ended .* replicate 0 ", fresh.output)
