"""The Tawn family: C = exp(-ℓ), with ℓ = (1 - ψ₁)x + (1 - ψ₂)y + z and z^θ = (ψ₁x)^θ + (ψ₂y)^θ.

Here x = -log u and y = -log v, θ ≥ 1, and each ψ lies in [0, 1]. It is Gumbel at ψ₁ = ψ₂ = 1, and
exchangeable only where ψ₁ = ψ₂.
"""

from types import MappingProxyType

import numpy as np

from copula_mmd.families.family import STRONGEST
from copula_mmd.families.gumbel import GumbelFamily
from copula_mmd.families.logs import LogFamily, positive, rise
from copula_mmd.numerics import (
    TINY,
    Array,
    Real,
    inside,
    log1p_exp,
    log_add,
    log_of,
    stack,
    tanh_sinh,
)


def _log(psi: Real) -> Real:
    return np.log(positive(psi, TINY))


def _log_z(log_a: Real, log_b: Real, theta: Real) -> Array:
    """Return log z from a = ψ₁x and b = ψ₂y."""
    return np.asarray(log_add(theta * log_a, theta * log_b) / theta)


def _log_slope(log_share: Array, theta: Real, psi: Real) -> Array:
    """Return log ∂ℓ/∂x = log(1 - ψ₁ + ψ₁ (a/z)^(θ - 1)), from log(a/z)."""
    return log_add(log_of(1 - psi), _log(psi) + (theta - 1) * log_share)


class TawnFamily(LogFamily):
    name = "tawn"
    parameters = MappingProxyType({"theta": (1, np.inf), "psi1": (0, 1), "psi2": (0, 1)})
    search = ((0, STRONGEST), (0, 1), (0, 1))

    def at(self, x: Array) -> tuple[Real, Real, Real]:
        return 1 / (1 - x[0]), x[1], x[2]

    def coordinates(self, theta: Real, psi1: Real, psi2: Real) -> Array:
        return stack(1 - 1 / theta, psi1, psi2)

    def tau(self, theta: Real, psi1: Real, psi2: Real) -> Real:
        """Return (1 - 1/θ) ∫ z/ℓ dw over w = (a/z)^θ, which is smooth however large θ is."""
        w, weights = tanh_sinh(121)
        alpha, first, second = stack(1 / theta, psi1, psi2)[..., None]
        both = first * second
        scaled_l = both + (second - both) * w**alpha + (first - both) * w[::-1] ** alpha
        return np.asarray(((1 - alpha) * both / np.maximum(scaled_l, TINY) * weights).sum(axis=-1))

    def tail_dependence(self, theta: Real, psi1: Real, psi2: Real) -> tuple[Real, Real]:
        upper = np.maximum(psi1 + psi2 - np.exp(_log_z(_log(psi1), _log(psi2), theta)), 0)
        return 0 * upper, upper

    def transposed(self, theta: Real, psi1: Real, psi2: Real) -> tuple[Real, Real, Real]:
        return theta, psi2, psi1

    def features_of_logs(self, logs: Array) -> Array:
        return np.asarray(np.log(-logs))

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

    def _steps(
        self, log_u: Array, log_v: Array, theta: Real, psi1: Real, psi2: Real
    ) -> tuple[Array, Array]:
        """Return r = log(z/a), and log(u/C) = z - a + (1 - ψ₂)y."""
        log_a, log_b = _log(psi1) + np.log(-log_u), _log(psi2) + np.log(-log_v)
        r = log1p_exp(theta * (log_b - log_a)) / theta
        return r, np.exp(log_a + r) * rise(r) - (1 - psi2) * log_v

    def log_h1(self, log_u: Array, log_v: Array, theta: Real, psi1: Real, psi2: Real) -> Array:
        """h = (C/u) ∂ₓℓ. Both ∂ₓℓ and 1 - ∂ₓℓ are sums of positive terms."""
        r, step = self._steps(log_u, log_v, theta, psi1, psi2)
        power = (1 - theta) * r
        slope, rest = 1 - psi1 + psi1 * np.exp(power), -psi1 * np.expm1(power)
        return np.asarray(-step - np.log1p(rest / np.maximum(slope, TINY)))

    def quadrant(self, log_u: Array, log_v: Array, *p: Real) -> Array:
        return np.asarray(np.exp(log_u) * rise(self._steps(log_u, log_v, *p)[1]))

    def sample(
        self, rng: np.random.Generator, n: int, d: int, theta: float, psi1: float, psi2: float
    ) -> Array:
        """Draw -log Uⱼ = min(Xⱼ/ψⱼ, Eⱼ/(1 - ψⱼ)), with exp(-X) from Gumbel and E exponential."""
        psi = np.array([[psi1], [psi2]])
        joint = -np.log(inside(GumbelFamily().sample(rng, n, 2, theta))) / np.maximum(psi, TINY)
        alone = rng.standard_exponential((2, n)) / np.maximum(1 - psi, TINY)
        return np.asarray(np.exp(-np.minimum(joint, alone)))
