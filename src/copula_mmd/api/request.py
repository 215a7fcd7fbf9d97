"""What a caller asks for, and the fit of a model that was named or has been chosen."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from copula_mmd.api.cautions import cautions
from copula_mmd.api.fit import Fit, VineFit
from copula_mmd.errors import InputError, choose, number_in
from copula_mmd.fits.result import FamilyResult, seeded_generator
from copula_mmd.inference.nonparametric import fit_nonparametric
from copula_mmd.methods import METHODS, Estimator, Model
from copula_mmd.models import Student, copula_class
from copula_mmd.numerics import Seed
from copula_mmd.outliers.screened import Screened
from copula_mmd.pace import OnProgress
from copula_mmd.vine import Vine
from copula_mmd.vine.fitting import NONPARAMETRIC, Families, GrowingVine, is_nonparametric
from copula_mmd.vine.result import NonparametricResult


@dataclass
class Request:
    """The options of `cm.fit` that describe the model and the method."""

    family: Any
    """None leaves the model to be chosen."""
    method: str | None
    kernel: dict[str, Any]
    """Those of the kernel's options that were given."""
    rotation: int = 0
    df: float | None = None
    families: Families = None
    truncation: int | None = None
    solver: str | None = None
    start: float | None = None
    rng: Seed = None

    def __post_init__(self) -> None:
        if isinstance(self.family, str):
            self.family = {"auto": None, "vine": Vine}.get(self.family.strip().lower(), self.family)
        if self.method is None and (self.kernel or self.steers_search):
            self.method = "mmd"

    @property
    def steers_search(self) -> bool:
        """Whether a solver or a start was given, which only a single family takes."""
        return self.solver is not None or self.start is not None

    @property
    def sets_errors_aside(self) -> bool:
        """Whether errors are set aside unasked: by reweighted, or after the default choice."""
        if self.method is not None:
            return choose("method", self.method, METHODS) == "reweighted"
        with suppress(InputError):  # Raised for a vine, the nonparametric copula, or no family.
            return copula_class(self.family).family.has_density
        return True

    def estimator(self, model: Model) -> Estimator:
        method = self.method or ("reweighted" if model.family.has_density else "mmd")
        return Estimator.of(model, method, **self.kernel, **given_options(solver=self.solver))


def given_options(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def fit_as_named(screened: Screened, request: Request, progress: OnProgress = None) -> Fit:
    """Fit the model that was named. Above two columns, "nonparametric" is a vine of such pairs."""
    family, d = request.family, screened.samples.d
    if is_nonparametric(family) and d == 2:
        copula = fit_nonparametric(screened.samples.for_fitting)
        return Fit(NonparametricResult(copula, screened, request.method))
    if family is Vine or is_nonparametric(family):
        families = request.families if family is Vine else NONPARAMETRIC
        growing = GrowingVine(screened, request.method, request.kernel, families)
        return VineFit(growing.finished(progress, request.truncation))
    model = Model.resolve(family, request.rotation, d, **given_options(df=request.df))
    return fit_prepared(screened, request.estimator(model), request.start, request.rng)


def fit_prepared(
    screened: Screened, estimator: Estimator, start: float | None = None, rng: Seed = None
) -> Fit:
    """Fit the table as a batch of one. Warnings are recorded, and not raised."""
    starts = None if start is None else np.array([number_in("start", start, -1, 1)])
    rngs = [seeded_generator(rng)] if estimator.solver == "sgd" else None
    samples = screened.samples.for_fitting
    notes: tuple[str, ...] = ()
    if estimator.model.profile and samples.is_binary:
        held = estimator.model.family.holding(**Student.defaults)
        estimator = replace(estimator, model=replace(estimator.model, family=held))
        notes = (
            "Columns of two values cannot identify df, and tau depends on it a little. It is held "
            f"at {held.held['df']:g}: pass df= for another value.",
        )
    estimates = estimator.fit(samples, starts, rngs)
    return Fit(FamilyResult(estimates, screened, cautions(screened, estimates) + notes))
