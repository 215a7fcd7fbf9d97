"""A confidence interval as users meet it."""

from typing import Any, NamedTuple

import numpy as np

from copula_mmd.families.family import TAU_LIMIT
from copula_mmd.methods import Estimator
from copula_mmd.methods.correlation import matrix_of
from copula_mmd.numerics import Array

LEVEL = 0.95


class _Ends(NamedTuple):
    low: Any
    high: Any


class Interval(_Ends):
    """The pair (low, high)."""

    note: str | None = None
    """What an end at the edge of the parameter's range means; None if both are inside."""

    def __repr__(self) -> str:
        note = f", note={self.note!r}" if self.note else ""
        return f"Interval(low={self.low!r}, high={self.high!r}{note})"


def interval_of(taus: Array, estimator: Estimator, parameter: str) -> Interval:
    """The ends (2, P) on τ as an interval with the shape of `Fit.tau` or of `Fit.theta`."""
    ends = taus if parameter == "tau" else np.sort(estimator.theta_of(taus), axis=0)
    is_matrix = estimator.has_matrix or (estimator.d > 2 and parameter == "tau")
    interval = Interval(*(matrix_of(ends, estimator.d) if is_matrix else ends[:, 0].tolist()))
    interval.note = _note(np.abs(taus), estimator)
    return interval


def _note(sizes: Array, estimator: Estimator) -> str | None:
    notes = []
    if estimator.limits[0] == 0 and sizes.min() < 1e-9:
        notes.append(
            "The interval reaches tau = 0, where the family's range ends: the data do not rule out "
            "independence, or dependence of the other sign."
        )
    if sizes.max() > TAU_LIMIT - 1e-9:
        notes.append(
            f"The interval reaches |tau| = {TAU_LIMIT}, where the search ends: the dependence may "
            "be stronger still, or perfect."
        )
    return " ".join(notes) or None
