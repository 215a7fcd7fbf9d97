"""The laws that outliers are drawn from, and the labels that name them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from copula_mmd.errors import InputError, choose, number_in
from copula_mmd.models import COPULAS, Copula, Gaussian
from copula_mmd.numerics import Array
from copula_mmd.study.design.blunders import CELLS, KINDS
from copula_mmd.study.design.words import SYMBOLS, family_title
from copula_mmd.study.plugins.plugin import Plugin, reals

CORNERS = {"top-left": (0, 1), "top-right": (1, 1), "bottom-left": (0, 0), "bottom-right": (1, 0)}
DEFAULT_WIDTH = 0.001
_PLAIN = ("none", "uniform", "diagonal")


@dataclass(frozen=True)
class Contamination(ABC):
    label: str
    """Its name in scenarios, spelt in one standard way. The seeds derive from it."""
    title: str
    """Its name in figures."""
    given_label: str | None = field(default=None, kw_only=True)
    """The user's name for it, which takes the place of the others everywhere but in the seeds."""
    settings: tuple[tuple[str, float], ...] = field(default=(), kw_only=True)
    """Its parameters by name."""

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


@dataclass(frozen=True)
class Diagonal(Contamination):
    def spoil(self, clean: Array, rng: np.random.Generator, root: Path) -> Array:
        count, d = clean.shape
        return rng.random((count, 1)).repeat(d, axis=1)


@dataclass(frozen=True)
class Corner(Contamination):
    """Uniform on a small cube. Above two dimensions the corner's coordinates alternate."""

    corner: tuple[int, int]
    width: float

    def spoil(self, clean: Array, rng: np.random.Generator, root: Path) -> Array:
        count, d = clean.shape
        return np.asarray(np.abs((self.corner * d)[:d] - self.width * rng.random((count, d))))


@dataclass(frozen=True)
class OtherCopula(Contamination):
    copula: Copula

    def spoil(self, clean: Array, rng: np.random.Generator, root: Path) -> Array:
        return self.copula.rvs(len(clean), rng=rng)


@dataclass(frozen=True)
class Blunder(Contamination):
    """One of `KINDS`. Its gross errors lie outside the unit cube."""

    def spoil(self, clean: Array, rng: np.random.Generator, root: Path) -> Array:
        return KINDS[self.label].spoil(clean, rng, **dict(self.settings))


@dataclass(frozen=True)
class Custom(Contamination):
    plugin: Plugin

    def spoil(self, clean: Array, rng: np.random.Generator, root: Path) -> Array:
        count, d = clean.shape
        points = reals(self.plugin.call(root, count, d, rng), self.label)
        if points.shape != (count, d):
            raise ValueError(f"{self.label} returned shape {points.shape}, not {(count, d)}")
        if not ((points >= 0) & (points <= 1)).all():
            raise ValueError(f"{self.label} returned points outside the unit cube")
        return points


class _Spelling(NamedTuple):
    """The parts of a built-in contamination as a scenario spells it, name[@rotation][:number]…"""

    name: str
    rotation: int
    numbers: list[float]

    @classmethod
    def read(cls, text: str) -> Self:
        if text.strip().lower().startswith("cluster:"):
            return cls(choose("contamination", text, KINDS), 0, [])
        head, *fields = text.split(":")
        head, _, rotation = head.partition("@")
        name = choose("contamination", head, (*CORNERS, *_PLAIN, *COPULAS, *KINDS))
        try:
            return cls(name, int(rotation or 0), [float(number) for number in fields])
        except ValueError:
            raise InputError(f"{text!r} should have numbers after : and @") from None


def parse(
    text: str, d: int, root: Path, params: Mapping[str, float] | None = None
) -> Contamination:
    """The law in d dimensions that a label names. Its own label is spelt in one standard way.

    >>> parse("Clayton@90:-0.50", 2, Path()).label, parse("top-left:1e-3", 2, Path()).label
    ('clayton@90:-0.5', 'top-left')
    """
    law = _named(text, d, root)
    if isinstance(law, Blunder):
        return replace(law, settings=_settings(law.label, params or {}, d))
    if params:
        raise InputError(f"{law.label} takes no params")
    return law


def _settings(name: str, params: Mapping[str, float], d: int) -> tuple[tuple[str, float], ...]:
    """A kind's defaults, overridden by `params`."""
    settings = dict(KINDS[name].defaults)
    if params and not settings:
        raise InputError(f"{name} takes no params")
    for key, value in params.items():
        settings[choose(f"parameter of {name}", key, settings)] = value
    if settings.get("column", 1) not in range(1, d + 1):
        raise InputError(f"column must be a whole number from 1 to {d}, not {settings['column']:g}")
    if settings.get("spread", 0) < 0:
        raise InputError("spread is a standard deviation, so it cannot be negative")
    return tuple((key, value + 0.0) for key, value in settings.items())


def _named(text: str, d: int, root: Path) -> Contamination:
    if ".py" in text:
        plugin = Plugin.find(text, root, ("count", "d", "rng"))
        return Custom(str(plugin), str(plugin), plugin)
    name, degrees, numbers = _Spelling.read(text)
    if name in KINDS:
        if degrees or numbers:
            raise InputError(f"give {name} its numbers by name: {{kind: {name}, params: {{…}}}}")
        return Blunder(name, KINDS[name].title)
    if name in COPULAS:
        return _other_copula(name, degrees, numbers, d)
    most_numbers = 1 if name in CORNERS else 0
    if degrees or len(numbers) > most_numbers:
        raise InputError(f"{name} takes {'only a width' if name in CORNERS else 'no numbers'}")
    if name not in CORNERS:
        return (
            Diagonal(name, name)
            if name == "diagonal"
            else OtherCopula(name, name, Gaussian(0, d=d))
        )
    width = number_in("A corner's width", numbers[0] if numbers else DEFAULT_WIDTH, 1e-12, 1)
    if width == DEFAULT_WIDTH:
        return Corner(name, name, CORNERS[name], width)
    return Corner(f"{name}:{width:.10g}", f"{name} (width {width:.10g})", CORNERS[name], width)


def _other_copula(name: str, rotation: int, numbers: list[float], d: int) -> OtherCopula:
    """The numbers are τ, in place of the first parameter, and then the other parameters."""
    cls = COPULAS[name]
    parameters = list(cls.family.parameters)
    keys = ["tau", *parameters[1:]] if parameters else []
    if not len(keys) - len(cls.defaults) <= len(numbers) <= len(keys):
        if not keys:
            raise InputError(f"{name} takes no numbers")
        form = ":".join([name, "0.5", *keys[1:]])
        raise InputError(f"write the copula with its {' and '.join(keys)}, as {form}")
    given = {key: x + 0.0 for key, x in zip(keys, numbers, strict=False)}
    copula = cls.from_tau(**{"tau": 0.0, **given}, rotation=rotation, d=d)

    head = f"{name}@{rotation}" if rotation else name
    label = ":".join([head, *(f"{x:.10g}" for x in given.values())])
    details = [f"rotated {rotation}°"] if rotation else []
    details += [f"{SYMBOLS[key]} = {x:.10g}".replace("-", "−") for key, x in given.items()]
    title = f"{family_title(name)} ({', '.join(details)})" if details else family_title(name)
    return OtherCopula(label, title, copula)
