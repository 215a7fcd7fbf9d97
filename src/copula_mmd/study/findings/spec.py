"""The format of an entry under a scenario's `findings:`."""

from collections.abc import Collection
from typing import Literal, Self

from pydantic import Field, model_validator

from copula_mmd.errors import InputError
from copula_mmd.study.figures.view import Levels, View, Where, check_names, check_where

_OWN_KEYS = {
    "level": (),
    "ratio": ("of", "against"),
    "best": ("x",),
    "slope": ("x",),
    "crossing": ("x", "threshold"),
}


class Finding(View):
    """A claim that a number computed from the results lies `above` or `below` a limit."""

    claim: str = Field(description="The claim in words.")
    kind: Literal["level", "ratio", "best", "slope", "crossing"] = "level"
    y: str = Field("mse", description="The measure.")
    x: str | None = Field(None, description="The axis along which y is followed.")
    of: Where | None = Field(None, description="The estimators in a ratio's numerator.")
    against: Where | None = Field(None, description="The estimators in its denominator.")
    threshold: float | None = Field(None, gt=0, description="The value that y falls below.")
    by: str | list[str] = Field([], description="One row of the table for each value.")
    above: float | None = None
    below: float | None = None

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        for key in ("x", "of", "against", "threshold"):
            needed = key in _OWN_KEYS[self.kind]
            if needed != (getattr(self, key) is not None):
                verb = "needs the" if needed else "has no"
                raise InputError(f"a finding of kind {self.kind} {verb} key {key}")
        if self.above is None and self.below is None:
            raise InputError("a finding needs a limit to be judged by: above, below or both")
        if self.above is not None and self.below is not None and self.above > self.below:
            raise InputError(f"no number is above {self.above} and below {self.below}")
        return self

    def check(self, levels: Levels, measures: Collection[str], per_fit: Collection[str]) -> None:
        """Refuse what a scenario with these axes, summary measures and per-fit columns lacks."""
        self.check_rows(levels)
        check_where("of", self.of or {}, levels)
        check_where("against", self.against or {}, levels)
        check_names("x", self.x, levels)
        check_names("by", self.by, levels)
        check_names("y", self.y, measures)
