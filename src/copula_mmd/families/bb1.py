"""The BB1 family: Archimedean with φ(u) = (u^(-θ) - 1)^δ, for θ ≥ 0 and δ ≥ 1.

It is Clayton at δ = 1 and Gumbel at θ = 0. The coordinates are those two families' τ.
"""

from types import MappingProxyType

import numpy as np
from scipy.special import exprel

from copula_mmd.families.archimedean import ArchimedeanFamily
from copula_mmd.families.family import STRONGEST
from copula_mmd.families.logs import positive, rise
from copula_mmd.numerics import NEGLIGIBLE, TINY, Array, Real, log1p_exp, log_add, stack


def _log_w(log_u: Array, theta: Real) -> Array:
    """Return log(u^(-θ) - 1)."""
    power = theta * log_u
    log_w = np.log(-np.expm1(power)) - power
    if np.count_nonzero(underflows := power > -TINY):
        return np.where(underflows, np.log(theta) + np.log(-log_u), log_w)
    return np.asarray(log_w)


class BB1Family(ArchimedeanFamily):
    """Below, w = t^(1/δ), so that ψ(t) = (1 + w)^(-1/θ). At t = φ(u) it is w₁, and at φ(v) w₂."""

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
        lower = 2 ** (-1 / (positive(theta) * delta))
        return lower, 2 - 2 ** (1 / delta) + 0 * theta

    def log_generator(self, log_u: Array, theta: Real, delta: Real) -> Array:
        return delta * _log_w(log_u, positive(theta))

    def slope_ratio(self, log_u: Array, theta: Real, delta: Real) -> Array:
        return np.asarray(np.exp(log_u) * -log_u * exprel(theta * log_u) / delta)

    def inverse(self, log_t: Array, theta: Real, delta: Real) -> Array:
        return np.asarray(np.exp(log1p_exp(log_t / delta) / -positive(theta)))

    def log_density(self, features: Array, theta: Real, delta: Real) -> Real:
        """c = (uv)^(-1-θ) (w₁w₂/w²)^(δ-1) (1 + w)^(-2-1/θ) (1 + θδ + θ(δ - 1)/w)."""
        theta = positive(theta)
        first, second = _log_w(features[0], theta), _log_w(features[1], theta)
        log_w = log_add(delta * first, delta * second) / delta
        powers = (delta - 1) * (first + second - 2 * log_w) - (2 + 1 / theta) * log1p_exp(log_w)
        linear = np.log(1 + theta * delta + (delta - 1) * np.exp(np.log(theta) - log_w))
        return np.asarray(powers + linear - (theta + 1) * (features[0] + features[1]))

    def _steps(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> tuple[Array, Array]:
        """Return r = log(w/w₁), and log(u/C) = log(1 + u^θ w₁(eʳ - 1))/θ."""
        theta = positive(theta)
        first, second = _log_w(log_u, theta), _log_w(log_v, theta)
        r = log1p_exp(delta * (second - first)) / delta
        log_scale = theta * log_u + first + r
        capped = np.minimum(log_scale, NEGLIGIBLE)
        linear = np.exp(capped - np.log(theta)) * rise(r)
        excess = np.maximum(theta * linear, TINY)  # It may underflow, so it only corrects `linear`.
        return r, linear * (np.log1p(excess) / excess) + (log_scale - capped) / theta

    def log_h1(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> Array:
        """h = (C/u)^(1 + θ) e^((1 - δ)r)."""
        r, step = self._steps(log_u, log_v, theta, delta)
        return np.asarray((1 - delta) * r - (1 + theta) * step)

    def quadrant(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> Array:
        return np.asarray(np.exp(log_u) * rise(self._steps(log_u, log_v, theta, delta)[1]))
