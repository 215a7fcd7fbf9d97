"""A grid folded along the symmetries of a family's loss, which halves or quarters all work on it.

Every family is the same at (x, y) and (y, x), so points are folded onto x ≥ y. A two-sided family
is also the same after a half turn, so they are folded again, above the other diagonal. Only the
splines that this part of the grid touches are stored, row after row: they are "packed".
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np

from copula_mmd.data.samples import CACHE_VALUES, Samples, rank_values
from copula_mmd.mmd.grid import POINTS_AT_ONCE, Grid
from copula_mmd.numerics import Array, blocks


@lru_cache(maxsize=8)
def _located_ranks(grid: Grid, n: int) -> tuple[Array, Array]:
    return grid.locate(rank_values(n, grid.scale))


@dataclass(frozen=True)
class Folding:
    grid: Grid
    twice: bool

    @cached_property
    def packed(self) -> tuple[Array, Array]:
        """The (i, j) of the stored splines. Cells on a fold reach a little past it."""
        i, j = np.tril_indices(self.grid.size, 3)
        kept = i + j >= (self.grid.cells - 2 if self.twice else 0)
        return i[kept], j[kept]

    @cached_property
    def _row_origins(self) -> Array:
        """Entry (a, i), plus j, is the packed index of spline (i + a, j)."""
        i, j = self.packed
        origins = np.zeros(self.grid.size, dtype=np.intp)
        origins[i] = np.arange(len(i)) - j
        return np.stack([origins[a : a + self.grid.cells] for a in range(4)])

    def _fold(self, x: Array, y: Array, ends: float) -> Array:
        """`ends` is the sum of the two ends of an axis."""
        folded = np.empty((2, *x.shape), x.dtype)
        np.maximum(x, y, out=folded[0])
        np.minimum(x, y, out=folded[1])
        return np.maximum(folded, ends - folded[::-1], out=folded) if self.twice else folded

    def _locate(self, x: Array, y: Array) -> tuple[Array, Array]:
        return self.grid.locate(self._fold(x, y, 1 if self.grid.scale == "uniform" else 0))

    def _first_columns(self, cells: Array) -> Array:
        """For the cells of points (R, n), the index into (R, packed) of the splines (i + a, j).

        Its shape is (4, R, n). Spline (i + a, j + b) lies b entries further on.
        """
        (i, j), entries = cells, len(self.packed[0])
        index = self._row_origins.take(i, axis=1, mode="clip")  # Quicker than checking bounds.
        index += j if len(j) == 1 else j + np.arange(0, len(j) * entries, entries)[:, None]
        return np.asarray(index)

    def evaluate(self, surfaces: Array, x: Array) -> Array:
        """Each replicate's packed splines (R, packed) at its points x (2, R, n)."""
        result, flat = np.empty(x.shape[1:]), surfaces.reshape(-1)
        for rows in blocks(x.shape[-1], POINTS_AT_ONCE):
            cells, splines = self._locate(*x[..., rows])
            index = self._first_columns(cells)
            along_y = sum(flat[b:].take(index) * splines[b, 1] for b in range(4))
            result[:, rows] = sum(along_y * splines[:, 0])
        return result

    def deposit(self, samples: Samples) -> Array:
        """Sums of the packed splines over each sample's weighted rows and pairs, (R, packed)."""
        sums = np.zeros((samples.replicates, len(self.packed[0])))
        for part in blocks(samples.replicates, POINTS_AT_ONCE // samples.n):
            flat = sums[part].reshape(-1)
            for rows in blocks(samples.n, POINTS_AT_ONCE):
                for cells, splines in self._located_pairs(samples, (slice(None), part, rows)):
                    index = self._first_columns(cells).reshape(-1)
                    products = (splines[:, 1, None] * splines[:, 0]).reshape(4, -1)
                    if samples.weights is not None:
                        products *= np.tile(samples.n * samples.shares[part, rows].ravel(), 4)
                    for b in range(4):
                        np.add.at(flat[b:], index, products[b])
        return sums

    def _located_pairs(
        self, samples: Samples, where: tuple[slice, ...]
    ) -> Iterator[tuple[Array, Array]]:
        """`_locate` for each pair of columns. Few ranks are quicker looked up than worked out."""
        if samples.is_plain and samples.n <= CACHE_VALUES:
            cells, splines = _located_ranks(self.grid, samples.n)
            ranks = samples.ranks[where]
            for i, j in samples.pairs:
                folded = self._fold(ranks[i], ranks[j], 2 * samples.n + 2).astype(np.intp)
                yield cells.take(folded, mode="clip"), splines.take(folded, axis=1, mode="clip")
        else:
            x = samples.on_scale(self.grid.scale, where)
            yield from (self._locate(x[i], x[j]) for i, j in samples.pairs)


folding = cache(Folding)
"""One instance for each grid, so that its indices are worked out once."""
