"""The cubic B-spline basis Bᵢ(x) Bⱼ(y) in which both samples and copulas are written.

A law becomes its moments E[Bᵢ(X) Bⱼ(Y)].
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from copula_mmd.kernels import Kernel
from copula_mmd.numerics import Array, blocks

NORMAL_REACH = 4.5
"""Normal scores are clamped to ±this, in the sample and the copula alike: 7 rows in a million."""

POINTS_AT_ONCE = 4096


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

    def locate(self, x: Array) -> tuple[Array, Array]:
        """The cell of each coordinate, and its four splines on a new first axis."""
        position = (x - self.origin) * (1 / self.step)
        np.minimum(np.maximum(position, 0, out=position), self.cells - 1e-9, out=position)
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
        cells, values = self.locate(x)
        matrix = np.zeros((len(x), self.size))
        matrix[np.arange(len(x)), cells + np.arange(4)[:, None]] = values
        return matrix


def grid_for(kernel: Kernel, *, singular: bool = False) -> Grid:
    """The coarsest of a few fixed grids that resolves the kernel.

    The Gaussian kernel needs cells under about γ/2.5. A kernel with a cusp has detail at every
    size, so its grid must resolve the copula too, and more so a `singular` one.
    """
    needed = 2.5 * Grid(kernel.scale, 1).step / kernel.gamma
    has_cusp = kernel.name != "gaussian"
    if has_cusp:
        needed = max(needed, 64 if kernel.scale == "uniform" else 128)
    cells = next((cells for cells in (32, 64, 128) if cells >= needed), 256)
    return Grid(kernel.scale, min(4 * cells, 512) if singular and has_cusp else cells)
