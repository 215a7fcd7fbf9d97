"""The ratio or difference of two estimators' measures. On the same data its error is paired."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from copula_mmd.numerics import Array
from copula_mmd.study.design.outlier_laws import SETTINGS
from copula_mmd.study.report.comparison import reduced, skips, with_terms
from copula_mmd.study.report.findings.kinds import Case, flattery, name_of, naming, quotient
from copula_mmd.study.report.labels import ABSENT
from copula_mmd.study.report.rows import (
    TERMS,
    data_axes,
    free_axes,
    groups,
    keep_rows,
    measured,
    own_axes,
    records,
    shares_draws,
)
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.results.summarise import mean, ratio_terms, usable
from copula_mmd.study.results.terms import noise
from copula_mmd.study.spec.reports import FindingSpec
from copula_mmd.study.spec.view import Where


def pairs(
    finding: FindingSpec, tops: pd.DataFrame, rows: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The two sides, row by row. They agree in the cell and in `by`, as far as
    `against` leaves those open."""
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
    """The axes that `against` sets, and those that follow from them."""
    moved, own = set(against), set(own_axes(tops)).intersection(data_axes(rivals))
    if "contamination" in against:
        moved |= set(SETTINGS)
    if against.keys() & {"contamination", "family"}:  # Another law has other params.
        moved |= {x for x in own if any((side[x] == ABSENT).all() for side in (tops, rivals))}
    if against.keys() & {"tau", "theta"}:
        moved |= {"tau", "theta"}
    if against.keys() & {"tau", "theta", *own}:  # A user's family has parameters that follow τ.
        moved |= {x for x in ("tau", "theta", *own) if set(tops[x]).isdisjoint(rivals[x])}
    return moved


def comparisons(
    finding: FindingSpec, tops: pd.DataFrame, bottoms: pd.DataFrame, estimates: Path, words: Wording
) -> Iterator[Case]:
    """A case for each pair of rows, or for what `reduce` leaves of them."""
    if tops.empty:
        return
    against, of_data = finding.against or {}, ("estimand", *data_axes(tops))
    axes = free_axes(tops, [*finding.by, *finding.reduce])
    named = naming(tops, [*finding.by, *axes], finding.where | (finding.of or {}))
    rival_axes = naming(bottoms, free_axes(bottoms, ["estimand", "cell", "estimator"]), against)
    rival_axes += [x for x in against if x in of_data and x not in finding.reduce]
    rivals = [words.describe({x: row[x] for x in rival_axes}) for row in records(bottoms)]

    both = with_terms(measured(pd.concat([tops, bottoms], ignore_index=True), finding.y), estimates)
    tops, bottoms = both[: len(tops)], both[len(tops) :]
    keep = [*finding.by, *axes, "rival"]
    rows = _compared(finding, tops, bottoms).assign(rival=rivals)
    own, other = skips(tops, bottoms), skips(bottoms, tops)
    doubts = {
        tuple(key.values()): flattery(finding.y, any(own[case.index]), any(other[case.index]))
        for key, case in groups(rows, keep)
    }
    for row in records(reduced(rows, finding.reduce, keep)):
        cell = words.describe({axis: row[axis] for axis in axes if axis in of_data})
        names = name_of(row, named, finding, words), row["rival"]
        yield Case(
            row["value"], row["mcse"], cell, "", *names, *doubts[tuple(row[x] for x in keep)]
        )


def _compared(finding: FindingSpec, tops: pd.DataFrame, bottoms: pd.DataFrame) -> pd.DataFrame:
    """`tops` with the value and its error, paired where both sides come from the same draws."""
    unpaired, paired = _WAYS[finding.kind]
    combined = paired(*(np.stack(side[TERMS].tolist()) for side in (tops, bottoms)))
    is_shared = shares_draws(tops)
    is_paired = is_shared | (tops["cell"].to_numpy() == bottoms["cell"].to_numpy())
    # Without a replicate that both sides have, nothing can be paired.
    found = np.where(is_paired & (usable(combined) > 0), mean(combined), unpaired(tops, bottoms))
    rows = tops.drop(columns=TERMS).assign(value=found[0], mcse=found[1])
    return rows.assign(noise=list(noise(combined))) if is_shared else rows


def _difference(top: pd.DataFrame, bottom: pd.DataFrame) -> Array:
    """The difference of independent values, and its error."""
    (a, a_mcse), (b, b_mcse) = (x[["value", "mcse"]].to_numpy(float).T for x in (top, bottom))
    return np.array([a - b, np.hypot(a_mcse, b_mcse)])


_WAYS: dict[str, tuple[Callable[..., Array], Callable[[Array, Array], Array]]] = {
    "ratio": (quotient, ratio_terms),
    "difference": (_difference, np.subtract),
}
