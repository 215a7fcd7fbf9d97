"""The numbers that a finding can be about. Each kind turns rows into one or more cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from copula_mmd.study.figures.labels import ABSENT, describe, measure_title, number, symbol, title
from copula_mmd.study.figures.rows import (
    Key,
    free_axes,
    groups,
    matching,
    measured,
    read_fits,
    records,
    reduced,
)
from copula_mmd.study.findings.spec import Finding

Array = NDArray[np.float64]

_PER_FIT = {"mse": "squared_error", "length": "length", "coverage": "covered"}
_REDRAWS = 1000


@dataclass(frozen=True)
class Case:
    value: float
    mcse: float
    note: str


def quantity(finding: Finding) -> str:
    """What the number is, in words."""
    y = measure_title(finding.y, finding.reduce)
    if finding.per:
        y = f"{y} / {title(finding.per).lower()}"
    x = symbol(finding.x or "")
    return {
        "level": y,
        "ratio": f"{y}, ratio",
        "best": f"{y}: the {x} of its minimum",
        "slope": f"{y}: slope against {x}, log-log",
        "crossing": f"{y}: the {x} where it falls below {number(finding.threshold or 0)}",
    }[finding.kind]


def cases(finding: Finding, rows: pd.DataFrame, estimates: Path) -> Iterator[Case]:
    if finding.kind == "ratio":
        yield from _ratios(finding, rows, estimates)
        return
    rows = measured(rows, finding.y)
    if finding.per:
        value, mcse = _quotient(rows, measured(rows, finding.per))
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


def _quotient(top: pd.DataFrame, bottom: pd.DataFrame) -> Array:
    """The ratio of independent values, and its error by the delta method."""
    (a, a_mcse), (b, b_mcse) = (x[["value", "mcse"]].to_numpy(float).T for x in (top, bottom))
    b = np.where(b == 0, np.nan, b)
    return np.array([a / b, np.hypot(a_mcse, a / b * b_mcse) / abs(b)])


def _ratios(finding: Finding, rows: pd.DataFrame, estimates: Path) -> Iterator[Case]:
    """Each estimator of `of` over each of `against`, in each cell."""
    rows = measured(rows, finding.y)
    tops, bottoms = (matching(rows, where or {}) for where in (finding.of, finding.against))
    if tops.empty or bottoms.empty:
        return
    axes, rival_axes = free_axes(tops, finding.by), free_axes(bottoms, ["cell"])
    for estimand, some in groups(pd.concat([tops, bottoms]), ["estimand"]):
        column = f"{estimand['estimand']}_{_PER_FIT.get(finding.y)}"
        fits = read_fits(estimates, some, column).set_index("replicate")
        terms = {tuple(key.values()): x["value"] for key, x in groups(fits, ["cell", "label"])}
        for i, top in records(matching(tops, estimand)):
            rivals = matching(bottoms[bottoms["cell"] == top["cell"]], estimand)
            for j, bottom in records(rivals[rivals["label"] != top["label"]]):
                if finding.y in _PER_FIT:
                    value, mcse = _paired(*(terms[x["cell"], x["label"]] for x in (top, bottom)))
                else:
                    value, mcse = _quotient(rows.loc[[i]], rows.loc[[j]])[:, 0]
                rival = _named(bottom, rival_axes)
                note = [_named(top, axes), rival and f"against {rival}"]
                yield Case(value, mcse, ", ".join(filter(None, note)))


def _named(row: Key, axes: list[str]) -> str:
    """The row's values on these axes, or its estimator's name where they do not apply to it."""
    return describe({axis: row[axis] for axis in axes}) or (row["estimator"] if axes else "")


def _paired(a: "pd.Series[float]", b: "pd.Series[float]") -> tuple[float, float]:
    """r = mean(a) / mean(b) over the same data sets, whose error is sd(a - r b) / (√R mean(b))."""
    both = a.notna() & b.notna()
    a, b = a[both], b[both]
    if len(a) < 2 or b.mean() == 0:
        return np.nan, np.nan
    ratio = a.mean() / b.mean()
    return ratio, (a - ratio * b).std() / np.sqrt(len(a)) / b.mean()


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
