"""A small study that runs on the real Snakefile.

Imports take four fifths of Snakemake's time here, so it is forked from a process that has made
them. Its jobs start as usual, and so does Snakemake in a study with a package of its own.
"""

import multiprocessing.forkserver
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

import copula_mmd
from copula_mmd.study import TEMPLATE
from copula_mmd.study.folder import create

SMALL = """\
aim: A question.
group: paper
replicates: 6
data: {family: gaussian, tau: 0.5, n: 50, contamination: top-left, epsilon: [0, 0.1]}
estimators:
  - {method: mmd}
  - {method: itau, label: "$(touch hacked) `touch hacked` '"}
figures:
  error: {x: epsilon, y: rmse}
"""

PRELOADED = [
    *("pytest", "smart_open", "snakemake.cli", "snakemake.report.html_reporter"),
    *("snakemake_logger_plugin_copula_mmd", "copula_mmd.study.publish"),
    "copula_mmd.study.schedule.products",
]
FORKS = multiprocessing.get_context("forkserver")


class Forked:
    """A running Snakemake, with the members of `subprocess.Popen` that the tests use."""

    def __init__(self, arguments, root, environment):
        reading, writing = FORKS.Pipe(duplex=False)
        command = {
            "arguments": arguments,
            "root": root,
            "environment": environment,
            "output": writing,
        }
        script = str(Path(__file__).with_name("forked_snakemake.py"))
        self._process = FORKS.Process(
            target=runpy.run_path, args=(script, {"command": command}, "__main__")
        )
        with reading, writing:
            self._process.start()
            self.stdout = os.fdopen(os.dup(reading.fileno()))
        self.pid, self.terminate = self._process.pid, self._process.terminate

    def poll(self):
        self.returncode = self._process.exitcode
        return self.returncode

    def communicate(self, timeout=600):
        watchdog = threading.Timer(timeout, os.killpg, [self.pid, signal.SIGKILL])
        watchdog.start()
        try:
            with self.stdout:
                output = self.stdout.read()
            self._process.join()
        finally:
            watchdog.cancel()
        self.poll()
        return output, None


class Study:
    preloaded_package = None

    def __init__(self, root, package):
        self.root, self.package = root, package

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def edit(self, old, new, name="config/scenarios/small.yaml"):
        text = (self.root / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def own_package(self):
        """A copy of the package, for a test that edits it."""
        self.package = Path(shutil.copytree(self.package, self.root.parent / "own"))
        return self.package / "copula_mmd"

    def start(self, *arguments, **variables):
        environment = os.environ | {"PYTHONPATH": str(self.package)} | variables
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        if self.package == self.preloaded_package:
            return Forked(arguments, self.root, environment)
        return subprocess.Popen(
            [sys.executable, "-m", "snakemake", *arguments],
            cwd=self.root,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, fails=False, **variables):
        local = [] if {"--cores", "--profile"} & set(arguments) else ["--cores", "2"]
        process = self.start(*arguments, *local, **variables)
        try:
            self.output = process.communicate(timeout=600)[0]
        finally:
            process.terminate()
        assert bool(process.returncode) == fails, self.output
        self.log = self.output
        if re.search(r"Running [\d,]+ job", self.output):  # A real run shows little of its log.
            logs = (path.read_text() for path in sorted(self.root.glob(".snakemake/log/*.log")))
            self.log = [text for text in logs if "Job stats:" in text][-1]
        return self.jobs()

    def jobs(self):
        """How many jobs of each rule the last run planned."""
        table = self.log.partition("Job stats:")[2].partition("\ntotal")[0]
        counts = {rule: int(count) for rule, count in re.findall(r"(?m)^(\w+) +(\d+)$", table)}
        return {rule: n for rule, n in counts.items() if rule not in ("all", "paper", "extended")}

    def store(self):
        """Each file of fits, with its content and its date."""
        paths = self.root.glob("results/fits/[!.]*.parquet")
        return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}

    def visible_copy(self, root):
        """As `cp -r` makes it, without hidden files and with new dates."""
        ignore = shutil.ignore_patterns(".*")
        shutil.copytree(self.root, root, ignore=ignore, copy_function=shutil.copy)
        return Study(root, self.package)

    def table(self, name="small/estimates"):
        return pd.read_parquet(self.root / "results" / f"{name}.parquet")


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """A new study and a copy of the package, which an edit in mid-test cannot disturb."""
    top = tmp_path_factory.mktemp("template")
    for name in ("copula_mmd", "snakemake_logger_plugin_copula_mmd"):
        shutil.copytree(Path(copula_mmd.__file__).parents[1] / name, top / "package" / name)
    shutil.copytree(TEMPLATE / "workflow", top / "package/copula_mmd/template/workflow")
    create(top / "study")
    shutil.rmtree(top / "study/config/scenarios")
    study = Study(top / "study", top / "package")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(study.package))
        patch.syspath_prepend(study.package)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        FORKS.set_forkserver_preload(PRELOADED)
        multiprocessing.forkserver.ensure_running()
    Study.preloaded_package = study.package
    study.write("config/scenarios/small.yaml", SMALL)
    return study


@pytest.fixture(scope="session")
def copy_of(tmp_path_factory):
    def copy(study):
        root = tmp_path_factory.mktemp("run") / "my study"
        return Study(Path(shutil.copytree(study.root, root)), study.package)

    return copy


@pytest.fixture
def fresh(template, copy_of):
    return copy_of(template)


@pytest.fixture(scope="session")
def first_run(template, copy_of):
    study = copy_of(template)
    study.run("--cores", "1")
    return study


@pytest.fixture
def finished(first_run, copy_of):
    return copy_of(first_run)
