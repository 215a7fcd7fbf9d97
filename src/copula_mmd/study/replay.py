"""Runs one replicate again, outside the workflow, to look at it or to debug it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.errors import InputError, choose, integer_in
from copula_mmd.numerics import Array
from copula_mmd.study.design import drawing
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.procedure import Procedure
from copula_mmd.study.plan.load import load_study
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.run.batch import Batch
from copula_mmd.study.run.evaluate import evaluate
from copula_mmd.study.spec.view import satisfies


@dataclass(frozen=True)
class Replicate:
    """One data set of a study, with the estimators of its cell."""

    x: Array
    """The data set before ranking, (n, d)."""
    outliers: Array
    """Which of its rows are outliers."""
    estimators: Mapping[str, Procedure]
    _batch: Batch
    _plan: Plan

    @property
    def u(self) -> Array:
        """The pseudo-observations that every estimator but the oracle saw."""
        return np.asarray(self._batch.samples.u[0])

    def fit(self, estimator: str) -> dict[str, Any]:
        """Return the estimator's per-fit columns. Where the study has a failed row, this raises."""
        procedure = self.estimators[choose("estimator", estimator, map(str, self.estimators))]
        found = evaluate(self._batch, procedure)
        return {self._plan.column(name): x.tolist()[0] for name, x in found.items()}


def replay(
    scenario: str,
    replicate: int,
    *,
    root: str | Path = ".",
    seed: int | None = None,
    **where: float | str,
) -> Replicate:
    """Draw one replicate of a study again.

    Args:
        scenario: The scenario's name.
        replicate: The replicate's number, from 0.
        root: The study's folder.
        seed: The master seed, if the run overrode that of config.yaml.
        where: Values that pick one cell, such as `n=200`, or `cell=` with its label in a table.

    Returns:
        The replicate, whose method `fit` repeats an estimator's fit.
    """
    study = load_study(root, None if seed is None else {"seed": seed})
    plan = study.plans[choose("scenario", scenario, study.plans)]
    replicate = integer_in("replicate", replicate, 0, 10_000_000)
    cell, root = _only_cell(plan, where), study.root.resolve()
    x, outliers = drawing.draw(cell, plan.seed, replicate, root)
    samples, numbers = Samples.ranked(x[None]), np.array([replicate])
    batch = Batch(samples, x[None], [cell], np.array([0]), numbers, plan.seed, root)
    return Replicate(x, outliers, plan.cells[cell], batch, plan)


def _only_cell(plan: Plan, where: Mapping[str, float | str]) -> Cell:
    """Return the one cell that has these values, or raise InputError with some examples."""
    cells = list(plan.cells)

    def meets(cell: Cell) -> bool:
        values = plan.params.of_cell(cell.columns, cell.params) | {"cell": cell.label}
        return all(satisfies(values[choose("key", key, values)], x) for key, x in where.items())

    found = [cell for cell in cells if meets(cell)]
    # Values match in any letter case, but two plug-ins may differ in nothing else.
    found = [cell for cell in found if cell.label == where.get("cell")] or found
    if len(found) != 1:
        examples = "\n".join(cell.label for cell in (found or cells)[:5])
        raise InputError(f"{len(found)} cells match, but it must be one, such as:\n{examples}")
    return found[0]
