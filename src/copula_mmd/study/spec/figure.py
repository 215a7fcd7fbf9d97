"""The format of an entry under a scenario's `figures:`."""

from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    FiniteFloat,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from copula_mmd.errors import InputError, choose
from copula_mmd.study.design.columns import ESTIMANDS
from copula_mmd.study.spec.fields import OneOf, several
from copula_mmd.study.spec.lengths import Length, inches
from copula_mmd.study.spec.view import (
    AXES,
    FIT_MEASURES,
    SUMMARY_MEASURES,
    AxisName,
    AxisNames,
    Labels,
    MeasureName,
    Text,
    View,
    axis_name,
    measure_name,
    suggesting,
)

_NEEDS = {
    "lines": ("x",),
    "points": ("x",),
    "heatmap": ("x", "value"),
    "box": ("x",),
    "qq": (),
    "zip": (),
}
_LACKS = {
    "lines": ("value",),
    "points": ("value", "linestyle"),
    "heatmap": ("color", "linestyle", "reference", "free_y"),
    "box": ("value", "linestyle", "reduce"),
    "qq": ("x", "value", "linestyle", "reduce", "log", "reference"),
    "zip": ("x", "value", "color", "linestyle", "reduce", "log", "reference", "free_y"),
}
_PER_FIT = ("box", "qq", "zip")

_Column = Annotated[str, suggesting(*SUMMARY_MEASURES, *FIT_MEASURES, *AXES, *ESTIMANDS)]
_Scale = Literal["x", "y", "value"]
_HEIGHTS = BeforeValidator(
    lambda given: given if isinstance(given, list | dict) else [given],
    json_schema_input_type=float | list[float] | dict[str, float],
)
_LEAST_WIDTH_MM = 50


class Figure(View):
    """One figure. An axis that varies and has no role here gets one: none is averaged away."""

    kind: Annotated[str, OneOf("kind", _NEEDS)] = "lines"
    x: AxisName | None = Field(None, description="The axis that runs from left to right.")
    y: Annotated[list[_Column], several(str)] = Field(
        min_length=1,
        description="One or more measures. For a heatmap an axis, for a zip an estimand.",
    )
    value: MeasureName | None = Field(None, description="The measure that a heatmap shows.")
    color: AxisName | None = Field(None, description="The axis that colours tell apart.")
    linestyle: AxisName | None = Field(None, description="The axis that dashes tell apart.")
    facet: AxisNames = Field([], description="A panel a value; with two axes, rows and columns.")
    log: Annotated[list[_Scale], several(_Scale)] = Field([], description="Logarithmic scales.")
    reference: Annotated[list[FiniteFloat] | dict[Text, FiniteFloat], _HEIGHTS] = Field(
        [], description="The heights of horizontal lines, or {name: height}."
    )
    free_y: bool = Field(False, description="Gives each panel its own range of y.")
    caption: str = Field("", description="Shown with the figure in the report.")
    width: Length | None = Field(None, description="That of the file, such as 84 mm or 3.3 in.")
    panel_height: Length | None = Field(None, description="That of each panel, such as 35 mm.")
    title: Text = Field("", description="Drawn above the figure.")
    labels: Labels = Field({}, description="Your words for x, y, value, an axis or a measure.")
    footnote: bool | Text | None = Field(
        True, union_mode="left_to_right", description="Your own text, or false for none."
    )
    style: str | None = Field(None, description="A Matplotlib style file, over the study's.")

    @field_validator("y")
    @classmethod
    def _y_suits_the_kind(cls, names: list[str], given: ValidationInfo) -> list[str]:
        kind = given.data.get("kind")
        if kind in ("heatmap", "zip", None):
            return [axis_name(name) for name in names]
        measures = FIT_MEASURES if kind in _PER_FIT else SUMMARY_MEASURES
        built_in = [*FIT_MEASURES, *SUMMARY_MEASURES, *AXES]
        for name in names:
            if measure_name(name, built_in) in built_in:  # It must suit this kind of figure.
                choose(f"y for kind {kind}:", name, measures)
        return [measure_name(name, measures) for name in names]

    @field_validator("width")
    @classmethod
    def _has_room_for_a_panel(cls, width: str | None) -> str | None:
        if width and round(25.4 * inches(width), 6) < _LEAST_WIDTH_MM:
            raise InputError(f"a figure must be at least {_LEAST_WIDTH_MM} mm wide")
        return width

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
        self.refuse_two_roles("figure")
        return self

    @property
    def per_fit(self) -> bool:
        """Whether the figure shows single fits rather than their summary."""
        return self.kind in _PER_FIT

    @property
    def measures(self) -> list[str]:
        if self.kind == "zip":
            return [f"{self.y[0]}_covered"]
        return [self.value] if self.value else self.y

    @property
    def has_series(self) -> bool:
        """Whether a panel can tell several estimators apart."""
        return self.kind not in ("heatmap", "zip")

    @property
    def heights(self) -> list[float]:
        """Those of the reference lines."""
        return [*self.reference.values()] if isinstance(self.reference, dict) else self.reference

    @property
    def position(self) -> list[str]:
        """The axes that place a mark within its panel."""
        return ([self.x] if self.x else []) + (self.y if self.value else [])

    @property
    def roles(self) -> dict[str, list[str]]:
        single = {"x": self.x, "y": self.value and self.y[0]}
        single |= {"color": self.color, "linestyle": self.linestyle}
        return {key: [axis] for key, axis in single.items() if axis} | {"facet": self.facet}


FIGURES = TypeAdapter(dict[str, Figure])
