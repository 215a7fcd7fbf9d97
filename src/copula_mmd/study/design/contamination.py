"""The laws that outliers are drawn from, and the labels that name them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from copula_mmd.errors import InputError, choose, number_in
from copula_mmd.models import COPULAS
from copula_mmd.numerics import Array
from copula_mmd.study.design.columns import check_names
from copula_mmd.study.design.outlier_laws import CELLS, KINDS, nested_outliers
from copula_mmd.study.design.sources import (
    SYMBOLS,
    AnyFamily,
    Member,
    OwnFamily,
    class_of,
    family_title,
    using,
)
from copula_mmd.study.plugins.arguments import CONTAMINATION, Value
from copula_mmd.study.plugins.plugin import Plugin, finite_rows

CORNERS = {"top-left": (0, 1), "top-right": (1, 1), "bottom-left": (0, 0), "bottom-right": (1, 0)}
DEFAULT_WIDTH = 0.001
_PLAIN = ("none", "uniform", "diagonal")


@dataclass(frozen=True)
class Contamination(ABC):
    label: str
    """Its name in scenarios, spelt in one standard way. The seeds derive from it."""
    title: str = field(repr=False)
    """Its name in figures."""
    given_label: str | None = field(default=None, kw_only=True, repr=False)
    """The user's name for it, which takes the place of the others everywhere but in the seeds."""
    settings: tuple[tuple[str, float], ...] = field(default=(), kw_only=True)
    """A built-in kind's parameters by name."""

    member: Member | None = field(default=None, kw_only=True)
    width: float | None = field(default=None, kw_only=True)

    @property
    def params(self) -> dict[str, Value]:
        """Those of a user's function or family."""
        return {}

    @property
    def plugin(self) -> Plugin | None:
        return None

    @property
    def is_on_the_cube(self) -> bool:
        """Whether it takes the clean rows to have uniform margins."""
        return True

    @property
    def key(self) -> str:
        """Its value in the results' column `contamination`."""
        return self.given_label or self.label

    @property
    def is_cellwise(self) -> bool:
        """Whether ε is a share of the cells, and not of the rows."""
        return self.label == CELLS

    def called(self, label: str | None) -> Self:
        return replace(self, title=label, given_label=label) if label else self

    @abstractmethod
    def spoil(self, clean: Array, rng: np.random.Generator, root: Path) -> Array:
        """The outliers (count, d) that take the place of these rows."""

    def nested(self, clean: Array, rng: np.random.Generator, root: Path) -> Array:
        """The same, where a row's outlier does not depend on how many rows follow."""
        return nested_outliers(lambda rows: self.spoil(rows, rng, root), clean)


@dataclass(frozen=True)
class Diagonal(Contamination):
    def spoil(self, clean: Array, rng: np.random.Generator, root: Path) -> Array:
        count, d = clean.shape
        return rng.random((count, 1)).repeat(d, axis=1)


@dataclass(frozen=True)
class Corner(Contamination):
    """Uniform on a small cube. Above two dimensions the corner's coordinates alternate."""

    corner: tuple[int, int]
    width: float = field()

    def spoil(self, clean: Array, rng: np.random.Generator, root: Path) -> Array:
        count, d = clean.shape
        return np.asarray(np.abs((self.corner * d)[:d] - self.width * rng.random((count, d))))


@dataclass(frozen=True)
class OtherCopula(Contamination):
    member: Member = field()
    given: tuple[tuple[str, float], ...] = ()
    """The numbers that the scenario gives under `params`, and not in the label."""

    @property
    def params(self) -> dict[str, Value]:
        return dict(self.given)

    @property
    def plugin(self) -> Plugin | None:
        return self.member.family.plugin if isinstance(self.member.family, OwnFamily) else None

    def spoil(self, clean: Array, rng: np.random.Generator, root: Path) -> Array:
        return self.member.rvs(len(clean), rng)


@dataclass(frozen=True)
class Blunder(Contamination):
    """One of `KINDS`. Its gross errors lie outside the unit cube."""

    def spoil(self, clean: Array, rng: np.random.Generator, root: Path) -> Array:
        return KINDS[self.label].spoil(clean, rng, **dict(self.settings))


@dataclass(frozen=True)
class Custom(Contamination):
    function: Plugin

    @property
    def params(self) -> dict[str, Value]:
        return self.function.values

    @property
    def plugin(self) -> Plugin:
        return self.function

    @property
    def is_on_the_cube(self) -> bool:
        return not self.function.asks("clean")

    def spoil(self, clean: Array, rng: np.random.Generator, root: Path) -> Array:
        count, d = clean.shape
        value = self.function.call(root, count=count, d=d, rng=rng, clean=clean.copy())
        points = finite_rows(value, clean.shape, self.label)
        may_be_gross = self.function.params or self.function.asks("clean")
        if not (may_be_gross or ((points >= 0) & (points <= 1)).all()):
            raise ValueError(f"{self.label} returned points outside the unit cube")
        return points

    def nested(self, clean: Array, rng: np.random.Generator, root: Path) -> Array:
        """It may rely on its count. If it draws row by row, its outliers are nested anyway."""
        return self.spoil(clean, rng, root)


class _Spelling(NamedTuple):
    """The parts of a built-in contamination as a scenario spells it, name[@rotation][:number]…"""

    name: str
    rotation: int
    numbers: list[float]

    @classmethod
    def read(cls, text: str) -> Self:
        if text.strip().lower().startswith("cluster:"):
            return cls(choose("contamination", text, KINDS), 0, [])
        if ".r:" in text.lower():
            raise InputError("a contamination must be a function in Python, and not in R")
        file, separator, rest = text.rpartition(".py:")
        head, *fields = rest.split(":")
        head, _, rotation = head.partition("@")
        if ".py" in text:
            name = file + separator + head
        else:
            name = choose("contamination", head, (*CORNERS, *_PLAIN, *COPULAS, *KINDS))
        try:
            return cls(name, int(rotation or 0), [float(number) for number in fields])
        except ValueError:
            raise InputError(f"{text!r} should have numbers after : and @") from None


def parse(
    text: str, d: int, root: Path, params: Mapping[str, Value] | None = None
) -> Contamination:
    """The law in d dimensions that a label names. Its own label is spelt in one standard way.

    >>> parse("Clayton@90:-0.50", 2, Path()).label, parse("top-left:1e-3", 2, Path()).label
    ('clayton@90:-0.5', 'top-left')
    """
    params = params or {}
    name, degrees, numbers = _Spelling.read(text)
    if name in COPULAS:
        return _other_copula(name, degrees, numbers, params, d)
    if ".py" in name and Plugin.is_family(name, root):
        family = OwnFamily.find(name, root)
        with using(family):
            return _other_copula(family, degrees, numbers, params, d)
    if (name in KINDS or ".py" in name) and (degrees or numbers):
        key = "kind" if name in KINDS else "function"
        raise InputError(f"give {name} its numbers by name: {{{key}: {name}, params: {{…}}}}")
    if name in KINDS:
        return Blunder(name, KINDS[name].title, settings=_settings(name, params, d))
    if ".py" in name:
        check_names(params)
        plugin = Plugin.find(name, root, CONTAMINATION, params).given(params)
        return Custom(str(plugin), str(plugin), plugin)
    if params:
        raise InputError(f"{name} takes no params")
    return _plain(name, degrees, numbers, d)


def _settings(name: str, params: Mapping[str, Value], d: int) -> tuple[tuple[str, float], ...]:
    """A kind's defaults, overridden by `params`."""
    settings = dict(KINDS[name].defaults)
    if params and not settings:
        raise InputError(f"{name} takes no params")
    for key, value in params.items():
        settings[choose(f"parameter of {name}", key, settings)] = _number(key, value)
    if settings.get("column", 1) not in range(1, d + 1):
        raise InputError(f"column must be a whole number from 1 to {d}, not {settings['column']:g}")
    if settings.get("spread", 0) < 0:
        raise InputError("spread is a standard deviation, so it cannot be negative")
    return tuple((key, value + 0.0) for key, value in settings.items())


def _number(name: str, value: Value) -> float:
    return number_in(name, value, -np.inf, np.inf) + 0.0


def _plain(name: str, degrees: int, numbers: list[float], d: int) -> Contamination:
    most_numbers = 1 if name in CORNERS else 0
    if degrees or len(numbers) > most_numbers:
        raise InputError(f"{name} takes {'only a width' if name in CORNERS else 'no numbers'}")
    if name == "diagonal":
        return Diagonal(name, name)
    if name not in CORNERS:
        return OtherCopula(name, name, Member("gaussian", (("theta", 0.0),), 0, d))
    width = number_in("A corner's width", numbers[0] if numbers else DEFAULT_WIDTH, 1e-12, 1)
    if width == DEFAULT_WIDTH:
        return Corner(name, name, corner=CORNERS[name], width=width)
    return Corner(
        f"{name}:{width:.10g}", f"{name} (width {width:.10g})", corner=CORNERS[name], width=width
    )


def _other_copula(
    family: AnyFamily, rotation: int, numbers: list[float], params: Mapping[str, Value], d: int
) -> OtherCopula:
    """The numbers are τ, in place of the first parameter, and then the other parameters."""
    cls, name = class_of(family), str(family)
    parameters = list(cls.family.parameters)
    keys = ["tau", *parameters[1:]] if parameters else []
    spelt = {key: x + 0.0 for key, x in zip(keys, numbers, strict=False)}
    named = {
        choose(f"parameter of {name}", key, ["tau", *parameters]): _number(key, params[key])
        for key in sorted(params)
    }
    given = {**cls.defaults, **spelt, **named}
    if len(numbers) > len(keys) or len(given) != len(keys) or spelt.keys() & named.keys():
        if not keys:
            raise InputError(f"{name} takes no numbers")
        form = ":".join([name, "0.5", *keys[1:]])
        raise InputError(f"write the copula with its {' and '.join(keys)}, as {form}")
    build = cls.from_tau if "tau" in given else cls
    pair = build(**given, rotation=rotation, d=d).pair(0, 1)

    head = f"{name}@{rotation}" if rotation else name
    label = ":".join([head, *(f"{x:.10g}" for x in spelt.values())])
    details = [f"rotated {rotation}°"] if rotation else []
    details += [f"{SYMBOLS.get(k, k)} = {x:.10g}".replace("-", "−") for k, x in spelt.items()]
    title = f"{family_title(name)} ({', '.join(details)})" if details else family_title(name)
    return OtherCopula(label, title, Member.like(pair, family, d), given=tuple(named.items()))
