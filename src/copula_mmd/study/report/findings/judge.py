"""Turns a claim and the results into rows of the table of findings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist

import pandas as pd

from copula_mmd.study.report.findings.comparisons import comparisons, pairs
from copula_mmd.study.report.findings.kinds import Case, cases, quantity
from copula_mmd.study.report.labels import describe, number
from copula_mmd.study.report.rows import groups, keep_rows, select
from copula_mmd.study.spec.finding import Finding

MIN_REPLICATES = 30
"""With fewer, a Monte Carlo standard error is itself too rough to decide anything."""

VERDICTS = ("fails", "likely fails", "undecided", "likely holds", "holds")

_RISK = 0.025
_NO_CASE = Case(math.nan, math.nan, "nothing to compare")
_quantile = NormalDist().inv_cdf


@dataclass(frozen=True)
class Judgement:
    claim: str
    setting: str
    quantity: str
    value: float
    mcse: float
    limits: str
    verdict: str
    note: str


def judge(finding: Finding, summary: pd.DataFrame, estimates: Path) -> Iterator[Judgement]:
    """One row for each value of `by`."""
    rows = select(summary, finding.where, [*finding.axes, *finding.reduce])
    for key, used in groups(keep_rows(rows, finding.of or {}), finding.by):
        if finding.is_comparison:
            tops, bottoms = pairs(finding, used, rows)
            found = list(comparisons(finding, tops, bottoms, estimates))
            used = rows.loc[used.index.union(bottoms.index.unique())]
        else:
            found = list(cases(finding, used))
        yield _judgement(finding, describe(key), found or [_NO_CASE], used)


def _judgement(finding: Finding, setting: str, found: list[Case], used: pd.DataFrame) -> Judgement:
    """Shows the case with the worst verdict, and among those the least favourable number."""
    margins = [finding.margin(case.value) for case in found]
    verdicts = [_verdict(x, case.mcse, len(found)) for x, case in zip(margins, found, strict=True)]
    place = min(range(len(found)), key=lambda i: (VERDICTS.index(verdicts[i]), margins[i]))
    worst, verdict = found[place], verdicts[place]

    notes = [worst.note]
    if len(found) > 1:
        met = sum(margin >= 0 for margin in margins)
        notes = [f"met in {met} of {len(found)} cases, shown: {worst.note}"]
    if failed := used["failed"].sum():
        notes.append(f"{failed:,} fits failed")
    if (usable := (used["replicates"] - used["failed"]).min()) < MIN_REPLICATES:
        verdict = "undecided"
        notes.append(f"only {usable} usable replicates")
    return Judgement(
        claim=finding.claim,
        setting=setting,
        quantity=quantity(finding),
        value=float(worst.value),
        mcse=float(worst.mcse),
        limits=_limits(finding),
        verdict=verdict,
        note="; ".join(filter(None, notes)),
    )


def _verdict(margin: float, mcse: float, cases: int) -> str:
    """To hold, every case must clear its limits, which needs no correction for their number. To
    fail, one case is enough, so the risk is divided among them.

    >>> _verdict(2.5, 1, cases=40), _verdict(-2.5, 1, cases=1), _verdict(-2.5, 1, cases=40)
    ('holds', 'fails', 'likely fails')
    """
    if not math.isfinite(margin + mcse):
        return "undecided"
    if margin >= 0:
        return "holds" if margin > mcse * _quantile(1 - _RISK) else "likely holds"
    return "fails" if margin < mcse * _quantile(_RISK / cases) else "likely fails"


def _limits(finding: Finding) -> str:
    above, below = (None if x is None else number(x) for x in (finding.above, finding.below))
    if above and below:
        return f"{above} to {below}"
    return f"≥ {above}" if above else f"≤ {below}"
