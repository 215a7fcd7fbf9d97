"""Numbers as people write them: 1,234.5 or 1.234,5, with a currency, a per cent or brackets."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from copula_mmd.data.ranks import doubled_ranks
from copula_mmd.errors import InputError
from copula_mmd.numerics import Array

Column: TypeAlias = "pd.Series[Any]"

TEXT = pd.StringDtype("pyarrow")

HEAD = 200
"""The number of lines, at the top of a file, from which its layout is guessed."""

ACCOUNTING_ZERO = "-   "
"""Excel's accounting formats write zero as a dash, and pad it to the width of two decimals."""

_CURRENCY = "[$€£¥₹]"
_ZERO = rf"{_CURRENCY} *[-–]|[-–] *{_CURRENCY}|{ACCOUNTING_ZERO}".replace(" *", "[ \u00a0]*")
_USUAL_MISSING = (
    r"(?i:|<?na>?|#?n[/.]a\.?|nan|nat|null|none|nil|missing|\\N|[-–—.?]+|#[a-z/0]+[!?]|#NV)"
)
_AGENCY_MISSING = r":(?: ?@?[a-zA-Z]{1,3})?|…|\*+|MM?|x|\[[cxz]\]|\((?:[DSX]|NA)\)|Ice|Eqp|Ssn"
"""Marks of statistical offices and gauges for a value that is unknown or withheld."""
_FLAG = r"([\d%])(?: [bcdefprsu]| [bcd][deprsu]{1,3}| e[psu]| ?[(\[][a-z][)\]]| ?[*#]+)$"
"""A footnote after a value: 12.5 p, 12.5 bep, 12.5 [r] or 12.5*. Not k, m or bn, which scale it."""
_PLAIN = r"-?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?"
"""A number without signs of currency or grouping. Most are such, and are quick to match."""
_RESPELLINGS = {
    f"^(?:{_ZERO})$": "0",
    _FLAG: r"\1",
    f"^'|[ \u00a0\u202f]*(?:{_CURRENCY}|%)[ \u00a0]*": "",
    r"^\((.*)\)$": r"-\1",  # Accountants write a negative number in brackets,
    r"^(.*\d)-$": r"-\1",  # or with the minus behind it.
    "^[−–]": "-",
}
_GROUPING = " '’\u00a0\u2009\u202f"


def _pattern(decimal: str, thousands: str) -> str:
    group = f"[{thousands}{_GROUPING}]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})"
    return rf"(?i)[+-]?(?:(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?|inf|infinity)"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def _bare(column: Column) -> Column:
    """Return the cells without flags and units, and with a plain minus."""
    if matches(column, f"{_PLAIN}|").all():
        return column
    return _replaced(column, _RESPELLINGS)


def _replaced(column: Column, replacements: dict[str, str]) -> Column:
    cells = pa.array(column)
    for pattern, replacement in replacements.items():
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return pd.Series(pd.arrays.ArrowStringArray(cells), column.index)


def matches(column: Column, pattern: str) -> Array:
    """Return whether each whole cell matches the pattern."""
    # pandas would parse the pattern again at each call, which is slower than the match.
    return np.array(pc.match_substring_regex(pa.array(column), f"^(?:{pattern})$"), bool)


def grid_matches(cells: pd.DataFrame, pattern: str) -> Array:
    return matches(_stacked(cells), pattern).reshape(cells.shape, order="F")


def classify(cells: pd.DataFrame) -> tuple[Array, Array]:
    """Mark the cells that are numbers, and those that are words. The others are missing."""
    stacked = _stacked(cells)
    numbers = is_number(stacked).reshape(cells.shape, order="F")
    return numbers, ~numbers & ~is_missing(stacked).reshape(cells.shape, order="F")


def _stacked(cells: pd.DataFrame) -> Column:
    columns = [column for _, column in cells.items()]
    return pd.concat(columns, ignore_index=True) if columns else pd.Series(dtype=TEXT)


def is_missing(column: Column) -> Array:
    if column.dtype != TEXT:
        return column.isna().to_numpy()
    return matches(column, f"{_USUAL_MISSING}|{_AGENCY_MISSING}")


def is_number(column: Column) -> Array:
    """Return whether each cell is a number, with either decimal mark."""
    if column.dtype != TEXT:
        return column.notna().to_numpy()
    found = matches(column, _PLAIN)
    if not found.all():
        found[~found] = matches(_bare(column[~found]), "|".join(_PATTERNS.values()))
    return found


def is_numeric(column: Column) -> bool:
    """Return whether numbers outnumber other text, so that a mistyped cell hides no column."""
    return bool(2 * is_number(column).sum() > (~is_missing(column)).sum())


def notes_on_marks(table: pd.DataFrame) -> list[str]:
    """Say how the marks that are open to doubt were read, with an example of each."""
    meanings = {
        _AGENCY_MISSING: "Marks such as {} were read as missing.",
        _ZERO: "Dashes in an accounting format, such as {}, were read as zero.",
        f".*{_FLAG}": "Flags after values, as in {}, were ignored.",
    }
    notes = []
    for pattern, note in meanings.items():
        found = (x[matches(x, pattern)] for _, x in table.items() if x.dtype == TEXT)
        if (cells := next(filter(len, found), None)) is not None:
            notes.append(note.format(_cell(cells, 0)))
    return notes


def to_numbers(
    table: pd.DataFrame, decimal: str | None, usual: str | None, weights_at: int | None = None
) -> pd.DataFrame:
    """Return every column as floats, with NaN where a value is missing.

    In a column such as 1.234, 987 either mark may be the decimal one. Then the other columns
    decide, or else the `usual` mark. Without one, the two marks must give the same ranks.
    In the column at the position `weights_at`, they must give the same ratios.
    """
    columns = [table.iloc[:, j] for j in range(table.shape[1])]
    by_mark = [_values_by_mark(column, decimal or ".,") for column in columns]
    certain = {mark for found in by_mark if len(found) == 1 for mark in found}
    mark = certain.pop() if len(certain) == 1 else usual
    values = [
        _decide(columns[j], found, mark, _ratios if j == weights_at else doubled_ranks)
        for j, found in enumerate(by_mark)
    ]
    return pd.DataFrame(np.column_stack(values), table.index, table.columns)


def _values_by_mark(column: Column, marks: str) -> dict[str, Array]:
    """Return the values under each decimal mark that suits the whole column."""
    if column.dtype != TEXT:
        return dict.fromkeys(marks, column.to_numpy(float))
    bare, missing = _bare(column), is_missing(column)
    suits = {mark: matches(bare, _PATTERNS[mark]) | missing for mark in marks}
    best = max(suits.values(), key=np.sum)
    if not best.all():
        at = int(best.argmin())
        mixed = is_number(column)[at]
        cause = "whose decimal mark is not that of the column" if mixed else "which is not a number"
        raise InputError(f"Column {column.name!r} has {_cell(column, at)}, {cause}.")
    unit = np.where(matches(column, ".*%.*"), 100, 1)
    return {mark: _floats(bare.mask(missing), mark) / unit for mark in marks if suits[mark].all()}


def _floats(bare: Column, decimal: str) -> Array:
    thousands = "," if decimal == "." else "."
    digits = _replaced(bare, {f"[{thousands}{_GROUPING}]": "", ",": "."})
    return digits.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)


def _ratios(values: Array) -> Array:
    return np.asarray(np.round(values / (np.abs(values).max() or 1), 12))


def _decide(
    column: Column,
    by_mark: dict[str, Array],
    mark: str | None,
    what_counts: Callable[[Array], Array],
) -> Array:
    """Return the values under `mark`. Without one, all marks must agree in `what_counts`."""
    if mark in by_mark:
        return by_mark[mark]
    first, *others = by_mark.values()
    known = ~np.isnan(first)
    if not known.any():
        return first
    for other in others:
        if (what_counts(first[known]) != what_counts(other[known])).any():
            at = int((known & (first != other)).argmax())
            raise InputError(
                f"Column {column.name!r} has {_cell(column, at)}, which may be {first[at]:.12g} or "
                f"{other[at]:.12g}. Give the decimal mark: --decimal . or --decimal ,"
            )
    return first


def _cell(column: Column, at: int) -> str:
    return f"{column.iloc[at]!r:.60} in {column.index.name or 'line'} {column.index[at]}"
