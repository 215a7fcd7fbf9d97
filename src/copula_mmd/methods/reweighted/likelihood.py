"""A likelihood that no single row can move far: asinh(c/κ) stands in for log c.

    loss = J - mean asinh(c(Uᵢ)/κ),      J = ∫ (√(c² + κ²) - c) du.

Its slope is the likelihood's with row i weighted by c/√(c² + κ²), which is 1 where the model is
dense and 0 where it is empty. J' is the mean of that weighted score under the model, so the true
copula is still the minimum. On bins, c is the mean density over each cell.
"""

from abc import abstractmethod
from functools import cache, cached_property, lru_cache

import numpy as np
from scipy.special import ndtr

from copula_mmd.data.samples import Samples
from copula_mmd.families import Family, TauFamily
from copula_mmd.methods.box import Quadratic
from copula_mmd.methods.losses import BinnedLoss, Loss, inward_steps, masses_at
from copula_mmd.methods.model import Model
from copula_mmd.methods.profile import profile_of
from copula_mmd.methods.sandwich import influence_on_mean
from copula_mmd.mmd.tables import tau_series
from copula_mmd.numerics import Array, blocks, gauss_legendre
from copula_mmd.outliers.constants import KAPPA

_POINTS_AT_ONCE = 2**13


class SoftLikelihood(Loss):
    def __init__(self, sample: Samples, family: Family, kappa: float) -> None:
        super().__init__(sample, family)
        self.kappa = kappa

    @abstractmethod
    def densities(self, x: Array) -> Array:
        """c at the rows, for the coordinates (K,)."""

    def soft_log(self, c: Array) -> Array:
        """log c where c ≫ κ, but never under log(κ/2)."""
        return np.asarray(np.arcsinh(c / self.kappa) + np.log(self.kappa / 2))

    def row_weights(self, x: Array) -> Array:
        """The derivative of `soft_log` in log c."""
        c = self.densities(x)
        return np.asarray(c / np.hypot(c, self.kappa))


def soft_likelihood(pair: Samples, family: Family) -> SoftLikelihood:
    """Bins serve ties, and any family whose J has no table."""
    has_table = Model(family, 0, 2).is_indexed_by_tau
    kind = UntiedSoftLikelihood if has_table and not pair.is_coarse else BinnedSoftLikelihood
    return kind(pair, family, KAPPA)


class UntiedSoftLikelihood(SoftLikelihood):
    def _features(self, u: Array, x: Array) -> tuple[TauFamily, Array]:
        if profile := profile_of(self.family):
            return profile.slice_at(x[1]), profile.features(u, x[1])
        assert isinstance(self.family, TauFamily)
        return self.family, self._own_features if u is self._points else self.family.features(u)

    @cached_property
    def _points(self) -> Array:
        """In a tail c has no bound, so one given uniform at exactly 0 could outweigh all others."""
        u, least = self.sample.points[:, 0], self.sample.n**-2
        return u if self.sample.is_ranked else np.clip(u, least, 1 - least)

    @cached_property
    def _own_features(self) -> Array:
        return self.family.features(self._points)

    def densities(self, x: Array, u: Array | None = None) -> Array:
        """c at the rows, or at other points, for the coordinates (K,)."""
        family, features = self._features(self._points if u is None else u, x)
        return np.asarray(np.exp(family.log_density(features, family.theta(x[0]))))

    def values(self, x: Array) -> Array:
        total = correction(self.family, x)
        shares = self.sample.shares[0]
        n = self.sample.n
        for which in _by_slice(x):
            family, features = self._features(self._points, x[which[0]])
            theta = np.asarray(family.theta(x[which, 0]))[:, None]
            for rows in blocks(n, _POINTS_AT_ONCE):
                c = np.exp(family.log_density(features[:, None, rows], theta))
                total[which] -= self.soft_log(c) @ shares[rows]
        return total

    def influence(self, x: Array) -> Array:
        def loss(u: Array) -> Array:
            points = u[:, 0] if self.sample.is_ranked else None
            return -self.soft_log(self.densities(x, points))[None]

        return np.asarray(influence_on_mean(self.sample, loss)[0])


def _by_slice(x: Array) -> list[Array]:
    """The rows of coordinates (m, K), in groups that have the same second coordinate, if any."""
    if x.shape[1] == 1:
        return [np.arange(len(x))]
    return [np.flatnonzero(x[:, 1] == shared) for shared in np.unique(x[:, 1])]


class BinnedSoftLikelihood(SoftLikelihood, BinnedLoss):
    def densities(self, x: Array) -> Array:
        masses = masses_at(self.table, self.family, x[None])[0]
        return self.table.by_row(masses.clip(0) / self.table.areas)

    def _root(self, c: Array) -> Array:
        """√(c² + κ²). A cell's density is too small to overflow, and `np.hypot` is slow."""
        return np.asarray(np.sqrt(c * c + self.kappa**2))

    def soft_log(self, c: Array) -> Array:
        """The same as for points, without the slow `np.arcsinh`."""
        return np.asarray(np.log((c + self._root(c)) / 2))

    def of_masses(self, masses: Array) -> Array:
        table, c = self.table, masses / self.table.areas
        cells = table.areas * (self._root(c) - c) - table.shares * self.soft_log(c)
        return np.asarray(cells.sum(axis=(-2, -1)))

    def _in_masses(self, c: Array) -> Array:
        return np.asarray((c - self.table.shares / self.table.areas) / self._root(c) - 1)

    def gradients(self, masses: Array) -> tuple[Array, Array]:
        table, c = self.table, masses / self.table.areas
        in_masses = self._in_masses(c)
        # A row also widens its own two bins.
        in_areas = self._root(c) - c - c * in_masses
        by_x, by_y = in_areas @ table.y.widths, table.x.widths @ in_areas
        return by_x[:, None] + by_y - self.soft_log(c), in_masses

    def quadratic(self, x: Array) -> Quadratic:
        """With the curvature that the model expects, which needs only first differences."""
        steps = inward_steps(x, self.box)
        here, *moved = masses_at(self.table, self.family, np.vstack([x, x + np.diag(steps)]))
        slopes, c = (moved - here).reshape(len(x), -1) / steps[:, None], here / self.table.areas
        curvature = (slopes / (self.table.areas * self._root(c)).ravel()) @ slopes.T
        gradient = slopes @ self._in_masses(c).ravel()
        return Quadratic(self.of_masses(here).item(), gradient, curvature)


@cache
def _square_rule() -> tuple[Array, Array]:
    """Points (2, 1, m) and their masses, for an exchangeable function with a ridge on u = v.

    Along and across that diagonal, the normal scores of a uniform point are independent normals.
    """
    t, weights = gauss_legendre(96)
    along, across = np.linspace(-5, 5, 26)[:, None], 5 * t**2
    masses = (weights * t * np.exp(-(along**2 + across**2) / 2)).ravel()
    scores = np.array([along + across, along - across]).reshape(2, 1, -1) / np.sqrt(2)
    return ndtr(scores), masses / masses.sum()


@lru_cache(maxsize=64)
def _correction_terms(family: Family) -> Array:
    """J as a series in τ; with a second parameter, one for each slice."""
    if profile := profile_of(family):
        return np.array([_correction_terms(held) for held in profile.slices])
    assert isinstance(family, TauFamily)
    series, (u, masses) = tau_series(family), _square_rule()
    theta = np.asarray(family.theta(np.abs(series.nodes)))  # Mirroring leaves J as it is.
    c = np.exp(family.log_density(family.features(u), theta[:, None]))
    return np.asarray((np.hypot(c, KAPPA) - c) @ masses @ series.from_values)


def correction(family: Family, x: Array) -> Array:
    """J (m,) at the coordinates (m, K)."""
    terms = _correction_terms(family)
    if profile := profile_of(family):
        terms = profile.interpolation(x[:, 1]) @ terms
    return tau_series(family).evaluate(terms, x[:, 0])
