"""The BB8 family: Archimedean with φ(u) = -log(J(δu)/J(δ)), for J(u) = 1 - (1 - u)^θ.

Here θ ≥ 1 and 0 ≤ δ ≤ 1. It is Joe at δ = 1, and tends to Frank as δ falls with θδ fixed. Along
that ridge τ hardly moves, so the first coordinate grows with (θ - 1)δ, and the second is δ.
"""

from types import MappingProxyType

import numpy as np

from copula_mmd.families.archimedean import INDEPENDENT
from copula_mmd.families.family import STRONGEST
from copula_mmd.families.joe_distortion import JoeDistortion, loglog_complement
from copula_mmd.families.scales import RECIPROCAL, Scale, log_below
from copula_mmd.numerics import (
    Array,
    Real,
    log_add,
    log_complement,
    log_hazard,
    log_log1p,
    log_of,
    log_rise,
    stack,
)


def _positive(delta: Real) -> Array:
    return np.asarray(np.maximum(delta, INDEPENDENT))


def _halfway(delta: Real) -> Real:
    """About the (θ - 1)δ that gives τ = 1/2: Frank's at δ = 0, and Joe's at δ = 1."""
    return 5 - 3 * delta


def _loglog_a_at_one(theta: Real, delta: Real) -> Array:
    """log(-log a) at u = 1, which is infinite at δ = 1."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(-theta * np.log1p(-_positive(delta))))


class BB8Family(JoeDistortion):
    """Joe's map is applied to δu, so a = (1 - δu)^θ. The inner copula has s = t - log J(δ)."""

    name = "bb8"
    parameters = MappingProxyType({"theta": (1, np.inf), "delta": (0, 1)})
    search = ((0, STRONGEST), (0.01, 1))

    def at(self, x: Array) -> tuple[Real, Real]:
        return 1 + _halfway(x[1]) * x[0] / (1 - x[0]) / _positive(x[1]), x[1]

    def coordinates(self, theta: Real, delta: Real) -> Array:
        strength = (theta - 1) * delta
        return stack(strength / (strength + _halfway(delta)), delta)

    def scale_of(self, name: str) -> Scale:
        """θ goes as 1/δ along the ridge, and the spread of δ̂ about as 1.05 - δ."""
        return RECIPROCAL if name == "theta" else log_below(1.05)

    def tail_dependence(self, theta: Real, delta: Real) -> tuple[Real, Real]:
        upper = np.where(delta == 1, 2 - 2 ** (1 / theta), 0.0)
        return 0 * upper, upper

    def features_from_logs(self, log_u: Array) -> Array:
        return log_u

    def loglog_a(self, feature: Array, theta: Real, delta: Real) -> Array:
        return np.asarray(np.log(theta) + log_hazard(feature + np.log(_positive(delta))))

    def generator(self, feature: Array, theta: Real, delta: Real) -> tuple[Array, Array]:
        """φ = log(1 + (a - a₁)/J(δu)), where a₁ is a at u = 1. So nothing cancels near there."""
        log_delta = np.log(_positive(delta))
        loglog_a = self.loglog_a(feature, theta, delta)
        log_a, log_j = -np.exp(loglog_a), log_rise(loglog_a)
        # a/a₁ = (1 + δ(1 - u)/(1 - δ))^θ
        loglog_ratio = log_log1p(log_delta + log_complement(feature) - log_of(1 - delta))
        log_phi = log_log1p(log_a + log_rise(np.log(theta) + loglog_ratio) - log_j)
        return log_phi, np.log(theta) + log_delta + (1 - 1 / theta) * log_a - log_j

    def inverse(self, log_t: Array, theta: Real, delta: Real) -> Array:
        return np.asarray(super().inverse(log_t, theta, delta) / _positive(delta))

    def log_curvature(self, log_t: Array, theta: Real, delta: Real) -> Array:
        return np.asarray(super().log_curvature(log_t, theta, delta) - np.log(_positive(delta)))

    def log_s(self, log_t: Array, theta: Real, delta: Real) -> Array:
        return log_add(log_t, loglog_complement(_loglog_a_at_one(theta, delta)))

    def log_rate(self, log_s: Array, delta: Real) -> Real:
        return 0.0

    def log_bend(self, log_s: Array, delta: Real) -> Real:
        return 0.0

    def inner_step(self, log_x: Array, log_phi_v: Array, delta: Real) -> tuple[Array, Array]:
        return log_phi_v, -np.exp(log_phi_v)
