"""Turns a claim and the results into rows of the table of findings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist

import pandas as pd

from copula_mmd.study.figures.labels import describe, number
from copula_mmd.study.figures.rows import groups, matching, select
from copula_mmd.study.findings.kinds import Case, cases, quantity
from copula_mmd.study.findings.ratios import pairs, ratios
from copula_mmd.study.findings.spec import Finding

MIN_REPLICATES = 30
"""With fewer, a Monte Carlo standard error is itself too rough to decide anything."""

_RISK = 0.025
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
    """One row for each value of `by`. It shows the case least favourable to the claim."""
    rows = select(summary, finding.where, [*finding.axes, *finding.reduce])
    for key, group in groups(matching(rows, finding.of or {}), finding.by):
        if finding.kind == "ratio":
            tops, bottoms = pairs(finding, group, rows)
            found = list(ratios(finding, tops, bottoms, estimates))
            group = rows.loc[group.index.union(bottoms.index.unique())]
        else:
            found = list(cases(finding, group))
        known = [case for case in found if math.isfinite(case.value + case.mcse)]
        worst = min(known, key=lambda case: _margin(finding, case), default=None)
        usable = (group["replicates"] - group["failed"]).min()

        verdict = "undecided"
        if worst and usable >= MIN_REPLICATES:
            verdict = _verdict(_margin(finding, worst)[0], len(known))
            if len(known) < len(found) and verdict.endswith("holds"):
                verdict = "undecided"
        worst = worst or next(iter(found), Case(math.nan, math.nan, ""))
        met = sum(_margin(finding, case)[1] >= 0 for case in known)
        notes = [
            f"met in {met} of {len(found)} cases, shown: {worst.note}"
            if len(found) > 1
            else worst.note,
            f"{group['failed'].sum():,} fits failed" if group["failed"].any() else "",
            f"only {usable} usable replicates" if usable < MIN_REPLICATES else "",
        ]
        yield Judgement(
            claim=finding.claim,
            setting=describe(key),
            quantity=quantity(finding),
            value=float(worst.value),
            mcse=float(worst.mcse),
            limits=_limits(finding),
            verdict=verdict,
            note="; ".join(filter(None, notes)),
        )


def _margin(finding: Finding, case: Case) -> tuple[float, float]:
    """How far inside its limits a number lies: in standard errors, then in its own units."""
    inside = min(
        math.inf if finding.above is None else case.value - finding.above,
        math.inf if finding.below is None else finding.below - case.value,
    )
    return inside / case.mcse if case.mcse else math.copysign(math.inf, inside), inside


def _verdict(margin: float, cases: int) -> str:
    """To hold, every case must clear its limits, which needs no correction for their number. To
    fail, one case is enough, so the risk is divided among them.

    >>> _verdict(2.5, 40), _verdict(-2.5, 1), _verdict(-2.5, 40)
    ('holds', 'fails', 'likely fails')
    """
    if margin >= 0:
        return "holds" if margin > _quantile(1 - _RISK) else "likely holds"
    return "fails" if margin < _quantile(_RISK / cases) else "likely fails"


def _limits(finding: Finding) -> str:
    above, below = (None if x is None else number(x) for x in (finding.above, finding.below))
    return f"{above} to {below}" if above and below else f"≥ {above}" if above else f"≤ {below}"
