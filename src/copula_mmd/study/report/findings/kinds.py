"""The numbers that a finding can be about. Each kind turns rows into one or more cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from copula_mmd.numerics import Array
from copula_mmd.study.report.comparison import reduced
from copula_mmd.study.report.labels import (
    ABSENT,
    describe,
    measure_title,
    number,
    reductions,
    symbol,
    title,
)
from copula_mmd.study.report.rows import free_axes, groups, measured, with_noise
from copula_mmd.study.spec.finding import Finding

_REDRAWS = 1000


@dataclass(frozen=True)
class Case:
    value: float
    mcse: float
    note: str


def quantity(finding: Finding) -> str:
    """What the number is, in words."""
    y = measure_title([finding.y], finding.reduce)
    if finding.per:
        y = f"{y} / {title(finding.per)}"
    x = symbol(finding.x or "")
    compared = ", ".join([finding.kind, *reductions(finding.reduce)])
    return {
        "level": y,
        "ratio": f"{title(finding.y)}, {compared}",
        "difference": f"{title(finding.y)}, {compared}",
        "best": f"{y}: the {x} of its minimum",
        "slope": f"{y}: slope against {x}, log-log",
        "crossing": f"{y}: the {x} where it falls below {number(finding.threshold or 0)}",
    }[finding.kind]


def cases(finding: Finding, rows: pd.DataFrame) -> Iterator[Case]:
    """A case for each row, or for each curve along x."""
    rows = measured(rows, finding.y)
    if finding.per:
        rows = _divided(with_noise(rows), with_noise(measured(rows, finding.per)))
    if finding.x:
        rows = rows[rows[finding.x] != ABSENT]
    free = free_axes(rows, [*finding.axes, *finding.reduce])
    rows = reduced(rows, finding.reduce, [*finding.axes, *free])
    for key, case in groups(with_noise(rows) if finding.x else rows, free):
        if finding.x:
            case = case.sort_values(finding.x)
            x, y = (case[column].to_numpy(float) for column in (finding.x, "value"))
            value, mcse, remark = _ALONG[finding.kind](finding, x, y, _covariance(case))
            yield Case(value, mcse, "; ".join(filter(None, [describe(key), remark])))
        elif len(case):
            yield Case(case["value"].item(), case["mcse"].item(), describe(key))


def quotient(top: pd.DataFrame, bottom: pd.DataFrame) -> Array:
    """The ratio of independent values, and its error by the delta method."""
    (a, a_mcse), (b, b_mcse) = (x[["value", "mcse"]].to_numpy(float).T for x in (top, bottom))
    b = np.where(b == 0, np.nan, b)
    return np.array([a / b, np.hypot(a_mcse, a / b * b_mcse) / abs(b)])


def _divided(top: pd.DataFrame, bottom: pd.DataFrame) -> pd.DataFrame:
    value, mcse = quotient(top, bottom)
    if "noise" not in top or top.empty:
        return top.assign(value=value, mcse=mcse)
    a, b = (np.stack(side["noise"].tolist()) for side in (top, bottom))
    scale = bottom["value"].where(bottom["value"] != 0).to_numpy(float)
    own = (a - value[:, None] * b) / scale[:, None]
    return top.assign(value=value, mcse=np.linalg.norm(own, axis=1), noise=list(own))


def _covariance(curve: pd.DataFrame) -> Array:
    """Of a curve's points. Without `share_draws` they count as independent, which overstates the
    error of a sweep of estimators."""
    if "noise" not in curve:
        return np.diag(curve["mcse"].to_numpy(float) ** 2)
    own = np.stack(curve["noise"].tolist())
    return np.asarray(own @ own.T)


def _only(known: Array, x: Array, y: Array, covariance: Array) -> tuple[Array, Array, Array]:
    return x[known], y[known], covariance[np.ix_(known, known)]


def _best(finding: Finding, x: Array, y: Array, covariance: Array) -> tuple[float, float, str]:
    """Its error is the spread of the best x over the curves that other seeds might have given."""
    x, y, covariance = _only(np.isfinite(y + covariance.diagonal()), x, y, covariance)
    if len(x) < 2:
        return np.nan, np.nan, ""
    best = y.argmin()
    gap_variance = covariance.diagonal() + covariance[best, best] - 2 * covariance[best]
    close = x[y - y[best] <= 2 * np.sqrt(gap_variance.clip(0))]
    remark = f"minimum {number(y[best], 2)}"
    if len(close) > 1:
        remark += f", as good within error from {number(close[0])} to {number(close[-1])}"
    rng = np.random.default_rng(0)
    redrawn = rng.multivariate_normal(y, covariance, _REDRAWS, check_valid="ignore", method="eigh")
    return x[best], x[redrawn.argmin(axis=1)].std(), remark


def _slope(finding: Finding, x: Array, y: Array, covariance: Array) -> tuple[float, float, str]:
    """Weighted least squares, with var(log y) = (mcse / y)²."""
    x, y, covariance = _only((x > 0) & (y > 0) & (covariance.diagonal() > 0), x, y, covariance)
    if len(np.unique(x)) < 2:
        return np.nan, np.nan, ""
    weights = y**2 / covariance.diagonal()
    centred = np.log(x) - np.average(np.log(x), weights=weights)
    shares = weights * centred / (weights @ centred**2)
    gradient = shares / y
    return shares @ np.log(y), _spread(gradient, covariance), ""


def _crossing(finding: Finding, x: Array, y: Array, covariance: Array) -> tuple[float, float, str]:
    """Interpolated on logarithmic scales, between the points on either side."""
    assert finding.threshold is not None
    x, y, covariance = _only((x > 0) & (y > 0), x, y, covariance)
    below = np.flatnonzero(y < finding.threshold)
    if not len(below) or below[0] == 0:
        return np.nan, np.nan, "no crossing within the grid"
    pair = slice(below[0] - 1, below[0] + 1)
    (high, low), step = np.log(y[pair] / finding.threshold), np.diff(np.log(x[pair])).item()
    crossing = x[pair][0] * np.exp(step * high / (high - low))
    gradient = crossing * step * np.array([-low, high]) / (high - low) ** 2
    return crossing, _spread(gradient / y[pair], covariance[pair, pair]), ""


def _spread(gradient: Array, covariance: Array) -> float:
    """The error of a function of the points, by the delta method."""
    return float(np.sqrt(np.maximum(gradient @ covariance @ gradient, 0)))


_ALONG: dict[str, Callable[[Finding, Array, Array, Array], tuple[float, float, str]]] = {
    "best": _best,
    "slope": _slope,
    "crossing": _crossing,
}
