"""One sample, with what is set aside and what is kept."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit

from copula_mmd.data.dataset import serial_of
from copula_mmd.data.samples import Samples
from copula_mmd.numerics import Array
from copula_mmd.outliers.constants import FLOOR, MOST_GROSS
from copula_mmd.outliers.gross import gross_errors
from copula_mmd.outliers.groups import (
    Group,
    Kind,
    find_errors,
    find_groups,
    reference_of,
    searched_pairs,
    without,
)

RULES = ("errors", "groups", "nothing")
CERTAIN_SCORE = 10.0
"""The score of a row that is set aside beyond doubt, whose log-odds would be infinite."""


@dataclass(frozen=True)
class Screening:
    whole: Samples
    """A batch of one."""
    values: Array
    """Its raw values (n, d). Further rows may follow, which only help to judge their columns."""
    rule: str | Array
    """One of the `RULES`, or the positions of the rows to set aside."""
    is_series: bool | None = False
    """None lets the order of the rows decide."""

    @cached_property
    def gross(self) -> Array:
        """Which of the values are gross errors or codes, whether or not they are set aside."""
        return gross_errors(self.values)

    def _groups_in(self, samples: Samples) -> list[Group]:
        """Return every group, with the values beyond a gap that are too many to be errors."""
        return find_groups(samples, gross_errors(self.values, MOST_GROSS)[: self.whole.n])

    @cached_property
    def set_aside(self) -> list[Group]:
        if not isinstance(self.rule, str):
            listed = Group.certain(Kind.LISTED, tuple(range(self.whole.d)), self.rule)
            return [listed] if len(self.rule) else []
        if self.rule == "nothing":
            return []
        if self.rule == "groups":
            return self._groups_in(self.whole)
        return find_errors(self.whole, self.gross[: self.whole.n], self._has_serial_dependence)

    def _has_serial_dependence(self) -> bool:
        return serial_of(self.whole, self.is_series) is not None

    @cached_property
    def rest(self) -> Samples:
        """All the rows, with a gap in each cell that is set aside."""
        return without(self.whole, *self.set_aside)

    @cached_property
    def kept(self) -> list[Group]:
        """The groups that remain among those cells."""
        if isinstance(self.rule, str) and self.rule == "groups":
            return []
        return self._groups_in(self.rest)

    @cached_property
    def suspects(self) -> Array:
        """The rows that are set aside, in whole or in part, the most certain first."""
        rows = np.flatnonzero(self._chances > 0.5)
        return np.asarray(rows[np.argsort(-self._chances[rows], kind="stable")])

    @cached_property
    def _chances(self) -> Array:
        chances = np.zeros(self.whole.n)
        for group in self.set_aside:
            chances[group.rows] = np.maximum(chances[group.rows], group.chances)
        return chances

    @cached_property
    def scores(self) -> Array:
        """A suspect's log-odds of belonging to its group. Any other row's score is negative.

        That is the logarithm of the chance that the row is a stray, in its worst pair of columns.
        """
        of_suspects = np.minimum(logit(self._chances), CERTAIN_SCORE)
        of_strays, _ = self._strays
        return np.where(self._chances > 0.5, of_suspects, of_strays)

    @cached_property
    def _strays(self) -> tuple[Array, Array]:
        """Each row's score as a stray (n,), and the pair of columns (n, 2) that gives it."""
        pairs = searched_pairs(self.rest)
        scores, where = np.full(self.whole.n, -CERTAIN_SCORE), np.tile(pairs[0], (self.whole.n, 1))
        for i, j in pairs:
            rows, null = self.rest.rows_of(i, j), reference_of(self.rest, i, j)
            own = null.table.by_row(np.log(FLOOR * null.table.areas / null.masses))
            where[rows[own > scores[rows]]] = i, j
            scores[rows] = np.maximum(scores[rows], own)
        return np.minimum(scores, 0), where

    @cached_property
    def _worst_pairs(self) -> Array:
        """(n, 2): a suspect's own columns, and else those in which the row is most a stray."""
        _, of_strays = self._strays
        pairs = of_strays.copy()
        for group in self.set_aside[::-1]:
            rows, (first, *others) = group.members, group.columns
            partners = np.where(pairs[rows, 0] == first, pairs[rows, 1], pairs[rows, 0])
            pairs[rows, 0], pairs[rows, 1] = first, others[0] if others else partners
        return np.sort(pairs)

    def pair_of(self, row: int) -> tuple[int, int]:
        """Return the two columns in which a row stands out most."""
        i, j = self._worst_pairs[row].tolist()
        return i, j
