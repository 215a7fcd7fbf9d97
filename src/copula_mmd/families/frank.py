"""The Frank family: C(u) = -log(1 - z)/θ, with z = Π (1 - exp(-θuⱼ)) / (1 - exp(-θ))^(d-1)."""

from functools import cache
from types import MappingProxyType

import numpy as np
from scipy.special import spence

from copula_mmd.families.family import LARGEST_LOG_DENSITY, TauFamily
from copula_mmd.families.joe import log_geometric_ratio
from copula_mmd.families.logs import positive, rise
from copula_mmd.numerics import (
    Array,
    Inverse,
    Real,
    inside,
    log1p_exp,
    log_hazard,
    log_of,
    log_rise,
    ordered,
)


def _mirror(v: Array, theta: Real) -> Array:
    """Return 1 - v where θ < 0. Such a member is the positive one with a coordinate mirrored."""
    return np.where(theta < 0, 1 - v, v) if np.count_nonzero(theta < 0) else v


def _density_parts(u: Array, theta: Real) -> tuple[Array, Array, Array]:
    """Return g, eᵍ and D with c = eᵍ/D: the general formula at d = 2, in fewer passes."""
    first, second, t = u[0], _mirror(u[1], theta), positive(np.abs(theta))
    high, gap = -t * np.maximum(first, second), -t * np.abs(first - second)
    decay = np.exp(gap)
    root = np.expm1(high) + decay * np.expm1(-t - high)
    return gap, decay, root**2 / (t * rise(t))


def _z_and_log_complement(u: Array, theta: Real) -> tuple[Array, Array]:
    """Return z and log(1 - z) for increasing u and θ > 0, by sums of positive terms."""
    z, rest, whole = np.expm1(-theta * u[0]), 1.0, np.expm1(-theta)
    for j in range(1, len(u)):
        rest = rest - z * np.exp(theta * (u[0] - u[j])) * (np.expm1(theta * (u[j] - 1)) / whole)
        z = z * (np.expm1(-theta * u[j]) / whole)
    return -z, np.log(rest) - theta * u[0]


@cache
def eulerian_numbers(order: int) -> list[float]:
    """Return the coefficients of A, where Li₋ₙ(z) = z A(z) / (1 - z)ⁿ⁺¹ for n = `order`."""
    a = [1.0]
    for n in range(2, order + 1):
        pairs = enumerate(zip([0.0, *a], [*a, 0.0], strict=True))
        a = [(n - k) * lower + (k + 1) * same for k, (lower, same) in pairs]
    return a


def _tau(theta: Array) -> Array:
    """Return 1 - 4/θ + 4/θ² ∫₀^θ t/(eᵗ - 1) dt for θ ≥ 0; a series where that cancels."""
    t, s = np.maximum(theta, 0.2), np.minimum(theta, 0.2)
    debye = np.pi**2 / 6 + t * np.log(rise(t)) - spence(rise(t))
    series = s * np.polyval([-1 / 2721600, 1 / 52920, -1 / 900, 1 / 9], s**2)
    return np.where(theta < 0.2, series, 1 - 4 / t + 4 * debye / t**2)


_theta = Inverse(_tau, np.append(0, np.geomspace(1e-2, 1e10, 2000)))


class FrankFamily(TauFamily):
    name = "frank"
    parameters = MappingProxyType({"theta": (-np.inf, np.inf)})
    two_sided = True
    multivariate = True

    def tau(self, theta: Real) -> Real:
        return np.copysign(_tau(np.abs(theta)), theta)

    def theta(self, tau: Real) -> Real:
        return np.copysign(_theta(np.abs(tau)), tau)

    def cdf(self, u: Array, theta: Real) -> Real:
        t, negatives = positive(np.abs(theta)), np.count_nonzero(theta < 0)
        values: Real = 0.0
        if negatives < np.size(theta):
            z, log_complement = _z_and_log_complement(ordered(u), t)
            values = np.where(z < 0.5, np.log1p(-np.minimum(z, 0.5)), log_complement) / -t
        if negatives:  # Mirroring would subtract, and lose the small values.
            z = np.expm1(-t * u[0]) * (np.expm1(-t * u[1]) / rise(t))
            values = np.where(theta < 0, log1p_exp(log_of(z) + t * (u[0] + u[1] - 1)) / t, values)
        return values

    def density(self, u: Array, theta: Real) -> Real:
        _, decay, denominator = _density_parts(u, theta)
        return np.asarray(decay / denominator)

    def log_density(self, features: Array, theta: Real) -> Real:
        if len(features) == 2:
            gap, _, denominator = _density_parts(features, theta)
            return np.asarray(gap - np.log(denominator))
        d, t = len(features), positive(np.abs(theta))
        u = ordered(features)
        z, log_complement = _z_and_log_complement(u, t)
        polynomial = np.log(np.polyval(eulerian_numbers(d - 1), z))
        constant = (d - 1) * np.log(t / rise(t))
        return np.asarray(constant + polynomial - d * log_complement - t * u.sum(axis=0))

    def h1(self, u: Array, v: Array, theta: Real) -> Real:
        """The odds against are exp(θ(u - v)) (1 - exp(-θ(1 - v)))/(1 - exp(-θv))."""
        t, u = positive(np.abs(theta)), _mirror(u, theta)
        below, above = np.expm1(-t * v), np.expm1(t * (v - 1))
        tilt = np.exp(np.minimum(t * (u - v), LARGEST_LOG_DENSITY))
        return np.asarray(below / (below + tilt * above))

    def h1_inverse(self, u: Array, w: Array, theta: Real) -> Real:
        t, u = positive(np.abs(theta)), _mirror(u, theta)
        log_odds = np.log(w) - np.log1p(-w) + t * u
        log_ratio = np.log(rise(t)) + log_odds - log1p_exp(log_odds - t)
        return np.asarray(np.minimum(log1p_exp(log_ratio) / t, 1.0))

    def sample(self, rng: np.random.Generator, n: int, d: int, theta: float) -> Array:
        """For d > 2, Uⱼ = ψ(Eⱼ/V) with V logarithmic: geometric, of success rate exp(-θW)."""
        if d == 2:
            return super().sample(rng, n, d, theta)
        theta = float(positive(theta))
        log_t = log_geometric_ratio(rng, log_hazard(-theta * inside(rng.random(n))), d)
        z = rise(theta) * np.exp(-np.exp(log_t))
        log_complement = np.logaddexp(log_rise(log_t), -theta - np.exp(log_t))
        return np.asarray(-np.where(z < 0.5, np.log1p(-np.minimum(z, 0.5)), log_complement) / theta)
