"""The mean density of a copula over the rectangle of ranks that a tied row stands for.

Along each axis a row is a point, a narrow interval or a wide one. A wide one is integrated exactly,
as a difference of h-functions or of the cdf, and a narrow one by two Gauss points.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtri

from copula_mmd.data.ranks import intervals, pair_keys
from copula_mmd.data.samples import Samples
from copula_mmd.families import Family
from copula_mmd.numerics import NEGLIGIBLE, TINY, Array, blocks, gauss_legendre, inside, tanh_sinh

POINT, NARROW, WIDE = range(3)
_WIDEST = (0.01, 0.15)
"""Of a point and of a narrow interval, in normal scores."""

_CANCELLED = (1e-10, 1e-7)
"""As a difference falls from the second to the first share of its terms, quadrature takes over."""
_STEP = 1e-4
_ROWS_AT_ONCE = 256


def rectangles_of(pair: Samples) -> tuple["Rectangles", Array]:
    """The distinct rectangles of a batch of one, and which of them each row is."""
    ranks, points = pair.ranks[:, 0], pair.points[:, 0]
    both = pair_keys(ranks[0], ranks[1])
    _, first, of_row = np.unique(both, return_index=True, return_inverse=True)
    ends = np.array([intervals(column, pair.shares[0]) for column in ranks])
    is_tied = np.array([np.bincount(column)[column] > 1 for column in ranks]) & pair.coarse
    ends = np.where(is_tied[:, None], ends, points[:, None])
    return Rectangles.of(ends[..., first]), of_row


@dataclass(frozen=True)
class Rectangles:
    ends: Array
    """(2, 2, n): each axis's lower and upper end."""
    kinds: Array
    """(2, n)."""

    @classmethod
    def of(cls, ends: Array) -> Self:
        z = ndtri(inside(ends))
        return cls(ends, np.digitize(z[:, 1] - z[:, 0], _WIDEST))

    @cached_property
    def _groups(self) -> list[tuple[Array, int, int]]:
        """The rectangles that are of one kind along each axis, with those two kinds."""
        x, y = self.kinds
        found = ((np.flatnonzero((x == a) & (y == b)), a, b) for a, b in np.ndindex(3, 3))
        return [group for group in found if len(group[0])]

    def log_density(self, family: Family, x: Array) -> Array:
        """(m, n) at coordinates (m, K)."""
        result = np.empty((len(x), self.kinds.shape[1]))
        for rows, *kinds in self._groups:
            ends = self.ends[..., rows]
            if WIDE in kinds:
                result[:, rows] = _by_differences(family, x, ends, kinds)
            else:
                result[:, rows] = _by_quadrature(family, x[:, None], ends[..., None, :], kinds)
        return result

    def log_density_and_slopes(self, family: Family, x: Array) -> tuple[Array, Array]:
        """The value (n,) at coordinates (K,), and its slope (2, 2, n) in each of the ends."""
        value = self.log_density(family, x[None])[0]
        slopes = np.zeros(self.ends.shape)
        for axis, side in np.ndindex(2, 2):
            (low, high), end = self.ends[axis], self.ends[axis, side]
            room = np.where(self.kinds[axis] == WIDE, high - low, 1)
            step = _STEP * np.minimum(end * (1 - end), room)
            moved = self.ends.copy()
            moved[axis, side] += step
            change = Rectangles(moved, self.kinds).log_density(family, x[None])[0] - value
            np.divide(change, step, out=slopes[axis, side], where=step > 1e-14)  # 0 and 1 stay.
        return value, slopes


def _nodes(ends: Array, kind: int) -> tuple[Array, Array]:
    """Nodes (k, ...) and weights (k,) that average over the intervals (2, ...)."""
    if kind == WIDE:
        t, weights = tanh_sinh(21)
    else:
        t, weights = gauss_legendre(2 if kind == NARROW else 1)
    return inside(ends[0] + np.multiply.outer(t, ends[1] - ends[0])), weights


def _by_quadrature(family: Family, x: Array, ends: Array, kinds: list[int]) -> Array:
    """From the log-density, which no distance from the model's ridge can underflow.

    The coordinates (..., K) broadcast against the ends (2, 2, ...).
    """
    (u, u_weights), (v, v_weights) = map(_nodes, ends, kinds)
    points = np.array(np.broadcast_arrays(u[:, None], v))
    log_c = family.log_density(family.features(points), *family.at(np.moveaxis(x, -1, 0)))
    log_weights = np.log(np.outer(u_weights, v_weights))
    terms = np.moveaxis(np.asarray(log_c), (0, 1), (-2, -1)) + log_weights
    if log_weights.size == 1:
        return np.asarray(terms[..., 0, 0])
    largest = terms.max(axis=(-2, -1), keepdims=True).clip(-1 / TINY)
    relative = np.exp(np.maximum(terms - largest, -NEGLIGIBLE))  # Subnormal numbers are slow.
    return np.asarray(largest[..., 0, 0] + np.log(relative.sum(axis=(-2, -1))))


def _difference_rule(ends: Array, kind: int) -> tuple[Array, Array]:
    """Nodes and factors, each (k, n), that average the derivative along a wide axis."""
    if kind == WIDE:
        return ends, np.array([[-1], [1]]) / (ends[1] - ends[0])
    nodes, weights = _nodes(ends, kind)
    return nodes, weights[:, None]


def _cdf_at_corners(family: Family, x: Array, u: Array, v: Array) -> Array:
    """C (m, ...) at coordinates (m, K). It can be slow, and most corners are shared or outer."""
    values = np.repeat([u * v], len(x), axis=0)
    is_inner = (np.minimum(u, v) > 0) & (np.maximum(u, v) < 1)
    # As complex numbers, points are sorted many times faster than as columns.
    distinct, which = np.unique(u[is_inner] + 1j * v[is_inner], return_inverse=True)
    corners = inside(np.array([distinct.real, distinct.imag]))
    at_corners = np.asarray(family.cdf(corners, *family.at(x.T[..., None])))
    values[:, is_inner] = at_corners[..., which]
    return values


def _by_differences(family: Family, x: Array, ends: Array, kinds: list[int]) -> Array:
    (u, u_factors), (v, v_factors) = map(_difference_rule, ends, kinds)
    u, v = np.broadcast_arrays(u[:, None], v)
    parameters = family.at(x.T[..., None, None, None])
    if kinds[0] != WIDE:
        values = np.where((v == 0) | (v == 1), v, family.h1(u, inside(v), *parameters))
    elif kinds[1] != WIDE:
        values = np.where((u == 0) | (u == 1), u, family.h2(inside(u), v, *parameters))
    else:
        values = _cdf_at_corners(family, x, u, v)
    terms = np.broadcast_to(values, (len(x), *u.shape)) * u_factors[:, None] * v_factors
    mean, largest = terms.sum(axis=(1, 2)), np.abs(terms).max(axis=(1, 2))
    result = np.log(np.maximum(mean, TINY))

    # Far from the model's ridge the terms cancel. The change of formula is gradual, so that the
    # likelihood stays smooth.
    kept = result - np.log(np.maximum(largest, 1e-200))
    doubt = np.interp(kept, np.log(_CANCELLED), [1, 0])
    doubtful = np.argwhere(doubt)
    for part in blocks(len(doubtful), _ROWS_AT_ONCE):
        which, rows = doubtful[part].T
        direct = _by_quadrature(family, x[which], ends[..., rows], kinds)
        result[which, rows] += doubt[which, rows] * (direct - result[which, rows])
    return np.asarray(result)
