"""The page of findings: each scenario's figures, each with its caption and its claims."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import astuple, fields
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from copula_mmd.study.files.paths import FINDINGS, Paths, figure_path
from copula_mmd.study.files.storage import atomic
from copula_mmd.study.report.conventions import MIN_REPLICATES
from copula_mmd.study.report.findings.judge import VERDICTS, Judgement, judge
from copula_mmd.study.report.findings.pages import (
    Block,
    Contents,
    Listing,
    Picture,
    Ruling,
    Section,
    as_html,
    as_markdown,
)
from copula_mmd.study.report.labels import number
from copula_mmd.study.report.rows import read_summary
from copula_mmd.study.spec.reports import FindingSpec
from copula_mmd.study.spec.scenario import Brief

_OPENING = (
    "Each figure is followed by the claims that it bears on, with a verdict computed from the "
    "simulation. “Likely” means that Monte Carlo error could reverse it."
)
_HOW = (
    "Each number is given ± its Monte Carlo standard error. A claim holds or fails where the "
    "number lies inside or outside its limits with 97.5% confidence, and with less the verdict "
    "is only likely. A claim about several cases gets the verdict of the least favourable one.\n\n"
    "Estimators are compared in the cells that they share, on the replicates that both fitted. "
    "A claim is undecided if an estimator is missing, if failed fits may have decided its "
    f"number, or with fewer than {MIN_REPLICATES} replicates."
)
_SOURCES = {"paper": "The paper’s claim", "own": "", "challenge": "Put to the test"}
_BESIDE_THE_PAPER = _SOURCES | {
    "own": "Not the paper’s claim",
    "challenge": "Not the paper’s claim, but put to the test",
}


class Claim(NamedTuple):
    name: str
    finding: FindingSpec
    judgements: Sequence[Judgement]
    """One for each value of `by`."""

    @property
    def worst(self) -> Judgement:
        def rank(row: Judgement) -> tuple[int, float]:
            return VERDICTS.index(row.verdict), self.finding.margin(row.value)

        return min(self.judgements, key=rank)


class Chapter(NamedTuple):
    """A scenario with its claims judged."""

    brief: Brief
    claims: Sequence[Claim]

    @property
    def of_the_paper(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.finding.source == "paper"]

    @property
    def beside_the_paper(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.finding.source != "paper"]


def sections(chapters: Sequence[Chapter]) -> Iterator[Section]:
    """Yield the page. The scenarios that test a claim of the paper come first."""
    theirs = [chapter for chapter in chapters if chapter.of_the_paper]
    others = [chapter for chapter in chapters if not chapter.of_the_paper]
    if theirs:
        yield Section("Findings", _OPENING, level=1)
        text = f"As this study words and tests them, {_tallies(theirs)}."
        yield Section("The paper’s results", text, [_contents(theirs)])
        yield from (_section(chapter, level=3) for chapter in theirs)
        if others:
            yield Section(
                "Beyond the paper", "The paper claims none of these.", [_contents(others)]
            )
            yield from (_section(chapter, level=3) for chapter in others)
    else:
        yield Section("Findings", _OPENING, [_contents(others)] * (len(others) > 1), level=1)
        yield from (_section(chapter, level=2) for chapter in others)
    if any(chapter.claims for chapter in chapters):
        yield Section("How the claims are judged", _HOW)


def _contents(chapters: Sequence[Chapter]) -> Contents:
    return Contents([(chapter.brief.title, _tallies([chapter])) for chapter in chapters])


def _tallies(chapters: Sequence[Chapter]) -> str:
    """Count the paper's claims and the others apart, so that neither hides the other's verdicts."""
    theirs = _tally([claim for chapter in chapters for claim in chapter.of_the_paper])
    others = _tally([claim for chapter in chapters for claim in chapter.beside_the_paper])
    return f"{theirs}. Of those added here, {others}" if theirs and others else theirs or others


def _tally(claims: Sequence[Claim]) -> str:
    counts = Counter(claim.worst.verdict for claim in claims)
    told: list[str] = []
    for verdict in (x for x in reversed(VERDICTS) if counts[x]):
        count, is_one = counts[verdict], counts[verdict] == 1
        noun = "" if told else " claim" if is_one else " claims"
        verb = verdict if is_one else verdict.removesuffix("s")
        told.append(f"{count}{noun} {verb}")
    return ", ".join(told)


def _section(chapter: Chapter, level: int) -> Section:
    brief, is_the_papers = chapter.brief, bool(chapter.of_the_paper)
    sources = _BESIDE_THE_PAPER if is_the_papers else _SOURCES
    claims = [*chapter.of_the_paper, *chapter.beside_the_paper]
    blocks: list[Block] = []
    for figure in (*brief.captions, None):
        own = [claim for claim in claims if claim.finding.figure == figure]
        if figure:
            path, caption = figure_path(brief.scenario, figure, "png"), brief.captions[figure]
            caption = "" if caption == brief.aim else caption  # The aim stands just above.
            blocks.append(Picture(path, caption, is_folded=is_the_papers and not own))
        blocks += (_ruling(claim, sources[claim.finding.source]) for claim in own)
    return Section(brief.title, brief.aim, blocks, level)


def _ruling(claim: Claim, source: str) -> Ruling:
    worst, rows = claim.worst, claim.judgements
    verdict, counts = worst.verdict, Counter(row.verdict for row in rows)
    if "holds" not in verdict and counts[verdict] < len(rows):
        verdict += f" in {counts[verdict]} of {len(rows)}"
        if worst.verdict == "fails" and counts["likely fails"]:
            verdict += f", and likely in {counts['likely fails']} more"
    evidence = worst.note
    if math.isfinite(worst.value):
        evidence = f"{worst.quantity} = {with_error(worst.value, worst.mcse)}, "
        evidence += f"where the claim needs {worst.limits}. {worst.note}"
    if len(rows) > 1 and worst.setting:
        evidence = f"For {worst.setting}: {evidence}"
    is_mixed = len({x.quantity for x in rows if math.isfinite(x.value)}) > 1
    lines = [_line(row, with_quantity=is_mixed and math.isfinite(row.value)) for row in rows]
    each = Listing(["For", "Number", "Verdict", "Note"], lines, f"The {len(rows)} verdicts in full")
    numbers = each if len(rows) > 1 else None
    return Ruling(source, claim.finding.claim, verdict, evidence.strip(), numbers)


def _line(row: Judgement, with_quantity: bool) -> list[str]:
    note = f"{row.quantity}. {row.note}" if with_quantity else row.note
    return [row.setting or "all", with_error(row.value, row.mcse), row.verdict, note]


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


def write(*scenarios: str) -> None:
    from copula_mmd.study.report.findings.measures import MEASURES_HEAD, measures_section

    chapters, measures = [], [MEASURES_HEAD]
    for scenario in scenarios:
        files = Paths(scenario)
        brief = Brief.model_validate_json(Path(files.brief).read_bytes())
        summary = read_summary(Path(files.summary))
        claims = [
            Claim(name, finding, list(judge(finding, summary, Path(files.estimates))))
            for name, finding in brief.findings.items()
        ]
        chapters.append(Chapter(brief, claims))
        measures.append(measures_section(brief, summary))

    findings = list(sections(chapters))
    pages = {
        FINDINGS.markdown: as_markdown(findings),
        FINDINGS.html: as_html(findings),
        FINDINGS.claims: as_html(findings, has_pictures=False),
        FINDINGS.measures: as_html(measures),
    }
    for path, text in pages.items():
        with atomic(path) as partial:
            partial.write_bytes(text.encode())
    records = [
        (brief.scenario, claim.name, *astuple(row), claim.finding.source)
        for brief, claims in chapters
        for claim in claims
        for row in claim.judgements
    ]
    columns = ["scenario", "finding", *(field.name for field in fields(Judgement)), "source"]
    with atomic(FINDINGS.parquet) as partial:
        pd.DataFrame(records, columns=columns).to_parquet(partial)
