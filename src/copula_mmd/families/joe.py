"""The Joe family: C(u) = 1 - (1 - H)^α, with H = Π (1 - (1 - uⱼ)^θ) and α = 1/θ, θ ≥ 1."""

from types import MappingProxyType

import numpy as np
from scipy.special import digamma, zeta

from copula_mmd.families.clayton import clayton_step
from copula_mmd.families.family import TauFamily
from copula_mmd.families.logs import LogFamily, halley_root, rise
from copula_mmd.numerics import (
    NEGLIGIBLE,
    TINY,
    Array,
    Inverse,
    Real,
    log1p_exp,
    log_complement,
    log_log1p,
    log_polynomial,
    log_rise,
    ordered,
)


def _h_and_log_complement(a: Array, theta: Real) -> tuple[Array, Array]:
    """Return H and log(1 - H) for increasing a = -log(1 - u), by sums of positive terms."""
    product, rest = -np.expm1(-theta * a[0]), 0.0
    for a_j in a[1:]:
        rest = rest + product * np.exp(theta * (a[0] - a_j))
        product = product * -np.expm1(-theta * a_j)
    return product, np.log(1 + rest) - theta * a[0]


def derivative_coefficients(d: int, alpha: Real) -> list[Real]:
    """Return cₖ = S(d, k + 1) (1 - α)…(k - α) for k < d, with S Stirling's partition numbers."""
    c: list[Real] = [1.0]
    for _ in range(1, d):
        pairs = enumerate(zip([0.0, *c], [*c, 0.0], strict=True))
        c = [(k - alpha) * lower + (k + 1) * same for k, (lower, same) in pairs]
    return c


def log_geometric_ratio(rng: np.random.Generator, log_rate: Array, d: int) -> Array:
    """Draw log(Eⱼ/V), (d, n), with Eⱼ exponential and V ≥ 1 geometric: P(V > k) = exp(-k rate).

    Joe and Frank have such frailties V. Near τ = 1 they overflow, hence the logarithms.
    """
    log_wait = np.log(rng.standard_exponential(len(log_rate))) - log_rate
    capped = np.minimum(log_wait, NEGLIGIBLE)
    log_v = np.log(1 + np.floor(np.exp(capped))) + (log_wait - capped)
    return np.asarray(np.log(rng.standard_exponential((d, len(log_rate)))) - log_v)


def _tau(theta: Array) -> Array:
    """Return 1 - (1 + δ)(ψ(2 + δ) - ψ(2))/δ for δ = 2/θ - 1; a series where that is 0/0."""
    delta = 2 / theta - 1
    near = np.abs(delta) < 1e-3
    quotient = (digamma(2 + delta) - digamma(2)) / np.where(near, 1, delta)
    series = np.polyval(zeta([5, 4, 3, 2], 2), -delta)
    return np.where(theta > 1, 1 - 2 / theta * np.where(near, series, quotient), 0.0)


_theta = Inverse(_tau, np.geomspace(1, 1e10, 4000))


class JoeFamily(LogFamily, TauFamily):
    name = "joe"
    parameters = MappingProxyType({"theta": (1, np.inf)})
    default_gamma = MappingProxyType({"uniform": 0.1, "normal": 0.4})
    multivariate = True
    uses_complements = True

    def tau(self, theta: Real) -> Real:
        return _tau(np.asarray(theta))

    def theta(self, tau: Real) -> Real:
        return _theta(tau)

    def tail_dependence(self, theta: Real) -> tuple[Real, Real]:
        return 0.0 * theta, 2 - 2 ** (1 / theta)

    def features_of_logs(self, logs: Array) -> Array:
        return ordered(-logs)

    def cdf(self, u: Array, theta: Real) -> Real:
        product, log_s = _h_and_log_complement(self.features(u), theta)
        log_s = np.where(product < 0.5, np.log1p(-np.minimum(product, 0.5)), log_s)
        return np.asarray(-np.expm1(log_s / theta))

    def log_density(self, features: Array, theta: Real) -> Real:
        a, d, alpha = features, len(features), 1 / theta
        if d == 2:  # The general formula, with half as many exponentials and logarithms.
            power = -theta * a[0]
            larger = np.exp(power)
            ratio = 1 + (1 - larger) * np.exp(theta * (a[0] - a[1]))
            powers = (1 - theta) * (a[0] + a[1]) + (alpha - 2) * (np.log(ratio) + power)
            return np.asarray(powers + np.log(theta - 1 + larger * ratio))
        product, log_s = _h_and_log_complement(a, theta)
        log_odds = np.log(np.maximum(product, TINY)) - log_s
        polynomial = log_polynomial(derivative_coefficients(d, alpha), log_odds)
        jacobian = (d - 1) * np.log(theta) - (theta - 1) * a.sum(axis=0)
        return np.asarray(jacobian + (alpha - 1) * log_s + polynomial)

    def log_h1(self, log_u: Array, log_v: Array, theta: Real) -> Array:
        """h = (1 - b) exp((α - 1)L), for a = (1 - u)^θ and b = (1 - v)^θ.

        L = log((1 - H)/a) = log(1 + (b/a)(1 - a)) has the form of Clayton's step.
        """
        growth = clayton_step(log_v, log_u, theta)
        return np.asarray(log_complement(theta * log_v) - (theta - 1) / theta * growth)

    def quadrant(self, log_u: Array, log_v: Array, theta: Real) -> Array:
        return np.asarray(np.exp(log_u) * np.expm1(clayton_step(log_v, log_u, theta) / theta))

    def log_h1_inverse(self, log_u: Array, log_w: Array, theta: Real) -> Array:
        """With the odds of b written as o = a(eᵐ - 1), -log h = (1 - α)m + α log(1 + o).

        That is convex in m. Its tangent at 0, its asymptote and its second term each bound m.
        """
        alpha, beta, log_a = 1 / theta, (theta - 1) / theta, theta * log_u

        def excess(m: Array) -> tuple[Array, Array, Array]:
            grown = np.exp(m + log_a)
            odds = grown * rise(m)
            share = grown / (1 + odds)
            slope = alpha * share
            return beta * m + alpha * np.log1p(odds) + log_w, beta + slope, slope * (1 - share)

        by_tangent, by_asymptote = -log_w / (beta + alpha * np.exp(log_a)), -log_w - log_u
        by_second_term = np.maximum(np.log(-theta * log_w) - theta * log_w - log_a, 0) + np.log(2)
        m = halley_root(excess, np.minimum(np.minimum(by_tangent, by_asymptote), by_second_term))
        return np.asarray(-alpha * log1p_exp(-log_a - m - np.log(rise(m))))

    def sample(self, rng: np.random.Generator, n: int, d: int, theta: float) -> Array:
        """Uⱼ = ψ(Eⱼ/V) with V Sibuya: geometric, of success rate Beta(α, 1 - α)."""
        alpha = 1 / theta
        log_a = np.log(rng.standard_gamma(alpha + 1, n)) - theta * rng.standard_exponential(n)
        log_b = np.log(np.maximum(rng.standard_gamma(1 - alpha, n), TINY))
        log_t = log_geometric_ratio(rng, log_log1p(log_a - log_b), d)
        return np.asarray(-np.expm1(alpha * log_rise(log_t)))
