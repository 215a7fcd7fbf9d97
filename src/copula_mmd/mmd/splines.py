"""The cubic B-spline basis Bᵢ(x) Bⱼ(y) in which both samples and copulas are written.

A law becomes its moments E[Bᵢ(X) Bⱼ(Y)].
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
from scipy.special import ndtr

from copula_mmd.data.samples import CACHE_VALUES, Samples, rank_values
from copula_mmd.kernels import Kernel
from copula_mmd.numerics import Array, blocks

NORMAL_REACH = 4.5
"""Normal scores are clamped to ±this, in the sample and the copula alike: 7 rows in a million."""

POINTS_AT_ONCE = 4096


def splines(t: Array) -> Array:
    """The four B-splines alive in a bin, at the fractions t of it, on a new first axis."""
    b = np.empty((4, *t.shape))
    ends = np.array([1 - t, t])
    squares = ends * ends
    np.multiply(squares, ends / 6, out=b[::3])
    np.add(3 * b[::3] - squares, 2 / 3, out=b[2:0:-1])
    return b


def spline_slopes(t: Array) -> Array:
    """The derivatives of `splines`."""
    s = 1 - t
    return np.stack([-(s**2) / 2, t * (1.5 * t - 2), s * (2 - 1.5 * s), t**2 / 2])


@dataclass(frozen=True)
class SplineGrid:
    """`bins` equal bins a side over h([0, 1]), which carry `size` splines."""

    scale: str
    bins: int

    @property
    def size(self) -> int:
        return self.bins + 3

    @property
    def origin(self) -> float:
        return 0.0 if self.scale == "uniform" else -NORMAL_REACH

    @property
    def step(self) -> float:
        return (1.0 if self.scale == "uniform" else 2 * NORMAL_REACH) / self.bins

    def uniform_at(self, position: Array) -> Array:
        """The u that lies `position` bins from the origin."""
        x = self.origin + position * self.step
        return x if self.scale == "uniform" else np.asarray(ndtr(x))

    def locate(self, x: Array) -> tuple[Array, Array]:
        """The bin of each coordinate, and its four splines on a new first axis."""
        position = (x - self.origin) * (1 / self.step)
        np.minimum(np.maximum(position, 0, out=position), self.bins - 1e-9, out=position)
        floor = np.floor(position)
        return floor.astype(np.intp), splines(position - floor)

    def _stencil(self, x: Array) -> tuple[Array, Array]:
        """The flat index and the value of the 16 splines alive at points (2, n): (4, 4, n)."""
        (i, j), b = self.locate(x)
        corner = (np.arange(4)[:, None] * self.size + np.arange(4))[..., None]
        return corner + (i * self.size + j), b[:, None, 0] * b[None, :, 1]

    def evaluate(self, surface: Array, x: Array) -> Array:
        """Splines (size, size) at points x (2, n)."""
        stencils = (self._stencil(x[:, rows]) for rows in blocks(x.shape[1], POINTS_AT_ONCE))
        return np.concatenate([(surface.take(at) * b).sum(axis=(0, 1)) for at, b in stencils])

    def deposit(self, x: Array, shares: Array | None = None) -> Array:
        """The moments (size, size) of points x (2, n), which have equal `shares` by default."""
        moments = np.zeros(self.size**2)
        for rows in blocks(x.shape[1], POINTS_AT_ONCE):
            index, values = self._stencil(x[:, rows])
            values *= 1 / x.shape[1] if shares is None else shares[rows]
            np.add.at(moments, index.ravel(), values.ravel())
        return moments.reshape(self.size, self.size)

    def basis(self, x: Array) -> Array:
        """Every spline of one axis at the coordinates x (m,), as a matrix (m, size)."""
        bins, values = self.locate(x)
        matrix = np.zeros((len(x), self.size))
        matrix[np.arange(len(x)), bins + np.arange(4)[:, None]] = values
        return matrix


def grid_for(kernel: Kernel, *, singular: bool = False) -> SplineGrid:
    """The coarsest of a few fixed grids that resolves the kernel.

    The Gaussian kernel needs bins under about γ/2.5. A kernel with a cusp has detail at every
    size, so its grid must resolve the copula too, and more so a `singular` one.
    """
    needed = 2.5 * SplineGrid(kernel.scale, 1).step / kernel.gamma
    has_cusp = kernel.name != "gaussian"
    if has_cusp:
        needed = max(needed, 64 if kernel.scale == "uniform" else 128)
    bins = next((bins for bins in (32, 64, 128) if bins >= needed), 256)
    return SplineGrid(kernel.scale, min(4 * bins, 512) if singular and has_cusp else bins)


@lru_cache(maxsize=8)
def _located_ranks(grid: SplineGrid, n: int) -> tuple[Array, Array]:
    return grid.locate(rank_values(n, grid.scale))


@dataclass(frozen=True)
class Folding:
    grid: SplineGrid
    twice: bool

    @cached_property
    def packed(self) -> tuple[Array, Array]:
        """The (i, j) of the stored splines. Bins on a fold reach a little past it."""
        i, j = np.tril_indices(self.grid.size, 3)
        kept = i + j >= (self.grid.bins - 2 if self.twice else 0)
        return i[kept], j[kept]

    @cached_property
    def _row_origins(self) -> Array:
        """Entry (a, i), plus j, is the packed index of spline (i + a, j)."""
        i, j = self.packed
        origins = np.zeros(self.grid.size, dtype=np.intp)
        origins[i] = np.arange(len(i)) - j
        return np.stack([origins[a : a + self.grid.bins] for a in range(4)])

    def _fold(self, x: Array, y: Array, ends: float) -> Array:
        """`ends` is the sum of the two ends of an axis."""
        folded = np.empty((2, *x.shape), x.dtype)
        np.maximum(x, y, out=folded[0])
        np.minimum(x, y, out=folded[1])
        return np.maximum(folded, ends - folded[::-1], out=folded) if self.twice else folded

    def _locate(self, x: Array, y: Array) -> tuple[Array, Array]:
        return self.grid.locate(self._fold(x, y, 1 if self.grid.scale == "uniform" else 0))

    def _first_columns(self, bins: Array) -> Array:
        """For the bins of points (R, n), the index into (R, packed) of the splines (i + a, j).

        Its shape is (4, R, n). Spline (i + a, j + b) lies b entries further on.
        """
        (i, j), entries = bins, len(self.packed[0])
        index = self._row_origins.take(i, axis=1, mode="clip")  # Quicker than checking bounds.
        index += j if len(j) == 1 else j + np.arange(0, len(j) * entries, entries)[:, None]
        return np.asarray(index)

    def evaluate(self, surfaces: Array, x: Array) -> Array:
        """Each replicate's packed splines (R, packed) at its points x (2, R, n)."""
        result, flat = np.empty(x.shape[1:]), surfaces.reshape(-1)
        for rows in blocks(x.shape[-1], POINTS_AT_ONCE):
            bins, splines = self._locate(*x[..., rows])
            index = self._first_columns(bins)
            along_y = sum(flat[b:].take(index) * splines[b, 1] for b in range(4))
            result[:, rows] = sum(along_y * splines[:, 0])
        return result

    def deposit(self, samples: Samples) -> Array:
        """Sums of the packed splines over each sample's weighted rows and pairs, (R, packed)."""
        sums = np.zeros((samples.replicates, len(self.packed[0])))
        for part in blocks(samples.replicates, POINTS_AT_ONCE // samples.n):
            flat = sums[part].reshape(-1)
            for rows in blocks(samples.n, POINTS_AT_ONCE):
                for bins, splines in self._located_pairs(samples, (slice(None), part, rows)):
                    index = self._first_columns(bins).reshape(-1)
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
            bins, splines = _located_ranks(self.grid, samples.n)
            ranks = samples.ranks[where]
            for i, j in samples.pairs:
                folded = self._fold(ranks[i], ranks[j], 2 * samples.n + 2).astype(np.intp)
                yield bins.take(folded, mode="clip"), splines.take(folded, axis=1, mode="clip")
        else:
            x = samples.on_scale(self.grid.scale, where)
            yield from (self._locate(x[i], x[j]) for i, j in samples.pairs)


folding = cache(Folding)
"""One instance for each grid, so that its indices are worked out once."""
