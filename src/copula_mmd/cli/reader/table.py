"""Finds the table among a file's cells: its header, its rows, and what stands around them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from copula_mmd.cli.reader.numbers import HEAD, Column, is_missing, is_number, is_numeric, matches
from copula_mmd.cli.reader.several import check_below, lines_after_gaps
from copula_mmd.cli.reader.totals import NAMES_A_TOTAL, SUMMARY
from copula_mmd.errors import InputError
from copula_mmd.numerics import Array

_NO_NAME = r"[(\[].*[)\]]|[<>].*\d|"  # A unit, or a value beyond a limit of detection.
_UNIT = (
    r"[(\[](?:.*[^\d.,].*|0+)[)\]]|[kmM]? ?(?:[$€£¥₹%‰]|EUR|USD|GBP|CHF|JPY) ?(?:k|mn?|bn)?|'000s?"
    r"|°[CF]?|deg ?[CF]?|pp[mb]|bps?|sec|min|hours|days|years|text|in .*"
    r"|[kcmµμnhM]?(?:[gmsLlWVJNK]|Pa|Hz|Wh|mol)[²³23]?(?:/\S+)?"
)
_MOST_FOOTER_LINES = 20


@dataclass(frozen=True)
class Sheet:
    rows: pd.DataFrame
    """Under their columns' names, and indexed by their place in the file."""
    notes: list[str]
    skipped: list[int] = field(default_factory=list)
    """The lines below the header that are not data."""
    after_gaps: "pd.Index[int]" = field(default_factory=lambda: pd.RangeIndex(0))
    """The lines that follow an empty one."""
    spacers: set[int] = field(default_factory=set)
    """The columns that follow an empty one, or have a title of their own."""
    index_names: set[str] = field(default_factory=set)
    """The columns that the file declares to be an index."""


def find_table(
    cells: pd.DataFrame, delimiter: str | None, header: int | None, wanted: list[str]
) -> Sheet:
    """`header` is the line of the names, or 0 for none. `wanted` are names that it should have."""
    if cells.empty:
        raise InputError("The file is empty.")
    if header is None:
        above = _text_rows(cells.head(HEAD))
        header = _header_line(cells, above, wanted)
        if not header:
            _check_no_header(cells.head(HEAD))
    elif header and header not in cells.index:
        raise InputError(f"--header is {header}, but that line is empty or past the end.")
    else:
        cells = cells.loc[header:]
        cells = cells.loc[:, (cells != "").any().to_numpy(bool)]
        above = _text_rows(cells.head(HEAD))
    after_gaps = lines_after_gaps(cells.index)
    body = _body(cells, header, above, after_gaps)
    skipped = cells.loc[header + 1 :].index.difference(body.index).tolist()

    if header:
        names = _names(cells.loc[[header]].iloc[0].tolist(), body, delimiter)
        notes = []
    else:
        names = [str(j + 1) for j in range(body.shape[1])]
        notes = [f"Line {body.index[0]} was read as data. If it is a header, use --header."]
    if delimiter == " ":
        _check_even(body, names if header else None)
    spacers = set((1 + np.flatnonzero(np.diff(cells.columns) > 1)).tolist())
    spacers |= _second_titles(cells.loc[: header - 1], body)
    return Sheet(body.set_axis(names, axis=1), notes, skipped, after_gaps, spacers)


def _second_titles(titles: pd.DataFrame, body: pd.DataFrame) -> set[int]:
    """The columns of labels under a title of their own, in a line that has one at its left too."""
    filled = (titles != "").to_numpy(bool)
    lines = filled[filled[:, 0]]
    titled = [j for j in range(2, lines.shape[1]) if (lines[:, j] & ~lines[:, j - 1]).any()]
    return {j for j in titled if not is_numeric(body.iloc[:HEAD, j])}


def _body(
    cells: pd.DataFrame, header: int, above: list[int], after_gaps: "pd.Index[int]"
) -> pd.DataFrame:
    """The rows below the header, without comments, units, repeated headers and the footer."""
    below = cells.loc[header + 1 :]
    first = below.iloc[:, 0]
    is_comment = first.str.match(r"#(?:\s|\D*$)").to_numpy(bool) & ~is_missing(first)
    body = _without_footer(below[~(is_comment | below.index.isin(above))])
    if header and len(body) > 1 and _is_units(body.iloc[0], body.iloc[1:HEAD]):
        body = body.iloc[1:]
    if not body.empty:
        repeats_header = _repeats_header(body, cells, header)
        check_below(body, cells.loc[: header - 1], repeats_header, after_gaps)
        body = body[~(repeats_header | _named_among_numbers(body))]
    if body.empty:
        raise InputError("The file has no rows of numbers.")
    return body


def _repeats_header(body: pd.DataFrame, cells: pd.DataFrame, header: int) -> Array:
    """The rows that equal the header, as in files that were joined."""
    if not header:
        return np.zeros(len(body), bool)
    repeats = np.ones(len(body), bool)
    for j in body:
        repeats &= body[j].eq(str(cells.at[header, j])).to_numpy(bool)
    return repeats


def _named_among_numbers(body: pd.DataFrame) -> Array:
    """The rows with a word such as Total in a column of numbers, where it names no person."""
    numeric = body.loc[:, body.head(HEAD).apply(is_numeric).to_numpy(bool)]
    if numeric.empty:
        return np.zeros(len(body), bool)
    return np.asarray(
        matches(numeric.iloc[:, 0], SUMMARY) | matches(numeric.iloc[:, 0], NAMES_A_TOTAL)
    )


def _is_units(row: Column, rows: pd.DataFrame) -> bool:
    """Whether `row` gives the units of the `rows` below it."""
    numeric = rows.apply(is_numeric).to_numpy(bool)
    cells, labels = row[numeric], row[~numeric]
    if matches(labels, r"(?i)\W*(?:units?|einheit(?:en)?|unités?)\W*").any():
        return bool((matches(cells, "1|1,?000") | ~is_number(cells)).all())
    is_unit, no_unit = matches(cells, _UNIT), matches(cells, "[-–—]?|1|1,?000")
    if is_unit.any():
        return bool((is_unit | no_unit).all())
    only_dashes = matches(row, "[-–—]*").all()  # Units of pure numbers, or a rule.
    return bool(only_dashes and (len(labels) or matches(row, "-{3,}").all()))


def _text_rows(head: pd.DataFrame) -> list[int]:
    """The lines above the first row of numbers that hold text: titles, the header, units."""
    numeric = head.apply(is_numeric).to_numpy(bool)
    numbers = head.apply(is_number).to_numpy(bool)
    text = ~(numbers | head.apply(is_missing).to_numpy(bool))
    counts, words = numbers[:, numeric].sum(axis=1), text[:, numeric].sum(axis=1)
    dense = (counts >= min(2, numeric.sum())) & (counts > words)
    start = int(dense.argmax()) if numeric.any() else 1
    named = np.flatnonzero(words[:start] > counts[:start])
    if len(named):  # What follows the last of them is data, even if its values are missing.
        return head.index[: named[-1] + 1].tolist()
    return [] if numeric.any() else head.index[:1].tolist()


def _header_line(cells: pd.DataFrame, above: list[int], wanted: list[str]) -> int:
    """The lowest of the fullest lines of text, unless it has only units or lacks a wanted name."""
    if not above:
        return int(cells.index[0]) if _counts_columns(cells.head(HEAD)) else 0
    rows = cells.loc[above]
    if len(above) > 1:
        names, last = rows.iloc[-2], rows.iloc[-1]
        data = cells.loc[above[-1] + 1 :].head(HEAD)
        are_named = (names != "")[data.apply(is_numeric)].all() if len(data) else False
        if are_named and _is_units(last, data) and not last.isin(wanted).any():
            above = above[:-1]

    def merit(line: int) -> tuple[int, bool, int, int]:
        row = rows.loc[[line]].iloc[0]
        units = row.str.fullmatch(f"(?:{_NO_NAME})").all()
        return row.isin(wanted).sum(), not units, (row != "").sum(), line

    return max(above, key=merit)


def _check_no_header(head: pd.DataFrame) -> None:
    """Numbers in a title, such as a station's coordinates, hide the header below them."""
    numeric = head.loc[:, head.apply(is_numeric)]
    if numeric.empty:
        return
    text = ~(numeric.apply(is_number) | numeric.apply(is_missing))
    lines = text.index[text.all(axis=1)]
    if len(lines) and lines[0] < head.index[len(head) // 2]:
        raise InputError(
            f"Line {lines[0]} has text in every column, below rows of numbers. "
            f"If it is the header, give --header {lines[0]}."
        )


def _counts_columns(head: pd.DataFrame) -> bool:
    """Whether the first line is a header such as 0, 1, 2 or 2019, 2020, over other numbers."""
    whole = head.apply(lambda column: column.str.fullmatch(r"\d{1,4}")).to_numpy(bool)
    numeric = whole[0] & (whole[1:].sum(axis=0) < len(head) / 10)
    return bool(numeric.sum() > 1 and (np.diff(head.iloc[0][numeric].astype(int)) == 1).all())


def _without_footer(body: pd.DataFrame) -> pd.DataFrame:
    """Drop the remarks at the end. Totals among them stay, to be checked against the rows."""
    remarks = []
    for line in body.index[::-1][:_MOST_FOOTER_LINES]:
        row = body.loc[[line]].iloc[0]
        row = row[row != ""]
        if not (is_number(row) | is_missing(row)).any():
            remarks.append(line)
        elif not matches(row.head(1), SUMMARY).all():
            break
    return body.drop(remarks)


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
