"""A cell of the grid: one way of making data sets, and the seeds that belong to it."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import numpy as np

from copula_mmd.methods.model import TAILS
from copula_mmd.models import COPULAS, Copula
from copula_mmd.numerics import Array
from copula_mmd.study.design.columns import CELL, PARAMETERS
from copula_mmd.study.design.contamination import Contamination
from copula_mmd.study.files.fingerprint import digest

STREAMS = ("data", "start", "solver", "interval", "test")
"""Each use of random numbers has its own stream, so that none shifts another."""


@dataclass(frozen=True)
class Cell:
    family: str
    rotation: int
    tau: float
    parameters: tuple[tuple[str, float], ...]
    """Each of the family's, by name."""
    n: int
    d: int
    contamination: Contamination
    epsilon: float
    outlier_count: str
    outlier_columns: str
    levels: int | None

    @cached_property
    def label(self) -> str:
        """The cell's content in words, without defaults. The seeds derive from it."""
        silent = {"rotation": 0, "d": 2, "outlier_count": "fixed", "outlier_columns": "all"}
        return " ".join(
            f"{key}={value:.10g}" if isinstance(value, float) else f"{key}={value}"
            for key, value in self.columns.items()
            if key != "theta" and value != silent.get(key) and value is not None
        )

    @cached_property
    def columns(self) -> dict[str, object]:
        values = {key: getattr(self, key) for key in self.__dataclass_fields__}
        values |= dict.fromkeys(PARAMETERS) | dict(self.parameters)
        values["contamination"] = self.contamination.label
        return {key: values[key] for key in CELL if key in values}

    @cached_property
    def copula(self) -> Copula:
        return COPULAS[self.family](**dict(self.parameters), rotation=self.rotation, d=self.d)

    def truth(self, estimand: str) -> float:
        """NaN for a parameter that the family lacks."""
        if estimand in TAILS:
            return self.copula.pair(0, 1).tail_dependence[TAILS.index(estimand)]
        return dict(self.parameters, tau=self.tau).get(estimand, math.nan)

    @cached_property
    def fixed_count(self) -> int:
        """floor(εn) in exact arithmetic: in floats, 0.29 · 100 is 28.999…"""
        return math.floor(Fraction(f"{self.epsilon:.15g}") * self.n + Fraction(1, 10**6))

    @cached_property
    def _entropy(self) -> int:
        return int(digest(self.label), 16)

    def generator(self, seed: int, replicate: int, stream: str) -> np.random.Generator:
        key = (self._entropy, replicate, STREAMS.index(stream))
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))

    def draw(self, seed: int, replicate: int, root: Path) -> tuple[Array, int]:
        """One (n, d) data set, and how many of its first rows are outliers."""
        rng = self.generator(seed, replicate, "data")
        x = self.copula.rvs(self.n, rng=rng)
        is_fixed = self.outlier_count == "fixed"
        count = self.fixed_count if is_fixed else int(rng.binomial(self.n, self.epsilon))
        if count:
            columns = 2 if self.outlier_columns == "pair" else self.d
            x[:count, :columns] = self.contamination.draw(count, columns, rng, root)
        if self.levels:
            x = (np.minimum(np.floor(x * self.levels), self.levels - 1) + 0.5) / self.levels
        return x, count
