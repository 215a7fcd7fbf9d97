"""Performance measures and their Monte Carlo standard errors.

Per-fit values have shape (estimators, replicates), with NaN where a fit failed. To first order,
every measure is a mean of *terms*, one for each replicate: the measure's value plus that
replicate's influence on it. The terms' sd/√R is the Monte Carlo error. The differences between
two estimators' terms give the paired error of their difference.
"""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from copula_mmd.errors import InputError
from copula_mmd.numerics import Array
from copula_mmd.study.design.columns import EVENTS
from copula_mmd.study.plugins.plugin import FAILURES, Plugin, reals, reason

RESAMPLES = 200
"""The resamples for a user's measure. They give its Monte Carlo error to about 5%."""
_KNOTS = 21


class Measure(NamedTuple):
    """A measure for each estimator."""

    value: Array
    mcse: Array
    terms: Array


Read = Callable[[str], Array]
"""Gives an estimand's per-fit column by the end of its name, such as "error"."""


def _ratio(numerator: Array, denominator: Array) -> Array:
    """Return the ratio, or NaN where the denominator is not positive."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.nan))


def usable(x: Array) -> Array:
    """Return the number of replicates that have a value."""
    return np.asarray(np.count_nonzero(~np.isnan(x), axis=-1))


def _total(x: Array) -> Array:
    """Return the sum without NaN. `nansum` takes three times as long, and is seldom needed."""
    total = x.sum(axis=-1)
    return np.asarray(np.nansum(x, axis=-1) if np.isnan(total).any() else total)


def mean(x: Array) -> tuple[Array, Array]:
    """Return the mean over the R usable replicates, with the error sd/√R.

    >>> mean(np.array([[1.0, 3.0, np.nan]]))
    (array([2.]), array([1.]))
    """
    count = usable(x)
    centre = _ratio(_total(x), count)
    squares = _total((x - centre[..., None]) ** 2)
    return centre, np.sqrt(_ratio(squares, count * (count - 1.0)))


def _of_terms(terms: Array) -> Measure:
    return Measure(*mean(terms), terms)


def proportion(x: Array) -> Measure:
    """Return the share p, with the error √(p(1 - p)/R)."""
    p = mean(x)[0]
    return Measure(p, np.sqrt(_ratio(p * (1 - p), usable(x))), x)


def averaged(column: str, x: Array) -> Measure:
    """Return the mean of a per-fit column."""
    return proportion(x) if column in EVENTS else _of_terms(x)


def _root(squares: Array) -> Measure:
    """Return √m, where m is the mean of the squares s. The terms are √m + (s - m)/(2√m)."""
    square, error = mean(squares)
    value = np.sqrt(np.maximum(square, 0))
    slope = np.where(value > 0, _ratio(np.array(0.5), value), 0)
    return Measure(value, slope * error, slope[:, None] * (squares + square[:, None]))


def _sd(read: Read) -> Measure:
    """Return the sd, from (e - bias)² R/(R - 1) in a form that holds for means over pairs too."""
    error = read("error")
    bias, count = mean(error)[0][:, None], usable(error)[:, None]
    return _root((read("squared_error") - bias * (2 * error - bias)) * _ratio(count, count - 1))


def _relative_bias(read: Read) -> Measure:
    error = read("error")
    truth = read("hat") - error
    return _of_terms(error / np.where(np.abs(truth) > 1e-12, truth, np.nan))


def _with_influence(value: Array, mcse: Array, influence: Array) -> Measure:
    """Return a measure whose terms are `influence`, shifted and scaled to this value and error."""
    centre, spread = mean(influence)
    scale = np.nan_to_num(_ratio(mcse, spread))
    return Measure(value, mcse, value[:, None] + scale[:, None] * (influence - centre[:, None]))


def _median(x: Array) -> Measure:
    """Return the median, with the error that a bootstrap of infinitely many resamples would give.

    A resample's median is the i-th least value with a chance that the beta law gives (Maritz and
    Jarrett). Unlike a formula with the density, this holds for estimates that take few values.
    """
    in_order, counts = np.sort(x), usable(x)  # NaN comes last.
    value, mcse = np.full((2, len(x)), np.nan)
    for count in np.unique(counts[counts > 0]).tolist():
        own, half = in_order[counts == count, :count], (count + 1) / 2
        chances = np.diff(betainc(half, half, np.linspace(0, 1, count + 1)))
        deviations = own - np.vecdot(own, chances)[:, None]
        value[counts == count] = (own[:, (count - 1) // 2] + own[:, count // 2]) / 2
        mcse[counts == count] = np.sqrt(np.vecdot(deviations**2, chances)) if count > 1 else np.nan
    return _with_influence(value, mcse, np.sign(x - value[:, None]))


def _mad(read: Read) -> Measure:
    """Return the median distance from the median. For skewed errors, it moves with that median."""
    median = _median(read("error"))
    deviations = read("error") - median.value[:, None]
    mad = _median(np.abs(deviations))
    is_near = np.abs(np.abs(deviations) - mad.value[:, None]) <= 3 * mad.mcse[:, None]
    imbalance = np.nan_to_num(mean(np.where(is_near, np.sign(deviations), np.nan))[0])
    terms = mad.terms - imbalance[:, None] * (median.terms - median.value[:, None])
    return Measure(mad.value, np.where(usable(terms) > 2, mean(terms)[1], np.nan), terms)


OF_ERRORS: dict[str, Callable[[Read], Measure]] = {
    "bias": lambda read: _of_terms(read("error")),
    "mse": lambda read: _of_terms(read("squared_error")),
    "rmse": lambda read: _root(read("squared_error")),
    "sd": _sd,
    "median_bias": lambda read: _median(read("error")),
    "mad": _mad,
    "relative_bias": _relative_bias,
}
OF_INTERVALS: dict[str, Callable[[Read], Measure]] = {
    "coverage": lambda read: proportion(read("covered")),
    "length": lambda read: _of_terms(read("length")),
}
OF_PAIRS: dict[str, Callable[[Read, Read], Measure]] = {
    "bias_difference": lambda a, b: _of_terms(a("error") - b("error")),
    "mse_difference": lambda a, b: _of_terms(a("squared_error") - b("squared_error")),
    "mse_ratio": lambda a, b: _of_terms(ratio_terms(a("squared_error"), b("squared_error"))),
}
"""Each compares two estimators, on the replicates where both succeeded."""


def ratio_terms(a: Array, b: Array) -> Array:
    """Return r + (a - r b)/mean(b), where both are known: the terms of r = mean(a)/mean(b)."""
    a, b = (np.where(np.isnan(a + b), np.nan, side) for side in (a, b))
    scale = mean(b)[0][..., None]
    scale = np.where(scale == 0, np.nan, scale)
    ratio = mean(a)[0][..., None] / scale
    return np.asarray(ratio + (a - ratio * b) / scale)


def own_measure(function: Plugin, root: Path, read: Read) -> Measure:
    """Return a user's function of each estimator's errors, with a bootstrap error."""
    errors, truths = read("error"), mean(read("hat") - read("error"))[0]
    value, mcse = np.full((2, len(errors)), np.nan)
    influence = np.full(errors.shape, np.nan)
    for row, is_known in enumerate(~np.isnan(errors)):
        if is_known.sum() > 1:
            own, rng = errors[row, is_known], np.random.default_rng(0)
            statistic = partial(_called, function, root, round(float(truths[row]), 12))
            value[row] = statistic(own)
            again = [statistic(rng.choice(own, len(own))) for _ in range(RESAMPLES)]
            mcse[row] = np.std(again, ddof=1)
            influence[row, is_known] = _sensitivity(statistic, own)
    return _with_influence(value, mcse, influence)


def _called(function: Plugin, root: Path, truth: float, errors: Array) -> float:
    """Return the number that a user's measure gives, or NaN if it is not finite."""
    try:
        value = function.call(root, errors=errors.copy(), truth=truth)
        if isinstance(value, dict) and len(value) == 1:  # R's quantile() names its result.
            (value,) = value.values()
        if (number := reals(value, function.name)).size != 1:
            raise ValueError(f"{function.name} returned {value!r:.80}, not one number")
    except FAILURES as error:
        place = function.place(root)
        raise InputError(f"{place}: the summary {function.name} failed. {reason(error)}") from None
    return number.item() if math.isfinite(number.item()) else math.nan


def _sensitivity(statistic: Callable[[Array], float], errors: Array) -> Array:
    """Return the statistic as it would be with √R more copies of each error.

    Up to its scale that is the error's influence, by which two estimators are paired. It is
    interpolated between some quantiles of the errors.
    """
    knots, copies = np.quantile(errors, np.linspace(0, 1, _KNOTS)), math.isqrt(len(errors))
    curve = [statistic(np.append(errors, np.full(copies, knot))) for knot in knots]
    return np.asarray(np.interp(errors, knots, curve))
