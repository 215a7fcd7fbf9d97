"""The Joe family: C(u) = 1 - (1 - H)^α, with H = Π (1 - (1 - uⱼ)^θ) and α = 1/θ, θ ≥ 1."""

from types import MappingProxyType

import numpy as np
from scipy.special import digamma, zeta

from copula_mmd.families.frailty import log_frailty_ratio
from copula_mmd.families.tau_family import TauFamily
from copula_mmd.numerics import (
    TINY,
    Array,
    Inverse,
    Real,
    log1p_exp,
    log_complement,
    log_polynomial,
    log_rise,
    ordered,
    stack,
)


def _h_and_log_complement(a: Array, theta: Real) -> tuple[Array, Array]:
    """H and log(1 - H) for increasing a = -log(1 - u). 1 - H telescopes into positive terms."""
    product, rest = -np.expm1(-theta * a[0]), 0.0
    for a_j in a[1:]:
        rest = rest + product * np.exp(theta * (a[0] - a_j))
        product = product * -np.expm1(-theta * a_j)
    return product, np.log(1 + rest) - theta * a[0]


def derivative_coefficients(d: int, alpha: Real) -> list[Real]:
    """cₖ = S(d, k + 1) (1 - α)(2 - α)…(k - α) for k < d, with S the Stirling partition numbers."""
    c: list[Real] = [1.0]
    for _ in range(1, d):
        pairs = enumerate(zip([0.0, *c], [*c, 0.0], strict=True))
        c = [(k - alpha) * lower + (k + 1) * same for k, (lower, same) in pairs]
    return c


def _tau(theta: Array) -> Array:
    """1 - (1 + δ)(ψ(2 + δ) - ψ(2))/δ for δ = 2/θ - 1; a series where that is 0/0."""
    delta = 2 / theta - 1
    near = np.abs(delta) < 1e-3
    quotient = (digamma(2 + delta) - digamma(2)) / np.where(near, 1, delta)
    series = np.polyval(zeta([5, 4, 3, 2], 2), -delta)
    return np.where(theta > 1, 1 - 2 / theta * np.where(near, series, quotient), 0.0)


_theta = Inverse(_tau, np.geomspace(1, 1e10, 4000))


class JoeFamily(TauFamily):
    name = "joe"
    parameters = MappingProxyType({"theta": (1, np.inf)})
    default_gamma = MappingProxyType({"uniform": 0.1, "normal": 0.4})
    multivariate = True

    def tau(self, theta: Real) -> Real:
        return _tau(np.asarray(theta))

    def theta(self, tau: Real) -> Real:
        return _theta(tau)

    def tail_dependence(self, theta: Real) -> tuple[Real, Real]:
        return 0.0 * theta, 2 - 2 ** (1 / theta)

    def features(self, u: Array) -> Array:
        return ordered(-np.log1p(-u))

    def features_from_logs(self, log_u: Array) -> Array:
        return ordered(-log_complement(log_u))

    def cdf(self, u: Array, theta: Real) -> Real:
        product, log_s = _h_and_log_complement(self.features(u), theta)
        log_s = np.where(product < 0.5, np.log1p(-np.minimum(product, 0.5)), log_s)
        return np.asarray(-np.expm1(log_s / theta))

    def log_density(self, features: Array, theta: Real) -> Real:
        a, d, alpha = features, len(features), 1 / theta
        product, log_s = _h_and_log_complement(a, theta)
        log_odds = np.log(np.maximum(product, TINY)) - log_s
        polynomial = log_polynomial(derivative_coefficients(d, alpha), log_odds)
        jacobian = (d - 1) * np.log(theta) - (theta - 1) * a.sum(axis=0)
        return np.asarray(jacobian + (alpha - 1) * log_s + polynomial)

    def h1(self, u: Array, v: Array, theta: Real) -> Real:
        _, log_s = _h_and_log_complement(self.features(stack(u, v)), theta)
        power = np.exp((theta - 1) * (np.log1p(-u) - log_s / theta))
        return np.asarray(power * -np.expm1(theta * np.log1p(-v)))

    def log_h1(self, log_u: Array, log_v: Array, theta: Real) -> Real:
        """h = (1 - b)(1 + b(1 - a)/a)^(α - 1), with a = (1 - u)^θ and b = (1 - v)^θ."""
        log_a, log_b = theta * log_complement(log_u), theta * log_complement(log_v)
        log_base = log1p_exp(log_b - log_a + log_complement(log_a))
        return np.asarray(log_complement(log_b) - (theta - 1) / theta * log_base)

    def sample(self, rng: np.random.Generator, n: int, d: int, theta: float) -> Array:
        """Uⱼ = ψ(Eⱼ/V) with V Sibuya: geometric, of success rate Beta(α, 1 - α)."""
        alpha = 1 / theta
        log_a = np.log(rng.standard_gamma(alpha + 1, n)) - theta * rng.standard_exponential(n)
        log_b = np.log(np.maximum(rng.standard_gamma(1 - alpha, n), TINY))
        log_t = log_frailty_ratio(rng, log_a - np.logaddexp(log_a, log_b), d)
        return np.asarray(-np.expm1(alpha * log_rise(log_t)))
