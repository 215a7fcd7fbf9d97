"""The BB6 family: Archimedean with φ(u) = (-log(1 - (1 - u)^θ))^δ, for θ ≥ 1 and δ ≥ 1.

It is Joe at δ = 1 and Gumbel at θ = 1. The coordinates are near those two families' τ.
"""

from types import MappingProxyType

import numpy as np

from copula_mmd.families.family import STRONGEST
from copula_mmd.families.joe_distortion import JoeDistortion
from copula_mmd.numerics import Array, Real, log_add, log_expm1, log_log1p, log_of, stack


class BB6Family(JoeDistortion):
    """The inner copula is Gumbel's: s = t^(1/δ)."""

    name = "bb6"
    parameters = MappingProxyType({"theta": (1, np.inf), "delta": (1, np.inf)})
    search = ((0, STRONGEST), (0, STRONGEST))

    def at(self, x: Array) -> tuple[Real, Real]:
        return (1 + x[0]) / (1 - x[0]), 1 / (1 - x[1])

    def coordinates(self, theta: Real, delta: Real) -> Array:
        return stack((theta - 1) / (theta + 1), 1 - 1 / delta)

    def tail_dependence(self, theta: Real, delta: Real) -> tuple[Real, Real]:
        upper = 2 - 2 ** (1 / (theta * delta))
        return 0 * upper, upper

    def log_s(self, log_t: Array, theta: Real, delta: Real) -> Array:
        return log_t / delta

    def generator(self, feature: Array, theta: Real, delta: Real) -> tuple[Array, Array]:
        log_x, log_slope = self.log_x_and_slope(feature, theta, delta)
        return delta * log_x, log_slope

    def log_rate(self, log_s: Array, delta: Real) -> Real:
        return np.asarray((1 - delta) * log_s - np.log(delta))

    def log_bend(self, log_s: Array, delta: Real) -> Real:
        return log_add(0.0, log_of(delta - 1) - log_s)

    def inner_step(self, log_x: Array, log_phi_v: Array, delta: Real) -> tuple[Array, Array]:
        """With s = x eʳ, the inner h₁ is exp(x - s - (δ - 1)r)."""
        log_r = log_log1p(log_phi_v - delta * log_x) - np.log(delta)
        log_step = log_x + log_expm1(log_r)
        return log_step, -np.exp(log_step) - (delta - 1) * np.exp(log_r)
