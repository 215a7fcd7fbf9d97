"""The page of each scenario's main measures."""

from collections.abc import Iterator

import pandas as pd

from copula_mmd.study.design.columns import STATISTICS
from copula_mmd.study.report.findings.chapters import with_error
from copula_mmd.study.report.findings.pages import Listing, Section
from copula_mmd.study.report.rows import (
    data_axes,
    free_axes,
    groups,
    measure_names,
    measured,
    recorded,
    records,
    select,
)
from copula_mmd.study.report.setting import absent_estimators, failed_fits
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.spec.scenario import Brief

MAX_ESTIMATORS = 12
MAX_CELLS = 500

_MAIN = ("bias", "rmse", "coverage", "length", "distance", "exceeded", "rejected", "correct")

MEASURES_HEAD = Section(
    "Main tables",
    "Each number is given ± its Monte Carlo standard error, and † means that some fits failed. "
    "results/summary.parquet holds every measure at full precision.",
    level=1,
)


def measures_section(brief: Brief, summary: pd.DataFrame) -> Section:
    rows = select(summary, {}, [])
    estimators, cells = rows["label"].nunique(), rows["cell"].nunique()
    failed = failed_fits(summary, Wording({}, summary)) or "No fit failed."
    text = f"{brief.aim}\n\n{rows['replicates'].max():,} replicates. {failed}"
    if estimators > MAX_ESTIMATORS or cells > MAX_CELLS:
        size = f"{cells:,} cells by {estimators:,} estimators"
        return Section(brief.title, f"{text} At {size}, its figures say more than a table.")
    return Section(brief.title, text, list(_measures(summary, rows)))


def _measures(summary: pd.DataFrame, rows: pd.DataFrame) -> Iterator[Listing]:
    words, of_data = Wording({}, summary, rows), data_axes(rows)
    axes = [axis for axis in free_axes(rows, ["label"]) if axis in of_data]
    for measure in (*_MAIN, *(x for x in measure_names(rows) if x not in STATISTICS)):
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
        yield Listing(["Cell", *labels], lines, words.measure_title([measure], {}), absent)
