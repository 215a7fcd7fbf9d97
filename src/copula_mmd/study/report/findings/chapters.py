"""Writes the findings, with each claim under its figure, and the page of main measures."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from copula_mmd.study.design.columns import STATISTICS, measures_among
from copula_mmd.study.files.paths import FINDINGS, Paths, figure_path
from copula_mmd.study.files.storage import write_bytes
from copula_mmd.study.report.comparing import MIN_REPLICATES
from copula_mmd.study.report.findings.checking import VERDICTS, FindingRow, check
from copula_mmd.study.report.findings.pages import (
    Block,
    ClaimBlock,
    ContentsBlock,
    FigureBlock,
    PageSection,
    TableBlock,
    as_html,
    as_markdown,
)
from copula_mmd.study.report.footnotes import absent_estimators, failed_fits
from copula_mmd.study.report.rows import (
    data_axes,
    free_axes,
    groups,
    measured,
    read_summary,
    recorded,
    records,
    select,
)
from copula_mmd.study.report.vocabulary import number
from copula_mmd.study.report.wording import Wording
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

MAX_ESTIMATORS = 12
MAX_CELLS = 500

_MAIN = ("bias", "rmse", "coverage", "length", "distance", "exceeded", "rejected", "correct")

_MEASURES_HEAD = PageSection(
    "Main tables",
    "Each number is given ± its Monte Carlo standard error, and † means that some fits failed. "
    "results/summary.parquet holds every measure at full precision.",
    level=1,
)


class Claim(NamedTuple):
    """A finding with its verdicts."""

    name: str
    finding: FindingSpec
    rows: Sequence[FindingRow]
    """One for each value of `by`."""

    @property
    def worst(self) -> FindingRow:
        def rank(row: FindingRow) -> tuple[int, float]:
            return VERDICTS.index(row.verdict), self.finding.margin(row.value)

        return min(self.rows, key=rank)


class ScenarioClaims(NamedTuple):
    """A scenario with its claims checked."""

    brief: Brief
    claims: Sequence[Claim]

    @property
    def of_the_paper(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.finding.source == "paper"]

    @property
    def beside_the_paper(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.finding.source != "paper"]


def write(*briefs: Brief) -> None:
    """Check the claims of these scenarios, and write the pages and findings.parquet."""
    chapters, measures = [], [_MEASURES_HEAD]
    for brief in briefs:
        files = Paths(brief.scenario)
        summary = read_summary(Path(files.summary))
        claims = [
            Claim(name, finding, list(check(finding, summary, Path(files.estimates))))
            for name, finding in brief.findings.items()
        ]
        chapters.append(ScenarioClaims(brief, claims))
        measures.append(measures_section(brief, summary))

    findings = list(sections(chapters))
    pages = {
        FINDINGS.markdown: as_markdown(findings),
        FINDINGS.html: as_html(findings),
        FINDINGS.claims: as_html(findings, has_pictures=False),
        FINDINGS.measures: as_html(measures),
    }
    for path, text in pages.items():
        write_bytes(path, text.encode())
    rows = [
        (brief.scenario, claim.name, *row, claim.finding.source)
        for brief, claims in chapters
        for claim in claims
        for row in claim.rows
    ]
    columns = ["scenario", "finding", *FindingRow._fields, "source"]
    write_bytes(FINDINGS.parquet, pd.DataFrame(rows, columns=columns).to_parquet())


def sections(chapters: Sequence[ScenarioClaims]) -> Iterator[PageSection]:
    """Yield the page. The scenarios that test a claim of the paper come first."""
    theirs = [chapter for chapter in chapters if chapter.of_the_paper]
    others = [chapter for chapter in chapters if not chapter.of_the_paper]
    if theirs:
        yield PageSection("Findings", _OPENING, level=1)
        text = f"As this study words and tests them, {_tallies(theirs)}."
        yield PageSection("The paper’s results", text, [_contents(theirs)])
        yield from (_section(chapter, level=3) for chapter in theirs)
        if others:
            text = "The paper claims none of these."
            yield PageSection("Beyond the paper", text, [_contents(others)])
            yield from (_section(chapter, level=3) for chapter in others)
    else:
        yield PageSection("Findings", _OPENING, [_contents(others)] * (len(others) > 1), level=1)
        yield from (_section(chapter, level=2) for chapter in others)
    if any(chapter.claims for chapter in chapters):
        yield PageSection("How the claims are judged", _HOW)


def _contents(chapters: Sequence[ScenarioClaims]) -> ContentsBlock:
    return ContentsBlock([(chapter.brief.title, _tallies([chapter])) for chapter in chapters])


def _tallies(chapters: Sequence[ScenarioClaims]) -> str:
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


def _section(chapter: ScenarioClaims, level: int) -> PageSection:
    """Return a scenario's section: each figure, followed by the claims that stand under it."""
    brief, is_the_papers = chapter.brief, bool(chapter.of_the_paper)
    sources = _BESIDE_THE_PAPER if is_the_papers else _SOURCES
    claims = [*chapter.of_the_paper, *chapter.beside_the_paper]
    blocks: list[Block] = []
    for figure in (*brief.figures, None):
        own = [claim for claim in claims if claim.finding.figure == figure]
        if figure:
            path = figure_path(brief.scenario, figure, "png")
            caption = brief.figures[figure].caption
            caption = "" if caption == brief.aim else caption  # The aim stands just above.
            blocks.append(FigureBlock(path, caption, is_folded=is_the_papers and not own))
        blocks += (_claim_block(claim, sources[claim.finding.source]) for claim in own)
    return PageSection(brief.title, brief.aim, blocks, level)


def _claim_block(claim: Claim, source: str) -> ClaimBlock:
    """Return a claim with its worst verdict, and a table of all if there are several."""
    worst, rows = claim.worst, claim.rows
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
    each = TableBlock(
        ["For", "Number", "Verdict", "Note"], lines, f"The {len(rows)} verdicts in full"
    )
    numbers = each if len(rows) > 1 else None
    return ClaimBlock(source, claim.finding.claim, verdict, evidence.strip(), numbers)


def _line(row: FindingRow, with_quantity: bool) -> list[str]:
    note = f"{row.quantity}. {row.note}" if with_quantity else row.note
    return [row.setting or "all", with_error(row.value, row.mcse), row.verdict, note]


def with_error(value: float, mcse: float) -> str:
    """Return a number and its error, both rounded to the second digit of the error.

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


def measures_section(brief: Brief, summary: pd.DataFrame) -> PageSection:
    """Return a table of each main measure of a scenario, unless it is too large to read."""
    rows, words = select(summary, {}, []), Wording(summary)
    estimators, cells = rows["label"].nunique(), rows["cell"].nunique()
    failed = failed_fits(summary, words) or "No fit failed."
    text = f"{brief.aim}\n\n{rows['replicates'].max():,} replicates. {failed}"
    if estimators > MAX_ESTIMATORS or cells > MAX_CELLS:
        size = f"{cells:,} cells by {estimators:,} estimators"
        return PageSection(brief.title, f"{text} At {size}, its figures say more than a table.")
    return PageSection(brief.title, text, list(_measures(summary, rows, words)))


def _measures(summary: pd.DataFrame, rows: pd.DataFrame, words: Wording) -> Iterator[TableBlock]:
    of_data = data_axes(rows)
    axes = [axis for axis in free_axes(rows, ["label"]) if axis in of_data]
    for measure in (
        *_MAIN,
        *(x for x in measures_among(list(rows.columns)) if x not in STATISTICS),
    ):
        if rows[measure].isna().all():
            continue
        known = measured(recorded(rows, [measure]), measure)
        labels = known["label"].unique().tolist()
        lines = []
        for key, cell in groups(known[[*axes, "label", "value", "mcse", "failed"]], axes):
            entries = {
                x["label"]: with_error(x["value"], x["mcse"]) + ("†" if x["failed"] else "")
                for x in records(cell)
            }
            lines.append([words.describe(key), *(entries.get(label, "–") for label in labels)])
        absent = absent_estimators(summary, {}, rows, [measure], words)
        yield TableBlock(["Cell", *labels], lines, words.measure_title([measure], rows), absent)
