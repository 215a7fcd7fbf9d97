"""The BB1 family: Archimedean with φ(u) = (u^(-θ) - 1)^δ, for θ ≥ 0 and δ ≥ 1.

It is Clayton at δ = 1 and Gumbel at θ = 0. The coordinates are those two families' τ.
"""

from types import MappingProxyType

import numpy as np

from copula_mmd.families.archimedean import INDEPENDENT, ArchimedeanFamily
from copula_mmd.families.family import STRONGEST
from copula_mmd.numerics import Array, Real, log1p_exp, log_add, log_expm1, log_log1p, log_of, stack


class BB1Family(ArchimedeanFamily):
    """Below, w = t^(1/δ), so that ψ(t) = (1 + w)^(-1/θ)."""

    name = "bb1"
    parameters = MappingProxyType({"theta": (0, np.inf), "delta": (1, np.inf)})
    search = ((0, STRONGEST), (0, STRONGEST))

    def at(self, x: Array) -> tuple[Real, Real]:
        return 2 * x[0] / (1 - x[0]), 1 / (1 - x[1])

    def coordinates(self, theta: Real, delta: Real) -> Array:
        return stack(theta / (theta + 2), 1 - 1 / delta)

    def tau(self, theta: Real, delta: Real) -> Real:
        return 1 - 2 / (delta * (theta + 2))

    def tail_dependence(self, theta: Real, delta: Real) -> tuple[Real, Real]:
        lower = 2 ** (-1 / (np.maximum(theta, INDEPENDENT) * delta))
        return lower, 2 - 2 ** (1 / delta) + 0 * theta

    def features_from_logs(self, log_u: Array) -> Array:
        return np.asarray(np.log(-log_u))

    def generator(self, feature: Array, theta: Real, delta: Real) -> tuple[Array, Array]:
        theta = np.maximum(theta, INDEPENDENT)
        log_w = log_expm1(np.log(theta) + feature)
        log_slope = np.log(theta * delta) + (delta - 1) * log_w + (theta + 1) * np.exp(feature)
        return delta * log_w, log_slope

    def inverse(self, log_t: Array, theta: Real, delta: Real) -> Array:
        return np.asarray(np.exp(-log1p_exp(log_t / delta) / np.maximum(theta, INDEPENDENT)))

    def log_curvature(self, log_t: Array, theta: Real, delta: Real) -> Array:
        """ψ'' = (1 + w)^(-2 - 1/θ) w ((δ + 1/θ) w + δ - 1) / (θ δ² t²)."""
        theta, log_w = np.maximum(theta, INDEPENDENT), log_t / delta
        linear = log_add(np.log(delta + 1 / theta) + log_w, log_of(delta - 1))
        power = -(2 + 1 / theta) * log1p_exp(log_w)
        return np.asarray(power + log_w + linear - np.log(theta * delta**2) - 2 * log_t)

    def log_h1(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> Real:
        """h = (1 + (eʳ - 1) w/(1 + w))^(-1 - 1/θ) e^((1 - δ)r), where v multiplies w by eʳ."""
        theta = np.maximum(theta, INDEPENDENT)
        log_w, other = (log_expm1(np.log(theta) + np.log(-x)) for x in (log_u, log_v))
        log_r = log_log1p(delta * (other - log_w)) - np.log(delta)
        loglog_base = log_log1p(log_expm1(log_r) - log1p_exp(-log_w))
        return np.asarray(-np.exp(np.log1p(1 / theta) + loglog_base) - (delta - 1) * np.exp(log_r))
