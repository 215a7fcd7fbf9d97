"""One sample, with what is set aside and what is kept."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, partial
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.special import logit, ndtri

from copula_mmd.data.dataset import serial_of
from copula_mmd.data.samples import Samples
from copula_mmd.numerics import Array
from copula_mmd.outliers import constants as K
from copula_mmd.outliers.constants import FLOOR, MOST_GROSS
from copula_mmd.outliers.gross import gross_errors
from copula_mmd.outliers.mixture import Mixture
from copula_mmd.outliers.search import AnyGroup, ErrorsOnly, best_group

RULES = ("errors", "groups", "nothing")
CERTAIN_SCORE = 10.0
"""The score of a row that is set aside beyond doubt, whose log-odds would be infinite."""


class Kind(Enum):
    GROSS = "values beyond a gap in their column"
    HEAP = "one value that is repeated far more often than the others"
    CLUSTER = "rows that the reference copula does not explain"
    LISTED = "rows that the user named"


class Group(NamedTuple):
    kind: Kind
    columns: tuple[int, ...]
    """Those in which its values are out of place."""
    rows: Array
    chances: Array
    """That each of those rows belongs to it."""

    @classmethod
    def certain(cls, kind: Kind, columns: tuple[int, ...], rows: Array) -> "Group":
        return cls(kind, columns, rows, np.ones(len(rows)))

    @property
    def members(self) -> Array:
        """The rows that more likely belong to it than not."""
        return np.asarray(self.rows[self.chances > 0.5])


def without(samples: Samples, *groups: Group) -> Samples:
    """Return a batch of one with a gap in each cell of these groups."""
    if not groups:
        return samples
    weights = samples.counted[:, 0].copy()
    for group in groups:
        weights[np.array(group.columns)[:, None], group.rows] -= group.chances
    return samples.with_gaps(weights)


def find_errors(samples: Samples, gross: Array, is_series: Callable[[], bool]) -> list[Group]:
    """Return the gross errors, given as cells (n, d), and the small groups beyond doubt."""
    found = _gross(samples, gross)
    return found + _clusters(without(samples, *found), partial(ErrorsOnly, is_series=is_series))


def find_groups(samples: Samples, gross: Array) -> list[Group]:
    """Return the gross errors, given as cells (n, d), and every heap and group."""
    found = _gross(samples, gross)
    found += _heaps(without(samples, *found))
    return found + _clusters(without(samples, *found), AnyGroup)


def _gross(samples: Samples, gross: Array) -> list[Group]:
    cells = gross.T & (samples.counted[:, 0] > 0)
    columns = np.flatnonzero(cells.any(axis=1)).tolist()
    return [Group.certain(Kind.GROSS, (j,), np.flatnonzero(cells[j])) for j in columns]


def _heaps(samples: Samples) -> list[Group]:
    """Return the values that look filled in. One at an end is a floor or a cap, and no heap."""
    found = []
    for j, ranks in enumerate(samples.ranks[:, 0]):
        is_present = samples.weights_in(j) > 0
        values, counts = np.unique(ranks[is_present], return_counts=True)
        k = counts.argmax()
        is_heap = counts[k] < K.MOST_SHARE * counts.sum() and 0 < k < len(values) - 1
        if is_heap and counts[k] >= K.HEAP_RATIO * np.delete(counts, k).max():
            rows = np.flatnonzero(is_present & (ranks == values[k]))
            found.append(Group.certain(Kind.HEAP, (j,), rows))
    return found


def _clusters(samples: Samples, make_rule: Callable[[int], AnyGroup]) -> list[Group]:
    """Return the groups that a rule accepts. `make_rule` is told the number of pairs."""
    pairs, found = searched_pairs(samples), []
    rule = make_rule(len(pairs))
    least_left = (1 - rule.most_share) * samples.counted.sum(axis=-1)
    for i, j in pairs:
        while mixture := best_group(reference_of(samples, i, j), rule):
            rows = samples.rows_of(i, j)
            chances = rule.chances(mixture) * samples.weights_in(i, j)[rows]
            rows, chances = rows[chances > 0], chances[chances > 0]
            if not (chances > 0.5).any():
                break
            columns = _out_of_place(samples, rows, chances) or (i, j)
            group = Group(Kind.CLUSTER, columns, rows, chances)
            rest = without(samples, group)
            is_taken_out = i in columns or j in columns
            if not (is_taken_out and rest.varies[0] and (rest.counted.sum(-1) > least_left).all()):
                break
            samples = rest
            found.append(group)
    return found


def reference_of(samples: Samples, i: int, j: int) -> Mixture:
    """Return the reference copula of two columns. A user's weights add no evidence."""
    rows = samples.rows_of(i, j)
    return Mixture.without_group(samples.ranks[[i, j], 0][:, rows], samples.weights_in(i, j)[rows])


def searched_pairs(samples: Samples) -> list[tuple[int, int]]:
    """Return each column's pairs in which two measures of correlation disagree most, those first.

    A group moves the correlation of the normal scores, and hardly that of their signs.
    """
    if samples.d == 2:
        return [(0, 1)]
    z, cells = _scores(samples), samples.counted[:, 0]
    z, signs, counts = z * cells, np.sign(z) * cells, cells @ cells.T
    disagreement = np.abs(z @ z.T / counts - np.sin(np.pi / 2 * signs @ signs.T / counts))
    np.fill_diagonal(disagreement, -1)
    partners = np.argsort(-disagreement, kind="stable")[:, : samples.d - 1]
    most = ceil(2 * K.PAIRS / samples.d)
    pairs = {(min(i, j), max(i, j)) for i in range(samples.d) for j in partners[i, :most].tolist()}
    return sorted(pairs, key=lambda pair: (-disagreement[pair], pair))


def _scores(samples: Samples) -> Array:
    """Return each column's normal scores (d, n), with mean 0 and variance 1 even under ties."""
    z, cells = ndtri(samples.column_uniforms), samples.counted[:, 0]
    z = z - np.average(z, axis=1, weights=cells, keepdims=True)
    return np.asarray(z / np.sqrt(np.average(z * z, axis=1, weights=cells, keepdims=True)))


def _out_of_place(samples: Samples, rows: Array, chances: Array) -> tuple[int, ...]:
    """Return the columns in which a normal law of their own suits the rows clearly better."""
    z, weights = _scores(samples)[:, rows], chances * samples.counted[:, 0, rows]
    count = np.maximum(weights.sum(axis=1), 1)
    mean = np.vecdot(z, weights) / count
    variance = np.vecdot((z - mean[:, None]) ** 2, weights) / count
    gain = count * (mean**2 + variance - 1 - np.log(variance + 1 / count)) / 2
    # One column has half of a group's parameters.
    least = np.maximum(K.PENALTY / 2 + np.log(samples.d), K.LEAST_GAIN * count)
    return tuple(np.flatnonzero(gain > least).tolist())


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
