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
from copula_mmd.study.design.blunders import SETTINGS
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
        content = self.columns | {"contamination": self.contamination.label}
        return " ".join(
            f"{key}={value:.10g}" if isinstance(value, float) else f"{key}={value}"
            for key, value in content.items()
            if key != "theta" and value != silent.get(key) and value is not None
        )

    @cached_property
    def columns(self) -> dict[str, object]:
        values = {key: getattr(self, key) for key in self.__dataclass_fields__}
        values |= dict.fromkeys(PARAMETERS) | dict(self.parameters)
        values |= dict.fromkeys(SETTINGS) | dict(self.contamination.settings)
        values["contamination"] = self.contamination.key
        return {key: values[key] for key in CELL if key in values}

    @cached_property
    def copula(self) -> Copula:
        return COPULAS[self.family](**dict(self.parameters), rotation=self.rotation, d=self.d)

    def truth(self, estimand: str) -> float:
        """NaN for a parameter that the family lacks."""
        if estimand in TAILS:
            return self.copula.pair(0, 1).tail_dependence[TAILS.index(estimand)]
        return dict(self.parameters, tau=self.tau).get(estimand, math.nan)

    @property
    def _columns_at_risk(self) -> int:
        return 2 if self.outlier_columns == "pair" else self.d

    @property
    def _units(self) -> int:
        """How many rows, or cells, ε is a share of."""
        return self.n * (self._columns_at_risk if self.contamination.is_cellwise else 1)

    @cached_property
    def fixed_count(self) -> int:
        """floor(εn) in exact arithmetic: in floats, 0.29 · 100 is 28.999…"""
        return math.floor(Fraction(f"{self.epsilon:.15g}") * self._units + Fraction(1, 10**6))

    @cached_property
    def _entropy(self) -> int:
        return int(digest(self.label), 16)

    def generator(self, seed: int, replicate: int, stream: str) -> np.random.Generator:
        key = (self._entropy, replicate, STREAMS.index(stream))
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))

    def draw(self, seed: int, replicate: int, root: Path) -> tuple[Array, Array]:
        """One (n, d) data set, and which of its rows are outliers or have a spoilt cell."""
        rng = self.generator(seed, replicate, "data")
        x, count = self._unspoilt(rng)
        at_risk, is_outlier = x[:, : self._columns_at_risk], np.zeros(self.n, bool)
        if self.contamination.is_cellwise:
            chosen = np.unravel_index(rng.choice(self._units, count, replace=False), at_risk.shape)
            at_risk[chosen] = self.contamination.spoil(at_risk[chosen][:, None], rng, root)[:, 0]
            is_outlier[chosen[0]] = True
        elif count:
            at_risk[:count] = self.contamination.spoil(at_risk[:count], rng, root)
            is_outlier[:count] = True
        return self._rounded(x), is_outlier

    def clean_rows(self, seed: int, replicate: int) -> Array:
        """The rows of `draw` that were not replaced, or all rows before cells were spoilt."""
        x, count = self._unspoilt(self.generator(seed, replicate, "data"))
        return self._rounded(x if self.contamination.is_cellwise else x[count:])

    def _unspoilt(self, rng: np.random.Generator) -> tuple[Array, int]:
        """The rows, and the number of outliers that they are to get."""
        x = self.copula.rvs(self.n, rng=rng)
        if self.outlier_count == "fixed":
            return x, self.fixed_count
        return x, int(rng.binomial(self._units, self.epsilon))

    def _rounded(self, x: Array) -> Array:
        """A gross error stays as it is, beyond every level."""
        if not self.levels:
            return x
        level = np.minimum(np.floor(x * self.levels), self.levels - 1)
        return np.where((x >= 0) & (x <= 1), (level + 0.5) / self.levels, x)
