"""Finds the table among a file's cells: its header, its rows, and what stands around them."""

import numpy as np
import pandas as pd

from copula_mmd.analysis.data import MIN_ROWS
from copula_mmd.cli.reader.cells import HEAD
from copula_mmd.cli.reader.numbers import Column, is_missing, is_number, is_numeric
from copula_mmd.errors import InputError
from copula_mmd.numerics import Array

_SUMMARY = (
    r"(?i)(?:(?:grand )?totals?|sum|summe|gesamt|mean|average|median|min(?:imum)?|max(?:imum)?"
    r"|count|variance|sd|std?\.? ?(?:dev\.?)?|standard deviation):?"
)
_NO_NAME = r"[(\[].*[)\]]|[<>].*\d|"  # A unit, or a value beyond a limit of detection.
_MOST_FOOTER_LINES = 20


def find_table(
    cells: pd.DataFrame, delimiter: str | None, header: int | None, wanted: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The rows of data under their columns' names, and notes on what was left out.

    `header` is the line of the names, or 0 for none. `wanted` are names that it should have.
    """
    if cells.empty:
        raise InputError("The file is empty.")
    above = _text_rows(cells.head(HEAD))
    if header is None:
        header = _header_line(cells, above, wanted)
        if not header:
            _check_no_header(cells.head(HEAD))
    elif header and header not in cells.index:
        raise InputError(f"--header is {header}, but that line is empty or past the end.")
    below = cells.loc[header + 1 :]
    first = below.iloc[:, 0]
    is_comment = first.str.match(r"#(?:\s|\D*$)").to_numpy(bool) & ~is_missing(first)
    body = below[~(is_comment | below.index.isin(above))]
    if header:  # Files that were joined repeat it.
        same = [body[j].eq(str(cells.at[header, j])).to_numpy(bool) for j in body]
        body = body[~np.all(same, axis=0)]
    body = _without_footer(body)
    if body.empty:
        raise InputError("The file has no rows of numbers.")

    notes = []
    if len(skipped := below.index.difference(body.index)):
        lines = ", ".join(map(str, skipped[:8])) + ", ..." * (len(skipped) > 8)
        notes.append(f"Lines that are not data were skipped: {lines}.")
    if not header:
        notes.append(f"Line {body.index[0]} was read as data. If it is a header, use --header.")
    names = _names(cells.loc[[header]].iloc[0].tolist(), body, delimiter) if header else None
    if delimiter == " ":
        _check_even(body, names)
    return body.set_axis(names or [str(j + 1) for j in range(body.shape[1])], axis=1), notes


def is_total(values: Array) -> bool:
    """Whether the last row sums the others in every column, as a spreadsheet's total does."""
    if len(values) <= MIN_ROWS or not values[-1].all():
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        return bool((abs(np.nansum(values[:-1], axis=0) / values[-1] - 1) < 1e-3).all())


def _text_rows(head: pd.DataFrame) -> list[int]:
    """The lines above the first row of numbers that hold text: titles, the header, units."""
    numeric = head.apply(is_numeric).to_numpy(bool)
    numbers = head.apply(is_number).to_numpy(bool)
    text = ~(numbers | head.apply(is_missing).to_numpy(bool))
    counts, words = numbers[:, numeric].sum(axis=1), text[:, numeric].sum(axis=1)
    dense = (counts >= min(2, numeric.sum())) & (counts > words)
    start = int(dense.argmax()) if numeric.any() else 1
    named = np.flatnonzero(words[:start] > counts[:start])
    # What follows the last of them is data, even if its values are missing.
    return head.index[: named[-1] + 1 if len(named) else int(not numeric.any())].tolist()


def _header_line(cells: pd.DataFrame, above: list[int], wanted: list[str]) -> int:
    """The lowest of the fullest lines of text, unless it has only units or lacks a wanted name."""
    if not above:
        return int(cells.index[0]) if _counts_columns(cells.head(HEAD)) else 0
    rows = cells.loc[above]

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
    if len(lines := text.index[text.all(axis=1)][:1]) and lines[0] < head.index[len(head) // 2]:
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
    """Drop the totals and the remarks at the end."""
    for _ in range(min(_MOST_FOOTER_LINES, len(body))):
        row: Column = body.iloc[-1]
        row = row[row != ""]
        label = row.head(1)
        is_summary = (
            label.str.fullmatch(_SUMMARY).all() and (body[label.index] == label).sum().item() == 1
        )
        if not is_summary and (is_number(row) | is_missing(row)).any():
            break
        body = body.iloc[:-1]
    return body


def _names(header: list[str], body: pd.DataFrame, delimiter: str | None) -> list[str]:
    """A name for each column, which is empty for the row names."""
    names = [" ".join(name.split()) for name in header]
    names[0] = names[0].lstrip("# ") or names[0]
    width = max(j for j, name in enumerate(names) if name) + 1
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


def _check_even(body: pd.DataFrame, names: list[str] | None) -> None:
    """Between spaces an empty cell leaves no trace, and would shift the rest of its row."""
    counts = (body != "").sum(axis=1)
    width = max(j for j, name in enumerate(names) if name) + 1 if names else counts.iloc[0]
    if len(uneven := counts[counts != width]):
        raise InputError(
            f"Line {uneven.index[0]} has {uneven.iloc[0]} cells, and the table {width}. Where "
            "spaces separate cells, write NA for a missing value, and quote text that has spaces."
        )
