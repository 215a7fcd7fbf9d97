"""Samples with *gaps*: cells that are missing or were set aside. They are fitted pair by pair."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from copula_mmd.data.ranks import is_coarse, reranked, weighted_ranks
from copula_mmd.data.samples import LEAST_SHRINKAGE, Samples
from copula_mmd.numerics import Array

_NEGLIGIBLE = 0.005
"""A cell's weight counts as 0 below this, and as 1 within this of 1."""


def with_gaps(sample: Samples, weights: Array) -> Samples:
    """Return a batch of one whose cells have at most these weights (d, n). 0 is a gap."""
    cells = np.minimum(sample.counted, weights[:, None])
    cells[cells < _NEGLIGIBLE], cells[cells > 1 - _NEGLIGIBLE] = 0, 1
    if cells.min() == 1:
        return sample
    # Ties may have gone with the gaps, as those of a code do.
    coarse = sample.coarse.copy()
    for j in np.flatnonzero(coarse):
        kept = cells[j, 0] >= 0.5
        coarse[j] = is_coarse(sample.ranks[j, 0, kept], sample.shares[0, kept])
    # At the middle rank, a gap adds nothing to a quick look at all the columns.
    ranks = np.where(cells > 0, sample.ranks, sample.n + 1)
    return SamplesWithGaps(Samples(ranks, sample.uniforms, sample.weights, coarse), cells)


class SamplesWithGaps(Samples):
    """Samples whose cells have weights (d, R, n). A `pair` holds the rows with both cells."""

    has_gaps = True

    def __init__(self, samples: Samples, cells: Array) -> None:
        super().__init__(samples.ranks, samples.uniforms, samples.weights, samples.coarse)
        self.counted = cells

    def _part(self, where: Any, weights: Array | None) -> Samples:
        return SamplesWithGaps(super()._part(where, weights), self.counted[where])

    def _with(self, ranks: Array, uniforms: Array | None, coarse: Array) -> Samples:
        return SamplesWithGaps(super()._with(ranks, uniforms, coarse), self.counted)

    def of_rows(self, rows: Array) -> Samples:
        return SamplesWithGaps(super().of_rows(rows), self.counted[:, 0].take(rows, axis=1))

    def _new_pair(self, i: int, j: int) -> Samples:
        factors, rows = self.weights_in(i, j), self.rows_of(i, j)
        weights = None if self.weights is None else self.weights[:, rows]
        if (factors[rows] < 1).any():
            weights = factors[None, rows] * (1 if weights is None else weights)
        if weights is not None:
            weights = weights / weights.mean()
        uniforms = None if self.uniforms is None else self.uniforms[[i, j]][..., rows]
        ranks = reranked(self.ranks[[i, j]][..., rows], self.n)
        return Samples(ranks, uniforms, weights, self.coarse[[i, j]])

    def weights_in(self, *columns: int) -> Array:
        return np.asarray(self.counted[list(columns), 0].min(axis=0))

    @cached_property
    def pair_weights(self) -> Array:
        rows = np.array([self.weights_in(i, j) @ self.shares[0] for i, j in self.pairs])
        return np.asarray(rows / rows.mean())

    def among_all(self, position: int, influences: Array) -> Array:
        rows = self.rows_of(*self.pairs[position])
        whole = np.zeros((*influences.shape[:-1], self.n))
        whole[..., rows] = influences * (self.n / len(rows))
        return whole

    @cached_property
    def column_uniforms(self) -> Array:
        if not self.is_ranked:
            return super().column_uniforms
        each = zip(self.ranks, self.counted * self.shares * self.n, strict=True)
        return np.array([weighted_ranks(ranks[None], weights)[0, 0] for ranks, weights in each])

    @cached_property
    def varies(self) -> Array:
        return np.asarray(varies_beside(self).all(axis=(1, 2)))

    @cached_property
    def perfect_dependence(self) -> Array:
        return self._of_each_pair(lambda pair: pair.perfect_dependence)

    @cached_property
    def kendall(self) -> Array:
        return self._of_each_pair(lambda pair: pair.kendall)

    def _of_each_pair(self, statistic: Callable[[Samples], Array]) -> Array:
        return np.block([[statistic(pair) for pair in one.each_pair()] for one in self.each()])


def varies_beside(samples: Samples) -> Array:
    """Return whether column i varies in the rows where column j has no gap, (R, d, d)."""
    present = (samples.counted > 0).transpose(1, 0, 2).astype(float)
    centred = present * (samples.ranks.transpose(1, 0, 2) - (samples.n + 1.0))
    counts, sums, squares = (x @ present.mT for x in (present, centred, centred**2))
    return np.asarray(counts * squares > (1 + LEAST_SHRINKAGE) * sums**2)
