"""The Frank family: C(u) = -log(1 - z)/θ, with z = Π (1 - exp(-θuⱼ)) / (1 - exp(-θ))^(d-1)."""

from functools import cache
from types import MappingProxyType

import numpy as np
from scipy.special import expit, spence

from copula_mmd.families.frailty import log_frailty_ratio
from copula_mmd.families.tau_family import TauFamily
from copula_mmd.numerics import TINY, Array, Inverse, Real, inside, log_rise, ordered

# Every formula has its limit at θ = 0, and reaches it to rounding at this θ.
_INDEPENDENT = 1e-20


def _rise(x: Real) -> Array:
    return np.asarray(-np.expm1(-x))


def _log_expm1(x: Real) -> Array:
    return np.asarray(x + np.log(np.maximum(_rise(x), TINY)))


def _mirror(v: Real, theta: Real) -> Array:
    """A negative θ is the positive one with the last coordinate mirrored."""
    return np.where(np.less(theta, 0), 1 - v, v)


def _z_and_log_complement(u: Array, theta: Real) -> tuple[Array, Array]:
    """z and log(1 - z) for increasing u and θ > 0. 1 - z telescopes into positive terms."""
    z, rest, whole = _rise(theta * u[0]), 0.0, _rise(theta)
    for u_j in u[1:]:
        rest = rest + z * np.exp(theta * (u[0] - u_j)) * (_rise(theta * (1 - u_j)) / whole)
        z = z * (_rise(theta * u_j) / whole)
    return z, np.log(1 + rest) - theta * u[0]


@cache
def eulerian_numbers(order: int) -> list[float]:
    """Coefficients of the polynomial A with Li₋ₙ(z) = z A(z) / (1 - z)ⁿ⁺¹, n = `order`."""
    a = [1.0]
    for n in range(2, order + 1):
        pairs = enumerate(zip([0.0, *a], [*a, 0.0], strict=True))
        a = [(n - k) * lower + (k + 1) * same for k, (lower, same) in pairs]
    return a


def _tau(theta: Array) -> Array:
    """1 - 4/θ + 4/θ² ∫₀^θ t/(eᵗ - 1) dt for θ ≥ 0; a series where that cancels."""
    t, s = np.maximum(theta, 0.2), np.minimum(theta, 0.2)
    debye = np.pi**2 / 6 + t * np.log(_rise(t)) - spence(_rise(t))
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
        t = np.maximum(np.abs(theta), _INDEPENDENT)
        z, log_complement = _z_and_log_complement(ordered(u), t)
        positive = -np.where(z < 0.5, np.log1p(-np.minimum(z, 0.5)), log_complement) / t
        if np.all(np.greater_equal(theta, 0)):
            return np.asarray(positive)
        # Mirroring would subtract, and lose the small values.
        negative = np.logaddexp(0, _log_expm1(t * u[0]) + _log_expm1(t * u[1]) - _log_expm1(t)) / t
        return np.where(np.less(theta, 0), negative, positive)

    def log_density(self, features: Array, theta: Real) -> Real:
        d, t = len(features), np.maximum(np.abs(theta), _INDEPENDENT)
        if d == 2:  # The general formula, with fewer passes over the data.
            first, second = features[0], _mirror(features[1], theta)
            high, gap = np.maximum(first, second), -t * np.abs(first - second)
            denominator = np.expm1(-t * high) + np.exp(gap) * np.expm1(t * (high - 1))
            return np.asarray(gap - np.log(denominator**2 / (t * _rise(t))))
        u = ordered(features)
        z, log_complement = _z_and_log_complement(u, t)
        polynomial = np.log(np.polyval(eulerian_numbers(d - 1), z))
        constant = (d - 1) * np.log(t / _rise(t))
        return np.asarray(constant + polynomial - d * log_complement - t * u.sum(axis=0))

    def h1(self, u: Array, v: Array, theta: Real) -> Real:
        t, u = np.maximum(np.abs(theta), _INDEPENDENT), _mirror(u, theta)
        return np.asarray(expit(_log_expm1(t * v) - _log_expm1(t * (1 - v)) + t * (1 - v - u)))

    def h1_inverse(self, u: Array, w: Array, theta: Real) -> Real:
        t, u = np.maximum(np.abs(theta), _INDEPENDENT), _mirror(u, theta)
        log_odds = np.log(w) - np.log1p(-w) + t * u
        log_ratio = np.log(_rise(t)) + log_odds - np.logaddexp(0, log_odds - t)
        return np.asarray(np.logaddexp(0, log_ratio) / t)

    def sample(self, rng: np.random.Generator, n: int, d: int, theta: float) -> Array:
        """For d > 2, Uⱼ = ψ(Eⱼ/V) with V logarithmic: geometric, of success rate exp(-θW)."""
        if d == 2:
            return super().sample(rng, n, d, theta)
        theta = max(theta, _INDEPENDENT)
        log_t = log_frailty_ratio(rng, -theta * inside(rng.random(n)), d)
        z = _rise(theta) * np.exp(-np.exp(log_t))
        log_complement = np.logaddexp(log_rise(log_t), -theta - np.exp(log_t))
        return np.asarray(-np.where(z < 0.5, np.log1p(-np.minimum(z, 0.5)), log_complement) / theta)
