"""Spearman's ρ = 12 ∫∫ (C(u, v) - uv) du dv, for any family, from its cdf alone."""

from functools import cache, lru_cache

import numpy as np
from numpy.polynomial import Chebyshev

from copula_mmd.families.family import TAU_LIMIT, Family, TauFamily
from copula_mmd.numerics import Array, Inverse, Real, Rule, between_diagonals, gauss_legendre

_DEGREE = 47
_KNOTS = 2000


@cache
def _rule() -> Rule:
    """Return points and weights that crowd towards the diagonals, where a strong copula bends."""
    return between_diagonals(gauss_legendre(32), gauss_legendre(48))


def _from_cdf(cdf: Real) -> Array:
    (u, v), weights = _rule()
    return np.asarray(12 * np.vecdot(cdf - u * v, weights))


def spearman_rho(family: Family, x: Array) -> Array:
    """Return ρ (m,) at the coordinates (m, K)."""
    return np.array([_from_cdf(family.cdf(_rule()[0], *family.at(member))) for member in x])


class RhoOfTau:
    """ρ as a function of τ in one family. Mirroring negates both, so it is a series in |τ|."""

    def __init__(self, family: TauFamily) -> None:
        def exact(taus: Array) -> Array:
            return _from_cdf(family.cdf_along(_rule()[0], taus[::-1]))[::-1]

        series = Chebyshev.interpolate(exact, _DEGREE, domain=[0, TAU_LIMIT])
        self._series = series - series(0.0)
        self._inverse = Inverse(self._series, np.linspace(0, TAU_LIMIT, _KNOTS))

    def __call__(self, tau: Real) -> Array:
        return np.asarray(np.sign(tau) * self._series(np.abs(tau)))

    def slope(self, tau: Real) -> Array:
        return np.asarray(self._series.deriv()(np.abs(tau)))

    def inverse(self, rho: Real) -> Array:
        """Return τ, which stops at the limit of all estimates."""
        return np.asarray(np.sign(rho) * self._inverse(np.abs(rho)))


rho_of_tau = lru_cache(maxsize=32)(RhoOfTau)
