"""The content of the report's two pages: the findings, and the main measures of each scenario."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from copula_mmd.display.pages import Section
from copula_mmd.display.report import Report
from copula_mmd.study.report.findings.judge import MIN_REPLICATES, VERDICTS, Judgement
from copula_mmd.study.report.labels import describe, number, title
from copula_mmd.study.report.rows import data_axes, free_axes, groups, measured, records, select
from copula_mmd.study.spec.finding import Brief

MAX_ESTIMATORS = 12
MAX_CELLS = 500

_MAIN = ("bias", "rmse", "coverage", "length", "distance", "exceeded", "rejected", "correct")

MEASURES_HEAD = Section(
    "Main tables",
    "Errors in Kendall's τ, each ± its Monte Carlo standard error. "
    "results/summary.parquet holds every measure at full precision.",
)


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


def findings_head(judgements: Sequence[Judgement]) -> Section:
    counts = Counter(row.verdict for row in judgements)
    tally = ", ".join(
        f"{verdict}: {counts[verdict]}" for verdict in VERDICTS[::-1] if counts[verdict]
    )
    return Section(
        "Findings",
        "Each number is given ± its Monte Carlo standard error. A claim holds or fails where the "
        "number lies inside or outside its limits with 97.5% confidence, and with less the verdict "
        f"is only likely. It is undecided without a number, or with fewer than {MIN_REPLICATES} "
        "replicates. A claim about several cases shows the least favourable one.\n\n"
        + (f"Verdicts: {tally}." if tally else "No scenario declares a finding."),
    )


def findings_section(brief: Brief, judgements: Sequence[Judgement]) -> Section:
    rows, last = [], None
    for row in judgements:
        is_new = last is None or (row.claim, row.quantity) != (last.claim, last.quantity)
        claim, quantity = (row.claim, row.quantity) if is_new else ("", "")
        measure = with_error(row.value, row.mcse)
        rows.append([claim, quantity, row.setting, measure, row.limits, row.verdict, row.note])
        last = row
    header = ("Claim", "Quantity", "For", "Number", "Limits", "Verdict", "Note")
    return Section(brief.scenario, brief.aim, [Report("", [header, *rows])])


def measures_section(brief: Brief, summary: pd.DataFrame) -> Section:
    rows = select(summary, {}, [])
    estimators, cells = rows["label"].nunique(), rows["cell"].nunique()
    replicates, failed = rows["replicates"].max(), rows["failed"].sum()
    text = f"{brief.aim}\n\n{replicates:,} replicates; {failed:,} fits failed."
    if estimators > MAX_ESTIMATORS or cells > MAX_CELLS:
        size = f"{cells:,} cells by {estimators:,} estimators"
        return Section(brief.scenario, f"{text} At {size}, its figures say more than a table.")
    return Section(brief.scenario, text, list(_measures(rows)))


def _measures(rows: pd.DataFrame) -> Iterator[Report]:
    of_data = data_axes(rows)
    axes = [axis for axis in free_axes(rows, ["label"]) if axis in of_data]
    for measure in _MAIN:
        known = measured(rows, measure).dropna(subset="value")
        labels = known["label"].unique().tolist()
        lines = []
        for key, cell in groups(known[[*axes, "label", "value", "mcse"]], axes) if labels else ():
            entries = {x["label"]: with_error(x["value"], x["mcse"]) for x in records(cell)}
            lines.append([describe(key), *(entries.get(label, "–") for label in labels)])
        if lines:
            yield Report(title(measure), [["Cell", *labels], *lines])
