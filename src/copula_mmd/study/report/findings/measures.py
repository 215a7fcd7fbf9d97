"""The page of each scenario's main measures."""

from collections.abc import Iterator

import pandas as pd

from copula_mmd.study.design.columns import STATISTICS
from copula_mmd.study.report.findings.claims import with_error
from copula_mmd.study.report.findings.pages import Listing, Section
from copula_mmd.study.report.rows import (
    data_axes,
    free_axes,
    groups,
    measure_names,
    measured,
    records,
    select,
)
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.spec.scenario import Brief

MAX_ESTIMATORS = 12
MAX_CELLS = 500

_MAIN = ("bias", "rmse", "coverage", "length", "distance", "exceeded", "rejected", "correct")

MEASURES_HEAD = Section(
    "Main tables",
    "Errors in Kendall's τ, each ± its Monte Carlo standard error. "
    "results/summary.parquet holds every measure at full precision.",
    level=1,
)


def measures_section(brief: Brief, summary: pd.DataFrame) -> Section:
    rows = select(summary, {}, [])
    estimators, cells = rows["label"].nunique(), rows["cell"].nunique()
    replicates, failed = rows["replicates"].max(), rows["failed"].sum()
    text = f"{brief.aim}\n\n{replicates:,} replicates; {failed:,} fits failed."
    if estimators > MAX_ESTIMATORS or cells > MAX_CELLS:
        size = f"{cells:,} cells by {estimators:,} estimators"
        return Section(brief.title, f"{text} At {size}, its figures say more than a table.")
    return Section(brief.title, text, list(_measures(rows, Wording({}, summary, rows))))


def _measures(rows: pd.DataFrame, words: Wording) -> Iterator[Listing]:
    of_data = data_axes(rows)
    axes = [axis for axis in free_axes(rows, ["label"]) if axis in of_data]
    for measure in (*_MAIN, *(x for x in measure_names(rows) if x not in STATISTICS)):
        known = measured(rows, measure).dropna(subset="value")
        labels = known["label"].unique().tolist()
        lines = []
        for key, cell in groups(known[[*axes, "label", "value", "mcse"]], axes) if labels else ():
            entries = {x["label"]: with_error(x["value"], x["mcse"]) for x in records(cell)}
            lines.append([words.describe(key), *(entries.get(label, "–") for label in labels)])
        if lines:
            yield Listing(["Cell", *labels], lines, words.measure_title([measure], {}))
