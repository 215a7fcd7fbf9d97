"""Confidence intervals for τ. All are built on Fisher's scale z = atanh τ, and stay in range.

On that scale the spread of an estimate hardly depends on τ, which small samples need.
"""

import numpy as np
from scipy.special import stdtrit

from copula_mmd.errors import InputError, choose, integer_in, number_in
from copula_mmd.estimators import Estimates, Estimator
from copula_mmd.estimators.problem import Generators
from copula_mmd.families.rotation import tau_sign
from copula_mmd.inference.resampling import refits
from copula_mmd.inference.standard_errors import standard_errors
from copula_mmd.numerics import Array
from copula_mmd.samples import Samples

INTERVALS = ("asymptotic", "bootstrap", "subsampling")
MAX_RESAMPLES = 100_000


def default_subsample_size(n: int) -> int:
    """The paper's b = n/log n: 144 at n = 1000, and 263 at n = 2000."""
    return min(max(int(n / np.log(n)), 5), n - 1)


def confidence_intervals(
    samples: Samples,
    estimator: Estimator,
    estimates: Estimates,
    *,
    level: float = 0.95,
    method: str = "asymptotic",
    resamples: int = 1000,
    subsample_size: int | None = None,
    rngs: Generators = None,
) -> tuple[Array, Array]:
    """The ends (R, P) of each τ's interval; NaN where the fit failed.

    An end on the edge of the range means that the data do not rule that edge out.
    """
    level = number_in("level", level, 0, 1, ends=False)
    method = choose("interval method", method, INTERVALS)
    sign, alpha = tau_sign(estimator.rotation), 1 - level
    z = np.arctanh(sign * estimates.tau)
    # Quantiles of the error ẑ - z: two for a central interval, and one for a one-sided one.
    probabilities = np.array([alpha / 2, 1 - alpha / 2, 1 - alpha])
    if method == "asymptotic":
        spread = standard_errors(samples, estimator, estimates) / (1 - estimates.tau**2)
        errors = stdtrit(samples.n - 1, probabilities)[:, None, None] * spread
    else:
        size = _subsample_size(samples.n, subsample_size) if method == "subsampling" else None
        count = _resample_count(resamples, alpha)
        errors = np.full((3, *z.shape), np.nan)
        for r in np.flatnonzero(~np.isnan(z[:, 0])):
            sample = samples.take(slice(r, r + 1))
            taus = refits(sample, estimator, count, rngs[r] if rngs else 0, size)
            errors[:, r] = _error_quantiles(np.arctanh(sign * taus) - z[r], probabilities)
        if size is not None:
            errors *= np.sqrt(size / (samples.n - size))
    low, high = _ends(z, errors, estimator.limits)
    return (low, high) if sign > 0 else (0.0 - high, 0.0 - low)


def _subsample_size(n: int, size: int | None) -> int:
    return (
        default_subsample_size(n) if size is None else integer_in("subsample_size", size, 3, n - 1)
    )


def _resample_count(resamples: int, alpha: float) -> int:
    count = integer_in("resamples", resamples, 2, MAX_RESAMPLES)
    if (count + 1) * alpha < 1 - 1e-9:
        raise InputError(f"A {100 * (1 - alpha):g}% interval needs more than {count} resamples.")
    return count


def _error_quantiles(errors: Array, probabilities: Array) -> Array:
    return np.nanquantile(errors, probabilities, axis=0, method="weibull")


def _ends(z: Array, errors: Array, limits: tuple[float, float]) -> tuple[Array, Array]:
    below, above, one_sided = errors
    low, high = z - above, z - below
    if limits[0] == 0:
        # No estimate can fall far below a τ that is near 0, so a test of such a τ spends its
        # whole level on the other side. Without this, intervals there cover 97.5%.
        low = np.maximum(low, np.minimum(z - one_sided, -below))
    return np.clip(np.tanh(low), *limits), np.clip(np.tanh(high), *limits)
