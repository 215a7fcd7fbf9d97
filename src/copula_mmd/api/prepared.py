"""The fit of one data set that is screened already, as a batch of one."""

from dataclasses import replace

import numpy as np

from copula_mmd.api.cautions import cautions
from copula_mmd.api.fit import Fit
from copula_mmd.errors import number_in
from copula_mmd.fits.result import FamilyResult, seeded_generator
from copula_mmd.methods import Estimator
from copula_mmd.models import Student
from copula_mmd.numerics import Seed
from copula_mmd.outliers.screened import Screened


def fit_prepared(
    screened: Screened, estimator: Estimator, start: float | None = None, rng: Seed = None
) -> Fit:
    """Warnings are recorded, and not raised."""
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
