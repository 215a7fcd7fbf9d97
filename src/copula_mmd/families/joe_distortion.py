"""What BB6, BB7 and BB8 share: an inner copula G seen through Joe's map J(u) = 1 - (1 - u)^θ.

    C(u, v) = J⁻¹(G(J(u), J(v))),   with G = exp(-s(t)) at t = φ(u) + φ(v).

A family gives the function s. Below, a = (1 - u)^θ and x = -log J(u), so that s(φ(u)) = x.
"""

from abc import abstractmethod

import numpy as np

from copula_mmd.families.archimedean import ArchimedeanFamily
from copula_mmd.numerics import (
    NEGLIGIBLE,
    Array,
    Real,
    log1p_exp,
    log_add,
    log_complement,
    log_hazard,
    log_of,
    log_rise,
)


def loglog_complement(loglog_p: Real) -> Array:
    """log(-log(1 - p)) from log(-log p). Neither p nor 1 - p need be large enough for a float."""
    direct = log_hazard(-np.exp(np.maximum(loglog_p, -NEGLIGIBLE)))
    return np.where(loglog_p < -NEGLIGIBLE, np.log(np.maximum(-loglog_p, NEGLIGIBLE)), direct)


class JoeDistortion(ArchimedeanFamily):
    @abstractmethod
    def log_s(self, log_t: Array, theta: Real, delta: Real) -> Array:
        """log s(t)."""

    @abstractmethod
    def log_rate(self, log_s: Array, delta: Real) -> Real:
        """log s'(t)."""

    @abstractmethod
    def log_bend(self, log_s: Array, delta: Real) -> Real:
        """log(1 - s''/s'²)."""

    @abstractmethod
    def inner_step(self, log_x: Array, log_phi_v: Array, delta: Real) -> tuple[Array, Array]:
        """log(s - x) and log h₁ of the inner copula, each without cancellation."""

    def features_from_logs(self, log_u: Array) -> Array:
        return log_hazard(log_u)

    def loglog_a(self, feature: Array, theta: Real, delta: Real) -> Array:
        """log(-log a)."""
        return np.asarray(np.log(theta) + feature)

    def log_x_and_slope(self, feature: Array, theta: Real, delta: Real) -> tuple[Array, Array]:
        """log x, and log(-φ'(u)) = log(J'(u)/(J(u) s'))."""
        loglog_a = self.loglog_a(feature, theta, delta)
        log_x = loglog_complement(loglog_a)
        log_j_slope = np.log(theta) - (1 - 1 / theta) * np.exp(loglog_a)
        return log_x, log_j_slope + np.exp(log_x) - self.log_rate(log_x, delta)

    def inverse(self, log_t: Array, theta: Real, delta: Real) -> Array:
        log_s = self.log_s(log_t, theta, delta)
        direct = log_complement(-np.exp(np.maximum(log_s, -NEGLIGIBLE)))
        return np.asarray(-np.expm1(np.where(log_s < -NEGLIGIBLE, log_s, direct) / theta))

    def log_curvature(self, log_t: Array, theta: Real, delta: Real) -> Array:
        """ψ'' = (1 - G)^(1/θ - 1) G s'² (1 - s''/s'² + (1 - 1/θ) G/(1 - G)) / θ."""
        log_s, power = self.log_s(log_t, theta, delta), (theta - 1) / theta
        s, log_rest = np.exp(log_s), log_rise(log_s)
        bracket = log_add(self.log_bend(log_s, delta), log_of(power) - s - log_rest)
        rate = self.log_rate(log_s, delta)
        return np.asarray(bracket + 2 * rate - s - power * log_rest - np.log(theta))

    def log_h1(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> Real:
        """The inner h₁ times ((1 - G)/a)^(1/θ - 1), where 1 - G = a + e⁻ˣ(1 - e^(x - s))."""
        loglog_a = self.loglog_a(self.features_from_logs(log_u), theta, delta)
        log_x = loglog_complement(loglog_a)
        log_phi_v, _ = self.generator(self.features_from_logs(log_v), theta, delta)
        log_step, inner = self.inner_step(log_x, log_phi_v, delta)
        log_ratio = log1p_exp(np.exp(loglog_a) - np.exp(log_x) + log_rise(log_step))
        return np.asarray(inner - (theta - 1) / theta * log_ratio)
