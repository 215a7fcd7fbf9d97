"""The Frank family: C(u) = -log(1 - z)/θ, with z = Π (1 - exp(-θuⱼ)) / (1 - exp(-θ))^(d-1)."""

from functools import cache
from types import MappingProxyType

import numpy as np
from scipy.special import expit, spence

from copula_mmd.families.family import TauFamily
from copula_mmd.families.joe import log_geometric_ratio
from copula_mmd.families.logs import INDEPENDENT, rise
from copula_mmd.numerics import (
    TINY,
    Array,
    Inverse,
    Real,
    inside,
    log1p_exp,
    log_hazard,
    log_rise,
    ordered,
)


def _log_expm1(x: Real) -> Array:
    return np.asarray(x + np.log(np.maximum(rise(x), TINY)))


def _mirror(v: Array, theta: Real) -> Array:
    """Return 1 - v where θ < 0. Such a member is the positive one with a coordinate mirrored."""
    is_negative = np.less(theta, 0)
    return np.where(is_negative, 1 - v, v) if is_negative.any() else v


def _density_parts(u: Array, theta: Real) -> tuple[Array, Array, Array]:
    """Return g, eᵍ and D with c = eᵍ/D: the general formula at d = 2, in fewer passes."""
    first, second, t = u[0], _mirror(u[1], theta), np.maximum(np.abs(theta), INDEPENDENT)
    high, gap = -t * np.maximum(first, second), -t * np.abs(first - second)
    decay = np.exp(gap)
    root = np.expm1(high) + decay * np.expm1(-t - high)
    return gap, decay, root**2 / (t * rise(t))


def _z_and_log_complement(u: Array, theta: Real) -> tuple[Array, Array]:
    """Return z and log(1 - z) for increasing u and θ > 0, by sums of positive terms."""
    z, rest, whole = rise(theta * u[0]), 0.0, rise(theta)
    for u_j in u[1:]:
        rest = rest + z * np.exp(theta * (u[0] - u_j)) * (rise(theta * (1 - u_j)) / whole)
        z = z * (rise(theta * u_j) / whole)
    return z, np.log(1 + rest) - theta * u[0]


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
        t = np.maximum(np.abs(theta), INDEPENDENT)
        is_negative = np.less(theta, 0)
        positive: Real = 0.0
        if not is_negative.all():
            z, log_complement = _z_and_log_complement(ordered(u), t)
            positive = np.where(z < 0.5, np.log1p(-np.minimum(z, 0.5)), log_complement) / -t
        if not is_negative.any():
            return positive
        # Mirroring would subtract, and lose the small values.
        negative = log1p_exp(_log_expm1(t * u[0]) + _log_expm1(t * u[1]) - _log_expm1(t)) / t
        return np.where(is_negative, negative, positive)

    def density(self, u: Array, theta: Real) -> Real:
        if len(u) > 2:
            return super().density(u, theta)
        _, decay, denominator = _density_parts(u, theta)
        return np.asarray(decay / denominator)

    def log_density(self, features: Array, theta: Real) -> Real:
        if len(features) == 2:
            gap, _, denominator = _density_parts(features, theta)
            return np.asarray(gap - np.log(denominator))
        d, t = len(features), np.maximum(np.abs(theta), INDEPENDENT)
        u = ordered(features)
        z, log_complement = _z_and_log_complement(u, t)
        polynomial = np.log(np.polyval(eulerian_numbers(d - 1), z))
        constant = (d - 1) * np.log(t / rise(t))
        return np.asarray(constant + polynomial - d * log_complement - t * u.sum(axis=0))

    def h1(self, u: Array, v: Array, theta: Real) -> Real:
        t, u = np.maximum(np.abs(theta), INDEPENDENT), _mirror(u, theta)
        return np.asarray(expit(_log_expm1(t * v) - _log_expm1(t * (1 - v)) + t * (1 - v - u)))

    def h1_inverse(self, u: Array, w: Array, theta: Real) -> Real:
        t, u = np.maximum(np.abs(theta), INDEPENDENT), _mirror(u, theta)
        log_odds = np.log(w) - np.log1p(-w) + t * u
        log_ratio = np.log(rise(t)) + log_odds - log1p_exp(log_odds - t)
        return np.asarray(log1p_exp(log_ratio) / t)

    def sample(self, rng: np.random.Generator, n: int, d: int, theta: float) -> Array:
        """For d > 2, Uⱼ = ψ(Eⱼ/V) with V logarithmic: geometric, of success rate exp(-θW)."""
        if d == 2:
            return super().sample(rng, n, d, theta)
        theta = max(theta, INDEPENDENT)
        log_t = log_geometric_ratio(rng, log_hazard(-theta * inside(rng.random(n))), d)
        z = rise(theta) * np.exp(-np.exp(log_t))
        log_complement = np.logaddexp(log_rise(log_t), -theta - np.exp(log_t))
        return np.asarray(-np.where(z < 0.5, np.log1p(-np.minimum(z, 0.5)), log_complement) / theta)
