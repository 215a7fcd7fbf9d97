"""Both cluster profiles on a real Slurm. `make test-slurm` starts one and runs this file.

The tests run as an ordinary user, and submit to a hidden partition.
"""

import subprocess

import pandas as pd
import pytest

SUMMARY = "results/summary.parquet"
IMPATIENT = ("--seconds-between-status-checks", "1", "--latency-wait", "5")
PROFILES = {
    "slurm": (
        *("--profile", "profiles/slurm", *IMPATIENT),
        *("--default-resources", "slurm_partition=special"),
    ),
    "cluster-generic": ("--profile", "profiles/cluster-generic", *IMPATIENT),
}
SITE = {"CLUSTER_QUEUE": "special", "CLUSTER_LATENCY": "2"}


@pytest.fixture
def submitted():
    """Slurm's own account of the jobs that a test submits: state, partition, memory and time."""

    def jobs():
        command = ["squeue", "--all", "-h", "-t", "all", "-S", "i", "-o", "%T %P %m %l"]
        return [x.split() for x in subprocess.check_output(command, text=True).splitlines()]

    earlier = len(jobs())
    return lambda: jobs()[earlier:]


@pytest.mark.parametrize("profile", PROFILES)
def test_the_results_are_those_of_a_local_run(profile, fresh, first_run, submitted):
    planned = fresh.run(*PROFILES[profile], "--config", "job_seconds=0.001", **SITE)
    for name in ("small/estimates", "summary"):
        pd.testing.assert_frame_equal(fresh.table(name), first_run.table(name), check_exact=True)
    assert (fresh.root / "results/figures/small.error.pdf").exists()
    assert len(submitted()) == planned["simulate"] + planned["fit"] + planned["aggregate"] > 3
    assert {job[1] for job in submitted()} == {"special"}
    assert not subprocess.check_output(["squeue", "-h", "-t", "all"]), "The jobs were not hidden."
    assert fresh.run() == {}


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize(
    ("death", "state", "words"),
    [
        ("raise MemoryError('too large')", None, "MemoryError: too large"),
        ("os.system('scancel $SLURM_JOB_ID; sleep 60')", "CANCELLED", "Error in rule fit"),
    ],
    ids=["fails", "is killed"],
)
def test_a_failing_job_gets_more_and_then_ends_the_run(
    profile, death, state, words, fresh, submitted
):
    fresh.write("own.py", f"import os\ndef estimate(u, family): {death}")
    scenario = "{data: {family: joe, tau: 0.5, n: 20}, estimators: [function: own.py:estimate]}"
    fresh.write("config/scenarios/small.yaml", scenario)
    fresh.run(SUMMARY, *PROFILES[profile], "--retries", "1", fails=True, **SITE)
    assert words in fresh.output
    _, first, second = submitted()
    assert state in (None, first[0])
    # A plug-in, whose pace is unknown, gets one hour more, and then six.
    assert (first[2:], second[2:]) == (["1401M", "1:11:00"], ["2802M", "6:22:00"])
    assert not (fresh.root / SUMMARY).exists()
