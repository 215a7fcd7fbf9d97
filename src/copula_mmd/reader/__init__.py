"""From a file as people save it to columns of numbers: cells, then the table, then its numbers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from copula_mmd.errors import InputError
from copula_mmd.reader import parquet
from copula_mmd.reader.layout import check_beside, find_table, notes_on_blanks
from copula_mmd.reader.measurements import choose_columns, position_of
from copula_mmd.reader.numbers import TEXT, notes_on_marks, to_numbers
from copula_mmd.reader.sheet import WORKBOOKS, format_suffix, read_bytes, read_sheet, read_text
from copula_mmd.reader.totals import find_totals

_SHOWN_RUNS = 8


@dataclass(frozen=True)
class Reading:
    """The numbers in a file, with what is needed to point a user back to its lines."""

    values: pd.DataFrame
    """The chosen columns, with NaN where missing, indexed by their lines in the file."""
    written: pd.DataFrame
    """The same cells as the file spells them."""
    labels: "pd.Series[str] | None"
    """What the file calls each row, if it has a column of names or dates."""
    notes: list[str]
    """What was left out or assumed."""
    weights: "pd.Series[float] | None"
    cells: Callable[[], pd.DataFrame]
    """Gives the same rows with all of the file's columns."""
    categorical: tuple[int, ...]
    """The positions of the columns that hold ordered categories, coded 0, 1, 2, …."""

    @property
    def place(self) -> str:
        """What the index counts: lines, or the rows of a Parquet file."""
        return str(self.values.index.name or "line")

    def where(self, lines: Iterable[int]) -> str:
        """Return some places in the file as text, such as "lines 3, 17, 40-45"."""
        ordered = sorted(lines)
        return f"{self.place}{'s' if len(ordered) > 1 else ''} {_in_runs(ordered)}"

    def row_numbers(self, lines: Iterable[int]) -> list[int]:
        """Return the lines' numbers among the rows of data, from 1."""
        return [int(at) + 1 for at in self.values.index.get_indexer(pd.Index(lines))]


def read(
    path: Path,
    columns: list[str],
    *,
    weights: str | None = None,
    sheet: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Reading:
    """Read the named columns or, if there are none, all that hold measurements.

    The path `-` stands for standard input.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be '.' or ',', not {decimal!r}.")
    suffix = format_suffix(path)
    # A Parquet file is read column by column, so it may be larger than the others.
    source = path if path.suffix.lower() in parquet.SUFFIXES else read_bytes(path)
    is_parquet, delimiter = False, None
    if isinstance(source, Path) or source.startswith(parquet.SIGNATURE):
        table, is_parquet = parquet.read_parquet(source), True
    elif suffix in WORKBOOKS:
        table = find_table(read_sheet(source, sheet), None, header, columns)
    else:
        cells, delimiter = read_text(source, encoding)
        table = find_table(cells, delimiter, header, columns)
    rows = table.rows
    weights_at = None if weights is None else position_of(weights, list(rows.columns))
    chosen, label, column_notes = choose_columns(rows, columns, table.index_names, weights_at)
    numeric = chosen if weights_at is None else [*chosen, weights_at]
    if not columns and not is_parquet:
        check_beside(table, chosen)

    # Only a file that is not split by commas can well have decimal commas.
    usual_mark = "." if delimiter in (",", None) else None
    # `values` holds the chosen columns, and after them any weights.
    values = to_numbers(rows.iloc[:, numeric], decimal, usual_mark, weights_at=len(chosen))
    others = [rows.iloc[:, j] for j in range(rows.shape[1]) if j not in numeric]
    is_total, total_notes = find_totals(
        values.iloc[:, : len(chosen)], [x for x in others if x.dtype == TEXT]
    )
    skipped = sorted([*table.skipped, *rows.index[is_total]])
    values, rows = values[~is_total], rows[~is_total]

    fitted = values.iloc[:, : len(chosen)]
    labels = None if label is None else rows.iloc[:, label]
    told = f"These {rows.index.name or 'line'}s are not data, and were skipped"
    notes = [f"{told}: {_in_runs(skipped)}."] if skipped else []
    notes += table.notes + total_notes + notes_on_blanks(fitted, table.after_blanks)
    notes += notes_on_marks(rows.iloc[:, numeric]) + column_notes

    def all_cells() -> pd.DataFrame:
        if is_parquet:
            return parquet.as_stored(source, rows.index).set_axis(rows.index)
        whole = rows.copy()
        for k, j in enumerate(numeric):
            whole.isetitem(j, values.iloc[:, k].to_numpy())
        return whole

    row_weights = None if weights_at is None else values.iloc[:, -1]
    categorical = tuple(j for j, name in enumerate(fitted.columns) if name in table.ordered_names)
    return Reading(fitted, rows.iloc[:, chosen], labels, notes, row_weights, all_cells, categorical)


def _in_runs(lines: list[int]) -> str:
    """Return sorted numbers as --set-aside takes them, or the first of many.

    >>> _in_runs([3, 17, 40, 41, 42]), _in_runs(list(range(0, 20, 2)))
    ('3, 17, 40-42', '0, 2, 4, 6, 8, 10, 12, 14 and 2 more')
    """
    runs = np.split(lines, np.flatnonzero(np.diff(lines) > 1) + 1)[:_SHOWN_RUNS]
    shown = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    more = len(lines) - sum(map(len, runs))
    return f"{shown} and {more:,} more" if more else shown
