"""The formats of a scenario file and of config/config.yaml."""

# ruff: noqa: RUF012 (pydantic copies each default)

import itertools
import json
import math
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from copula_mmd.data.ties import TIES
from copula_mmd.errors import InputError
from copula_mmd.inference.intervals import INTERVALS
from copula_mmd.inference.selection import CRITERIA
from copula_mmd.kernels import KERNELS, SCALES
from copula_mmd.methods import METHODS, SOLVERS
from copula_mmd.models import COPULAS
from copula_mmd.study.design.columns import ESTIMANDS, MEASURES, SHAPES
from copula_mmd.study.design.procedure import ORACLE
from copula_mmd.study.spec.axes import Axis
from copula_mmd.study.spec.fields import OneOf, Strict, several
from copula_mmd.study.spec.figure import Figure
from copula_mmd.study.spec.finding import Finding
from copula_mmd.study.spec.view import Name, Where

Replicates = Annotated[int, Field(ge=2, le=10_000_000)]
Positive = Annotated[float, Field(gt=0)]
Caption = Annotated[str, Field(min_length=1, max_length=200)]
_METHODS = (*METHODS, ORACLE)


class Finite(Strict):
    model_config = ConfigDict(allow_inf_nan=False)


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


class Entry(Finite):
    """A grid of estimators: every combination of these axes."""

    method: Axis[Annotated[str, OneOf("method", _METHODS)]] = []
    """A built-in method. Give this or function."""
    function: str | None = None
    """Your own estimator, "file.py:name", called as name(u, family) -> tau."""
    label: Caption | None = None
    """Its name in tables and figures."""
    family: Axis[Annotated[str, OneOf("family", (*COPULAS, "auto"))]] = []
    """The family to fit, by default the true one; auto chooses one for each data set."""
    criterion: Axis[Annotated[str, OneOf("criterion", CRITERIA)]] = []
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
    ties: Axis[Annotated[str, OneOf("ties", TIES)]] = []
    """Whether a tied value is an interval of ranks, the default, or a point at its average rank."""
    kernel: Axis[Annotated[str, OneOf("kernel", KERNELS)]] = []
    scale: Axis[Annotated[str, OneOf("scale", SCALES)]] = []
    gamma: Axis[Positive] = []
    """The kernel's bandwidth. The default depends on the family and the scale."""
    alpha: Axis[Positive] = []
    """The exponent of the kernels inv-l1 and inv-l2."""
    solver: Axis[Annotated[str, OneOf("solver", SOLVERS)]] = []
    start: Axis[Annotated[str, OneOf("start", ("kendall", "random"))]] = []
    """Where the solvers descent and sgd begin."""
    interval: Axis[Annotated[str, OneOf("interval", INTERVALS)]] = []
    """Adds a confidence interval to each fit."""
    level: Axis[Annotated[float, Field(gt=0, lt=1)]] = []
    """The interval's confidence level, 0.95 by default."""
    resamples: Axis[Annotated[int, Field(ge=19, le=100_000)]] = []
    """For bootstrap, subsampling and goodness-of-fit; 1000 by default."""
    measure: Axis[Annotated[str, OneOf("measure", MEASURES)]] = []
    """More to record about each fit. A list asks for all of them: it is not an axis."""
    estimands: Axis[Annotated[str, OneOf("estimand", ESTIMANDS)]] = []
    """Adds the errors in df, lower_tail or upper_tail. A list asks for all: it is not an axis."""
    where: Where = {}
    """Limits these estimators to the cells with such values."""

    @model_validator(mode="after")
    def _names_one_estimator(self) -> Self:
        if self.function is not None and (self.method or "auto" in self.family):
            raise InputError("a function takes no method and no `family: auto`")
        if self.function is None and not self.method and self.family != ["auto"]:
            raise InputError(f"give a function or a method: {', '.join(_METHODS)}")
        return self

    @property
    def axes(self) -> dict[str, list[Any]]:
        """The axes that the file gives."""
        lists = {key: x for key, x in self if isinstance(x, list) and x}
        return {key: x for key, x in lists.items() if key not in ("measure", "estimands")}


Blocks = Annotated[list[Block], Field(min_length=1), several(Block)]
Entries = Annotated[list[Entry], Field(min_length=1), several(Entry)]


class Scenario(Strict):
    """One question, and the simulation that answers it."""

    aim: str = ""
    """The question, in a sentence."""
    group: Annotated[str, OneOf("group", ("paper", "extended"))] | None = None
    """The target that builds it. The default run leaves out the extended group."""
    replicates: Replicates = 200
    """Data sets in each cell. A Monte Carlo error needs two."""
    data: Blocks
    estimators: Entries
    figures: dict[Name, Figure] = {}
    findings: dict[Name, Finding] = {}


class Settings(Finite):
    """What holds for every scenario."""

    seed: Annotated[int, Field(ge=0)]
    """The master seed."""
    replicates: Replicates | None = None
    """Overrides every scenario's count. A Monte Carlo error needs two."""
    job_seconds: Positive = 15
    """The processor time that a job aims at. Results do not depend on it."""


def json_schema() -> str:
    """The content of config/scenario.schema.json, which gives editors completion."""
    return json.dumps(Scenario.model_json_schema(), indent=2)


if __name__ == "__main__":
    print(json_schema())
