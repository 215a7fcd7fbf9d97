"""The files that the command and the vine are timed on."""

import os
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import copula_mmd as cm

_FOLDER = tempfile.TemporaryDirectory()


@cache
def simulated_file(n: int, d: int) -> Path:
    """Heavy tails and one common factor, as in stock returns."""
    loadings = np.random.default_rng(0).uniform(0.4, 0.85, d)
    correlation = np.outer(loadings, loadings)
    np.fill_diagonal(correlation, 1)
    x = cm.Student(correlation, df=6).rvs(n, rng=0)
    path = Path(_FOLDER.name, f"simulated-{n}x{d}.csv")
    np.savetxt(path, x, delimiter=",", header=",".join(f"x{j}" for j in range(d)), comments="")
    return path


def returns_file() -> Path:
    """VineCopula's daxreturns if RETURNS names it, and else a table of its size."""
    given = os.environ.get("RETURNS")
    return Path(given) if given else simulated_file(1158, 15)
