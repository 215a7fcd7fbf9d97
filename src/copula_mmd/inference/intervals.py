"""Confidence intervals for τ. All are built on Fisher's scale z = atanh τ, and stay in range.

On that scale the spread of an estimate hardly depends on τ, which small samples need. The
resampling intervals are ẑ ± a quantile of |z* - ẑ|, times √(b/(n - b)) for subsamples of b rows.
Unlike the basic interval, this one does not collapse when resamples pile up on a boundary.
"""

import numpy as np
from scipy.special import ndtri

from copula_mmd.data.samples import Samples
from copula_mmd.errors import InputError, choose, integer_in, number_in
from copula_mmd.families.rotation import tau_sign
from copula_mmd.inference.resampling import refits
from copula_mmd.inference.standard_errors import standard_errors
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.methods.problem import Generators
from copula_mmd.numerics import Array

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
    sign = tau_sign(estimator.rotation)
    z = np.arctanh(sign * estimates.tau)
    if method == "asymptotic":
        ends = _asymptotic_ends(z, samples, estimates, level)
    else:
        size = _subsample_size(samples.n, subsample_size) if method == "subsampling" else None
        count, reach = _resample_count(resamples, level), np.full(z.shape, np.nan)
        for r in np.flatnonzero(~np.isnan(z[:, 0])).tolist():
            sample = samples.take(slice(r, r + 1))
            taus = refits(sample, estimator, count, rngs[r] if rngs else 0, size)
            errors = np.abs(np.arctanh(sign * taus) - z[r])
            reach[r] = np.nanquantile(errors, level, axis=0, method="weibull")
        if size is not None:
            reach *= np.sqrt(size / (samples.n - size))
        ends = np.array([z - reach, z + reach])
        if (reach == 0).any():  # Resamples that all sit on a boundary say nothing of the spread.
            ends = np.where(reach == 0, _asymptotic_ends(z, samples, estimates, level), ends)
    low, high = np.clip(np.tanh(ends), *estimator.limits)
    low, high = np.minimum(low, sign * estimates.tau), np.maximum(high, sign * estimates.tau)
    return (low, high) if sign > 0 else (0.0 - high, 0.0 - low)


def _asymptotic_ends(z: Array, samples: Samples, estimates: Estimates, level: float) -> Array:
    estimator = estimates.estimator
    spread = standard_errors(samples, estimator, estimates) / (1 - estimates.tau**2)
    reach = ndtri((1 + level) / 2) * spread
    low = z - reach
    if estimator.limits[0] == 0:
        # No estimate can fall far below a τ that is near 0, so the test of such a τ spends its
        # whole level on the other side. Without this, a 95% interval covers 97.5% there.
        low = np.maximum(low, np.minimum(z - ndtri(level) * spread, reach))
    return np.array([low, z + reach])


def _subsample_size(n: int, size: int | None) -> int:
    if size is None:
        return default_subsample_size(n)
    return integer_in("subsample_size", size, 3, n - 1)


def _resample_count(resamples: int, level: float) -> int:
    count = integer_in("resamples", resamples, 2, MAX_RESAMPLES)
    if (count + 1) * (1 - level) < 1 - 1e-9:
        raise InputError(f"A {100 * level:g}% interval needs more than {count} resamples.")
    return count
