"""The laws that outliers are drawn from, and the labels that name them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from copula_mmd.errors import InputError, choose, number_in
from copula_mmd.models import COPULAS, Copula, Gaussian
from copula_mmd.numerics import Array
from copula_mmd.study.design.words import SYMBOLS, family_title
from copula_mmd.study.plugins.plugin import Plugin, reals

CORNERS = {"top-left": (0, 1), "top-right": (1, 1), "bottom-left": (0, 0), "bottom-right": (1, 0)}
DEFAULT_WIDTH = 0.001
_PLAIN = ("none", "uniform", "diagonal")


@dataclass(frozen=True)
class Contamination(ABC):
    label: str
    """Its key in scenarios and results. The seeds derive from it."""
    title: str
    """Its name in figures."""

    @abstractmethod
    def draw(self, count: int, d: int, rng: np.random.Generator, root: Path) -> Array:
        """(count, d) points of the unit cube."""


@dataclass(frozen=True)
class Diagonal(Contamination):
    def draw(self, count: int, d: int, rng: np.random.Generator, root: Path) -> Array:
        return rng.random((count, 1)).repeat(d, axis=1)


@dataclass(frozen=True)
class Corner(Contamination):
    """Uniform on a small cube. Above two dimensions the corner's coordinates alternate."""

    corner: tuple[int, int]
    width: float

    def draw(self, count: int, d: int, rng: np.random.Generator, root: Path) -> Array:
        return np.asarray(np.abs((self.corner * d)[:d] - self.width * rng.random((count, d))))


@dataclass(frozen=True)
class OtherCopula(Contamination):
    copula: Copula

    def draw(self, count: int, d: int, rng: np.random.Generator, root: Path) -> Array:
        return self.copula.rvs(count, rng=rng)


@dataclass(frozen=True)
class Custom(Contamination):
    plugin: Plugin

    def draw(self, count: int, d: int, rng: np.random.Generator, root: Path) -> Array:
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
        head, *fields = text.split(":")
        head, _, rotation = head.partition("@")
        name = choose("contamination", head, (*CORNERS, *_PLAIN, *COPULAS))
        try:
            return cls(name, int(rotation or 0), [float(field) for field in fields])
        except ValueError:
            raise InputError(f"{text!r} should have numbers after : and @") from None


def parse(text: str, d: int, root: Path) -> Contamination:
    """The law in d dimensions that a label names. Its own label is spelt in one standard way.

    >>> parse("Clayton@90:-0.50", 2, Path()).label, parse("top-left:1e-3", 2, Path()).label
    ('clayton@90:-0.5', 'top-left')
    """
    if ".py" in text:
        plugin = Plugin.find(text, root, ("count", "d", "rng"))
        return Custom(str(plugin), str(plugin), plugin)
    name, degrees, numbers = _Spelling.read(text)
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
