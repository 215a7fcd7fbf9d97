"""Checks a claim against the results, and gives its verdict."""

import math
from collections.abc import Iterator
from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple

import pandas as pd

from copula_mmd.study.report.comparing import MIN_REPLICATES, in_shared_cells
from copula_mmd.study.report.findings.cases import Case, cases, compared_cases, pairs, quantity
from copula_mmd.study.report.footnotes import absent_estimators, failed_fits, unshared_cells
from copula_mmd.study.report.rows import free_axes, group_numbers, groups, keep_rows, select
from copula_mmd.study.report.vocabulary import number
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.spec.reports import FindingSpec

VERDICTS = ("fails", "likely fails", "undecided", "likely holds", "holds")

_RISK = 0.025
_NO_CASE = Case(math.nan, math.nan, "")
_quantile = NormalDist().inv_cdf


class FindingRow(NamedTuple):
    """A row of findings.parquet."""

    claim: str
    setting: str
    quantity: str
    value: float
    mcse: float
    limits: str
    verdict: str
    note: str


def check(finding: FindingSpec, summary: pd.DataFrame, estimates: Path) -> Iterator[FindingRow]:
    """Yield a row for each value of `by`, and one more for whatever could not be checked."""
    rows = select(summary, finding.where, [*finding.axes, *finding.reduce])
    own = keep_rows(rows, finding.of or {})
    words = Wording(summary)
    keep = [*finding.axes, *free_axes(own, [*finding.axes, *finding.reduce])]
    is_shared = in_shared_cells(own, finding.reduce, keep)
    unshared = unshared_cells(own, finding.reduce, keep, words)
    rivals = keep_rows(rows, finding.against or {})["estimator"].unique()

    for key, used in groups(own[is_shared], finding.by) if is_shared.any() else ():
        notes = [unshared]
        if finding.is_comparison:
            tops, bottoms = pairs(finding, used, rows)
            found = list(compared_cases(finding, tops, bottoms, estimates, words))
            notes += (_not_compared(name, used, tops, bottoms) for name in rivals)
            used = rows.loc[used.index.union(bottoms.index.unique())]
        else:
            found = list(cases(finding, used, words))
        yield _row_of(finding, words.describe(key), found or [_NO_CASE], used, notes, words)

    lacks = [_absent(finding, summary, rows, words)]
    if own.empty or not is_shared.groupby(group_numbers(own, keep)).any().all():
        lacks.append(unshared or "No result meets the claim’s conditions.")
    if any(lacks):
        yield _row_of(finding, "what is missing", [_NO_CASE], rows[:0], lacks, words)


def _not_compared(rival: str, own: pd.DataFrame, tops: pd.DataFrame, bottoms: pd.DataFrame) -> str:
    """Say in how many cells of `own` no pair has this rival."""
    cells = own["cell"].nunique()
    met = tops.loc[(bottoms["estimator"] == rival).to_numpy(), "cell"].nunique()
    where = f"in {cells - met} of {cells} cells" if met else "here"
    return f"There is no “{rival}” to compare with {where}." if met < cells else ""


def _absent(finding: FindingSpec, summary: pd.DataFrame, rows: pd.DataFrame, words: Wording) -> str:
    """Name the estimators that the claim is about, but which lack its estimand."""
    of, against = (keep_rows(summary, side or {}) for side in (finding.of, finding.against))
    meant = summary.loc[of.index.union(against.index)]
    return absent_estimators(meant, finding.where, rows, [], words)


def _row_of(
    finding: FindingSpec,
    setting: str,
    found: list[Case],
    used: pd.DataFrame,
    remarks: list[str],
    words: Wording,
) -> FindingRow:
    """Return the row for the case with the worst verdict, and then the least favourable number."""
    margins = [finding.margin(case.value) for case in found]
    verdicts = [
        "undecided" if _rests_on_failures(finding, case) else _verdict(x, case.mcse, len(found))
        for x, case in zip(margins, found, strict=True)
    ]
    place = min(range(len(found)), key=lambda i: (VERDICTS.index(verdicts[i]), margins[i]))
    worst, verdict = found[place], verdicts[place]

    notes = [worst.remark, *remarks, failed_fits(used, words)]
    if not math.isfinite(worst.value) and worst.estimator:
        sides = " against ".join(f"“{name}”" for name in (worst.estimator, worst.rival) if name)
        notes.insert(0, f"There is no number for {sides}{worst.cell and f' ({worst.cell})'}.")
    elif len(found) > 1:
        met, cell = sum(margin >= 0 for margin in margins), worst.cell and f" ({worst.cell})"
        told = f"The least favourable of {len(found)} cases{cell}; the claim is met in {met}"
        unknown = sum(not math.isfinite(case.value) for case in found)
        notes.insert(0, f"{told}, and there is no number in {unknown}." if unknown else f"{told}.")
    if _rests_on_failures(finding, worst):
        notes.append("They may have decided this number, so it settles nothing.")
    if (usable := (used["replicates"] - used["failed"]).min()) < MIN_REPLICATES:
        verdict = "undecided"
        notes.append(f"A cell has too few usable replicates: {usable}.")
    return FindingRow(
        claim=finding.claim,
        setting=setting,
        quantity=quantity(finding, worst, used if len(used) else words.summary, words),
        value=float(worst.value),
        mcse=float(worst.mcse),
        limits=_limits(finding),
        verdict=verdict,
        note=" ".join(filter(None, notes)),
    )


def _rests_on_failures(finding: FindingSpec, case: Case) -> bool:
    """Tell whether the failed fits, had they counted, might have moved the number past a limit."""
    return any(
        case.may_be_low if case.value < limit else case.may_be_high
        for limit in (finding.above, finding.below)
        if limit is not None and math.isfinite(case.value)
    )


def _verdict(margin: float, mcse: float, cases: int) -> str:
    """Return the verdict on one of a number of cases, which lies `margin` inside its limits.

    To hold, every case must clear its limits, which needs no correction for their number. To fail,
    one case is enough, so the risk is divided among them.

    >>> _verdict(2.5, 1, cases=40), _verdict(-2.5, 1, cases=1), _verdict(-2.5, 1, cases=40)
    ('holds', 'fails', 'likely fails')
    """
    if not math.isfinite(margin + mcse):
        return "undecided"
    if margin >= 0:
        return "holds" if margin > mcse * _quantile(1 - _RISK) else "likely holds"
    return "fails" if margin < mcse * _quantile(_RISK / cases) else "likely fails"


def _limits(finding: FindingSpec) -> str:
    above, below = (None if x is None else number(x) for x in (finding.above, finding.below))
    if above and below:
        return f"{above} to {below}"
    return f"≥ {above}" if above else f"≤ {below}"
