"""A likelihood that no single row can move far: asinh(c/κ) stands in for log c.

    loss = J - mean asinh(c(Uᵢ)/κ),      J = ∫ (√(c² + κ²) - c) du.

Its slope is the likelihood's with row i weighted by c/√(c² + κ²), which is 1 where the model is
dense and 0 where it is empty. J' is the mean of that weighted score under the model, so the true
copula is still the minimum. On bins, c is the mean density over each bin.
"""

import math
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Self

import numpy as np
from scipy.special import ndtr

from copula_mmd.data.contingency import Bins, Contingency
from copula_mmd.data.samples import Samples
from copula_mmd.families import Family, TauFamily
from copula_mmd.methods.box import Quadratic
from copula_mmd.methods.losses import BinnedLoss, Loss, inward_steps, masses_at
from copula_mmd.methods.model import Model
from copula_mmd.methods.pairs import in_batches
from copula_mmd.methods.profile import profile_of
from copula_mmd.methods.sandwich import influence_on_mean
from copula_mmd.mmd.tables import tau_series
from copula_mmd.numerics import Array, blocks, gauss_legendre
from copula_mmd.outliers.constants import KAPPA

_MANY_BINS = 30
_POINTS_AT_ONCE = 2**12


def soft_log(c: Array, kappa: float) -> Array:
    """Return asinh(c/κ) + log(κ/2), which is log c where c ≫ κ, but never under log(κ/2)."""
    return np.asarray(np.log((c + _root(c, kappa)) / 2))


def _root(c: Array, kappa: float) -> Array:
    """Return √(c² + κ²). A density at the data is too small to overflow, and `np.hypot` is slow."""
    return np.asarray(np.sqrt(c * c + kappa**2))


def independent_loss(kappa: float) -> float:
    """Return the loss of the independence copula, whose c is 1."""
    root = math.hypot(1, kappa)
    return root - 1 - math.log((1 + root) / 2)


def needs_bins(family: Family) -> bool:
    """Return whether the family has no density, or no table of J."""
    return not (family.has_density and Model(family, 0, 2).is_indexed_by_tau)


def soft_likelihood(pair: Samples, family: Family, kappa: float = KAPPA) -> "AtPoints | OnBins":
    return (OnBins if pair.is_coarse or needs_bins(family) else AtPoints)(pair, family, kappa)


def row_weights(pair: Samples, family: Family, x: Array) -> Array:
    """Return the derivative of each row's `soft_log` in log c, at the coordinates (K,)."""
    c = soft_likelihood(pair, family).densities(x)
    return np.asarray(c / _root(c, KAPPA))


def losses_along_tau(
    pairs: Iterable[Samples], family: TauFamily, taus: Array, kappa: float = KAPPA
) -> Array:
    """Return the losses (B, m) of B pairs of columns, each at its own m values of τ."""

    def of_batch(batch: list[Samples], positions: list[int]) -> Array:
        at = taus.take(positions, axis=0)
        if batch[0].is_coarse:
            return OnBins(batch[0], family, kappa).values(at.T)[None]
        features = np.concatenate([_features(pair, family) for pair in batch], axis=1)
        shares = np.concatenate([pair.shares for pair in batch])
        means = _mean_soft_log(family, features, shares, at, kappa)
        return np.asarray(correction(family, at[..., None], kappa) - means)

    return np.array(list(in_batches(pairs, of_batch, _POINTS_AT_ONCE)))


def _mean_soft_log(
    family: TauFamily, features: Array, shares: Array, taus: Array, kappa: float
) -> Array:
    """Return the means (B, m) at taus (B, m), for features (F, B, n) and shares (B, n)."""
    theta, total = np.asarray(family.theta(taus))[..., None], np.zeros(taus.shape)
    for rows in blocks(shares.shape[1], _POINTS_AT_ONCE):
        c = np.exp(family.log_density(features[:, :, None, rows], theta))
        total += np.vecdot(soft_log(c, kappa), shares[:, None, rows])
    return total


def _points(pair: Samples) -> Array:
    """In a tail c has no bound, so one given uniform at exactly 0 could outweigh all others."""
    u, least = pair.points[:, 0], pair.n**-2
    return u if pair.is_ranked else np.clip(u, least, 1 - least)


def _features(pair: Samples, family: TauFamily) -> Array:
    return pair.remembered("features", family, lambda: family.features(_points(pair))[:, None])


@dataclass
class SoftLikelihood(Loss):
    kappa: float


class AtPoints(SoftLikelihood):
    """The loss of an untied pair, for a family that τ indexes."""

    def _slice(self, u: Array, x: Array) -> tuple[TauFamily, Array]:
        """Return the family of τ alone at the coordinates (K,), and its features at the points."""
        if profile := profile_of(self.family):
            return profile.slice_at(x[1]), profile.features(u, x[1])
        assert isinstance(self.family, TauFamily)
        return self.family, self.family.features(u)

    def densities(self, x: Array, u: Array | None = None) -> Array:
        """Return c at the rows, or at other points, for the coordinates (K,)."""
        family, features = self._slice(_points(self.sample) if u is None else u, x)
        return np.asarray(np.exp(family.log_density(features, family.theta(x[0]))))

    def values(self, x: Array) -> Array:
        if isinstance(self.family, TauFamily):
            return np.asarray(losses_along_tau([self.sample], self.family, x.T, self.kappa)[0])
        total, shares = correction(self.family, x, self.kappa), self.sample.shares
        for shared in np.unique(x[:, 1]):
            which = np.flatnonzero(x[:, 1] == shared)
            family, features = self._slice(_points(self.sample), x[which[0]])
            taus = x[None, which, 0]
            total[which] -= _mean_soft_log(family, features[:, None], shares, taus, self.kappa)[0]
        return total

    def influence(self, x: Array) -> Array:
        def loss(u: Array) -> Array:
            points = u[:, 0] if self.sample.is_ranked else None
            return -soft_log(self.densities(x, points), self.kappa)[None]

        return np.asarray(influence_on_mean(self.sample, loss)[0])


class OnBins(SoftLikelihood, BinnedLoss):
    """The loss of a pair's contingency table, for any family."""

    def coarser(self) -> Self:
        """Return the same loss on a table with a ninth of the bins, unless those are few."""
        columns, shares = (self.table.x, self.table.y), self.sample.shares[0]
        if min(len(bins.widths) for bins in columns) < _MANY_BINS:
            return self
        x, y = (Bins.of_steps(bins.of_row // 3, shares) for bins in columns)
        loss = copy(self)
        loss.table = Contingency.of_bins(x, y, shares)
        return loss

    def densities(self, x: Array) -> Array:
        """Return the mean of c over each row's bin, for the coordinates (K,)."""
        masses = masses_at(self.table, self.family, x[None])[0]
        return self.table.by_row(masses.clip(0) / self.table.areas)

    def of_masses(self, masses: Array) -> Array:
        table, c = self.table, masses / self.table.areas
        root = _root(c, self.kappa)
        bins = table.areas * (root - c) - table.shares * np.log((c + root) / 2)
        return np.asarray(bins.sum(axis=(-2, -1)))

    def _in_masses(self, c: Array) -> Array:
        return np.asarray((c - self.table.shares / self.table.areas) / _root(c, self.kappa) - 1)

    def gradients(self, masses: Array) -> tuple[Array, Array]:
        table, c = self.table, masses / self.table.areas
        in_masses = self._in_masses(c)
        # A row also widens its own two bins.
        in_areas = _root(c, self.kappa) - c - c * in_masses
        by_x, by_y = in_areas @ table.y.widths, table.x.widths @ in_areas
        return by_x[:, None] + by_y - soft_log(c, self.kappa), in_masses

    def quadratic(self, x: Array) -> Quadratic:
        """Take the curvature that the model expects, which needs only first differences."""
        steps = inward_steps(x, self.box)
        here, *moved = masses_at(self.table, self.family, np.vstack([x, x + np.diag(steps)]))
        slopes, c = (moved - here).reshape(len(x), -1) / steps[:, None], here / self.table.areas
        curvature = (slopes / (self.table.areas * _root(c, self.kappa)).ravel()) @ slopes.T
        gradient = slopes @ self._in_masses(c).ravel()
        return Quadratic(self.of_masses(here).item(), gradient, curvature)


@cache
def _square_rule() -> tuple[Array, Array]:
    """Return points (2, 1, m) and their masses, for an exchangeable function with a ridge on u = v.

    Along and across that diagonal, the normal scores of a uniform point are independent normals.
    """
    t, weights = gauss_legendre(96)
    along, across = np.linspace(-5, 5, 26)[:, None], 5 * t**2
    masses = (weights * t * np.exp(-(along**2 + across**2) / 2)).ravel()
    scores = np.array([along + across, along - across]).reshape(2, 1, -1) / np.sqrt(2)
    return ndtr(scores), masses / masses.sum()


@lru_cache(maxsize=128)
def _correction_terms(family: Family, kappa: float) -> Array:
    """Return J as a series in τ. With a second parameter, each slice has its own."""
    if profile := profile_of(family):
        return np.array([_correction_terms(held, kappa) for held in profile.slices])
    assert isinstance(family, TauFamily)
    series, (u, masses) = tau_series(family), _square_rule()
    theta = np.asarray(family.theta(np.abs(series.nodes)))  # Mirroring leaves J as it is.
    c = np.exp(family.log_density(family.features(u), theta[:, None]))
    return np.asarray((np.hypot(c, kappa) - c) @ masses @ series.from_values)


def correction(family: Family, x: Array, kappa: float = KAPPA) -> Array:
    """Return J (...) at the coordinates (..., K)."""
    terms = _correction_terms(family, kappa)
    if profile := profile_of(family):
        terms = profile.interpolation(x[..., 1]) @ terms
    return tau_series(family).evaluate(terms, x[..., 0])
