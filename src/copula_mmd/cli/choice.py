"""The `fit` command's choice of a model: the library's, with its progress and its reasons."""

from contextlib import suppress
from dataclasses import replace

from copula_mmd.api import choice
from copula_mmd.api.choice import Choice, Stage
from copula_mmd.api.selection import Selection
from copula_mmd.cli.plan import Plan
from copula_mmd.cli.progress import Progress
from copula_mmd.cli.request import Request
from copula_mmd.cli.work import Work
from copula_mmd.display.report import Report
from copula_mmd.errors import NotApplicable
from copula_mmd.methods import Model
from copula_mmd.outliers.screened import Screened
from copula_mmd.pace import OnProgress
from copula_mmd.vine.measures import VuongTest


def choose_model(screened: Screened, request: Request, progress: Progress) -> Choice:
    data = screened.data
    work = Work(data)
    expected = {
        Stage.FEW_COLUMNS: work.few_columns(),
        Stage.FAMILIES: work.selection(),
        Stage.TRIAL: work.vine_trial(),
    }
    with suppress(NotApplicable):  # The family that takes longest stands in for the winner.
        progress.expect(sum(expected.values()) + Plan(data, request, "student", 0).total_seconds)

    def begin(stage: Stage) -> OnProgress:
        if stage is Stage.VINE:
            progress.expect(work.beside_a_vine())
            return progress.itemised(stage, work.vine_pair())
        return progress.counted(stage, expected[stage])

    return choice.choose_model(screened, request.method, request.kernel, begin)


def candidates(chosen: Choice, selection: Selection) -> Report:
    """Return the ranking of the families, below the vine or nonparametric copula that beat them."""
    report, model = selection.report(), chosen.single.result.model
    (header, *rows), notes = report.rows, list(report.notes)
    if model.d > choice.MOST_COLUMNS_FOR_ALL:
        few = choice.TRIAL_COLUMNS
        notes.append(f"The other families lost a trial on {few} of the columns.")
    if chosen.fit is not chosen.single:
        winner = chosen.fit.family
        rows.insert(0, [winner, f"{chosen.fit.result.taus.mean():z.3f}", "", "", "", "wins"])
        notes.append(f"The {winner} copula has no such score: it beat the best family directly.")
    if chosen.vuong:
        notes.append(_trial_note(chosen.vuong, model))
    return replace(report, rows=[header, *rows], notes=notes)


def _trial_note(vuong: VuongTest, rival: Model) -> str:
    vine = f"A vine cut after tree {vuong.trees}" if vuong.trees < rival.d - 1 else "A vine"
    outcome = "beats" if vuong.prefers_vine else "does not clearly beat"
    return (
        f"{vine} {outcome} {rival.name}: the gain in log-likelihood is {vuong.gain:.3f} a "
        f"row, with standard error {vuong.error:.3f}."
    )
