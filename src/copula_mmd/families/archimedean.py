"""Bivariate Archimedean families of two parameters: C(u, v) = ψ(φ(u) + φ(v)), with ψ = φ⁻¹.

The density is ψ''(t) φ'(u) φ'(v) at t = φ(u) + φ(v). Strong dependence takes φ far outside the
floats, so everything passes as a logarithm.
"""

from abc import abstractmethod
from functools import lru_cache

import numpy as np
from scipy.special import expit, log_expit

from copula_mmd.families.family import Family
from copula_mmd.numerics import Array, Real, bisect, inside, log_add, tanh_sinh

INDEPENDENT = 1e-20
"""A formula whose parameter tends to 0 reaches its limit, to rounding, at this value."""


@lru_cache(maxsize=4)
def _upper_triangle(size: int) -> tuple[Array, Array, Array]:
    """Its rows and columns, and the place among them of each entry of a symmetric matrix."""
    rows, columns = np.triu_indices(size)
    places = np.empty((size, size), dtype=np.intp)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return rows, columns, places


class ArchimedeanFamily(Family):
    """`features` transforms each coordinate by itself, and the generator takes one of them."""

    exchangeable = True

    @abstractmethod
    def generator(self, feature: Array, theta: Real, delta: Real) -> tuple[Array, Array]:
        """log φ(u) and log(-φ'(u))."""

    @abstractmethod
    def inverse(self, log_t: Array, theta: Real, delta: Real) -> Array:
        """ψ(t)."""

    @abstractmethod
    def log_curvature(self, log_t: Array, theta: Real, delta: Real) -> Array:
        """log ψ''(t)."""

    @abstractmethod
    def features_from_logs(self, log_u: Array) -> Array: ...

    @abstractmethod
    def log_h1(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> Real: ...

    def features(self, u: Array) -> Array:
        return self.features_from_logs(np.log(u))

    def cdf(self, u: Array, theta: Real, delta: Real) -> Real:
        return self.pair_cdf(u[0], u[1], theta, delta)

    def pair_cdf(self, u: Array, v: Array, theta: Real, delta: Real) -> Real:
        first, second = (self.generator(self.features(x), theta, delta)[0] for x in (u, v))
        return self.inverse(log_add(first, second), theta, delta)

    def cdf_grid(self, u: Array, v: Array, *p: Real) -> Array:
        """A square grid is symmetric, so ψ, which is nearly all the work, is taken on half."""
        if not np.array_equal(u, v):
            return super().cdf_grid(u, v, *p)
        theta, delta = (np.asarray(value)[..., None] for value in p)
        log_phi, _ = self.generator(self.features(u), theta, delta)
        rows, columns, places = _upper_triangle(len(u))
        log_t = log_add(log_phi.take(rows, axis=-1), log_phi.take(columns, axis=-1))
        return self.inverse(log_t, theta, delta).take(places, axis=-1)

    def log_density(self, features: Array, theta: Real, delta: Real) -> Real:
        first, first_slope = self.generator(features[0], theta, delta)
        second, second_slope = self.generator(features[1], theta, delta)
        curvature = self.log_curvature(log_add(first, second), theta, delta)
        return np.asarray(curvature + first_slope + second_slope)

    def h1(self, u: Array, v: Array, theta: Real, delta: Real) -> Real:
        return np.exp(self.log_h1(np.log(u), np.log(v), theta, delta))

    def _ratio(self, log_u: Array, theta: Real, delta: Real) -> Array:
        """-φ(u)/φ'(u)."""
        log_phi, log_slope = self.generator(self.features_from_logs(log_u), theta, delta)
        return np.asarray(np.exp(log_phi - log_slope))

    def tau(self, theta: Real, delta: Real) -> Real:
        """1 + 4∫ φ/φ', written as the gain on independence, where -φ/φ' = -u log u."""
        u, weights = tanh_sinh(321)
        ratio = self._ratio(np.log(u), np.asarray(theta)[..., None], np.asarray(delta)[..., None])
        return np.asarray(np.maximum(4 * ((-u * np.log(u) - ratio) * weights).sum(axis=-1), 0))

    def sample(self, rng: np.random.Generator, n: int, d: int, theta: float, delta: float) -> Array:
        """C(U, V) has the cdf c - φ(c)/φ'(c), and U has a uniform share of its φ."""
        level, share = inside(rng.random((2, n)))
        logit = bisect(lambda t: expit(t) + self._ratio(log_expit(t), theta, delta), level, -50, 50)
        log_t, _ = self.generator(self.features_from_logs(log_expit(logit)), theta, delta)
        return self.inverse(log_t + np.stack([np.log(share), np.log1p(-share)]), theta, delta)
