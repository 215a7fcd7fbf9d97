"""The format of an entry under a scenario's `figures:`."""

from typing import Annotated, Literal, Self

from pydantic import Field, TypeAdapter, model_validator

from copula_mmd.errors import InputError, choose
from copula_mmd.study.spec.fields import OneOf, several
from copula_mmd.study.spec.view import (
    AXES,
    FIT_MEASURES,
    SUMMARY_MEASURES,
    AxisName,
    AxisNames,
    View,
)

_NEEDS = {"lines": ("x",), "points": ("x",), "heatmap": ("x", "value"), "box": ("x",), "qq": ()}
_LACKS = {
    "lines": ("value",),
    "points": ("value", "linestyle"),
    "heatmap": ("color", "linestyle", "reference", "free_y"),
    "box": ("value", "linestyle", "reduce"),
    "qq": ("x", "value", "linestyle", "reduce", "log", "reference"),
}

_Column = Annotated[str, OneOf("column", (*SUMMARY_MEASURES, *FIT_MEASURES, *AXES))]
_Scale = Literal["x", "y", "value"]


class Figure(View):
    """One figure. An axis that varies and has no role here gets one: none is averaged away."""

    kind: Annotated[str, OneOf("kind", _NEEDS)] = "lines"
    x: AxisName | None = Field(None, description="The axis that runs from left to right.")
    y: Annotated[list[_Column], several(str)] = Field(
        min_length=1, description="The measure, or several as lines; for a heatmap, an axis."
    )
    value: Annotated[str, OneOf("measure", SUMMARY_MEASURES)] | None = Field(
        None, description="The measure that a heatmap shows."
    )
    color: AxisName | None = Field(None, description="The axis that colours tell apart.")
    linestyle: AxisName | None = Field(None, description="The axis that dashes tell apart.")
    facet: AxisNames = Field([], description="A panel a value; with two axes, rows and columns.")
    log: Annotated[list[_Scale], several(_Scale)] = Field([], description="Logarithmic scales.")
    reference: Annotated[list[float], several(float)] = Field(
        [], description="Horizontal lines, such as the nominal coverage."
    )
    free_y: bool = Field(False, description="Gives each panel its own range of y.")
    caption: str = Field("", description="Shown with the figure in the report.")

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        for key in _NEEDS[self.kind]:
            if not getattr(self, key):
                raise InputError(f"a figure of kind {self.kind} needs the key {key}")
        for key in _LACKS[self.kind]:
            if getattr(self, key):
                raise InputError(f"a figure of kind {self.kind} has no key {key}")
        if self.kind != "lines" and len(self.y) > 1:
            raise InputError(f"a figure of kind {self.kind} takes one y")
        measures = FIT_MEASURES if self.per_fit else SUMMARY_MEASURES
        for name in self.y:
            choose(f"y for kind {self.kind}:", name, AXES if self.value else measures)
        roles = [*self.axes, *self.reduce]
        if twice := sorted({axis for axis in roles if roles.count(axis) > 1}):
            raise InputError(f"{twice[0]} can have only one role in a figure")
        return self

    @property
    def per_fit(self) -> bool:
        """Whether the figure shows single fits rather than their summary."""
        return self.kind in ("box", "qq")

    @property
    def measures(self) -> list[str]:
        return [self.value] if self.value else self.y

    @property
    def position(self) -> list[str]:
        """The axes that place a mark within its panel."""
        return ([self.x] if self.x else []) + (self.y if self.value else [])

    @property
    def axes(self) -> list[str]:
        """Every axis that was given a role."""
        return [*self.position, *filter(None, (self.color, self.linestyle)), *self.facet]


FIGURES = TypeAdapter(dict[str, Figure])
