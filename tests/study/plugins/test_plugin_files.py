"""An edit to a file that a plug-in uses refits that plug-in, and no other estimator."""

import os
import py_compile
import sys

import pytest

SCENARIO = """
replicates: 2
data: {family: frank, tau: 0.5, n: 20}
estimators:
  - {function: "a/rule.py:estimate", label: A}
  - {function: "b/rule.py:estimate", label: B}
  - {method: itau}
"""
OTHER = "def estimate(u, family):\n    import helper\n    return helper.VALUE"

# The file to edit, the lines at the top of the plug-in, and the body of its function.
WAYS = {
    "beside it": ("a/helper.py", "import helper", "return helper.VALUE"),
    "sys.path": (
        "lib/helper.py",
        "sys.path.insert(0, 'lib'); import helper",
        "return helper.VALUE",
    ),
    "outside the study": (
        "../outside/helper.py",
        "sys.path.insert(0, '../outside'); import helper",
        "return helper.VALUE",
    ),
    "a package": ("a/tools/deep/x.py", "from tools.deep import x", "return x.VALUE"),
    "in the function": ("a/helper.py", "", "import helper; return helper.VALUE"),
    "sys.path in the function": (
        "lib/helper.py",
        "",
        "sys.path.insert(0, 'lib'); import helper; return helper.VALUE",
    ),
    "a computed name": ("a/for_frank.py", "", "return import_module(f'for_{family}').VALUE"),
    "a path": (
        "lib/x.py",
        "",
        "spec = util.spec_from_file_location('x', 'lib/x.py'); x = util.module_from_spec(spec); "
        "spec.loader.exec_module(x); return x.VALUE",
    ),
    "data at import": ("table.txt", "text = open('table.txt').read()", "return float(text[-3:])"),
    "data in the function": ("a/t.txt", "", "return numpy.loadtxt('a/t.txt', usecols=2)"),
    "another program": (
        "a/script.sh",
        "",
        "return float(subprocess.run(['cat', 'a/script.sh'], capture_output=True).stdout[-3:])",
    ),
}


def plugin(top, body):
    imports = "import subprocess, sys, numpy\nfrom importlib import import_module, util"
    return f"{imports}\n{top}\ndef estimate(u, family):\n    {body}"


@pytest.fixture
def study(folder):
    folder = type(folder)(folder.root / "study")
    folder.write("b/rule.py", OTHER)
    folder.write("b/helper.py", "VALUE = 0.9")
    return folder


def estimates(folder):
    fits = folder.table("estimates").query("method == 'function'")
    return fits.groupby("estimator").tau_hat.mean().to_dict()


def jobs(plan):
    return set(plan.fittings)


@pytest.mark.parametrize("way", WAYS)
def test_an_edit_refits_its_plugin_alone_and_undoing_it_refits_nothing(study, way):
    file, top, body = WAYS[way]
    study.write("a/rule.py", plugin(top, body))
    study.write(file, "VALUE = 0.1")
    first = study.run(SCENARIO)
    assert estimates(study) == {"A": 0.1, "B": 0.9}
    assert jobs(study.plan()) == jobs(first)

    study.write(file, "VALUE = 0.2")
    assert {str(x) for x in first.plugins if not x.is_unchanged(study.root)} == {
        "a/rule.py:estimate"
    }
    second = study.run()
    assert estimates(study) == {"A": 0.2, "B": 0.9}
    assert len(jobs(second) - jobs(first)) == 1
    assert jobs(study.plan()) == jobs(second)

    study.write(file, "VALUE = 0.1")
    assert jobs(study.plan()) == jobs(first)
    assert "helper" not in sys.modules


def test_a_helper_that_comes_from_bytecode_is_seen(study):
    study.write("a/rule.py", OTHER)
    study.write("a/helper.py", "VALUE = 0.1")
    py_compile.compile(study.root / "a/helper.py")
    study.run(SCENARIO)
    study.write("a/helper.py", "VALUE = 0.25")
    study.run()
    assert estimates(study)["A"] == 0.25


@pytest.mark.parametrize(
    ("file", "before"),
    [("a/helper.py", None), ("a/helper/__init__.py", None), ("a/helper.py", "VALUE = (")],
)
def test_to_supply_or_mend_a_helper_refits_the_fits_that_failed(study, file, before):
    study.write("a/rule.py", OTHER)
    if before:
        study.write(file, before)
    first = study.run(SCENARIO)
    assert set(study.table("summary").query("estimator == 'A'").failed) == {2}
    study.write(file, "VALUE = 0.25")
    assert len(jobs(study.run()) - jobs(first)) == 1
    assert estimates(study)["A"] == 0.25


def test_a_contaminations_helper_refits_every_estimator(study):
    study.write("a/rule.py", plugin("", "return 0"))
    study.write("law.py", "def draw(k, d, rng):\n    import far\n    return [[far.X] * d] * k")
    study.write("far.py", "X = 0.1")
    first = study.run(SCENARIO.replace("20", "20, epsilon: 0.1, contamination: 'law.py:draw'"))
    study.write("far.py", "X = 0.2")
    second = study.run()
    assert jobs(second).isdisjoint(jobs(first))
    assert set(study.data(second).query("outlier").u1) == {0.2}


def test_what_a_plugin_writes_or_never_reads_refits_nothing(study):
    body = (
        "open('calls.txt', 'a').write('x'); subprocess.run('sleep 0.02; date +%N > out.txt', "
        "shell=True); open('out.txt').read(); return 1 / len(open('calls.txt').read())"
    )
    study.write("a/rule.py", plugin("", body))
    first = study.run(SCENARIO)
    for unread in ("calls.txt", "out.txt", "a/unused.py"):
        study.write(unread, "changed")
    os.utime(study.root / "b/helper.py")
    assert jobs(study.plan()) == jobs(first)


def test_a_study_that_is_moved_keeps_its_fits(study):
    study.write("a/rule.py", plugin(*WAYS["sys.path in the function"][1:]))
    study.write("lib/helper.py", "VALUE = 0.1")
    first = study.run(SCENARIO)
    study.root = study.root.rename(study.root.with_name("moved"))
    assert jobs(study.plan()) == jobs(first)
    study.write("lib/helper.py", "VALUE = 0.2")
    assert jobs(study.plan()) != jobs(first)
