"""What a cell's clean rows are drawn from: a family's copula, a user's function, or a table."""

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self, cast

import numpy as np

from copula_mmd.errors import InputError
from copula_mmd.models import COPULAS, Copula
from copula_mmd.numerics import Array
from copula_mmd.study.plugins.plugin import Plugin

SYMBOLS = {"tau": "τ", "theta": "θ", "df": "df", "delta": "δ", "psi1": "ψ₁", "psi2": "ψ₂"}


@dataclass(frozen=True)
class OwnFamily:
    """A class from `cm.define_family`. It cannot be pickled, so each process imports it anew."""

    plugin: Plugin
    root: Path = field(repr=False, compare=False)

    @classmethod
    def find(cls, reference: str, root: Path) -> Self:
        plugin = Plugin.locate(reference, root)
        if not plugin.is_family:
            advice = "A function that draws the rows goes under the key function"
            raise InputError(f"{plugin.name} is not a class from cm.define_family. {advice}")
        return cls(plugin, root.resolve())

    def __str__(self) -> str:
        return str(self.plugin)


AnyFamily = str | OwnFamily


def class_of(family: AnyFamily) -> type[Copula]:
    if isinstance(family, OwnFamily):
        return cast(type[Copula], family.plugin.python(family.root).functions[family.plugin.name])
    return COPULAS[family]


def plugin_of(family: AnyFamily | None) -> Plugin | None:
    return family.plugin if isinstance(family, OwnFamily) else None


def using(family: AnyFamily | None) -> AbstractContextManager[None]:
    """Return the context for calls to a user's family, whose formulas may import and read files."""
    if isinstance(family, OwnFamily):
        return family.plugin.python(family.root).entered()
    return nullcontext()


def family_title(name: str) -> str:
    """Return a family's name for a reader: that of its class, with a dash between two people.

    >>> [family_title(x) for x in ("bb1", "marshall-olkin", "plugins/fgm.py:FGM", "auto")]
    ['BB1', 'Marshall–Olkin', 'FGM', 'Auto']
    """
    if name in ("auto", "vine"):
        return name.capitalize()
    if name not in COPULAS:  # A user's own, by its given name or by its name in its file.
        return name.rpartition(".py:")[2]
    return re.sub("(?<=[a-z])(?=[A-Z])", "–", COPULAS[name].__name__)


class Member(NamedTuple):
    """One copula of a family."""

    family: AnyFamily
    parameters: tuple[tuple[str, float], ...]
    rotation: int
    d: int

    @classmethod
    def of(cls, family: AnyFamily, given: Mapping[str, float], rotation: int, d: int) -> Self:
        """Return the member with these parameters, of which `tau` may stand for the first."""
        build = class_of(family).from_tau if "tau" in given else class_of(family)
        pair = build(**given, rotation=rotation, d=d).pair(0, 1)
        parameters = tuple((name, float(x)) for name, x in pair.parameters.items())
        return cls(family, parameters, pair.rotation, d)

    @property
    @lru_cache(maxsize=256)  # noqa: B019 (a member is a few numbers)
    def copula(self) -> Copula:
        return class_of(self.family)(**dict(self.parameters), rotation=self.rotation, d=self.d)

    def rvs(self, n: int, rng: np.random.Generator) -> Array:
        with using(self.family):
            return self.copula.rvs(n, rng=rng)


@dataclass(frozen=True)
class Generated:
    """A user's function that draws the rows, on any scale."""

    plugin: Plugin
    pair_taus: tuple[float, ...]
    """The true τ of each pair of columns. It is empty if they all have the cell's."""
    theta: float | None
    """The true θ, if the scenario declares one."""
    logpdf: Plugin | None
    given_name: str | None = field(repr=False)

    def __str__(self) -> str:
        return str(self.plugin)


@dataclass(frozen=True)
class RealTable:
    """The complete rows of a user's file. They are drawn with replacement, so independently."""

    name: str
    content: str
    """A hash of the rows."""
    pair_taus: tuple[float, ...]
    given_name: str | None = field(repr=False)
    rows: Array = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.name


Source = Member | Generated | RealTable
