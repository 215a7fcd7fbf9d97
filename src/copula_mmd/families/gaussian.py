"""The Gaussian family: the copula of the normal law with correlation ρ."""

import numpy as np
from scipy.special import ndtr, ndtri

from copula_mmd.families.elliptical import EllipticalFamily
from copula_mmd.families.orthant import orthant_probabilities
from copula_mmd.numerics import Array, Real


class GaussianFamily(EllipticalFamily):
    name = "gaussian"

    def quantile(self, u: Array) -> Array:
        return np.asarray(ndtri(u))

    def log_generator(self, q: Array, d: int | Array) -> Array:
        return np.asarray(-(q + d * np.log(2 * np.pi)) / 2)

    def log_generator_slope(self, q: Array, d: int | Array) -> Real:
        return -0.5

    def survival(self, q: Array) -> Array:
        return np.asarray(np.exp(-q / 2))

    def uniforms(self, rng: np.random.Generator, z: Array) -> Array:
        return np.asarray(ndtr(z))

    def joint_cdf(self, x: Array, correlation: Array) -> Array:
        return orthant_probabilities(x, correlation)

    def h1(self, u: Array, v: Array, theta: Real) -> Real:
        return np.asarray(ndtr((ndtri(v) - theta * ndtri(u)) / np.sqrt((1 - theta) * (1 + theta))))

    def h1_inverse(self, u: Array, w: Array, theta: Real) -> Real:
        return np.asarray(ndtr(theta * ndtri(u) + np.sqrt((1 - theta) * (1 + theta)) * ndtri(w)))
