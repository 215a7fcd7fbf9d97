"""Distances between the cdfs of two bivariate copulas."""

import math

import numpy as np

from copula_mmd.errors import InputError, NotApplicable, number_in
from copula_mmd.models.copula import Copula
from copula_mmd.numerics import Array, between_diagonals, gauss_legendre

_NODES = 96
_SCAN = 129
_ZOOMS = 12


def lp_distance(first: Copula, second: Copula, p: float = 2) -> float:
    """Return the Lᵖ distance between the cdfs of two copulas.

    Args:
        first, second: Bivariate copulas.
        p: From 1 to 100, or infinite for `sup_distance`.

    Returns:
        (∫ |C₁ - C₂|ᵖ)^(1/p), over the unit square.

    >>> import copula_mmd as cm
    >>> round(12 * cm.lp_distance(cm.Independence(), cm.MarshallOlkin(1), p=1), 9)
    1.0
    """
    if p == math.inf:
        return sup_distance(first, second)
    p, rule = number_in("p", p, 1, 100), gauss_legendre(_NODES)
    points, weights = between_diagonals(rule, rule)  # A strong copula bends along them.
    gap = _gap(first, second, points.T)
    unit = gap.max() or 1.0  # A high power of a small gap would underflow.
    integral = weights @ (gap / unit) ** p
    return float(unit * integral ** (1 / p))


def sup_distance(first: Copula, second: Copula) -> float:
    """Return the largest distance between the cdfs of two copulas.

    Args:
        first, second: Bivariate copulas.

    Returns:
        max |C₁ - C₂|, from a scan of the square and ever finer scans around its best point.

    >>> import copula_mmd as cm
    >>> cm.sup_distance(cm.Independence(), cm.MarshallOlkin(1))
    0.25
    """
    centre, reach = np.full(2, 0.5), 0.5
    for count in (_SCAN, *[17] * _ZOOMS):
        steps = np.linspace(-reach, reach, count)
        u = np.clip(centre + np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2), 0, 1)
        gap = _gap(first, second, u)
        centre, reach = u[gap.argmax()], 2 * (steps[1] - steps[0])
    return float(gap.max())


def _gap(first: Copula, second: Copula, u: Array) -> Array:
    for copula in (first, second):
        if not isinstance(copula, Copula):
            raise InputError(f"Expected a copula, such as `fit.copula`, not {copula!r:.60}.")
        if copula.d != 2:
            raise NotApplicable(
                f"These distances are bivariate, but d is {copula.d}: take `pair(i, j)` first."
            )
    one, other = (copula.unchecked.cdf_by_difference(u.T) for copula in (first, second))
    return np.asarray(np.abs(one - other))
