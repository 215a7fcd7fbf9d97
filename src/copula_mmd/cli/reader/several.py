"""Refuses a file that holds two tables, one below the other or side by side."""

from itertools import pairwise

import numpy as np
import pandas as pd

from copula_mmd.cli.reader.numbers import HEAD, is_missing, is_number, is_numeric, matches
from copula_mmd.errors import InputError
from copula_mmd.numerics import Array

_YEAR = r"(?:19|20)\d\d(?:\.0)?"
_RECENT_YEAR = r"(?:199|20[0-3])\d(?:\.0)?"
_WHOLE = r"\d+(?:\.0)?"
_MOST_HEADERS = 3
"""More rows than this that look like a header of numbers are the data."""
_LEAST_BLOCK = 10
"""Fewer rows may all lie above or below their neighbours by chance."""


def lines_after_gaps(lines: "pd.Index[int]") -> "pd.Index[int]":
    """Those that follow an empty line, or more empty lines than most do."""
    steps = np.diff(lines)
    return lines[1:][steps > np.median(steps)] if len(steps) else lines[:0]


def check_below(
    body: pd.DataFrame, titles: pd.DataFrame, repeats_header: Array, after_gaps: "pd.Index[int]"
) -> None:
    """Refuse a new header among the rows, a new title above the old header, or one on its own."""
    numeric = body.loc[:, body.head(HEAD).apply(is_numeric).to_numpy(bool)]
    if numeric.shape[1] < 2:
        return
    numbers = numeric.apply(is_number).to_numpy(bool)
    words = ~(numbers | numeric.apply(is_missing).to_numpy(bool))
    is_row = (numbers.sum(axis=1) >= 2) & (numbers.sum(axis=1) > words.sum(axis=1))
    follows_gap = body.index.isin(after_gaps)

    # A heading has text and no numbers. Pages that repeat the file's title start no new table.
    is_heading = np.zeros(len(body), bool)
    old_titles = set(titles.to_numpy().flat) - {""}
    for at in np.flatnonzero(~is_row & ~repeats_header).tolist():
        if follows_gap[at] or repeats_header[at + 1 : at + 2].any() or at == 0:
            row = body.iloc[at]
            is_heading[at] = _is_heading(row[row != ""], old_titles)

    follows_heading = np.r_[False, is_heading[:-1]]
    follows_break = follows_gap | follows_heading
    new_names = _header_of_words(numeric, numbers, words, follows_break)
    new_names |= _header_of_numbers(numeric, numbers, follows_break)
    is_header = np.where(repeats_header, follows_heading, new_names)
    # Under a first heading, further ones divide the one table into groups.
    starts = is_header if is_heading[0] else is_header | (is_heading & follows_gap)
    rows_above = np.r_[0, is_row.cumsum()[:-1]]
    starts &= (rows_above > 0) & (rows_above + is_row < is_row.sum())
    if not starts.any():
        return
    first = at = int(starts.argmax())
    if not is_header[first] and is_header[first + 1]:
        at += 1
    elif follows_heading[first] and not follows_gap[first]:
        first -= 1
    advice = f", or read the second with --header {body.index[at]}" if is_header[at] else ""
    raise InputError(
        f"A second table starts at line {body.index[first]}. Keep one table in a file{advice}."
    )


def _is_heading(cells: "pd.Series[str]", old_titles: set[str]) -> bool:
    if set(cells) <= old_titles or is_missing(cells).any():
        return False
    if is_number(cells).any():  # Only a year, as in "Claims, 2021".
        return bool(matches(cells[is_number(cells)], _YEAR).all())
    return True


def _header_of_words(numeric: pd.DataFrame, numbers: Array, words: Array, breaks: Array) -> Array:
    """The rows with words for numbers: after a break, or else all different, as "n.d." is not."""
    wordy = words.sum(axis=1) >= 2
    found = wordy & breaks
    for at in np.flatnonzero(wordy & ~numbers.any(axis=1))[:HEAD].tolist():
        found[at] |= numeric.iloc[at][words[at]].is_unique
    return np.asarray(found)


def _header_of_numbers(numeric: pd.DataFrame, numbers: Array, breaks: Array) -> Array:
    """The rows such as 2020, 2021. The more they look like the data, the more they must show."""
    found = np.zeros(len(numeric), bool)
    whole = numeric.apply(matches, pattern=_WHOLE).to_numpy(bool)
    all_whole = (whole == numbers).all(axis=1) & (whole.sum(axis=1) >= 2)
    whole_is_rare = all_whole.sum() <= _MOST_HEADERS
    recent = numeric[all_whole].apply(matches, pattern=_RECENT_YEAR).to_numpy(bool)
    all_recent = all_whole.copy()
    all_recent[all_whole] = (recent == whole[all_whole]).all(axis=1)
    suspects = (all_whole & (breaks | whole_is_rare)) | (
        all_recent & (all_recent.sum() <= _MOST_HEADERS)
    )
    for at in np.flatnonzero(suspects)[:HEAD].tolist():
        cells = numeric.iloc[at][whole[at]]
        steps = np.diff(cells.astype(float))
        in_order = (steps > 0).all() or (steps < 0).all()
        are_years = in_order and matches(cells, _YEAR).all()
        if breaks[at] or whole_is_rare:
            found[at] |= are_years or (breaks[at] and in_order and all_whole.sum() == 1)
        else:
            found[at] |= are_years and (abs(steps) == 1).all()
    return np.asarray(found)


def check_blocks(values: pd.DataFrame, after_gaps: "pd.Index[int]") -> None:
    """Refuse rows below an empty line that share no range of values with the rows above it."""
    cuts = [0, *np.unique(values.index.searchsorted(after_gaps.to_numpy())).tolist(), len(values)]
    blocks = [values.iloc[a:b] for a, b in pairwise(cuts) if b - a >= _LEAST_BLOCK]
    for upper, lower in pairwise(blocks[:HEAD]):
        for j, name in enumerate(values.columns):
            above, below = upper.iloc[:, j].dropna(), lower.iloc[:, j].dropna()
            if _lie_apart(above, below):
                raise InputError(
                    f"A second table seems to start at line {lower.index[0]}: below the empty "
                    f"line, {name!r} has quite other values. Keep one table in a file, or delete "
                    "the empty line if this is one."
                )


def _lie_apart(above: "pd.Series[float]", below: "pd.Series[float]") -> bool:
    if above.empty != below.empty:
        return True
    if min(len(above), len(below)) < _LEAST_BLOCK or _trends(above) or _trends(below):
        return False
    return bool(above.max() < below.min() or below.max() < above.min())


def _trends(column: "pd.Series[float]") -> bool:
    """Whether neighbours are alike, as in a sorted column, in which any two blocks lie apart."""
    ranks = column.rank().to_numpy()
    return bool(np.diff(ranks).var() <= ranks.var())


def check_beside(table: pd.DataFrame, chosen: list[int], spacers: set[int]) -> None:
    """Refuse columns that belong to two tables. `spacers` are those that follow an empty one."""
    filled = (table != "").to_numpy(bool)
    lengths = np.where(filled.any(axis=0), len(table) - filled[::-1].argmax(axis=0), 0)
    for cut in range(chosen[0] + 1, chosen[-1] + 1):
        follows_spacer = cut in spacers or lengths[cut - 1] == 0
        if _repeats_names(table, chosen, cut) or _stands_apart(
            table, chosen, cut, lengths, follows_spacer
        ):
            raise InputError(
                f"A second table starts beside the first, at column {cut + 1} "
                f"({table.columns[cut]!r}). Choose the columns with --column, by name or number."
            )


def _repeats_names(table: pd.DataFrame, chosen: list[int], cut: int) -> bool:
    """Whether the names start again at `cut`: those of the numbers, or one over other labels."""
    names = list(table.columns)
    if not names[cut] or names[cut] not in names[:cut]:
        return False
    if sum(names[j] in names[:cut] for j in chosen if j >= cut) > 1:
        return True
    twin = names.index(names[cut])
    return cut not in chosen and not table.iloc[:, cut].equals(table.iloc[:, twin])


def _stands_apart(
    table: pd.DataFrame, chosen: list[int], cut: int, lengths: Array, follows_spacer: bool
) -> bool:
    """Whether the columns from `cut` on have the shape of a table of their own."""
    left, right = [j for j in chosen if j < cut], [j for j in chosen if j >= cut]
    both_wide = min(len(left), len(right)) >= 2
    opens_with_labels = cut not in chosen and lengths[cut] > 0
    ends_apart = abs(lengths[:cut].max() - lengths[cut:].max()) > 1
    if follows_spacer:
        both_labelled = opens_with_labels and 0 not in chosen
        other_labels = both_labelled and not table.iloc[:, cut].equals(table.iloc[:, 0])
        return bool(both_wide or ends_apart or other_labels)
    ends_evenly = len(set(lengths[left])) == len(set(lengths[right])) == 1
    return bool(ends_apart and ends_evenly and (both_wide or opens_with_labels))
