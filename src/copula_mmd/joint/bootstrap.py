"""The bootstrap percentile interval for a function of a joint model."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from copula_mmd.data.serial import Serial
from copula_mmd.errors import InputError, integer_in, number_in, real_array, shown
from copula_mmd.fits.interval import SERIAL_NOTE, Interval, noted_interval
from copula_mmd.inference.intervals import MAX_RESAMPLES
from copula_mmd.numerics import Array
from copula_mmd.pace import OnProgress, paced_resamples

T = TypeVar("T")

MOST_FAILED = 0.2


def interval(
    model: T,
    refitted: Callable[[int], Iterator[T | None]],
    function: Callable[[T], Any],
    level: float,
    resamples: int,
    serial: Serial | None,
    progress: OnProgress,
) -> Interval:
    """Return the interval for `function(model)`.

    `refitted(count)` gives a model for each resample, or None if that has no fit.
    """
    if not callable(function):
        raise InputError(
            "The first argument must be a function of the joint model, such as "
            f"lambda j: j.quantile(0, 0.99), not {shown(function)}."
        )
    level = number_in("level", level, 0, 1, ends=False)
    count = integer_in("resamples", resamples, 2, MAX_RESAMPLES)
    if (count + 1) * (1 - level) < 2 - 1e-9:
        raise InputError(f"A {100 * level:g}% interval needs more than {count} resamples.")
    estimate = function(model)
    if np.isnan(_numbers(estimate)).any():
        raise InputError("The function must return numbers, but it gave None or NaN.")

    found, failures = [], []
    numbers = paced_resamples(range(1, count + 1), count)
    for done, resampled in zip(numbers, refitted(count), strict=True):
        try:
            found.append(_value(function, resampled))
        except InputError as failure:
            failures.append(str(failure))
        if len(failures) > MOST_FAILED * count:
            raise InputError(f"{len(failures)} of {done} resamples gave no value. {failures[0]}")
        if progress:
            progress(done, count)

    # Few blocks give an uncertain spread, as few rows do.
    reach = stdtrit(serial.degrees, (1 + level) / 2) if serial else ndtri((1 + level) / 2)
    notes = [SERIAL_NOTE] if serial else []
    if failures:
        notes.append(f"{len(failures)} of {count} resamples gave no value. {failures[0]}")
    # Each end is a value that occurred, since an infinite one cannot be interpolated.
    ranks = np.rint((len(found) + 1) * ndtr([-reach, reach])).astype(int)
    low, high = np.sort(found, axis=0)[ranks.clip(1, len(found)) - 1]
    return noted_interval(_like(estimate, low), _like(estimate, high), notes)


def _numbers(value: Any) -> Array:
    return real_array(value, "The function must return numbers")


def _value(function: Callable[[T], Any], model: T | None) -> Array:
    if model is None:
        raise InputError("A column was constant, or a margin could not be fitted.")
    value = _numbers(function(model))
    if np.isnan(value).any():
        raise InputError("The function gave NaN.")
    return value


def _like(estimate: Any, end: Array) -> Any:
    """Return an end as a float, an array, or a pandas object with the estimate's labels."""
    if hasattr(estimate, "iloc"):
        return type(estimate)(end, *estimate.axes)
    return end if np.ndim(end) else float(end)
