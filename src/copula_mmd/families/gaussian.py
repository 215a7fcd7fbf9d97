"""The Gaussian family: the copula of the normal law with correlation ρ."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from copula_mmd.families.elliptical import EllipticalFamily, sum_over_nodes
from copula_mmd.families.family import density_from_log
from copula_mmd.numerics import Array, Real, gauss_legendre

_LONGEST = 6.0
"""The largest atanh|ρ| that `quick_cdf` takes, where |τ| is 0.997."""


@cache
def _padded_rules(most: int) -> Array:
    """Return nodes and weights (2, most, most + 1). Column k is Gauss's rule of k nodes, then 0."""
    rules = np.zeros((2, most, most + 1))
    for count in range(1, most + 1):
        rules[:, :count, count] = gauss_legendre(count)
    return rules


def _cdf_rule(theta: Real, ndim: int) -> tuple[Array, Array, Array, Array]:
    """Return the nodes' factors of xy and of x² + y², their weights, and the sum's scale."""
    length = np.arctanh(np.array(theta, ndmin=ndim))
    counts = (5.3 + 7.2 * np.minimum(np.abs(length), _LONGEST)).astype(int)  # For ten digits.
    nodes, weights = _padded_rules(int(counts.max(initial=1)))[..., counts]
    cosh, sinh = np.cosh(length * nodes), np.sinh(length * nodes)
    scale = np.where(np.abs(length) <= _LONGEST, length / (2 * np.pi), np.nan)
    return sinh * cosh, cosh**2 / 2, weights / cosh, scale


_cdf_rule_of_one = lru_cache(maxsize=256)(_cdf_rule)


class GaussianFamily(EllipticalFamily):
    name = "gaussian"
    least_quick_cdf = 1e-6

    def quantile(self, u: Array) -> Array:
        return np.asarray(ndtri(u))

    def log_generator(self, q: Array, d: int | Array) -> Array:
        return np.asarray((q + d * np.log(2 * np.pi)) / -2)

    def log_generator_slope(self, q: Array, d: int | Array) -> Real:
        return -0.5

    def survival(self, q: Array) -> Array:
        return np.asarray(np.exp(q * -0.5))

    def uniforms(self, rng: np.random.Generator, z: Array) -> Array:
        return np.asarray(ndtr(z))

    def density(self, u: Array, theta: Real) -> Real:
        """c = φ((y - ρx)/σ)/(σ φ(y)), with σ² = 1 - ρ². It is quicker than `features`."""
        x, y, spread = ndtri(u[0]), ndtri(u[1]), (1 - theta) * (1 + theta)
        return density_from_log((y**2 - (y - theta * x) ** 2 / spread - np.log(spread)) / 2)

    def quick_cdf(self, u: Array, x: Array, theta: Real) -> Array:
        """C = uv + ∫ exp(-q/2)/(2π cosh s) ds, over the correlations tanh s from 0 to ρ.

        In s the integrand is equally smooth at every point, so the nodes depend on ρ alone.
        """
        product, squares = x[0] * x[1], x[0] ** 2 + x[1] ** 2
        shape = np.broadcast(product, theta).shape
        rule: Any = _cdf_rule_of_one if isinstance(theta, float) else _cdf_rule
        of_product, of_squares, weights, scale = rule(theta, len(shape))

        def terms(block: slice) -> Array:
            exponent = of_product[block] * product - of_squares[block] * squares
            return np.asarray(weights[block] * np.exp(exponent))

        return np.asarray(u[0] * u[1] + scale * sum_over_nodes(terms, len(weights), shape))

    def h1(self, u: Array, v: Array, theta: Real) -> Real:
        return np.asarray(ndtr((ndtri(v) - theta * ndtri(u)) / np.sqrt((1 - theta) * (1 + theta))))

    def h1_inverse(self, u: Array, w: Array, theta: Real) -> Real:
        return np.asarray(ndtr(theta * ndtri(u) + np.sqrt((1 - theta) * (1 + theta)) * ndtri(w)))
