"""Slow swings in the spread of columns or in their dependence, as in daily returns.

They hardly correlate neighbouring rows, and yet can double a standard error. They show in the
lowest cosine coefficients of a series: all have variance 1 for independent rows, while noise plus a
slow AR(1) gives the k-th the variance 1 + height/(1 + (k/width)²).

Evidence is the logarithm of a model's likelihood over that of independent rows.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from copula_mmd.numerics import Array

_LEAST_ROWS = 100
_CELLS = 128
_BLOCK_CELLS = 400
_HEIGHTS = 2.0 ** np.arange(-1, 9)
_WIDTHS = 2.0 ** np.arange(1, 6)

_SHORT_BLOCK = 0.06
"""The longest block that counts as short, as a share of the rows."""
_LONG_BLOCK_PENALTY = 5.0
"""The evidence that a longer block loses, since the best of thousands can mimic a swing."""
_LONG_BLOCK_SHARE, _SHORT_BLOCK_SHARE = 0.9, 0.5
"""The share of the swings' evidence that a block must explain. Its rows may scatter widely."""


class Swings(NamedTuple):
    """The likeliest spectrum of a series."""

    evidence: float
    width: float


def slow_swings(ranks: Array, odds: float) -> Swings | None:
    """Return the clearest swings of doubled ranks (d, n), unless something else explains them.

    Their likelihood ratio must pass `odds` times the number of series that are tested.
    """
    d, n = ranks.shape
    if n < _LEAST_ROWS:
        return None
    least = np.log(odds * (2 * d - 1))
    found = []
    for series in _spreads(ranks):
        swings = _likeliest(series)
        if swings.evidence > least and not _is_one_block(series, swings.evidence, least):
            found.append(swings)
    if not found:
        return None
    # Groups and sorted rows move the spread too, but less clearly than the columns' levels.
    of_levels = max(_likeliest(column).evidence for column in ranks)
    return max(found) if max(found).evidence > of_levels else None


def _spreads(ranks: Array) -> Iterator[Array]:
    """Yield each row's distance from a column's middle, and from two columns' diagonal."""
    scores = ndtri(ranks / (2 * ranks.shape[1] + 2))
    yield from map(np.abs, scores)
    for x, y in pairwise(scores):
        yield np.abs(x - y if x @ y > 0 else x + y)


def _cell_edges(n: int, most: int) -> Array:
    count = min(n // 2, most)
    return np.arange(count + 1) * n // count


def _cells(series: Array, edges: Array) -> Array:
    """Return the sums over equal runs of rows, scaled to be about N(0, 1) for independent rows."""
    centred = series - series.mean()
    variance = max(centred @ centred / len(series), 1e-18)
    return np.asarray(np.add.reduceat(centred, edges[:-1]) / np.sqrt(variance * np.diff(edges)))


@lru_cache(maxsize=4)
def _spectra(count: int) -> tuple[Array, Array, Array]:
    """Return the cosines, and the evidence (heights, widths) as linear in the squares."""
    k = np.arange(1, count)
    cosines = np.sqrt(2 / count) * np.cos(np.pi * np.outer(k, np.arange(count) + 0.5) / count)
    variances = 1 + _HEIGHTS[:, None, None] / (1 + (k / _WIDTHS[:, None]) ** 2)
    return cosines, (1 - 1 / variances) / 2, -np.log(variances).sum(axis=-1) / 2


def _likeliest(series: Array) -> Swings:
    cells = _cells(series, _cell_edges(len(series), _CELLS))
    cosines, slopes, intercepts = _spectra(len(cells))
    by_width = (intercepts + slopes @ (cosines @ cells) ** 2).max(axis=0)
    return Swings(float(by_width.max()), float(_WIDTHS[by_width.argmax()]))


def _is_one_block(series: Array, evidence: float, least: float) -> bool:
    """Return whether one run of unusual rows, such as outliers, explains all the swings."""
    edges = _cell_edges(len(series), _BLOCK_CELLS)
    cells = _cells(series, edges)
    count, totals = len(cells), np.append(0, cells.cumsum())
    starts, stops = np.triu_indices(count + 1, 1)
    is_minority = stops - starts <= count / 2
    starts, stops = starts[is_minority], stops[is_minority]
    lengths = stops - starts
    of_blocks = (totals[stops] - totals[starts]) ** 2 / (lengths * (1 - lengths / count)) / 2

    def explains(gains: Array, share: float) -> bool:
        best = gains.argmax()
        if gains[best] < share * evidence:
            return False
        margin = max(count // 40, lengths[best] // 4, 2)  # Noise blurs the ends of the run.
        first, last = edges.take([starts[best] - margin, stops[best] + margin], mode="clip")
        return _likeliest(np.delete(series, slice(first, last))).evidence < least

    of_short_blocks = np.where(lengths <= _SHORT_BLOCK * count, of_blocks, 0)
    if explains(of_short_blocks, _SHORT_BLOCK_SHARE):
        return True
    return explains(of_blocks - _LONG_BLOCK_PENALTY, _LONG_BLOCK_SHARE)
