"""The Tawn family: C = exp(-ℓ), with ℓ = (1 - ψ₁)x + (1 - ψ₂)y + z and z^θ = (ψ₁x)^θ + (ψ₂y)^θ.

Here x = -log u and y = -log v, θ ≥ 1, and each ψ lies in [0, 1]. It is Gumbel at ψ₁ = ψ₂ = 1, and
exchangeable only where ψ₁ = ψ₂.
"""

from types import MappingProxyType

import numpy as np

from copula_mmd.families.family import STRONGEST, Family
from copula_mmd.families.gumbel import GumbelFamily
from copula_mmd.numerics import (
    TINY,
    Array,
    Real,
    inside,
    log_add,
    log_expm1,
    log_log1p,
    log_of,
    stack,
    tanh_sinh,
)


def _log(psi: Real) -> Array:
    return np.asarray(np.log(np.maximum(psi, TINY)))


def _log_z(log_a: Real, log_b: Real, theta: Real) -> Array:
    """log z from a = ψ₁x and b = ψ₂y."""
    return np.asarray(log_add(theta * log_a, theta * log_b) / theta)


def _log_slope(log_share: Array, theta: Real, psi: Real) -> Array:
    """log ∂ℓ/∂x = log(1 - ψ₁ + ψ₁ (a/z)^(θ - 1)), from log(a/z)."""
    return log_add(log_of(1 - psi), _log(psi) + (theta - 1) * log_share)


class TawnFamily(Family):
    name = "tawn"
    parameters = MappingProxyType({"theta": (1, np.inf), "psi1": (0, 1), "psi2": (0, 1)})
    search = ((0, STRONGEST), (0, 1), (0, 1))

    def at(self, x: Array) -> tuple[Real, Real, Real]:
        return 1 / (1 - x[0]), x[1], x[2]

    def coordinates(self, theta: Real, psi1: Real, psi2: Real) -> Array:
        return stack(1 - 1 / theta, psi1, psi2)

    def tau(self, theta: Real, psi1: Real, psi2: Real) -> Real:
        """(1 - 1/θ) ∫ z/ℓ dw over w = (a/z)^θ from 0 to 1, which is smooth however large θ is."""
        w, weights = tanh_sinh(121)
        alpha, first, second = stack(1 / theta, psi1, psi2)[..., None]
        both = first * second
        scaled_l = both + (second - both) * w**alpha + (first - both) * w[::-1] ** alpha
        return np.asarray(((1 - alpha) * both / np.maximum(scaled_l, TINY) * weights).sum(axis=-1))

    def tail_dependence(self, theta: Real, psi1: Real, psi2: Real) -> tuple[Real, Real]:
        upper = np.maximum(psi1 + psi2 - np.exp(_log_z(_log(psi1), _log(psi2), theta)), 0)
        return 0 * upper, upper

    def features(self, u: Array) -> Array:
        return self.features_from_logs(np.log(u))

    def features_from_logs(self, log_u: Array) -> Array:
        return np.asarray(np.log(-log_u))

    def cdf(self, u: Array, theta: Real, psi1: Real, psi2: Real) -> Real:
        return self.pair_cdf(u[0], u[1], theta, psi1, psi2)

    def pair_cdf(self, u: Array, v: Array, theta: Real, psi1: Real, psi2: Real) -> Real:
        x, y = -np.log(u), -np.log(v)
        z = np.exp(_log_z(_log(psi1) + np.log(x), _log(psi2) + np.log(y), theta))
        return np.asarray(np.exp((psi1 - 1) * x + (psi2 - 1) * y - z))

    def log_density(self, features: Array, theta: Real, psi1: Real, psi2: Real) -> Real:
        """c = exp(a + b - z) (∂ₓℓ ∂ᵧℓ + (θ - 1) ψ₁ψ₂ (ab/z²)^(θ - 1)/z)."""
        log_a, log_b = _log(psi1) + features[0], _log(psi2) + features[1]
        log_z = _log_z(log_a, log_b, theta)
        first, second = log_a - log_z, log_b - log_z
        slopes = _log_slope(first, theta, psi1) + _log_slope(second, theta, psi2)
        constant = log_of(theta - 1) + _log(psi1) + _log(psi2)
        mixed = constant + (theta - 1) * (first + second) - log_z
        return np.asarray(np.exp(log_a) + np.exp(log_b) - np.exp(log_z) + log_add(slopes, mixed))

    def log_h1(self, log_u: Array, log_v: Array, theta: Real, psi1: Real, psi2: Real) -> Real:
        """h = exp(a - z - (1 - ψ₂)y) ∂ₓℓ, with z = a eʳ."""
        log_a, log_b = _log(psi1) + np.log(-log_u), _log(psi2) + np.log(-log_v)
        log_r = log_log1p(theta * (log_b - log_a)) - np.log(theta)
        r = np.exp(log_r)
        drop = -psi1 * np.expm1((1 - theta) * r)  # 1 - ∂ₓℓ
        if_small = np.log1p(-np.minimum(drop, 0.5))
        log_slope = np.where(drop < 0.5, if_small, _log_slope(-r, theta, psi1))
        return np.asarray((1 - psi2) * log_v - np.exp(log_a + log_expm1(log_r)) + log_slope)

    def log_h2(self, log_u: Array, log_v: Array, theta: Real, psi1: Real, psi2: Real) -> Real:
        return self.log_h1(log_v, log_u, theta, psi2, psi1)

    def h1(self, u: Array, v: Array, theta: Real, psi1: Real, psi2: Real) -> Real:
        return np.exp(self.log_h1(np.log(u), np.log(v), theta, psi1, psi2))

    def h2(self, u: Array, v: Array, theta: Real, psi1: Real, psi2: Real) -> Real:
        return self.h1(v, u, theta, psi2, psi1)

    def sample(
        self, rng: np.random.Generator, n: int, d: int, theta: float, psi1: float, psi2: float
    ) -> Array:
        """Each -log U is the lesser of Gumbel's over ψ and an independent one over 1 - ψ."""
        psi = np.array([[psi1], [psi2]])
        joint = -np.log(inside(GumbelFamily().sample(rng, n, 2, theta))) / np.maximum(psi, TINY)
        alone = rng.standard_exponential((2, n)) / np.maximum(1 - psi, TINY)
        return np.asarray(np.exp(-np.minimum(joint, alone)))
