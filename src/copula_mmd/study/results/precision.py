"""Estimates, from the results at hand, the replicates that a wanted Monte Carlo error needs."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow.parquet as pq

from copula_mmd.errors import InputError, choose
from copula_mmd.study.design.columns import STATISTICS, measures_among
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.files.storage import origin_of
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.results.reading import read_results


class Goal(NamedTuple):
    """The largest Monte Carlo error that a measure may have."""

    measure: str
    mcse: float
    is_relative: bool

    @classmethod
    def read(cls, measure: str, typed: str, own: Iterable[str] = ()) -> Self:
        """Read the command's options. `own` are the measures that the study's functions add.

        >>> Goal.read("RMSE", "5%")
        Goal(measure='rmse', mcse=0.05, is_relative=True)
        """
        number, percent, rest = typed.strip().partition("%")
        try:
            mcse = float(number) / (100 if percent else 1)
        except ValueError:
            mcse = math.nan
        if rest or not 1e-12 <= mcse < math.inf:
            raise InputError(f"--mcse takes a positive number, as 0.001 or 5%, not {typed!r}.")
        return cls(
            choose("measure", measure, dict.fromkeys([*STATISTICS, *own])), mcse, bool(percent)
        )


class Need(NamedTuple):
    """The replicates that one scenario needs to meet a `Goal`."""

    replicates_at_hand: int
    largest_mcse: float
    replicates: int
    """The number with which every row meets the goal."""
    row: str
    """The row that needs the most."""
    without_result: int
    """How many of the plan's rows have no result yet."""


def measures_at_hand(plans: Iterable[Plan], root: Path) -> list[str]:
    """Return the measures in these scenarios' summaries."""
    paths = (root / Paths(plan.name).summary for plan in plans)
    return [
        x for path in paths if origin_of(path) for x in measures_among(pq.read_schema(path).names)
    ]


def need(plan: Plan, goal: Goal, root: Path) -> Need | None:
    """Return what a goal needs, as errors fall as 1/√R; or None if no result has the measure."""
    if not (path := root / Paths(plan.name).summary).exists():
        return None
    rows = read_results(path)
    rows = rows[rows["estimand"] == np.where(rows["tau"].isna(), "theta", "tau")]
    if goal.measure not in rows:
        return None
    planned = {(cell.label, label) for cell, labelled in plan.cells.items() for label in labelled}
    rows = rows[[key in planned for key in zip(rows["cell"], rows["estimator"], strict=True)]]
    without_result = len(planned) - len(rows)
    mcse = rows[f"{goal.measure}_mcse"].astype(float)
    if goal.is_relative:
        mcse = mcse / rows[goal.measure].astype(float).abs()
    if (mcse := mcse[np.isfinite(mcse)]).empty:
        return None
    worst = rows.loc[mcse.index].iloc[int(mcse.argmax())]
    at_hand, largest = int(worst["replicates"]), float(mcse.max())
    needed = max(2, math.ceil(at_hand * (largest / goal.mcse) ** 2))
    return Need(
        at_hand, largest, needed, f"{worst['estimator']} in {worst['cell']}", without_result
    )
