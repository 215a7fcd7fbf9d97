"""The numbers that a finding can be about. Each kind turns rows into one or more cases."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from copula_mmd.numerics import Array
from copula_mmd.study.design.columns import EVENTS
from copula_mmd.study.report.comparison import aim_of, reduced
from copula_mmd.study.report.conventions import Z
from copula_mmd.study.report.labels import ABSENT, number, reductions
from copula_mmd.study.report.rows import (
    Key,
    data_axes,
    free_axes,
    groups,
    measured,
    records,
    with_noise,
)
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.spec.reports import FindingSpec
from copula_mmd.study.spec.view import Where

_REDRAWS = 1000
_IN_THE_NAME = ("estimator", "method", "scale", "function", "criterion")


@dataclass(frozen=True)
class Case:
    value: float
    mcse: float
    cell: str
    """In words, as far as it differs between the cases."""
    remark: str = ""
    estimator: str = ""
    rival: str = ""
    may_be_low: bool = False
    """Whether leaving out the failed fits may have lowered the value."""
    may_be_high: bool = False


def flattery(measure: str, skips: bool, rival_skips: bool = False) -> tuple[bool, bool]:
    """Return `may_be_low` and `may_be_high`: an estimator gains by skipping hard replicates."""
    by_aim = {"min": (skips, rival_skips), "max": (rival_skips, skips)}
    either = skips or rival_skips
    return by_aim.get(str(aim_of(measure)), (either, either))


def naming(rows: pd.DataFrame, free: Sequence[str], conditions: Where) -> list[str]:
    """Return the axes that name these estimators: those that are free, and those that are set."""
    unsaid = ("estimand", *_IN_THE_NAME, *data_axes(rows))
    fixed = (axis for axis in conditions if rows[axis].nunique() == 1)
    return ["estimator", *(x for x in dict.fromkeys([*fixed, *free]) if x not in unsaid)]


def name_of(row: Key, axes: Sequence[str], finding: FindingSpec, words: Wording) -> str:
    """Return an estimator's name, or none where `reduce` collapses several."""
    if finding.reduce.keys() & set(_IN_THE_NAME):
        return ""
    return words.describe({axis: row[axis] for axis in axes if axis not in finding.reduce})


def quantity(finding: FindingSpec, case: Case, words: Wording) -> str:
    """Return what a case's number is, in words."""
    y = words.measure_title([finding.y], {})
    own, rival = (f"“{name}”" if name else "each" for name in (case.estimator, case.rival))
    if finding.per:
        y += f" / {words.measure_title([finding.per], {})}"
    whose = {
        "ratio": f", as the ratio of {own} to {rival}",
        "difference": f", as {own} minus {rival}",
    }.get(finding.kind, "" if f" of {case.estimator} at " in y else f" by {own}")
    y = ", ".join(
        [y + (whose if case.estimator or case.rival else ""), *reductions(finding.reduce)]
    )
    x = words.symbol(finding.x or "")
    return {
        "best": f"{y}, is least at {x}",
        "slope": f"{y}: its log-log slope against {x}",
        "crossing": f"{y}, falls below {number(finding.threshold or 0)} at {x}",
    }.get(finding.kind, y)


def cases(finding: FindingSpec, rows: pd.DataFrame, words: Wording) -> Iterator[Case]:
    """A case for each row, or for each curve along x."""
    rows = _never_exact(measured(rows, finding.y))
    if finding.per:
        rows = _divided(with_noise(rows), with_noise(measured(rows, finding.per)))
    if finding.x:
        rows = rows[rows[finding.x] != ABSENT]
    if rows.empty:
        return
    free = free_axes(rows, [*finding.axes, *finding.reduce])
    options = free_axes(rows, [*finding.axes, *finding.reduce, "estimator"])
    named, of_data = naming(rows, [*finding.by, *options], finding.where), data_axes(rows)
    rows = reduced(rows, finding.reduce, [*finding.axes, *free])
    for key, case in groups(with_noise(rows) if finding.x else rows, free):
        (first,), remark = records(case[:1]), ""
        value, mcse, skips = first["value"], first["mcse"], bool(case["failed"].any())
        if finding.x:
            case = case.sort_values(finding.x)
            x, y = (case[column].to_numpy(float) for column in (finding.x, "value"))
            value, mcse, remark = _ALONG[finding.kind](finding, x, y, _covariance(case))
        cell = words.describe({x: key[x] for x in key if x in ("estimand", *of_data)})
        low, high = (skips, skips) if finding.x or finding.per else flattery(finding.y, skips)
        yield Case(value, mcse, cell, remark, name_of(first, named, finding, words), "", low, high)


def _never_exact(rows: pd.DataFrame) -> pd.DataFrame:
    """Give a share of 0 or 1, whose error is 0, the error that spans its Wilson interval."""
    is_extreme = rows["measure"].isin(("coverage", *EVENTS)) & rows["value"].isin((0, 1))
    wilson = Z / (rows["replicates"] - rows["failed"] + Z**2)
    return rows.assign(mcse=rows["mcse"].mask(is_extreme, wilson))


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


def _best(finding: FindingSpec, x: Array, y: Array, covariance: Array) -> tuple[float, float, str]:
    """Its error is the spread of the best x over the curves that other seeds might have given."""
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


def _slope(finding: FindingSpec, x: Array, y: Array, covariance: Array) -> tuple[float, float, str]:
    """Weighted least squares, with var(log y) = (mcse / y)²."""
    x, y, covariance = _only((x > 0) & (y > 0) & (covariance.diagonal() > 0), x, y, covariance)
    if len(np.unique(x)) < 2:
        return np.nan, np.nan, ""
    weights = y**2 / covariance.diagonal()
    centred = np.log(x) - np.average(np.log(x), weights=weights)
    shares = weights * centred / (weights @ centred**2)
    gradient = shares / y
    return shares @ np.log(y), _spread(gradient, covariance), ""


def _crossing(
    finding: FindingSpec, x: Array, y: Array, covariance: Array
) -> tuple[float, float, str]:
    """Interpolated on logarithmic scales, between the points on either side."""
    assert finding.threshold is not None
    x, y, covariance = _only((x > 0) & (y > 0), x, y, covariance)
    below = np.flatnonzero(y < finding.threshold)
    if not len(below) or below[0] == 0:
        return np.nan, np.nan, "There is no crossing within the grid."
    pair = slice(below[0] - 1, below[0] + 1)
    (high, low), step = np.log(y[pair] / finding.threshold), np.diff(np.log(x[pair])).item()
    crossing = x[pair][0] * np.exp(step * high / (high - low))
    gradient = crossing * step * np.array([-low, high]) / (high - low) ** 2
    return crossing, _spread(gradient / y[pair], covariance[pair, pair]), ""


def _spread(gradient: Array, covariance: Array) -> float:
    """The error of a function of the points, by the delta method."""
    return float(np.sqrt(np.maximum(gradient @ covariance @ gradient, 0)))


_ALONG: dict[str, Callable[[FindingSpec, Array, Array, Array], tuple[float, float, str]]] = {
    "best": _best,
    "slope": _slope,
    "crossing": _crossing,
}
