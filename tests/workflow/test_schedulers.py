"""Both cluster profiles against stand-ins for Slurm, Torque, OpenPBS, SGE and LSF."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Clusters run Linux.")

PROFILES = Path(__file__).parents[2] / "profiles"
SLURM_COMMANDS = ("sacct", "sacctmgr", "sbatch", "scancel", "scontrol", "sinfo", "squeue")

# Each listing shows job 421, and job 42 in $STATE if that is set.
QSELECT = """
case "$3" in -s) echo "$4" | grep -qx '[{known}]*' || exit 2;; esac
[ -n "$4" ] || echo 421.head.site
case "$STATE" in [${{4:-{listed}}}]) echo 42.head.site;; esac
"""
QSTAT_OF_PBS = """
case "$STATE" in "") exit 153;; F) exit 35;; M) STATE=R;; esac
echo "    job_state = $STATE"
"""
SQUEUE = """
echo 421 RUNNING
case "$*" in *--all*) [ -z "$STATE" ] || [ -n "$SQUEUE_PARTITION" ] || echo "42 $STATE";; esac
"""
COMPLEXES = """
echo '#name shortcut type relop requestable consumable default urgency'
for name in h_rss h_vmem mem_free slots virtual_free; do
  case " slots $CONSUMABLE " in *" $name "*) consumable=YES;; *) consumable=NO;; esac
  echo "$name $name MEMORY <= YES $consumable 0 0"
done
"""
PBS = {"qsub": "echo 42.head", "qstat": QSTAT_OF_PBS, "qdel": ""}
COMMANDS = {
    "torque": PBS | {"qselect": QSELECT.format(known="CEHQRTW", listed="CEHQRSTW")},
    "openpbs": PBS | {"qselect": QSELECT.format(known="BEFHMQRSTUWX", listed="BEHQRSTUW")},
    "sge": {
        "qsub": "echo 42",
        "qconf": COMPLEXES,
        "qstat": 'echo " 421 0.5 fit me r"; [ -z "$STATE" ] || echo "  42 0.5 fit me $STATE"',
        "qdel": "",
    },
    "lsf": {
        "bsub": "echo 'Job <42> is submitted to queue <q>.'",
        "bjobs": 'echo 421 RUN; [ -z "$STATE" ] || echo "42 $STATE"',
        "bkill": "",
    },
    "slurm": {"sbatch": "echo 42", "squeue": SQUEUE, "scancel": ""},
}
ROLES = {  # CLUSTER_SCHEDULER, and the commands that submit, list and cancel.
    "torque": ("pbs", "qsub", "qselect", "qdel"),
    "openpbs": ("pbs", "qsub", "qselect", "qdel"),
    "sge": ("sge", "qsub", "qstat", "qdel"),
    "lsf": ("lsf", "bsub", "bjobs", "bkill"),
    "slurm": ("slurm", "sbatch", "squeue", "scancel"),
}
STATES = {  # Those of a job that may still run, and those of one that will not.
    "torque": ("E H Q R S T W", "C"),
    "openpbs": ("E H M Q R S T U W", "F"),
    "sge": ("qw hqw hRwq t r Rr s S T", "Eqw dr dt"),
    "lsf": ("PEND PROV PSUSP RUN SSUSP USUSP UNKWN WAIT", "DONE EXIT ZOMBI"),
    "slurm": (
        "PENDING CONFIGURING RUNNING SUSPENDED STOPPED REQUEUED COMPLETING",
        "BOOT_FAIL CANCELLED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED TIMEOUT",
    ),
}
DOWN = "echo 'no contact with the server' >&2; exit 1"


class Site:
    """A folder with the profiles, and stand-in commands that note their arguments."""

    def __init__(self, root, scheduler):
        self.root = root
        name, self.submitter, self.lister, self.canceller = ROLES[scheduler]
        self.environment = os.environ | {"PATH": f"{root}:{os.environ['PATH']}"}
        self.environment |= {"CLUSTER_SCHEDULER": name, "CLUSTER_LATENCY": "0"}
        shutil.copytree(PROFILES, root / "profiles")
        for command, code in (dict.fromkeys(SLURM_COMMANDS, DOWN) | COMMANDS[scheduler]).items():
            self.stand_in(command, code)

    def stand_in(self, command, code):
        (self.root / command).write_text(f'#!/bin/sh\necho "$*" >>"$0.calls"\n{code}\n')
        (self.root / command).chmod(0o755)

    def calls(self, command):
        return (self.root / f"{command}.calls").read_text().splitlines()

    def run(self, *command, **variables):
        environment = self.environment | variables
        return subprocess.run(
            command, cwd=self.root, env=environment, capture_output=True, text=True, timeout=120
        )

    def submit(self, threads="1", **variables):
        script = "profiles/cluster-generic/submit.sh"
        result = self.run(
            script, "fit", "1500", "65", threads, self.root / "l'été $job", **variables
        )
        self.handle = result.stdout.strip()
        return result

    def check(self, **variables):
        return self.run("profiles/cluster-generic/status.sh", self.handle, **variables)

    def status(self, **variables):
        result = self.check(**variables)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def let_pass(self, seconds):
        """Move back every time that the scripts have noted."""
        for pattern in ("outage", "listing.time", "*.gone"):
            for path in (self.root / "logs/cluster").glob(pattern):
                path.write_text(str(int(path.read_text()) - seconds))


@pytest.fixture(params=COMMANDS)
def scheduler(request):
    return request.param


@pytest.fixture
def site(scheduler, tmp_path):
    return Site(tmp_path, scheduler)


def test_a_job_is_submitted_with_its_needs_and_reports_its_own_end(site, scheduler):
    site.submit(CLUSTER_QUEUE="q", CLUSTER_ACCOUNT="a")
    requested = {
        "sge": "mem_free=1500M,h_rt=1:05:00 -q q -A a",
        "lsf": "-M 1500MB -R rusage[mem=1500MB] -W 1:05 -q q -P a",
        "slurm": "--mem 1500M -t 65 -p q -A a",
    }.get(scheduler, "mem=1500mb,walltime=1:05:00 -q q -A a")
    assert requested in site.calls(site.submitter)[0]

    for code, status in (("exit 3", "failed"), ("exit 0", "success")):
        site.stand_in("l'été $job", code)
        site.run("sh", site.handle.split(",")[2])
        assert site.status() == status
    site.run("profiles/cluster-generic/cancel.sh", site.handle)
    assert site.calls(site.canceller) in (["42"], ["42.head"])


BANNER = "echo 'Memory reservation is (MB): 1024'; echo '7 jobs; 3.5 hours left'; echo 99.5"


def test_a_banner_gives_no_id_to_cancel(site, scheduler):
    answer = COMMANDS[scheduler][site.submitter]
    site.stand_in(site.submitter, f"{BANNER}; {answer}; echo 'Job <8> is pending'")
    site.submit()
    assert site.status(STATE=STATES[scheduler][0].split()[0]) == "running"
    assert site.status() == "failed"
    assert site.calls(site.canceller) in (["42"], ["42.head"])


@pytest.mark.parametrize("answers", [0, 2])
def test_a_job_whose_id_is_in_doubt_is_withdrawn(site, scheduler, answers):
    answer = COMMANDS[scheduler][site.submitter]
    lines = [BANNER, answer, answer.replace("2", "3")]
    site.stand_in(site.submitter, "; ".join(lines[: answers + 1]))
    result = site.submit()
    assert (result.returncode, result.stdout) == (1, "")
    assert "Cannot tell the id" in result.stderr
    site.stand_in("l'été $job", "touch ran")
    (record,) = site.root.glob("logs/cluster/fit.????????")
    site.run("sh", record)
    assert not (site.root / "ran").exists()


def test_a_job_on_another_cluster_is_followed_and_cancelled_there(tmp_path):
    site = Site(tmp_path, "slurm")
    site.stand_in("sbatch", "echo '42;other'")
    site.stand_in("squeue", f'case "$*" in *"-M other"*) echo CLUSTER: other; {SQUEUE};; esac')
    site.submit(CLUSTER_OPTIONS="-M other")
    assert site.status(STATE="PENDING") == "running"
    assert site.status() == "failed"
    assert site.calls("scancel") == ["-M other 42"]


def test_threads_are_asked_for(site, scheduler):
    site.submit(threads="12")
    requested = {
        "sge": "-pe smp 12 -l mem_free=125M",
        "lsf": "-n 12 -R span[hosts=1]",
        "slurm": "-c 12",
    }.get(scheduler, "nodes=1:ppn=12")
    assert requested in site.calls(site.submitter)[0]


@pytest.mark.parametrize(
    ("options", "requested"),
    [
        ("-l select=1:ncpus=4:mem=8gb", "-l select=1:ncpus=4:mem=8gb"),
        ("-lselect=1:model=a", "-lselect=1:model=a:ncpus=2:mem=1500mb"),
        ("-l a=b,select=1:vmem=9gb,c=d", "-l a=b,select=1:vmem=9gb:ncpus=2:mem=1500mb,c=d"),
    ],
)
def test_pbs_pro_gets_memory_inside_a_sites_select_statement(options, requested, tmp_path):
    site = Site(tmp_path, "openpbs")
    site.submit(threads="2", CLUSTER_OPTIONS=options)
    assert f" -l walltime=1:05:00 {requested} logs/" in site.calls("qsub")[0]


@pytest.mark.parametrize(
    ("consumable", "requested"),
    [
        ("mem_free", "mem_free=1500M"),
        ("h_rss virtual_free", "mem_free=1500M,h_rss=1500M,virtual_free=1500M"),
        ("h_vmem", "mem_free=1500M,h_vmem=5596M"),
    ],
)
def test_sge_is_asked_for_the_memory_that_it_reserves(consumable, requested, tmp_path):
    site = Site(tmp_path, "sge")
    site.submit(CONSUMABLE=consumable)
    assert f"-l {requested},h_rt" in site.calls("qsub")[0]


def test_every_state_is_read_rightly(site, scheduler):
    site.submit()
    alive, ended = (states.split() for states in STATES[scheduler])
    expected = dict.fromkeys(alive, "running") | dict.fromkeys([*ended, ""], "failed")
    found = {state: site.status(STATE=state, SQUEUE_PARTITION="other") for state in expected}
    assert found == expected
    assert len(site.calls(site.canceller)) == len(ended) + 1


def test_an_empty_list_is_no_outage_of_lsf(tmp_path):
    site = Site(tmp_path, "lsf")
    site.submit()
    site.stand_in("bjobs", "echo 'No job found' >&2; exit 255")
    assert site.status() == "failed"


def test_a_job_is_lost_only_after_a_whole_latency_off_the_list(tmp_path):
    site = Site(tmp_path, "slurm")
    del site.environment["CLUSTER_LATENCY"]
    site.submit()
    for state in ("", "RUNNING", "", ""):
        assert site.status(STATE=state) == "running"
        site.let_pass(35)
    assert site.status() == "failed"


def test_checks_share_a_listing(tmp_path):
    site = Site(tmp_path, "slurm")
    site.submit()
    assert {site.status(STATE="RUNNING", CLUSTER_LATENCY="600") for _ in range(3)} == {"running"}
    assert len(site.calls("squeue")) == 1


def test_each_outage_is_borne_for_ten_minutes(site, scheduler):
    site.submit()
    running = STATES[scheduler][0].split()[0]
    for _ in range(2):
        site.stand_in(site.lister, COMMANDS[scheduler][site.lister])
        assert site.status(STATE=running) == "running"
        site.stand_in(site.lister, DOWN)
        assert site.status() == "running"
        site.let_pass(500)
        assert site.status() == "running"
    site.let_pass(100)
    result = site.check()
    assert (result.returncode, result.stdout) == (1, "")
    assert "no contact with the server" in result.stderr
    assert "has not answered" in result.stderr


def test_a_listing_that_never_returns_is_an_outage(tmp_path):
    site = Site(tmp_path, "lsf")
    site.submit()
    site.stand_in("bjobs", "exec sleep 600")
    assert "has not answered" in site.check(CLUSTER_PATIENCE="0").stderr


def test_a_submission_waits_for_an_outage_but_not_for_a_refusal(tmp_path):
    site = Site(tmp_path, "slurm")
    site.stand_in("sbatch", "echo 'invalid account' >&2; exit 1")
    refused = site.submit()
    assert (refused.returncode, refused.stderr) == (1, "invalid account\n")

    site.stand_in("squeue", DOWN)
    assert "has not answered" in site.submit(CLUSTER_PATIENCE="0").stderr

    (tmp_path / "logs/cluster/outage").unlink()
    site.stand_in("squeue", "[ -e failed ] && touch back || { touch failed; exit 1; }")
    site.stand_in("sbatch", "[ -e back ] && echo 42")
    assert site.submit().stdout.startswith("slurm,42,")


ONE_JOB = """
rule job:
    output: "made"
    resources: mem_mb=100, runtime=1, slurm_partition="p"
    shell: "touch {output}"
"""
# The job ends in the outage, and Slurm has dropped it by the time that squeue answers again.
ENDS_UNSEEN = f"""
[ $(wc -l <squeue.calls) -gt 2 ] || {{ {DOWN}; }}
touch made
for record in logs/cluster/job.????????; do [ ! -e $record ] || echo 0 >$record.exit; done
"""


@pytest.fixture
def run_one_job(fresh, tmp_path):
    """Return a function that runs one rule on a stand-in Slurm, for the site and the output."""

    def run(profile, squeue, *arguments, sbatch="echo 42", rule=ONE_JOB, fails=False, **variables):
        site = Site(tmp_path, "slurm")
        site.stand_in("sbatch", sbatch)
        site.stand_in("squeue", squeue)
        (tmp_path / "Snakefile").write_text(rule)
        fresh.root = tmp_path
        process = fresh.start(
            *("--profile", f"profiles/{profile}"),
            *("--seconds-between-status-checks", "1", "--latency-wait", "1", "--retries", "0"),
            *arguments,
            **site.environment | variables,
        )
        output = process.communicate(timeout=120)[0]
        assert process.returncode == fails, output
        return site, output

    return run


@pytest.mark.parametrize("profile", ["slurm", "cluster-generic"])
def test_a_run_outlasts_a_short_outage(profile, run_one_job):
    site, _ = run_one_job(profile, ENDS_UNSEEN, CLUSTER_LATENCY="5")
    assert len(site.calls("sbatch")) == 1


def test_an_outage_of_sbatch_does_not_use_up_the_retries(run_one_job):
    squeue = f"[ -e failed ] || {{ touch failed; {DOWN}; }}; touch back"
    sbatch = f"[ -e back ] || {{ {DOWN}; }}; touch made; echo 42"
    site, _ = run_one_job("slurm", squeue, "--retries", "1", sbatch=sbatch)
    assert len(site.calls("sbatch")) == 2


@pytest.mark.parametrize("profile", ["slurm", "cluster-generic"])
def test_a_lasting_outage_ends_the_run(profile, run_one_job):
    _, output = run_one_job(profile, DOWN, CLUSTER_PATIENCE="1", fails=True)
    assert "has not answered" in output
    assert "no contact with the server" in output


@pytest.mark.parametrize(("squeue", "state"), [("", "LOST"), ("echo '42|PREEMPTED'", "PREEMPTED")])
def test_an_old_output_does_not_pass_for_that_of_a_killed_job(squeue, state, run_one_job, tmp_path):
    (tmp_path / "made").touch()
    _, output = run_one_job("slurm", squeue, "--forceall", fails=True)
    assert f"Slurm job 42 ended as {state}" in output


def test_a_users_rule_needs_no_resources(run_one_job):
    rule = 'rule job:\n    output: "made"\n    threads: 3\n    shell: "touch {output}"'
    site, _ = run_one_job("cluster-generic", ENDS_UNSEEN, rule=rule, CLUSTER_LATENCY="5")
    assert "-c 3 --mem 2000M -t 60" in site.calls("sbatch")[0]


@pytest.mark.parametrize("resource", ["clusters='other'", "slurm_extra='-M other'"])
def test_the_slurm_profile_refuses_another_cluster_before_it_submits(
    resource, run_one_job, tmp_path
):
    rule = ONE_JOB.replace("runtime=1", f"runtime=1, {resource}")
    _, output = run_one_job("slurm", "", rule=rule, fails=True)
    assert "cannot follow a job on another cluster" in output
    assert not (tmp_path / "sbatch.calls").exists()


@pytest.mark.parametrize(
    ("answer", "words"), [("echo 42", "job 42 ended as"), ("true", "Cannot tell the id")]
)
def test_the_slurm_profile_takes_no_id_from_a_banner(answer, words, run_one_job, tmp_path):
    sbatch = f"echo 'Memory reservation is (MB): 1024'; {answer}"
    _, output = run_one_job("slurm", "echo '42|FAILED'", sbatch=sbatch, fails=True)
    assert words in output
    assert not (tmp_path / "scancel.calls").exists()
