"""Tests of the order of the rows, for serial dependence and for trends.

Serial dependence is sought in the ranks, their distances from the middle and the products of
neighbouring columns. For a series b, with eₜ = bₜ₊₂ - bₜ, the mean of eₜ eₜ₊₁ is the autocovariance
at lag 1 less that at lag 3. It is 0 for independent rows even if their mean drifts or jumps, as it
does in sorted rows, in groups, or beside a block of outliers. Means over 2, 4, 8, ... rows are
tested too.

Slow swings in the spread of columns or in their dependence, as in daily returns, hardly correlate
neighbouring rows, and yet can double a standard error. They show in the lowest cosine coefficients
of a series: all have variance 1 for independent rows, while noise plus a slow AR(1) gives the k-th
the variance 1 + height/(1 + (k/width)²). Their evidence is the log-likelihood ratio of the two.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtri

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
_VALUES_AT_ONCE = 2**15

_LEAST_ROWS_FOR_SWINGS = 100
_RUNS, _RUNS_FOR_BLOCKS = 128, 400
"""A series is summed over so many runs of rows, for its spectrum and to locate a block."""
_HEIGHTS = 2.0 ** np.arange(-1, 9)
_WIDTHS = 2.0 ** np.arange(1, 6)
_SHORT_BLOCK = 0.06
"""The longest block that counts as short, as a share of the rows."""
_LONG_BLOCK_PENALTY = 5.0
"""The evidence that a longer block loses, since the best of thousands can mimic a swing."""
_LONG_BLOCK_SHARE, _SHORT_BLOCK_SHARE = 0.9, 0.5
"""The share of the swings' evidence that a block must explain. Its rows may scatter widely."""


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
    if ranks.shape[1] < _LEAST_ROWS:
        return None
    width = _width_of_swings(ranks, _ODDS_OF_SWINGS)
    is_series = (width or _depends_on_order(ranks)) and not _is_sorted(ranks)
    return _series(ranks, width) if is_series else None


def as_series(ranks: Array) -> Serial:
    """Describe the rows as a series, whatever their order shows. Swings need little evidence."""
    return _series(ranks, _width_of_swings(ranks, odds=1))


def _series(ranks: Array, width_of_swings: float | None) -> Serial:
    n = ranks.shape[1]
    memory = _memory(max(abs(_autocorrelation(x)) for block in _features(ranks) for x in block))
    flat = 0.4 * min(n / memory, n ** (2 / 3))
    if width_of_swings:
        flat = min(flat, 0.6 * width_of_swings)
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


def _neighbours(ranks: Array) -> Iterator[Array]:
    """Yield blocks of columns that overlap by one, so that each two neighbours share a block."""
    step = max(_VALUES_AT_ONCE // ranks.shape[1], 2)
    return (ranks[first : first + step + 1] for first in range(0, max(len(ranks) - 1, 1), step))


def _features(ranks: Array) -> Iterator[Array]:
    """Yield blocks of series: centred ranks, their sizes, and products of neighbouring columns."""
    for block in _neighbours(ranks):
        centred = block - (ranks.shape[1] + 1.0)
        yield np.concatenate([centred, np.abs(centred), centred[1:] * centred[:-1]])


def _depends_on_order(ranks: Array) -> bool:
    """Return whether any feature is autocorrelated, by a statistic that is about N(0, 1) if not."""
    d, n = ranks.shape
    scales = int(math.log2(n) / 2)  # Sums of 1, 2, 4, ... rows, up to √n/2.
    tests = 3 * d * scales  # Each column gives up to three features.
    bound = -ndtri(_LEVEL / (2 * tests))
    for sums in _features(ranks):
        for _ in range(scales):
            steps = sums[:, 2:] - sums[:, :-2]
            steps -= steps.sum(axis=1, keepdims=True) / steps.shape[1]
            terms = steps[:, 1:] * steps[:, :-1]
            # Scaling by the terms themselves tames a few jumps. Neighbouring terms share a factor
            # with opposite signs, which halves the sum's variance.
            if (terms.sum(axis=1) ** 2 > bound**2 / 2 * np.vecdot(terms, terms)).any():
                return True
            sums = sums[:, :-1:2] + sums[:, 1::2]
    return False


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


def _width_of_swings(ranks: Array, odds: float) -> float | None:
    """Return the width in frequencies of the clearest swings that nothing else explains.

    Their likelihood ratio must pass `odds` times the number of series that are tested.
    """
    d, n = ranks.shape
    if n < _LEAST_ROWS_FOR_SWINGS:
        return None
    least = math.log(odds * (2 * d - 1))
    best, best_width = least, None
    for block in _neighbours(ranks):
        # Each row's distance from a column's middle, and from two columns' diagonal.
        z = ndtri(block / (2 * n + 2))
        signs = np.where(np.vecdot(z[1:], z[:-1]) > 0, 1, -1)[:, None]
        spreads = np.abs(np.concatenate([z, z[:-1] - signs * z[1:]]))
        for series, evidence, width in zip(spreads, *_swings(spreads), strict=True):
            if evidence > best and not _is_one_block(series, evidence, least):
                best, best_width = evidence, float(width)
    # Groups and sorted rows move the spread too, but less clearly than the columns' levels.
    of_levels = (_swings(block)[0].max() for block in _neighbours(ranks))
    return best_width if best_width and best > max(of_levels) else None


def _swings(series: Array) -> tuple[Array, Array]:
    """Return the evidence and the width of the likeliest spectrum of each series (..., n)."""
    sums, _ = _sums_of_runs(series, _RUNS)
    cosines, slopes, intercepts = _spectra(sums.shape[-1])
    squares = (sums @ cosines.T) ** 2
    by_width = (intercepts + np.inner(squares, slopes)).max(axis=-2)
    return by_width.max(axis=-1), _WIDTHS[by_width.argmax(axis=-1)]


def _sums_of_runs(series: Array, most: int) -> tuple[Array, Array]:
    """Return sums over equal runs of rows, about N(0, 1) if independent, and the runs' edges."""
    n = series.shape[-1]
    count = min(n // 2, most)
    edges = np.arange(count + 1) * n // count
    centred = series - series.mean(axis=-1, keepdims=True)
    variance = np.maximum(np.vecdot(centred, centred) / n, 1e-18)[..., None]
    sums = np.add.reduceat(centred, edges[:-1], axis=-1)
    return sums / np.sqrt(variance * np.diff(edges)), edges


@lru_cache(maxsize=4)
def _spectra(count: int) -> tuple[Array, Array, Array]:
    """Return the cosines, and the evidence (heights, widths) as linear in the squares."""
    k = np.arange(1, count)
    cosines = np.sqrt(2 / count) * np.cos(np.pi * np.outer(k, np.arange(count) + 0.5) / count)
    variances = 1 + _HEIGHTS[:, None, None] / (1 + (k / _WIDTHS[:, None]) ** 2)
    return cosines, (1 - 1 / variances) / 2, -np.log(variances).sum(axis=-1) / 2


def _is_one_block(series: Array, evidence: float, least: float) -> bool:
    """Return whether one run of unusual rows, such as outliers, explains all the swings."""
    sums, edges = _sums_of_runs(series, _RUNS_FOR_BLOCKS)
    count, lengths = len(sums), np.arange(1, len(sums) // 2 + 1)
    # The squared total from each start over each length, or 0 for a block that overshoots.
    totals = np.r_[0, sums.cumsum(), np.full(len(lengths) - 1, np.nan)]
    ends = np.lib.stride_tricks.sliding_window_view(totals[1:], len(lengths))
    squares = np.fmax((ends - totals[:count, None]) ** 2, 0)
    of_blocks = squares / (2 * lengths * (1 - lengths / count))

    def explains(gains: Array, share: float) -> bool:
        if gains.max() < share * evidence:
            return False
        start, k = divmod(int(gains.argmax()), gains.shape[1])
        margin = max(count // 40, lengths[k] // 4, 2)  # Noise blurs the ends of the run.
        first, last = edges.take([start - margin, start + lengths[k] + margin], mode="clip")
        return bool(_swings(np.delete(series, slice(first, last)))[0] < least)

    if explains(of_blocks[:, lengths <= _SHORT_BLOCK * count], _SHORT_BLOCK_SHARE):
        return True
    return explains(of_blocks - _LONG_BLOCK_PENALTY, _LONG_BLOCK_SHARE)
