"""The format of an entry under a scenario's `tables:`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, FiniteFloat, TypeAdapter, model_validator

from copula_mmd.errors import InputError
from copula_mmd.study.spec.fields import several
from copula_mmd.study.spec.view import (
    AxisNames,
    Labels,
    MeasureName,
    Text,
    View,
)

MEASURE = "measure"
"""Stands under `rows` or `columns` for the several values of a table."""

Best = Literal["min", "max", "none"] | FiniteFloat


def _best(given: object) -> object:
    """False would pass for the number 0."""
    if given is True or given is None:
        return None
    return "none" if given is False or str(given).lower() in ("none", "no", "off") else given


class Table(View):
    """One table. An axis that varies and has no role here gets one: none is averaged away."""

    rows: AxisNames = Field([], description="The axes that name a row, the outermost first.")
    columns: AxisNames = Field([], description="The same for a column; by default the estimator.")
    value: Annotated[list[MeasureName], several(MeasureName)] = Field(
        min_length=1, description="The measure, or several."
    )
    best: Annotated[Best | None, BeforeValidator(_best)] = Field(
        None, description="Marks the min, the max, the value nearest this number, or none."
    )
    digits: int | None = Field(None, ge=0, le=12, description="Decimal places.")
    labels: Labels = Field({}, description="Your words for an axis, its values or a measure.")
    caption: Text = Field("", description="With one, the LaTeX is a whole table environment.")
    footnote: bool | Text | None = Field(
        True, union_mode="left_to_right", description="Your own text, or false for none."
    )

    @model_validator(mode="after")
    def _each_name_stands_once(self) -> Self:
        self.refuse_two_roles("table")
        if len(set(self.value)) < len(self.value):
            raise InputError("a measure is listed twice under value")
        if [*self.rows, *self.columns].count(MEASURE) > 1:
            raise InputError(f"{MEASURE} can have only one role in a table")
        return self

    @property
    def roles(self) -> dict[str, list[str]]:
        sides = {"rows": self.rows, "columns": self.columns}
        return {key: [x for x in axes if x != MEASURE] for key, axes in sides.items()}

    @property
    def measures(self) -> list[str]:
        return self.value


TABLES = TypeAdapter(dict[str, Table])
