"""Refuses a file that holds two tables, one below the other or side by side."""

from itertools import pairwise

import numpy as np
import pandas as pd

from copula_mmd.errors import InputError
from copula_mmd.numerics import Array
from copula_mmd.reader.header import headers_of_numbers
from copula_mmd.reader.numbers import HEAD, classify

_LEAST_BLOCK = 10
"""Fewer rows may all lie above or below their neighbours by chance."""


def lines_after_gaps(cells: pd.DataFrame, is_text: bool) -> "pd.Index[int]":
    """Return the lines that follow an empty line, or more empty lines than most do."""
    lines, steps = cells.index, np.diff(cells.index)
    if is_text and len(at := np.flatnonzero(steps > 1)):  # The lines within a cell are no gap.
        steps[at] -= sum(x.str.count("\n").to_numpy(int) for _, x in cells.iloc[at].items())
    return lines[1:][steps > np.median(steps)] if len(steps) else lines[:0]


def check_below(
    body: pd.DataFrame, numeric: Array, repeats: Array, after_gaps: "pd.Index[int]"
) -> None:
    """Refuse a new header or a new title among the rows. `repeats` marks those of a new page."""
    values = body.loc[:, numeric]
    numbers, words = classify(values)
    follows_gap = body.index.isin(after_gaps)
    is_header = (words.sum(axis=1) >= 2) & ~numbers.any(axis=1) & ~repeats
    # Names differ from each other, as "n.d., n.d." does not.
    is_header[is_header] = values[is_header].nunique(axis=1) == values.shape[1]
    rows_above = np.r_[0, numbers.any(axis=1).cumsum()][:-1]
    is_header |= headers_of_numbers(values, follows_gap & (rows_above > 0)) & ~repeats

    is_lone = ((body != "").sum(axis=1) == 1).to_numpy(bool)
    is_label = is_lone & ~numbers.any(axis=1)
    # Under a first label, further ones divide the one table into groups.
    is_title = is_label & follows_gap & ~is_label[:1].any()
    is_title |= (is_label | (is_lone & follows_gap)) & np.r_[repeats[1:], False]
    is_title |= follows_gap & np.r_[is_header[1:], False]
    starts = np.flatnonzero((is_header | is_title) & ~repeats & (rows_above > 0))
    starts = starts[starts < len(body) - 1]
    if len(starts):
        at = starts[0]
        headers = body.index[at : at + 2][(is_header | repeats)[at : at + 2]]
        advice = f", or read the second with --header {headers[0]}" if len(headers) else ""
        raise InputError(
            f"A second table starts at line {body.index[at]}. Keep one table in a file{advice}."
        )


def check_blocks(values: pd.DataFrame, after_gaps: "pd.Index[int]") -> None:
    """Refuse rows below an empty line that share no range of values with the rows above it."""
    cuts = [0, *np.unique(values.index.searchsorted(after_gaps.to_numpy())).tolist(), len(values)]
    blocks = [values.iloc[a:b] for a, b in pairwise(cuts) if b - a >= _LEAST_BLOCK]
    for upper, lower in pairwise(blocks[:HEAD]):
        for j, name in enumerate(values.columns):
            if _lie_apart(upper.iloc[:, j].dropna(), lower.iloc[:, j].dropna()):
                raise InputError(
                    f"A second table seems to start at line {lower.index[0]}: below the empty "
                    f"line, {name!r} has quite other values. Keep one table in a file, or delete "
                    "the empty line if this is one."
                )


def _lie_apart(above: "pd.Series[float]", below: "pd.Series[float]") -> bool:
    if min(len(above), len(below)) < _LEAST_BLOCK or _trends(above) or _trends(below):
        return False
    return bool(above.max() < below.min() or below.max() < above.min())


def _trends(column: "pd.Series[float]") -> bool:
    """Whether neighbours are alike, as in a sorted column, in which any two blocks lie apart."""
    ranks = column.rank().to_numpy()
    return bool(np.diff(ranks).var() <= ranks.var())


def table_edges(titles: pd.DataFrame, names: list[str], numeric: Array) -> set[int]:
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


def check_beside(table: pd.DataFrame, chosen: list[int], edges: set[int]) -> None:
    """Refuse columns of two tables: an edge parts them, or the names or the labels start again."""
    names = list(table.columns)
    filled = (table != "").to_numpy(bool)
    ends = len(table) - filled[::-1].argmax(axis=0)
    for j in range(chosen[0] + 1, chosen[-1] + 1):
        is_repeated = bool(names[j]) and names[j] in names[:j]
        if j in chosen:
            names_again = is_repeated and sum(names[k] in names[:j] for k in chosen if k >= j) > 1
            starts = j in edges or names_again
        elif table.iloc[:, j].equals(table.iloc[:, names.index(names[j]) if is_repeated else 0]):
            # The same labels keep the rows matched, so only two whole tables are in doubt.
            starts = j in edges and chosen[1] < j <= chosen[-2]
        else:
            labels_every_row = filled[: ends[j], j].all() and (ends[j:] == ends[j]).all()
            ends_apart = abs(ends[:j].max() - ends[j]) > 1
            starts = j in edges or (bool(labels_every_row) and (is_repeated or ends_apart))
        if starts:
            raise InputError(
                f"A second table starts beside the first, at column {j + 1} "
                f"({names[j]!r}). Choose the columns with --column, by name or number."
            )
