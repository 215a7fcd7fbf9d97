"""Standard errors and covariances, from each row's influence or else from resamples.

Either gives *deviations*: vectors whose inner products are the covariances of the estimates. For
independent rows they are the influences themselves. For a series they are the influences' lowest
cosine coefficients, whose mean square is the long-run variance.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import Serial
from copula_mmd.inference.resampling import refits
from copula_mmd.methods import Estimates, Model
from copula_mmd.methods.estimator import alike
from copula_mmd.methods.losses import Stencil
from copula_mmd.methods.unidentified import plausible_taus
from copula_mmd.numerics import Array, blocks

_RESAMPLES = 200
"""The size of the bootstrap for a method that has no formula."""

_POINTS_AT_ONCE = 2**13


def standard_errors(samples: Samples, estimates: Estimates, serial: Serial | None = None) -> Array:
    """Return the standard error of each τ̂, (R, P); NaN where the fit failed."""
    key = estimates.estimator, estimates.coordinates.tobytes(), serial
    return samples.remembered("errors", key, partial(_standard_errors, samples, estimates, serial))


def _standard_errors(samples: Samples, estimates: Estimates, serial: Serial | None) -> Array:
    model, errors = estimates.model, np.full(estimates.tau.shape, np.nan)
    if model.is_indexed_by_tau:
        errors[:] = np.sqrt(variances(samples, estimates, serial, model.own_count))
    else:
        variance = propagated(samples, estimates, serial, lambda x: model.tau(x)[:, :1])
        errors[:] = np.sqrt(variance[:, 0])
    for r, sample, x in tied_fits(samples, estimates):
        for p, ends in plausible_taus(sample, model, x, 0.05).items():
            errors[r, p] = np.ptp(ends) / 4  # As for any 95% interval.
    return errors


def tied_fits(samples: Samples, estimates: Estimates) -> Iterator[tuple[int, Samples, Array]]:
    """Yield the number, unrotated sample and coordinates of each fit of a batch with ties."""
    if not samples.is_coarse:
        return
    for r, (sample, x) in enumerate(zip(samples.each(), estimates.coordinates, strict=True)):
        if not np.isnan(x).any():
            yield r, sample.rotated(estimates.model.rotation), x


def propagated(
    samples: Samples,
    estimates: Estimates,
    serial: Serial | None,
    function: Callable[[Array], Array],
) -> Array:
    """Return the covariance (R, Q, Q) of a function from coordinates (m, M) to values (m, Q)."""
    slopes = np.array([_jacobian(function, estimates.model, x) for x in estimates.coordinates])
    return np.asarray(slopes.swapaxes(1, 2) @ covariance(samples, estimates, serial) @ slopes)


def _jacobian(function: Callable[[Array], Array], model: Model, x: Array) -> Array:
    if not len(x):
        return function(x[None])[:0]
    stencil = Stencil.near(x, model.box)
    below, above = map(function, stencil.sides())
    return np.asarray((above - below) / (2 * stencil.steps[:, None]))


def covariance(samples: Samples, estimates: Estimates, serial: Serial | None = None) -> Array:
    """Return the covariance (R, M, M) of the coordinates."""

    def compute() -> Array:
        count = estimates.coordinates.shape[1]
        result = np.full((samples.replicates, count, count), np.nan)
        if count == 0:
            return result
        for which, some in _fitted_blocks(samples, estimates):
            each = list(_deviations(some, estimates.take(which), serial, count))
            if len({deviation.shape for deviation in each}) > 1:
                each = list(_resampled(some, estimates.take(which), serial))
            stacked = np.stack(each, axis=1)
            result[which] = stacked @ stacked.swapaxes(1, 2)
        return result

    key = estimates.estimator, estimates.coordinates.tobytes(), serial
    return samples.remembered("covariance", key, compute)


def variances(samples: Samples, estimates: Estimates, serial: Serial | None, count: int) -> Array:
    """Return the variances (R, count) of the first coordinates, without their many covariances."""
    found = np.full((samples.replicates, count), np.nan)
    for which, some in _fitted_blocks(samples, estimates):
        each = _deviations(some, estimates.take(which), serial, count)
        found[which] = np.transpose([np.vecdot(deviation, deviation) for deviation in each])
    return found


def deviations_of(influences: Array, serial: Serial | None) -> Array:
    """Return the deviations for influences (..., n) that sum to 0."""
    n = influences.shape[-1]
    if serial is None:
        return np.asarray(influences / np.sqrt(n * (n - 1)))
    from scipy.fft import dct  # Independent rows do without it, and start sooner.

    slowest = dct(influences, norm="ortho")[..., 1 : serial.degrees + 1]
    return np.asarray(slowest / np.sqrt(n * slowest.shape[-1]))


def _fitted_blocks(samples: Samples, estimates: Estimates) -> Iterator[tuple[Array, Samples]]:
    for which, some in alike(samples, ~np.isnan(estimates.tau[:, 0])):
        if len(which) == 1:
            yield which, some
        else:
            parts = blocks(len(which), _POINTS_AT_ONCE // samples.n)
            yield from ((which[part], some.take(part)) for part in parts)


def _deviations(
    samples: Samples, estimates: Estimates, serial: Serial | None, count: int
) -> Iterator[Array]:
    """Yield the deviations (R, m) of the first `count` coordinates."""
    model, method = estimates.model, estimates.estimator.method
    influences = method.influences(samples.rotated(model.rotation), model, estimates.coordinates)
    done = 0
    for influence in islice(influences, count):
        yield deviations_of(influence - influence.mean(axis=-1, keepdims=True), serial)
        done += 1
    if done < count:
        yield from _resampled(samples, estimates, serial)[done:count]


def _resampled(samples: Samples, estimates: Estimates, serial: Serial | None) -> Array:
    """Return deviations (M, R, resamples) from a seeded bootstrap."""

    def compute() -> Array:
        estimator = estimates.estimator
        x = np.array([refits(s, estimator, _RESAMPLES, 0, serial=serial) for s in samples.each()])
        usable = np.count_nonzero(~np.isnan(x), axis=1, keepdims=True)
        centred = np.nan_to_num(x - np.nanmean(x, axis=1, keepdims=True))
        return np.asarray((centred / np.sqrt(usable - 1)).transpose(2, 0, 1))

    return samples.remembered("resampled", (estimates.estimator, serial), compute)
