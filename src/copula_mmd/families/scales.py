"""Scales on which the spread of a parameter's estimate hardly depends on its value."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from copula_mmd.numerics import Array

_UNBOUNDED = 1e5


class Scale(NamedTuple):
    """An increasing function and its inverse."""

    forth: Callable[[Array], Array]
    back: Callable[[Array], Array]


RECIPROCAL = Scale(lambda x: -1 / x, lambda z: -1 / z)
"""For a positive parameter whose large values all give much the same copula."""


def log_above(origin: float) -> Scale:
    return Scale(lambda x: np.log(x - origin), lambda z: origin + np.exp(z))


def log_below(origin: float) -> Scale:
    return Scale(lambda x: -np.log(origin - x), lambda z: origin - np.exp(-z))


def default_scale(low: float, high: float) -> Scale:
    """log(θ - low + 1) for a parameter with only a lower bound, and else the parameter itself."""
    if low > -_UNBOUNDED and high >= _UNBOUNDED:
        return log_above(low - 1)
    return Scale(np.asarray, np.asarray)
