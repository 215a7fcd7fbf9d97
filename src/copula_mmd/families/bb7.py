"""The BB7 family: Archimedean with φ(u) = (1 - (1 - u)^θ)^(-δ) - 1, for θ ≥ 1 and δ ≥ 0.

It is Joe at δ = 0 and Clayton at θ = 1. The coordinates are near those two families' τ.
"""

from types import MappingProxyType

import numpy as np

from copula_mmd.families.archimedean import INDEPENDENT
from copula_mmd.families.family import STRONGEST
from copula_mmd.families.joe_distortion import JoeDistortion
from copula_mmd.numerics import Array, Real, log_expm1, log_log1p, stack


def _log(delta: Real) -> Array:
    return np.asarray(np.log(np.maximum(delta, INDEPENDENT)))


class BB7Family(JoeDistortion):
    """The inner copula is Clayton's: s = log(1 + t)/δ."""

    name = "bb7"
    parameters = MappingProxyType({"theta": (1, np.inf), "delta": (0, np.inf)})
    search = ((0, STRONGEST), (0, STRONGEST))

    def at(self, x: Array) -> tuple[Real, Real]:
        return (1 + x[0]) / (1 - x[0]), 2 * x[1] / (1 - x[1])

    def coordinates(self, theta: Real, delta: Real) -> Array:
        return stack((theta - 1) / (theta + 1), delta / (delta + 2))

    def tail_dependence(self, theta: Real, delta: Real) -> tuple[Real, Real]:
        lower, upper = stack(2 ** (-1 / np.maximum(delta, INDEPENDENT)), 2 - 2 ** (1 / theta))
        return lower, upper

    def log_s(self, log_t: Array, theta: Real, delta: Real) -> Array:
        return np.asarray(log_log1p(log_t) - _log(delta))

    def generator(self, feature: Array, theta: Real, delta: Real) -> tuple[Array, Array]:
        log_x, log_slope = self.log_x_and_slope(feature, theta, delta)
        return log_expm1(log_x + _log(delta)), log_slope

    def log_rate(self, log_s: Array, delta: Real) -> Real:
        return np.asarray(-delta * np.exp(log_s) - _log(delta))

    def log_bend(self, log_s: Array, delta: Real) -> Real:
        return np.log1p(delta)

    def inner_step(self, log_x: Array, log_phi_v: Array, delta: Real) -> tuple[Array, Array]:
        """s - x = log(1 + φ(v) e^(-δx))/δ, and the inner h₁ is exp(-(1 + δ)(s - x))."""
        log_step = log_log1p(log_phi_v - delta * np.exp(log_x)) - _log(delta)
        return log_step, -(1 + delta) * np.exp(log_step)
