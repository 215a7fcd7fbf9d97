"""A confidence interval, and the notes that explain its ends."""

from typing import Any, NamedTuple

import numpy as np

from copula_mmd.families.family import TAU_LIMIT
from copula_mmd.methods import Model
from copula_mmd.numerics import Array

SERIAL_NOTE = (
    "The order of the rows shows serial dependence, which the standard errors and intervals "
    "allow for."
)
_AT_END = 1e-9


class _Ends(NamedTuple):
    low: Any
    high: Any


class Interval(_Ends):
    """A confidence interval: the pair (low, high), whose ends have the shape of the estimate.

    >>> import copula_mmd as cm
    >>> interval = cm.fit(cm.Frank(5).rvs(500, rng=0), "frank").confidence_interval()
    >>> low, high = interval
    >>> round(low, 1), round(interval.high, 1), interval.note
    (0.4, 0.5, None)
    """

    note: str | None = None
    """What an end at the edge of the range means, and whether the rows counted as a series."""

    def __repr__(self) -> str:
        note = f", note={self.note!r}" if self.note else ""
        return f"Interval(low={self.low!r}, high={self.high!r}{note})"


def noted_interval(low: Any, high: Any, notes: list[str]) -> Interval:
    interval = Interval(low, high)
    interval.note = " ".join(notes) or None
    return interval


def tau_notes(ends: Array, model: Model) -> list[str]:
    """Return a note for each edge of τ's range that the ends reach."""
    sizes, (_, most) = np.abs(ends), model.limits
    notes = []
    if model.is_one_sided and sizes.min() < _AT_END:
        notes.append(
            "The interval reaches tau = 0, where the family's range ends: the data do not rule out "
            "independence, or dependence of the other sign."
        )
    if most and sizes.max() > most - _AT_END:
        where = "the search" if most >= TAU_LIMIT else "the family's range"
        notes.append(
            f"The interval reaches |tau| = {most:.4g}, where {where} ends: the dependence may "
            "be stronger still, or perfect."
        )
    return notes


def parameter_notes(name: str, ends: Array, model: Model) -> list[str]:
    """Return a note for each edge of a parameter's range that the ends reach."""
    reached = np.isclose(ends, model.parameter_range(name), rtol=_AT_END, atol=_AT_END)
    return [f"The interval reaches {name} = {x:.4g}, where the search ends." for x in ends[reached]]
