"""The screening of one sample: its errors, its other groups, and a score for every row.

Each group is taken out before the next is sought.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, partial
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.special import logit, ndtri

from copula_mmd.data.gaps import with_gaps
from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import serial_dependence
from copula_mmd.numerics import Array
from copula_mmd.outliers import constants as K
from copula_mmd.outliers.clusters import AnyGroup, ErrorsOnly, best_cluster
from copula_mmd.outliers.gross import gross_errors
from copula_mmd.outliers.mixture import Mixture

RULES = ("errors", "groups", "nothing")
CERTAIN_SCORE = 10.0
"""The score of a row that is set aside beyond doubt, whose log-odds would be infinite."""


class Cause(Enum):
    """Why some rows form a group."""

    GROSS = "values beyond a gap in their column"
    HEAP = "one value that is repeated far more often than the others"
    CLUSTER = "rows that the reference copula does not explain"
    LISTED = "rows that the user named"


class Group(NamedTuple):
    """Rows that stand out together."""

    cause: Cause
    columns: tuple[int, ...]
    """The columns in which the group's values are out of place."""
    rows: Array
    chances: Array
    """The chance that each of the rows belongs to the group."""

    @classmethod
    def certain(cls, cause: Cause, columns: tuple[int, ...], rows: Array) -> "Group":
        return cls(cause, columns, rows, np.ones(len(rows)))

    @property
    def members(self) -> Array:
        """The rows that more likely belong to the group than not."""
        return np.asarray(self.rows[self.chances > 0.5])


def without(samples: Samples, *groups: Group) -> Samples:
    """Return a batch of one in which the cells of the groups are missing."""
    if not groups:
        return samples
    weights = samples.counted[:, 0].copy()
    for group in groups:
        weights[np.array(group.columns)[:, None], group.rows] -= group.chances
    return with_gaps(samples, weights)


def _gross(samples: Samples, is_gross: Array) -> list[Group]:
    """Return a group for each column with gross errors (n + m, d) that are not missing yet."""
    if not is_gross.any():
        return []
    cells = is_gross[: samples.n].T & (samples.counted[:, 0] > 0)
    columns = np.flatnonzero(cells.any(axis=1)).tolist()
    return [Group.certain(Cause.GROSS, (j,), np.flatnonzero(cells[j])) for j in columns]


def _heaps(samples: Samples) -> list[Group]:
    """Return the values that look filled in. One at an end is a floor or a cap, and no heap."""
    found = []
    for j, ranks in enumerate(samples.ranks[:, 0]):
        is_present = samples.weights_in(j) > 0
        counts = np.bincount(ranks[is_present])
        rank = counts.argmax()
        below, above = counts[:rank].max(initial=0), counts[rank + 1 :].max(initial=0)
        is_inside = below > 0 and above > 0 and counts[rank] < K.MOST_SHARE * counts.sum()
        if is_inside and K.HEAP_RATIO * max(below, above) <= counts[rank]:
            rows = np.flatnonzero(is_present & (ranks == rank))
            found.append(Group.certain(Cause.HEAP, (j,), rows))
    return found


def _clusters(samples: Samples, make_rule: Callable[[int], AnyGroup]) -> list[Group]:
    """Return the groups that a rule accepts. `make_rule` is told the number of pairs."""
    pairs, found = searched_pairs(samples), []
    rule, at_first = make_rule(len(pairs)), samples
    for i, j in pairs:
        while mixture := best_cluster(reference_of(samples, i, j), rule):
            rows = samples.rows_of(i, j)
            chances = rule.chances(mixture) * samples.weights_in(i, j)[rows]
            rows, chances = rows[chances > 0], chances[chances > 0]
            if not (chances > 0.5).any():
                break
            columns = _out_of_place(samples, rows, chances) or (i, j)
            group = Group(Cause.CLUSTER, columns, rows, chances)
            rest = without(samples, group)
            is_taken_out = i in columns or j in columns
            left = rest.counted.sum(axis=-1) / at_first.counted.sum(axis=-1)
            if not (is_taken_out and rest.varies[0] and left.min() > 1 - rule.most_share):
                break
            samples = rest
            found.append(group)
    return found


def reference_of(samples: Samples, i: int, j: int) -> Mixture:
    """Return the likeliest reference copula of two columns, as a mixture without a group.

    A user's weights are ignored, since a heavy row is no more evidence of a group than a light one.
    """
    x, y, weights = samples.ranks[i, 0], samples.ranks[j, 0], samples.weights_in(i, j)
    rows = weights > 0 if samples.has_gaps else slice(None)
    return Mixture.without_group(x[rows], y[rows], weights[rows])


def searched_pairs(samples: Samples) -> list[tuple[int, int]]:
    """Return the pairs of columns to search for groups, the most promising first.

    A group moves the correlation of the normal scores, and hardly that of their signs. So each
    column is paired with those where the two correlations disagree most.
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
    """The search of one sample by one rule. Each result is worked out when first asked for."""

    whole: Samples
    """A batch of one."""
    values: Array
    """Its raw values (n, d). Further rows may follow, which only help to test their columns."""
    rule: str | Array
    """One of the `RULES`, or the positions of the rows to set aside."""
    is_series: bool | None = False
    """None lets the order of the rows decide."""

    @cached_property
    def gross(self) -> Array:
        """Which of the values are gross errors or codes, whether or not they are set aside."""
        return gross_errors(self.values)

    @cached_property
    def set_aside(self) -> list[Group]:
        """The groups that the rule leaves out."""
        if not isinstance(self.rule, str):
            listed = Group.certain(Cause.LISTED, tuple(range(self.whole.d)), self.rule)
            return [listed] if len(self.rule) else []
        if self.rule == "nothing":
            return []
        return self._all_groups(self.whole) if self.rule == "groups" else self._errors()

    def _errors(self) -> list[Group]:
        """Return the gross errors, and the small clusters that are beyond doubt."""
        found = _gross(self.whole, self.gross)
        rule = partial(ErrorsOnly, is_series=self._has_serial_dependence)
        return found + _clusters(without(self.whole, *found), rule)

    def _all_groups(self, samples: Samples) -> list[Group]:
        """Return every heap and cluster, and the values beyond a gap even if they are many."""
        found = _gross(samples, gross_errors(self.values, K.MOST_GROSS))
        found += _heaps(without(samples, *found))
        return found + _clusters(without(samples, *found), AnyGroup)

    def _has_serial_dependence(self) -> bool:
        if self.is_series is None:
            return serial_dependence(self.whole.ranks[:, 0]) is not None
        return self.is_series

    @cached_property
    def rest(self) -> Samples:
        """All the rows, in which each cell that is set aside is missing."""
        return without(self.whole, *self.set_aside)

    @cached_property
    def kept(self) -> list[Group]:
        """The groups that remain in `rest`."""
        if isinstance(self.rule, str) and self.rule == "groups":
            return []
        return self._all_groups(self.rest)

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
        """A suspect's log-odds of belonging to its group, and a negative score for any other row.

        The latter is the log of the chance that the row is a lone outlier, in its worst pair.
        """
        of_suspects = np.minimum(logit(self._chances), CERTAIN_SCORE)
        of_others, _ = self._lone_outliers
        return np.where(self._chances > 0.5, of_suspects, of_others)

    @cached_property
    def _lone_outliers(self) -> tuple[Array, Array]:
        """Each row's score as a lone outlier (n,), and the pair of columns (n, 2) that gives it."""
        pairs = searched_pairs(self.rest)
        scores, where = np.full(self.whole.n, -CERTAIN_SCORE), np.tile(pairs[0], (self.whole.n, 1))
        for i, j in pairs:
            rows, null = self.rest.rows_of(i, j), reference_of(self.rest, i, j)
            own = null.table.by_row(np.log(K.FLOOR * null.table.areas / null.masses))
            where[rows[own > scores[rows]]] = i, j
            scores[rows] = np.maximum(scores[rows], own)
        return np.minimum(scores, 0), where

    @cached_property
    def _worst_pairs(self) -> Array:
        """Each row's two columns (n, 2): its group's, or else those where it is least likely."""
        _, of_others = self._lone_outliers
        pairs = of_others.copy()
        for group in self.set_aside[::-1]:
            rows, (first, *others) = group.members, group.columns
            partners = np.where(pairs[rows, 0] == first, pairs[rows, 1], pairs[rows, 0])
            pairs[rows, 0], pairs[rows, 1] = first, others[0] if others else partners
        return np.sort(pairs)

    def pair_of(self, row: int) -> tuple[int, int]:
        """Return the two columns in which a row stands out most."""
        i, j = self._worst_pairs[row].tolist()
        return i, j
