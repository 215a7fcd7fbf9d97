"""The Clayton family: C(u) = (Σ uⱼ^(-θ) - d + 1)^(-1/θ), θ ≥ 0."""

from types import MappingProxyType

import numpy as np

from copula_mmd.families.family import TauFamily
from copula_mmd.families.logs import LogFamily, positive
from copula_mmd.numerics import NEGLIGIBLE, Array, Real, log1p_exp, ordered


def clayton_step(log_u: Array, log_v: Array, theta: Real) -> Array:
    """Return θ log(u/C) = log(1 + (u/v)^θ (1 - v^θ))."""
    power = theta * (log_u - log_v)
    capped = np.minimum(power, NEGLIGIBLE)
    return np.asarray(np.log1p(np.exp(capped) * -np.expm1(theta * log_v)) + (power - capped))


def _log_sum(a: Array, theta: Real) -> Real:
    """Return log(Σ exp(θaⱼ) - d + 1) for increasing a, with the largest term factored out."""
    terms = [np.exp(theta * (a[j] - a[-1])) * np.expm1(-theta * a[j]) for j in range(len(a) - 1)]
    return np.asarray(theta * a[-1] + np.log1p(-sum(terms[1:], start=terms[0])))


class ClaytonFamily(LogFamily, TauFamily):
    name = "clayton"
    parameters = MappingProxyType({"theta": (0, np.inf)})
    default_gamma = MappingProxyType({"uniform": 0.1, "normal": 0.4})
    multivariate = True

    def tau(self, theta: Real) -> Real:
        return theta / (theta + 2)

    def theta(self, tau: Real) -> Real:
        return 2 * tau / (1 - tau)

    def tail_dependence(self, theta: Real) -> tuple[Real, Real]:
        return 2 ** (-1 / positive(theta)), 0.0 * theta

    def features_of_logs(self, logs: Array) -> Array:
        return ordered(-logs)

    def cdf(self, u: Array, theta: Real) -> Real:
        theta = positive(theta)
        return np.exp(_log_sum(self.features(u), theta) / -theta)

    def pair_cdf(self, u: Array, v: Array, theta: Real) -> Real:
        theta = positive(theta)
        return np.asarray(u * np.exp(clayton_step(np.log(u), np.log(v), theta) / -theta))

    def log_density(self, features: Array, theta: Real) -> Real:
        a, d, theta = features, len(features), positive(theta)
        constant = sum(np.log1p(k * theta) for k in range(1, d))
        jacobian = constant + (1 + theta) * a.sum(axis=0)
        return np.asarray(jacobian - (d + 1 / theta) * _log_sum(a, theta))

    def log_h1(self, log_u: Array, log_v: Array, theta: Real) -> Array:
        """h = (C/u)^(1 + θ)."""
        theta = positive(theta)
        return np.asarray((-1 - 1 / theta) * clayton_step(log_u, log_v, theta))

    def quadrant(self, log_u: Array, log_v: Array, theta: Real) -> Array:
        theta = positive(theta)
        return np.asarray(np.exp(log_u) * -np.expm1(clayton_step(log_u, log_v, theta) / -theta))

    def log_h1_inverse(self, log_u: Array, log_w: Array, theta: Real) -> Array:
        """v^(-θ) = 1 + u^(-θ) (w^(-θ/(1 + θ)) - 1)."""
        theta = positive(theta)
        log_excess = np.log(np.expm1(-theta / (1 + theta) * log_w)) - theta * log_u
        return np.asarray(log1p_exp(log_excess) / -theta)

    def sample(self, rng: np.random.Generator, n: int, d: int, theta: float) -> Array:
        """Uⱼ = (1 + Eⱼ/V)^(-1/θ) with V ~ Gamma(1/θ), drawn as a logarithm lest it underflow."""
        theta = max(theta, 1e-100)  # V spreads by √θ, so its limit comes later than a formula's.
        log_v = np.log(rng.standard_gamma(1 / theta + 1, n)) - theta * rng.standard_exponential(n)
        log_e = np.log(rng.standard_exponential((d, n)))
        return np.exp(log1p_exp(log_e - log_v) / -theta)
