"""The study, beside that of version 0.1.0, which is taken from the git history."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from timing import BIN, ROOT, Rows, measured

FIRST_RELEASE = "204951c"


class Run(NamedTuple):
    seconds: float
    largest_job: float
    disk: float
    """Both in MB."""


def run(commit: str, target: str) -> Run:
    """In a new checkout of the commit, with this environment's packages."""
    with tempfile.TemporaryDirectory() as temporary:
        archive, folder = Path(temporary, "source.tar"), Path(temporary, "checkout")
        subprocess.run(["git", "archive", "--output", archive, commit], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, folder)
        shutil.rmtree(folder / "results")
        # An installed package has its bytecode already.
        subprocess.run([sys.executable, "-m", "compileall", "-q", folder / "src"], check=True)
        environment = os.environ | {"PYTHONPATH": str(folder / "src")}
        cost = measured([BIN / "snakemake", "--cores", "8", target], folder, environment)
        files = (path for path in (folder / "results").rglob("*") if path.is_file())
        return Run(*cost, sum(path.stat().st_size for path in files) / 1e6)


def _over(now: float, then: float, unit: str) -> str:
    return f"{now:.0f} {unit} / {then:.0f} {unit} = {now / then:.2f}"


def paper() -> Rows:
    now, then = run("HEAD", "paper"), run(FIRST_RELEASE, "paper")
    yield "snakemake --cores 8 paper / 0.1.0's", _over(now.seconds, then.seconds, "s"), "≤ 0.7"


def default_run() -> Rows:
    now, then = run("HEAD", "all"), run(FIRST_RELEASE, "all")
    yield "snakemake --cores 8 / 0.1.0's", _over(now.seconds, then.seconds, "s"), "≤ 1"
    yield "its files", f"{now.disk:.0f} MB", "≤ 500 MB"
    yield "its largest job", f"{now.largest_job:.0f} MB", "≤ 2000 MB"
