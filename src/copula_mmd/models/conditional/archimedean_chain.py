"""Exchangeable Archimedean copulas above two dimensions: C(u) = ψ(Σ φ(uⱼ)), with ψ = φ⁻¹.

Given k coordinates whose φ sum to t, the next has the cdf ψ⁽ᵏ⁾(t + φ(u))/ψ⁽ᵏ⁾(t). Strong dependence
takes φ far outside the floats, so everything passes as a logarithm.
"""

from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from copula_mmd.families import frank, gumbel, joe
from copula_mmd.families.logs import invert_cdf
from copula_mmd.models.conditional.dependence import Chain
from copula_mmd.models.copula import Copula
from copula_mmd.models.normal_scores import finite
from copula_mmd.numerics import TINY, Array, Real, log1p_exp, log_expm1, log_hazard, log_rise

_gumbel_coefficients = lru_cache(maxsize=128)(gumbel.derivative_coefficients)
_joe_coefficients = lru_cache(maxsize=128)(joe.derivative_coefficients)


def _log_polynomial(coefficients: Sequence[Real], log_x: Array) -> Array:
    """Return log Σ cₖ xᵏ for cₖ ≥ 0. Above x = 1 the sum runs in 1/x, so no power overflows."""
    c, small = np.array(coefficients), np.exp(-np.abs(log_x))
    total = np.where(log_x > 0, np.polyval(c, small), np.polyval(c[::-1], small))
    return np.asarray(np.log(np.maximum(total, TINY)) + (len(c) - 1) * np.maximum(log_x, 0))


class _ArchimedeanChain(Chain):
    def __init__(self, copula: Copula, order: Sequence[int], n: int) -> None:
        self.theta, self._sign = float(copula.theta), -1 if copula.rotation else 1
        self._k, self._log_t = 0, np.full(n, -np.inf)

    @abstractmethod
    def log_phi(self, z: Array) -> Array:
        """Return log φ(u) at the score z of u."""

    @abstractmethod
    def log_derivative(self, k: int, log_t: Array) -> Array:
        """Return log |ψ⁽ᵏ⁾(t)|, for k ≥ 1."""

    def fix(self, z: Real) -> None:
        log_phi = self.log_phi(self._sign * finite(z))
        self._k, self._log_t = self._k + 1, np.logaddexp(self._log_t, log_phi)
        self._start = self.log_derivative(self._k, self._log_t)

    def _log_cdf(self, z: Array, log_t: Array, start: Array) -> Array:
        """Return the log of the unrotated copula's conditional cdf at the score z."""
        derivative, k = self.log_derivative, self._k
        log_s = np.broadcast_to(self.log_phi(z), log_t.shape)
        drop = start - derivative(k, np.logaddexp(log_t, log_s))
        # A small drop is lost in rounding. Then φ(u) times the slope halfway has its digits.
        rounding = 1e-14 * (k + np.abs(start) + k * np.abs(log_t))
        small = drop < 1e8 * rounding
        if small.any():
            halfway = np.logaddexp(log_t[small], log_s[small] - np.log(2))
            log_linear = log_s[small] + derivative(k + 1, halfway) - derivative(k, halfway)
            linear = np.exp(np.minimum(log_linear, 0))
            agrees = np.abs(linear - drop[small]) < rounding[small]
            drop[small] = np.where(agrees, linear, drop[small])
        return np.asarray(-np.maximum(drop, TINY))

    def score(self, z: Real) -> Array:
        if not self._k:
            return np.asarray(z)
        log_p = self._log_cdf(np.asarray(self._sign * z), self._log_t, self._start)
        return np.asarray(self._sign * ndtri_exp(log_p))

    def inverse(self, level: Array) -> Array:
        if not self._k:
            return level

        def log_cdf(log_u: Array, log_t: Array, start: Array) -> Array:
            return self._log_cdf(ndtri_exp(log_u), log_t, start)

        log_w = log_ndtr(self._sign * finite(level))
        log_u = invert_cdf(log_cdf, log_w, log_w, self._log_t, self._start)
        return finite(self._sign * ndtri_exp(log_u))


class _Clayton(_ArchimedeanChain):
    """ψ(t) = (1 + t)^(-1/θ)."""

    def log_phi(self, z: Array) -> Array:
        return log_expm1(np.log(self.theta) + np.log(-log_ndtr(z)))

    def log_derivative(self, k: int, log_t: Array) -> Array:
        alpha = 1 / self.theta
        return np.asarray(np.log(alpha + np.arange(k)).sum() - (alpha + k) * log1p_exp(log_t))


class _Gumbel(_ArchimedeanChain):
    """ψ(t) = exp(-x), with x = t^(1/θ)."""

    def log_phi(self, z: Array) -> Array:
        return np.asarray(self.theta * np.log(-log_ndtr(z)))

    def log_derivative(self, k: int, log_t: Array) -> Array:
        log_x = log_t / self.theta
        polynomial = log_x + _log_polynomial(_gumbel_coefficients(k, 1 / self.theta), log_x)
        return np.asarray(polynomial - np.exp(log_x) - k * log_t)


class _Frank(_ArchimedeanChain):
    """ψ(t) = -log(1 - y)/θ, with y = (1 - exp(-θ)) exp(-t)."""

    def log_phi(self, z: Array) -> Array:
        """φ = -log r, with r = (1 - exp(-θu))/(1 - exp(-θ))."""
        log_theta, log_u = np.log(self.theta), log_ndtr(z)
        whole, half = log_rise(log_theta), -np.log(2)
        log_r = log_rise(log_theta + log_u) - whole
        log_rest = log_rise(log_theta + log_ndtr(-z)) - self.theta * np.exp(log_u) - whole
        if_small = np.log(-np.minimum(log_r, half))
        return np.where(log_r < half, if_small, log_hazard(np.minimum(log_rest, half)))

    def log_derivative(self, k: int, log_t: Array) -> Array:
        t = np.exp(log_t)
        log_y = log_rise(np.log(self.theta)) - t
        log_rest = np.logaddexp(log_rise(log_t), -self.theta - t)
        polynomial = _log_polynomial(frank.eulerian_numbers(k - 1), log_y)
        return np.asarray(log_y + polynomial - k * log_rest - np.log(self.theta))


class _Joe(_ArchimedeanChain):
    """ψ(t) = 1 - (1 - exp(-t))^(1/θ)."""

    def log_phi(self, z: Array) -> Array:
        return log_hazard(self.theta * log_ndtr(-z))

    def log_derivative(self, k: int, log_t: Array) -> Array:
        alpha, t, log_rest = 1 / self.theta, np.exp(log_t), log_rise(log_t)
        polynomial = _log_polynomial(_joe_coefficients(k, alpha), -t - log_rest)
        return np.asarray(np.log(alpha) - t + (alpha - 1) * log_rest + polynomial)


ARCHIMEDEAN_CHAINS: dict[str, type[Chain]] = {
    "clayton": _Clayton,
    "gumbel": _Gumbel,
    "frank": _Frank,
    "joe": _Joe,
}
