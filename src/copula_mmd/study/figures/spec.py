"""The format of an entry under a scenario's `figures:`."""

from collections.abc import Collection
from typing import Literal, Self

from pydantic import Field, model_validator

from copula_mmd.errors import InputError
from copula_mmd.study.figures.view import Levels, View, check_names, listed

PER_FIT = ("box", "qq")
"""The kinds that draw single fits rather than the summary."""

_NEEDS = {"lines": ("x", "y"), "heatmap": ("x", "y", "value"), "box": ("x", "y"), "qq": ("y",)}
_NEVER = {
    "lines": ("value",),
    "heatmap": ("color", "linestyle", "reference"),
    "box": ("value", "linestyle", "reduce"),
    "qq": ("x", "value", "linestyle", "reduce", "log", "reference"),
}


class Figure(View):
    """One figure. An axis that varies and has no role here gets one: none is averaged away."""

    kind: Literal["lines", "heatmap", "box", "qq"] = "lines"
    x: str | None = Field(None, description="The axis that runs from left to right.")
    y: str | list[str] = Field(description="The measure, or several; for a heatmap, an axis.")
    value: str | None = Field(None, description="The measure that a heatmap shows.")
    color: str | None = Field(None, description="The axis that colours tell apart.")
    linestyle: str | None = Field(None, description="The axis that dashes tell apart.")
    facet: str | list[str] = Field([], description="A panel a value; with two, rows and columns.")
    log: Literal["x", "y", "value"] | list[Literal["x", "y", "value"]] = Field([])
    reference: float | list[float] = Field([], description="Horizontal lines, such as 0.95.")
    caption: str = Field("", description="Shown with the figure in the report.")

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        for key in _NEEDS[self.kind]:
            if not getattr(self, key):
                raise InputError(f"a figure of kind {self.kind} needs the key {key}")
        for key in _NEVER[self.kind]:
            if getattr(self, key) not in (None, [], {}):
                raise InputError(f"a figure of kind {self.kind} has no key {key}")
        if self.kind != "lines" and not isinstance(self.y, str):
            raise InputError(f"a figure of kind {self.kind} takes one y")
        axes = [*self.axes, *self.reduce]
        if twice := {axis for axis in axes if axes.count(axis) > 1}:
            raise InputError(f"{', '.join(sorted(twice))} can have only one role in a figure")
        return self

    @property
    def measures(self) -> list[str]:
        return listed(self.value or self.y)

    @property
    def axes(self) -> list[str]:
        """The axes that have a role."""
        roles = (self.x, self.y if self.value else None, self.color, self.linestyle, self.facet)
        return [axis for role in roles for axis in listed(role)]

    def check(self, levels: Levels, measures: Collection[str], per_fit: Collection[str]) -> None:
        """Refuse what a scenario with these axes, summary measures and per-fit columns lacks."""
        self.check_rows(levels)
        for key in ("x", "color", "linestyle", "facet"):
            check_names(key, getattr(self, key), levels)
        shown = per_fit if self.kind in PER_FIT else measures
        check_names("y", self.y, levels if self.value else shown)
        check_names("value", self.value, shown)
