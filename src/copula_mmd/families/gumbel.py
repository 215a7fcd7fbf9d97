"""The Gumbel family: C(u) = exp(-t^α), with t = Σ (-log uⱼ)^θ and α = 1/θ, θ ≥ 1."""

from types import MappingProxyType

import numpy as np

from copula_mmd.families.tau_family import TauFamily
from copula_mmd.numerics import TINY, Array, Real, inside, log1p_exp, log_polynomial, ordered, stack


def _log_t(log_a: Array, theta: Real) -> Real:
    """log Σ aⱼ^θ for increasing a, with the largest term factored out."""
    rest = sum(np.exp(theta * (log_a_j - log_a[-1])) for log_a_j in log_a[:-1])
    return np.asarray(theta * log_a[-1] + np.log(1 + rest))


def derivative_coefficients(d: int, alpha: Real) -> list[Real]:
    """The c with (-d/dt)ᵈ exp(-x) = exp(-x) t⁻ᵈ Σ cₖ xᵏ, k = 1..d, for x = t^α. All are ≥ 0."""
    c: list[Real] = [alpha]
    for order in range(1, d):
        pairs = enumerate(zip([0.0, *c], [*c, 0.0], strict=True), start=1)
        c = [alpha * lower + (order - alpha * k) * same for k, (lower, same) in pairs]
    return c


class GumbelFamily(TauFamily):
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

    def features(self, u: Array) -> Array:
        return ordered(np.log(-np.log(u)))

    def features_from_logs(self, log_u: Array) -> Array:
        return ordered(np.log(-log_u))

    def cdf(self, u: Array, theta: Real) -> Real:
        return np.exp(-np.exp(_log_t(self.features(u), theta) / theta))

    def log_density(self, features: Array, theta: Real) -> Real:
        log_a, d = features, len(features)
        log_t = _log_t(log_a, theta)
        log_x = log_t / theta
        x, c = np.exp(log_x), derivative_coefficients(d, 1 / theta)
        # Two terms cannot overflow, and need no log space.
        polynomial = np.log(c[0] + c[1] * x + TINY) if d == 2 else log_polynomial(c, log_x)
        jacobian = d * np.log(theta) + (theta - 1) * log_a.sum(axis=0) + np.exp(log_a).sum(axis=0)
        return np.asarray(log_x + polynomial - x - d * log_t + jacobian)

    def h1(self, u: Array, v: Array, theta: Real) -> Real:
        a, log_x = -np.log(u), _log_t(self.features(stack(u, v)), theta) / theta
        return np.asarray(np.exp(a - np.exp(log_x) + (theta - 1) * (np.log(a) - log_x)))

    def log_h1(self, log_u: Array, log_v: Array, theta: Real) -> Real:
        """h = u^(r - 1) r^(1 - θ), with r^θ = 1 + (log v / log u)^θ."""
        log_r = log1p_exp(theta * (np.log(-log_v) - np.log(-log_u))) / theta
        return np.asarray(log_u * np.expm1(log_r) - (theta - 1) * log_r)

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
