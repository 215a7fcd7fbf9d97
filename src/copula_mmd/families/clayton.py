"""The Clayton family: C(u) = (Σ uⱼ^(-θ) - d + 1)^(-1/θ), θ ≥ 0."""

from types import MappingProxyType

import numpy as np

from copula_mmd.families.tau_family import TauFamily
from copula_mmd.numerics import Array, Real, log_log1p, log_rise, ordered, stack

# Every formula has its limit at θ = 0, and reaches it to rounding at this θ.
_INDEPENDENT = 1e-100


def _log_sum(a: Array, theta: Real) -> Real:
    """log(Σ exp(θaⱼ) - d + 1) for increasing a, with the largest term factored out."""
    rest = sum(np.exp(theta * (a_j - a[-1])) * -np.expm1(-theta * a_j) for a_j in a[:-1])
    return np.asarray(theta * a[-1] + np.log1p(rest))


class ClaytonFamily(TauFamily):
    name = "clayton"
    parameters = MappingProxyType({"theta": (0, np.inf)})
    default_gamma = MappingProxyType({"uniform": 0.1, "normal": 0.4})
    multivariate = True

    def tau(self, theta: Real) -> Real:
        return theta / (theta + 2)

    def theta(self, tau: Real) -> Real:
        return 2 * tau / (1 - tau)

    def tail_dependence(self, theta: Real) -> tuple[Real, Real]:
        return 2 ** (-1 / np.maximum(theta, _INDEPENDENT)), 0.0 * theta

    def features(self, u: Array) -> Array:
        return ordered(-np.log(u))

    def features_from_logs(self, log_u: Array) -> Array:
        return ordered(-log_u)

    def cdf(self, u: Array, theta: Real) -> Real:
        theta = np.maximum(theta, _INDEPENDENT)
        return np.exp(-_log_sum(self.features(u), theta) / theta)

    def log_density(self, features: Array, theta: Real) -> Real:
        a, d, theta = features, len(features), np.maximum(theta, _INDEPENDENT)
        constant = sum(np.log1p(k * theta) for k in range(1, d))
        jacobian = constant + (1 + theta) * a.sum(axis=0)
        return np.asarray(jacobian - (d + 1 / theta) * _log_sum(a, theta))

    def h1(self, u: Array, v: Array, theta: Real) -> Real:
        theta = np.maximum(theta, _INDEPENDENT)
        log_sum = _log_sum(self.features(stack(u, v)), theta)
        return np.asarray(np.exp(-(1 + theta) * (np.log(u) + log_sum / theta)))

    def log_h1(self, log_u: Array, log_v: Array, theta: Real) -> Real:
        """h = (1 + r)^(-1 - 1/θ), with r = (u/v)^θ (1 - v^θ)."""
        theta = np.maximum(theta, _INDEPENDENT)
        log_r = theta * (log_u - log_v) + log_rise(np.log(theta) + np.log(-log_v))
        return np.asarray(-np.exp(np.log1p(1 / theta) + log_log1p(log_r)))

    def sample(self, rng: np.random.Generator, n: int, d: int, theta: float) -> Array:
        """Uⱼ = (1 + Eⱼ/V)^(-1/θ) with V ~ Gamma(1/θ), drawn as a logarithm lest it underflow."""
        theta = max(theta, _INDEPENDENT)
        log_v = np.log(rng.standard_gamma(1 / theta + 1, n)) - theta * rng.standard_exponential(n)
        log_e = np.log(rng.standard_exponential((d, n)))
        return np.exp(-np.logaddexp(0, log_e - log_v) / theta)
