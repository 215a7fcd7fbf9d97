"""A user's thresholds and given values, as events and conditions on the copula's scores."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from copula_mmd.errors import InputError, number_in, shown
from copula_mmd.joint.margin import Margin
from copula_mmd.models.conditional import Condition, Span
from copula_mmd.models.normal_scores import FARTHEST

ByColumn: TypeAlias = Any
"""A mapping or a pandas Series, keyed by the columns' names or positions; or None."""

_NARROW = 0.01
"""The width under which a span of scores, such as one cent's, is replaced by its middle."""


def position(columns: tuple[Hashable, ...], column: Any) -> int:
    """Return a column's position. A name wins over a position, as in the DataFrame from `rvs`."""
    if isinstance(column, Hashable) and column in columns:
        return columns.index(column)
    is_numbered = any(isinstance(name, Integral) for name in columns)
    if isinstance(column, Integral) and not is_numbered and 0 <= int(column) < len(columns):
        return int(column)
    raise InputError(f"There is no column {shown(column)}. The columns are {list(columns)}.")


def by_position(what: str, values: ByColumn, columns: tuple[Hashable, ...]) -> dict[int, Any]:
    if values is None:
        return {}
    if not hasattr(values, "items"):
        raise InputError(f"{what} must be a dict by column, as in {{{columns[0]!r}: ...}}.")
    found = {position(columns, column): value for column, value in values.items()}
    if len(found) < len(values):
        raise InputError(f"{what} names a column twice.")
    return found


@dataclass(frozen=True)
class Given:
    """The given values and ranges, in the data's units and as a `condition` on the scores."""

    condition: Condition
    values: dict[int, float]
    """The columns that were given one value."""
    ranges: dict[int, tuple[float, float]]


@dataclass(frozen=True)
class Questions:
    """Checks a user's limits and given values, and turns them into normal scores."""

    columns: tuple[Hashable, ...]
    margins: tuple[Margin, ...]

    def _score(self, j: int, x: float) -> float:
        return x if np.isinf(x) else float(self.margins[j].score(np.array(x)))

    def _limit(self, what: str, j: int, value: object) -> float:
        if isinstance(value, float) and np.isinf(value):
            return value
        return self._number(what, j, value)

    def _number(self, what: str, j: int, value: object) -> float:
        if isinstance(value, bool | np.bool_):  # A column may hold these.
            return float(value)
        return number_in(f"{what} for {self.columns[j]!r}", value, -np.inf, np.inf)

    def given(self, given: ByColumn) -> Given:
        """Turn the given values and ranges into a condition on the scores.

        A value that has a chance of its own, as a zero may, stands for its span of scores.
        """
        points, spans, values, ranges = {}, {}, {}, {}
        for j, value in by_position("given", given, self.columns).items():
            if isinstance(value, tuple | list):
                ranges[j] = low, high = self._range(j, value)
                spans[j] = self._score(j, low), self._score(j, high)
                if spans[j][0] >= spans[j][1]:
                    raise self._impossible(j, f"lie above {low:g} and up to {high:g}")
                continue
            values[j] = self._number("given", j, value)
            span = self.margins[j].span(values[j])
            if span is None or span[0] > FARTHEST or span[1] < -FARTHEST:
                raise self._impossible(j, f"be {values[j]:g}")
            if span[1] - span[0] < _NARROW:
                points[j] = (span[0] + span[1]) / 2
            else:
                spans[j] = span
        return Given(Condition(points, spans), values, ranges)

    def _range(self, j: int, ends: Any) -> tuple[float, float]:
        if len(ends) != 2:
            raise InputError(
                f"given for {self.columns[j]!r} must be a number or a range (low, high), "
                f"not {shown(ends)}."
            )
        low = -np.inf if ends[0] is None else self._limit("given", j, ends[0])
        return low, np.inf if ends[1] is None else self._limit("given", j, ends[1])

    def _impossible(self, j: int, what: str) -> InputError:
        return InputError(
            f"Column {self.columns[j]!r} cannot {what}: its margin, {self.margins[j]!r}, gives "
            "that no chance. Another can be passed in margins=."
        )

    def limits(
        self, above: ByColumn, below: ByColumn, given: Given
    ) -> tuple[list[tuple[int, Span]], list[bool]]:
        """Return the limits as spans of scores, or as True or False where a value is given."""
        spans, facts = [], []
        for what, limits in {"above": above, "below": below}.items():
            for j, value in by_position(what, limits, self.columns).items():
                limit = self._limit(what, j, value)
                if j in given.values:
                    facts.append((given.values[j] > limit) == (what == "above"))
                else:
                    z = self._score(j, limit)
                    spans.append((j, (z, np.inf) if what == "above" else (-np.inf, z)))
        if not spans and not facts:
            raise InputError(f"Name a limit, as in above={{{self.columns[0]!r}: 3.0}} or below=.")
        return spans, facts


def all_of(limits: list[tuple[int, Span]], event: Condition) -> Condition:
    for j, span in limits:
        event = event.narrowed(j, span)
    return event


def any_of(limits: list[tuple[int, Span]], event: Condition) -> Iterator[Condition]:
    """Split "any limit is met" into disjoint events. Unlike 1 - P(none), they keep digits."""
    for j, (low, high) in limits:
        yield event.narrowed(j, (low, high))
        event = event.narrowed(j, (-np.inf, low) if low > -np.inf else (high, np.inf))
