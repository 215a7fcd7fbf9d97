"""Bivariate Archimedean families of two parameters: C(u, v) = ψ(φ(u) + φ(v)), with ψ = φ⁻¹.

Strong dependence takes φ far outside the floats, so φ passes as a logarithm.
"""

from abc import abstractmethod

import numpy as np

from copula_mmd.families.family import by_blocks, distinct_points
from copula_mmd.families.logs import LogFamily, invert_cdf
from copula_mmd.numerics import Array, Real, inside, log_add, tanh_sinh


class ArchimedeanFamily(LogFamily):
    """A family whose cdf, Kendall's τ and sampler follow from its generator φ."""

    exchangeable = True

    @abstractmethod
    def log_generator(self, log_u: Array, theta: Real, delta: Real) -> Array:
        """Return log φ(u)."""

    @abstractmethod
    def slope_ratio(self, log_u: Array, theta: Real, delta: Real) -> Array:
        """Return -φ(u)/φ'(u)."""

    @abstractmethod
    def inverse(self, log_t: Array, theta: Real, delta: Real) -> Array:
        """Return ψ(t)."""

    def cdf(self, u: Array, *p: Real) -> Real:
        return self.pair_cdf(u[0], u[1], *p)

    def pair_cdf(self, u: Array, v: Array, theta: Real, delta: Real) -> Real:
        first, second = (self.log_generator(self.logs(x), theta, delta) for x in (u, v))
        return self.inverse(log_add(first, second), theta, delta)

    def cdf_grid(self, u: Array, v: Array, *p: Real) -> Array:
        """Return C(uᵢ, vⱼ). On a square grid, the slow ψ is taken on one half and mirrored."""
        if not np.array_equal(u, v):
            return super().cdf_grid(u, v, *p)
        theta, delta = (np.asarray(value)[..., None] for value in p)
        log_phi = self.log_generator(self.logs(u), theta, delta)
        (rows, columns), places = distinct_points(len(u), len(u), True)
        log_t = log_add(log_phi.take(rows, axis=-1), log_phi.take(columns, axis=-1))
        return self.inverse(log_t, theta, delta).take(places, axis=-1)

    def tau(self, theta: Real, delta: Real) -> Real:
        """Return 1 + 4∫ φ/φ', written as the gain on independence, where -φ/φ' = -u log u."""
        u, weights = tanh_sinh(321)
        ratio = self.slope_ratio(self.logs(u), *(np.asarray(x)[..., None] for x in (theta, delta)))
        return np.asarray(np.maximum(4 * ((-u * np.log(u) - ratio) * weights).sum(axis=-1), 0))

    def sample(self, rng: np.random.Generator, n: int, d: int, *p: float) -> Array:
        """C(U, V) has the cdf K(c) = c - φ(c)/φ'(c), and U has a uniform share of its φ."""

        def log_k(log_c: Array) -> Array:
            return np.asarray(np.log(np.exp(log_c) + self.slope_ratio(self.logs_of(log_c), *p)))

        def point(uniforms: Array) -> Array:
            level, share = uniforms
            log_c = invert_cdf(log_k, np.log(level), np.log(level / 2))
            log_t = self.log_generator(self.logs_of(log_c), *p)
            return self.inverse(log_t + np.array([np.log(share), np.log1p(-share)]), *p)

        return np.asarray(by_blocks(point, inside(rng.random((2, n)))))
