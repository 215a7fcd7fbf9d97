"""Finds the table among a file's cells: its header, its rows, and the lines that are not data.

A file that holds two tables, one below the other or side by side, is refused.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from copula_mmd.errors import InputError
from copula_mmd.numerics import Array
from copula_mmd.reader.numbers import (
    HEAD,
    classify,
    grid_matches,
    is_missing,
    is_number,
    is_numeric,
    matches,
)
from copula_mmd.reader.totals import NAMES_A_TOTAL, SUMMARY

_YEAR = r"(?:(?:1[89]|20)\d\d|2100)(?:0[1-9]|1[0-2]|\.0)?(?:[ *#(\[]\D*)?"
"""With or without a month or a flag: 2021, 202101 or 2021*."""
_UNIT = (
    r"[(\[].*[)\]]|[kmM]? ?(?:[$€£¥₹%‰]|EUR|USD|GBP|CHF|JPY) ?(?:k|mn?|bn)?|'000s?|\d+[a-z]"
    r"|°.*|(?i:deg(?:rees?)?.?[CFKT]?|percent|[dmy]{2,4}[-/.].*)|pp[mb]|bps?|sec|min|hours|days"
    r"|years|text|in .*|(?:[kcmµμunhM]?(?:[gmsLlWVJNK]|Pa|Hz|Wh|mol|bar)|ft|cfs|lbs?|mph|knots)"
    r"[²³23]?(?:[/ ]\S+)?"
)
"""Units and formats. One of them is enough to rank a line below the line of names."""
_FACTOR = r"1|1,?000|\(0+\)"
"""A unit that looks like a number, as 1000 does for "in thousands"."""
_UNITS_LABEL = r"(?i)\W*(?:units?|einheit(?:en)?|unités?)\W*"
_FEW_ROWS = 3
_LEAST_BLOCK = 10
"""Fewer rows may all lie above or below the others by chance."""
_MOST_BLANKS = 20
"""Only so many empty lines are tested for a second table below them."""


@dataclass(frozen=True)
class FoundTable:
    rows: pd.DataFrame
    """Under their columns' names, and indexed by their place in the file."""
    notes: list[str]
    skipped: list[int] = field(default_factory=list)
    """The lines below the header that are not data."""
    after_blanks: list[int] = field(default_factory=list)
    """The lines that follow an empty one."""
    side_starts: set[int] = field(default_factory=set)
    """The columns at which a second table may start beside the first."""
    index_names: set[str] = field(default_factory=set)
    """The columns that the file declares to be an index."""
    ordered_names: set[str] = field(default_factory=set)
    """The columns that the file declares to hold ordered categories."""


def find_table(
    cells: pd.DataFrame, delimiter: str | None, header: int | None, wanted: list[str]
) -> FoundTable:
    """Return the rows under their names.

    `header` is the line of the names, or 0 for none, and `wanted` are names that it should have.
    """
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
        header, of_numbers = _find_header(head, numeric, wanted, by_spaces=delimiter == " ")
        if of_numbers:
            notes = [f"Line {header} was read as the header. If it is data, give --header 0."]

    below = uncommented.loc[header + 1 :]
    units = _lines_of_units(below.head(HEAD), numeric)
    above = cells.loc[: max([header, *units])]
    after_blanks = _lines_after_blanks(cells, is_text=delimiter is not None)
    body = below.drop(units)
    body = body.drop(_footer(body.tail(HEAD), numeric, after_blanks))
    if numeric.any():
        repeats = _repeats(body, above)
        _check_below(body, numeric, repeats, after_blanks)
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
    starts = _side_starts(cells.loc[: header - 1], names, numeric)
    return FoundTable(body.set_axis(names, axis=1), notes, skipped, after_blanks.tolist(), starts)


def _numeric_columns(head: pd.DataFrame) -> Array:
    """Mark the columns in which numbers outnumber words, in the lines that hold any number."""
    numbers, words = classify(head)
    return np.asarray(numbers.sum(axis=0) > words[numbers.any(axis=1)].sum(axis=0))


def _find_header(
    head: pd.DataFrame, numeric: Array, wanted: list[str], by_spaces: bool
) -> tuple[int, bool]:
    """Return the header's line, or 0 if there is none, and whether it is made of numbers.

    Of the lines above the numbers, the header is the one with the most different names.
    `numeric` marks the columns of numbers, and `wanted` are names that the user expects.
    """
    if not numeric.any():
        return int(head.index[0]), False
    numbers, words = classify(head.loc[:, numeric])
    years = grid_matches(head.loc[:, numeric], _YEAR)
    is_row = (numbers.sum(axis=1) >= min(2, numeric.sum())) & (numbers.sum(1) > words.sum(1))
    first = int(is_row.argmax()) if is_row.any() else len(head)

    # Beside words, a year is a name, unless its column holds years.
    values = numbers & ~(years & (years.sum(axis=0) < numbers.sum(axis=0) / 2))
    lines = np.flatnonzero((words.sum(axis=1) > values.sum(axis=1))[:first])
    is_unnamed = np.full(len(head), not words[:first].all(axis=1).any())
    of_numbers = is_row.any() and _headers_of_numbers(head.loc[:, numeric], is_unnamed)[first]
    if of_numbers:
        lines = np.append(lines, first)
    if not len(lines):
        return 0, False

    filled = (head != "").to_numpy(bool)
    used = filled[lines[-1] + 1 :][numbers[lines[-1] + 1 :].any(axis=1)].any(axis=0)
    is_name = filled & ~grid_matches(head, rf"{_UNIT}|{_FACTOR}|[-–—]+|[<>].*")

    def preference(at: int) -> tuple[int, ...]:
        cells = head.iloc[at]
        is_prose = by_spaces and filled[at].sum() > used.sum()
        covered = filled[at, 1:][numeric[1:]].sum()  # Row names often have no name above them.
        names = cells[is_name[at] & used].nunique()
        return cells.isin(wanted).sum(), not is_prose, covered, names, at

    best = max(lines.tolist(), key=preference)
    return int(head.index[best]), best == first


def _headers_of_numbers(cells: pd.DataFrame, expected: Array) -> Array:
    """Mark the rows such as 2020, 2021 or 0, 1, 2: whole numbers in order, unlike the other rows.

    Less proof is asked of the rows where a header is `expected`.
    """
    numbers, _ = classify(cells)
    found = np.zeros(len(cells), bool)
    years = _all_match(cells, numbers, _YEAR)
    whole = years | _all_match(cells, numbers, r"\d{1,4}")
    if len(cells[years].drop_duplicates()) > min(_FEW_ROWS, len(cells) / 2):
        years[:] = False
    whole_is_rare = whole.sum() <= 1 + len(cells) / 10
    for at in np.flatnonzero(years | (whole & expected & whole_is_rare)).tolist():
        steps = np.diff(cells.iloc[at][numbers[at]].str.extract(r"(\d+)")[0].astype(int))
        in_order, consecutive = abs(np.sign(steps).sum()) == len(steps), (abs(steps) == 1).all()
        if years[at]:
            found[at] = in_order and (consecutive or expected[at] or whole.sum() <= _FEW_ROWS)
        else:  # A file without a header may well start with 0, 100.
            found[at] = in_order and (consecutive if at == 0 else whole.sum() == 1)
    return found


def _all_match(cells: pd.DataFrame, numbers: Array, pattern: str) -> Array:
    """Mark the rows whose numbers all match, and stand over most of the columns."""
    matching = grid_matches(cells, pattern)
    least = max(2, cells.shape[1] // 2 + 1)
    return np.asarray((matching == numbers).all(axis=1) & (matching.sum(axis=1) >= least))


def _lines_of_units(below: pd.DataFrame, numeric: Array) -> "pd.Index[int]":
    """Return the lines between the header and the first value: units, formats and rules."""
    values = below.loc[:, numeric]
    numbers, words = classify(values)
    has_unit = np.asarray((words & grid_matches(values, _UNIT)).any(axis=1))
    has_unit |= grid_matches(below, _UNITS_LABEL).any(axis=1)
    factors = grid_matches(values, _FACTOR) & has_unit[:, None]
    above_values = ~np.logical_or.accumulate((numbers & ~factors).any(axis=1))
    is_rule = grid_matches(below, "[-–—=]*").all(axis=1)
    # A line with digits, a word and a missing cell is rather a row with a mistyped value.
    has_digit = grid_matches(below, r".*\d.*").any(axis=1)
    is_text = words.any(axis=1) & (words.all(axis=1) | ~has_digit)
    return below.index[above_values & (has_unit | is_rule | is_text)]


def _lines_after_blanks(cells: pd.DataFrame, is_text: bool) -> "pd.Index[int]":
    """Return the lines that follow an empty line, or more empty lines than most do."""
    lines, steps = cells.index, np.diff(cells.index)
    if is_text and len(at := np.flatnonzero(steps > 1)):  # The lines within a cell are not blanks.
        steps[at] -= sum(x.str.count("\n").to_numpy(int) for _, x in cells.iloc[at].items())
    return lines[1:][steps > np.median(steps)] if len(steps) else lines[:0]


def _repeats(body: pd.DataFrame, above: pd.DataFrame) -> Array:
    """Mark the rows that equal a title, the header or its units, as on a new page."""
    found = body.iloc[:, 0].isin(above.iloc[:, 0]).to_numpy(bool, copy=True)
    lines = set(above.itertuples(index=False, name=None))
    found[found] = [row in lines for row in body[found].itertuples(index=False, name=None)]
    return found


def _footer(tail: pd.DataFrame, numeric: Array, after_blanks: "pd.Index[int]") -> "pd.Index[int]":
    """Return the remarks below the last row. Totals among them stay, to be checked."""
    numbers, words = classify(tail.loc[:, numeric])
    filled = (tail != "").to_numpy(bool)
    has_numbers, is_summary = numbers.any(axis=1), matches(tail.iloc[:, 0], SUMMARY)
    at_end = ~np.logical_or.accumulate((has_numbers & ~is_summary)[::-1])[::-1]
    set_off = np.logical_or.accumulate(at_end & tail.index.isin(after_blanks))
    # Any other line without numbers is a row whose values are all missing.
    is_remark = set_off | words.any(axis=1) | (filled.sum(axis=1) == 1)
    return tail.index[np.flatnonzero(at_end & ~has_numbers & is_remark)]


def _names(header: list[str], body: pd.DataFrame, delimiter: str | None) -> list[str]:
    """Return a name for each column, which is empty for the row names."""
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
    """Return the number of columns up to the last that has a name."""
    return max(j for j, name in enumerate(names) if name) + 1


def _check_even(body: pd.DataFrame, names: list[str] | None) -> None:
    """Refuse a short row, since between spaces an empty cell shifts the rest of its row."""
    counts = (body != "").sum(axis=1)
    width = _width(names) if names else counts.iloc[0]
    uneven = counts[counts != width]
    if len(uneven):
        raise InputError(
            f"Line {uneven.index[0]} has {uneven.iloc[0]} cells, and the table {width}. Where "
            "spaces separate cells, write NA for a missing value, and quote text that has spaces."
        )


def _check_below(
    body: pd.DataFrame, numeric: Array, repeats: Array, after_blanks: "pd.Index[int]"
) -> None:
    """Refuse a new header or a new title among the rows. `repeats` marks those of a new page."""
    values, follows_blank = body.loc[:, numeric], body.index.isin(after_blanks)
    numbers, words = classify(values)
    has_numbers = numbers.any(axis=1)
    is_below_rows = np.r_[False, np.logical_or.accumulate(has_numbers)][:-1]
    is_header = (words.sum(axis=1) >= 2) & ~has_numbers
    # Names differ from each other, as "n.d., n.d." does not.
    is_header[is_header] = values[is_header].nunique(axis=1) == values.shape[1]
    is_header |= _headers_of_numbers(values, follows_blank & is_below_rows)

    is_lone = ((body != "").sum(axis=1) == 1).to_numpy(bool)
    is_label = is_lone & ~has_numbers
    # Under a first label, further ones divide the one table into groups.
    is_title = is_label & follows_blank & ~is_label[:1].any()
    is_title |= (is_label | (is_lone & follows_blank)) & np.r_[repeats[1:], False]
    is_title |= follows_blank & np.r_[(is_header & ~repeats)[1:], False]
    starts = np.flatnonzero(((is_header | is_title) & ~repeats & is_below_rows)[:-1])
    if len(starts):
        at = starts[0]
        headers = body.index[at : at + 2][(is_header | repeats)[at : at + 2]]
        advice = f", or read the second with --header {headers[0]}" if len(headers) else ""
        raise InputError(
            f"A second table starts at line {body.index[at]}. Keep one table in a file{advice}."
        )


def notes_on_blanks(values: pd.DataFrame, after_blanks: list[int]) -> list[str]:
    """Say where the rows below an empty line share no range of values with the rows above it."""
    for line in after_blanks[:_MOST_BLANKS]:
        above, below = values.loc[: line - 1], values.loc[line:]
        lie_apart = (above.max() < below.min()) | (below.max() < above.min())
        if min(len(above), len(below)) >= _LEAST_BLOCK and lie_apart.any():
            return [
                f"From line {line}, below an empty line, {lie_apart.idxmax()!r} has quite other "
                "values. If that is a second table, delete it: both were read as one."
            ]
    return []


def _side_starts(titles: pd.DataFrame, names: list[str], numeric: Array) -> set[int]:
    """Return the columns after an empty one, and the columns of text under a second title.

    `titles` are the lines above the header, with the columns' places in the file as their names.
    """
    after_empty = np.diff(titles.columns, prepend=0) > 1
    filled = (titles != "").to_numpy(bool)
    lines = filled[filled[:, 0]]
    return {
        j
        for j in range(2, len(names) - 1)
        if (after_empty[j] and all(names[j - 1 : j + 2]) and not after_empty[j + 1])
        or (not numeric[j] and (lines[:, j] & ~lines[:, j - 1]).any())
    }


def check_beside(table: FoundTable, chosen: list[int]) -> None:
    """Refuse chosen columns that belong to two tables, side by side.

    The second table shows by one of the `side_starts`, or by names or labels that start again.
    """
    rows, names = table.rows, list(table.rows.columns)
    ends = len(rows) - (rows != "").to_numpy(bool)[::-1].argmax(axis=0)
    repeated = [j for j in chosen if names[j] and names[j] in names[:j]]
    for j in range(chosen[0] + 1, chosen[-1] + 1):
        if j in chosen:
            starts = j in table.side_starts or j in repeated[:-1]
        elif rows.iloc[:, j].equals(rows.iloc[:, 0]):
            # The same labels keep the rows matched, so only two whole tables are in doubt.
            starts = j in table.side_starts and chosen[1] < j <= chosen[-2]
        else:
            ends_apart = (ends[j:] == ends[j]).all() and abs(ends[0] - ends[j]) > 1
            starts = (
                j in table.side_starts or ends_apart or (names[j] != "" and names[j] == names[0])
            )
        if starts:
            raise InputError(
                f"A second table starts beside the first, at column {j + 1} "
                f"({names[j]!r}). Choose the columns with --column, by name or number."
            )
