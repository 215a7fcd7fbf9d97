"""The tables on which everything is timed."""

import os
import tempfile
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

import copula_mmd as cm

ROWS = (100, 1000, 50_000)
COLUMNS = (2, 10, 100)
FOLDER = tempfile.TemporaryDirectory()


class Shape(NamedTuple):
    n: int
    d: int
    has_ties: bool = False

    def __str__(self) -> str:
        return f"n={self.n} d={self.d} {'tied' if self.has_ties else 'untied'}"

    def exceeds(self, most_rows: tuple[int, ...]) -> bool:
        """Return whether n is above its limit. There is one limit for each of `COLUMNS`."""
        return self.n > most_rows[COLUMNS.index(self.d)]

    def is_too_slow_to_fit(self, most_rows: tuple[int, ...]) -> bool:
        """Return `exceeds`, or whether the table is large and tied, or has no more rows than d."""
        is_large = self.d == 100 or (self.d, self.n) == (10, 50_000)
        return self.exceeds(most_rows) or (is_large and self.has_ties) or self.n <= self.d


SHAPES = [Shape(n, d, has_ties) for d, n, has_ties in product(COLUMNS, ROWS, (False, True))]


@lru_cache(maxsize=20)
def table(shape: Shape, family: str = "student", seed: int = 0) -> np.ndarray:
    """Return normal scores, which ties round to about 15 levels.

    Student's table has heavy tails and one common factor, as stock returns do. Another family's
    has τ = 0.5.
    """
    if family == "student":
        loadings = np.random.default_rng(0).uniform(0.4, 0.85, shape.d)
        copula = cm.Student(np.where(np.eye(shape.d), 1, np.outer(loadings, loadings)), df=6)
    else:
        copula = getattr(cm, family.title()).from_tau(0.5, d=shape.d)
    x = np.ascontiguousarray(ndtri(copula.rvs(shape.n, rng=seed)))
    return np.round(2 * x) / 2 if shape.has_ties else x


@cache
def csv_file(shape: Shape) -> Path:
    path = Path(FOLDER.name, f"{shape}.csv")
    header = ",".join(f"x{j}" for j in range(shape.d))
    np.savetxt(path, table(shape), fmt="%.10g", delimiter=",", header=header, comments="")
    return path


def returns_name() -> str:
    return "daxreturns" if os.environ.get("RETURNS") else "simulated returns"


def returns_file() -> Path:
    given = os.environ.get("RETURNS")
    return Path(given).resolve() if given else csv_file(Shape(1158, 15))
