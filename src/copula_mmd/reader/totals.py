"""Finds the rows that sum or summarise other rows.

A label is no proof, since a firm may be called Total and a person Max. So a labelled row is skipped
only if the other rows bear it out. Nor is a sum, since small whole numbers often add up by chance.
So a row without a label counts only if it is a sum too exact for chance.
"""

import numpy as np
import pandas as pd

from copula_mmd.errors import InputError
from copula_mmd.numerics import Array
from copula_mmd.reader.numbers import Column, matches

_TOTAL = r"total(?:s|e|es|en)?|totaal|totalt|sum|summe|suma|somme|(?:ins)?gesamt\w*|overall|all"
_SUBTOTAL = r"(?:sub|sous|grand)[- ]?totals?|zwischensumme"
_STATISTICS = {
    "mean": r"mean|average|avg\.?|mittelwert|moyenne",
    "median": r"median|50%",
    "min": r"min(?:imum)?",
    "max": r"max(?:imum)?",
    "count": r"count|n",
    "var": r"var(?:iance)?",
    "std": r"sd|std?\.? ?(?:dev\.?)?|standard deviation",
}
"""The labels of each statistic, by its name in pandas."""

SUMMARY = rf"(?i)(?:{_TOTAL}|{_SUBTOTAL}|[27]5%|{'|'.join(_STATISTICS.values())}):?"
"""A cell that is the name of a total or of a statistic, and no more."""
NAMES_A_TOTAL = rf"(?i)(?:.*\W)?(?:{_TOTAL}|{_SUBTOTAL})(?:\W.*)?"
"""Such as Total North, or Total SA."""

_FEW = 3
"""A label on more rows than this may be a category, as "all" is beside "men" and "women"."""
_COLUMNS = 6
"""Only so many columns, the fullest, are added up: they are proof enough."""
_LARGEST_ROWS, _LONGEST_GROUP = 30, 1000
"""How many of the largest rows are tested as sums, and how many neighbours each may sum."""
_CHANCE = 1e-5
"""How often a true row may come as close to a sum as a row that is taken for one."""


@np.errstate(all="ignore")
def find_totals(values: pd.DataFrame, texts: list[Column]) -> tuple[Array, list[str]]:
    """Return a mask of the totals and other summaries, and notes on the doubtful rows.

    `texts` are the table's columns of text, in which a row may have a label such as Total.
    """
    fullest = np.argsort(-values.count().to_numpy(), kind="stable")[:_COLUMNS]
    x = values.iloc[:, fullest].to_numpy()
    x = np.where(np.isfinite(x), x, np.nan)
    place, lines = str(values.index.name or "line"), values.index
    # The least difference between a column's values tells how finely they were rounded.
    steps = np.array([np.nanmin(np.diff(np.unique(column)), initial=np.inf) for column in x.T])

    skipped, labelled, summaries = np.zeros((3, len(x)), bool)
    for column in texts:
        skipped |= matches(column, rf"(?i)(?:.*\W)?(?:{_SUBTOTAL})(?:\W.*)?")
        for label, least in ((NAMES_A_TOTAL, 1), ("", _FEW)):  # Subtotals often have no label.
            rows = matches(column, label)
            adds_up = _sum_their_groups(x, steps, rows)
            if rows.sum() <= _FEW or (rows.mean() < 0.5 and adds_up.sum() > rows.sum() / 2):
                labelled |= rows
                skipped |= adds_up & (adds_up.sum() >= least)
        counts = column[matches(column, SUMMARY)].value_counts()
        summaries |= column.isin(counts.index[counts <= _FEW]).to_numpy(bool)

    partial_sums = {}
    for row, (terms, is_of_all) in _exact_sums(x, steps, ~skipped, labelled).items():
        if is_of_all or labelled[row]:
            skipped[row] = True
        else:
            partial_sums[row] = terms
    # One short sum may be data: a pack of 10 may follow packs of 4 and 6.
    if len(partial_sums) > 1 or sum(partial_sums.values()) > 5:
        row = min(partial_sums)
        raise InputError(
            f"{place.capitalize()} {lines[row]} is the sum of the {partial_sums[row]:,} rows next "
            "to it. Delete the rows of sums, or label them Subtotal."
        )

    skipped[_statistics(x, steps, texts, summaries & ~skipped, ~summaries & ~skipped)] = True
    # Once the summaries at the end have begun, no more data follow.
    footer = np.flatnonzero(~(summaries | skipped)).max(initial=len(x) // 2) + 1
    skipped[footer:] = np.logical_or.accumulate(skipped[footer:])

    doubtful = summaries & ~skipped
    if not doubtful.any():
        return skipped, []
    # A row called Total that dwarfs the others may sum rows that are not in the file.
    data = x[~skipped & ~doubtful]
    is_large = (abs(x) > 2 * np.nanmax(abs(data), axis=0, initial=0)).any(axis=1)
    if len(data) and len(unproven := lines[doubtful & labelled & is_large]):
        raise InputError(
            f"The label of {place} {unproven[0]} says that it is a total, but "
            "the other rows do not add up to it. Delete it, or rename it if it is data."
        )
    places = ", ".join(f"{place} {at}" for at in lines[doubtful][:8])
    return skipped, [f"Read as data, since the other rows do not bear the label out: {places}."]


def _agree(cells: Array, sums: Array, terms: Array | int, steps: Array) -> Array:
    """Mark the cells that equal their sums. The terms and the total may each have been rounded."""
    rounding = np.minimum(steps, 1) * np.sqrt(np.maximum(terms - 1, 0)) + 1e-3 * abs(cells)
    return np.asarray(abs(cells - sums) <= rounding)


def _running(x: Array, data: Array) -> Array:
    """Return the sums and the counts of the `data` above each row, of shape (2, n + 1, d)."""
    terms = np.vstack([np.zeros(x.shape[1]), np.nan_to_num(x) * data[:, None]])
    return np.stack([terms.cumsum(axis=0), (terms != 0).cumsum(axis=0)])


def _sum_their_groups(x: Array, steps: Array, marked: Array) -> Array:
    """Mark the `marked` rows that sum the unmarked ones: the group above or below, or all."""
    found, running = np.zeros(len(x), bool), _running(x, ~marked)
    least_terms = 1 if marked.sum() > 2 else 2  # One of many groups may have one row.
    for _level in range(3):  # Totals of totals add up once the totals within no longer part them.
        rows = np.flatnonzero(marked & ~found)
        known = ~np.isnan(x[rows])
        previous, following = np.r_[0, rows][:-1], np.r_[rows, len(x)][1:]
        for start, stop in ((previous, rows), (rows, following), ([0], [len(x)])):
            sums, terms = running[:, stop] - running[:, start]
            agree = (_agree(x[rows], sums, terms, steps) | ~known).all(axis=1)
            found[rows] |= agree & ((terms * known).max(axis=1) >= least_terms)
    return found


def _exact_sums(
    x: Array, steps: Array, data: Array, labelled: Array
) -> dict[int, tuple[int, bool]]:
    """Return the large rows that sum their neighbours, or all other rows, too exactly for chance.

    Each has the number of its terms, and whether those are all the other rows.
    """
    n, running, found = len(x), _running(x, data), {}
    sizes = np.nansum(abs(x) / np.nansum(abs(x), axis=0), axis=1) * data
    for row in np.argsort(-sizes)[: min(_LARGEST_ROWS, data.sum())].tolist():
        starts = np.arange(max(0, row - _LONGEST_GROUP), row)
        stops = np.arange(row + 2, min(n, row + _LONGEST_GROUP) + 1)
        others = running[:, [n]] - running[:, [row + 1]] + running[:, [row]]
        above = running[:, [row]] - running[:, starts]
        below = running[:, stops] - running[:, [row + 1]]
        sums, terms = np.concatenate([others, above, below], axis=1)
        tries = np.r_[1, row - starts, stops - row - 1]  # A group of k rows is one of k tried.

        cells, window = x[row], 2 * abs(x[row] - sums) + steps
        # Zero is the sum of any centred column, and a value that repeats may be a code or a cap.
        is_telling = (abs(cells) > window) & ((x == cells).sum(axis=0) == 1)
        agree = _agree(cells, sums, terms, steps) & (terms > 1) & is_telling
        least = 1 if labelled[row] else max(2, (~np.isnan(cells)).sum() // 2 + 1)
        chances = tries * (window / abs(cells)).prod(axis=1, where=agree)
        chances[agree.sum(axis=1) < least] = 1
        if chances.min() < (100 * _CHANCE if labelled[row] else _CHANCE):
            found[row] = int(terms[chances.argmin()].max()), bool(chances.argmin() == 0)
    return found


def _statistics(
    x: Array, steps: Array, texts: list[Column], named: Array, data: Array
) -> list[int]:
    """Return the `named` rows that hold, in every cell, the statistic of the `data` they name."""
    rows, found = np.flatnonzero(named), []
    for statistic, labels in _STATISTICS.items() if len(rows) else ():
        truth = pd.DataFrame(x[data]).agg(statistic).to_numpy()
        claims = [matches(column.iloc[rows], rf"(?i)(?:{labels}):?") for column in texts]
        claimed = rows[np.any(claims, axis=0)].tolist()
        if len(claimed) == 1:  # On several rows, SD is rather a state.
            cells = x[claimed[0]]
            if (_agree(cells, truth, 2, steps / 2) | np.isnan(cells)).all():
                found += claimed
    return found
