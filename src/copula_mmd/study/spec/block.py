"""The format of a scenario's `data`."""

# ruff: noqa: RUF012 (pydantic copies each default)

import itertools
import math
from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from copula_mmd.errors import InputError
from copula_mmd.models import COPULAS
from copula_mmd.study.design.columns import SHAPES
from copula_mmd.study.spec.axes import Axis
from copula_mmd.study.spec.fields import Caption, Finite, OneOf, Positive


class Outliers(Finite):
    """A contamination, with an axis for each of its parameters."""

    kind: str | None = None
    """A built-in contamination. Give this or function."""
    function: str | None = None
    """Your own contamination, "file.py:name", called as name(count, d, rng)."""
    params: dict[str, Axis[float]] = {}
    """The kind's parameters. Each is an axis, and a column of the results."""
    label: Caption | None = None
    """Its name in tables and figures."""

    @model_validator(mode="after")
    def _names_one_law(self) -> Self:
        if (self.kind is None) == (self.function is None):
            raise InputError("give either a kind or a function")
        return self

    @property
    def name(self) -> str:
        return self.kind or self.function or ""

    @property
    def size(self) -> int:
        return math.prod(map(len, self.params.values()))

    def combinations(self) -> Iterator[dict[str, float]]:
        for values in itertools.product(*self.params.values()):
            yield dict(zip(self.params, values, strict=True))


def _as_outliers(value: object) -> object:
    """A name alone stands for that kind with its defaults."""
    if not isinstance(value, dict):
        return {"kind": value}
    if len(value) == 1 and value.keys().isdisjoint(Outliers.model_fields):
        raise InputError("write a contamination with no space after its colon: gaussian:-0.8")
    return value


_Outliers = Annotated[
    Outliers, BeforeValidator(_as_outliers, json_schema_input_type=str | Outliers)
]


class Block(Finite):
    """A grid of cells: every combination of these axes."""

    family: Axis[Annotated[str, OneOf("family", COPULAS)]]
    """The true copula's family."""
    rotation: Axis[int] = [0]
    """0, 90, 180 or 270 degrees."""
    tau: Axis[Annotated[float, Field(gt=-1, lt=1)]] = []
    """Kendall's tau, negative at rotations 90 and 270. Give this or theta."""
    theta: Axis[float] = []
    """The family's own parameter. Give this or tau."""
    df: Axis[Positive] = []
    """Degrees of freedom, for the Student family; 4 by default."""
    delta: Axis[float] = []
    """The second parameter of BB1, BB6, BB7 and BB8."""
    psi1: Axis[float] = []
    """The share of the first coordinate that the Tawn family binds."""
    psi2: Axis[float] = []
    """The share of the second coordinate that the Tawn family binds."""
    n: Axis[Annotated[int, Field(ge=5, le=10_000_000)]]
    """Rows in a data set."""
    d: Axis[Annotated[int, Field(ge=2, le=100)]] = [2]
    """Columns in a data set."""
    contamination: Axis[_Outliers] = [Outliers(kind="none")]
    """A name (top-left, code, cluster:tight, family:tau, file.py:function), or a mapping."""
    epsilon: Axis[Annotated[float, Field(ge=0, le=1)]] = [0.0]
    """The share of rows that are outliers: 0.05 is 5%."""
    outlier_count: Axis[Annotated[str, OneOf("outlier_count", ("fixed", "binomial"))]] = ["fixed"]
    """floor(epsilon n) outliers, or a binomial number of them."""
    outlier_columns: Axis[Annotated[str, OneOf("outlier_columns", ("all", "pair"))]] = ["all"]
    """Whether an outlier replaces the whole row or only its first two columns."""
    levels: Axis[Annotated[int, Field(ge=2)]] = []
    """Makes ties: each column is rounded to this many values before it is ranked."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not any(COPULAS[name].family.parameters for name in self.family):
            if self.theta or any(self.tau):
                raise InputError(f"{self.family[0]} has no parameter: leave out tau and theta")
        elif bool(self.tau) == bool(self.theta):
            raise InputError("give either tau or theta")
        for key in SHAPES:
            owners = [name for name, cls in COPULAS.items() if key in cls.family.parameters]
            if getattr(self, key) and set(owners).isdisjoint(self.family):
                families = " or ".join(owners)
                raise InputError(f"{key} belongs to the {families} family, which this block lacks")
            for name in self.family:
                if name in owners and not self.values(key, name):
                    raise InputError(f"give {key} too, which the {name} family needs")
        return self

    @property
    def size(self) -> int:
        """At most this many cells."""
        others = (len(axis) or 1 for key, axis in self if key != "contamination")
        return math.prod(others) * sum(outliers.size for outliers in self.contamination)

    def values(self, parameter: str, family: str) -> list[float]:
        """The axis of a parameter, or else the family's default if it has one."""
        defaults = COPULAS[family].defaults
        return getattr(self, parameter) or ([defaults[parameter]] if parameter in defaults else [])
