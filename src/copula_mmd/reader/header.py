"""Finds the header: of the lines above the numbers, the one with the most different names."""

import numpy as np
import pandas as pd

from copula_mmd.numerics import Array
from copula_mmd.reader.numbers import classify, grid_matches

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
_UNITS_LABEL = r"(?i)\W*(?:units?|einheit(?:en)?|unités?)\W*"
_FEW_ROWS = 3


def find_header(
    head: pd.DataFrame, numeric: Array, wanted: list[str], by_spaces: bool
) -> tuple[int, bool]:
    """Return the header's line, or 0 if there is none, and whether it is made of numbers.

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
    of_numbers = is_row.any() and headers_of_numbers(head.loc[:, numeric], is_unnamed)[first]
    if of_numbers:
        lines = np.append(lines, first)
    if not len(lines):
        return 0, False

    filled = (head != "").to_numpy(bool)
    used = filled[lines[-1] + 1 :][numbers[lines[-1] + 1 :].any(axis=1)].any(axis=0)
    is_name = filled & ~grid_matches(head, rf"{_UNIT}|{_FACTOR}|[-–—]+|[<>].*")

    def rank(at: int) -> tuple[int, ...]:
        cells = head.iloc[at]
        is_prose = by_spaces and filled[at].sum() > used.sum()
        covered = filled[at, 1:][numeric[1:]].sum()  # Row names often have no name above them.
        names = cells[is_name[at] & used].nunique()
        return cells.isin(wanted).sum(), not is_prose, covered, names, at

    best = max(lines.tolist(), key=rank)
    return int(head.index[best]), best == first


def headers_of_numbers(cells: pd.DataFrame, expected: Array) -> Array:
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


def lines_of_units(below: pd.DataFrame, numeric: Array) -> "pd.Index[int]":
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
