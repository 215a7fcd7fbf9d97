"""Clocks for a function and for a command."""

import subprocess
import sys
import timeit
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

Rows = Iterator[tuple[str, str, str]]
"""What was measured, the result, and its target."""

ROOT, BIN = Path(__file__).parents[2], Path(sys.executable).parent

# A child starts out as large as its parent, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
run = subprocess.run(sys.argv[1:], capture_output=True, text=True)
if run.returncode:
    sys.exit(run.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_RSS_UNITS_IN_A_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak memory of the largest process."""


def best(*works: Callable[[], object], rounds: int) -> list[float]:
    """Each work's least time. The works take turns, so that a busy moment hits all alike."""
    times = [[timeit.timeit(work, number=1) for work in works] for _ in range(rounds)]
    return list(np.min(times, axis=0))


def measured(
    command: Sequence[str | Path],
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> Cost:
    timed = [sys.executable, "-c", _MEASURE, *command]
    seconds, memory = subprocess.check_output(timed, cwd=folder, env=environment).split()
    return Cost(float(seconds), int(memory) / _RSS_UNITS_IN_A_MEGABYTE)


def python(code: str) -> str:
    """What `code` prints in a new process."""
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()
