"""The cubic B-spline basis Bᵢ(x) Bⱼ(y), in which both samples and copulas are written.

A law becomes its moments E[Bᵢ(X) Bⱼ(Y)], and a function becomes a surface Σ cᵢⱼ Bᵢ(x) Bⱼ(y).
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

POINTS_AT_ONCE = 2**13


def splines(t: Array) -> Array:
    """Return the four B-splines that are not 0 in a bin, at fractions t of the bin: (4, ...)."""
    b = np.empty((4, *t.shape))
    ends = np.array([1 - t, t])
    squares = ends * ends
    np.multiply(squares, ends / 6, out=b[::3])
    np.add(3 * b[::3] - squares, 2 / 3, out=b[2:0:-1])
    return b


def spline_slopes(t: Array) -> Array:
    """Return the derivatives of `splines`."""
    s = 1 - t
    return np.array([-0.5 * s * s, t * (1.5 * t - 2), s * (2 - 1.5 * s), 0.5 * t * t])


@dataclass(frozen=True)
class SplineGrid:
    """Equal bins along each side of h([0, 1]), which carry `size` splines."""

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
        """Return the u that lies `position` bins from the origin."""
        x = self.origin + position * self.step
        return x if self.scale == "uniform" else np.asarray(ndtr(x))

    def locate(self, x: Array) -> tuple[Array, Array]:
        """Return each coordinate's bin, and its four splines on a new first axis."""
        position = (x - self.origin) * (1 / self.step)
        np.minimum(np.maximum(position, 0, out=position), self.bins - 1e-9, out=position)
        floor = np.floor(position)
        return floor.astype(np.intp), splines(position - floor)

    def basis(self, x: Array) -> Array:
        """Return every spline of one axis at the coordinates x (m,), as a matrix (m, size)."""
        bins, values = self.locate(x)
        matrix = np.zeros((len(x), self.size))
        matrix[np.arange(len(x)), bins + np.arange(4)[:, None]] = values
        return matrix

    def evaluate(self, surfaces: Array, x: Array) -> Array:
        """Return the values (K, R, n) of surfaces (K, R, size, size).

        Each of the R replicates has its own points x (2, R, n).
        """
        size, (_, replicates, n) = self.size, x.shape
        result = np.empty((len(surfaces), replicates, n))
        corner = (size * np.arange(4)[:, None] + np.arange(4))[..., None, None]
        offsets = corner + size**2 * np.arange(replicates)[:, None]
        for rows in blocks(n, POINTS_AT_ONCE):
            (i, j), b = self.locate(x[..., rows])
            index = offsets + (i * size + j)
            for k, surface in enumerate(surfaces):
                c = surface.take(index, mode="clip")  # Quicker than checking the bounds.
                along_y = np.einsum("abrn,brn->arn", c, b[:, 1])
                result[k, :, rows] = np.einsum("arn,arn->rn", along_y, b[:, 0])
        return result


@lru_cache(maxsize=256)
def grid_for(kernel: Kernel, *, singular: bool = False) -> SplineGrid:
    """Return the coarsest of a few fixed grids that resolves the kernel.

    The Gaussian kernel needs bins under about γ/2.5. A kernel with a cusp has detail at every
    size, so its grid must resolve the copula too, and more so a `singular` one.
    """
    needed = 2.5 * SplineGrid(kernel.scale, 1).step / kernel.gamma
    has_cusp = kernel.name != "gaussian"
    if has_cusp:
        needed = max(needed, 64 if kernel.scale == "uniform" else 128)
    bins = next((bins for bins in (32, 64, 128) if bins >= needed), 256)
    return SplineGrid(kernel.scale, min(4 * bins, 512) if singular and has_cusp else bins)


@dataclass(frozen=True)
class Folding:
    """A grid folded along the symmetries of a loss, which halves or quarters all work on it.

    An exchangeable family is the same at (x, y) and (y, x), so one fold takes points onto x ≥ y.
    A two-sided family is also the same after a half turn, so a second fold takes them above the
    other diagonal. Only the splines that this part touches are stored: they are *packed*.
    """

    grid: SplineGrid
    folds: int
    """0, 1 or 2."""

    @cached_property
    def packed(self) -> tuple[Array, Array]:
        """The (i, j) of the stored splines, row after row. Bins on a fold reach a little past."""
        i, j = np.tril_indices(self.grid.size, 3 if self.folds else self.grid.size)
        kept = i + j >= (self.grid.bins - 2 if self.folds == 2 else 0)
        return i[kept], j[kept]

    @cached_property
    def _row_origins(self) -> Array:
        """Entry i, plus j, is the packed index of spline (i, j)."""
        i, j = self.packed
        origins = np.zeros(self.grid.size, dtype=np.intp)
        origins[i] = np.arange(len(i)) - j
        return origins

    @cached_property
    def _bin_origins(self) -> Array:
        """Entry (a, i) is the origin of row i + a."""
        return np.array([self._row_origins[a : a + self.grid.bins] for a in range(4)])

    @cached_property
    def unpacked(self) -> Array:
        """The packed index (size, size) that stands for each spline of the whole grid."""
        i, j = self._fold(*np.indices((self.grid.size, self.grid.size)), ends=self.grid.size - 1)
        return np.asarray(self._row_origins[i] + j)

    def _fold(self, *xy: Array, ends: float) -> Array:
        """Return the folded points (2, ...). `ends` is the sum of the two ends of an axis."""
        if self.folds == 0:
            return np.array(xy)
        folded = np.array([np.maximum(*xy), np.minimum(*xy)])
        return np.maximum(folded, ends - folded[::-1], out=folded) if self.folds == 2 else folded

    def deposit(self, samples: Samples) -> Array:
        """Return the sums (R, packed) of the splines over each sample's weighted rows and pairs."""
        entries = len(self.packed[0])
        sums = np.zeros((samples.replicates, entries))
        for part in blocks(samples.replicates, POINTS_AT_ONCE // samples.n):
            flat = sums[part].reshape(-1)
            for rows in blocks(samples.n, POINTS_AT_ONCE):
                for (i, j), b in self._located_pairs(samples, (slice(None), part, rows)):
                    # The index (4, R, n) of spline (i + a, j). Spline (i + a, j + k) is k further.
                    index = self._bin_origins.take(i, axis=1, mode="clip")
                    index += j + np.arange(0, len(flat), entries)[:, None]
                    along_x = b[:, 0]
                    if samples.weights is not None:
                        along_x = along_x * (samples.n * samples.shares[part, rows])
                    for k in range(4):
                        np.add.at(flat[k:], index.ravel(), (along_x * b[k, 1]).ravel())
        return sums

    def _located_pairs(
        self, samples: Samples, where: tuple[slice, ...]
    ) -> Iterator[tuple[Array, Array]]:
        """Yield the bins and the splines of each pair of columns, after folding."""
        if samples.is_plain and samples.n <= CACHE_VALUES:  # A look-up by rank is then quicker.
            bins, values = _located_ranks(self.grid, samples.n)
            ranks = samples.ranks[where]
            for i, j in samples.pairs:
                folded = self._fold(ranks[i], ranks[j], ends=2 * samples.n + 2).astype(np.intp)
                yield bins.take(folded, mode="clip"), values.take(folded, axis=1, mode="clip")
        else:
            x = samples.on_scale(self.grid.scale, where)
            ends = 1 if self.grid.scale == "uniform" else 0
            for i, j in samples.pairs:
                yield self.grid.locate(self._fold(x[i], x[j], ends=ends))


folding = cache(Folding)
"""One instance for each grid, so that its indices are worked out once."""


@lru_cache(maxsize=8)
def _located_ranks(grid: SplineGrid, n: int) -> tuple[Array, Array]:
    return grid.locate(rank_values(n, grid.scale))
