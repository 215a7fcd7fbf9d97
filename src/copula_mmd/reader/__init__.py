"""From a file as people save it to columns of numbers: cells, then the table, then its numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from copula_mmd.errors import InputError
from copula_mmd.reader import parquet
from copula_mmd.reader.cells import WORKBOOKS, read_sheet, read_text
from copula_mmd.reader.columns import choose_columns, position_of
from copula_mmd.reader.numbers import TEXT, notes_on_marks, to_numbers
from copula_mmd.reader.several import check_beside, check_blocks
from copula_mmd.reader.source import format_suffix, read_bytes
from copula_mmd.reader.table import find_table
from copula_mmd.reader.totals import find_totals

_SHOWN_LINES = 8


@dataclass(frozen=True)
class Reading:
    values: pd.DataFrame
    """The chosen columns, with NaN where missing. Rows are numbered from 1, below the header."""
    labels: "pd.Series[str] | None"
    """What the file calls each row, if it has a column of names or dates."""
    notes: list[str]
    """What was left out or assumed."""
    weights: "pd.Series[float] | None"
    cells: Callable[[], pd.DataFrame]
    """Gives the same rows with all of the file's columns."""
    categorical: tuple[int, ...]
    """Which of the values' columns are the places of ordered categories."""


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
        check_beside(rows, chosen, table.edges)

    # Only a file that is not split by commas can well have decimal commas.
    usual_mark = "." if delimiter in (",", None) else None
    values = to_numbers(rows.iloc[:, numeric], decimal, usual_mark, weights_at=len(chosen))
    others = [rows.iloc[:, j] for j in range(rows.shape[1]) if j not in numeric]
    is_total, total_notes = find_totals(
        values.iloc[:, : len(chosen)], [x for x in others if x.dtype == TEXT]
    )
    skipped = sorted([*table.skipped, *rows.index[is_total]])
    values, rows = values[~is_total], rows[~is_total]
    check_blocks(values.iloc[:, : len(chosen)], table.after_gaps)

    row_numbers = pd.RangeIndex(1, len(rows) + 1)
    labels = None if label is None else rows.iloc[:, label].set_axis(row_numbers)
    notes = _skipped_notes(skipped, "Rows" if is_parquet else "Lines")
    notes += table.notes + total_notes + notes_on_marks(rows.iloc[:, numeric]) + column_notes

    def all_cells() -> pd.DataFrame:
        if is_parquet:
            return parquet.as_stored(source, rows.index).set_axis(row_numbers)
        whole = rows.copy()
        for k, j in enumerate(numeric):
            whole.isetitem(j, values.iloc[:, k].to_numpy())
        return whole.set_axis(row_numbers)

    fitted = values.iloc[:, : len(chosen)].set_axis(row_numbers)
    row_weights = None if weights_at is None else values.iloc[:, -1].set_axis(row_numbers)
    ordered = parquet.ordered_names(source) if is_parquet else set()
    categorical = tuple(j for j, name in enumerate(fitted.columns) if name in ordered)
    return Reading(fitted, labels, notes, row_weights, all_cells, categorical)


def _skipped_notes(lines: list[int], what: str) -> list[str]:
    shown = ", ".join(map(str, lines[:_SHOWN_LINES]))
    if len(lines) > _SHOWN_LINES:
        shown += f" and {len(lines) - _SHOWN_LINES:,} more"
    return [f"{what} that are not data were skipped: {shown}."] if lines else []
