"""Rows that sum or summarise other rows.

A label is no proof, since a firm may be called Total and a person Max. Nor is a sum, since small
whole numbers often add up by chance. So a row is skipped when the arithmetic bears its label out,
or when it is a sum too exact for chance.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from copula_mmd.cli.reader.numbers import Column, matches
from copula_mmd.cli.reader.sums import find_sums, last_digit
from copula_mmd.errors import InputError
from copula_mmd.numerics import Array

_TOTAL = r"total(?:s|e|es|en)?|totaal|totalt|sum|summe|suma|somme|(?:ins)?gesamt\w*|overall|all"
_SUBTOTAL = r"(?:sub|sous|grand)[- ]?totals?|zwischensumme"
_STATISTICS: dict[str, list[Callable[[Array], Any]]] = {
    r"mean|average|avg\.?|mittelwert|moyenne": [np.mean],
    r"median": [np.median],
    r"min(?:imum)?": [np.min],
    r"max(?:imum)?": [np.max],
    r"count|n": [len],
    r"var(?:iance)?": [np.var, partial(np.var, ddof=1)],
    r"sd|std?\.? ?(?:dev\.?)?|standard deviation": [np.std, partial(np.std, ddof=1)],
    r"25%": [partial(np.quantile, q=0.25)],
    r"50%": [np.median],
    r"75%": [partial(np.quantile, q=0.75)],
}
SUMMARY = rf"(?i)(?:{'|'.join([_TOTAL, _SUBTOTAL, *_STATISTICS])}):?"
"""A cell that is the name of a total or of a statistic, and no more."""

NAMES_A_TOTAL = rf"(?i)(?:.*\W)?(?:{_TOTAL}|{_SUBTOTAL})(?:\W.*)?"
"""Such as Total North, or Total SA."""

_FEW = 3
"""A label on more rows than this may be a category, as "all" is beside "men" and "women"."""
_COLUMNS = 6
"""Only so many columns are added up: they are proof enough."""
_LEVELS = 6
"""The deepest nesting of totals within totals."""


@np.errstate(all="ignore")
def find_totals(values: pd.DataFrame, texts: list[Column]) -> tuple[Array, list[str]]:
    """Which rows are no data, given the columns of text beside them, and notes on doubtful ones."""
    x = values.iloc[:, :_COLUMNS].to_numpy()
    x = np.where(np.isfinite(x), x, np.nan)
    texts = [_without_categories(column, x) for column in texts]
    named_total = _labelled(texts, NAMES_A_TOTAL, len(x))
    named_summary = _labelled(texts, SUMMARY, len(x))
    nameless = _nameless(texts, len(x))
    if nameless.sum() >= _FEW and _most_add_up(x, nameless):
        named_total |= nameless

    skipped = _labelled(texts, rf"(?i)(?:.*\W)?(?:{_SUBTOTAL})(?:\W.*)?", len(x))
    for _ in range(_LEVELS):
        rows = np.flatnonzero(~skipped)
        sums = rows[find_sums(x[rows], named_total[rows], nameless[rows])]
        skipped[sums] = True
        statistics = _statistics(x, texts, named_summary & ~skipped, ~skipped)
        skipped[statistics] = True
        if not len(sums) and not statistics:
            break
    # Once the summaries at the end have begun, no more data follow.
    footer = np.flatnonzero(~(named_summary | skipped)).max(initial=len(x) // 2) + 1
    skipped[footer:] = np.logical_or.accumulate(skipped[footer:])

    doubtful = named_summary & ~skipped
    if not doubtful.any():
        return skipped, []
    _refuse_stale_totals(values, x, doubtful & named_total, ~skipped & ~doubtful)
    places = ", ".join(f"{values.index.name or 'line'} {at}" for at in values.index[doubtful][:8])
    return skipped, [f"Read as data, since the other rows do not bear the label out: {places}."]


def _without_categories(column: Column, x: Array) -> Column:
    """The column, with a neutral label for each common one that marks no totals."""
    totals = matches(column, NAMES_A_TOTAL)
    counts = column[totals | matches(column, SUMMARY)].value_counts()
    common = column.isin(counts.index[counts > _FEW]).to_numpy(bool)
    categories = common & ~matches(column, f"(?i){_SUBTOTAL}")
    if (categories & totals).any() and _most_add_up(x, totals):
        categories &= ~totals
    return column.mask(categories, "a category")


def _most_add_up(x: Array, rows: Array) -> bool:
    """Whether most of the `rows` are totals, where most rows of the table are not among them."""
    if rows.mean() >= 0.5:
        return False
    return bool(find_sums(x, rows, np.zeros_like(rows))[rows].mean() > 0.5)


def _labelled(texts: list[Column], pattern: str, n: int) -> Array:
    found = np.zeros(n, bool)
    for column in texts:
        found |= matches(column, pattern)
    return found


def _nameless(texts: list[Column], n: int) -> Array:
    """The rows that lack a label where most rows have one."""
    found = np.zeros(n, bool)
    for column in texts:
        empty = matches(column, "")
        if empty.mean() < 1 / 3:
            found |= empty
    return found


def _statistics(x: Array, texts: list[Column], named: Array, kept: Array) -> list[int]:
    """The `named` rows that hold, in every cell, the statistic that they name."""
    rows, data = np.flatnonzero(named), x[kept & ~named]
    if not len(rows) or len(data) < 2:
        return []
    labels = [column.iloc[rows] for column in texts]
    columns = [column[~np.isnan(column)] for column in data.T]
    found = []
    for pattern, functions in _STATISTICS.items():
        claimed = rows[_labelled(labels, rf"(?i)(?:{pattern}):?", len(rows))]
        if len(claimed) != 1:
            continue
        cells = x[claimed[0]]
        for function in functions:
            truth = np.array([function(c) if len(c) > 1 else np.nan for c in columns])
            rounding = np.minimum(last_digit(cells), 0.1 * abs(cells)) / 2 + 1e-9 * abs(cells)
            if ((abs(cells - truth) <= rounding) | np.isnan(cells)).all():
                found.append(int(claimed[0]))
    return found


def _refuse_stale_totals(values: pd.DataFrame, x: Array, totals: Array, data: Array) -> None:
    """A row called Total that dwarfs the others may sum rows that are no longer there."""
    largest = np.nanmax(abs(x[data]), axis=0, initial=0)
    stale = values.index[totals & (abs(x) > 2 * largest).any(axis=1)]
    if data.any() and len(stale):
        raise InputError(
            f"The label of {values.index.name or 'line'} {stale[0]} says that it is a total, but "
            "the other rows do not add up to it. Delete it, or rename it if it is data."
        )
