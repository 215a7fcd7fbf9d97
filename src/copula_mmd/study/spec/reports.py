"""The formats of a scenario's `figures`, `tables` and `findings`."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Literal, Self

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, model_validator

from copula_mmd.errors import InputError, choose
from copula_mmd.study.design.columns import ESTIMANDS, STATISTICS
from copula_mmd.study.spec import view
from copula_mmd.study.spec.fields import one_of, several
from copula_mmd.study.spec.view import AxisName, AxisNames, MeasureName, OwnWords, Text, View, Where

MEASURE = "measure"
"""Stands under `rows` or `columns` for the several values of a table."""

_FIGURE_KINDS = {  # The keys that each kind needs, and those that it does not take.
    "lines": (["x"], ["value"]),
    "points": (["x"], ["value", "linestyle"]),
    "heatmap": (["x", "value"], ["color", "linestyle", "reference", "free_y"]),
    "box": (["x"], ["value", "linestyle", "reduce"]),
    "qq": ([], ["x", "value", "linestyle", "reduce", "log", "reference"]),
    "zip": ([], ["x", "value", "color", "linestyle", "reduce", "log", "reference", "free_y"]),
}
_PER_FIT = ("box", "qq", "zip")
_FINDING_NEEDS = {
    "level": (),
    "ratio": ("of", "against"),
    "difference": ("of", "against"),
    "best": ("x",),
    "slope": ("x",),
    "crossing": ("x", "threshold"),
}
_PER_INCH = {"mm": 25.4, "cm": 2.54, "in": 1, "inch": 1, "inches": 1, "pt": 72.27}
"""The point is TeX's, in which LaTeX gives its column width."""


def inches(length: str) -> float:
    """Return a length on paper in inches.

    >>> inches("127 mm"), inches("2,54cm"), inches("3.5 in")
    (5.0, 1.0, 3.5)
    """
    written = re.fullmatch(r"\s*(\d*[.,]?\d+)\s*([a-z]+)\s*", length.lower())
    if not written or written[2] not in _PER_INCH:
        raise InputError("a length needs a unit, as in 84 mm, 8.4 cm, 3.3 in or 240 pt")
    return float(written[1].replace(",", ".")) / _PER_INCH[written[2]]


def _on_paper(length: str, given: pydantic.ValidationInfo) -> str:
    millimetres = round(25.4 * inches(length), 6)
    if not 20 <= millimetres <= 1000:
        raise InputError("a length must be from 20 mm to 1,000 mm")
    if given.field_name == "width" and millimetres < 50:
        raise InputError("a figure must be at least 50 mm wide")
    return length


_BUILT_IN = (*STATISTICS, *view.FIT_MEASURES, *view.AXES)
_Column = Annotated[str, view.suggesting(*_BUILT_IN, *ESTIMANDS)]
_Length = Annotated[str, AfterValidator(_on_paper)]
_Scale = Literal["x", "y", "value"]
_HEIGHTS = BeforeValidator(
    lambda given: given if isinstance(given, list | dict) else [given],
    json_schema_input_type=float | list[float] | dict[str, float],
)
_Footnote = Annotated[
    bool | Text | None,
    Field(union_mode="left_to_right", description="Your own text, or false for none."),
]


class FigureSpec(View):
    """One figure. An axis that varies and has no role here gets one: none is averaged away."""

    noun = "figure"

    kind: Annotated[str, one_of("kind", _FIGURE_KINDS)] = "lines"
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
    width: _Length | None = Field(None, description="The file's width, such as 84 mm or 3.3 in.")
    panel_height: _Length | None = Field(None, description="Each panel's height, such as 35 mm.")
    title: Text = Field("", description="Drawn above the figure.")
    labels: OwnWords = Field({}, description="Your words for x, y, value, an axis or a measure.")
    footnote: _Footnote = True
    style: str | None = Field(None, description="A Matplotlib style file, over the study's.")

    @pydantic.field_validator("y")
    @classmethod
    def _y_suits_the_kind(cls, names: list[str], given: pydantic.ValidationInfo) -> list[str]:
        kind = given.data.get("kind")
        if kind in ("heatmap", "zip", None):
            return [view.respelt(name, view.AXES) for name in names]
        measures = view.FIT_MEASURES if kind in _PER_FIT else STATISTICS
        names = [view.respelt(name, _BUILT_IN) for name in names]
        return [choose(f"y for kind {kind}:", x, measures) if x in _BUILT_IN else x for x in names]

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        needed, refused = _FIGURE_KINDS[self.kind]
        for key in needed:
            if not getattr(self, key):
                raise InputError(f"a figure of kind {self.kind} needs the key {key}")
        for key in refused:
            if getattr(self, key):
                raise InputError(f"a figure of kind {self.kind} has no key {key}")
        if self.kind != "lines" and len(self.y) > 1:
            raise InputError(f"a figure of kind {self.kind} takes one y")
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
        """The heights of the reference lines."""
        return [*self.reference.values()] if isinstance(self.reference, dict) else self.reference

    @property
    def position(self) -> list[str]:
        """The axes that place a mark within its panel."""
        return ([self.x] if self.x else []) + (self.y if self.value else [])

    @property
    def roles(self) -> dict[str, list[str]]:
        single = {"x": self.x, "y": self.y[0] if self.value else None}
        single |= {"color": self.color, "linestyle": self.linestyle}
        return {key: [axis] for key, axis in single.items() if axis} | {"facet": self.facet}


def _best(given: object) -> object:
    """Read `best: true` as the default, and false as none. Each would pass for a number."""
    if given is True or given is None:
        return None
    return "none" if given is False or str(given).lower() in ("none", "no", "off") else given


class TableSpec(View):
    """One table. An axis that varies and has no role here gets one: none is averaged away."""

    noun = "table"

    rows: AxisNames = Field([], description="The axes that name a row, the outermost first.")
    columns: AxisNames = Field([], description="The same for a column; by default the estimator.")
    value: Annotated[list[MeasureName], several(MeasureName)] = Field(
        min_length=1, description="The measure, or several."
    )
    best: Annotated[Literal["min", "max", "none"] | FiniteFloat | None, BeforeValidator(_best)] = (
        Field(None, description="Marks the min, the max, the value nearest this number, or none.")
    )
    digits: int | None = Field(None, ge=0, le=12, description="Decimal places.")
    labels: OwnWords = Field({}, description="Your words for an axis, its values or a measure.")
    caption: Text = Field("", description="With one, the LaTeX is a whole table environment.")
    footnote: _Footnote = True

    @model_validator(mode="after")
    def _each_name_stands_once(self) -> Self:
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


class FindingSpec(View):
    """A claim that a number computed from the results lies `above` or `below` a limit."""

    noun = "finding"

    claim: str = Field(description="The claim in words.")
    source: Annotated[str, one_of("source", ("paper", "own", "challenge"))] = Field(
        "own", description="The paper's claim, the study's own, or one put in order to be refuted."
    )
    figure: str | None = Field(None, description="The figure under which the claim stands.")
    kind: Annotated[str, one_of("kind", _FINDING_NEEDS)] = "level"
    y: MeasureName = Field("mse", description="A measure.")
    per: MeasureName | None = Field(None, description="A second measure, by which y is divided.")
    x: AxisName | None = Field(None, description="The axis along which y is followed.")
    of: Where | None = Field(None, description="The estimators that the claim is about.")
    against: Where | None = Field(None, description="The estimators that they are compared with.")
    threshold: float | None = Field(None, gt=0, description="The value that y falls below.")
    by: AxisNames = Field([], description="One row of the table for each value of these axes.")
    above: float | None = Field(None, description="The claim is that the number is at least this.")
    below: float | None = Field(None, description="The claim is that the number is at most this.")

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        for key in ("x", "of", "against", "threshold"):
            needed = key in _FINDING_NEEDS[self.kind]
            if needed != (getattr(self, key) is not None):
                verb = "needs the" if needed else "has no"
                raise InputError(f"a finding of kind {self.kind} {verb} key {key}")
        if self.is_comparison and self.per:
            raise InputError(f"a finding of kind {self.kind} has no key per")
        if self.above is None and self.below is None:
            raise InputError("a finding needs a limit to be tested against: above, below or both")
        if self.above is not None and self.below is not None and self.above > self.below:
            raise InputError(f"no number is above {self.above} and below {self.below}")
        return self

    def margin(self, value: float) -> float:
        """Return how far inside its limits a number lies."""
        above = -math.inf if self.above is None else self.above
        below = math.inf if self.below is None else self.below
        return min(value - above, below - value)

    def linked(self, figures: Mapping[str, FigureSpec]) -> Self:
        """Return the finding with a `figure`: its own, or else the first that shows its measure."""
        alike = {"mse", "rmse"} if self.y in ("mse", "rmse") else {self.y}
        showing = (name for name, figure in figures.items() if alike & set(figure.measures))
        return self.model_copy(update={"figure": self.figure or next(showing, None)})

    @property
    def is_comparison(self) -> bool:
        return "against" in _FINDING_NEEDS[self.kind]

    @property
    def roles(self) -> dict[str, list[str]]:
        return {"by": self.by, "x": [self.x] if self.x else []}

    @property
    def measures(self) -> list[str]:
        return [self.y, self.per] if self.per else [self.y]
