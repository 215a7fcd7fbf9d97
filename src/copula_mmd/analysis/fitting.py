"""`cm.fit`: one data set, as a batch of one."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from copula_mmd.analysis.data import Data, prepare
from copula_mmd.analysis.result import Fit, generator
from copula_mmd.errors import number_in
from copula_mmd.families.rotation import tau_sign
from copula_mmd.inference.discrepancy import fitted_loss, pair_kernel
from copula_mmd.kernels import Profile
from copula_mmd.methods import Estimator
from copula_mmd.numerics import Seed


class CopulaWarning(UserWarning):
    """The fit was made, but the model does not suit the data."""


def fit(
    data: ArrayLike,
    family: str,
    *,
    method: str = "mmd",
    rotation: int = 0,
    df: float | None = None,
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
        family: gaussian, student, clayton, gumbel, frank, joe, marshall-olkin or plackett.
        method: mmd, cml (canonical maximum likelihood), itau or reweighted.
        rotation: 0, 90, 180 or 270, for a family that has only positive dependence.
        df: Student's degrees of freedom, which are estimated if None.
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
    table = prepare(data, nan_policy, rank)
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
    data: Data, estimator: Estimator, start: float | None = None, rng: Seed = None
) -> Fit:
    """Fit data that are checked already. Warnings are recorded, and not raised."""
    starts = None if start is None else np.array([number_in("start", start, -1, 1)])
    rngs = [generator(rng)] if estimator.solver == "sgd" else None
    estimates = estimator.fit(data.samples, starts, rngs)
    # The recursions stop a little short of the boundary that they are pushed against.
    stuck = estimator.limits[0] == 0 and abs(estimates.tau[0, 0]) < 0.01
    unsuited = _wrong_sign(data, estimator) if stuck else ()
    return Fit(estimates, data, data.warnings + (unsuited or _negative_pair(data, estimator)))


def warn(messages: tuple[str, ...]) -> None:
    """Raise warnings against the line that called the public function."""
    for message in messages:
        warnings.warn(message, CopulaWarning, stacklevel=3)


def _wrong_sign(data: Data, estimator: Estimator) -> tuple[str, ...]:
    """A warning that names the model to use, if the data's dependence has the other sign."""
    kendall, name = float(data.samples.kendall.mean()), estimator.family.name
    if kendall * tau_sign(estimator.rotation) >= 0:
        return ()
    if estimator.d > 2:
        advice = "Above two dimensions, use the gaussian or the student family."
    else:
        opposite = (90, 270) if kendall < 0 else (0, 180)
        better, other = sorted(opposite, key=lambda r: _loss(data, name, r))
        advice = f"Use rotation={better}, which fits them better than rotation={other}."
    return (
        f"The data have {'negative' if kendall < 0 else 'positive'} dependence (Kendall's tau is "
        f"{kendall:.3f}), which the {name} copula at rotation {estimator.rotation} cannot have. "
        + advice,
    )


def _negative_pair(data: Data, estimator: Estimator) -> tuple[str, ...]:
    """A warning if one τ for all pairs would hide a pair whose dependence is clearly negative."""
    if estimator.d == 2 or estimator.has_matrix:
        return ()
    spearman = np.corrcoef(data.samples.ranks[:, 0])
    i, j = divmod(int(spearman.argmin()), estimator.d)
    if spearman[i, j] * np.sqrt(data.n - 1) > -4:  # Standard errors under independence.
        return ()
    return (
        f"Columns {data.columns[i]!r} and {data.columns[j]!r} have negative dependence (Spearman's "
        f"rho is {spearman[i, j]:.3f}), but the {estimator.family.name} copula gives all pairs one "
        "tau, which cannot be negative. Use the gaussian or the student family.",
    )


def _loss(data: Data, family: str, rotation: int) -> float:
    estimator = Estimator.resolve(family, rotation=rotation)
    return float(fitted_loss(data.samples, estimator.fit(data.samples), pair_kernel(estimator))[0])
