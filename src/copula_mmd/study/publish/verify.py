"""Compares a fresh summary with the published one, cell by cell."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from copula_mmd.study.columns import STATISTICS

KEY = ["scenario", "cell", "estimator", "estimand"]
COUNTS = ("replicates", "failed", "boundary")

# The same seeds give the same data anywhere, but other processors and libraries round differently.
# That may move a number by far less than another seed or a change of method would.
SHARE_OF_MCSE = 0.05
RELATIVE = 1e-5


@dataclass(frozen=True)
class Comparison:
    compared: dict[str, int]
    """The number of published rows in each scenario that both summaries have."""
    differences: list[str]
    not_run: list[str]
    not_published: list[str]


def compare(fresh: pd.DataFrame, published: pd.DataFrame) -> Comparison:
    ours, theirs = (set(rows["scenario"]) for rows in (fresh, published))
    compared: dict[str, int] = {}
    differences: list[str] = []
    for scenario in sorted(ours & theirs):
        new, old = (
            rows[rows["scenario"] == scenario].set_index(KEY) for rows in (fresh, published)
        )
        compared[scenario] = len(old)
        differences += _differences(scenario, new, old)
    return Comparison(compared, differences, sorted(theirs - ours), sorted(ours - theirs))


def _differences(scenario: str, new: pd.DataFrame, old: pd.DataFrame) -> Iterator[str]:
    now, then = new["replicates"].max(), old["replicates"].max()
    if now != then:
        yield f"{scenario}: {now:,} replicates, published {then:,}"
        return
    yield from (f"{' | '.join(key)}: not in this run" for key in old.index.difference(new.index))
    yield from (f"{' | '.join(key)}: not published" for key in new.index.difference(old.index))
    new, old = new.align(old, join="inner", axis=0)

    found: dict[int, list[str]] = {}
    for column in (*COUNTS, *(x for name in STATISTICS for x in (name, f"{name}_mcse"))):
        a, b = (_numbers(rows, column) for rows in (new, old))
        mcse = np.nan_to_num(_numbers(old, f"{column.removesuffix('_mcse')}_mcse"), posinf=0)
        same = np.isclose(a, b, rtol=RELATIVE, atol=SHARE_OF_MCSE * mcse + 1e-12, equal_nan=True)
        for row in np.flatnonzero(~same).tolist():
            found.setdefault(row, []).append(f"{column} {a[row]:.6g}, published {b[row]:.6g}")
    for row, changes in sorted(found.items()):
        yield f"{' | '.join(new.index[row])}: {'; '.join(changes)}"


def _numbers(rows: pd.DataFrame, column: str) -> np.ndarray:
    return rows.reindex(columns=[column])[column].to_numpy(float, na_value=np.nan)
