"""What figures, tables and findings share: which rows of a scenario's results they look at."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from copula_mmd.errors import InputError, choose
from copula_mmd.study.design import columns
from copula_mmd.study.design.outlier_laws import SETTINGS
from copula_mmd.study.design.procedure import Label
from copula_mmd.study.spec.fields import Strict, several

# Where two axes vary together, such as tau and theta, the earlier one is named.
DATA_AXES = (
    *(
        "family",
        "rotation",
        *columns.SHAPES,
        "d",
        "contamination",
        *SETTINGS,
        "outlier_columns",
        "outlier_count",
    ),
    *("epsilon", "levels", "n", "tau", "theta"),
)
ESTIMATOR_AXES = (
    *("fitted_family", "fitted_rotation", *columns.HELD, "kernel", "alpha", "scale", "gamma"),
    *("solver", "start", "interval", "level", "resamples", "fitted_margins", "ties", "set_aside"),
    *("estimator", "method", "criterion", "function"),
)
AXES = ("estimand", *DATA_AXES, *ESTIMATOR_AXES)

SUMMARY_MEASURES = columns.STATISTICS
FIT_MEASURES = (*columns.ERRORS, *columns.INTERVAL, *columns.AVERAGED)


Name = Annotated[str, Field(pattern=r"^\w[\w-]*$", max_length=80)]
"""The key of a figure, a table or a finding. It may become part of a file name."""


def axis_name(typed: str) -> str:
    """A built-in axis in any letter case. Any other name may be one of a plug-in's `params`,
    which only the plan can tell.

    >>> axis_name("Epsilon"), axis_name("Trim")
    ('epsilon', 'Trim')
    """
    with suppress(InputError):
        return choose("axis", typed, AXES)
    return typed


def measure_name(typed: str, built_in: Sequence[str] = SUMMARY_MEASURES) -> str:
    """Return a built-in measure in any letter case. Only the plan can tell any other name."""
    with suppress(InputError):
        return choose("measure", typed, built_in)
    return typed


def suggesting(*names: str) -> WithJsonSchema:
    """Editors offer these names, and accept others."""
    return WithJsonSchema({"anyOf": [{"enum": list(dict.fromkeys(names))}, {"type": "string"}]})


AxisName = Annotated[str, AfterValidator(axis_name), suggesting(*AXES)]
MeasureName = Annotated[str, AfterValidator(measure_name), suggesting(*SUMMARY_MEASURES)]
AxisNames = Annotated[list[AxisName], several(AxisName)]


class Span(Strict):
    """The numbers between two ends, both included."""

    low: float | None = Field(None, alias="from")
    high: float | None = Field(None, alias="to")


def _span_first(condition: object) -> object:
    """A misspelt end is reported as that, not as a failure to be a number, a name and a list."""
    if isinstance(condition, dict):
        return {choose("end", key, ("from", "to")): end for key, end in condition.items()}
    return condition


Condition = float | str | list[float | str | None] | Span | None
Where = dict[AxisName, Annotated[Condition, BeforeValidator(_span_first)]]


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
        return value.casefold() == str(condition).casefold() or _spells(value, condition)
    number = float(value if isinstance(value, bool) else str(value))
    if isinstance(condition, Span):
        low = -math.inf if condition.low is None else condition.low
        high = math.inf if condition.high is None else condition.high
        return low - 1e-9 <= number <= high + 1e-9
    try:
        return math.isclose(number, float(condition), abs_tol=1e-9)
    except ValueError:
        return False


def meets(value: object, condition: Condition) -> bool:
    """As `satisfies`. An estimator's `label` also stands for every estimator of its sweep."""
    name = value.name if isinstance(value, Label) else None
    return satisfies(value, condition) or (name is not None and satisfies(name, condition))


def _spells(text: str, condition: Condition) -> bool:
    """A column that holds names keeps its numbers and truth values as text too."""
    with suppress(ValueError):
        return satisfies(float({"true": 1, "false": 0}.get(text.lower(), text)), condition)
    return False


def matching(where: Where, values: Callable[[str], Sequence[object]], rows: int) -> list[int]:
    """The positions of the rows that meet `where`. `values` gives the column of an axis.

    >>> matching({"n": [10, 30]}, lambda axis: [10, 20, 30], rows=3)
    [0, 2]
    """
    kept = list(range(rows))
    for axis, condition in where.items():
        column = values(axis)
        wanted = {value for value in set(column) if meets(value, condition)}
        kept = [i for i in kept if column[i] in wanted]
    return kept


Text = Annotated[str, Field(max_length=1000)]
Labels = Annotated[
    dict[AxisName, Text | dict[str, Text]],
    Field(description="Your words for an axis or a measure, or {value: words} for an axis."),
]


class View(Strict):
    where: Where = Field(
        {}, description="Keep the rows whose axes have this value, one of these, or {from, to}."
    )
    reduce: dict[AxisName, Literal["max", "min", "mean"]] = Field(
        {}, description="Collapse these axes, in order, to the measure's max, min or mean."
    )

    @property
    def roles(self) -> dict[str, list[str]]:
        """The axes that each key gives a role."""
        return {}

    @property
    def axes(self) -> list[str]:
        """Every axis that was given a role."""
        return [axis for axes in self.roles.values() for axis in axes]

    @property
    def measures(self) -> list[str]:
        return []

    def refuse_two_roles(self, what: str) -> None:
        roles = [*self.axes, *self.reduce]
        if twice := sorted({axis for axis in roles if roles.count(axis) > 1}):
            raise InputError(f"{twice[0]} can have only one role in a {what}")
