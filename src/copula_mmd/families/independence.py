"""The independence copula: C(u) = Π uⱼ, in any dimension."""

import numpy as np

from copula_mmd.families.family import FixedFamily
from copula_mmd.numerics import Array, Real


class IndependenceFamily(FixedFamily):
    name = "independence"
    exchangeable = True
    multivariate = True

    def tau(self) -> Real:
        return 0.0

    def cdf(self, u: Array) -> Real:
        return np.asarray(u.prod(axis=0))

    def density(self, u: Array) -> Real:
        return np.ones(u.shape[1:])

    def log_density(self, features: Array) -> Real:
        return np.zeros(features.shape[1:])

    def h1(self, u: Array, v: Array) -> Real:
        return np.asarray(v + 0 * u)

    def h1_inverse(self, u: Array, w: Array) -> Real:
        return np.asarray(w + 0 * u)

    def sample(self, rng: np.random.Generator, n: int, d: int) -> Array:
        return rng.random((d, n))
