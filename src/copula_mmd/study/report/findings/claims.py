"""The page of findings: a line for each claim, the paper's first, and then every number."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from copula_mmd.study.report.findings.judge import MIN_REPLICATES, VERDICTS, Judgement
from copula_mmd.study.report.findings.pages import Link, Listing, Section
from copula_mmd.study.report.labels import number
from copula_mmd.study.spec.finding import Brief, Finding


class _Source(NamedTuple):
    title: str
    text: str
    mark: str


_SOURCES = {
    "paper": _Source("The paper's claims", "As this study words and tests them.", "Paper"),
    "own": _Source("This study's own claims", "These are not the paper's.", "Own"),
    "challenge": _Source(
        "Questions asked in order to be refuted",
        "Neither the paper nor this study claims these. One that fails shows where a method ends.",
        "To be refuted",
    ),
}
_HOW = (
    "Each number is given ± its Monte Carlo standard error. A claim holds or fails where the "
    "number lies inside or outside its limits with 97.5% confidence, and with less the verdict "
    f"is only likely. It is undecided without a number, or with fewer than {MIN_REPLICATES} "
    "replicates. A claim about several cases shows the least favourable one."
)


class Claim(NamedTuple):
    brief: Brief
    name: str
    judgements: Sequence[Judgement]
    """One for each value of `by`."""

    @property
    def finding(self) -> Finding:
        return self.brief.findings[self.name]

    @property
    def worst(self) -> Judgement:
        def rank(row: Judgement) -> tuple[int, float]:
            return VERDICTS.index(row.verdict), self.finding.margin(row.value)

        return min(self.judgements, key=rank)


def sections(claims: Sequence[Claim]) -> Iterator[Section]:
    if not claims:
        yield Section("Findings", "No scenario declares a finding.", level=1)
        return
    opening = "Each verdict is computed from the simulation, and is that of the claim's least "
    opening += "favourable case. “Likely” means that Monte Carlo error could reverse it."
    yield Section("Findings", opening, level=1)
    has_a_paper = any(claim.finding.source == "paper" for claim in claims)
    for key, source in _SOURCES.items():
        if own := [claim for claim in claims if claim.finding.source == key]:
            header: Sequence[str] = ("Claim", "Verdict", "Least favourable case", "Figure")
            listing = Listing(header, [_line(claim) for claim in own])
            # A study that tests no paper has no need to set its claims apart from one's.
            text = source.text if has_a_paper or key != "own" else ""
            yield Section(source.title, f"{text} {_tally(own)}".strip(), [listing])
    yield Section("Every number", _HOW)
    for brief in {claim.brief.scenario: claim.brief for claim in claims}.values():
        rows = [row for claim in claims if claim.brief is brief for row in _numbers(claim)]
        header = ("Claim", "Source", "Quantity", "For", "Number", "Limits", "Verdict", "Note")
        yield Section(brief.scenario, brief.aim, [Listing(header, rows)], level=3)


def _tally(claims: Sequence[Claim]) -> str:
    counts = Counter(claim.worst.verdict for claim in claims)
    told = (
        f"{counts[verdict]} {verdict if counts[verdict] == 1 else verdict.removesuffix('s')}"
        for verdict in reversed(VERDICTS)
        if counts[verdict]
    )
    return f"Of {len(claims)}: {', '.join(told)}."


def _line(claim: Claim) -> list[str | Link]:
    worst, count = claim.worst, len(claim.judgements)
    verdict, alike = worst.verdict, sum(row.verdict == worst.verdict for row in claim.judgements)
    if "holds" not in verdict and alike < count:
        verdict += f" in {alike} of {count}"
    case = f"{worst.quantity} = {with_error(worst.value, worst.mcse)}, wanted {worst.limits}"
    figure = f"{claim.brief.scenario}.{claim.finding.figure or next(iter(claim.brief.captions))}"
    link = Link(figure, f"../figures/{figure}.png")
    return [worst.claim, verdict, f"{case} ({worst.setting})" if worst.setting else case, link]


def _numbers(claim: Claim) -> Iterator[list[str]]:
    for place, row in enumerate(claim.judgements):
        about = [row.claim, _SOURCES[claim.finding.source].mark, row.quantity]
        measure = with_error(row.value, row.mcse)
        numbers = [row.setting, measure, row.limits, row.verdict, row.note]
        yield [*(["", "", ""] if place else about), *numbers]


def with_error(value: float, mcse: float) -> str:
    """A number rounded to the second digit of its error.

    >>> with_error(-0.51234, 0.0123), with_error(1751.3, 120), with_error(0.25, 0)
    ('−0.512 ± 0.012', '1,750 ± 120', '0.25 ± 0')
    """
    if not math.isfinite(value):
        return "–"
    if not 1e-12 * abs(value) < mcse < math.inf:
        return number(value) + (" ± 0" if math.isfinite(mcse) else "")
    places = 1 - math.floor(math.log10(mcse))
    both = (f"{round(x, places) + 0.0:,.{max(places, 0)}f}" for x in (value, mcse))
    return " ± ".join(both).replace("-", "−")
