"""Finds the table among a file's cells: its names, its rows, and the lines that are not data."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from copula_mmd.errors import InputError
from copula_mmd.numerics import Array
from copula_mmd.reader.header import find_header, lines_of_units
from copula_mmd.reader.numbers import HEAD, classify, is_missing, is_number, is_numeric, matches
from copula_mmd.reader.several import check_below, lines_after_gaps, table_edges
from copula_mmd.reader.totals import NAMES_A_TOTAL, SUMMARY


@dataclass(frozen=True)
class Sheet:
    rows: pd.DataFrame
    """Under their columns' names, and indexed by their place in the file."""
    notes: list[str]
    skipped: list[int] = field(default_factory=list)
    """The lines below the header that are not data."""
    after_gaps: "pd.Index[int]" = field(default_factory=lambda: pd.RangeIndex(0))
    """The lines that follow an empty one."""
    edges: set[int] = field(default_factory=set)
    """The columns at which a second table may start."""
    index_names: set[str] = field(default_factory=set)
    """The columns that the file declares to be an index."""


def find_table(
    cells: pd.DataFrame, delimiter: str | None, header: int | None, wanted: list[str]
) -> Sheet:
    """`header` is the line of the names, or 0 for none. `wanted` are names that it should have."""
    if cells.empty:
        raise InputError("The file is empty.")
    if header:
        if header not in cells.index:
            raise InputError(f"--header is {header}, but that line is empty or past the end.")
        cells = cells.loc[header:]
        cells = cells.loc[:, (cells != "").any().to_numpy(bool)]
    first = cells.iloc[:, 0]
    is_comment = first.str.match(r"#(?:\s|\D*$)").to_numpy(bool) & ~is_missing(first)
    uncommented = cells[~is_comment]
    numeric = _numeric_columns(uncommented.head(HEAD))
    notes = []
    if header is None:
        head = cells[(~is_comment).cumsum() <= HEAD]  # The header may be written as a comment.
        header, of_numbers = find_header(head, numeric, wanted, by_spaces=delimiter == " ")
        if of_numbers:
            notes = [f"Line {header} was read as the header. If it is data, give --header 0."]

    below = uncommented.loc[header + 1 :]
    units = lines_of_units(below.head(HEAD), numeric)
    above = cells.loc[: max([header, *units])]
    after_gaps = lines_after_gaps(cells, is_text=delimiter is not None)
    body = below.drop(units)
    body = body.drop(_footer(body.tail(HEAD), numeric, after_gaps))
    if numeric.any():
        repeats = _repeats(body, above)
        check_below(body, numeric, repeats, after_gaps)
        # In a column of numbers, Total cannot be a firm's name.
        is_total = matches(body.iloc[:, int(numeric.argmax())], f"{SUMMARY}|{NAMES_A_TOTAL}")
        body = body[~(repeats | is_total)]
    if body.empty:
        raise InputError("The file has no rows of numbers.")

    if header:
        names = _names(cells.loc[[header]].iloc[0].tolist(), body, delimiter)
    else:
        names = [str(j + 1) for j in range(body.shape[1])]
        notes = [f"Line {body.index[0]} was read as data. If it is a header, use --header."]
    if delimiter == " ":
        _check_even(body, names if header else None)
    skipped = cells.loc[header + 1 :].index.difference(body.index).tolist()
    edges = table_edges(cells.loc[: header - 1], names, numeric)
    return Sheet(body.set_axis(names, axis=1), notes, skipped, after_gaps, edges)


def _numeric_columns(head: pd.DataFrame) -> Array:
    """Mark the columns in which numbers outnumber words, in the lines that hold any number."""
    numbers, words = classify(head)
    return np.asarray(numbers.sum(axis=0) > words[numbers.any(axis=1)].sum(axis=0))


def _repeats(body: pd.DataFrame, above: pd.DataFrame) -> Array:
    """Mark the rows that equal a title, the header or its units, as on a new page."""
    found = body.iloc[:, 0].isin(above.iloc[:, 0]).to_numpy(bool, copy=True)
    lines = set(above.itertuples(index=False, name=None))
    found[found] = [row in lines for row in body[found].itertuples(index=False, name=None)]
    return found


def _footer(tail: pd.DataFrame, numeric: Array, after_gaps: "pd.Index[int]") -> "pd.Index[int]":
    """Return the remarks below the last row. Totals among them stay, to be checked."""
    numbers, words = classify(tail.loc[:, numeric])
    filled = (tail != "").to_numpy(bool)
    has_numbers, is_summary = numbers.any(axis=1), matches(tail.iloc[:, 0], SUMMARY)
    at_end = ~np.logical_or.accumulate((has_numbers & ~is_summary)[::-1])[::-1]
    set_off = np.logical_or.accumulate(at_end & tail.index.isin(after_gaps))
    # Any other line without numbers is a row whose values are all missing.
    is_remark = set_off | words.any(axis=1) | (filled.sum(axis=1) == 1)
    return tail.index[np.flatnonzero(at_end & ~has_numbers & is_remark)]


def _names(header: list[str], body: pd.DataFrame, delimiter: str | None) -> list[str]:
    """A name for each column, which is empty for the row names."""
    names = [" ".join(name.split()) for name in header]
    names[0] = names[0].lstrip("# ") or names[0]
    width = _width(names)
    beyond = body.iloc[:, width:]
    is_long = (beyond != "").any(axis=1).to_numpy(bool)
    if delimiter is None or not is_long.any():
        return names
    first = body.iloc[:, 0]
    are_names = first.is_unique and not (is_numeric(first) and first.str.contains("[.,]").any())
    if beyond.shape[1] == 1 and is_long.mean() > 0.5 and are_names:
        return ["", *names[:-1]]  # R writes no name above its row names.
    if is_numeric(body.iloc[:, width - 1]):  # Text beyond it is a remark in the margin.
        is_long = beyond.apply(is_number).any(axis=1).to_numpy(bool)
    if is_long.any():
        raise InputError(
            f"Line {body.index[is_long][0]} has more cells than the header's {width}. "
            "A value that holds the delimiter needs quotation marks."
        )
    return names


def _width(names: list[str]) -> int:
    """The number of columns up to the last that has a name."""
    return max(j for j, name in enumerate(names) if name) + 1


def _check_even(body: pd.DataFrame, names: list[str] | None) -> None:
    """Between spaces an empty cell leaves no trace, and would shift the rest of its row."""
    counts = (body != "").sum(axis=1)
    width = _width(names) if names else counts.iloc[0]
    uneven = counts[counts != width]
    if len(uneven):
        raise InputError(
            f"Line {uneven.index[0]} has {uneven.iloc[0]} cells, and the table {width}. Where "
            "spaces separate cells, write NA for a missing value, and quote text that has spaces."
        )
