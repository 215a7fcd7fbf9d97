"""Carries rows that have margins of their own to the unit cube and back."""

import numpy as np

from copula_mmd.data.ranks import doubled_ranks
from copula_mmd.numerics import Array


def is_in_cube(x: Array) -> bool:
    return bool(x.min() >= 0 and x.max() <= 1)


class Margins:
    """Outliers and levels are defined on the unit cube. Uniforms are left as they are.

    >>> margins = Margins(np.array([[10.0], [20], [30]]), are_uniforms=False)
    >>> margins.uniform.ravel().tolist(), margins.back(np.array([[0.5], [1]])).ravel().tolist()
    ([0.25, 0.5, 0.75], [20.0, 40.0])
    """

    def __init__(self, x: Array, are_uniforms: bool) -> None:
        self._x = x.copy()
        self._are_uniforms = are_uniforms
        self.uniform = self._x if self._are_uniforms else doubled_ranks(x.T).T / (2 * len(x) + 2)

    def back(self, u: Array) -> Array:
        """The empirical quantiles of the first columns, continued in straight lines."""
        if self._are_uniforms:
            return u
        columns = zip(u.T, self.uniform.T, self._x.T, strict=False)
        return np.column_stack([_carried(*column) for column in columns])

    def forth(self, x: Array) -> Array:
        """The inverse of `back`."""
        if self._are_uniforms:
            return x
        columns = zip(x.T, self._x.T, self.uniform.T, strict=True)
        return np.column_stack([_carried(*column) for column in columns])


def _carried(values: Array, source: Array, target: Array) -> Array:
    knots, images = np.unique(source), np.unique(target)
    slope = np.ptp(images) / np.ptp(knots) if len(knots) > 1 else 1.0
    beyond = values - values.clip(knots[0], knots[-1])
    return np.asarray(np.interp(values, knots, images) + slope * beyond)
