"""From a declared table and a scenario's results to its rows, columns and entries."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from copula_mmd.study.design.procedure import ORACLE
from copula_mmd.study.report.comparison import (
    BEST,
    OF_ANY_REPLICATES,
    ROUGH_IN_WORDS,
    TIED,
    UNDECIDED,
    UNDECIDED_IN_WORDS,
    aim_in_words,
    aim_of,
    in_shared_cells,
    reduced,
    tie_in_words,
    verdicts,
    with_terms,
)
from copula_mmd.study.report.conventions import MIN_REPLICATES
from copula_mmd.study.report.rows import (
    TERMS,
    Key,
    data_axes,
    free_axes,
    in_order,
    measured,
    naming_axes,
    recorded,
    records,
    select,
    without_scale,
)
from copula_mmd.study.report.setting import absent_estimators, failed_fits, setting, unshared_cells
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.results.terms import noise
from copula_mmd.study.spec.reports import MEASURE, TableSpec

NOTHING = "–"
_MOST_PLACES = 12
_ENTRY = ("value", "mcse", "_places", "_verdict", "failed")


class Entry(NamedTuple):
    value: float = math.nan
    mcse: float = math.nan
    places: int = 0
    verdict: str = ""
    failed: int = 0

    @property
    def mark(self) -> str:
        return self.verdict if self.verdict in (BEST, TIED) else ""

    def rounded(self, number: float) -> str:
        return f"{number:z.{self.places}f}".replace("-", "−") if math.isfinite(number) else NOTHING


@dataclass(frozen=True)
class Grid:
    table: TableSpec
    words: Wording
    rows: list[Key]
    columns: list[Key]
    entries: list[list[Entry]]
    remarks: list[str]
    """The setting, and what is left out of the entries."""
    has_oracle: bool = False

    def stub_titles(self) -> list[str]:
        """A symbol where the axis has one."""
        symbols = {axis: self.words.symbol(axis) for axis in self.rows[0]}
        return [x if len(x) <= 2 else self.words.title(axis) for axis, x in symbols.items()]

    def stub(self, row: Key) -> list[str]:
        return [self.words.word(axis, value) or NOTHING for axis, value in row.items()]

    def heading(self, column: Key) -> list[str]:
        """A phrase for each axis, which is empty where it does not apply."""
        phrases = [self.words.phrase(axis, value) for axis, value in column.items()]
        return phrases if any(phrases) else [*phrases[:-1], NOTHING]

    def notes(self, tied_look: str) -> list[str]:
        if self.table.footnote is not True:
            return [self.table.footnote] if self.table.footnote else []
        return list(self._notes(tied_look))

    def _notes(self, tied_look: str) -> Iterator[str]:
        table, entries = self.table, [entry for row in self.entries for entry in row]
        names = (self.words.measure_title([x], table.reduce) for x in table.value)
        yield f"{' and '.join(names)}, with Monte Carlo standard errors in brackets."
        yield from filter(None, self.remarks)
        found = {entry.verdict for entry in entries}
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


def arrange(table: TableSpec, summary: pd.DataFrame, estimates: Path) -> Grid:
    summary = without_scale(summary) if "scale" in table.reduce else summary
    selected = select(summary, table.where, [*table.axes, *table.reduce])
    words = Wording(table.labels, summary, selected)
    rows = recorded(selected, table.value).reset_index(drop=True)
    if rows.empty:
        nothing = "No result meets this table's conditions."
        return Grid(table, words, [{}], [{MEASURE: table.value[0]}], [[Entry()]], [nothing])
    of_data = ["estimand", *data_axes(rows)]
    down, across = _sides(table, rows, of_data)
    axes = [axis for axis in (*down, *across) if axis != MEASURE]
    cell = [axis for axis in axes if axis in of_data]

    parts = [
        _entries(table, recorded(rows, [name]), name, axes, cell, estimates) for name in table.value
    ]
    every = pd.concat(parts, ignore_index=True)
    found = {
        tuple(row[axis] for axis in (*down, *across)): Entry(*(row[x] for x in _ENTRY))
        for row in records(every)
    }
    stubs, headings = in_order(every, down), in_order(every, across)
    entries = [
        [found.get((*row.values(), *column.values()), Entry()) for column in headings]
        for row in stubs
    ]
    used = rows[in_shared_cells(rows, table.reduce, axes)]
    is_rough = every["_verdict"].any() and rows["replicates"].min() < MIN_REPLICATES
    failed = failed_fits(used, words)
    remarks = [
        setting(table, used if len(used) else rows, axes, words),
        ROUGH_IN_WORDS if is_rough else "",
        unshared_cells(rows, table.reduce, axes, words),
        absent_estimators(summary, table.where, selected, table.value, words),
        failed and f"† {failed}",
    ]
    has_oracle = ORACLE in set(rows["method"])
    return Grid(table, words, stubs, headings, entries, remarks, has_oracle)


def _sides(table: TableSpec, rows: pd.DataFrame, of_data: list[str]) -> tuple[list[str], list[str]]:
    """The axes down and across. One with no role goes outside the rows if it is the data's, and
    otherwise beside the estimator."""
    down, across = [*table.rows], [*table.columns]
    taken = [*table.axes, *table.reduce]
    names = [x for x in ("family", "contamination", "estimator") if x not in table.reduce]
    free = naming_axes(rows, names, table.axes)
    # Two estimators must not meet in one entry, though each has cells of its own to reduce.
    apart = {*taken, *of_data} - {axis for axis in table.reduce if axis in of_data}
    if "estimator" not in (*taken, *free) and _needs_the_estimator(rows, list(apart)):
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


def _needs_the_estimator(rows: pd.DataFrame, taken: list[str]) -> bool:
    return bool((rows.groupby(taken, sort=False)["estimator"].nunique() > 1).any())


def _entries(
    table: TableSpec, rows: pd.DataFrame, measure: str, axes: list[str], cell: list[str], path: Path
) -> pd.DataFrame:
    """The entries of one measure. `cell` is those of the `axes` in which rivals agree."""
    rows = with_terms(measured(rows, measure), path)
    rows = rows.assign(noise=list(noise(np.stack(rows[TERMS].tolist()))))
    kept = reduced(rows, table.reduce, axes)
    return kept[[*axes, "measure", "value", "mcse", "failed"]].assign(
        _places=_places(kept) if table.digits is None else table.digits,
        _verdict=verdicts(kept, cell, aim_of(measure, table.best)),
    )


def _places(entries: pd.DataFrame) -> int:
    """The same for all: two digits of the typical error, and one of nearly any other."""
    errors = entries["mcse"][entries["mcse"] > 1e-9 * entries["value"].abs()].to_numpy(float)
    if not len(errors):
        return 3
    typical = 1 - math.floor(math.log10(np.median(errors)))
    smallest = -math.floor(math.log10(errors.min()))
    return int(np.clip(max(typical, min(smallest, typical + 3)), 0, _MOST_PLACES))
