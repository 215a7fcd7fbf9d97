"""Small numerical tools that know nothing of copulas."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Real: TypeAlias = Array | float
Seed: TypeAlias = np.random.Generator | np.random.SeedSequence | int | None

TINY = 1e-300


def inside(u: Array) -> Array:
    """Move probabilities off 0 and 1, where logarithms and quantiles are infinite."""
    return np.clip(u, TINY, 1 - 2.0**-53)


def ordered(x: Array) -> Array:
    """Sort along the first axis. `np.sort` is slow on many short runs, so pairs avoid it."""
    return np.stack([np.minimum(*x), np.maximum(*x)]) if len(x) == 2 else np.sort(x, axis=0)


def log_add(a: Real, b: Real) -> Array:
    """log(eᵃ + eᵇ) to absolute precision, several times as fast as `np.logaddexp`."""
    return np.asarray(np.maximum(a, b) + np.log(1 + np.exp(-np.minimum(np.abs(a - b), 40))))


def log_polynomial(coefficients: Sequence[Real], log_x: Real) -> Real:
    """log Σ cₖ xᵏ for cₖ ≥ 0, by Horner's rule in log space, where no power overflows."""
    logs = [np.log(np.maximum(c, TINY)) for c in coefficients]
    total: Real = logs.pop()
    while logs:
        total = log_add(total + log_x, logs.pop())
    return total


def blocks(count: int, size: int) -> list[slice]:
    """Cut range(count) into slices of at most `size` items, and at least one."""
    step = max(size, 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def rowwise_product(rows: Array, matrix: Array) -> Array:
    """rows @ matrix, one row at a time, so that no row's rounding depends on its batch."""
    return np.asarray(np.matmul(rows[..., None, :], matrix)[..., 0, :])


@cache
def gauss_legendre(count: int) -> tuple[Array, Array]:
    """Nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


@cache
def tanh_sinh(count: int) -> tuple[Array, Array]:
    """Nodes and weights on [0, 1] for an integrand with a thin layer at either end."""
    t, step = np.linspace(-3.1, 3.1, count, retstep=True)
    nodes = 1 / (1 + np.exp(-np.pi * np.sinh(t)))
    return nodes, step * np.pi * np.cosh(t) * nodes * nodes[::-1]


class Inverse:
    """The inverse of a smooth increasing function: a table look-up, polished by Newton steps."""

    def __init__(self, function: Callable[[Array], Array], knots: Array) -> None:
        self._function, self._knots = function, knots
        self._values = function(knots)
        self._slopes = np.gradient(self._values, knots)

    def __call__(self, y: Real) -> Array:
        x = np.asarray(np.interp(y, self._values, self._knots))
        slope = np.interp(y, self._values, self._slopes)
        for _ in range(2):
            x = np.clip(x - (self._function(x) - y) / slope, self._knots[0], self._knots[-1])
        return np.asarray(x)
