"""`cm.fit`: one data set, as a batch of one."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from copula_mmd.api.cautions import cautions, warn
from copula_mmd.api.fit import Fit
from copula_mmd.api.result import FreshResult, generator
from copula_mmd.data.dataset import Dataset, prepare
from copula_mmd.errors import number_in
from copula_mmd.kernels import Profile
from copula_mmd.methods import Estimator
from copula_mmd.models import Copula, Student
from copula_mmd.numerics import Seed


def fit(
    data: ArrayLike,
    family: str | type[Copula],
    *,
    method: str = "mmd",
    rotation: int = 0,
    df: float | None = None,
    weights: ArrayLike | None = None,
    ties: str = "interval",
    serial: bool | None = None,
    kernel: str | Profile = "gaussian",
    scale: str = "normal",
    gamma: float | None = None,
    alpha: float = 1.0,
    solver: str = "global",
    start: float | None = None,
    rng: Seed = None,
    nan_policy: str = "raise",
    rank: bool = True,
) -> Fit:
    """Fit a copula family to the columns of `data`, an array or DataFrame (n, d) of raw values.

    By default τ̂ minimises the MMD between the copula and the pseudo-observations rank/(n + 1).

    Args:
        family: a name, such as gaussian, student, clayton or bb1, or a class from `define_family`.
        method: mmd, cml (canonical maximum likelihood), itau, reweighted or joint-mmd.
        rotation: 0, 90, 180 or 270, for a family that has only positive dependence.
        df: Student's degrees of freedom, which are estimated if None.
        weights: how much each row counts, in the ranks too. Only their ratios matter.
        ties: "interval" rounds the model as the data are rounded; "average" only averages ranks.
        serial: whether the rows are a time series. By default, their order decides.
        kernel: gaussian, exp-l2, exp-l1, inv-l2, inv-l1, or a function of differences (..., d).
        scale: whether the kernel compares "normal" scores or the "uniform" values.
        gamma: the kernel's bandwidth; by default the family's own.
        alpha: the exponent of inv-l2 and inv-l1.
        solver: global, or the paper's recursion by descent or sgd.
        start: the τ where descent and sgd start; by default Kendall's.
        rng: the seed of sgd. None is a fixed seed, so that results repeat.
        nan_policy: "raise", or "omit" to leave out the rows with a missing value.
        rank: False takes uniforms as they are, for known margins. Only 0 and 1 are moved inside.

    >>> from copula_mmd.models import Gaussian
    >>> x = Gaussian.from_tau(0.5).rvs(2000, rng=0)
    >>> x[:100] = [0, 1] + 0.001 * x[:100]  # 5% of outliers in the top-left corner
    >>> [round(fit(x, "gaussian", method=method).tau, 1) for method in ("mmd", "cml")]
    [0.5, 0.2]
    """
    table = prepare(data, nan_policy, rank, ties, weights, serial)
    estimator = Estimator.resolve(
        family,
        method=method,
        d=table.samples.d,
        rotation=rotation,
        df=df,
        kernel=kernel,
        scale=scale,
        gamma=gamma,
        alpha=alpha,
        solver=solver,
    )
    result = fit_prepared(table, estimator, start, rng)
    warn(result.warnings)
    return result


def fit_prepared(
    data: Dataset, estimator: Estimator, start: float | None = None, rng: Seed = None
) -> Fit:
    """Fit data that are checked already. Warnings are recorded, and not raised."""
    starts = None if start is None else np.array([number_in("start", start, -1, 1)])
    rngs = [generator(rng)] if estimator.solver == "sgd" else None
    notes: tuple[str, ...] = ()
    if estimator.model.profile and data.is_binary:
        held = estimator.model.family.holding(**Student.defaults)
        estimator = replace(estimator, model=replace(estimator.model, family=held))
        notes = (
            "Columns of two values cannot identify df, and tau depends on it a little. It is held "
            f"at {held.held['df']:g}: pass df= for another value.",
        )
    estimates = estimator.fit(data.samples, starts, rngs)
    return Fit(FreshResult(estimates, data, cautions(data, estimates) + notes))
