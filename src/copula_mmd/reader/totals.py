"""Finds the rows that sum or summarise other rows.

A label is no proof, since a firm may be called Total and a person Max. Nor is a sum, since small
whole numbers often add up by chance. So a row is skipped when the arithmetic bears its label out,
or when it is a sum too exact for chance.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from copula_mmd.errors import InputError
from copula_mmd.numerics import Array
from copula_mmd.reader.numbers import Column, matches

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
"""Only so many columns, the fullest, are added up: they are proof enough."""
_SHORT_GROUP, _LONGEST_GROUP = 5, 1000
_CHANCE, _CHANCE_IF_LABELLED = 1e-4, 1e-3
"""How often a true row may come as close to a sum as a row that is skipped."""


@np.errstate(all="ignore")
def find_totals(values: pd.DataFrame, texts: list[Column]) -> tuple[Array, list[str]]:
    """Mark the rows that are no data, given the text beside them, and note the doubtful ones."""
    fullest = np.argsort(-values.count().to_numpy(), kind="stable")[:_COLUMNS]
    x = values.iloc[:, fullest].to_numpy()
    x = np.where(np.isfinite(x), x, np.nan)
    steps = np.array([_step(column) for column in np.nan_to_num(x[:: 1 + len(x) // 2000]).T])
    skipped, labelled, summaries = np.zeros((3, len(x)), bool)
    for column in texts:
        totals, unnamed = matches(column, NAMES_A_TOTAL), matches(column, "")
        skipped |= matches(column, rf"(?i)(?:.*\W)?(?:{_SUBTOTAL})(?:\W.*)?")
        for rows, least in ((totals, 1), (unnamed, _FEW)):
            adds_up = _sum_their_groups(x, steps, rows)
            is_rare = rows.sum() <= _FEW
            if is_rare or (rows.mean() < 0.5 and adds_up.sum() > rows.sum() / 2):
                labelled |= rows
                skipped |= adds_up & (adds_up.sum() >= least)
        counts = column[matches(column, SUMMARY)].value_counts()
        summaries |= column.isin(counts.index[counts <= _FEW]).to_numpy(bool)

    # A total of totals adds up once those are gone, and so does a mean beside a total.
    tries, short_sums = 30, np.zeros(len(x), bool)
    while True:
        terms = _exact_sums(x, steps, ~skipped, labelled & ~skipped, tries)
        short_sums |= (terms > 0) & (terms <= _SHORT_GROUP) & ~labelled
        found = terms > 0
        found[_statistics(x, texts, summaries & ~skipped, ~skipped)] = True
        if not found.any():
            break
        skipped |= found
        tries *= 2
    # Among true rows, a pack of 10 may follow packs of 4 and 6. Subtotals come regularly.
    if (skipped & ~short_sums).sum() <= 1 and short_sums.mean() < 0.1:
        skipped &= ~short_sums
    # Once the summaries at the end have begun, no more data follow.
    footer = np.flatnonzero(~(summaries | skipped)).max(initial=len(x) // 2) + 1
    skipped[footer:] = np.logical_or.accumulate(skipped[footer:])

    doubtful, place = summaries & ~skipped, values.index.name or "line"
    if not doubtful.any():
        return skipped, []
    # A row called Total that dwarfs the others may sum rows that are no longer there.
    data = x[~skipped & ~doubtful]
    is_large = (abs(x) > 2 * np.nanmax(abs(data), axis=0, initial=0)).any(axis=1)
    if len(data) and len(stale := values.index[doubtful & labelled & is_large]):
        raise InputError(
            f"The label of {place} {stale[0]} says that it is a total, but "
            "the other rows do not add up to it. Delete it, or rename it if it is data."
        )
    places = ", ".join(f"{place} {at}" for at in values.index[doubtful][:8])
    return skipped, [f"Read as data, since the other rows do not bear the label out: {places}."]


def _agree(cells: Array, sums: Array, terms: Array, steps: Array) -> Array:
    """Mark the cells that equal their sums. The terms and the total may each have been rounded."""
    rounding = steps * np.sqrt(np.maximum(terms - 1, 0)) + 1e-3 * abs(cells)
    return np.asarray(abs(cells - sums) <= rounding)


def _running(x: Array, data: Array) -> Array:
    """Return the sums and the counts of the `data` above each row, of shape (2, n + 1, d)."""
    terms = np.vstack([np.zeros(x.shape[1]), np.nan_to_num(x) * data[:, None]])
    return np.stack([terms.cumsum(axis=0), (terms != 0).cumsum(axis=0)])


def _sum_their_groups(x: Array, steps: Array, marked: Array) -> Array:
    """Mark the `marked` rows that sum the unmarked ones: the group above or below, or all."""
    found, rows = np.zeros(len(x), bool), np.flatnonzero(marked)
    if not len(rows):
        return found
    running, known = _running(x, ~marked), ~np.isnan(x[rows])
    least_terms = 1 if len(rows) > 2 else 2  # One of many groups may have one row.
    previous, following = np.r_[0, rows[:-1]], np.r_[rows[1:], len(x)]
    for start, stop in ((previous, rows), (rows, following), ([0], [len(x)])):
        sums, terms = running[:, stop] - running[:, start]
        agree = (_agree(x[rows], sums, terms, steps) | ~known).all(axis=1)
        found[rows] |= agree & ((terms * known).max(axis=1) >= least_terms)
    return found


def _exact_sums(x: Array, steps: Array, data: Array, labelled: Array, tries: int) -> Array:
    """Return for each row the number of rows that it sums too exactly for chance, or else 0.

    They are its neighbours, or all others. Only the largest rows and the labelled ones are tried,
    `tries` of each.
    """
    found, n = np.zeros(len(x), int), len(x)
    if data.sum() < _FEW:
        return found
    sample = np.nan_to_num(x[data][:: 1 + n // 2000])
    spread = np.median(abs(sample - np.median(sample, axis=0)), axis=0)
    sizes = np.nansum(abs(x) / (spread + steps), axis=1) * data
    largest = np.argsort(-sizes)[: min(tries, data.sum())]
    running = _running(x, data)
    for row in {*largest.tolist(), *np.flatnonzero(labelled)[:tries].tolist()}:
        starts = np.arange(max(0, row - _LONGEST_GROUP), row)
        stops = np.arange(row + 2, min(n, row + _LONGEST_GROUP) + 1)
        above = running[:, [row]] - running[:, np.r_[0, starts]]
        below = running[:, np.r_[n, stops]] - running[:, [row + 1]]
        sums, terms = np.concatenate([above[:, :1] + below[:, :1], above, below], axis=1)
        # A group of k rows is one of k that were tried. Those that reach an end are one of a kind.
        groups = np.r_[1, 1, row - starts, 1, stops - row - 1]

        cells, window = x[row], 2 * abs(x[row] - sums) + steps
        # Zero is the sum of any centred column, so it proves nothing.
        agree = _agree(cells, sums, terms, steps) & (terms > 1) & (abs(cells) > window)
        least = 1 if labelled[row] else max(2, (~np.isnan(cells)).sum() // 2 + 1)
        if not (enough := agree.sum(axis=1) >= least).any():
            continue
        repeats = ((sample == cells).sum(axis=0) - 1) / len(sample)
        by_column = np.maximum(window / np.maximum(abs(cells), spread), repeats)
        chances = np.where(enough, groups * by_column.prod(axis=1, where=agree), 1)
        # Without a label, any row of about this size might have been the one.
        rivals = max(1, (2 * sizes >= sizes[row]).sum())
        if chances.min() < (_CHANCE_IF_LABELLED if labelled[row] else _CHANCE / rivals):
            found[row] = terms[chances.argmin()].max()
    return found


def _statistics(x: Array, texts: list[Column], named: Array, kept: Array) -> list[int]:
    """Return the `named` rows that hold, in every cell, the statistic that they name."""
    rows, data = np.flatnonzero(named), x[kept & ~named]
    if not len(rows) or len(data) < 2:
        return []
    columns = [column[~np.isnan(column)] for column in data.T]
    found = []
    for pattern, functions in _STATISTICS.items():
        claims = [matches(column.iloc[rows], rf"(?i)(?:{pattern}):?") for column in texts]
        claimed = rows[np.any(claims, axis=0)]
        if len(claimed) != 1:
            continue
        cells = x[claimed[0]]
        rounding = np.minimum(_last_digit(cells), 0.1 * abs(cells)) / 2 + 1e-9 * abs(cells)
        for function in functions:
            truth = np.array([function(c) if len(c) > 1 else np.nan for c in columns])
            if ((abs(cells - truth) <= rounding) | np.isnan(cells)).all():
                found.append(int(claimed[0]))
    return found


def _last_digit(x: Array) -> Array:
    """Return the value of each number's last decimal place: 0.01 for 2.25, and 1 for 300."""
    place = np.zeros_like(x)
    for decimals in range(9, -1, -1):
        place[x.round(decimals) == x] = 10.0**-decimals
    return place


def _step(column: Array) -> float:
    """Return the step of the grid that a column lies on: 0.01 for cents, or 250, or nearly 0."""
    place, largest = _last_digit(column).min(), abs(column).max()
    if place < 1e-15 * largest:
        return float(1e-15 * largest)
    return float(place * np.gcd.reduce((column / place).round().astype(np.int64)))
