"""Estimates and their intervals in the shapes that users meet: numbers, or named matrices."""

from typing import Any, NamedTuple

import numpy as np

from copula_mmd.errors import NotApplicable, choose
from copula_mmd.families.family import TAU_LIMIT
from copula_mmd.fits.result import DEFAULT_INTERVAL, Result
from copula_mmd.inference.intervals import Intervals, follows_tau, parameter_ends
from copula_mmd.methods import Model
from copula_mmd.numerics import Array, Seed

SERIAL_NOTE = (
    "The order of the rows shows serial dependence, which the standard errors and intervals "
    "allow for."
)
_AT_END = 1e-9


class _Ends(NamedTuple):
    low: Any
    high: Any


class Interval(_Ends):
    """The pair (low, high)."""

    note: str | None = None
    """What an end at the edge of the range means, and whether the rows counted as a series."""

    def __repr__(self) -> str:
        note = f", note={self.note!r}" if self.note else ""
        return f"Interval(low={self.low!r}, high={self.high!r}{note})"


def interval_of(
    result: Result, parameter: str = "tau", how: Intervals = DEFAULT_INTERVAL, rng: Seed = None
) -> Interval:
    """An interval whose ends have the shape of the estimate."""
    model = result.model
    parameter = choose("parameter", parameter, ["tau", *model.family.whole.parameters])
    if parameter in model.family.held:
        raise NotApplicable(f"{parameter} was given and not estimated, so it has no interval.")
    if parameter == "tau" or follows_tau(model, parameter):
        taus = result.ends("tau", how, rng)
        ends = taus if parameter == "tau" else parameter_ends(model, taus)
        is_by_pair = model.has_matrix or parameter == "tau"
        notes = _tau_notes(np.abs(taus), model)
    else:
        ends = result.ends(parameter, how, rng)
        is_by_pair = False
        notes = _parameter_notes(parameter, ends[:, 0], model)
    interval = Interval(*(result.by_pair(end) if is_by_pair else float(end[0]) for end in ends))
    if result.is_series:
        notes.append(SERIAL_NOTE)
    interval.note = " ".join(notes) or None
    return interval


def _tau_notes(sizes: Array, model: Model) -> list[str]:
    _, most = model.limits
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


def _parameter_notes(name: str, ends: Array, model: Model) -> list[str]:
    reached = np.isclose(ends, model.parameter_range(name), rtol=_AT_END, atol=_AT_END)
    return [f"The interval reaches {name} = {x:.4g}, where the search ends." for x in ends[reached]]
