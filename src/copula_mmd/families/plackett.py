"""The Plackett family: every point cuts the square into quadrants whose odds ratio is θ > 0.

C(u, v) = (s - √q)/(2(θ - 1)), with s = 1 + (θ - 1)(u + v) and q = s² - 4θ(θ - 1)uv.
"""

from functools import cache
from types import MappingProxyType

import numpy as np

from copula_mmd.families.family import TauFamily
from copula_mmd.numerics import Array, Inverse, Real, tanh_sinh

_MOST_LOG_ODDS = 35.0


def _gap(u: Array, v: Array) -> Array:
    """Return 1 - u - v, without rounding away the smaller of the two."""
    return np.asarray(1 - np.maximum(u, v) - np.minimum(u, v))


def _root(u: Array, v: Array, theta: Real) -> Array:
    """Return √q, with q written as a sum of terms that are never negative."""
    spread = u * (1 - u) + v * (1 - v)
    return np.asarray(np.sqrt(_gap(u, v) ** 2 + 2 * theta * spread + (theta * (u - v)) ** 2))


@cache
def _log_gap() -> np.polynomial.Chebyshev:
    """Return log(1 - τ) as a series in log θ ≥ 0, fitted to 1 - τ = 4∫∫ ∂C/∂u ∂C/∂v."""
    nodes, weights = tanh_sinh(81)
    u, v = nodes[:, None], nodes[:, None] * nodes
    area, h = np.outer(weights * nodes, weights), PlackettFamily().h1

    def exact(log_thetas: Array) -> Array:
        halves = [(area * h(u, v, t) * h(v, u, t)).sum() for t in np.exp(log_thetas)]
        return np.asarray(np.log(8 * np.array(halves)))

    series = np.polynomial.Chebyshev.interpolate(exact, 60, domain=[0, _MOST_LOG_ODDS])
    return series - series(0.0)


def _tau(log_theta: Array) -> Array:
    return np.asarray(-np.expm1(_log_gap()(log_theta)))


@cache
def _log_theta() -> Inverse:
    return Inverse(_tau, np.linspace(0, _MOST_LOG_ODDS, 8000))


class PlackettFamily(TauFamily):
    name = "plackett"
    parameters = MappingProxyType({"theta": (np.exp(-_MOST_LOG_ODDS), np.exp(_MOST_LOG_ODDS))})
    two_sided = True

    def tau(self, theta: Real) -> Real:
        return np.asarray(np.sign(np.log(theta)) * _tau(np.abs(np.log(theta))))

    def theta(self, tau: Real) -> Real:
        return np.asarray(np.exp(np.sign(tau) * _log_theta()(np.abs(tau))))

    def cdf(self, u: Array, theta: Real) -> Real:
        s = _gap(u[0], u[1]) + theta * (u[0] + u[1])
        total = np.abs(s) + _root(u[0], u[1], theta)
        # s < 0 needs θ < 1/2, so the floor only protects the branch that is not taken.
        direct = total / np.maximum(2 - 2 * theta, 1)
        return np.asarray(np.where(s < 0, direct, 2 * theta * u[0] * u[1] / total))

    def log_density(self, features: Array, theta: Real) -> Real:
        u, v = features
        numerator = theta * (u * v + (1 - u) * (1 - v) + theta * (u * (1 - v) + v * (1 - u)))
        return np.asarray(np.log(numerator) - 3 * np.log(_root(u, v, theta)))

    def h1(self, u: Array, v: Array, theta: Real) -> Real:
        """Return (1 - t/√q)/2 for t = 1 - u - v + θ(u - v), through q - t² = 4θv(1 - v)."""
        root, t = _root(u, v, theta), _gap(u, v) + theta * (u - v)
        smaller = 2 * theta * v * (1 - v) / (root * (root + np.abs(t)))
        return np.asarray(np.where(t > 0, smaller, 1 - smaller))

    def h1_inverse(self, u: Array, w: Array, theta: Real) -> Real:
        """h = w is a quadratic in v, whose roots multiply to a(1 - u + θu)²/b."""
        a = w * (1 - w)
        b = theta + a * (theta - 1) ** 2
        c = 2 * a * (u * theta**2 + (1 - u)) + theta * (1 - 2 * a)
        root = np.sqrt(theta * (theta + 4 * a * u * (1 - u) * (1 - theta) ** 2))
        larger = (c + np.abs(1 - 2 * w) * root) / (2 * b)
        smaller = a * (1 - u + theta * u) ** 2 / (b * larger)
        return np.asarray(np.minimum(np.where(w > 0.5, larger, smaller), 1.0))
