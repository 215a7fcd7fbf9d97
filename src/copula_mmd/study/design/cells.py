"""A cell of the grid: one way of making data sets, and the seeds that belong to it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from copula_mmd.methods.correlation import matrix_of
from copula_mmd.methods.model import TAILS
from copula_mmd.numerics import Array
from copula_mmd.study.design.blunders import SETTINGS
from copula_mmd.study.design.columns import CELL, PARAMETERS
from copula_mmd.study.design.contamination import Contamination
from copula_mmd.study.design.margins import Margins
from copula_mmd.study.design.nesting import nested_rows
from copula_mmd.study.design.params import Params
from copula_mmd.study.design.truths import AnyFamily, Generated, Member, OwnFamily, using
from copula_mmd.study.files.fingerprint import digest
from copula_mmd.study.plugins.arguments import written
from copula_mmd.study.plugins.plugin import Plugin

STREAMS = ("data", "start", "solver", "interval", "test", "count", "outliers")
"""Each use of random numbers has its own stream, so that none shifts another."""

_SILENT = {"rotation": 0, "d": 2, "outlier_count": "fixed", "outlier_columns": "all"}


@dataclass(frozen=True)
class Cell:
    source: Member | Generated
    tau: float
    """The mean over the pairs of columns, where they differ."""
    d: int
    derived: str | None
    """The one of τ and the parameters that follows from the others."""
    n: int
    contamination: Contamination
    epsilon: float
    outlier_count: str
    outlier_columns: str
    levels: int | None
    shared: tuple[str, ...] = ()
    """The axes along which other cells have the same random numbers."""

    def __hash__(self) -> int:
        return hash(self.label)

    @property
    def family(self) -> AnyFamily | None:
        """None for rows that a function draws."""
        return self.source.family if isinstance(self.source, Member) else None

    @property
    def rotation(self) -> int:
        return self.source.rotation if isinstance(self.source, Member) else 0

    @property
    def parameters(self) -> dict[str, float]:
        return dict(self.source.parameters) if isinstance(self.source, Member) else {}

    @property
    def plugins(self) -> list[Plugin]:
        """Those that drawing it needs."""
        own = self.family or self.source
        truth = own.plugin if isinstance(own, OwnFamily | Generated) else None
        return [plugin for plugin in (truth, self.contamination.plugin) if plugin]

    @cached_property
    def label(self) -> str:
        """The cell's content in words, without defaults."""
        unsaid = "theta" if isinstance(self.family, str) else self.derived
        return _in_words(x for x in self._content if x[:2] != ("data", unsaid))

    @cached_property
    def identity(self) -> str:
        """A hash of all that decides its data and its truth. Labels are no part of that."""
        return digest(self)

    @cached_property
    def _entropy(self) -> int:
        """The seeds derive from the label, less what the cells that share draws differ in."""
        if not self.shared:
            return int(digest(self.label), 16)
        shared = {*self.shared, self.derived}
        strength = {"tau", "theta", *list(self.parameters)[:1]}
        if not strength.isdisjoint(self.shared):
            shared |= strength

        def is_kept(owner: str, name: str) -> bool:
            if owner == "contamination":
                return name not in self.shared and "contamination" not in self.shared
            is_a_parameter = name in self.parameters or (owner, name) in self.params
            return name not in shared and not (is_a_parameter and "family" in shared)

        kept = (x for x in self._content if is_kept(*x[:2]))
        return int(digest(_in_words(kept), "shared"), 16)

    @property
    def _content(self) -> list[tuple[str, str, object]]:
        """The owner, the name and the value of all that sets the cell apart."""
        built_in = self.columns | {"contamination": self.contamination.label}
        built_in["family"] = self.family or self.source
        content: list[tuple[str, str, object]] = [
            ("contamination" if name in ("contamination", *SETTINGS) else "data", name, value)
            for name, value in built_in.items()
            if value != _SILENT.get(name) and value is not None
        ]
        content += [(owner, name, value) for (owner, name), value in self.params.items()]
        if isinstance(self.source, Generated) and self.source.pair_taus:
            content.append(("data", "tau", f"matrix-{digest(self.source.pair_taus)[:8]}"))
        return content

    @cached_property
    def columns(self) -> dict[str, object]:
        """The built-in columns. `params` has the rest."""
        label = self.source.given_label if isinstance(self.source, Generated) else None
        values = {key: getattr(self, key) for key in self.__dataclass_fields__}
        values |= {"family": label or str(self.family or self.source), "rotation": self.rotation}
        values |= {name: self.parameters.get(name) for name in PARAMETERS}
        values |= dict.fromkeys(SETTINGS) | dict(self.contamination.settings)
        values["contamination"] = self.contamination.key
        return {key: values[key] for key in CELL if key in values}

    @cached_property
    def params(self) -> Params:
        own = self.source.plugin.values if isinstance(self.source, Generated) else {}
        own |= {name: x for name, x in self.parameters.items() if name not in PARAMETERS}
        by_owner = {"data": own, "contamination": self.contamination.params}
        return {(owner, name): x for owner, some in by_owner.items() for name, x in some.items()}

    @property
    def pair_taus(self) -> Array:
        """The true τ of each pair of columns."""
        own = self.source.pair_taus if isinstance(self.source, Generated) else ()
        return np.array(own) if own else np.full(self.d * (self.d - 1) // 2, self.tau)

    def truth(self, estimand: str) -> float:
        """NaN for what the cell's family lacks."""
        if estimand in TAILS and isinstance(self.source, Member):
            with using(self.family):
                return self.source.copula.pair(0, 1).tail_dependence[TAILS.index(estimand)]
        return self.parameters.get(estimand, math.nan)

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

    def generator(self, seed: int, replicate: int, stream: str) -> np.random.Generator:
        key = (self._entropy, replicate, STREAMS.index(stream))
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))

    def draw(self, seed: int, replicate: int, root: Path) -> tuple[Array, Array]:
        """One (n, d) data set, and which of its rows are outliers or have a spoilt cell."""
        x, places, rng = self._unspoilt(seed, replicate, root)
        margins, is_outlier = self._margins(x), np.zeros(self.n, bool)
        if len(places):
            is_outlier[self._spoil(x, places, margins, rng, root)] = True
        return self._rounded(x, margins), is_outlier

    def clean_rows(self, seed: int, replicate: int, root: Path) -> Array:
        """The rows of `draw` that were not replaced, or all rows before cells were spoilt."""
        x, places, _ = self._unspoilt(seed, replicate, root)
        rounded = self._rounded(x, self._margins(x))
        return rounded if self.contamination.is_cellwise else rounded[len(places) :]

    def sample(self, n: int, rng: np.random.Generator, root: Path) -> Array:
        """Clean rows."""
        if isinstance(self.source, Member):
            return self.source.rvs(n, rng)
        tau = matrix_of(self.pair_taus, self.d) if self.source.pair_taus else self.tau
        return self.source.rvs(n, self.d, tau, rng, root)

    def _unspoilt(
        self, seed: int, replicate: int, root: Path
    ) -> tuple[Array, Array, np.random.Generator]:
        """The rows, the places that are to get outliers, and the generator that draws those."""
        rng = self.generator(seed, replicate, "data")
        sample = partial(self.sample, rng=rng, root=root)
        x = nested_rows(sample, self.n) if "n" in self.shared else sample(self.n)
        if self.shared:
            return x, *self._nested_places(seed, replicate)
        is_fixed = self.outlier_count == "fixed"
        count = self.fixed_count if is_fixed else rng.binomial(self._units, self.epsilon)
        if self.contamination.is_cellwise:
            return x, rng.choice(self._units, count, replace=False), rng
        return x, np.arange(count), rng

    def _nested_places(self, seed: int, replicate: int) -> tuple[Array, np.random.Generator]:
        """A larger ε keeps the outliers of a smaller one, and adds to them."""
        count, rng = self.fixed_count, self.generator(seed, replicate, "outliers")
        if self.outlier_count == "binomial":
            chances = self.generator(seed, replicate, "count").random(self._units)
            count = int(np.count_nonzero(chances < self.epsilon))
        if self.contamination.is_cellwise:
            return rng.permutation(self._units)[:count], rng
        return np.arange(count), rng

    def _margins(self, x: Array) -> Margins | None:
        return Margins(x) if isinstance(self.source, Generated) else None

    def _spoil(
        self, x: Array, places: Array, margins: Margins | None, rng: np.random.Generator, root: Path
    ) -> Array:
        """Replace the rows, or the cells, at these places of x. Returns their rows."""
        law, width = self.contamination, self._columns_at_risk
        margins = margins if law.is_on_the_cube else None
        at_risk = (margins.uniform.copy() if margins else x)[:, :width]
        spoil = law.nested if self.shared else law.spoil
        if law.is_cellwise:
            rows, columns = np.unravel_index(places, at_risk.shape)
            at_risk[rows, columns] = spoil(at_risk[rows, columns, None], rng, root)[:, 0]
        else:
            rows = places
            at_risk[rows] = spoil(at_risk[rows], rng, root)
        if margins:
            x[rows, :width] = margins.back(at_risk[rows])
        return rows

    def _rounded(self, x: Array, margins: Margins | None) -> Array:
        """A gross error stays as it is, beyond every level."""
        if not self.levels:
            return x
        u = margins.forth(x) if margins else x
        level = np.minimum(np.floor(u * self.levels), self.levels - 1)
        return np.where((u >= 0) & (u <= 1), (level + 0.5) / self.levels, u)


def _in_words(content: Iterable[tuple[str, str, object]]) -> str:
    return " ".join(f"{name}={written(value)}" for _, name, value in content)
