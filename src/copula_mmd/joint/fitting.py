"""Fits a joint model's margins to the data, and refits the whole model to resamples."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from copula_mmd.errors import InputError, NotApplicable, number_in, shown
from copula_mmd.fits.result import Result
from copula_mmd.inference.resampling import resampled_rows
from copula_mmd.joint.fitted_margin import FittedMargin, Resample
from copula_mmd.joint.form import Form
from copula_mmd.joint.margin import LawMargin, Margin, fitted_law, needs_fitting
from copula_mmd.joint.questions import ByColumn, by_position
from copula_mmd.models import Copula
from copula_mmd.numerics import Array, blocks, effective_rows

_VALUES_AT_ONCE = 2**18


@dataclass(frozen=True)
class _MarginData:
    """The values of one column that its margin is fitted to."""

    rows: Array
    values: Array
    weights: Array
    law: Any
    """A law that is yet to be fitted, or the `Form` of a default margin."""

    @cached_property
    def _default(self) -> FittedMargin:
        return FittedMargin.of(self.values, self.weights, self.law, effective_rows(self.weights))

    def margin(self, resample: Resample | None) -> Margin:
        """Fit the margin to the column, or to a resample of the table's rows."""
        own = resample.of_rows(self.rows) if resample else None
        times = own.times if own else np.ones(len(self.rows), int)
        if not times.any():
            raise InputError("all of its cells were set aside.")
        if not isinstance(self.law, Form):
            return fitted_law(self.law, self.values.repeat(times), self.weights.repeat(times))
        if own is None:
            return self._default
        rows = effective_rows(self.weights)
        return self._default.resampled(self.values, self.weights, self.law, rows, own)


class JointFitter:
    """A fit, and the way in which each of its columns gets a margin."""

    def __init__(self, result: Result, margins: ByColumn, bounds: ByColumn) -> None:
        self.result, self._names = result, result.description.columns
        if len(set(self._names)) < len(self._names):
            raise InputError("A joint model needs a different name for each column.")
        laws = by_position("margins", margins, self._names)
        ends = by_position("bounds", bounds, self._names)
        self._columns = [self._column(j, laws, ends) for j in range(len(self._names))]

    def _column(self, j: int, laws: dict[int, Any], ends: dict[int, Any]) -> _MarginData | Margin:
        """Return a column's margin if the user fixed one, and else the data to fit it to."""
        name = self._names[j]
        if j in laws and j in ends:
            raise InputError(f"Column {name!r} has a law in margins=, so it takes no bounds.")
        if j in laws and not needs_fitting(laws[j]):
            with _naming_errors(name):
                return laws[j] if isinstance(laws[j], Margin) else LawMargin(laws[j])
        if not self.result.has_data:
            raise NotApplicable(
                f"A fit loaded from JSON has no data for the margin of {name!r}. Pass a frozen "
                "law for every column in margins=, or save the joint model in place of the fit."
            )
        data, rows = self.result.dataset, np.flatnonzero(self.result.screened.for_margin(j))
        x = data.values[rows, j].astype(float)
        if j in laws:
            return _MarginData(rows, x, data.weights[rows], laws[j])
        known = (0, x.max()) if j in data.categorical else (None, None)  # Codes have no tails.
        return _MarginData(rows, x, data.weights[rows], _form(name, x, ends.get(j, known)))

    def margins(self, resample: Resample | None = None) -> tuple[Margin, ...]:
        """Fit every column's margin, to all the rows or to a resample."""
        found = []
        for name, column in zip(self._names, self._columns, strict=True):
            with _naming_errors(name):
                found.append(column if isinstance(column, Margin) else column.margin(resample))
        return tuple(found)

    def resamples(
        self, count: int, rng: np.random.Generator
    ) -> Iterator[tuple[Copula, tuple[Margin, ...]] | None]:
        """Yield each resample's copula and margins, or None if it has no fit."""
        samples = self.result.screened.samples
        at_once = min(_VALUES_AT_ONCE // (samples.n * samples.d), 50)
        if samples.d == 2 and samples.has_gaps:
            at_once = 1  # A pair is fitted to its whole rows, whose number varies by resample.
        for part in blocks(count, at_once):
            drawn = [self._resampled_margins(rng) for _ in range(part.start, part.stop)]
            copulas = self.result.refits(samples.of_rows(np.array([x for x, _ in drawn])), rng)
            for copula, (_, margins) in zip(copulas, drawn, strict=True):
                yield (copula, margins) if copula and margins else None

    def _resampled_margins(self, rng: np.random.Generator) -> tuple[Array, tuple[Margin, ...]]:
        """Return the rows of one resample, and its margins, or none if one has no fit."""
        data = self.result.dataset
        (rows,) = resampled_rows(data.samples, 1, rng, serial=data.serial)
        of_lone_values = rng.poisson(1, len(data.values) - data.n)
        times = np.append(np.bincount(rows, minlength=data.n), of_lone_values)
        resample = Resample.of(times, rng, data.serial.block if data.serial else 1)
        try:
            return rows, self.margins(resample)
        except InputError:
            return rows, ()


@contextmanager
def _naming_errors(name: Hashable) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"The margin of {name!r} cannot be used: {error}") from None


def _form(name: Hashable, x: Array, ends: Any) -> Form:
    """Check a column's bounds, and return its form within them."""
    what = f"bounds for {name!r}"
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        raise InputError(f"{what} must be (low, high), with None for no bound, not {shown(ends)}.")
    low, high = (
        open_end if end is None or end == open_end else number_in(what, end, -np.inf, np.inf)
        for end, open_end in zip(ends, (-np.inf, np.inf), strict=True)
    )
    outside = (x < low) | (x > high)
    if outside.any():
        raise InputError(f"Column {name!r} holds {x[outside][0]:g}, outside its bounds {ends}.")
    return Form.of(x, None if ends[0] is None else low, None if ends[1] is None else high)
