"""The format of an entry under a scenario's `findings:`."""

import math
from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import Field, model_validator

from copula_mmd.errors import InputError
from copula_mmd.study.spec.fields import OneOf
from copula_mmd.study.spec.figure import Figure
from copula_mmd.study.spec.view import (
    AxisName,
    AxisNames,
    MeasureName,
    View,
    Where,
)

_NEEDS = {
    "level": (),
    "ratio": ("of", "against"),
    "difference": ("of", "against"),
    "best": ("x",),
    "slope": ("x",),
    "crossing": ("x", "threshold"),
}


class Finding(View):
    """A claim that a number computed from the results lies `above` or `below` a limit."""

    claim: str = Field(description="The claim in words.")
    source: Annotated[str, OneOf("source", ("paper", "own", "challenge"))] = Field(
        "own", description="The paper's claim, the study's own, or one put in order to be refuted."
    )
    figure: str | None = Field(None, description="The figure under which the claim stands.")
    kind: Annotated[str, OneOf("kind", _NEEDS)] = "level"
    y: MeasureName = Field("mse", description="A measure.")
    per: MeasureName | None = Field(None, description="A second measure, by which y is divided.")
    x: AxisName | None = Field(None, description="The axis along which y is followed.")
    of: Where | None = Field(
        None, description="The estimators that a ratio or a difference judges."
    )
    against: Where | None = Field(None, description="Those that it compares them with.")
    threshold: float | None = Field(None, gt=0, description="The value that y falls below.")
    by: AxisNames = Field([], description="One row of the table for each value of these axes.")
    above: float | None = Field(None, description="The claim is that the number is at least this.")
    below: float | None = Field(None, description="The claim is that the number is at most this.")

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        for key in ("x", "of", "against", "threshold"):
            needed = key in _NEEDS[self.kind]
            if needed != (getattr(self, key) is not None):
                verb = "needs the" if needed else "has no"
                raise InputError(f"a finding of kind {self.kind} {verb} key {key}")
        if self.is_comparison and self.per:
            raise InputError(f"a finding of kind {self.kind} has no key per")
        if self.above is None and self.below is None:
            raise InputError("a finding needs a limit to be judged by: above, below or both")
        if self.above is not None and self.below is not None and self.above > self.below:
            raise InputError(f"no number is above {self.above} and below {self.below}")
        self.refuse_two_roles("finding")
        return self

    def margin(self, value: float) -> float:
        """How far inside its limits a number lies."""
        above = -math.inf if self.above is None else self.above
        below = math.inf if self.below is None else self.below
        return min(value - above, below - value)

    def linked(self, figures: Mapping[str, Figure]) -> Self:
        """Return the finding with a `figure`: its own, or else the first that shows its measure."""
        alike = {"mse", "rmse"} if self.y in ("mse", "rmse") else {self.y}
        showing = (name for name, figure in figures.items() if alike & set(figure.measures))
        return self.model_copy(update={"figure": self.figure or next(showing, None)})

    @property
    def is_comparison(self) -> bool:
        return "against" in _NEEDS[self.kind]

    @property
    def roles(self) -> dict[str, list[str]]:
        return {"by": self.by, "x": [self.x] if self.x else []}

    @property
    def measures(self) -> list[str]:
        return [self.y, self.per] if self.per else [self.y]
