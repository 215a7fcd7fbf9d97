"""The format of a scenario's `data`."""

# ruff: noqa: RUF012 (pydantic copies each default)

import math
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetJsonSchemaHandler,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from copula_mmd.errors import InputError, real_array
from copula_mmd.models import COPULAS
from copula_mmd.study.design.columns import SHAPES
from copula_mmd.study.design.margin_laws import spelt
from copula_mmd.study.spec.fields import (
    Axis,
    Caption,
    Finite,
    NameOrOwn,
    OneOf,
    ParamAxes,
    Positive,
    several,
    size_of,
)

READING = ("sheet", "header", "decimal", "encoding")
"""The keys that say how a table is read."""


class Outliers(Finite):
    """A contamination, with an axis for each of its parameters."""

    kind: str | None = None
    """A built-in contamination, or a family. Give this or function."""
    function: str | None = None
    """Your own contamination, "file.py:name", called as name(count, d, rng)."""
    params: ParamAxes = {}
    """Its parameters. Each is an axis, and a column of the results."""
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


def _as_outliers(value: object) -> object:
    """A name alone stands for that kind with its defaults."""
    if not isinstance(value, dict):
        return {"kind": value}
    if "family" in value and value.keys().isdisjoint(("kind", "function")):
        return {"kind" if key == "family" else key: x for key, x in value.items()}
    if len(value) == 1 and value.keys().isdisjoint(Outliers.model_fields):
        raise InputError("write a contamination with no space after its colon: gaussian:-0.8")
    return value


_Outliers = Annotated[
    Outliers, BeforeValidator(_as_outliers, json_schema_input_type=str | Outliers)
]


class TauMatrix(NamedTuple):
    d: int
    pairs: tuple[float, ...]


def _or_matrix(value: object, as_axis: ValidatorFunctionWrapHandler) -> Any:
    if not (isinstance(value, list) and value and all(isinstance(row, list) for row in value)):
        return as_axis(value)
    matrix, d = real_array(value, "a matrix needs rows of numbers, all as long"), len(value)
    is_square = matrix.shape == (d, d) and d > 1
    if not (is_square and (matrix == matrix.T).all() and (matrix.diagonal() == 1).all()):
        raise InputError("a matrix of tau is square and symmetric, with 1 on its diagonal")
    if not (np.abs(matrix) <= 1).all():
        raise InputError("every tau lies between -1 and 1")
    return [TauMatrix(d, tuple((matrix[np.triu_indices(d, 1)] + 0.0).tolist()))]


class _MatrixSchema:
    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> Any:
        matrix = {"type": "array", "items": {"type": "array", "items": {"type": "number"}}}
        return {"anyOf": [*handler(core)["anyOf"], matrix]}


_Taus = Annotated[
    Axis[Annotated[float, Field(gt=-1, lt=1)]], WrapValidator(_or_matrix), _MatrixSchema()
]


class DataBlock(Finite):
    """A grid of cells: every combination of these axes."""

    family: Axis[Annotated[str, NameOrOwn("family", COPULAS)]] = []
    """The true copula's family: a name, or your own as "file.py:Class". Give this or function."""
    function: str | None = None
    """Your own generator, "file.py:name", called as name(n, d, rng). Give a true tau or theta."""
    table: str | None = None
    """A file of real data, whose rows are drawn with replacement. Give this in place of family."""
    columns: Annotated[list[str], several(str)] = []
    """The table's columns, by name or by number from 1. By default, all its measurements."""
    sheet: str | None = None
    """The table's sheet, in a workbook with several."""
    header: Annotated[int, Field(ge=0)] | None = None
    """The line of the table's header, or 0 for none, if it is in doubt."""
    decimal: Literal[".", ","] | None = None
    """The table's decimal mark, if it is in doubt."""
    encoding: str | None = None
    """The table's encoding, unless it is UTF-8, UTF-16 or Windows-1252."""
    logpdf: str | None = None
    """The log-density of the function's rows, "file.py:name", for the measure divergence."""
    params: ParamAxes = {}
    """The parameters of your function or family. Each is an axis, and a column of the results."""
    label: Caption | None = None
    """The function's or the table's name in tables and figures."""
    rotation: Axis[int] = [0]
    """0, 90, 180 or 270 degrees."""
    tau: _Taus = []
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
    margins: Axis[Annotated[str, AfterValidator(spelt)]] = []
    """A SciPy law with its shapes, as norm or "t:3"; or one for each column, as "norm/t:3"."""

    @model_validator(mode="before")
    @classmethod
    def _a_matrix_tells_d(cls, keys: Any) -> Any:
        tau = keys.get("tau") if isinstance(keys, dict) else None
        if isinstance(tau, list) and len(tau) > 1 and isinstance(tau[0], list):
            return {"d": len(tau), **keys}
        return keys

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.table is not None:
            self._refuse("a table", "family", "function", "logpdf", "params", "rotation", "tau")
            self._refuse("a table", "theta", *SHAPES, "d", "margins")
        elif of_tables := [x for x in ("columns", *READING) if x in self.model_fields_set]:
            raise InputError(f"{of_tables[0]} needs a table")
        elif self.function is not None:
            self._check_function()
        elif not self.family:
            raise InputError("the key family is missing. Give that, a function or a table")
        elif self.label or self.logpdf:
            raise InputError(f"{'label' if self.label else 'logpdf'} needs a function")
        elif any(isinstance(tau, TauMatrix) for tau in self.tau):
            raise InputError("a matrix of tau needs a function")
        elif self.tau and self.theta:
            raise InputError("give either tau or theta")
        elif set(self.family) <= COPULAS.keys() and not self.params:
            self._check_built_in()
        return self

    def _refuse(self, source: str, *keys: str, advice: str = "") -> None:
        for key in keys:
            if key in self.model_fields_set:
                raise InputError(f"{source} takes no {key}{advice}")

    def _check_function(self) -> None:
        self._refuse("a function", "family")
        self._refuse(
            "a function", "rotation", *SHAPES, advice=": pass your own values under params"
        )
        for key in ("theta", "margins"):
            if getattr(self, key) and key in self.params:
                raise InputError(f"the block gives {key} twice: rename that param")
        if not (self.tau or self.theta):
            raise InputError("give tau too, or theta: the truth, which errors are measured from")
        if self.tau and self.theta and len(self.tau) * len(self.theta) > 1:
            raise InputError("tau and theta go together: make `data` a list, with a block for each")
        if self.tau and isinstance(tau := self.tau[0], TauMatrix) and self.d != [tau.d]:
            raise InputError(f"the matrix of tau has {tau.d} columns, so d must be {tau.d}")

    def _check_built_in(self) -> None:
        if not any(COPULAS[name].family.parameters for name in self.family):
            if self.theta or any(self.tau):
                raise InputError(f"{self.family[0]} has no parameter: leave out tau and theta")
        elif not (self.tau or self.theta):
            raise InputError("give either tau or theta")
        for key in SHAPES:
            owners = [name for name, cls in COPULAS.items() if key in cls.family.parameters]
            if getattr(self, key) and set(owners).isdisjoint(self.family):
                families = " or ".join(owners)
                raise InputError(f"{key} belongs to the {families} family, which this block lacks")
            for name in self.family:
                if name in owners and not getattr(self, key) and key not in COPULAS[name].defaults:
                    raise InputError(f"give {key} too, which the {name} family needs")

    @property
    def size(self) -> int:
        """At most this many cells."""
        lists = {key: x for key, x in self if isinstance(x, list) and x}
        axes = (x for key, x in lists.items() if key not in ("contamination", "columns"))
        laws = sum(size_of(outliers.params) for outliers in self.contamination)
        return math.prod(map(len, axes)) * size_of(self.params) * laws
