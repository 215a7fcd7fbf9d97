"""What follows numerically from a bivariate cdf, a function of u and v that broadcasts."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from copula_mmd.numerics import Array, between_diagonals, gauss_legendre

Cdf: TypeAlias = Callable[[Array, Array], Array]

_STEPS = np.linspace(0, 1, 145)
# Bins crowd towards the edges of the square, where a copula changes fastest.
_EDGES = _STEPS - np.sin(2 * np.pi * _STEPS) / (2 * np.pi)
# The weights on bins of size h, 2h, 3h and 4h that cancel the errors in h, h² and h⁴.
_EXTRAPOLATION = np.linalg.inv(np.arange(1.0, 5)[:, None] ** [0, 1, 2, 4])[0]


def around(u: Array, share: float) -> tuple[Array, Array]:
    """Return the ends of a short interval about u, long enough to survive rounding next to 1."""
    step = share * np.minimum(u, np.maximum(10 * (1 - u), 1e-4))
    return u - step, np.minimum(u + step, 1)


def slope(cdf: Cdf, u: Array, v: Array) -> Array:
    """Return ∂C/∂u."""
    low, high = around(u, 1e-5)
    return np.asarray(np.clip((cdf(high, v) - cdf(low, v)) / (high - low), 0, 1))


def density(cdf: Cdf, u: Array, v: Array) -> Array:
    (left, right), (low, high) = around(u, 1e-3), around(v, 1e-3)
    mass = cdf(right, high) - cdf(left, high) - cdf(right, low) + cdf(left, low)
    return np.asarray(mass / (right - left) / (high - low))


def tau_by_quadrature(cdf: Cdf, count: int = 24) -> float:
    """Return 1 - 4∫∫ ∂C/∂u ∂C/∂v, for a cdf that bends sharply only along the diagonals."""
    (u, v), weights = between_diagonals(_crowded(count), _crowded(count + 8))
    product = slope(cdf, u, v) * slope(lambda second, first: cdf(first, second), v, u)
    return float(np.clip(1 - 4 * np.vdot(weights, product), -1, 1))


def _crowded(count: int) -> tuple[Array, Array]:
    """Return Gauss's rule on [0, 1], with the nodes drawn towards both ends."""
    t, weights = gauss_legendre(count)
    total = t**2 + (1 - t) ** 2
    return t**2 / total, weights * 2 * t * (1 - t) / total**2


def tau_by_checkerboards(cdf: Cdf) -> float:
    """Return the limit of τ over ever finer checkerboard copulas. The cdf may bend anywhere."""
    c = cdf(_EDGES[:, None], _EDGES)
    taus = [_checkerboard_tau(c[::step, ::step]) for step in (1, 2, 3, 4)]
    return float(np.clip(_EXTRAPOLATION @ taus, -1, 1))


def _checkerboard_tau(c: Array) -> float:
    """Return 1 - 4∫∫ ∂C/∂u ∂C/∂v, where C is bilinear in each bin."""
    along_u, along_v = np.diff(c, axis=0), np.diff(c, axis=1)
    return float(1 - np.vdot(along_u[:, 1:] + along_u[:, :-1], along_v[1:] + along_v[:-1]))


def tail_dependence(cdf: Cdf) -> tuple[float, float]:
    t = 10.0 ** -np.arange(2, 8)
    return _limit(cdf(t, t) / t), _limit((2 * t - 1 + cdf(1 - t, 1 - t)) / t)


def _limit(ratios: Array) -> float:
    """Return Aitken's extrapolation, from the last terms before rounding or overflow sets in."""
    steps = np.diff(ratios)
    settling = (steps[1:] * steps[:-1] > 0) & (np.abs(steps[1:]) < np.abs(steps[:-1]))
    count = int(np.cumprod(settling).sum())
    if count == 0:
        return float(np.clip(ratios[1], 0, 1))
    rest = steps[count] ** 2 / (steps[count - 1] - steps[count])
    return float(np.clip(ratios[count + 1] + rest, 0, 1))
