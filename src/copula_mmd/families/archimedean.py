"""Bivariate Archimedean families of two parameters: C(u, v) = ψ(φ(u) + φ(v)), with ψ = φ⁻¹.

Strong dependence takes φ far outside the floats, so φ passes as a logarithm.
"""

from abc import abstractmethod
from functools import lru_cache

import numpy as np

from copula_mmd.families.logs import LogFamily, invert_cdf
from copula_mmd.numerics import Array, Real, inside, log_add, tanh_sinh

_ROOTS_AT_ONCE = 2**13
"""The search for roots holds some thirty arrays, which should fit the processor's cache."""


@lru_cache(maxsize=4)
def _upper_triangle(size: int) -> tuple[Array, Array, Array]:
    """Return a symmetric matrix's distinct rows and columns, and which stands for each entry."""
    rows, columns = np.triu_indices(size)
    places = np.empty((size, size), dtype=np.intp)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return rows, columns, places


class ArchimedeanFamily(LogFamily):
    """A family whose cdf, Kendall's τ and sampler follow from its generator φ."""

    exchangeable = True

    @abstractmethod
    def log_generator(self, log_u: Array, theta: Real, delta: Real) -> Array:
        """Return log φ(u)."""

    @abstractmethod
    def log_slope(self, log_u: Array, theta: Real, delta: Real) -> Array:
        """Return log(-φ'(u))."""

    @abstractmethod
    def inverse(self, log_t: Array, theta: Real, delta: Real) -> Array:
        """Return ψ(t)."""

    def cdf(self, u: Array, *p: Real) -> Real:
        return self.pair_cdf(u[0], u[1], *p)

    def pair_cdf(self, u: Array, v: Array, theta: Real, delta: Real) -> Real:
        first, second = (self.log_generator(self.logs(x), theta, delta) for x in (u, v))
        return self.inverse(log_add(first, second), theta, delta)

    def cdf_grid(self, u: Array, v: Array, *p: Real) -> Array:
        """A square grid is symmetric, so ψ, which is nearly all the work, is taken on half."""
        if not np.array_equal(u, v):
            return super().cdf_grid(u, v, *p)
        theta, delta = (np.asarray(value)[..., None] for value in p)
        log_phi = self.log_generator(self.logs(u), theta, delta)
        rows, columns, places = _upper_triangle(len(u))
        log_t = log_add(log_phi.take(rows, axis=-1), log_phi.take(columns, axis=-1))
        return self.inverse(log_t, theta, delta).take(places, axis=-1)

    def _ratio(self, log_u: Array, *p: Real) -> Array:
        """Return -φ(u)/φ'(u)."""
        return np.asarray(np.exp(self.log_generator(log_u, *p) - self.log_slope(log_u, *p)))

    def tau(self, theta: Real, delta: Real) -> Real:
        """Return 1 + 4∫ φ/φ', written as the gain on independence, where -φ/φ' = -u log u."""
        u, weights = tanh_sinh(321)
        ratio = self._ratio(self.logs(u), *(np.asarray(x)[..., None] for x in (theta, delta)))
        return np.asarray(np.maximum(4 * ((-u * np.log(u) - ratio) * weights).sum(axis=-1), 0))

    def sample(self, rng: np.random.Generator, n: int, d: int, *p: float) -> Array:
        """C(U, V) has the cdf K(c) = c - φ(c)/φ'(c), and U has a uniform share of its φ."""

        def log_k(log_c: Array) -> Array:
            return np.asarray(np.log(np.exp(log_c) + self._ratio(self.logs_of(log_c), *p)))

        level, share = inside(rng.random((2, n)))
        parts = np.array_split(level, 1 + n // _ROOTS_AT_ONCE)
        log_c = np.concatenate([invert_cdf(log_k, np.log(x), np.log(x / 2)) for x in parts])
        log_t = self.log_generator(self.logs_of(log_c), *p)
        return self.inverse(log_t + np.array([np.log(share), np.log1p(-share)]), *p)
