"""Never lost: a killed run resumes, and the number of cores changes nothing."""

import os
import signal
import time

import pandas as pd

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
    (shard,) = fresh.root.glob("results/small/shards/[!.]*")

    fresh.run("--unlock")
    assert fresh.run(SUMMARY) == {"fit": 1, "aggregate": 1}, finished_fit
    assert not shard.exists()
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
