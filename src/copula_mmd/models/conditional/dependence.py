"""The interface to a copula's conditional laws. Every coordinate is a normal score."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TypeAlias

import numpy as np
from scipy.special import ndtr

from copula_mmd.errors import InputError
from copula_mmd.models.copula import Copula
from copula_mmd.models.normal_scores import FARTHEST, Estimate, finite, log_mass
from copula_mmd.numerics import TINY, Array, Real

Span: TypeAlias = tuple[float, float]
"""The scores above the first and up to the second. Either may be infinite."""

WHOLE: Span = (-np.inf, np.inf)
DRAWS = 2**13
"""Weighted draws behind a chance that has no formula."""
LEAST_ACCEPTED = 1e-3
"""The least share of proposals that must meet a condition."""

REPLICATES = 16
"""Independent scramblings of the Sobol points, whose spread gives the error."""

_BATCH = 2**14


@dataclass(frozen=True)
class Condition:
    """Some coordinates at points, and others within spans."""

    points: Mapping[int, float] = field(default_factory=dict)
    spans: Mapping[int, Span] = field(default_factory=dict)

    def narrowed(self, j: int, span: Span) -> "Condition":
        low, high = self.spans.get(j, WHOLE)
        both = max(low, span[0]), min(high, span[1])
        return Condition(self.points, {**self.spans, j: both})

    @property
    def binding(self) -> dict[int, Span]:
        """The spans that exclude anything, the least likely first."""
        spans = [(j, span) for j, span in self.spans.items() if span != WHOLE]
        return dict(sorted(spans, key=lambda item: float(log_mass(*item[1]))))


class Dependence(ABC):
    """A copula's conditional draws, chances and quantiles."""

    @abstractmethod
    def sample(self, n: int, rng: np.random.Generator, given: Condition) -> Array:
        """Return (d, n) draws, given points and spans."""

    @abstractmethod
    def _chance(self, event: Condition, draws: int, rng: np.random.Generator) -> Estimate:
        """Return `chance` for an event with two spans, or a span and a point, at least."""

    def chance(self, event: Condition, draws: int = DRAWS, seed: int = 0) -> Estimate:
        """Return the chance of all the event's spans, given its points."""
        if any(low >= high for low, high in event.spans.values()):
            return Estimate(0.0)
        spans = event.binding
        if not spans:
            return Estimate(1.0)
        if len(spans) == 1 and not event.points:
            return Estimate(np.exp(log_mass(*next(iter(spans.values())))))
        return self._chance(Condition(event.points, spans), draws, np.random.default_rng(seed))

    def chance_given(self, given: Condition) -> Estimate:
        """Return the chance of a condition, and refuse one too small to divide by."""
        chance = self.chance(given)
        if chance < TINY:
            raise InputError("The model gives no chance to the given values together.")
        return chance

    def quantile(self, j: int, level: float, given: Condition) -> float:
        """Return the score of coordinate j at which its conditional cdf has the score `level`."""
        from scipy.optimize import brentq  # Slow to import, and seldom needed.

        if not given.points and not given.binding:
            return level
        wanted = np.log(self.chance_given(given)) + np.log(ndtr(-abs(level)))

        @cache
        def excess(z: float) -> float:
            """Return an increasing gap, from the smaller tail, whose digits are kept."""
            tail = self.chance(given.narrowed(j, (z, np.inf) if level > 0 else (-np.inf, z)))
            gap = float(np.log(max(tail, TINY)) - wanted)
            return -gap if level > 0 else gap

        for reach in (4.0, 10.0, FARTHEST):
            if excess(-reach) <= 0 <= excess(reach):
                return float(brentq(excess, -reach, reach, xtol=1e-9))
        return FARTHEST if excess(FARTHEST) < 0 else -FARTHEST


class Chain(ABC):
    """The law of the next coordinate in each of n rows. Arguments are (n,) or one number."""

    @abstractmethod
    def __init__(self, copula: Copula, order: Sequence[int], n: int) -> None:
        """Start a chain through these coordinates, with none of them fixed."""

    @abstractmethod
    def score(self, z: Real) -> Array:
        """Return the score of the conditional cdf at a finite z."""

    @abstractmethod
    def inverse(self, level: Array) -> Array:
        """Return the z at which `score` reaches `level`."""

    @abstractmethod
    def fix(self, z: Real) -> None:
        """Give the coordinate this value, and go on to the next."""

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        """Draw the coordinate, and go on to the next."""
        z = self.inverse(rng.standard_normal(n))
        self.fix(z)
        return z

    def ends(self, low: float, high: float) -> tuple[Real, Real]:
        """Return the conditional scores of a span's ends."""
        start, stop = (end if np.isinf(end) else self.score(finite(end)) for end in (low, high))
        return start, stop


def sobol_shares(count: int, draws: int, rng: np.random.Generator) -> Array:
    """Return (count, draws) quasi-random uniforms, as `REPLICATES` runs of equal length."""
    from scipy.stats import qmc  # Slow to import, and seldom needed.

    runs = [qmc.Sobol(count, rng=rng).random(draws // REPLICATES) for _ in range(REPLICATES)]
    return np.concatenate(runs).T


def accepted(
    propose: Callable[[int], tuple[Array, Array]], n: int, rng: np.random.Generator
) -> Array:
    """Return n draws by rejection, from proposals (m, count) with log-weights (count,).

    The largest weight seen stands for their bound. When it rises, earlier draws are tested again.
    """
    kept: list[tuple[Array, Array]] = []
    bound, proposed, found = -np.inf, 0, 0
    while found < n or not kept:
        z, log_weights = propose(_BATCH)
        marks = log_weights + rng.standard_exponential(len(log_weights))
        if log_weights.max() > bound:
            bound = log_weights.max()
            kept = [(old[:, mark > bound], mark[mark > bound]) for old, mark in kept]
            found = sum(len(mark) for _, mark in kept)
        kept.append((z[:, marks > bound], marks[marks > bound]))
        proposed, found = proposed + _BATCH, found + len(kept[-1][1])
        if found < min(n, LEAST_ACCEPTED * (proposed - 4 * _BATCH)):
            raise InputError(
                "The given values are too unlikely together to draw from: fewer than 1 proposal "
                f"in {1 / LEAST_ACCEPTED:,.0f} meets them. Give fewer ranges or discrete values."
            )
    return np.concatenate([z for z, _ in kept], axis=1)[:, :n]
