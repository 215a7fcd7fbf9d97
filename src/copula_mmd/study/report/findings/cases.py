"""Computes the numbers that a claim is about: a case for each cell and estimator that it covers.

A ratio or a difference compares `tops`, the rows of `of`, with `bottoms`, those of `against`, row
by row. On the same data its error is paired.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from copula_mmd.numerics import Array
from copula_mmd.study.design.columns import EVENTS
from copula_mmd.study.design.outlier_laws import KIND_PARAMS
from copula_mmd.study.report.comparing import Z, aim_of, reduced, skipped
from copula_mmd.study.report.findings.curves import of_curve
from copula_mmd.study.report.rows import (
    TERMS,
    Key,
    data_axes,
    free_axes,
    groups,
    keep_rows,
    measured,
    own_axes,
    records,
    shares_draws,
    stacked,
    with_noise,
    with_terms,
)
from copula_mmd.study.report.vocabulary import ABSENT, number
from copula_mmd.study.report.wording import Wording, reductions
from copula_mmd.study.results.summarise import mean, ratio_terms, usable
from copula_mmd.study.results.terms import noise
from copula_mmd.study.spec.reports import FindingSpec
from copula_mmd.study.spec.view import Where

_IN_THE_NAME = ("estimator", "method", "scale", "function", "criterion")


class Case(NamedTuple):
    """One number that a claim is about."""

    value: float
    mcse: float
    cell: str
    """The cell in words, as far as it differs between the cases."""
    remark: str = ""
    estimator: str = ""
    rival: str = ""
    may_be_low: bool = False
    """Whether leaving out the failed fits may have lowered the value."""
    may_be_high: bool = False


def _failure_bias(measure: str, skips: bool, rival_skips: bool = False) -> tuple[bool, bool]:
    """Return `may_be_low` and `may_be_high`: an estimator gains by skipping hard replicates."""
    by_aim = {"min": (skips, rival_skips), "max": (rival_skips, skips)}
    either = skips or rival_skips
    return by_aim.get(str(aim_of(measure)), (either, either))


def _name_axes(rows: pd.DataFrame, free: Sequence[str], conditions: Where) -> list[str]:
    """Return the axes that name these estimators: those that are free, and those that are set."""
    unsaid = ("estimand", *_IN_THE_NAME, *data_axes(rows))
    fixed = (axis for axis in conditions if rows[axis].nunique() == 1)
    return ["estimator", *(x for x in dict.fromkeys([*fixed, *free]) if x not in unsaid)]


def _name_of(row: Key, axes: Sequence[str], finding: FindingSpec, words: Wording) -> str:
    """Return an estimator's name, or none where `reduce` collapses several."""
    if finding.reduce.keys() & set(_IN_THE_NAME):
        return ""
    return words.describe({axis: row[axis] for axis in axes if axis not in finding.reduce})


def quantity(finding: FindingSpec, case: Case, rows: pd.DataFrame, words: Wording) -> str:
    """Return what a case's number is, in words."""
    y = words.measure_title([finding.y], rows)
    own, rival = (f"“{name}”" if name else "each" for name in (case.estimator, case.rival))
    if finding.per:
        y += f" / {words.measure_title([finding.per], rows)}"
    whose = {
        "ratio": f", as the ratio of {own} to {rival}",
        "difference": f", as {own} minus {rival}",
    }.get(finding.kind, "" if f" of {case.estimator} at " in y else f" by {own}")
    y += whose if case.estimator or case.rival else ""
    y = ", ".join([y, *reductions(finding.reduce)])
    x = words.symbol(finding.x or "")
    return {
        "best": f"{y}, is least at {x}",
        "slope": f"{y}: its log-log slope against {x}",
        "crossing": f"{y}, falls below {number(finding.threshold or 0)} at {x}",
    }.get(finding.kind, y)


def cases(finding: FindingSpec, rows: pd.DataFrame, words: Wording) -> Iterator[Case]:
    """Yield a case for each row, or for each curve along x."""
    rows = _never_exact(measured(rows, finding.y))
    if finding.per:
        rows = _divided(with_noise(rows), with_noise(measured(rows, finding.per)))
    if finding.x:
        rows = rows[rows[finding.x] != ABSENT]
    if rows.empty:
        return
    free = free_axes(rows, [*finding.axes, *finding.reduce])
    options = free_axes(rows, [*finding.axes, *finding.reduce, "estimator"])
    named, of_data = _name_axes(rows, [*finding.by, *options], finding.where), data_axes(rows)
    rows = reduced(rows, finding.reduce, [*finding.axes, *free])
    for key, case in groups(with_noise(rows) if finding.x else rows, free):
        (first,), remark = records(case[:1]), ""
        value, mcse, skips = first["value"], first["mcse"], bool(case["failed"].any())
        if finding.x:
            value, mcse, remark = of_curve(finding, case)
        cell = words.describe({x: key[x] for x in key if x in ("estimand", *of_data)})
        low, high = (skips, skips) if finding.x or finding.per else _failure_bias(finding.y, skips)
        yield Case(value, mcse, cell, remark, _name_of(first, named, finding, words), "", low, high)


def _never_exact(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows with an error from Wilson's interval for each share of 0 or 1."""
    is_extreme = rows["measure"].isin(("coverage", *EVENTS)) & rows["value"].isin((0, 1))
    wilson = Z / (rows["replicates"] - rows["failed"] + Z**2)
    return rows.assign(mcse=rows["mcse"].mask(is_extreme, wilson))


def _quotient(top: pd.DataFrame, bottom: pd.DataFrame) -> Array:
    """Return the ratio of independent values, and its error by the delta method."""
    (a, a_mcse), (b, b_mcse) = (x[["value", "mcse"]].to_numpy(float).T for x in (top, bottom))
    b = np.where(b == 0, np.nan, b)
    return np.array([a / b, np.hypot(a_mcse, a / b * b_mcse) / abs(b)])


def _divided(top: pd.DataFrame, bottom: pd.DataFrame) -> pd.DataFrame:
    """Divide one measure by another of the same rows."""
    value, mcse = _quotient(top, bottom)
    if "noise" not in top or top.empty:
        return top.assign(value=value, mcse=mcse)
    a, b = stacked(top, "noise"), stacked(bottom, "noise")
    scale = bottom["value"].where(bottom["value"] != 0).to_numpy(float)
    own = (a - value[:, None] * b) / scale[:, None]
    return top.assign(value=value, mcse=np.linalg.norm(own, axis=1), noise=list(own))


def pairs(
    finding: FindingSpec, tops: pd.DataFrame, rows: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows to compare: each of `tops` once for each rival, and those rivals.

    A pair agrees in the cell and in `by`, unless `against` says otherwise.
    """
    against = finding.against or {}
    rivals = keep_rows(rows, against)
    moved = _moved(against, tops, rivals)
    shared = [axis for axis in ("estimand", *data_axes(rows)) if axis not in moved]
    both = tops[shared].reset_index(names="top")
    both = both.merge(rivals[shared].reset_index(names="bottom"))
    both = both[both["top"] != both["bottom"]]
    for axis in set(finding.by) - {*moved, *shared, "estimator", "method"}:
        own, rival = (rows.loc[both[side], axis].to_numpy() for side in ("top", "bottom"))
        both = both[(rival == own) | (rival == ABSENT)]
    return rows.loc[both["top"]], rows.loc[both["bottom"]]


def _moved(against: Where, tops: pd.DataFrame, rivals: pd.DataFrame) -> set[str]:
    """Return the axes that `against` sets, and those that follow from them."""
    moved, own = set(against), set(own_axes(tops)).intersection(data_axes(rivals))
    if "contamination" in against:
        moved |= set(KIND_PARAMS)
    if against.keys() & {"contamination", "family"}:  # Another law has other params.
        moved |= {x for x in own if any((side[x] == ABSENT).all() for side in (tops, rivals))}
    if against.keys() & {"tau", "theta"}:
        moved |= {"tau", "theta"}
    if against.keys() & {"tau", "theta", *own}:  # A user's family has parameters that follow τ.
        moved |= {x for x in ("tau", "theta", *own) if set(tops[x]).isdisjoint(rivals[x])}
    return moved


def compared_cases(
    finding: FindingSpec, tops: pd.DataFrame, bottoms: pd.DataFrame, estimates: Path, words: Wording
) -> Iterator[Case]:
    """Yield a case for each pair of rows, or for what `reduce` leaves of the pairs."""
    if tops.empty:
        return
    against, of_data = finding.against or {}, ("estimand", *data_axes(tops))
    axes = free_axes(tops, [*finding.by, *finding.reduce])
    named = _name_axes(tops, [*finding.by, *axes], finding.where | (finding.of or {}))
    options = free_axes(bottoms, ["estimand", "cell", "estimator"])
    rival_axes = _name_axes(bottoms, options, against)
    rival_axes += [x for x in against if x in of_data and x not in finding.reduce]
    rivals = [words.describe({x: row[x] for x in rival_axes}) for row in records(bottoms)]

    both = with_terms(measured(pd.concat([tops, bottoms], ignore_index=True), finding.y), estimates)
    tops, bottoms = both[: len(tops)], both[len(tops) :]
    keep = [*finding.by, *axes, "rival"]
    rows = _compared(finding, tops, bottoms).assign(rival=rivals)
    own, other = skipped(tops, bottoms)
    biases = {
        tuple(key.values()): _failure_bias(finding.y, any(own[case.index]), any(other[case.index]))
        for key, case in groups(rows[keep], keep)
    }
    for row in records(reduced(rows, finding.reduce, keep)):
        cell = words.describe({axis: row[axis] for axis in axes if axis in of_data})
        names = _name_of(row, named, finding, words), row["rival"]
        low, high = biases[tuple(row[x] for x in keep)]
        yield Case(row["value"], row["mcse"], cell, "", *names, low, high)


def _compared(finding: FindingSpec, tops: pd.DataFrame, bottoms: pd.DataFrame) -> pd.DataFrame:
    """Return `tops` with the ratio or the difference as their `value`, and its `mcse`."""
    if finding.kind == "ratio":
        combined, unpaired = ratio_terms(stacked(tops), stacked(bottoms)), _quotient(tops, bottoms)
    else:
        (a, a_mcse), (b, b_mcse) = (x[["value", "mcse"]].to_numpy(float).T for x in (tops, bottoms))
        combined = stacked(tops) - stacked(bottoms)
        unpaired = np.array([a - b, np.hypot(a_mcse, b_mcse)])
    is_shared = shares_draws(tops)
    is_paired = is_shared | (tops["cell"].to_numpy() == bottoms["cell"].to_numpy())
    # Without a replicate that both sides have, nothing can be paired.
    value, mcse = np.where(is_paired & (usable(combined) > 0), mean(combined), unpaired)
    rows = tops.drop(columns=TERMS).assign(value=value, mcse=mcse)
    return rows.assign(noise=list(noise(combined))) if is_shared else rows
