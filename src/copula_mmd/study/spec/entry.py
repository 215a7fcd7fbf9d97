"""The format of a scenario's `estimators`."""

# ruff: noqa: RUF012 (pydantic copies each default)

from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from copula_mmd.data.ranks import TIES
from copula_mmd.errors import InputError
from copula_mmd.inference.intervals import INTERVALS
from copula_mmd.inference.selection import CRITERIA
from copula_mmd.kernels import KERNELS, SCALES
from copula_mmd.methods import METHODS, SOLVERS
from copula_mmd.models import COPULAS
from copula_mmd.outliers.screening import RULES
from copula_mmd.study.design.columns import ESTIMANDS, MEASURES
from copula_mmd.study.design.margin_laws import KNOWN, RANKS, spelt
from copula_mmd.study.design.procedure import ORACLE, VINE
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
from copula_mmd.study.spec.view import Where

_METHODS = (*METHODS, ORACLE)


def _margins(typed: str) -> str:
    for name in get_close_matches(typed.strip().lower(), (RANKS, KNOWN), n=1, cutoff=0.8):
        if name != typed.strip().lower():
            raise InputError(f"did you mean {name}?")
        return name
    return spelt(typed)


class EstimatorEntry(Finite):
    """A grid of estimators: every combination of these axes."""

    method: Axis[Annotated[str, OneOf("method", _METHODS)]] = []
    """A built-in method. Give this or function."""
    function: str | None = None
    """Your own estimator, "file.py:name", called as name(u, family) -> tau."""
    params: ParamAxes = {}
    """A function's arguments, or a family's parameters to hold. Each is an axis and a column."""
    label: Caption | None = None
    """Its name in tables and figures."""
    family: Axis[Annotated[str, NameOrOwn("family", (*COPULAS, "auto", VINE))]] = []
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
    set_aside: Axis[Annotated[str, OneOf("set_aside", RULES)]] = []
    """What a method leaves out. By default reweighted leaves out errors, and the others nothing."""
    margins: Axis[Annotated[str, AfterValidator(_margins)]] = []
    """Where the uniforms come from: ranks, the default; known; or a SciPy law to fit, as norm."""
    serial: Annotated[list[bool], several(bool)] = []
    """Whether intervals, and the search for errors, take the rows for a time series."""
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
    """The interval's confidence level, 0.95 by default. A test rejects at 1 - level."""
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
        lists = {key: x for key, x in self if isinstance(x, list) and x}
        return {key: x for key, x in lists.items() if key not in ("measure", "estimands")}

    @property
    def size(self) -> int:
        return size_of(self.axes) * size_of(self.params)
