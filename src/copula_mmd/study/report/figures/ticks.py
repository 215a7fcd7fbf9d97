"""Chooses ticks that stay legible in a small panel.

Each scale's `choices` yields sets of ticks between two limits, from the finest to the coarsest.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from matplotlib.ticker import MaxNLocator

from copula_mmd.study.report.vocabulary import number

_MOST_TICKS = 8


class Tick(NamedTuple):
    at: float
    share: float
    """How far along the axis it stands, from 0 to 1."""
    text: str


class Numbers(NamedTuple):
    """A numeric axis, with ticks at round numbers."""

    log: bool = False
    whole: bool = False

    def choices(self, low: float, high: float) -> Iterator[list[Tick]]:
        along: Callable[[float], float] = math.log if self.log else float
        start, length = along(low), along(high) - along(low)
        for values in self._round(low, high):
            inside = [x for x in values if low - 1e-9 * abs(low) <= x <= high + 1e-9 * abs(high)]
            if 0 < len(inside) <= _MOST_TICKS:
                texts = map(_decimal, inside) if self.log else _aligned(inside)
                pairs = zip(inside, texts, strict=True)
                yield [Tick(x, (along(x) - start) / length, text) for x, text in pairs]

    def _round(self, low: float, high: float) -> Iterator[Sequence[float]]:
        if self.log and high >= 5 * low:
            decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
            for steps in ((1, 2, 5), (1, 3)):
                yield [step * 10.0**k for k in decades for step in steps]
            for stride in range(1, len(decades)):
                yield [10.0**k for k in decades if k % stride == 0]
        else:
            for bins in range(_MOST_TICKS, 0, -1):
                locator = MaxNLocator(bins, steps=[1, 2, 5, 10], integer=self.whole)
                yield locator.tick_values(low, high)


class Logarithms(NamedTuple):
    """A linear axis on which each number stands at its logarithm, as it does in an image."""

    def choices(self, low: float, high: float) -> Iterator[list[Tick]]:
        for ticks in Numbers(log=True).choices(math.exp(low), math.exp(high)):
            yield [tick._replace(at=math.log(tick.at)) for tick in ticks]


class Categories(NamedTuple):
    """Values at the positions 0, 1, …"""

    words: list[str]
    are_names: bool
    """A name cannot be guessed from its neighbours, so it is turned rather than left out."""

    def choices(self, low: float, high: float) -> Iterator[list[Tick]]:
        ticks = [Tick(i, (i - low) / (high - low), word) for i, word in enumerate(self.words)]
        return (ticks[::stride] for stride in range(1, len(ticks) + 1))


TickScale = Numbers | Logarithms | Categories


def finest(
    choices: Iterator[list[Tick]], inches: float, room: Callable[[Tick], float]
) -> list[Tick]:
    """Return the first choice in which each tick has the `room` that it needs, or else the last."""
    ticks: list[Tick] = []
    for ticks in choices:
        neighbours = itertools.pairwise(ticks)
        if all((b.share - a.share) * inches >= (room(a) + room(b)) / 2 for a, b in neighbours):
            break
    return ticks


def _decimal(value: float) -> str:
    """Return the label of a tick on a logarithmic scale.

    >>> _decimal(0.00002), _decimal(1e-9)
    ('0.00002', '1e−09')
    """
    return f"{value:.7f}".rstrip("0") if 1e-6 <= value < 1e-4 else number(value)


def _aligned(values: Sequence[float]) -> list[str]:
    """Return the labels of evenly spaced ticks, all with the same decimal places.

    >>> _aligned([-0.05, 1e-18, 0.05, 0.1]), _aligned([0, 5000]), _aligned([0, 2e-9])
    (['−0.05', '0.00', '0.05', '0.10'], ['0', '5,000'], ['0', '2e−09'])
    """
    step = values[1] - values[0] if len(values) > 1 else 0
    if not 1e-7 < step < 1e9:
        return [number(0 if abs(x) < 1e-6 * step else x, digits=10) for x in values]
    places = max(math.ceil(-math.log10(step) - 1e-6), 0)
    return [f"{x:z,.{places}f}".replace("-", "−") for x in values]
