"""What clean rows are drawn from: a family, a user's function, or a real table."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self, cast

import numpy as np

from copula_mmd.models import COPULAS, Copula
from copula_mmd.numerics import Array
from copula_mmd.study.plugins.plugin import Plugin, finite_rows


@dataclass(frozen=True)
class OwnFamily:
    """A class from `cm.define_family`. It cannot be pickled, so each process imports it anew."""

    plugin: Plugin
    root: Path = field(repr=False, compare=False)

    @classmethod
    def find(cls, reference: str, root: Path) -> Self:
        return cls(Plugin.find_family(reference, root), root.resolve())

    def __str__(self) -> str:
        return str(self.plugin)


AnyFamily = str | OwnFamily


def class_of(family: AnyFamily) -> type[Copula]:
    if isinstance(family, OwnFamily):
        return cast(type[Copula], family.plugin.load(family.root))
    return COPULAS[family]


@contextmanager
def using(family: object) -> Iterator[None]:
    """The library calls a family's formulas, which may import and open files as any plug-in may."""
    if isinstance(family, OwnFamily):
        with family.plugin.imported(family.root).entered():
            yield
    else:
        yield


class Member(NamedTuple):
    """One copula of a family."""

    family: AnyFamily
    parameters: tuple[tuple[str, float], ...]
    rotation: int
    d: int

    @classmethod
    def like(cls, pair: Copula, family: AnyFamily, d: int) -> Self:
        parameters = tuple((name, float(x)) for name, x in pair.parameters.items())
        return cls(family, parameters, pair.rotation, d)

    @property
    def copula(self) -> Copula:
        return _copula(self)

    def rvs(self, n: int, rng: np.random.Generator) -> Array:
        with using(self.family):
            return self.copula.rvs(n, rng=rng)


@lru_cache(maxsize=256)
def _copula(member: Member) -> Copula:
    cls = class_of(member.family)
    return cls(**dict(member.parameters), rotation=member.rotation, d=member.d)


@dataclass(frozen=True)
class Generated:
    """A user's function that draws the rows, on any scale."""

    plugin: Plugin
    pair_taus: tuple[float, ...]
    """The true τ of each pair of columns. It is empty if they all have the cell's."""
    theta: float | None
    """The true θ, if the scenario declares one."""
    logpdf: Plugin | None
    given_label: str | None = field(repr=False)

    def rvs(self, n: int, d: int, tau: object, rng: np.random.Generator, root: Path) -> Array:
        rows = self.plugin.call(root, n=n, d=d, rng=rng, tau=tau, theta=self.theta)
        return finite_rows(rows, (n, d), str(self))

    def __str__(self) -> str:
        return str(self.plugin)


@dataclass(frozen=True)
class RealTable:
    """The complete rows of a user's file. They are drawn with replacement, so independently."""

    name: str
    content: str
    """A hash of the rows."""
    pair_taus: tuple[float, ...]
    given_label: str | None = field(repr=False)
    rows: Array = field(repr=False, compare=False)

    def rvs(self, n: int, rng: np.random.Generator) -> Array:
        return np.asarray(self.rows[rng.integers(len(self.rows), size=n)])

    def __str__(self) -> str:
        return self.name


Source = Member | Generated | RealTable


SYMBOLS = {"tau": "τ", "theta": "θ", "df": "df", "delta": "δ", "psi1": "ψ₁", "psi2": "ψ₂"}


def family_title(name: str) -> str:
    """Its class's name, with a dash between two people.

    >>> family_title("bb1"), family_title("marshall-olkin")
    ('BB1', 'Marshall–Olkin')
    >>> family_title("plugins/fgm.py:FGM"), family_title("auto")
    ('FGM', 'Auto')
    """
    if name in ("auto", "vine"):
        return name.capitalize()
    if name not in COPULAS:  # A user's own, by its label or by its name in its file.
        return name.rpartition(".py:")[2]
    return re.sub("(?<=[a-z])(?=[A-Z])", "–", COPULAS[name].__name__)
