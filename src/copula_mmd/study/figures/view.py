"""What figures and findings share: which rows of a scenario's results they look at."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from copula_mmd.errors import InputError, choose

Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$", max_length=80)]
"""The key of a figure or a finding. A figure's becomes part of a file name."""

Levels = Mapping[str, Collection[object]]
"""The values that each axis takes in one scenario."""


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True)


class Span(Strict):
    """The numbers between two ends, both included."""

    low: float | None = Field(None, alias="from")
    high: float | None = Field(None, alias="to")


Condition = float | str | list[float | str | None] | Span | None
Where = dict[str, Condition]


def satisfies(value: object, condition: Condition) -> bool:
    """Whether a value, None for an axis that does not apply, meets one condition of a `where`.

    >>> satisfies(0.1 + 0.2, "3e-1"), satisfies("gaussian", ["Gaussian", "frank"])
    (True, True)
    """
    if isinstance(condition, list):
        return any(satisfies(value, option) for option in condition)
    if value is None or condition is None:
        return value is condition
    if isinstance(value, str):
        return value.casefold() == str(condition).casefold()
    number = float(str(value))
    if isinstance(condition, Span):
        low = -math.inf if condition.low is None else condition.low
        high = math.inf if condition.high is None else condition.high
        return low - 1e-9 <= number <= high + 1e-9
    try:
        return math.isclose(number, float(condition), abs_tol=1e-9)
    except ValueError:
        return False


def listed(names: str | Iterable[str] | None) -> list[str]:
    """A key that takes one name or several, as a list."""
    return [names] if isinstance(names, str) else list(names or [])


def check_names(key: str, names: str | Iterable[str] | None, choices: Collection[str]) -> None:
    """Refuse a column that is not among the choices, naming the nearest."""
    for name in listed(names):
        if (known := choose(key, name, list(choices))) != name:
            raise InputError(f"{key}: write {name!r} as {known!r}")


def check_where(key: str, where: Where, levels: Levels) -> None:
    """Refuse a condition that no cell or estimator of the scenario meets."""
    check_names(key, where, levels)
    for axis, condition in where.items():
        for option in condition if isinstance(condition, list) else [condition]:
            if option is None or any(satisfies(value, option) for value in levels[axis]):
                continue
            taken = sorted(str(value) for value in levels[axis] if value is not None)
            raise InputError(
                f"{key}: {axis} is never {option} in this scenario; "
                f"it takes {', '.join(taken[:25]) or 'no value'}"
            )


class View(Strict):
    where: Where = Field(
        {}, description="Keep the rows whose axes have this value, one of these, or {from, to}."
    )
    reduce: dict[str, Literal["max", "min", "mean"]] = Field(
        {}, description="Collapse these axes, in order, to the measure's max, min or mean."
    )

    def check_rows(self, levels: Levels) -> None:
        check_where("where", self.where, levels)
        check_names("reduce", self.reduce, levels)
