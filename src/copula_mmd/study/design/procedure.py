"""An estimator of a scenario with its defaults resolved, and all that is recorded with it."""

from functools import cache
from typing import NamedTuple, Self

from copula_mmd.errors import NotApplicable
from copula_mmd.families import TauFamily
from copula_mmd.inference.bound import mmd_bound
from copula_mmd.methods import Estimator, Model
from copula_mmd.methods.model import TAILS
from copula_mmd.study.design import columns
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.columns import FITTED_MARGINS, Params
from copula_mmd.study.design.margin_laws import RANKS
from copula_mmd.study.design.sources import AnyFamily, class_of, plugin_of
from copula_mmd.study.files.fingerprint import digest
from copula_mmd.study.plugins.plugin import Plugin

ORACLE = "oracle"
"""The method that is told which rows are clean, and fits those by `ORACLE_FITS_BY`."""
ORACLE_FITS_BY = "cml"

VINE = "vine"
DEFAULT_LEVEL = 0.95
METHOD_OPTIONS = ("kernel", "scale", "gamma", "alpha", "solver")

USERS_CRITERION = "reweighted"
"""The criterion by which `cm.fit(data)` chooses a family."""


def library_method(method: str) -> str:
    """Return the library's method that does the fitting."""
    return ORACLE_FITS_BY if method == ORACLE else method


class Label(str):
    """An estimator's label in the results, such as "wide γ=1", with its given name."""

    name: str | None
    """What the user calls it: "wide". None for a built-in method whose entry has no `label:`."""

    def __new__(cls, text: str, name: str | None = None) -> Self:
        label = super().__new__(cls, text)
        label.name = name
        return label

    def __repr__(self) -> str:
        return f"Label({str(self)!r}, {self.name!r})"


class Procedure(NamedTuple):
    """One estimator and what to record of it.

    A field is None where it does not apply, so that equal work compares equal.
    """

    method: str
    fitted_family: AnyFamily | None
    """None for a function that is given rows from no family."""
    fitted_rotation: int | None = None
    held: tuple[tuple[str, float], ...] = ()
    """The parameters that are known, by name."""
    scale: str | None = None
    gamma: float | None = None
    kernel: str | None = None
    alpha: float | None = None
    solver: str | None = None
    start: str | None = None
    interval: str | None = None
    level: float | None = None
    resamples: int | None = None
    criterion: str | None = None
    function: Plugin | None = None
    ties: str | None = None
    set_aside: str | None = None
    margins: str | None = None
    """Where its uniforms come from: ranks, known, or the SciPy laws that are fitted."""
    serial: bool | None = None
    parameters: tuple[str, ...] = ()
    """The names of the fitted family's parameters, held or not."""
    measures: tuple[str, ...] = ()
    estimands: tuple[str, ...] = ("tau",)
    """What it estimates or, for a function, may return."""
    api_code: str | None = None
    """A hash of api/, for the procedures that call `cm.fit`. No other depends on that code."""

    def estimator(self, d: int) -> Estimator:
        assert self.fitted_family
        held, rotation = dict(self.held), self.fitted_rotation or 0
        model = Model.resolve(class_of(self.fitted_family), rotation, d, **held)
        given = {key: x for key in METHOD_OPTIONS if (x := getattr(self, key)) is not None}
        return Estimator.of(model, library_method(self.method), **given)

    def has_error(self, estimand: str, cell: Cell) -> bool:
        """Return whether the estimand has a true value. A wrong family's parameter has none."""
        if estimand not in self.estimands:
            return False
        if estimand in TAILS:
            return cell.family is not None
        if cell.family is None:
            return estimand == "tau" or estimand in cell.parameters
        fitted = (self.fitted_family, self.fitted_rotation or 0)
        return estimand == "tau" or fitted == (cell.family, cell.rotation)

    @property
    def takes_ranks(self) -> bool:
        return self.margins in (None, RANKS)

    @property
    def test_level(self) -> float:
        """The p-value at which a test rejects. In floats, 1 - 0.9 falls short of 0.1."""
        return round(1 - (self.level or DEFAULT_LEVEL), 12)

    @property
    def plugins(self) -> list[Plugin]:
        return [plugin for plugin in (self.function, plugin_of(self.fitted_family)) if plugin]

    @property
    def columns(self) -> dict[str, object]:
        """The built-in columns. `params` has the rest."""
        values = self._asdict() | dict.fromkeys(columns.HELD)
        values |= {f"fitted_{name}": x for name, x in self.held if name in columns.SHAPES}
        values |= {key: values[key] and str(values[key]) for key in ("function", "fitted_family")}
        return {key: values[key] for key in columns.ESTIMATOR if key in values}

    @property
    def params(self) -> Params:
        own = self.function.values if self.function else {}
        own |= {f"fitted_{name}": x for name, x in self.held if name not in columns.SHAPES}
        if self.margins and not self.takes_ranks:
            own[FITTED_MARGINS] = self.margins
        if self.serial is not None:
            own["serial"] = self.serial
        return {("estimator", name): value for name, value in own.items()}

    @property
    def outputs(self) -> tuple[str, ...]:
        """The per-fit columns that are known before any fit. A function may return more."""
        estimands = (*columns.ALWAYS_STORED, *(() if self.function else self.estimands))
        return (
            *(f"{name}_hat" for name in self.parameters),
            *columns.errors(estimands),
            *(columns.intervals(estimands) if self.interval else []),
            *(column for measure in self.measures for column in columns.MEASURES[measure]),
            *(["correct", "selected_family"] if self.criterion else []),
        )


@cache
def order(x: Procedure) -> tuple[object, ...]:
    """Return a sort key that puts together the procedures which share a table of MMD."""
    family = (str(x.fitted_family), x.fitted_rotation or 0, x.held)
    return (*family, x.scale or "", x.gamma or 0, x.kernel or "", identity(x))


@cache
def identity(procedure: Procedure) -> str:
    """Return the hash by which the store knows a procedure. It takes in no label."""
    return digest(procedure)


def distance_bound(estimator: Estimator, n: int = 1) -> float:
    """Return the bound of `measure: distance`, or raise NotApplicable if there is none."""
    kernel = estimator.kernel
    if kernel is None or estimator.model.d > 2 or not isinstance(estimator.model.family, TauFamily):
        raise NotApplicable("The distance needs a kernel, and one parameter in two dimensions.")
    return mmd_bound(n, kernel=kernel.name, scale=kernel.scale, gamma=kernel.gamma)
