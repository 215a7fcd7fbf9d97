"""Runs `Fit.goodness_of_fit`, after choosing the rows and the estimate to test."""

import math
from dataclasses import dataclass

import numpy as np

from copula_mmd.data.dataset import MIN_ROWS
from copula_mmd.fits.result import Result, seeded_generator
from copula_mmd.inference.discrepancy import goodness_of_fit, pair_kernel
from copula_mmd.methods import Estimator
from copula_mmd.methods.mmd import MinimumMMD
from copula_mmd.numerics import Seed
from copula_mmd.pace import OnProgress


@dataclass(frozen=True)
class GoodnessOfFit:
    """The outcome of `Fit.goodness_of_fit`. A small p-value speaks against the fitted family.

    >>> import copula_mmd as cm
    >>> test = cm.fit(cm.Clayton(3).rvs(500, rng=0), "gumbel").goodness_of_fit(resamples=99)
    >>> test.p_value, test.n, test.method
    (0.01, 500, 'mmd')
    """

    statistic: float
    """n MMD² between the data and the fit by `method`."""
    p_value: float
    p_value_mcse: float
    """The Monte Carlo standard error of the p-value."""
    resamples: int
    n: int
    """The number of rows tested. A series gives only rows far enough apart to be independent."""
    method: str
    """The method that was tested: the fit's own, but mmd in place of reweighted."""


def tests_every_row(result: Result) -> bool:
    """Return whether the test takes the suspects too, as it does unless the user set them aside."""
    screened = result.screened
    return not screened.leaves_out or (result.method == "reweighted" and screened.rule == "errors")


def goodness_of(result: Result, resamples: int, rng: Seed, progress: OnProgress) -> GoodnessOfFit:
    screened, estimates = result.screened, result.estimates
    estimator = estimates.estimator
    is_reweighted = result.method == "reweighted"
    if is_reweighted:  # The null has no outliers to seek in every resample.
        estimator = Estimator(estimator.model, MinimumMMD(pair_kernel(estimator)))
    samples = (screened.data.samples if tests_every_row(result) else screened.samples).for_fitting
    if serial := screened.data.serial:  # Rows far enough apart count as independent.
        stride = min(math.ceil(serial.memory), samples.n // MIN_ROWS)
        samples = samples.of_rows(np.arange(0, samples.n, stride)[None])
    if is_reweighted or serial:
        estimates = estimator.fit(samples, rngs=[seeded_generator(rng)])
    (statistic,), (p,) = goodness_of_fit(
        samples, estimates, resamples=resamples, rngs=[seeded_generator(rng)], progress=progress
    )
    return GoodnessOfFit(
        statistic=float(statistic),
        p_value=float(p),
        p_value_mcse=float(np.sqrt(p * (1 - p) / resamples)),
        resamples=int(resamples),
        n=samples.n,
        method=estimator.method.name,
    )
