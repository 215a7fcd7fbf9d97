"""The laws that outliers are drawn from, and the labels that name them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from copula_mmd.errors import InputError, choose, number_in
from copula_mmd.models import COPULAS, Copula, Gaussian
from copula_mmd.numerics import Array
from copula_mmd.study.plugins import Plugin, reals

CORNERS = {"top-left": (0, 1), "top-right": (1, 1), "bottom-left": (0, 0), "bottom-right": (1, 0)}
DEFAULT_WIDTH = 0.001
_PLAIN = ("none", "uniform", "diagonal")


@dataclass(frozen=True)
class Contamination(ABC):
    label: str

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


def names_a_function(text: str) -> bool:
    return ".py" in text


class Spelling(NamedTuple):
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
    if names_a_function(text):
        plugin = Plugin.find(text, root, ("count", "d", "rng"))
        return Custom(str(plugin), plugin)
    name, degrees, numbers = Spelling.read(text)
    if name in COPULAS:
        return _other_copula(name, degrees, numbers, d)
    most_numbers = 1 if name in CORNERS else 0
    if degrees or len(numbers) > most_numbers:
        raise InputError(f"{name} takes {'only a width' if name in CORNERS else 'no numbers'}")
    if name not in CORNERS:
        return Diagonal(name) if name == "diagonal" else OtherCopula(name, Gaussian(0, d=d))
    width = number_in("A corner's width", numbers[0] if numbers else DEFAULT_WIDTH, 1e-12, 1)
    label = name if width == DEFAULT_WIDTH else f"{name}:{width:.10g}"
    return Corner(label, CORNERS[name], width)


def _other_copula(name: str, rotation: int, numbers: list[float], d: int) -> OtherCopula:
    most_numbers = 2 if name == "student" else 1
    if not 1 <= len(numbers) <= most_numbers:
        example = "student:0.5 or, with its df, student:0.5:3" if name == "student" else None
        raise InputError(f"write the copula with its tau, as {example or f'{name}:0.5'}")
    options = {"df": numbers[1]} if len(numbers) > 1 else {}
    copula = COPULAS[name].from_tau(numbers[0], rotation=rotation, d=d, **options)
    head = f"{name}@{rotation}" if rotation else name
    return OtherCopula(":".join([head, *(f"{x + 0.0:.10g}" for x in numbers)]), copula)
