"""A cell of the grid: one way of making data sets, and the seeds that belong to it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import numpy as np

from copula_mmd.methods.correlation import matrix_of
from copula_mmd.methods.model import TAILS
from copula_mmd.numerics import Array
from copula_mmd.study.design import sources
from copula_mmd.study.design.columns import CELL, PARAMETERS, Params
from copula_mmd.study.design.contamination import Contamination
from copula_mmd.study.design.outlier_laws import KIND_PARAMS
from copula_mmd.study.design.sources import AnyFamily, Generated, Member, RealTable, Source
from copula_mmd.study.files.fingerprint import digest
from copula_mmd.study.plugins.arguments import written
from copula_mmd.study.plugins.plugin import Plugin, finite_rows

STREAMS = ("data", "start", "solver", "interval", "test", "count", "outliers", "held-out")
"""Each use of random numbers has its own stream, so that none shifts another."""

_DEFAULTS = {"rotation": 0, "d": 2, "outlier_count": "fixed", "outlier_columns": "all"}


@dataclass(frozen=True)
class Cell:
    """One combination of the axes under `data`. drawing.py makes its data sets."""

    source: Source
    tau: float | None
    """The mean over the pairs of columns. None for a generator that declares only θ."""
    d: int
    derived: str | None
    """The name of the value that was computed: "theta" if τ was given, and "tau" if θ was."""
    n: int
    contamination: Contamination
    epsilon: float
    outlier_count: str
    outlier_columns: str
    levels: int | None
    margins: str | None = None
    """SciPy's laws for the columns, as `laws_of` reads them."""
    shared: tuple[str, ...] = ()
    """The axes along which other cells have the same random numbers."""

    def __hash__(self) -> int:
        return hash(self.label)

    @property
    def family(self) -> AnyFamily | None:
        """The true family. A generator's rows and a table's have none."""
        return self.source.family if isinstance(self.source, Member) else None

    @property
    def rotation(self) -> int:
        return self.source.rotation if isinstance(self.source, Member) else 0

    @property
    def parameters(self) -> dict[str, float]:
        if isinstance(self.source, Generated) and self.source.theta is not None:
            return {"theta": self.source.theta}
        return dict(self.source.parameters) if isinstance(self.source, Member) else {}

    @property
    def plugins(self) -> list[Plugin]:
        """The user's functions and families that its data and its truth need."""
        own = [sources.plugin_of(self.family)]
        if isinstance(self.source, Generated):
            own = [self.source.plugin, self.source.logpdf]
        return [plugin for plugin in (*own, self.contamination.plugin) if plugin]

    @cached_property
    def label(self) -> str:
        """The cell's axes without their defaults, as in "family=frank tau=0.5 n=200 …"."""
        unsaid = "theta" if isinstance(self.family, str) else self.derived
        return _in_words(x for x in self._content if x[:2] != ("data", unsaid))

    @cached_property
    def identity(self) -> str:
        """A hash of all that decides its data and its truth. Given names are no part of that."""
        return digest(self)

    @cached_property
    def _entropy(self) -> int:
        """The cell's part of its seeds: a hash of its label, without the axes that are shared."""
        if self.margins:  # So the ranks are the same under any margins.
            return replace(self, margins=None)._entropy
        if not self.shared:
            return int(digest(self.label), 16)
        # Cells that share draws differ also in whatever follows from the shared axes.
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
        """The owner (see `Params`), name and value of each axis that is not at its default."""
        built_in = self.columns | {"contamination": self.contamination.spelling}
        built_in["family"] = self.family or self.source
        content: list[tuple[str, str, object]] = [
            ("contamination" if name in ("contamination", *KIND_PARAMS) else "data", name, value)
            for name, value in built_in.items()
            if value != _DEFAULTS.get(name) and value is not None
        ]
        content += [(owner, name, value) for (owner, name), value in self.params.items()]
        if self._uneven_taus:
            content.append(("data", "tau", f"matrix-{digest(self._uneven_taus)[:8]}"))
        return content

    @cached_property
    def columns(self) -> dict[str, object]:
        """The built-in columns. `params` has the rest."""
        given = None if isinstance(self.source, Member) else self.source.given_name
        values = {key: getattr(self, key) for key in self.__dataclass_fields__}
        values |= {"family": given or str(self.family or self.source), "rotation": self.rotation}
        values |= {name: self.parameters.get(name) for name in PARAMETERS}
        values |= dict.fromkeys(KIND_PARAMS) | dict(self.contamination.kind_params)
        values["contamination"] = self.contamination.label
        return {key: values[key] for key in CELL if key in values}

    @cached_property
    def params(self) -> Params:
        own = self.source.plugin.values if isinstance(self.source, Generated) else {}
        own |= {name: x for name, x in self.parameters.items() if name not in PARAMETERS}
        own |= {"margins": self.margins} if self.margins else {}
        by_owner = {"data": own, "contamination": self.contamination.params}
        return {(owner, name): x for owner, some in by_owner.items() for name, x in some.items()}

    @property
    def pair_taus(self) -> Array:
        """The true τ of each pair of columns, or NaN if it is not declared."""
        return np.full(self.d * (self.d - 1) // 2, self._uneven_taus or self.tau, float)

    @property
    def _uneven_taus(self) -> tuple[float, ...]:
        """Each pair's τ where they differ, and otherwise nothing."""
        return () if isinstance(self.source, Member) else self.source.pair_taus

    def truth(self, estimand: str) -> float:
        """Return an estimand's true value, or NaN if the cell's family lacks it."""
        if estimand in TAILS and isinstance(self.source, Member):
            with sources.using(self.family):
                return self.source.copula.pair(0, 1).tail_dependence[TAILS.index(estimand)]
        return self.parameters.get(estimand, math.nan)

    @property
    def columns_at_risk(self) -> int:
        return 2 if self.outlier_columns == "pair" else self.d

    @property
    def units(self) -> int:
        """The number of rows, or of single values, that ε is a share of."""
        return self.n * (self.columns_at_risk if self.contamination.is_cellwise else 1)

    @cached_property
    def fixed_count(self) -> int:
        """floor(εn) in exact arithmetic: in floats, 0.29 · 100 is 28.999…"""
        return math.floor(Fraction(f"{self.epsilon:.15g}") * self.units + Fraction(1, 10**6))

    @cached_property
    def clean_identity(self) -> str:
        """A hash that is the same for cells whose clean rows are the same."""
        return digest(self._entropy, self.source, self.tau, self.n, self.d, "n" in self.shared)

    def generator(self, seed: int, replicate: int, stream: str) -> np.random.Generator:
        """Return one of a replicate's `STREAMS`. All random numbers of a study come from here."""
        key = (self._entropy, replicate, STREAMS.index(stream))
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))

    def sample(self, n: int, rng: np.random.Generator, root: Path) -> Array:
        """Return n clean rows."""
        if isinstance(self.source, Member):
            return self.source.rvs(n, rng)
        if isinstance(self.source, RealTable):
            return np.asarray(self.source.rows[rng.integers(len(self.source.rows), size=n)])
        rows = self.source.plugin.call(root, n=n, d=self.d, rng=rng, **self._declared_truth)
        return finite_rows(rows, (n, self.d), str(self.source))

    @property
    def _declared_truth(self) -> dict[str, object]:
        """The arguments that a generator and its density may ask for."""
        tau = matrix_of(self.pair_taus, self.d) if self._uneven_taus else self.tau
        return {"tau": tau, "theta": self.parameters.get("theta")}

    @property
    def has_density(self) -> bool:
        if isinstance(self.source, Generated):
            return self.source.logpdf is not None
        return self.family is not None and sources.class_of(self.family).family.has_density

    def logpdf(self, u: Array, root: Path) -> Array:
        """Return the log-density of the clean rows' copula."""
        if isinstance(self.source, Member):
            with sources.using(self.family):
                return self.source.copula.logpdf(u)
        assert isinstance(self.source, Generated)
        assert self.source.logpdf
        if u.min() < 0 or u.max() > 1:
            raise ValueError(f"a density needs rows in the unit cube, which {self.source} leaves")
        value = self.source.logpdf.call(root, u=u.copy(), **self._declared_truth)
        return finite_rows(value, (len(u),), str(self.source.logpdf))


def _in_words(content: Iterable[tuple[str, str, object]]) -> str:
    return " ".join(f"{name}={written(value)}" for _, name, value in content)
