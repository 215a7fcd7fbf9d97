"""The formats of a scenario's `data` and `estimators`. Each is a list of grids of axes."""

# ruff: noqa: RUF012 (pydantic copies each default)

from difflib import get_close_matches
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
import pydantic
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from copula_mmd.data.ranks import TIES
from copula_mmd.errors import InputError, real_array
from copula_mmd.inference.intervals import INTERVALS
from copula_mmd.inference.selection import CRITERIA
from copula_mmd.kernels import KERNELS, SCALES
from copula_mmd.methods import METHODS, SOLVERS
from copula_mmd.models import COPULAS
from copula_mmd.outliers.screening import RULES
from copula_mmd.study.design.columns import ESTIMANDS, MEASURES, SHAPES
from copula_mmd.study.design.margin_laws import KNOWN, RANKS, spelt
from copula_mmd.study.design.procedure import ORACLE, VINE
from copula_mmd.study.spec.fields import (
    Axis,
    GivenName,
    ParamAxes,
    Positive,
    StrictModel,
    count_combinations,
    one_of,
    several,
)
from copula_mmd.study.spec.view import Where

READING = ("sheet", "header", "decimal", "encoding")
"""The keys that say how a table is read."""

_METHODS = (*METHODS, ORACLE)


class Grid(StrictModel):
    """A mapping whose lists are axes. It stands for every combination of their values."""

    model_config = ConfigDict(allow_inf_nan=False)

    def axes_without(self, *keys: str) -> dict[str, list[Any]]:
        """Return the lists that are not empty, but for those under these keys."""
        return {key: x for key, x in self if isinstance(x, list) and x and key not in keys}


class Outliers(Grid):
    """A contamination, with an axis for each of its parameters."""

    kind: str | None = None
    """A built-in contamination, or a family. Give this or function."""
    function: str | None = None
    """Your own contamination, "file.py:name", called as name(count, d, rng)."""
    params: ParamAxes = {}
    """Its parameters. Each is an axis, and a column of the results."""
    label: GivenName | None = None
    """Its name in tables and figures."""

    @model_validator(mode="after")
    def _names_one_law(self) -> Self:
        if (self.kind is None) == (self.function is None):
            raise InputError("give either a kind or a function")
        return self


def _as_outliers(value: object) -> object:
    """Let a name alone stand for that kind with its defaults, and `family` for `kind`."""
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
    """A matrix of τ, by its size and its upper triangle."""

    d: int
    pairs: tuple[float, ...]


def _or_matrix(value: object, as_axis: pydantic.ValidatorFunctionWrapHandler) -> Any:
    if not (isinstance(value, list) and value and all(isinstance(row, list) for row in value)):
        return as_axis(value)
    matrix, d = real_array(value, "a matrix needs rows of numbers, all as long"), len(value)
    is_square = matrix.shape == (d, d) and d > 1
    if not (is_square and (matrix == matrix.T).all() and (matrix.diagonal() == 1).all()):
        raise InputError("a matrix of tau is square and symmetric, with 1 on its diagonal")
    if not (np.abs(matrix) <= 1).all():
        raise InputError("every tau lies between -1 and 1")
    return [TauMatrix(d, tuple((matrix[np.triu_indices(d, 1)] + 0.0).tolist()))]


def _schema_with_matrix(core: Any, handler: pydantic.GetJsonSchemaHandler) -> dict[str, Any]:
    matrix = {"type": "array", "items": {"type": "array", "items": {"type": "number"}}}
    return {"anyOf": [*handler(core)["anyOf"], matrix]}


_Taus = Annotated[
    Axis[Annotated[float, Field(gt=-1, lt=1)]],
    pydantic.WrapValidator(_or_matrix),
    pydantic.GetPydanticSchema(get_pydantic_json_schema=_schema_with_matrix),
]


class DataBlock(Grid):
    """A grid of cells: every combination of these axes."""

    family: Axis[Annotated[str, one_of("family", COPULAS, or_own=True)]] = []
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
    label: GivenName | None = None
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
    outlier_count: Axis[Annotated[str, one_of("outlier_count", ("fixed", "binomial"))]] = ["fixed"]
    """floor(epsilon n) outliers, or a binomial number of them."""
    outlier_columns: Axis[Annotated[str, one_of("outlier_columns", ("all", "pair"))]] = ["all"]
    """Whether an outlier replaces the whole row or only its first two columns."""
    levels: Axis[Annotated[int, Field(ge=2)]] = []
    """Makes ties: each column is rounded to this many values before it is ranked."""
    margins: Axis[Annotated[str, AfterValidator(spelt)]] = []
    """A SciPy law with its shapes, as norm or "t:3"; or one for each column, as "norm/t:3"."""

    @model_validator(mode="before")
    @classmethod
    def _take_d_from_a_matrix(cls, keys: Any) -> Any:
        tau = keys.get("tau") if isinstance(keys, dict) else None
        if isinstance(tau, list) and len(tau) > 1 and isinstance(tau[0], list):
            return {"d": len(tau), **keys}
        return keys

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.table is not None:
            of_laws = ("family", "function", "logpdf", "params", "rotation", "tau", "theta")
            self._refuse("a table takes no {}", *of_laws, *SHAPES, "d", "margins")
            return self
        self._refuse("{} needs a table", "columns", *READING)
        if self.function is not None:
            self._check_function()
        elif not self.family:
            raise InputError("the key family is missing. Give that, a function or a table")
        elif self.label or self.logpdf:
            raise InputError(f"{'label' if self.label else 'logpdf'} needs a function")
        elif any(isinstance(tau, TauMatrix) for tau in self.tau):
            raise InputError("a matrix of tau needs a function")
        elif self.tau and self.theta:
            raise InputError("give either tau or theta")
        return self

    def _refuse(self, message: str, *keys: str) -> None:
        for key in keys:
            if key in self.model_fields_set:
                raise InputError(message.format(key))

    def _check_function(self) -> None:
        self._refuse("a function takes no {}", "family")
        advice = "pass your own values under params"
        self._refuse("a function takes no {}: " + advice, "rotation", *SHAPES)
        for key in ("theta", "margins"):
            if getattr(self, key) and key in self.params:
                raise InputError(f"the block gives {key} twice: rename that param")
        if not (self.tau or self.theta):
            raise InputError("give tau too, or theta: the truth, which errors are measured from")
        if self.tau and self.theta and len(self.tau) * len(self.theta) > 1:
            raise InputError("tau and theta go together: make `data` a list, with a block for each")
        if self.tau and isinstance(tau := self.tau[0], TauMatrix) and self.d != [tau.d]:
            raise InputError(f"the matrix of tau has {tau.d} columns, so d must be {tau.d}")

    @property
    def size(self) -> int:
        """The number of combinations, some of which may be the same cell."""
        laws = sum(count_combinations(outliers.params) for outliers in self.contamination)
        others = count_combinations(self.axes_without("contamination", "columns"))
        return laws * others * count_combinations(self.params)


def _estimator_margins(typed: str) -> str:
    word = typed.strip().lower()
    if word in (RANKS, KNOWN):
        return word
    if nearest := get_close_matches(word, (RANKS, KNOWN), n=1, cutoff=0.8):
        raise InputError(f"did you mean {nearest[0]}?")
    return spelt(typed)


class EstimatorEntry(Grid):
    """A grid of estimators: every combination of these axes."""

    method: Axis[Annotated[str, one_of("method", _METHODS)]] = []
    """A built-in method. Give this or function."""
    function: str | None = None
    """Your own estimator, "file.py:name", called as name(u, family) -> tau."""
    params: ParamAxes = {}
    """A function's arguments, or a family's parameters to hold. Each is an axis and a column."""
    label: GivenName | None = None
    """Its name in tables and figures."""
    family: Axis[Annotated[str, one_of("family", (*COPULAS, "auto", VINE), or_own=True)]] = []
    """The family to fit, by default the true one; auto chooses one for each data set."""
    criterion: Axis[Annotated[str, one_of("criterion", CRITERIA)]] = []
    """How `family: auto` chooses."""
    rotation: Axis[int] = []
    """The rotation to fit, by default the true one."""
    df: Axis[Positive] = []
    """Holds a fitted Student's degrees of freedom fixed."""
    delta: Axis[float] = []
    """Holds the second parameter of a fitted BB family fixed."""
    psi1: Axis[float] = []
    """Holds a fitted Tawn's first share fixed."""
    psi2: Axis[float] = []
    """Holds a fitted Tawn's second share fixed."""
    ties: Axis[Annotated[str, one_of("ties", TIES)]] = []
    """Whether a tied value is an interval of ranks, the default, or a point at its average rank."""
    set_aside: Axis[Annotated[str, one_of("set_aside", RULES)]] = []
    """What a method leaves out. By default reweighted leaves out errors, and the others nothing."""
    margins: Axis[Annotated[str, AfterValidator(_estimator_margins)]] = []
    """Where the uniforms come from: ranks, the default; known; or a SciPy law to fit, as norm."""
    serial: Annotated[list[bool], several(bool)] = []
    """Whether intervals, and the search for errors, take the rows for a time series."""
    kernel: Axis[Annotated[str, one_of("kernel", KERNELS)]] = []
    scale: Axis[Annotated[str, one_of("scale", SCALES)]] = []
    gamma: Axis[Positive] = []
    """The kernel's bandwidth. The default depends on the family and the scale."""
    alpha: Axis[Positive] = []
    """The exponent of the kernels inv-l1 and inv-l2."""
    solver: Axis[Annotated[str, one_of("solver", SOLVERS)]] = []
    start: Axis[Annotated[str, one_of("start", ("kendall", "random"))]] = []
    """Where the solvers descent and sgd begin."""
    interval: Axis[Annotated[str, one_of("interval", INTERVALS)]] = []
    """Adds a confidence interval to each fit."""
    level: Axis[Annotated[float, Field(gt=0, lt=1)]] = []
    """The interval's confidence level, 0.95 by default. A test rejects at 1 - level."""
    resamples: Axis[Annotated[int, Field(ge=19, le=100_000)]] = []
    """For bootstrap, subsampling and goodness-of-fit; 1000 by default."""
    measure: Axis[Annotated[str, one_of("measure", MEASURES)]] = []
    """More to record about each fit. A list asks for all of them: it is not an axis."""
    estimands: Axis[Annotated[str, one_of("estimand", ESTIMANDS)]] = []
    """Adds the errors in df, lower_tail or upper_tail. A list asks for all: it is not an axis."""
    where: Where = {}
    """Limits these estimators to the cells with such values."""

    @model_validator(mode="after")
    def _names_one_estimator(self) -> Self:
        if self.function is not None and (set(self.method) - {ORACLE} or "auto" in self.family):
            raise InputError("a function takes no method but the oracle, and no `family: auto`")
        if self.function is not None and VINE in self.family:
            raise InputError("a function takes no `family: vine`: it may fit whatever it likes")
        if self.function is None and not self.method and self.family not in (["auto"], [VINE]):
            raise InputError(f"give a function or a method: {', '.join(_METHODS)}")
        return self

    @property
    def axes(self) -> dict[str, list[Any]]:
        """The axes that the file gives."""
        return self.axes_without("measure", "estimands")

    @property
    def size(self) -> int:
        return count_combinations(self.axes) * count_combinations(self.params)
