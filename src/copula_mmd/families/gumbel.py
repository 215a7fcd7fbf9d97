"""The Gumbel family: C(u) = exp(-t^α), with t = Σ (-log uⱼ)^θ and α = 1/θ, θ ≥ 1."""

from types import MappingProxyType

import numpy as np

from copula_mmd.families.family import TauFamily
from copula_mmd.families.logs import LogFamily, halley_root, rise
from copula_mmd.numerics import (
    TINY,
    Array,
    Real,
    inside,
    log1p_exp,
    log_add,
    log_polynomial,
    ordered,
)


def _log_t(log_a: Array, theta: Real) -> Real:
    """Return log Σ aⱼ^θ for increasing a, with the largest term factored out."""
    terms = [np.exp(theta * (log_a[j] - log_a[-1])) for j in range(len(log_a) - 1)]
    return np.asarray(theta * log_a[-1] + np.log(1 + sum(terms[1:], start=terms[0])))


def derivative_coefficients(d: int, alpha: Real) -> list[Real]:
    """Return the c ≥ 0 with (-d/dt)ᵈ exp(-x) = exp(-x) t⁻ᵈ Σ cₖ xᵏ, k = 1..d, for x = t^α."""
    c: list[Real] = [alpha]
    for order in range(1, d):
        pairs = enumerate(zip([0.0, *c], [*c, 0.0], strict=True), start=1)
        c = [alpha * lower + (order - alpha * k) * same for k, (lower, same) in pairs]
    return c


class GumbelFamily(LogFamily, TauFamily):
    name = "gumbel"
    parameters = MappingProxyType({"theta": (1, np.inf)})
    default_gamma = MappingProxyType({"uniform": 0.1, "normal": 0.4})
    multivariate = True

    def tau(self, theta: Real) -> Real:
        return 1 - 1 / theta

    def theta(self, tau: Real) -> Real:
        return 1 / (1 - tau)

    def tail_dependence(self, theta: Real) -> tuple[Real, Real]:
        return 0.0 * theta, 2 - 2 ** (1 / theta)

    def features_of_logs(self, logs: Array) -> Array:
        """Return the increasing log aⱼ for aⱼ = -log uⱼ and, as one more row, Σ aⱼ."""
        return np.concatenate([ordered(np.log(-logs)), -logs.sum(axis=0, keepdims=True)])

    def cdf(self, u: Array, theta: Real) -> Real:
        return np.exp(-np.exp(_log_t(ordered(np.log(-np.log(u))), theta) / theta))

    def pair_cdf(self, u: Array, v: Array, theta: Real) -> Real:
        log_t = log_add(theta * np.log(-np.log(u)), theta * np.log(-np.log(v)))
        return np.exp(-np.exp(log_t / theta))

    def log_density(self, features: Array, theta: Real) -> Real:
        log_a, d = features[:-1], len(features) - 1
        log_t = _log_t(log_a, theta)
        log_x = log_t / theta
        x, c = np.exp(log_x), derivative_coefficients(d, 1 / theta)
        # Two terms cannot overflow, and need no log space.
        polynomial = np.log(c[0] + TINY + c[1] * x) if d == 2 else log_polynomial(c, log_x)
        jacobian = d * np.log(theta) + (theta - 1) * log_a.sum(axis=0) + features[-1]
        return np.asarray(log_x + polynomial - x - d * log_t + jacobian)

    def _step(self, log_u: Array, log_v: Array, theta: Real) -> Array:
        """Return r = log(log C/log u)."""
        return np.asarray(log1p_exp(theta * np.log(log_v / log_u)) / theta)

    def log_h1(self, log_u: Array, log_v: Array, theta: Real) -> Array:
        """h = (C/u) e^((1 - θ)r)."""
        r = self._step(log_u, log_v, theta)
        return np.asarray(log_u * np.expm1(r) - (theta - 1) * r)

    def quadrant(self, log_u: Array, log_v: Array, theta: Real) -> Array:
        r = self._step(log_u, log_v, theta)
        return np.asarray(np.exp(log_u) * -np.expm1(log_u * np.expm1(r)))

    def log_h1_inverse(self, log_u: Array, log_w: Array, theta: Real) -> Array:
        """Solve x(eʳ - 1) + (θ - 1)r = -log w for r, where x = -log u. The left side is convex."""
        x = -log_u

        def excess(r: Array) -> tuple[Array, Array, Array]:
            step = x * np.expm1(r)
            curvature = x + step
            return step + (theta - 1) * r + log_w, curvature + (theta - 1), curvature

        by_tangent, by_first_term = log_w / (log_u - (theta - 1)), np.log1p(log_w / log_u)
        r = halley_root(excess, np.minimum(by_tangent, by_first_term))
        return np.asarray(log_u * np.exp(r + np.log(rise(theta * r)) / theta))

    def sample(self, rng: np.random.Generator, n: int, d: int, theta: float) -> Array:
        """Uⱼ = exp(-(Eⱼ/V)^α), with V positive α-stable by Kanter's representation."""
        alpha, angle = 1 / theta, np.pi * inside(rng.random(n))
        ratio = np.sin((1 - alpha) * angle) / rng.standard_exponential(n)
        alpha_log_v = (
            alpha * np.log(np.sin(alpha * angle))
            + (1 - alpha) * np.log(np.maximum(ratio, TINY))
            - np.log(np.sin(angle))
        )
        log_e = np.log(rng.standard_exponential((d, n)))
        return np.asarray(np.exp(-np.exp(alpha * log_e - alpha_log_v)))
