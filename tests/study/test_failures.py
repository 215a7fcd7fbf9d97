"""What the user is told when fits fail, or when a plug-in takes its process down."""

import re
import subprocess
import sys

import pytest

from copula_mmd.errors import InputError
from copula_mmd.study.failures import failures
from copula_mmd.study.replay import replay

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only there do jobs fork.")

SCENARIO = """
replicates: 40
data: {family: frank, tau: [0.2, 0.5], n: 30, contamination: "law.py:draw", epsilon: 0.1}
estimators:
  - {method: itau}
  - {function: "rule.py:often", label: "Bob's \\"rule\\""}
  - {function: "rule.py:seldom", label: Seldom}
"""
LAW = "def draw(count, d, rng): return rng.random((count, d))"
RULES = """
def often(u, family, rng):
    raise ValueError(f"no root\\nnear {rng.random()}")

def seldom(u, family):
    if u[0, 0] > 0.9:
        raise KeyError(int(1e6 * u[1] @ u[2]))
    return 0
"""


@pytest.mark.parametrize("law", [LAW, LAW + " * 1.01"], ids=["estimators", "and the outliers"])
def test_every_failing_estimator_has_its_count_and_a_replay_that_fails_alike(
    folder, monkeypatch, law
):
    folder.write("law.py", law)
    folder.write("rule.py", RULES)
    folder.run(SCENARIO, seed=7)
    message = failures([folder.plan(seed=7)], folder.root)
    failed = folder.table("estimates").query("status == 'failed'")
    assert f"s: {len(failed)} of 240 fits failed" in message

    pattern = r"  (.*): (\d+) failed, first in replicate (\d+) of (.*)\n +(.*)\n +(.*)"
    told = re.findall(pattern, message)
    assert {x[0]: int(x[1]) for x in told} == failed.estimator.value_counts().to_dict()
    assert len(told) == (2 if law == LAW else 3)
    monkeypatch.chdir(folder.root)
    exec(message.splitlines()[-1].strip(), names := {})
    reasons = failed.set_index(["estimator", "cell", "replicate"]).reason
    for estimator, _, replicate, cell, reason, call in told:
        with pytest.raises((KeyError, ValueError)) as raised:
            eval(call, names)
        assert f"{raised.typename}: {raised.value}" == reasons[estimator, cell, int(replicate)]
        assert reason == reasons[estimator, cell, int(replicate)].replace("\n", " ")


def test_a_run_without_failures_says_nothing(folder):
    folder.run("{replicates: 2, data: {family: frank, tau: 0.5, n: 9}, estimators: {method: itau}}")
    assert failures([folder.plan()], folder.root) == ""


def run_jobs(folder):
    """Each job in a process of its own, as the workflow does, up to the first that fails."""
    code = """if True:
        import sys
        from pathlib import Path
        from copula_mmd.study.__main__ import run
        from copula_mmd.study.plan.load import load_study
        from copula_mmd.study.failures import supervised
        plan = load_study().plans["s"]
        jobs = [("simulate", x) for x in plan.simulations] + [("fit", x) for x in plan.fittings]
        for step, key in jobs:
            supervised(plan, lambda: run(step, plan, key, Path()))
    """
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=folder.root, capture_output=True, text=True, timeout=120)


CRASHING = """
replicates: 20
data: {family: frank, tau: 0.5, n: 30, contamination: "law.py:draw", epsilon: 0.1}
estimators: [{function: "rule.py:estimate", label: Mine}]
"""


@on_linux
@pytest.mark.parametrize(
    ("crash", "how"), [("os._exit(0)", "exit code 0"), ("ctypes.string_at(0)", "Segmentation")]
)
def test_an_estimator_that_crashes_is_named_with_its_replicate(folder, crash, how):
    folder.write("law.py", LAW)
    folder.write("rule.py", "def estimate(u, family): return u[0, 0]")
    folder.run(CRASHING)
    fit = folder.table("estimates").drop_duplicates("tau_hat").iloc[3]
    is_that_one = f"abs(u[0, 0] - {fit.tau_hat}) < 1e-6"
    rule = f"import ctypes, os\ndef estimate(u, family): return {crash} if {is_that_one} else 0"
    folder.write("rule.py", rule)
    done = run_jobs(folder)
    assert done.returncode == 1
    assert re.search(f"estimator Mine .rule.py:estimate. ended its process .*{how}", done.stderr)
    assert f"replay('s', {fit.replicate}, seed=1, cell={fit.cell!r}).fit('Mine')" in done.stderr


@on_linux
def test_a_file_that_crashes_as_it_is_imported_is_refused(folder):
    folder.write("law.py", LAW)
    folder.write("rule.py", "import os; os._exit(3)")
    with pytest.raises(InputError, match=r"line 3: .*rule.py cannot be imported: .*exit code 3"):
        folder.plan(CRASHING)


def test_a_plugin_may_print_keep_a_file_open_and_start_processes(folder):
    folder.write("law.py", LAW)
    rule = """
        import multiprocessing
        log = open("log.txt", "a")
        def estimate(u, family):
            print("called")
            log.write("x")
            with multiprocessing.Pool(1) as pool:
                return pool.apply(abs, [-0.5])
    """
    folder.write("rule.py", rule)
    folder.plan(CRASHING.replace("20", "3"))
    done = run_jobs(folder)
    assert (done.returncode, done.stdout) == (0, "called\n" * 3), done.stderr
    assert (folder.root / "log.txt").read_text() == "xxx"
    assert replay("s", 0, root=folder.root).fit("Mine")["tau_hat"] == 0.5


@pytest.mark.parametrize("criterion", ["mmd", "aic"])
def test_a_constant_column_fails_only_its_own_choice_of_a_family(folder, criterion):
    folder.write(
        "own.py",
        """
        calls = []

        def draw(n, d, rng):
            u = rng.random((n, d))
            calls.append(n)
            if len(calls) == 2:
                u[:, 0] = 0.5
            return u
        """,
    )
    plan = folder.run(f"""
        replicates: 2
        data: {{function: "own.py:draw", tau: 0, n: 40}}
        estimators: {{family: auto, criterion: {criterion}}}
    """)
    is_constant = folder.data(plan).groupby("replicate").u1.nunique() == 1
    fits = folder.table("estimates").set_index("replicate")
    assert is_constant.sum() == 1
    assert fits.status.eq("failed").tolist() == is_constant.tolist()
    assert fits.reason[is_constant].str.contains("is constant").all()
    assert fits.tau_hat[~is_constant].notna().all()
