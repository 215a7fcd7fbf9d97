"""A likelihood that no single row can move far: asinh(c/κ) stands in for log c.

    loss(τ) = J(τ) - mean asinh(c_τ(Uᵢ)/κ),      J(τ) = ∫ (√(c_τ² + κ²) - c_τ) du.

Its slope is the likelihood's with row i weighted by c/√(c² + κ²), which is 1 where the model is
dense and 0 where it is empty. J' is the mean of that weighted score under the model, so the true
τ is still the minimum. With ties, c is the mean density over each cell of the data's bins.
"""

from functools import cache, lru_cache

import numpy as np
from scipy.special import ndtr

from copula_mmd.data.samples import Samples
from copula_mmd.families import TauFamily
from copula_mmd.methods.losses import BinnedLoss, masses_at
from copula_mmd.methods.search import Objective, minimise
from copula_mmd.mmd.tables import tau_series
from copula_mmd.numerics import Array, blocks, gauss_legendre

KAPPA = 0.2
"""The density below which a row loses weight, in proportion. Independence has density 1."""

_POINTS_AT_ONCE = 2**13
_STRIDE = 0.1


def density(family: TauFamily, features: Array, tau: Array) -> Array:
    """c (k, n) at each τ (k,)."""
    return np.asarray(np.exp(family.log_density(features, np.asarray(family.theta(tau))[:, None])))


def row_densities(family: TauFamily, samples: Samples, tau: Array) -> Array:
    """c (R, n) at each replicate's rows and τ."""
    if not samples.is_coarse:
        return density(family, family.features(samples.points), tau)
    tables = (sample.contingency for sample in samples.each())
    return np.array(
        [
            table.by_row(masses_at(table, family, tau[[r], None])[0].clip(0) / table.areas)
            for r, table in enumerate(tables)
        ]
    )


def soft_log(c: Array) -> Array:
    """log c where c ≫ κ, but never under log(κ/2)."""
    return np.asarray(np.arcsinh(c / KAPPA) + np.log(KAPPA / 2))


def row_weights(c: Array) -> Array:
    """The derivative of `soft_log` in log c."""
    return np.asarray(c / np.hypot(c, KAPPA))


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
def _correction_terms(family: TauFamily) -> Array:
    series, (u, masses) = tau_series(family), _square_rule()
    c = density(family, family.features(u), np.abs(series.nodes))  # Mirroring leaves J as it is.
    return np.asarray((np.hypot(c, KAPPA) - c) @ masses @ series.from_values)


def correction(family: TauFamily, tau: Array, order: int = 0) -> Array:
    """J, or a derivative of it."""
    return tau_series(family).evaluate(_correction_terms(family), tau, order)


class BinnedSoftLikelihood(BinnedLoss):
    def of_masses(self, masses: Array) -> Array:
        table, c = self.table, masses / self.table.areas
        cells = table.areas * (np.hypot(c, KAPPA) - c) - table.shares * soft_log(c)
        return np.asarray(cells.sum(axis=(-2, -1)))

    def gradients(self, masses: Array) -> tuple[Array, Array]:
        table, c = self.table, masses / self.table.areas
        in_masses = (c - table.shares / table.areas) / np.hypot(c, KAPPA) - 1
        # A row also widens its own two bins.
        in_areas = np.hypot(c, KAPPA) - c - c * in_masses
        by_x, by_y = in_areas @ table.y.widths, table.x.widths @ in_areas
        return by_x[:, None] + by_y - soft_log(c), in_masses


def _downhill(loss: Objective, start: Array, limits: tuple[float, float]) -> Array:
    """Brackets (2, R) of the first minimum that strides in atanh τ meet on their way down."""
    z, live = np.arctanh(start), np.arange(len(start))
    strides = np.array([[0], [-_STRIDE], [_STRIDE]])
    while len(live):
        trials = np.clip(z[live] + strides, *np.arctanh(limits))
        best = loss(np.tile(live, 3), np.tanh(trials).ravel()).reshape(3, -1).argmin(axis=0)
        z[live] = best.choose(trials)
        live = live[best > 0]
    return np.asarray(np.clip(np.tanh(z + strides[1:]), *limits))


def best_tau(
    family: TauFamily, samples: Samples, start: Array, limits: tuple[float, float]
) -> tuple[Array, Array]:
    """The minimiser downhill from `start`, and the loss there.

    The global one will not do. Small samples put rows exactly on the diagonal, where c grows
    without bound as τ nears 1, while the loss of all the other rows is bounded.
    """
    if samples.is_coarse:
        minima = [BinnedSoftLikelihood(x, family).least_over_tau(limits) for x in samples.each()]
        tau, least = np.transpose(minima)
        return tau, least
    features, shares, n = family.features(samples.points), samples.shares, samples.n

    def loss(which: Array, tau: Array) -> Array:
        total = correction(family, tau)
        for part in blocks(len(which), _POINTS_AT_ONCE // n):
            for rows in blocks(n, _POINTS_AT_ONCE):
                c = density(family, features[:, which[part], rows], tau[part])
                total[part] -= (shares[which[part], rows] * soft_log(c)).sum(axis=-1)
        return total

    low, high = _downhill(loss, start, limits)

    def between(which: Array | slice, x: Array) -> Array:
        return np.asarray((1 - x) * low[which] + x * high[which])

    x, least = minimise(lambda r, x: loss(r, between(r, x)), len(start), np.linspace(0, 1, 3))
    return between(slice(None), x), least
