"""Tests of the order of the rows, for serial dependence and for trends.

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
"""The chance of a false alarm, in all the tests together."""
_ODDS_OF_SWINGS = 100

_LEAST_ROWS = 20
_LEAST_DEGREES = 4
_MOST_TURNS = 0.1
"""A sorted column may step the wrong way so often, as among a few rows that were added later."""
_LEAST_TREND = 0.5
"""A column with less autocorrelation is mostly noise, and is not examined for a trend."""
_UNIT_ROOT = 30
"""n(1 - ρ) of a random walk, with ρ its autocorrelation, is under this 999 times in 1,000."""
_JUMP = 6.5
"""In median absolute deviations, so about 4.4 standard deviations."""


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
    """Describe doubled ranks (d, n) as a series, or return None if their order shows none."""
    if ranks.shape[1] < _LEAST_ROWS or _is_sorted(ranks):
        return None
    swings = slow_swings(ranks, _ODDS_OF_SWINGS)
    return _series(ranks, swings) if swings or _depends_on_order(ranks) else None


def as_series(ranks: Array) -> Serial:
    """Describe the rows as a series, whatever their order shows. Swings need little evidence."""
    return _series(ranks, slow_swings(ranks, odds=1))


def _series(ranks: Array, swings: Swings | None) -> Serial:
    n = ranks.shape[1]
    memory = _memory(max(abs(_autocorrelation(x)) for x in _features(ranks)))
    flat = 0.4 * min(n / memory, n ** (2 / 3))
    if swings:
        flat = min(flat, 0.6 * swings.width)
    return Serial(n, memory, max(round(flat), _LEAST_DEGREES))


def trending_columns(ranks: Array) -> list[int]:
    """Return the columns that wander as a random walk does, or move one way from start to end.

    It takes two trends to make a spurious dependence, so a lone one is not returned.
    """
    n = ranks.shape[1]
    centred = ranks - (n + 1.0)  # Every fit comes here, and nearly all must leave at once.
    slow = [j for j, x in enumerate(centred) if x[1:].dot(x[:-1]) > _LEAST_TREND * x.dot(x)]
    if len(slow) < 2 or n < _LEAST_ROWS or _is_sorted(ranks):
        return []
    # Beside a clear trend, the second column needs less evidence.
    found = [j for j in slow if _is_persistent(centred[j], 2 * _UNIT_ROOT) or _drifts(centred[j])]
    return found if len(found) > 1 and any(_is_trend(centred[j]) for j in found) else []


def _is_sorted(ranks: Array) -> bool:
    """Return whether the rows were sorted by a column.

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
    """Return whether four steps vary over twice as much as one, as in a walk and unlike noise."""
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
    """Return a statistic for autocorrelation, which is about N(0, 1) for independent rows.

    Scaling by the terms themselves tames a few jumps.
    """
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
    """Return the correlation with time, and its standard error if x is a stationary series."""
    x, time = x - x.mean(), np.arange(len(x)) - (len(x) - 1) / 2
    if not x.any():
        return 0.0, 1.0
    slope = x @ time / (time @ time)
    memory = _memory(max(_autocorrelation(x - slope * time), 0))
    return float(slope * np.sqrt(time @ time / (x @ x))), math.sqrt(memory / len(x))


def _memory(autocorrelation: float) -> float:
    """Return the factor by which an AR(1) series inflates the variance of a mean."""
    return (1 + autocorrelation) / max(1 - autocorrelation, 1e-3)


def _is_persistent(x: Array, limit: float) -> bool:
    """Return whether a column has n(1 - ρ) under the limit, and is not merely constant for long."""
    return bool(len(x) * (1 - _autocorrelation(x)) < limit and np.mean(x[1:] != x[:-1]) > 0.2)


def _drifts(x: Array) -> bool:
    """Return whether both halves of a column move the same way."""
    (first, error), (second, other) = (_drift(half) for half in np.array_split(x, 2))
    least = max(0.25, 4 * max(error, other))
    return first * second > 0 and min(abs(first), abs(second)) > least


def _is_trend(x: Array) -> bool:
    """Return whether a column wanders or drifts, and does not just jump between groups of rows."""
    wanders = _autocorrelation(x) > 0.8 and _is_persistent(x, _UNIT_ROOT) and _steps_add_up(x)
    return wanders or (_drifts(x) and not _jumps(x))


def _steps_add_up(x: Array) -> bool:
    """Return whether several steps go further than one. In a walk, four go twice as far.

    Medians ignore the few steps from one group of rows to the next.
    """
    lag = max(math.isqrt(len(x)) // 2, 4)
    return bool(np.median(np.abs(x[lag:] - x[:-lag])) >= 1.4 * np.median(np.abs(np.diff(x))))


def _jumps(x: Array) -> bool:
    """Return whether the sum of √n rows somewhere changes far more than it usually does."""
    width, totals = math.isqrt(len(x)), x.cumsum()
    changes = totals[2 * width :] - 2 * totals[width:-width] + totals[: -2 * width]
    deviations = np.abs(changes - np.median(changes))
    return bool(deviations.max() > _JUMP * np.median(deviations))
