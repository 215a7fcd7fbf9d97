"""What the order of the rows shows: serial dependence, a trend, or nothing.

Serial dependence is sought in the ranks, their distances from the middle and the products of
neighbouring columns. For a series b, with eₜ = bₜ₊₂ - bₜ, the mean of eₜ eₜ₊₁ is the autocovariance
at lag 1 less that at lag 3. It is 0 for independent rows even if their mean drifts or jumps, as it
does in sorted rows, in groups, or beside a block of outliers. Means over 2, 4, 8, ... rows are
tested too, and `swings` finds what is slower and weaker still.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from copula_mmd.data.swings import Swings, slow_swings
from copula_mmd.numerics import Array

_LEVEL = 1e-4
"""Of all the tests together."""
_ODDS_OF_SWINGS = 100

_LEAST_ROWS = 20
_LEAST_DEGREES = 4
_MOST_TURNS = 0.1
"""A sorted column may step the wrong way so often, as among a few rows that were added later."""
_LEAST_TREND = 0.15
"""A column with less autocorrelation is not examined for a trend."""
_UNIT_ROOT = 30
"""n(1 - ρ) of a random walk, with ρ its autocorrelation, is under this 999 times in 1,000."""


@dataclass(frozen=True)
class Serial:
    """Rows that are a time series."""

    n: int
    memory: float
    """About how many rows in sequence tell as much as one independent row."""
    degrees: int
    """How many of the lowest frequencies have about the spectrum of frequency 0."""

    @property
    def block(self) -> int:
        """The length of the runs that resampling keeps whole."""
        return math.ceil(self.n / self.degrees)


def serial_dependence(ranks: Array) -> Serial | None:
    """The series that doubled ranks (d, n) form, or None if their order shows no dependence."""
    if ranks.shape[1] < _LEAST_ROWS or _is_sorted(ranks):
        return None
    swings = slow_swings(ranks, _ODDS_OF_SWINGS)
    return _series(ranks, swings) if swings or _depends_on_order(ranks) else None


def as_series(ranks: Array) -> Serial:
    """The rows as a series, whatever their order shows. Swings then need little evidence."""
    return _series(ranks, slow_swings(ranks, odds=1))


def _series(ranks: Array, swings: Swings | None) -> Serial:
    n = ranks.shape[1]
    memory = _memory(max(abs(_autocorrelation(x)) for x in _features(ranks)))
    flat = 0.4 * min(n / memory, n ** (2 / 3))
    if swings:
        flat = min(flat, 0.6 * swings.width)
    return Serial(n, memory, max(round(flat), _LEAST_DEGREES))


def trending_columns(ranks: Array) -> list[int]:
    """The columns that wander as a random walk does, or move one way from start to end."""
    n = ranks.shape[1]
    centred = ranks - (n + 1.0)  # Every fit comes here, and nearly all must leave at once.
    suspects = [j for j, x in enumerate(centred) if x[1:].dot(x[:-1]) > _LEAST_TREND * x.dot(x)]
    if not suspects or n < _LEAST_ROWS or _is_sorted(ranks):
        return []
    return [j for j in suspects if _wanders(ranks[j]) or _drifts(ranks[j])]


def _is_sorted(ranks: Array) -> bool:
    """Whether the rows were sorted by a column.

    A series such as a price index rises at every step too. But then the columns beside it move
    smoothly, which after a sort only a second key does, within the ties of the first.
    """
    steps = np.diff(ranks, axis=1)
    keys = _go_one_way(steps)
    for tied in steps[keys] == 0:
        if tied.mean() > 0.1 and _go_one_way(steps[~keys][:, tied]).any():
            return True
    return bool(keys.any()) and not any(map(_is_smooth, ranks[~keys]))


def _go_one_way(steps: Array) -> Array:
    up, down = np.count_nonzero(steps > 0, axis=1), np.count_nonzero(steps < 0, axis=1)
    return np.asarray(np.minimum(up, down) <= _MOST_TURNS * (up + down))


def _is_smooth(x: Array) -> bool:
    """Four steps of a walk vary four times as much as one, and those of noise just as much."""
    return bool(np.var(x[4:] - x[:-4]) > 2 * np.var(np.diff(x)))


def _features(ranks: Array) -> Iterator[Array]:
    middle = ranks.shape[1] + 1.0
    for j, column in enumerate(ranks):
        yield column - middle
        yield np.abs(column - middle)
        if j:
            yield (column - middle) * (ranks[j - 1] - middle)


def _depends_on_order(ranks: Array) -> bool:
    d, n = ranks.shape
    scales = int(math.log2(n) / 2)  # Sums of 1, 2, 4, ... rows, up to √n/2.
    tests = 3 * d * scales  # Each column gives up to three features.
    bound = -ndtri(_LEVEL / (2 * tests))
    for sums in _features(ranks):
        for _ in range(scales):
            if abs(_evidence(sums)) > bound:
                return True
            sums = sums[:-1:2] + sums[1::2]
    return False


def _evidence(series: Array) -> float:
    """About N(0, 1) for independent rows. Scaling by the terms themselves tames a few jumps."""
    steps = series[2:] - series[:-2]
    steps -= steps.sum() / len(steps)
    terms = steps[1:] * steps[:-1]
    # Neighbouring terms share a factor with opposite signs, which halves the sum's variance.
    spread = math.sqrt(terms @ terms / 2)
    return float(terms.sum() / spread) if spread else 0.0


def _autocorrelation(x: Array) -> float:
    x = x - x.mean()
    squares = x @ x
    return float(x[1:] @ x[:-1] / squares) if squares else 0.0


def _drift(x: Array) -> tuple[float, float]:
    """The correlation with time, and its standard error if x is a stationary series."""
    x, time = x - x.mean(), np.arange(len(x)) - (len(x) - 1) / 2
    if not x.any():
        return 0.0, 1.0
    slope = x @ time / (time @ time)
    memory = _memory(max(_autocorrelation(x - slope * time), 0))
    return float(slope * np.sqrt(time @ time / (x @ x))), math.sqrt(memory / len(x))


def _memory(autocorrelation: float) -> float:
    """The factor by which an AR(1) series inflates the variance of a mean."""
    return (1 + autocorrelation) / max(1 - autocorrelation, 1e-3)


def _wanders(x: Array) -> bool:
    """Whether a column is as smooth as a random walk, and not merely constant for long."""
    persistence, moves = _autocorrelation(x), np.mean(x[1:] != x[:-1])
    return bool(moves > 0.2 and persistence > 0.8 and len(x) * (1 - persistence) < _UNIT_ROOT)


def _drifts(x: Array) -> bool:
    """Whether both halves move the same way. One jump, as to a second group, shows in only one."""
    (first, error), (second, other) = (_drift(half) for half in np.array_split(x, 2))
    least = max(0.25, 4 * max(error, other))
    return first * second > 0 and min(abs(first), abs(second)) > least
