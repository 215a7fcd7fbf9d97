"""A number that describes a measure along an axis: its best x, its slope or its crossing."""

import numpy as np
import pandas as pd

from copula_mmd.numerics import Array
from copula_mmd.study.report.rows import stacked
from copula_mmd.study.report.vocabulary import number
from copula_mmd.study.spec.reports import FindingSpec

Found = tuple[float, float, str]
"""A number, its Monte Carlo standard error and a remark."""

_REDRAWS = 1000


def of_curve(finding: FindingSpec, rows: pd.DataFrame) -> Found:
    """Return the finding's number for the `measured` rows of one curve along its x."""
    assert finding.x is not None
    rows = rows.sort_values(finding.x)
    x, y = rows[finding.x].to_numpy(float), rows["value"].to_numpy(float)
    if "noise" in rows:
        covariance = stacked(rows, "noise") @ stacked(rows, "noise").T
    else:  # The points count as independent, which overstates the error of a sweep of estimators.
        covariance = np.diag(rows["mcse"].to_numpy(float) ** 2)
    if finding.threshold is not None:
        return _crossing(x, y, covariance, finding.threshold)
    return _best(x, y, covariance) if finding.kind == "best" else _slope(x, y, covariance)


def _only(known: Array, x: Array, y: Array, covariance: Array) -> tuple[Array, Array, Array]:
    return x[known], y[known], covariance[np.ix_(known, known)]


def _best(x: Array, y: Array, covariance: Array) -> Found:
    """Return the x of the least y. Its error is its spread over redrawn curves."""
    x, y, covariance = _only(np.isfinite(y + covariance.diagonal()), x, y, covariance)
    if len(x) < 2:
        return np.nan, np.nan, ""
    best = y.argmin()
    gap_variance = covariance.diagonal() + covariance[best, best] - 2 * covariance[best]
    close = x[y - y[best] <= 2 * np.sqrt(gap_variance.clip(0))]
    remark = f"The least value is {number(y[best], 2)}"
    if len(close) > 1:
        remark += f", and {number(close[0])} to {number(close[-1])} do as well within error"
    rng = np.random.default_rng(0)
    redrawn = rng.multivariate_normal(y, covariance, _REDRAWS, check_valid="ignore", method="eigh")
    return x[best], x[redrawn.argmin(axis=1)].std(), f"{remark}."


def _slope(x: Array, y: Array, covariance: Array) -> Found:
    """Return the log-log slope, by weighted least squares with var(log y) = (mcse / y)²."""
    x, y, covariance = _only((x > 0) & (y > 0) & (covariance.diagonal() > 0), x, y, covariance)
    if len(np.unique(x)) < 2:
        return np.nan, np.nan, ""
    weights = y**2 / covariance.diagonal()
    centred = np.log(x) - np.average(np.log(x), weights=weights)
    shares = weights * centred / (weights @ centred**2)
    gradient = shares / y
    return shares @ np.log(y), _spread(gradient, covariance), ""


def _crossing(x: Array, y: Array, covariance: Array, threshold: float) -> Found:
    """Return the x at which y first falls below the threshold, by log-log interpolation."""
    x, y, covariance = _only((x > 0) & (y > 0), x, y, covariance)
    below = np.flatnonzero(y < threshold)
    if not len(below) or below[0] == 0:
        return np.nan, np.nan, "There is no crossing within the grid."
    pair = slice(below[0] - 1, below[0] + 1)
    (high, low), step = np.log(y[pair] / threshold), np.diff(np.log(x[pair])).item()
    crossing = x[pair][0] * np.exp(step * high / (high - low))
    gradient = crossing * step * np.array([-low, high]) / (high - low) ** 2
    return crossing, _spread(gradient / y[pair], covariance[pair, pair]), ""


def _spread(gradient: Array, covariance: Array) -> float:
    """Return the error of a function of the points, by the delta method."""
    return float(np.sqrt(np.maximum(gradient @ covariance @ gradient, 0)))
