"""The command, the study and the tests, by the clock, from their start to their last line."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from tables import FOLDER, SHAPES, Shape, csv_file, returns_file, returns_name
from timing import Case

EARLIER = "9f90172"
ROOT, BIN = Path(__file__).parents[2], Path(sys.executable).parent

Arguments = list[str | Path]


def _run(arguments: Arguments, folder: Path = ROOT) -> None:
    """Run a program in a checkout, with that checkout's package."""
    environment = os.environ | {"PYTHONPATH": str(folder / "src")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    run = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"{' '.join(map(str, arguments))} failed:\n{run.stdout[-2000:]}{run.stderr}")


def _fit(file: Callable[[], Path], *options: str) -> Arguments:
    return [BIN / "copula-mmd", "fit", file(), *options]


def _simulate(shape: Shape) -> Arguments:
    model = Path(FOLDER.name, f"joint-{shape.d}.json")
    if not model.exists():
        file = partial(csv_file, Shape(1000, shape.d))
        _run(_fit(file, "--family", "gaussian", "--interval", "none", "--joint", str(model)))
    return [BIN / "copula-mmd", "simulate", model, "-n", str(shape.n)]


def command() -> Iterator[Case]:
    """`copula-mmd`, with its start-up"""
    case = partial(Case, ours=_run, clock=time.perf_counter)
    yield case("copula-mmd --help", lambda: [BIN / "copula-mmd", "--help"])
    yield case("copula-mmd plan", lambda: [BIN / "copula-mmd", "plan"])
    variants = {
        "": ([], (50_000, 1000, 1000)),
        " --family gaussian": (["--family", "gaussian"], (50_000, 50_000, 1000)),
        " --report": (["--report", str(Path(FOLDER.name, "report.html"))], (50_000, 1000, 0)),
    }
    for name, (options, most_rows) in variants.items():
        for shape in SHAPES:
            prepare, label = partial(_fit, partial(csv_file, shape), *options), f"{name} {shape}"
            is_left_out = shape.is_too_slow_to_fit(most_rows)
            yield case(f"copula-mmd fit{label}", prepare, is_left_out=is_left_out)
    for shape in SHAPES:
        if not shape.has_ties:
            yield case(f"copula-mmd simulate {shape}", partial(_simulate, shape))


@cache
def _checkout(commit: str) -> Path:
    """Return a new clone at a commit, which uses this environment's packages."""
    folder = Path(FOLDER.name, commit)
    _run(["git", "clone", "--quiet", ROOT, folder])
    _run(["git", "checkout", "--quiet", commit], folder)
    (folder / ".venv").symlink_to(sys.prefix)
    _run([sys.executable, "-m", "compileall", "-q", "src"], folder)  # As an installed package is.
    return folder


def _beside_earlier(name: str, arguments: Callable[[], Arguments]) -> Case:
    def prepare() -> Arguments:
        for commit in ("HEAD", EARLIER):
            _checkout(commit)
        return arguments()

    def run_at(commit: str, given: Arguments) -> None:
        _run(given, _checkout(commit))

    rivals = {EARLIER: partial(run_at, EARLIER)}
    return Case(name, prepare, partial(run_at, "HEAD"), rivals, clock=time.perf_counter)


def earlier() -> Iterator[Case]:
    """`copula-mmd fit` beside an earlier commit"""
    yield _beside_earlier(f"copula-mmd fit on {returns_name()}", partial(_fit, returns_file))
    wide = Shape(1000, 100)
    yield _beside_earlier(f"copula-mmd fit {wide}", partial(_fit, partial(csv_file, wide)))


def paper() -> Iterator[Case]:
    """the paper's study from an empty store, beside the same commit"""
    arguments = [BIN / "snakemake", "--cores", "8", "paper"]
    yield _beside_earlier("snakemake --cores 8 paper", lambda: arguments)


def tests() -> Iterator[Case]:
    """the test suite, beside the same commit"""
    yield _beside_earlier("make test", lambda: ["make", "--old-file", ".venv/.ready", "test"])
