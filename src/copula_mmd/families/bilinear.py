"""The copula whose density is bilinear between the knots of a grid, as in pyvinecopulib's `tll`.

c(u, v) = Σ gᵢⱼ φᵢ(u) φⱼ(v), where the hat φᵢ is 1 at knot i and 0 at the others. So all its
functions have closed forms. pyvinecopulib's own stop at chances of 1e-10, and simulate τ.
"""

from collections.abc import Hashable
from types import MappingProxyType

import numpy as np
from scipy.special import ndtr

from copula_mmd.families.family import Family
from copula_mmd.numerics import Array, Real

_LAST_SCORE = 3.25
"""The knots are evenly spaced in normal scores up to this, with the two ends moved to 0 and 1."""


class GridFamily(Family):
    """A family of one member. `grid[i, j]` is its density at knot i of u and knot j of v."""

    name = "nonparametric"
    parameters = MappingProxyType({})
    search = ()

    def __init__(self, grid: Array) -> None:
        self.grid = grid
        self.knots = ndtr(np.linspace(-_LAST_SCORE, _LAST_SCORE, len(grid)))
        self.knots[[0, -1]] = 0, 1
        self._widths = np.diff(self.knots)
        self.areas = np.convolve(self._widths, [0.5, 0.5])
        """Under each hat."""

    @property
    def rotations(self) -> tuple[int, ...]:
        return (0,)

    def at(self, x: Array) -> tuple[()]:
        return ()

    def coordinates(self) -> Array:
        return np.empty(0)

    def mirrored(self, first: bool, second: bool) -> "GridFamily":
        """The copula with 1 - U in place of U, in the coordinates named."""
        return GridFamily(self.grid[:: -1 if first else 1, :: -1 if second else 1])

    def tau(self) -> Real:
        """τ = Σ gᵢⱼ gₖₗ Sᵢₖ Sⱼₗ, where Sᵢₖ = ∬ φᵢ(s) φₖ(t) sign(s - t) ds dt."""
        # Only neighbouring hats overlap.
        lower = np.tril(np.outer(self.areas, self.areas), -1) - np.diag(self._widths**2 / 12, -1)
        signs = lower - lower.T
        return float(np.vdot(self.grid, signs @ self.grid @ signs.T))

    def _located(self, u: Array) -> tuple[Array, Array]:
        """The knot below each u, and the share of the way from there to the next."""
        i = self.knots[1:-1].searchsorted(u, side="right")
        return i, (u - self.knots[i]) / self._widths[i]

    def _cumulated(self, table: Array) -> Array:
        """The integral of each row from 0 to every knot."""
        cells = (table[:, 1:] + table[:, :-1]) * (self._widths / 2)
        return np.column_stack([np.zeros(len(table)), cells.cumsum(axis=1)])

    def _integral(self, table: Array, rows: Array, v: Array) -> Array:
        """The integral of these rows of a table from 0 to v."""
        j, t = self._located(v)
        mean = (1 - t / 2) * table[rows, j] + t / 2 * table[rows, j + 1]
        return np.asarray(self._cumulated(table)[rows, j] + t * self._widths[j] * mean)

    def log_density(self, features: Array) -> Real:
        (i, s), (j, t) = map(self._located, features)
        low, high = ((1 - t) * self.grid[k, j] + t * self.grid[k, j + 1] for k in (i, i + 1))
        return np.asarray(np.log((1 - s) * low + s * high))

    def cdf(self, u: Array) -> Real:
        i, s = self._located(u[0])
        to_knot = self._integral(self._cumulated(self.grid.T).T, i, u[1])
        low, high = (self._integral(self.grid, k, u[1]) for k in (i, i + 1))
        return np.asarray(to_knot + s * self._widths[i] * ((1 - s / 2) * low + s / 2 * high))

    def h1(self, u: Array, v: Array) -> Real:
        i, s = self._located(u)
        low, high = (self._integral(self.grid, k, v) for k in (i, i + 1))
        return np.asarray((1 - s) * low + s * high)

    def h2(self, u: Array, v: Array) -> Real:
        return GridFamily(self.grid.T).h1(v, u)

    def h1_inverse(self, u: Array, w: Array) -> Real:
        """Bisect for the cell of v, in which h₁ is a quadratic."""
        (i, s), cumulated = self._located(u), self._cumulated(self.grid)

        def given_u(table: Array, j: Array) -> Array:
            return np.asarray((1 - s) * table[i, j] + s * table[i + 1, j])

        j, last = np.zeros_like(i), len(self.grid) - 2
        for power in reversed(range(last.bit_length())):
            further = np.minimum(j + 2**power, last)
            j = np.where(given_u(cumulated, further) <= w, further, j)
        rest, width = w - given_u(cumulated, j), self._widths[j]
        low, high = given_u(self.grid, j), given_u(self.grid, j + 1)
        at_root = np.sqrt(np.maximum(low**2 + 2 * (high - low) * rest / width, 0))
        return np.asarray(self.knots[j] + np.minimum(2 * rest / (low + at_root), width))

    def h2_inverse(self, w: Array, v: Array) -> Real:
        return GridFamily(self.grid.T).h1_inverse(v, w)

    def _identity(self) -> Hashable:
        return self.grid.tobytes()
