"""The mean of -log c over a sample's rows, tied or not, under any family."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from copula_mmd.data.ranks import intervals, pair_keys, sum_at
from copula_mmd.data.samples import Samples
from copula_mmd.families import Family, TauFamily
from copula_mmd.methods.box import Objective, deepest_dips, descend_lines
from copula_mmd.methods.losses import Loss, Sum, masses_along
from copula_mmd.methods.profile import profile_of
from copula_mmd.methods.sandwich import Scores, influence_on_mean
from copula_mmd.mmd.tables import tau_series
from copula_mmd.models import Gaussian
from copula_mmd.numerics import NEGLIGIBLE, TINY, Array, blocks, gauss_legendre, inside, tanh_sinh

_POINTS_AT_ONCE = 2**15

POINT, NARROW, WIDE = range(3)
_WIDEST = (0.01, 0.15)
"""The greatest widths of a point and of a narrow interval, in normal scores."""

_CANCELLED = (1e-10, 1e-7)
"""As a difference falls from the second to the first share of its terms, quadrature takes over."""
_LEAST_MASS = 1e-8
"""A bin's mass is only rounding error below this."""
_FAR_ABOVE = 1.0
"""A dip so far above the deepest, in the mean of -log c, comes only from that floor."""
_STEP = 1e-4
_ROWS_AT_ONCE = 256


def likelihood(sample: Samples, family: Family) -> Loss:
    """Return the mean of -log c of one sample. Above two dimensions it is summed over the pairs."""
    pairs = sample.each_pair()
    losses = [(TiedLikelihood if x.is_coarse else UntiedLikelihood)(x, family) for x in pairs]
    return losses[0] if len(losses) == 1 else Sum(sample, family, losses)


class UntiedLikelihood(Loss):
    @cached_property
    def _losses(self) -> Objective:
        return _mean_losses(self.sample, self.family)

    def values(self, x: Array) -> Array:
        return np.asarray(self._losses(np.zeros(1, dtype=int), x.T[:, None])[0])

    def influence(self, x: Array) -> Array:
        def loss(u: Array) -> Array:
            log_c = self.family.log_density(self.family.features(u), *self.family.at(x))
            return -np.asarray(log_c)

        return np.asarray(influence_on_mean(self.sample, loss)[0])


def negative_log_likelihood(samples: Samples, family: TauFamily) -> Objective:
    """Return the mean of -log c of untied samples, as a function of replicates and their taus."""
    if family == Gaussian.family:
        return _gaussian_objective(samples)
    losses = _mean_losses(samples, family)
    return lambda which, tau: losses(which, tau[None])


def _mean_losses(samples: Samples, family: Family) -> Objective:
    """Return the map from replicates (k,) and coordinates (K, k, m) to means of -log c (k, m)."""
    features, weights, n = family.features(samples.points), samples.weights, samples.n

    def losses(which: Array, x: Array) -> Array:
        parameters, total = np.array(family.at(x))[..., None], np.zeros(x.shape[1:])
        most_rows = max(_POINTS_AT_ONCE // x.shape[2], 1)
        for part in blocks(len(which), most_rows // n):
            for rows in blocks(n, most_rows):
                own = features[:, which[part], None, rows]
                log_c = np.asarray(family.log_density(own, *parameters[:, part]))
                if weights is not None:
                    log_c = log_c * weights[which[part], None, rows]
                total[part] -= log_c.sum(axis=-1)
        return np.asarray(total / (n if weights is None else weights.sum(axis=1)[which, None]))

    return losses


def _gaussian_objective(samples: Samples) -> Objective:
    """Return the Gaussian loss, which depends on the data only through two means."""
    x, y = samples.on_scale("normal")
    squares, product = samples.mean(x * x + y * y), samples.mean(x * y)

    def objective(which: Array, tau: Array) -> Array:
        rho, spread = np.sin(tau * np.pi / 2), np.cos(tau * np.pi / 2) ** 2
        quadratic = rho * (rho * squares[which, None] - 2 * product[which, None]) / spread
        return np.asarray((np.log(spread) + quadratic) / 2)

    return objective


def scores(family: Family, x: Array) -> Scores:
    """Return the gradient ψ of log c at the coordinates (R, K), as a function of the points."""
    profile = profile_of(family)
    if profile is None:
        assert isinstance(family, TauFamily)
        return lambda u: family.score(u, x)[None]

    def on_slice(u: Array, tau: Array, shared: float) -> Array:
        def log_c(held: TauFamily) -> Array:
            return np.asarray(held.log_density(held.features(u), held.theta(tau)))

        below, here, above = (profile.slice_at(shared + k * _STEP) for k in (-1, 0, 1))
        return np.array([here.score(u, tau), (log_c(above) - log_c(below)) / (2 * _STEP)])

    def both(u: Array) -> Array:
        psi = np.empty((2, *u.shape[1:]))
        for shared in np.unique(x[:, 1]):  # The pairs of a matrix all have the same.
            which = x[:, 1] == shared
            psi[:, which] = on_slice(u[:, which], x[which, :1], shared)
        return psi

    return both


class TiedLikelihood(Loss):
    """A tied row stands for a rectangle of ranks, and has the mean of c over that rectangle."""

    @property
    def _distinct(self) -> tuple["Rectangles", Array]:
        return self.sample.remembered("rectangles", None, lambda: _rectangles_of(self.sample))

    def values(self, x: Array) -> Array:
        rectangles, of_row = self._distinct
        shares = np.bincount(of_row, self.sample.shares[0])
        parts = blocks(len(x), _POINTS_AT_ONCE // len(shares))
        return np.concatenate([-rectangles.log_density(self.family, x[k]) @ shares for k in parts])

    def least_over_tau(self, limits: tuple[float, float]) -> tuple[float, float]:
        """Return the minimiser and the minimum, by descents from the dips of the bins' likelihood.

        That is a far cheaper scan: at a poor τ, most rectangles need a slow quadrature.
        """
        assert isinstance(self.family, TauFamily)
        table, series = self.sample.contingency, tau_series(self.family)
        masses = np.maximum(masses_along(table, self.family, series), _LEAST_MASS)
        rough = -np.tensordot(np.log(masses), table.shares)
        dips = np.ravel(deepest_dips(rough))
        starts = series.nodes[dips[rough[dips] < rough.min() + _FAR_ABOVE]]
        spacing = (1 - np.abs(starts)) / 4
        taus = descend_lines(self.along_tau, starts, spacing, *limits, np.zeros(len(starts)))
        least = self.values(taus[:, None])
        return taus[least.argmin()], least.min()

    def influence(self, x: Array) -> Array:
        """Return the influences. A row lifts its own interval's top, and the intervals above."""
        rectangles, of_row = self._distinct
        log_c, slopes = rectangles.log_density_and_slopes(self.family, x)
        total = log_c[None, of_row]
        for ranks, (low, high) in zip(self.sample.ranks, slopes[..., of_row], strict=True):
            higher, _ = sum_at(ranks, (low + high) * self.sample.shares)
            _, same = sum_at(ranks, high * self.sample.shares)
            total = total + higher + same
        return np.asarray(-self.sample.centred(total)[0])


def _rectangles_of(pair: Samples) -> tuple["Rectangles", Array]:
    """Return the distinct rectangles of a batch of one, and which of them each row is."""
    ranks, points = pair.ranks[:, 0], pair.points[:, 0]
    both = pair_keys(ranks[0], ranks[1])
    _, first, of_row = np.unique(both, return_index=True, return_inverse=True)
    ends = np.array([intervals(column, pair.shares[0]) for column in ranks])
    is_tied = np.array([np.bincount(column)[column] > 1 for column in ranks]) & pair.coarse
    ends = np.where(is_tied[:, None], ends, points[:, None])[..., first]
    z = ndtri(inside(ends))
    return Rectangles(ends, np.digitize(z[:, 1] - z[:, 0], _WIDEST)), of_row


@dataclass(frozen=True)
class Rectangles:
    """Rows that are each a point, a narrow interval or a wide one, along each axis.

    A wide interval is integrated exactly, as a difference of h-functions or of the cdf, and a
    narrow one by two Gauss points.
    """

    ends: Array
    """(2, 2, n): each axis's lower and upper end."""
    kinds: Array
    """(2, n): POINT, NARROW or WIDE."""

    @cached_property
    def _groups(self) -> list[tuple[Array, int, int]]:
        """The rectangles that are of one kind along each axis, with those two kinds."""
        x, y = self.kinds
        found = ((np.flatnonzero((x == a) & (y == b)), a, b) for a, b in np.ndindex(3, 3))
        return [group for group in found if len(group[0])]

    def log_density(self, family: Family, x: Array) -> Array:
        """Return the log of the mean of c (m, n) over each rectangle, at coordinates (m, K)."""
        result = np.empty((len(x), self.kinds.shape[1]))
        for rows, *kinds in self._groups:
            ends = self.ends[..., rows]
            if WIDE in kinds:
                result[:, rows] = _by_differences(family, x, ends, kinds)
            else:
                result[:, rows] = _by_quadrature(family, x[:, None], ends[..., None, :], kinds)
        return result

    def log_density_and_slopes(self, family: Family, x: Array) -> tuple[Array, Array]:
        """Return `log_density` (n,) at coordinates (K,), and its slope (2, 2, n) in each end."""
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
    """Return nodes (k, ...) and weights (k,) that average over the intervals (2, ...)."""
    if kind == WIDE:
        t, weights = tanh_sinh(21)
    else:
        t, weights = gauss_legendre(2 if kind == NARROW else 1)
    return inside(ends[0] + np.multiply.outer(t, ends[1] - ends[0])), weights


def _by_quadrature(family: Family, x: Array, ends: Array, kinds: list[int]) -> Array:
    """Return the log of the mean density from log c itself, which cannot underflow.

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
    """Return nodes and factors, each (k, n), that average a derivative along a wide axis."""
    if kind == WIDE:
        return ends, np.array([[-1], [1]]) / (ends[1] - ends[0])
    nodes, weights = _nodes(ends, kind)
    return nodes, weights[:, None]


def _cdf_at_corners(family: Family, x: Array, u: Array, v: Array) -> Array:
    """Return C (m, ...) at coordinates (m, K). C is slow, so a shared corner is taken once."""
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
