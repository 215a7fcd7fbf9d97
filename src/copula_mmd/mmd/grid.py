"""The cubic B-spline basis Bᵢ(x) Bⱼ(y) in which both samples and copulas are written.

A law becomes its weights E[Bᵢ(X) Bⱼ(Y)]. Kernels and families are symmetric in (x, y), so a
sample is folded onto x ≥ y, and only the entries that this half touches are stored ("packed").
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.special import ndtr

from copula_mmd.kernels import Kernel
from copula_mmd.numerics import Array, blocks
from copula_mmd.samples import Samples

NORMAL_REACH = 4.5
"""Normal scores are clamped to ±this, in the sample and the copula alike: 7 rows in a million."""

_POINTS_AT_ONCE = 4096
_ENTRIES_AT_ONCE = 2**16


def splines(t: Array) -> Array:
    """The four B-splines alive in a cell, at the fractions t of it, on a new first axis."""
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
class Grid:
    """`cells` equal cells a side over h([0, 1]), which carry `size` splines."""

    scale: str
    cells: int

    @property
    def size(self) -> int:
        return self.cells + 3

    @property
    def origin(self) -> float:
        return 0.0 if self.scale == "uniform" else -NORMAL_REACH

    @property
    def step(self) -> float:
        return (1.0 if self.scale == "uniform" else 2 * NORMAL_REACH) / self.cells

    def uniform_at(self, position: Array) -> Array:
        """The u that lies `position` cells from the origin."""
        x = self.origin + position * self.step
        return x if self.scale == "uniform" else np.asarray(ndtr(x))

    @cached_property
    def packed(self) -> tuple[Array, Array]:
        """The (i, j) of the stored entries: a cell on the diagonal reaches three past it."""
        rows, columns = np.tril_indices(self.size, 3)
        return rows, columns

    @cached_property
    def _row_starts(self) -> Array:
        """Entry (a, i) is where packed row i + a starts."""
        starts = np.searchsorted(self.packed[0], np.arange(self.size))
        return np.stack([starts[a : a + self.cells] for a in range(4)])

    def stencil(self, x: Array, y: Array) -> tuple[Array, Array]:
        """The packed index and the value of the 16 splines alive at each point: (4, 4, ...)."""
        position = np.array([np.maximum(x, y), np.minimum(x, y)])
        position -= self.origin
        position *= 1 / self.step
        np.minimum(np.maximum(position, 0, out=position), self.cells - 1e-9, out=position)
        floor = np.floor(position)
        i, j = floor.astype(np.intp)
        b = splines(position - floor)
        index = (self._row_starts.take(i, axis=1) + j)[:, None]
        return index + np.arange(4).reshape(4, *[1] * x.ndim), b[:, None, 0] * b[None, :, 1]

    def evaluate(self, surfaces: Array, x: Array) -> Array:
        """Each replicate's packed splines (R, entries) at its points x (2, R, n)."""
        result = np.empty(x.shape[1:])
        for rows in blocks(x.shape[-1], _POINTS_AT_ONCE):
            index, values = self.stencil(*x[..., rows])
            index += np.arange(0, surfaces.size, surfaces.shape[-1])[:, None]
            values *= surfaces.take(index)
            result[:, rows] = sum(values.reshape(16, len(surfaces), -1))
        return result

    def evaluate_square(self, surface: Array, x: Array) -> Array:
        """Splines (size, size) that need not be symmetric, at points x (2, n)."""
        halves = np.stack([surface[self.packed], surface.T[self.packed]])
        below, above = self.evaluate(halves, np.stack([x, x], axis=1))
        return np.asarray(np.where(x[0] >= x[1], below, above))

    def deposit_square(self, x: Array) -> Array:
        """The weights (size, size) of points x (2, n), unfolded, so that they keep asymmetry."""
        weights = np.zeros(self.size**2)
        corner = (np.arange(4)[:, None] * self.size + np.arange(4))[..., None]
        for rows in blocks(x.shape[1], _POINTS_AT_ONCE):
            position = np.clip((x[:, rows] - self.origin) / self.step, 0, self.cells - 1e-9)
            i, j = cell = position.astype(np.intp)
            b = splines(position - cell)
            index, values = corner + (i * self.size + j), b[:, None, 0] * b[None, :, 1]
            weights += np.bincount(index.ravel(), values.ravel(), len(weights))
        return np.asarray(weights.reshape(self.size, self.size) / x.shape[1])

    def deposit(self, samples: Samples) -> Array:
        """The packed weights of each sample, (R, entries); for d > 2, the mean over its pairs."""
        entries = len(self.packed[0])
        weights = np.zeros((samples.replicates, entries))
        together = min(_POINTS_AT_ONCE // samples.n, _ENTRIES_AT_ONCE // entries)
        pairs = samples.pairs
        for replicates in blocks(samples.replicates, together):
            into = weights[replicates].reshape(-1)
            for rows in blocks(samples.n, _POINTS_AT_ONCE):
                x = samples.on_scale(self.scale, np.s_[:, replicates, rows])
                for i, j in pairs:
                    index, values = self.stencil(x[i], x[j])
                    if len(into) > entries:
                        index += np.arange(0, len(into), entries)[:, None]
                    into += np.bincount(index.ravel(), values.ravel(), len(into))
        weights *= 1 / (samples.n * len(pairs))
        return weights


@cache
def _grid(scale: str, cells: int) -> Grid:
    return Grid(scale, cells)


def grid_for(kernel: Kernel, *, singular: bool = False) -> Grid:
    """The coarsest of a few fixed grids that resolves the kernel.

    The Gaussian kernel needs cells under about γ/2.5. A kernel with a cusp has detail at every
    size, so its grid must resolve the copula too, and more so a `singular` one.
    """
    needed = 2.5 * _grid(kernel.scale, 1).step / kernel.gamma
    has_cusp = kernel.name != "gaussian"
    if has_cusp:
        needed = max(needed, 64 if kernel.scale == "uniform" else 128)
    cells = next((cells for cells in (32, 64, 128) if cells >= needed), 256)
    return _grid(kernel.scale, min(4 * cells, 512) if singular and has_cusp else cells)
