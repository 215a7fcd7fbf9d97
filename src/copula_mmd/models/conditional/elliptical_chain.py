"""Gaussian and Student copulas of a matrix, and independence as the Gaussian of the identity.

The quantiles are X = Le, with LL' the correlation matrix. Given the first k of e, the next is
standard normal or, for Student, a t variable with ν + k degrees times √((ν + Σe²)/(ν + k)).
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from copula_mmd.families.student import t_cdf, t_quantile
from copula_mmd.models.conditional.dependence import Chain
from copula_mmd.models.copula import Copula
from copula_mmd.models.correlated import EllipticalCopula
from copula_mmd.models.normal_scores import finite
from copula_mmd.numerics import Array, Real, inside

_LARGEST = 1e300


def _quantile(df: float, z: Real) -> Array:
    if df == np.inf:
        return np.asarray(z)
    return np.asarray(np.copysign(t_quantile(df, inside(ndtr(-np.abs(z)))), z))


def _score(df: float, x: Array) -> Array:
    return x if df == np.inf else np.copysign(ndtri(t_cdf(df, -np.abs(x))), x)


class EllipticalChain(Chain):
    def __init__(self, copula: Copula, order: Sequence[int], n: int) -> None:
        matrix = copula.theta if isinstance(copula, EllipticalCopula) else np.eye(copula.d)
        self._root = np.linalg.cholesky(matrix[np.ix_(order, order)])
        self._df = copula.parameters.get("df", np.inf)
        self._e, self._k = np.empty((len(order), n)), 0
        self._radius, self._scale = np.full(n, np.sqrt(self._df)), np.ones(n)
        self._centre = np.zeros(n)

    def _innovation(self, z: Real) -> Array:
        with np.errstate(over="ignore"):  # Only at chances near 1e-300.
            e = (_quantile(self._df, z) - self._centre) / self._root[self._k, self._k]
        return np.asarray(np.clip(e, -_LARGEST, _LARGEST))

    def _coordinate(self, e: Array) -> Array:
        return finite(_score(self._df, self._centre + self._root[self._k, self._k] * e))

    def _advance(self, e: Array) -> None:
        self._e[self._k] = e
        self._k = k = self._k + 1
        if k < len(self._root):
            self._centre = self._root[k, :k] @ self._e[:k]
        if self._df < np.inf:
            self._radius = np.hypot(self._radius, e)
            self._scale = self._radius / np.sqrt(self._df + k)

    def score(self, z: Real) -> Array:
        return _score(self._df + self._k, self._innovation(z) / self._scale)

    def inverse(self, level: Array) -> Array:
        with np.errstate(over="ignore"):
            return self._coordinate(self._scale * _quantile(self._df + self._k, level))

    def fix(self, z: Real) -> None:
        self._advance(self._innovation(z))

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        """Draw the innovation itself, which avoids two slow quantiles."""
        degrees = self._df + self._k
        e = self._scale * (rng.standard_t(degrees, n) if degrees < np.inf else rng.normal(size=n))
        z = self._coordinate(e)
        self._advance(e)
        return z
