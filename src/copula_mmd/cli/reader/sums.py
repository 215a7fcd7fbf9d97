"""Finds the rows of a table that are sums of other rows, and too exactly so for chance."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from copula_mmd.numerics import Array

_CHANCE = 1e-4
"""How often a table of true rows may hold a sum so exact."""
_CHANCE_IF_NAMELESS = 3e-3
_CHANCE_IF_NAMED = 1e-3

_SAMPLE = 2000
_LONGEST_GROUP = 1000


def last_digit(x: Array) -> Array:
    """The value of each number's last decimal place: 0.01 for 2.25, and 1 for 300."""
    place = np.zeros_like(x)
    for decimals in range(9, -1, -1):
        place[x.round(decimals) == x] = 10.0**-decimals
    return place


def find_sums(x: Array, named: Array, nameless: Array) -> Array:
    """The rows that sum those above them, those below them, or all the others.

    Less proof is asked of the rows that are `named` as totals, or `nameless` among named ones.
    """
    found = np.zeros(len(x), bool)
    if len(x) < 3:
        return found
    downwards = _Ledger(x, named, nameless)
    upwards = _Ledger(x[::-1], named[::-1], nameless[::-1])
    found[list(downwards.totals_of_all_others())] = True
    found[list(downwards.totals_of_rows_above())] = True
    found[::-1][list(upwards.totals_of_rows_above())] = True
    return found


class _Ledger:
    """Rows (n, d) with their running sums, which give the sum of any run of rows at once."""

    def __init__(self, x: Array, named: Array, nameless: Array) -> None:
        self.x, self.named, self.nameless = x, named, nameless
        self.least_terms = 1 if named.sum() > 2 else 2  # One of many groups may have one row.
        filled = np.vstack([np.zeros(x.shape[1]), np.nan_to_num(x)])
        self.running_sums = filled.cumsum(axis=0)
        self.running_terms = (filled != 0).cumsum(axis=0)
        self.sample = np.nan_to_num(x[:: 1 + len(x) // _SAMPLE])
        self.step = np.array([_step(column) for column in self.sample.T])
        self.spread = np.median(abs(self.sample - np.median(self.sample, axis=0)), axis=0)

    def totals_of_all_others(self) -> Iterator[int]:
        rows = np.arange(len(self.x))
        sums = self.running_sums[-1] - np.nan_to_num(self.x)
        return self._confirmed(rows, sums, self.running_terms[-1:] - (self.x != 0))

    def totals_of_rows_above(self) -> Iterator[int]:
        yield from self._totals_of_successive_groups()
        # A total of only some rows may start anywhere, so only the likeliest rows are tried.
        sizes = np.nansum(abs(self.x) / (self.spread + self.step), axis=1)
        largest = np.argpartition(sizes, -3)[-3:]
        named = np.flatnonzero(self.named)
        for row, previous in zip(named.tolist(), [-1, *named.tolist()], strict=False):
            if self._is_total(row, [0, previous + 1]):
                yield row
        for row in {*largest.tolist(), *named[:_SAMPLE].tolist()}:
            starts = list(range(max(0, row - _LONGEST_GROUP), row))
            if self._is_total(row, starts, tries=len(starts)):
                yield row

    def _totals_of_successive_groups(self) -> Iterator[int]:
        """Each group starts after the last total, and after up to two totals of totals."""
        start, reach = 0, 64
        while start < len(self.x):
            rows = np.arange(start, min(start + reach, len(self.x)))
            found: list[int] = []
            for first in range(start, min(start + 3, len(self.x))):
                found += islice(self._runs(rows[rows > first], np.array([first])), 1)
            if found:
                yield min(found)
                start, reach = min(found) + 1, 64
            elif rows[-1] == len(self.x) - 1:
                return
            else:
                reach *= 16

    def _is_total(self, row: int, starts: list[int], tries: int = 1) -> bool:
        firsts = np.array([start for start in starts if start < row], int)
        return row in self._runs(np.full(len(firsts), row), firsts, tries)

    def _runs(self, rows: Array, starts: Array, tries: int = 1) -> Iterator[int]:
        """Those of `rows` that sum the rows from their start down to themselves."""
        sums = self.running_sums[rows] - self.running_sums[starts]
        terms = self.running_terms[rows] - self.running_terms[starts]
        return self._confirmed(rows, sums, terms, tries)

    def _confirmed(self, rows: Array, sums: Array, terms: Array, tries: int = 1) -> Iterator[int]:
        """Those of `rows` that equal their `sums`, each of so many `terms` that are not zero."""
        cells = self.x[rows]
        errors = abs(cells - sums)
        # The terms may have been rounded after the total was taken, and so may the total.
        rounding = self.step * np.sqrt(np.maximum(terms - 1, 0)) + 1e-3 * abs(cells)
        agrees = errors <= rounding
        most_agree = 2 * agrees.sum(axis=1) > (~np.isnan(cells)).sum(axis=1)
        for k in np.flatnonzero(most_agree | (self.named[rows] & agrees.any(axis=1))):
            row, filled = int(rows[k]), ~np.isnan(cells[k])
            all_agree = agrees[k][filled].all() and terms[k].max() >= self.least_terms
            as_labelled = self.named[row] and tries == 1 and all_agree
            if as_labelled or self._beats_chance(row, errors[k], agrees[k] & (terms[k] > 1), tries):
                yield row

    def _beats_chance(self, row: int, errors: Array, agrees: Array, tries: int) -> bool:
        """Whether a true row would seldom come so close to a sum, in the columns that agree."""
        cells, sample = self.x[row], self.sample
        window = 2 * errors + self.step
        chances = np.minimum(window / np.maximum(abs(cells), self.spread), 1)
        telling = agrees & (abs(cells) > window)  # Zero is the sum of any centred column.
        if chances[telling].prod() > _CHANCE_IF_NAMELESS:
            return False
        repeats = ((sample == cells).sum(axis=0) - 1) / len(sample)
        chance = tries * np.maximum(chances, repeats)[telling].prod()
        if self.named[row]:
            return bool(chance < _CHANCE_IF_NAMED)
        # Any row of about this size might have been the one.
        as_large = (2 * abs(sample) >= abs(cells))[:, telling].all(axis=1)
        rivals = max(1, as_large.mean() * len(self.x))
        if self.nameless[row]:
            return bool(chance * min(rivals, self.nameless.sum()) < _CHANCE_IF_NAMELESS)
        return bool(telling.sum() > 1 and chance * rivals < _CHANCE)


def _step(column: Array) -> float:
    """The step of the grid that a column's values lie on: 0.01 for cents, or 250, or nearly 0."""
    place, largest = last_digit(column).min(), abs(column).max()
    if place < 1e-15 * largest:
        return float(1e-15 * largest)
    return float(place * np.gcd.reduce((column / place).round().astype(np.int64)))
