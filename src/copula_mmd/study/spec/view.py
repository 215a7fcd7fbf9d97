"""What figures, tables and findings share: the names of axes and measures, and `where`."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from copula_mmd.errors import InputError, choose
from copula_mmd.study.design import columns
from copula_mmd.study.design.columns import STATISTICS
from copula_mmd.study.design.outlier_laws import KIND_PARAMS
from copula_mmd.study.design.procedure import Label
from copula_mmd.study.spec.fields import StrictModel, several

# Where two axes vary together, such as tau and theta, the earlier one is named.
DATA_AXES = (
    *("family", "rotation", *columns.SHAPES, "d", "contamination", *KIND_PARAMS),
    *("outlier_columns", "outlier_count", "epsilon", "levels", "n", "tau", "theta"),
)
ESTIMATOR_AXES = (
    *("fitted_family", "fitted_rotation", *columns.HELD, "kernel", "alpha", "scale", "gamma"),
    *("solver", "start", "interval", "level", "resamples", "fitted_margins", "ties", "set_aside"),
    *("estimator", "method", "criterion", "function"),
)
AXES = ("estimand", *DATA_AXES, *ESTIMATOR_AXES)

FIT_MEASURES = (*columns.ERRORS, *columns.INTERVAL, *columns.AVERAGED)


def respelt(typed: str, built_in: Sequence[str]) -> str:
    """Return the built-in name that is typed in any letter case, or else the text as it is.

    Another name may come from a user's function, which only plan/check.py can tell.

    >>> respelt("Epsilon", AXES), respelt("Trim", AXES)
    ('epsilon', 'Trim')
    """
    with suppress(InputError):
        return choose("name", typed, built_in)
    return typed


def suggesting(*names: str) -> WithJsonSchema:
    """Return a schema with which editors suggest these names, and accept others."""
    return WithJsonSchema({"anyOf": [{"enum": list(dict.fromkeys(names))}, {"type": "string"}]})


AxisName = Annotated[str, AfterValidator(lambda x: respelt(x, AXES)), suggesting(*AXES)]
AxisNames = Annotated[list[AxisName], several(AxisName)]
MeasureName = Annotated[
    str, AfterValidator(lambda x: respelt(x, STATISTICS)), suggesting(*STATISTICS)
]
Text = Annotated[str, Field(max_length=1000)]
OwnWords = dict[AxisName, Text | dict[str, Text]]
"""The words under `labels:`, for an axis or for each of its values."""


class Between(StrictModel):
    """The numbers between two ends, both included."""

    low: float | None = Field(None, alias="from")
    high: float | None = Field(None, alias="to")


def _check_ends(condition: object) -> object:
    """Report a misspelt end as that, and not as a failure to be a number, a name and a list."""
    if isinstance(condition, dict):
        return {choose("end", key, ("from", "to")): end for key, end in condition.items()}
    return condition


Condition = float | str | list[float | str | None] | Between | None
Where = dict[AxisName, Annotated[Condition, BeforeValidator(_check_ends)]]


def satisfies(value: object, condition: Condition) -> bool:
    """Return whether a value, None if its axis does not apply, meets a condition of a `where`.

    >>> satisfies(0.1 + 0.2, "3e-1"), satisfies("gaussian", ["Gaussian", "frank"])
    (True, True)
    """
    if isinstance(condition, list):
        return any(satisfies(value, option) for option in condition)
    if value is None or condition is None:
        return value is condition
    # An estimator's given name also stands for every estimator of its sweep.
    if isinstance(value, Label) and value.name and satisfies(value.name, condition):
        return True
    if isinstance(value, str) and value.casefold() == str(condition).casefold():
        return True
    try:  # A column of texts may hold numbers and truth values too.
        text = str(value).lower()
        number = float({"true": 1, "false": 0}.get(text, text))
        if not isinstance(condition, Between):
            return math.isclose(number, float(condition), abs_tol=1e-9)
    except ValueError:
        return False
    low = -math.inf if condition.low is None else condition.low
    high = math.inf if condition.high is None else condition.high
    return low - 1e-9 <= number <= high + 1e-9


class View(StrictModel):
    """A figure, a table or a finding: some of a scenario's rows, and roles for their axes."""

    noun: ClassVar[str] = "view"

    where: Where = Field({})
    """Keep the rows whose axes have this value, one of these, or {from, to}."""
    reduce: dict[AxisName, Literal["max", "min", "mean"]] = Field({})
    """Collapse these axes, in order, to the measure's max, min or mean."""

    @model_validator(mode="after")
    def _no_axis_has_two_roles(self) -> Self:
        named = [*self.axes, *self.reduce]
        if twice := sorted({axis for axis in named if named.count(axis) > 1}):
            raise InputError(f"{twice[0]} can have only one role in a {self.noun}")
        return self

    @property
    def roles(self) -> dict[str, list[str]]:
        """The axes that are named under each key."""
        return {}

    @property
    def axes(self) -> list[str]:
        """Every axis that was given a role."""
        return [axis for axes in self.roles.values() for axis in axes]

    @property
    def measures(self) -> list[str]:
        return []
