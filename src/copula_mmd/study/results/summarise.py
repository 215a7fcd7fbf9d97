"""Performance measures and their Monte Carlo standard errors.

Per-fit values have shape (estimators, replicates), with NaN where a fit failed.
"""

from collections.abc import Mapping

import numpy as np

from copula_mmd.numerics import Array
from copula_mmd.study.design import columns

WithError = tuple[Array, Array]
"""A measure for each estimator, and its Monte Carlo standard error."""


def _ratio(numerator: Array, denominator: Array) -> Array:
    """NaN where the denominator is not positive."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.nan))


def usable(x: Array) -> Array:
    return np.asarray(np.count_nonzero(~np.isnan(x), axis=-1))


def mean(x: Array) -> WithError:
    """The mean over the R usable replicates, and sd/√R.

    >>> mean(np.array([[1.0, 3.0, np.nan]]))
    (array([2.]), array([1.]))
    """
    count = usable(x)
    centre = _ratio(np.nansum(x, axis=-1), count)
    squares = np.nansum((x - centre[..., None]) ** 2, axis=-1)
    return centre, np.sqrt(_ratio(squares, count * (count - 1.0)))


def proportion(x: Array) -> WithError:
    """The share p, and √(p(1 - p)/R)."""
    p, _ = mean(x)
    return p, np.sqrt(_ratio(p * (1 - p), usable(x)))


def root(square: WithError) -> WithError:
    """The square root, by the delta method."""
    value, mcse = np.sqrt(np.maximum(square[0], 0)), square[1]
    return value, np.where(mcse == 0, 0, _ratio(mcse, 2 * value))


def centred_squares(error: Array, squared: Array) -> Array:
    """(e - bias)² R/(R - 1), in a form that also holds when e and e² are means over pairs."""
    bias, count = mean(error)[0][:, None], usable(error)[:, None]
    return np.asarray((squared - bias * (2 * error - bias)) * _ratio(count, count - 1))


def performance(fits: Mapping[str, Array], estimand: str) -> dict[str, WithError]:
    error, squared = fits[f"{estimand}_error"], fits[f"{estimand}_squared_error"]
    bias, mse, variance = mean(error), mean(squared), mean(centred_squares(error, squared))
    found = {"bias": bias, "mse": mse, "rmse": root(mse), "sd": root(variance)}
    if f"{estimand}_covered" in fits:
        found["coverage"] = proportion(fits[f"{estimand}_covered"])
        found["length"] = mean(fits[f"{estimand}_length"])
    for name in columns.AVERAGED:
        if estimand == "tau" and name in fits:
            found[name] = (proportion if name in columns.EVENTS else mean)(fits[name])
    return found


def ratio_terms(a: Array, b: Array) -> Array:
    """r + (a - r b)/mean(b), where both are known. Their mean is r = mean(a)/mean(b), and its error
    is that of the ratio, by the delta method."""
    a, b = (np.where(np.isnan(a + b), np.nan, side) for side in (a, b))
    scale = mean(b)[0][..., None]
    scale = np.where(scale == 0, np.nan, scale)
    ratio = mean(a)[0][..., None] / scale
    return np.asarray(ratio + (a - ratio * b) / scale)


def paired(
    fits: Mapping[str, Array], estimand: str, first: Array, second: Array
) -> tuple[Array, dict[str, WithError]]:
    """Compare estimators `first` with `second` on the replicates where both succeeded."""
    error, squared = fits[f"{estimand}_error"], fits[f"{estimand}_squared_error"]
    difference = error[first] - error[second]
    a, b = squared[first], squared[second]
    return usable(difference), {
        "bias_difference": mean(difference),
        "mse_difference": mean(a - b),
        "mse_ratio": mean(ratio_terms(a, b)),
    }
