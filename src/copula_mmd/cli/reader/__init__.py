"""From a file as people save it to columns of numbers: cells, then the table, then its numbers."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from copula_mmd.cli.reader.cells import PARQUET, read_cells, read_parquet
from copula_mmd.cli.reader.columns import choose_columns
from copula_mmd.cli.reader.numbers import to_numbers
from copula_mmd.cli.reader.table import find_table, is_total
from copula_mmd.errors import InputError


@dataclass(frozen=True)
class Reading:
    values: pd.DataFrame
    """The chosen columns, with NaN where missing. Rows are numbered from 1, below the header."""
    labels: "pd.Series[str] | None"
    """What the file calls each row, if it has a column of names or dates."""
    notes: list[str]
    """What was left out or assumed."""


def read(
    path: Path,
    columns: list[str],
    *,
    sheet: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Reading:
    """Read the named columns or, if there are none, all that hold measurements."""
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be '.' or ',', not {decimal!r}.")
    if path.suffix.lower() in PARQUET:
        table, delimiter, notes = read_parquet(path), None, list[str]()
    else:
        cells, delimiter = read_cells(path, sheet, encoding)
        table, notes = find_table(cells, delimiter, header, columns)
    chosen, label, more = choose_columns(table, columns)
    # Only a file that is not split by commas can well have decimal commas.
    values = to_numbers(table.iloc[:, chosen], decimal, "." if delimiter in (",", None) else None)
    if is_total(values.to_numpy()):
        notes.append(f"Row {len(table):,} was skipped: it is the sum of the rows above it.")
        table, values = table.iloc[:-1], values.iloc[:-1]
    values.index = rows = pd.RangeIndex(1, len(table) + 1)
    labels = None if label is None else table.iloc[:, label].set_axis(rows)
    return Reading(values, labels, notes + more)
