"""What figures and findings share: which rows of a scenario's results they look at."""

import math
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from copula_mmd.errors import choose
from copula_mmd.study import columns

# Where two axes vary together, such as tau and theta, the earlier one is named.
DATA_AXES = (
    *("family", "rotation", "df", "d", "contamination", "outlier_columns", "outlier_count"),
    *("epsilon", "levels", "n", "tau", "theta"),
)
ESTIMATOR_AXES = (
    *("fitted_family", "fitted_rotation", "fitted_df", "kernel", "alpha", "scale", "gamma"),
    *("solver", "start", "interval", "level", "resamples"),
    *("estimator", "method", "criterion", "function"),
)
AXES = ("estimand", *DATA_AXES, *ESTIMATOR_AXES)

SUMMARY_MEASURES = columns.STATISTICS
FIT_MEASURES = (*columns.ERRORS, *columns.INTERVAL, *columns.AVERAGED, "df_hat")


def one_of(what: str, names: Iterable[str]) -> AfterValidator:
    choices = list(dict.fromkeys(names))
    return AfterValidator(lambda name: choose(what, name, choices))


def several(item: object) -> BeforeValidator:
    """Lets one value stand for a list of one."""
    return BeforeValidator(
        lambda given: given if isinstance(given, list) else [given],
        json_schema_input_type=item | list[item],  # type: ignore[valid-type]
    )


Name = Annotated[str, Field(pattern=r"^\w[\w-]*$", max_length=80)]
"""The key of a figure or a finding. A figure's becomes part of a file name."""

AxisName = Annotated[str, one_of("axis", AXES), WithJsonSchema({"enum": list(AXES)})]
AxisNames = Annotated[list[AxisName], several(AxisName)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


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


class View(Strict):
    where: Where = Field(
        {}, description="Keep the rows whose axes have this value, one of these, or {from, to}."
    )
    reduce: dict[AxisName, Literal["max", "min", "mean"]] = Field(
        {}, description="Collapse these axes, in order, to the measure's max, min or mean."
    )
