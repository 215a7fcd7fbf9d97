"""The ratio or difference of two estimators' measures. On the same data its error is paired."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from copula_mmd.numerics import Array
from copula_mmd.study.design.blunders import SETTINGS
from copula_mmd.study.report.findings.kinds import Case, quotient
from copula_mmd.study.report.labels import ABSENT, describe
from copula_mmd.study.report.rows import (
    free_axes,
    groups,
    keep_rows,
    measured,
    read_fits,
    records,
    reduced,
)
from copula_mmd.study.results.summarise import WithError, mean, paired_ratio
from copula_mmd.study.spec.finding import Finding
from copula_mmd.study.spec.view import DATA_AXES

_PER_FIT = {
    "mse": "{estimand}_squared_error",
    "length": "{estimand}_length",
    "coverage": "{estimand}_covered",
    "correct": "correct",
}
"""The measures that are means of a per-fit column."""


def pairs(
    finding: Finding, tops: pd.DataFrame, rows: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The two sides, row by row. They agree in the cell and in `by`, as far as
    `against` leaves those open."""
    against = finding.against or {}
    moved = {*against, *(("tau", "theta") if against.keys() & {"tau", "theta"} else ())}
    if "contamination" in against:
        moved |= set(SETTINGS)
    shared = [axis for axis in ("estimand", *DATA_AXES) if axis not in moved]
    both = tops[shared].reset_index(names="top")
    both = both.merge(keep_rows(rows, against)[shared].reset_index(names="bottom"))
    both = both[both["top"] != both["bottom"]]
    for axis in set(finding.by) - {*moved, *shared, "estimator", "method"}:
        own, rival = (rows.loc[both[side], axis].to_numpy() for side in ("top", "bottom"))
        both = both[(rival == own) | (rival == ABSENT)]
    return rows.loc[both["top"]], rows.loc[both["bottom"]]


def comparisons(
    finding: Finding, tops: pd.DataFrame, bottoms: pd.DataFrame, estimates: Path
) -> Iterator[Case]:
    """A case for each pair of rows, or for what `reduce` leaves of them."""
    tops, bottoms = measured(tops, finding.y), measured(bottoms, finding.y)
    value, mcse = _compared(finding, tops, bottoms, estimates)
    rival_axes = ["estimator"] if bottoms["estimator"].nunique() > 1 else []
    rival_axes += free_axes(bottoms, ["estimand", "cell", "estimator"])
    rivals = [describe({axis: row[axis] for axis in rival_axes}) for row in records(bottoms)]
    axes = free_axes(tops, [*finding.by, *finding.reduce])
    rows = tops.assign(value=value, mcse=mcse, rival=rivals)
    for row in records(reduced(rows, finding.reduce, [*finding.by, *axes, "rival"])):
        own = describe({axis: row[axis] for axis in axes})
        against = row["rival"] and f"against {row['rival']}"
        yield Case(row["value"], row["mcse"], ", ".join(filter(None, [own, against])))


def _compared(
    finding: Finding, tops: pd.DataFrame, bottoms: pd.DataFrame, estimates: Path
) -> Array:
    """The value and its error (2, rows): paired where both sides saw the same data."""
    unpaired, paired = _WAYS[finding.kind]
    found = unpaired(tops, bottoms)
    terms = _terms(finding.y, pd.concat([tops, bottoms]), estimates)
    for i, (top, bottom) in enumerate(zip(records(tops), records(bottoms), strict=True)):
        a, b = (terms.get((x["estimand"], x["cell"], x["label"])) for x in (top, bottom))
        if top["cell"] == bottom["cell"] and a is not None and b is not None:
            found[:, i] = paired(*(side.to_numpy(float) for side in a.align(b)))
    return found


def _terms(
    measure: str, rows: pd.DataFrame, estimates: Path
) -> dict[tuple[str, str, str], "pd.Series[float]"]:
    """Each row's per-fit values, indexed by replicate."""
    terms = {}
    for key, some in groups(rows, ["estimand"]) if measure in _PER_FIT else ():
        fits = read_fits(estimates, some, _PER_FIT[measure].format(**key))
        for fit, own in groups(fits.set_index("replicate"), ["cell", "label"]):
            terms[key["estimand"], fit["cell"], fit["label"]] = own["value"]
    return terms


def _difference(top: pd.DataFrame, bottom: pd.DataFrame) -> Array:
    """The difference of independent values, and its error."""
    (a, a_mcse), (b, b_mcse) = (x[["value", "mcse"]].to_numpy(float).T for x in (top, bottom))
    return np.array([a - b, np.hypot(a_mcse, b_mcse)])


def _paired_difference(a: Array, b: Array) -> WithError:
    return mean(a - b)


_WAYS = {"ratio": (quotient, paired_ratio), "difference": (_difference, _paired_difference)}
