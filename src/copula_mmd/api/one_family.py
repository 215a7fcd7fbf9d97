"""The fit of one family to a screened table, and the method that it gets by default."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from copula_mmd.api.cautions import cautions
from copula_mmd.api.fit import Fit
from copula_mmd.errors import InputError, choose, number_in
from copula_mmd.families import Family
from copula_mmd.fits.result import FamilyResult, seeded_generator
from copula_mmd.methods import METHODS, Estimator
from copula_mmd.models import Student, copula_class
from copula_mmd.numerics import Seed
from copula_mmd.outliers.screened import Screened


def given_options(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def default_method(family: Family) -> str:
    return "reweighted" if family.has_density else "mmd"


def sets_errors_aside(method: str | None, family: Any) -> bool:
    """Return whether errors are set aside unasked: by reweighted, or after the default choice."""
    if method is not None:
        return choose("method", method, METHODS) == "reweighted"
    with suppress(InputError):  # Raised for a vine, the nonparametric copula, or no family.
        return copula_class(family).family.has_density
    return True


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
