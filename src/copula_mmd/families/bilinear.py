"""The copula whose density is bilinear between the knots of a grid, as in pyvinecopulib's `tll`.

c(u, v) = Σ gᵢⱼ φᵢ(u) φⱼ(v), where the hat φᵢ is 1 at knot i and 0 at the others. So all its
functions have closed forms. pyvinecopulib's own stop at chances of 1e-10, and simulate τ.
"""

from collections.abc import Hashable
from functools import cache, cached_property

import numpy as np
from scipy.special import ndtr

from copula_mmd.families.family import FixedFamily
from copula_mmd.numerics import Array, Real, stack

_LAST_SCORE = 3.25
"""The knots are evenly spaced in normal scores up to this, with the two ends moved to 0 and 1."""


@cache
def _knots(count: int) -> tuple[Array, Array]:
    """Return the knots, and the knot below each of many equal steps, none of which holds two.

    Such a table is several times as quick as a binary search.
    """
    knots = ndtr(np.linspace(-_LAST_SCORE, _LAST_SCORE, count))
    knots[[0, -1]] = 0, 1
    steps = 2 ** int(np.ceil(-np.log2(np.diff(knots).min())))
    return knots, knots[1:-1].searchsorted(np.arange(steps + 1) / steps, side="right")


def _advanced(integral: Array, slope: Array, k: Array, hats: tuple[Array, Array]) -> Array:
    """Return an integral along v beyond the knots k, from its values and slopes at the knots."""
    return np.asarray(integral[k] + hats[0] * slope[k] + hats[1] * slope[1:][k])


class GridFamily(FixedFamily):
    """`grid[i, j]` is the density at knot i of u and knot j of v."""

    name = "nonparametric"

    def __init__(self, grid: Array) -> None:
        self.grid = grid
        self.knots, self._knot_below = _knots(len(grid))
        self._widths = np.diff(self.knots)
        self.areas = np.convolve(self._widths, [0.5, 0.5])
        """The area under each hat."""

    def tau(self) -> Real:
        """Return τ = Σ gᵢⱼ gₖₗ Sᵢₖ Sⱼₗ, where Sᵢₖ = ∬ φᵢ(s) φₖ(t) sign(s - t) ds dt."""
        # Only neighbouring hats overlap.
        lower = np.tril(np.outer(self.areas, self.areas), -1) - np.diag(self._widths**2 / 12, -1)
        signs = lower - lower.T
        return float(np.vdot(self.grid, signs @ self.grid @ signs.T))

    def _located(self, u: Array) -> tuple[Array, Array]:
        """Return the knot below each u, and the share of the way from there to the next."""
        i = self._knot_below[(u * (len(self._knot_below) - 1)).astype(np.intp)]
        i += u > self.knots[1:][i]
        return i, (u - self.knots[i]) / self._widths[i]

    def _hat_integrals(self, i: Array, share: Array) -> tuple[Array, Array]:
        """Return the integrals of hats i and i + 1, from knot i over this share of the way."""
        length = share * self._widths[i]
        rising = length * share / 2
        return length - rising, rising

    def _cumulated(self, table: Array) -> Array:
        """Return the integral of each row from 0 to every knot."""
        pieces = (table[:, 1:] + table[:, :-1]) * (self._widths / 2)
        return np.column_stack([np.zeros(len(table)), pieces.cumsum(axis=1)])

    @cached_property
    def _tables(self) -> tuple[Array, Array, Array, Array]:
        """c, h₁, h₂ and C at the knots, flat, so that knot (i, j) has the place i·m + j."""
        h2 = self._cumulated(self.grid.T).T
        h1, cdf = self._cumulated(self.grid), self._cumulated(h2)
        return self.grid.ravel(), h1.ravel(), h2.ravel(), cdf.ravel()

    @cached_property
    def _transposed(self) -> "GridFamily":
        return GridFamily(self.grid.T)

    def _corners(self, u: Array) -> tuple[Array, Array, Array]:
        """Return `_located` for points (2, ...), and the flat place of the knot below each."""
        i, share = self._located(u)
        return i, share, i[0] * len(self.grid) + i[1]

    def density(self, u: Array) -> Real:
        (_, share, k), c, m = self._corners(u), self._tables[0], len(self.grid)
        rest = 1 - share
        low, high = (rest[1] * c[row:][k] + share[1] * c[row + 1 :][k] for row in (0, m))
        return np.asarray(rest[0] * low + share[0] * high)

    def log_density(self, features: Array) -> Real:
        return np.asarray(np.log(self.density(features)))

    def cdf(self, u: Array) -> Real:
        (i, share, k), (c, h1, h2, cdf), m = self._corners(u), self._tables, len(self.grid)
        falling, rising = self._hat_integrals(i, share)
        along_v = falling[1], rising[1]
        low, high = (_advanced(h1[row:], c[row:], k, along_v) for row in (0, m))
        return np.asarray(_advanced(cdf, h2, k, along_v) + falling[0] * low + rising[0] * high)

    def h1(self, u: Array, v: Array) -> Real:
        (i, share, k), (c, h1, *_), m = self._corners(stack(u, v)), self._tables, len(self.grid)
        along_v = self._hat_integrals(i[1], share[1])
        low, high = (_advanced(h1[row:], c[row:], k, along_v) for row in (0, m))
        return np.asarray(np.minimum((1 - share[0]) * low + share[0] * high, 1.0))

    def h2(self, u: Array, v: Array) -> Real:
        return self._transposed.h1(v, u)

    def h1_inverse(self, u: Array, w: Array) -> Real:
        """Bisect for the two knots around v, between which h₁ is a quadratic."""
        (i, s), (c, h1, *_), m = self._located(u), self._tables, len(self.grid)
        k, count, complement = i * m, m - 1, 1 - s

        def given_u(table: Array, places: Array) -> Array:
            return np.asarray(complement * table[places] + s * table[m:][places])

        while count > 1:
            half = count // 2
            k, count = k + half * (given_u(h1[half:], k) <= w), count - half
        j = k - i * m
        rest, width = w - given_u(h1, k), self._widths[j]
        low, high = given_u(c, k), given_u(c[1:], k)
        at_root = np.sqrt(np.maximum(low**2 + 2 * (high - low) * rest / width, 0))
        return np.asarray(np.minimum(self.knots[j] + 2 * rest / (low + at_root), self.knots[1:][j]))

    def h2_inverse(self, w: Array, v: Array) -> Real:
        return self._transposed.h1_inverse(v, w)

    def _identity(self) -> Hashable:
        return self.grid.tobytes()
