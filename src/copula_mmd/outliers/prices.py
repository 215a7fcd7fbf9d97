"""The log-likelihood that a patch must gain to count as outliers."""

import numpy as np

from copula_mmd.outliers.mixture import Mixture
from copula_mmd.outliers.patch import Kind

PRICES = {Kind.VALUE: 5.0, Kind.STRIP: 5.0, Kind.CORNER: 7.0, Kind.GROUP: 6.0}

LEAST_GAIN_A_ROW = 0.2
"""No reference is exact, and in a large sample a slight misfit would pay any fixed price."""

_PRICE_OF_SEARCHES = 1.5
"""Over 1, since a gain by chance has a heavier tail than that of a likelihood ratio."""

_MODERATE = np.arctanh(0.5)
_FILLED_IN = -4.0
"""The price of a value that looks filled in: it is set aside unless that loses more than 4."""


def profit_of_last(mixture: Mixture, gain: float) -> float:
    """What the last patch gains beyond its price. It is negative if that is too little a row."""
    profit = gain - price_of_last(mixture)
    shortfall = least_gain(mixture) - gain
    return profit if shortfall < 0 else min(profit, -shortfall)


def least_gain(mixture: Mixture) -> float:
    if _looks_filled_in(mixture):
        return _FILLED_IN
    each = LEAST_GAIN_A_ROW
    if mixture.patches[-1].kind in (Kind.VALUE, Kind.STRIP):
        # These gain only the dependence that their rows lack, so less is asked where it is weak.
        each *= min(0.4 * (mixture.strength / _MODERATE) ** 2, 1)
    return each * mixture.shares[-1] * mixture.cells.rows


def price_of_last(mixture: Mixture) -> float:
    kind = mixture.patches[-1].kind
    if _looks_filled_in(mixture):
        return _FILLED_IN
    price = PRICES[kind] + _PRICE_OF_SEARCHES * np.log(mixture.searches)
    if kind is Kind.CORNER and _lies_in_a_tail(mixture):
        price *= 2  # A crash lies there too, and to drop one understates risk.
    if kind is Kind.GROUP:
        price -= np.log(_area(mixture))  # A small one had many places to turn up by chance.
    return float(price)


def _looks_filled_in(mixture: Mixture) -> bool:
    """Rounding ties many values, and censoring one at an end. One alone inside was filled in."""
    if mixture.patches[-1].kind is not Kind.VALUE:
        return False
    (axis,) = mixture.patches[-1].axes
    is_alone = mixture.cells.is_one_value[axis].sum() == 1
    is_at_an_end = mixture.taken[-1][axis][[0, -1]].any()
    return bool(mixture.shares[-1] > 0.02 and is_alone and not is_at_an_end)


def _lies_in_a_tail(mixture: Mixture) -> bool:
    """Whether a corner is one of the two that the dependence points to."""
    left, _, bottom, _ = mixture.patches[-1].numbers
    is_on_diagonal = (left == 0) == (bottom == 0)
    return bool(is_on_diagonal == (mixture.strength > 0))


def _area(mixture: Mixture) -> float:
    """That of a flat patch that is as concentrated."""
    share, area = max(mixture.shares[-1], 1e-300), 1.0
    for taken, widths in zip(mixture.taken[-1], mixture.cells.widths, strict=True):
        area /= max(np.sum((taken / share) ** 2 / widths), 1)
    return area
