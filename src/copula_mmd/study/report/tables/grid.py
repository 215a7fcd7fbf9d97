"""Arranges a scenario's results into the rows, columns and entries of a declared table."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from copula_mmd.study.design.procedure import ORACLE
from copula_mmd.study.report.comparing import (
    BEST,
    MIN_REPLICATES,
    OF_ANY_REPLICATES,
    ROUGH_IN_WORDS,
    TIED,
    UNDECIDED,
    UNDECIDED_IN_WORDS,
    aim_in_words,
    aim_of,
    outcomes,
    reduced,
    tie_in_words,
)
from copula_mmd.study.report.footnotes import footnote
from copula_mmd.study.report.rows import (
    Key,
    data_axes,
    free_axes,
    in_order,
    measured,
    naming_axes,
    recorded,
    records,
    select,
    stacked,
    with_terms,
    without_scale,
)
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.results.terms import noise
from copula_mmd.study.spec.reports import MEASURE, TableSpec

NOTHING = "–"
_MOST_PLACES = 12
_ENTRY = ("value", "mcse", "_places", "_outcome", "failed")


class TableEntry(NamedTuple):
    """One number of a table, with its outcome against the best of its rivals."""

    value: float = math.nan
    mcse: float = math.nan
    places: int = 0
    outcome: str = ""
    failed: int = 0

    @property
    def mark(self) -> str:
        return self.outcome if self.outcome in (BEST, TIED) else ""

    def rounded(self, number: float) -> str:
        return f"{number:z.{self.places}f}".replace("-", "−") if math.isfinite(number) else NOTHING


@dataclass(frozen=True)
class TableGrid:
    """A table's content, before it is written in any format."""

    table: TableSpec
    words: Wording
    rows: list[Key]
    columns: list[Key]
    entries: list[list[TableEntry]]
    remarks: list[str]
    """What the entries are, their setting, and what is left out of them."""
    has_oracle: bool = False

    def stub_titles(self) -> list[str]:
        """Return the headings over the rows' keys: a symbol where the axis has one."""
        symbols = {axis: self.words.symbol(axis) for axis in self.rows[0]}
        return [x if len(x) <= 2 else self.words.title(axis) for axis, x in symbols.items()]

    def stub(self, row: Key) -> list[str]:
        return [self.words.word(axis, value) or NOTHING for axis, value in row.items()]

    def heading(self, column: Key) -> list[str]:
        """Return a phrase for each axis of a column, which is empty where it does not apply."""
        phrases = [self.words.phrase(axis, value) for axis, value in column.items()]
        return phrases if any(phrases) else [*phrases[:-1], NOTHING]

    def notes(self, tied_look: str) -> Iterator[str]:
        """Yield the footnote's sentences. `tied_look` is how this format marks a tie."""
        table, entries = self.table, [entry for row in self.entries for entry in row]
        if table.footnote is not True:
            yield from filter(None, [table.footnote])
            return
        yield from filter(None, self.remarks)
        found = {entry.outcome for entry in entries}
        aims = {self.words.title(x): aim_of(x, table.best) for x in table.value}
        if BEST in found:
            told = "; ".join(f"{x} {aim_in_words(aim)}" for x, aim in aims.items() if aim != "none")
            but = ", other than the oracle" if self.has_oracle else ""
            yield f"Bold: the best estimator in each setting{but} ({told})."
        if TIED in found:
            fullest = max(map(tie_in_words, aims.values()), key=len)
            yield f"{tied_look}: not surely worse, being {fullest}"
        unpaired = [self.words.title(x) for x in table.value if x not in OF_ANY_REPLICATES]
        if BEST in found and unpaired and any(entry.failed for entry in entries):
            told = " and ".join(unpaired)
            yield f"For {told}, two that fitted different replicates are compared unpaired."
        if UNDECIDED in found:
            yield f"None is marked where {UNDECIDED_IN_WORDS}."


def arrange(table: TableSpec, summary: pd.DataFrame, estimates: Path) -> TableGrid:
    """Return the content of a declared table, from a summary and its estimates."""
    summary = without_scale(summary) if "scale" in table.reduce else summary
    selected = select(summary, table.where, [*table.axes, *table.reduce])
    words = Wording(summary, table.labels)
    rows = recorded(selected, table.value).reset_index(drop=True)
    names = (words.measure_title([x], selected, table.reduce) for x in table.value)
    remarks = [f"{' and '.join(names)}, with Monte Carlo standard errors in brackets."]
    if rows.empty:
        remarks.append("No result meets this table's conditions.")
        return TableGrid(table, words, [{}], [{MEASURE: table.value[0]}], [[TableEntry()]], remarks)
    of_data = ["estimand", *data_axes(rows)]
    down, across = _sides(table, rows, of_data)
    axes = [axis for axis in (*down, *across) if axis != MEASURE]
    cell = [axis for axis in axes if axis in of_data]

    parts = [
        _entries(table, recorded(rows, [name]), name, axes, cell, estimates) for name in table.value
    ]
    every = pd.concat(parts, ignore_index=True)
    found = {
        tuple(row[axis] for axis in (*down, *across)): TableEntry(*(row[x] for x in _ENTRY))
        for row in records(every)
    }
    stubs, headings = in_order(every, down), in_order(every, across)
    entries = [
        [found.get((*row.values(), *column.values()), TableEntry()) for column in headings]
        for row in stubs
    ]
    setting, unshared, absent, failed = footnote(table, summary, selected, table.value, axes, words)
    is_rough = every["_outcome"].any() and rows["replicates"].min() < MIN_REPLICATES
    rough = ROUGH_IN_WORDS if is_rough else ""
    remarks += [setting, rough, unshared, absent, failed and f"† {failed}"]
    return TableGrid(table, words, stubs, headings, entries, remarks, ORACLE in set(rows["method"]))


def _sides(table: TableSpec, rows: pd.DataFrame, of_data: list[str]) -> tuple[list[str], list[str]]:
    """Return the axes that run down and those that run across.

    An axis with no role goes outside the rows if it is the data's, and else beside the estimator.
    """
    down, across = [*table.rows], [*table.columns]
    taken = [*table.axes, *table.reduce]
    names = [x for x in ("family", "contamination", "estimator") if x not in table.reduce]
    free = naming_axes(rows, names, table.axes)
    # Two estimators must not meet in one entry, though each has cells of its own to reduce.
    apart = {*taken, *of_data} - {axis for axis in table.reduce if axis in of_data}
    would_meet = (rows.groupby(list(apart), sort=False)["estimator"].nunique() > 1).any()
    if would_meet and "estimator" not in (*taken, *free):
        free.append("estimator")
    free += free_axes(rows, [*taken, *free])

    is_down = any(axis not in (*of_data, MEASURE) for axis in down)
    is_across = any(axis not in (*of_data, MEASURE) for axis in across)
    side = down if is_down and not is_across else across
    if "estimator" in free:
        first = next((i for i, x in enumerate(side) if x not in (*of_data, MEASURE)), len(side))
        side.insert(first, "estimator")
    side += [axis for axis in free if axis not in (*of_data, "estimator")]
    down[:0] = [axis for axis in free if axis in of_data]
    if MEASURE not in (*down, *across) and (len(table.value) > 1 or not across):
        across.insert(0, MEASURE)
    return down, across


def _entries(
    table: TableSpec, rows: pd.DataFrame, measure: str, axes: list[str], cell: list[str], path: Path
) -> pd.DataFrame:
    """Return the entries of one measure. Rivals agree in the axes `cell`."""
    rows = with_terms(measured(rows, measure), path)
    rows = rows.assign(noise=list(noise(stacked(rows))))
    kept = reduced(rows, table.reduce, axes)
    return kept[[*axes, "measure", "value", "mcse", "failed"]].assign(
        _places=_places(kept) if table.digits is None else table.digits,
        _outcome=outcomes(kept, cell, aim_of(measure, table.best)),
    )


def _places(entries: pd.DataFrame) -> int:
    """Return the decimal places that show two digits of the typical error, and one of most."""
    errors = entries["mcse"][entries["mcse"] > 1e-9 * entries["value"].abs()].to_numpy(float)
    if not len(errors):
        return 3
    typical = 1 - math.floor(math.log10(np.median(errors)))
    smallest = -math.floor(math.log10(errors.min()))
    return int(np.clip(max(typical, min(smallest, typical + 3)), 0, _MOST_PLACES))
