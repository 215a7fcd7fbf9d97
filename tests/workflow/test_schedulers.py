"""The scripts of profiles/cluster-generic, against stand-ins for PBS, SGE and LSF."""

import os
import subprocess
from pathlib import Path

import pytest

PROFILE = Path(__file__).parents[2] / "profiles/cluster-generic"
SCHEDULERS = {
    # What the submit command is called and prints; the same for the listing; what is requested.
    "pbs": ("qsub", "42.head", "qselect", "42.head.site", "mem=1500mb,walltime=1:05:00 -q q -A a"),
    "sge": ("qsub", "42", "qstat", "  42 0.5 fit me qw", "h_rss=1500M,h_rt=1:05:00 -q q -A a"),
    "lsf": ("bsub", "Job <42> is submitted to <q>.", "bjobs", "42 PEND", "-W 1:05 -q q -P a"),
}


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_a_job_is_followed_from_submission_to_its_end(scheduler, tmp_path):
    submit, answer, listing, listed, requested = SCHEDULERS[scheduler]
    site = {"CLUSTER_SCHEDULER": scheduler, "CLUSTER_QUEUE": "q", "CLUSTER_ACCOUNT": "a"}
    site |= {"CLUSTER_LATENCY": "0", "PATH": f"{tmp_path}:{os.environ['PATH']}"}

    def stand_in(name, code):
        (tmp_path / name).write_text(f"#!/bin/sh\n{code}\n")
        (tmp_path / name).chmod(0o755)

    def call(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=site, text=True).strip()

    stand_in(submit, f"echo \"$*\" > request; echo '{answer}'")
    handle = call(PROFILE / "submit.sh", "fit", "1500", "65", tmp_path / "l'été $job")
    assert requested in (tmp_path / "request").read_text()

    for code, status in ((f"echo '{listed}'", "running"), ("exit 1", "running"), ("", "failed")):
        stand_in(listing, code or f"echo '{listed.replace('42', '421')}'")
        assert call(PROFILE / "status.sh", handle) == status
    for code, status in (("exit 3", "failed"), ("exit 0", "success")):
        stand_in("l'été $job", code)
        subprocess.run(["sh", handle.split(",")[2]], cwd=tmp_path, check=False)
        assert call(PROFILE / "status.sh", handle) == status

    stand_in("bkill" if scheduler == "lsf" else "qdel", 'echo "$*"')
    assert call(PROFILE / "cancel.sh", handle) in ("42", "42.head")
