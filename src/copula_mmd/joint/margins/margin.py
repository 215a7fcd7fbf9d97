"""The interface of one column's law in a joint model."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from copula_mmd.errors import InputError, real_array
from copula_mmd.numerics import Array


class Margin(ABC):
    """A law with SciPy's `cdf`, `sf`, `ppf` and `isf`. Inside, chances are normal scores."""

    @abstractmethod
    def score(self, x: Array) -> Array:
        """Return the normal score of P(X ≤ x)."""

    @abstractmethod
    def value(self, z: Array) -> Array:
        """Return the least x whose score reaches z."""

    @abstractmethod
    def span(self, x: float) -> tuple[float, float] | None:
        """Return the scores of P(X < x) and P(X ≤ x), or None if X never takes this value."""

    def cdf(self, x: ArrayLike) -> Any:
        """P(X ≤ x)."""
        return ndtr(self.score(_numbers(x)))

    def sf(self, x: ArrayLike) -> Any:
        """P(X > x)."""
        return ndtr(-self.score(_numbers(x)))

    def ppf(self, p: ArrayLike) -> Any:
        """The inverse of `cdf`."""
        return self.value(ndtri(_chances(p)))[()]

    def isf(self, p: ArrayLike) -> Any:
        """The inverse of `sf`."""
        return self.value(-ndtri(_chances(p)))[()]


def _numbers(x: ArrayLike) -> Array:
    values = real_array(x, "A margin takes numbers")
    if np.isnan(values).any():
        raise InputError("A margin takes numbers, and no missing value (NaN).")
    return values


def _chances(p: ArrayLike) -> Array:
    values = _numbers(p)
    outside = (values < 0) | (values > 1)
    if outside.any():
        raise InputError(f"A probability must lie in [0, 1], not {values[outside][0]}.")
    return values
