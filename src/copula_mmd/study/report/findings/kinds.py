"""The numbers that a finding can be about. Each kind turns rows into one or more cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from copula_mmd.numerics import Array
from copula_mmd.study.report.labels import (
    ABSENT,
    describe,
    measure_title,
    number,
    reductions,
    symbol,
    title,
)
from copula_mmd.study.report.rows import free_axes, groups, measured, reduced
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
        value, mcse = quotient(rows, measured(rows, finding.per))
        rows = rows.assign(value=value, mcse=mcse)
    if finding.x:
        rows = rows[rows[finding.x] != ABSENT]
    free = free_axes(rows, [*finding.axes, *finding.reduce])
    for key, case in groups(reduced(rows, finding.reduce, [*finding.axes, *free]), free):
        if finding.x:
            case = case.sort_values(finding.x)
            curve = (case[column].to_numpy(float) for column in (finding.x, "value", "mcse"))
            value, mcse, remark = _ALONG[finding.kind](finding, *curve)
            yield Case(value, mcse, "; ".join(filter(None, [describe(key), remark])))
        elif len(case):
            yield Case(case["value"].item(), case["mcse"].item(), describe(key))


def quotient(top: pd.DataFrame, bottom: pd.DataFrame) -> Array:
    """The ratio of independent values, and its error by the delta method."""
    (a, a_mcse), (b, b_mcse) = (x[["value", "mcse"]].to_numpy(float).T for x in (top, bottom))
    b = np.where(b == 0, np.nan, b)
    return np.array([a / b, np.hypot(a_mcse, a / b * b_mcse) / abs(b)])


def _redrawn(y: Array, mcse: Array) -> Array:
    """The curve as other seeds might have given it, (redraws, points). The points are drawn
    independently, which overstates the error where they share their data."""
    return y + mcse * np.random.default_rng(0).standard_normal((_REDRAWS, len(y)))


def _best(finding: Finding, x: Array, y: Array, mcse: Array) -> tuple[float, float, str]:
    known = np.isfinite(y + mcse)
    x, y, mcse = x[known], y[known], mcse[known]
    if len(x) < 2:
        return np.nan, np.nan, ""
    best = y.argmin()
    close = x[y - y[best] <= 2 * np.hypot(mcse, mcse[best])]
    remark = f"minimum {number(y[best], 2)}"
    if len(close) > 1:
        remark += f", as good within error from {number(close[0])} to {number(close[-1])}"
    return x[best], x[_redrawn(y, mcse).argmin(axis=1)].std(), remark


def _slope(finding: Finding, x: Array, y: Array, mcse: Array) -> tuple[float, float, str]:
    """Weighted least squares, with var(log y) = (mcse / y)²."""
    known = (x > 0) & (y > 0) & (mcse > 0)
    if known.sum() < 2:
        return np.nan, np.nan, ""
    x, y, mcse = x[known], y[known], mcse[known]
    (slope, _), covariance = np.polyfit(np.log(x), np.log(y), 1, w=y / mcse, cov="unscaled")
    return slope, np.sqrt(covariance[0, 0]), ""


def _crossing(finding: Finding, x: Array, y: Array, mcse: Array) -> tuple[float, float, str]:
    """Interpolated on logarithmic scales, between the points on either side."""
    assert finding.threshold is not None
    known = (x > 0) & (y > 0)
    x, y, mcse = x[known], y[known], mcse[known]
    below = np.flatnonzero(y < finding.threshold)
    if not len(below) or below[0] == 0:
        return np.nan, np.nan, "no crossing within the grid"
    pair = slice(below[0] - 1, below[0] + 1)
    (high, low), step = np.log(y[pair] / finding.threshold), np.diff(np.log(x[pair])).item()
    crossing = x[pair][0] * np.exp(step * high / (high - low))
    gradient = crossing * step * np.array([-low, high]) / (high - low) ** 2
    return crossing, float(np.linalg.norm(gradient * mcse[pair] / y[pair])), ""


_ALONG: dict[str, Callable[[Finding, Array, Array, Array], tuple[float, float, str]]] = {
    "best": _best,
    "slope": _slope,
    "crossing": _crossing,
}
