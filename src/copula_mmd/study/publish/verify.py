"""Compares a fresh summary with the published one, cell by cell."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from copula_mmd.study.publish.tolerance import numbers, tolerances

KEY = ["scenario", "cell", "estimator", "estimand"]


@dataclass(frozen=True)
class Verification:
    compared: dict[str, int]
    """The number of published rows in each scenario that both summaries have."""
    differences: list[str]
    not_run: list[str]
    not_published: list[str]


def compare(fresh: pd.DataFrame, published: pd.DataFrame) -> Verification:
    ours, theirs = (set(rows["scenario"]) for rows in (fresh, published))
    compared: dict[str, int] = {}
    differences: list[str] = []
    for scenario in sorted(ours & theirs):
        new, old = (
            rows[rows["scenario"] == scenario].set_index(KEY) for rows in (fresh, published)
        )
        compared[scenario] = len(old)
        differences += _differences(scenario, new, old)
    return Verification(compared, differences, sorted(theirs - ours), sorted(ours - theirs))


def _differences(scenario: str, new: pd.DataFrame, old: pd.DataFrame) -> Iterator[str]:
    now, then = new["replicates"].max(), old["replicates"].max()
    if now != then:
        yield f"{scenario}: {now:,} replicates, published {then:,}"
        return
    yield from (f"{' | '.join(key)}: not in this run" for key in old.index.difference(new.index))
    # A later release may give an estimator a further estimand, which contradicts nothing.
    known = {key[:-1] for key in old.index}
    added = (key for key in new.index if key[:-1] not in known)
    yield from (f"{' | '.join(key)}: not published" for key in added)
    allowed = tolerances(old)
    shared = old.index.isin(new.index)
    new = new.reindex(old.index)

    found: dict[int, list[str]] = {}
    for column, tolerance in allowed.items():
        a, b = (numbers(rows, column) for rows in (new, old))
        with np.errstate(invalid="ignore"):  # ∞ − ∞
            same = (a == b) | (np.abs(a - b) <= tolerance) | (np.isnan(a) & np.isnan(b))
        for row in np.flatnonzero(shared & ~same & np.isfinite(tolerance)).tolist():
            found.setdefault(row, []).append(f"{column} {a[row]:.6g}, published {b[row]:.6g}")
    for row, changes in sorted(found.items()):
        yield f"{' | '.join(old.index[row])}: {'; '.join(changes)}"
