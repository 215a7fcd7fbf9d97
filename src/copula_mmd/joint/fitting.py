"""Fits a joint model's margins to the data, and refits the whole model to resamples."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from copula_mmd.data.serial import Serial
from copula_mmd.errors import InputError, NotApplicable, number_in, shown
from copula_mmd.fits.result import Result
from copula_mmd.inference.resampling import resampled_rows
from copula_mmd.joint.fitted_margin import FittedMargin, Resample
from copula_mmd.joint.form import Form
from copula_mmd.joint.margin import LawMargin, Margin, fitted_law, needs_fitting
from copula_mmd.joint.questions import ByColumn, by_position
from copula_mmd.models import Copula
from copula_mmd.numerics import Array, effective_rows


@dataclass(frozen=True)
class _Column:
    """The values of one column that its margin is fitted to."""

    rows: Array
    values: Array
    weights: Array
    recipe: Any
    """The `Form` of a default margin, or a law that is yet to be fitted."""

    @cached_property
    def _default(self) -> FittedMargin:
        return FittedMargin.of(self.values, self.weights, self.recipe, effective_rows(self.weights))

    def margin(self, resample: Resample | None) -> Margin:
        """Fit the margin to the column, or to a resample of the table's rows."""
        own = resample.of_rows(self.rows) if resample else None
        times = own.times if own else np.ones(len(self.rows), int)
        if not times.any():
            raise InputError("all of its cells were set aside.")
        if not isinstance(self.recipe, Form):
            return fitted_law(self.recipe, self.values.repeat(times), self.weights.repeat(times))
        if own is None:
            return self._default
        rows = effective_rows(self.weights)
        return self._default.resampled(self.values, self.weights, self.recipe, rows, own)


@dataclass(frozen=True)
class Source:
    result: Result
    columns: tuple[_Column | Margin, ...]
    """Each column's values, or its margin if the user fixed one."""

    @classmethod
    def of(cls, result: Result, margins: ByColumn, bounds: ByColumn) -> Self:
        names = result.description.columns
        if len(set(names)) < len(names):
            raise InputError("A joint model needs a different name for each column.")
        laws, ends = by_position("margins", margins, names), by_position("bounds", bounds, names)
        columns: list[_Column | Margin] = []
        for j, name in enumerate(names):
            if j in laws and j in ends:
                raise InputError(f"Column {name!r} has a law in margins=, so it takes no bounds.")
            if j in laws and not needs_fitting(laws[j]):
                columns.append(_fixed(name, laws[j]))
                continue
            if not result.has_data:
                raise NotApplicable(
                    f"A fit loaded from JSON has no data for the margin of {name!r}. Pass a frozen "
                    "law for every column in margins=, or save the joint model in place of the fit."
                )
            column = _cells(result, j)
            if j in laws:
                columns.append(replace(column, recipe=laws[j]))
            else:
                is_scale = j in result.dataset.categorical  # No code lies beyond the categories.
                known = (0, column.values.max()) if is_scale else (None, None)
                columns.append(_bounded(name, column, ends.get(j, known)))
        return cls(result, tuple(columns))

    @property
    def serial(self) -> Serial | None:
        return self.result.dataset.serial

    def margins(self, resample: Resample | None = None) -> tuple[Margin, ...]:
        """Fit every column's margin, to all the rows or to a resample."""
        found = []
        for name, column in zip(self.result.description.columns, self.columns, strict=True):
            try:
                found.append(column if isinstance(column, Margin) else column.margin(resample))
            except InputError as error:
                raise _about(name, error) from None
        return tuple(found)

    def resamples(
        self, count: int, rng: np.random.Generator
    ) -> Iterator[tuple[Copula, tuple[Margin, ...]] | None]:
        """Yield each resample's copula and margins, or None if it has no fit."""
        data = self.result.dataset
        block = data.serial.block if data.serial else 1
        for _ in range(count):
            (rows,) = resampled_rows(data.samples, 1, rng, serial=data.serial)
            if (
                copula := self.result.refitted(
                    self.result.screened.samples.of_rows(rows[None]), rng
                )
            ) is None:
                yield None
                continue
            of_lone_values = rng.poisson(1, len(data.values) - data.n)
            times = np.append(np.bincount(rows, minlength=data.n), of_lone_values)
            resample = Resample.of(times, rng, block)
            try:
                yield copula, self.margins(resample)
            except InputError:
                yield None


def _about(name: Hashable, error: InputError) -> InputError:
    return InputError(f"The margin of {name!r} cannot be used: {error}")


def _fixed(name: Hashable, law: Any) -> Margin:
    try:
        return law if isinstance(law, Margin) else LawMargin(law)
    except InputError as error:
        raise _about(name, error) from None


def _cells(result: Result, j: int) -> _Column:
    """Return all of a column's values but the errors. A row that merely suits no family stays."""
    data, rows = result.dataset, np.flatnonzero(result.screened.for_margin(j))
    return _Column(rows, data.values[rows, j].astype(float), data.weights[rows], None)


def _bounded(name: Hashable, column: _Column, ends: Any) -> _Column:
    what = f"bounds for {name!r}"
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        raise InputError(f"{what} must be (low, high), with None for no bound, not {shown(ends)}.")
    low, high = (
        open_end if end is None or end == open_end else number_in(what, end, -np.inf, np.inf)
        for end, open_end in zip(ends, (-np.inf, np.inf), strict=True)
    )
    x = column.values
    outside = (x < low) | (x > high)
    if outside.any():
        raise InputError(f"Column {name!r} holds {x[outside][0]:g}, outside its bounds {ends}.")
    bounds = (None if end is None else value for end, value in zip(ends, (low, high), strict=True))
    return replace(column, recipe=Form.of(x, *bounds))
