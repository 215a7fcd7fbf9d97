"""The `fit` command's choice of a family."""

from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

import numpy as np

from copula_mmd.api.selection import Selection, criterion_for, families_for, select_prepared
from copula_mmd.cli.plan import Plan
from copula_mmd.cli.progress import Progress
from copula_mmd.cli.request import Request
from copula_mmd.cli.work import Work
from copula_mmd.data.dataset import Dataset, prepare
from copula_mmd.display.report import Report
from copula_mmd.errors import NotApplicable

MOST_COLUMNS_FOR_ALL = 30
"""With more, the families without a matrix first compete on a few of the columns."""

_TRIAL_COLUMNS = 12
_WITH_A_MATRIX = ("gaussian", "student")


def choose_family(data: Dataset, request: Request, progress: Progress) -> Selection:
    work, d = Work(data).selection(), data.samples.d
    families = families_for(request.method, d)
    if d > MOST_COLUMNS_FOR_ALL:
        progress.step(f"Trying the families on {_TRIAL_COLUMNS} columns")
        families, work = _finalists(data, request, families), work / 2
    with suppress(NotApplicable):  # The family that takes longest stands in for the winner.
        progress.expect(work + Plan(data, request, "student", 0).total)
    return select_prepared(
        data,
        families,
        criterion_for(request.method),
        ignore_suspects=True,
        options=request.kernel,
        progress=progress.counted("Choosing the family", work),
    )


def _finalists(data: Dataset, request: Request, families: list[str] | None) -> list[str]:
    """Each family takes a pass over all pairs, but one τ for all of them is refuted by a few."""
    columns = np.linspace(0, data.samples.d - 1, _TRIAL_COLUMNS).round().astype(int)
    weights = None if data.samples.weights is None else data.samples.weights[0]
    few = prepare(
        data.values[:, columns], "raise", request.rank, data.ties, weights, request.serial
    )
    trial = select_prepared(few, families, criterion_for(request.method), True, request.kernel)
    tried = [candidate.fit.family for candidate in trial]
    # A few columns cannot part families as alike as Clayton's and the rotated Joe, so all stay.
    ahead = takewhile(lambda name: name not in _WITH_A_MATRIX, tried)
    return list(dict.fromkeys([*ahead, *(name for name in tried if name in _WITH_A_MATRIX)]))


def candidates(selection: Selection) -> Report:
    report = selection.report()
    if selection.best.result.model.d <= MOST_COLUMNS_FOR_ALL:
        return report
    note = f"Any other family lost to a matrix on {_TRIAL_COLUMNS} evenly spaced columns."
    return replace(report, notes=[*report.notes, note])
