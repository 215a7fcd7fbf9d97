"""A batch of samples on the unit cube, which keeps the work that estimators can share."""

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any, Self, TypeVar

import numpy as np
from scipy.special import ndtri

from copula_mmd.data.contingency import Contingency
from copula_mmd.data.ranks import (
    doubled_ranks,
    is_coarse,
    kendall_tau,
    reranked,
    weighted_kendall_tau,
    weighted_ranks,
)
from copula_mmd.errors import InputError
from copula_mmd.families.rotation import rotate
from copula_mmd.numerics import Array, blocks, inside

T = TypeVar("T")

CACHE_VALUES = 2**15
"""Arrays of about this many values stay in the processor's cache between passes."""

_EDGE = 2.0**-53
"""The distance from 1 to the float below it."""
LEAST_SHRINKAGE = 1e-10
"""Above the rounding error of a long sum, and below the effect of any ties that are coarse."""
_MOST_REMEMBERED = 10**6
"""Pairs times rows. Beyond that, each pair is made again whenever it is needed."""


@lru_cache(maxsize=4)
def rank_values(n: int, scale: str) -> Array:
    """Return every pseudo-observation of n rows on a kernel's scale, indexed by doubled rank."""
    u = np.arange(2 * n + 1) / (2 * n + 2)
    return np.asarray(ndtri(u) if scale == "normal" else u)


def are_ranks(ranks: Array, u: Array, n: int) -> bool:
    """Return whether uniforms are rounded pseudo-observations. True ones lie about 1/√n away."""
    return np.allclose(ranks, u, rtol=0, atol=np.clip(0.05 / n, 1e-7, 5e-5))


class Samples:
    """R samples of n rows in d dimensions. Inside, coordinates come first: (d, R, n).

    >>> Samples.ranked(np.array([[[10, 0.5], [30, 0.1], [20, 0.3]]])).u[0]
    array([[0.25, 0.75],
           [0.75, 0.25],
           [0.5 , 0.5 ]])
    """

    has_gaps = False
    """Whether any cell is missing or was set aside: see `data.gaps`."""

    def __init__(
        self,
        ranks: Array,
        uniforms: Array | None = None,
        weights: Array | None = None,
        coarse: Array | None = None,
    ) -> None:
        self.ranks = ranks
        """Doubled average ranks."""
        self.d, self.replicates, self.n = ranks.shape
        self.weights = weights
        """(R, n), where 1 is an ordinary row; None if all count alike."""
        self.uniforms = uniforms
        """(d, R, n), if they were given; None if they follow from the ranks."""
        self._slots: dict[str, tuple[Hashable, Any]] = {}
        self.coarse = self._coarse_columns() if coarse is None else coarse
        """(d, R): the columns whose ties count as intervals of ranks."""

    @classmethod
    def ranked(cls, x: Array, weights: Array | None = None) -> Self:
        """Return the pseudo-observations rank/(n + 1) of finite data (R, n, d)."""
        return cls(doubled_ranks(x.transpose(2, 0, 1)), weights=weights)

    @classmethod
    def given(cls, u: Array, weights: Array | None = None) -> Self:
        """Take uniforms (R, n, d) as they are. Those that are ranks already count as ranked."""
        ranked = cls.ranked(u, weights)
        if are_ranks(ranked.u, u, ranked.n):
            return ranked
        given = inside(np.ascontiguousarray(u.transpose(2, 0, 1), dtype=float))
        return cls(ranked.ranks, given, weights, np.zeros_like(ranked.coarse))

    @classmethod
    def known(cls, u: Array) -> Self:
        """Take uniforms (R, n, d) from known margins as they are, even if they look like ranks.

        Values are kept as far from 0 as a float can be from 1, so that both tails end alike.
        """
        if np.isnan(u).any():
            raise InputError("Uniforms from known margins cannot be NaN.")
        points = np.ascontiguousarray(u.transpose(2, 0, 1), dtype=float).clip(_EDGE, 1 - _EDGE)
        return cls(doubled_ranks(points), points, coarse=np.zeros(points.shape[:2], dtype=bool))

    # The uniforms, and the rows' weights.

    @property
    def is_ranked(self) -> bool:
        """Whether the margins were estimated by ranking, which inference must allow for."""
        return self.uniforms is None

    @property
    def is_plain(self) -> bool:
        """Whether the uniforms are rank/(n + 1), whose functions can be looked up by rank."""
        return self.uniforms is None and self.weights is None

    @cached_property
    def points(self) -> Array:
        """The uniforms, (d, R, n). Tied values share the middle of their interval."""
        if self.uniforms is not None:
            return self.uniforms
        if self.weights is not None:
            return weighted_ranks(self.ranks, self.weights)
        return np.asarray(self.ranks / (2 * self.n + 2))

    @property
    def u(self) -> Array:
        """The uniforms as users lay them out, (R, n, d)."""
        return self.points.transpose(1, 2, 0)

    def on_scale(self, scale: str, where: tuple[Any, ...] = (...,)) -> Array:
        """Return `points[where]` on a kernel's scale, which is "normal" or "uniform"."""
        if self.is_plain and self.n <= CACHE_VALUES:
            return np.asarray(rank_values(self.n, scale).take(self.ranks[where]))
        u = self.ranks[where] / (2 * self.n + 2) if self.is_plain else self.points[where]
        return np.asarray(ndtri(u) if scale == "normal" else u)

    @cached_property
    def shares(self) -> Array:
        """Each row's part of its sample, (R, n), which sums to 1."""
        if self.weights is None:
            return np.broadcast_to(1 / self.n, (self.replicates, self.n))
        return np.asarray(self.weights / self.weights.sum(axis=-1, keepdims=True))

    def mean(self, values: Array) -> Array:
        """Return the weighted mean of values (..., R, n) over the rows."""
        if self.weights is None:
            return np.asarray(values.mean(axis=-1))
        return np.asarray((values * self.shares).sum(axis=-1))

    def centred(self, values: Array) -> Array:
        """Return values (..., R, n) as influences: less their mean, times each row's weight."""
        deviations = values - self.mean(values)[..., None]
        return deviations if self.weights is None else deviations * (self.n * self.shares)

    # Ties.

    def _coarse_columns(self) -> Array:
        # Ties shrink the sum of squares of the ranks, so untied columns need no closer look.
        untied_squares = (self.n**3 - self.n) / 3
        coarse = (1 - LEAST_SHRINKAGE) * untied_squares > self.scatter.diagonal(0, 1, 2).T
        for j, r in zip(*coarse.nonzero(), strict=True):
            weights = None if self.weights is None else self.weights[r]
            coarse[j, r] = is_coarse(self.ranks[j, r], weights)
        return np.asarray(coarse)

    @cached_property
    def is_coarse(self) -> bool:
        """Whether any column's ties count as intervals."""
        return bool(np.count_nonzero(self.coarse))

    @property
    def is_binary(self) -> bool:
        """Whether each column of a batch of one has only two values, which count as intervals."""
        columns = (ranks[cells > 0] for ranks, cells in zip(self.ranks, self.counted, strict=True))
        return self.is_coarse and all(len(np.unique(column)) == 2 for column in columns)

    @cached_property
    def with_average_ranks(self) -> "Samples":
        """The same samples, with each tied value taken as a point at its average rank."""
        return self._with(self.ranks, self.uniforms, np.zeros_like(self.coarse))

    @cached_property
    def contingency(self) -> Contingency:
        """The table of a batch of one pair."""
        return Contingency.of(self.points[:, 0], self.shares[0])

    # Statistics of every pair of columns.

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The pairs of columns, in the order of `np.triu_indices`."""
        return list(combinations(range(self.d), 2))

    @cached_property
    def scatter(self) -> Array:
        """The sums of products of the centred doubled ranks, (R, d, d)."""
        centred = self.ranks.transpose(1, 0, 2) - (self.n + 1.0)
        return np.asarray(np.vecdot(centred[:, :, None], centred[:, None]))

    @cached_property
    def is_degenerate(self) -> bool:
        """Whether any sample has a constant column or a perfect pair: a quick test for both."""
        squares = self.scatter.diagonal(0, 1, 2)
        on_a_line = self.scatter * self.scatter >= squares[:, :, None] * squares[:, None]
        return bool(np.count_nonzero(on_a_line) > squares.size)  # The diagonals always count.

    @cached_property
    def varies(self) -> Array:
        """Whether no column is constant, beside any other, (R,)."""
        return np.asarray(self.scatter.diagonal(0, 1, 2).all(axis=1))

    @cached_property
    def perfect_dependence(self) -> Array:
        """For each pair, 1 if its ranks are the same, -1 if reversed, and else 0: (R, P)."""
        i, j = np.transpose(self.pairs)
        squares, products = self.scatter.diagonal(0, 1, 2), self.scatter[:, i, j]
        # 2Σxy/(Σx² + Σy²) is ±1 only if y = ±x. Anything between is cut to 0.
        return np.asarray(np.trunc(2 * products / (squares.take(i, 1) + squares.take(j, 1))))

    @cached_property
    def kendall(self) -> Array:
        """Kendall's tau-b of every pair, (R, P)."""
        first, second = np.array(self.pairs).T
        replicate, pair = np.divmod(np.arange(self.replicates * len(first)), len(first))
        taus = []
        for part in blocks(len(pair), 2 * CACHE_VALUES // self.n):
            x = self.ranks[first[pair[part]], replicate[part]]
            y = self.ranks[second[pair[part]], replicate[part]]
            if self.weights is None:
                taus.append(kendall_tau(x, y))
            else:
                taus.append(weighted_kendall_tau(x, y, self.weights[replicate[part]]))
        return np.concatenate(taus).reshape(self.replicates, -1)

    # Other batches that are made of this one.

    def remembered(self, slot: str, key: Hashable, compute: Callable[[], T]) -> T:
        """Return `compute()`, which is kept until the slot is asked for another key.

        This only saves time: the result must follow from these samples and the key.
        """
        if slot not in self._slots or self._slots[slot][0] != key:
            self._slots.pop(slot, None)  # Frees the old value before the new one is made.
            self._slots[slot] = key, compute()
        value: T = self._slots[slot][1]
        return value

    def rotated(self, rotation: int) -> "Samples":
        """Return the data as the unrotated family sees them. The same rotation undoes this."""

        def compute() -> Samples:
            uniforms = None if self.uniforms is None else inside(rotate(self.uniforms, rotation))
            return self._with(rotate(self.ranks, rotation, 2 * self.n + 2), uniforms, self.coarse)

        return self.remembered("rotated", rotation, compute) if rotation else self

    def take(self, replicates: Array | slice) -> "Samples":
        """Return some of the replicates."""
        weights = None if self.weights is None else self.weights[replicates]
        return self._part(np.s_[:, replicates], weights)

    def each(self) -> list["Samples"]:
        """Return each replicate as a batch of one."""

        def split() -> list[Samples]:
            return [self.take(slice(r, r + 1)) for r in range(self.replicates)]

        return [self] if self.replicates == 1 else self.remembered("each", None, split)

    def columns(self, positions: list[int]) -> "Samples":
        """Return some of the columns, with all the rows."""
        return self._part(positions, self.weights)

    def _part(self, where: Any, weights: Array | None) -> "Samples":
        uniforms = None if self.uniforms is None else self.uniforms[where]
        return Samples(self.ranks[where], uniforms, weights, self.coarse[where])

    def _with(self, ranks: Array, uniforms: Array | None, coarse: Array) -> "Samples":
        """Return samples of other values, with the same weights and gaps."""
        return Samples(ranks, uniforms, self.weights, coarse)

    def of_rows(self, rows: Array) -> "Samples":
        """Return a batch made of the rows (B, m) of a batch of one, ranked anew.

        A row that is drawn twice does not make its columns coarse, and a gap stays a gap.
        """
        ranks = reranked(self.ranks[:, 0].take(rows, axis=1), self.n)
        uniforms = None if self.uniforms is None else self.uniforms[:, 0].take(rows, axis=1)
        weights = None if self.weights is None else self.weights[0].take(rows)
        if weights is not None:
            weights = weights / weights.mean(axis=-1, keepdims=True)
        return Samples(ranks, uniforms, weights, self.coarse.repeat(len(rows), axis=1))

    def pair(self, i: int, j: int) -> "Samples":
        """Return two columns. With gaps, only the rows that have both cells stay, ranked anew."""
        if self.d == 2 and not self.has_gaps:
            return self
        known: dict[tuple[int, int], Samples] = self.remembered("pairs", None, dict)
        if (i, j) in known:
            return known[i, j]
        pair = self._new_pair(i, j)
        if self.d == 2 or (self.replicates == 1 and len(self.pairs) * self.n <= _MOST_REMEMBERED):
            known[i, j] = pair
        return pair

    def _new_pair(self, i: int, j: int) -> "Samples":
        return self.columns([i, j])

    def each_pair(self) -> Iterator["Samples"]:
        return (self.pair(i, j) for i, j in self.pairs)

    @property
    def for_fitting(self) -> "Samples":
        """The samples as a method takes them. Of two columns, only the complete rows count."""
        return self.pair(0, 1) if self.d == 2 else self

    # Gaps. The answers here are for samples without any, and `SamplesWithGaps` overrides them.

    @property
    def is_pairwise(self) -> bool:
        """Whether ties or gaps leave only the pairs of columns a likelihood or a criterion."""
        return self.is_coarse or self.has_gaps

    @cached_property
    def counted(self) -> Array:
        """The weight of each cell, (d, R, n), from 0 in a gap to 1."""
        return np.broadcast_to(1.0, self.ranks.shape)

    @cached_property
    def column_uniforms(self) -> Array:
        """The uniforms (d, n) of a batch of one, with each column ranked among its own cells."""
        return np.asarray(self.points[:, 0])

    def weights_in(self, *columns: int) -> Array:
        """Return the weight (n,) of each row's least cell in some columns of a batch of one."""
        return np.ones(self.n)

    def rows_of(self, i: int, j: int) -> Array:
        """Return the positions of the rows that `pair(i, j)` holds."""
        return np.flatnonzero(self.weights_in(i, j))

    @cached_property
    def pair_weights(self) -> Array:
        """How much each pair counts in a sum over the pairs, (P,): by its rows, with mean 1."""
        return np.ones(len(self.pairs))

    def among_all(self, position: int, influences: Array) -> Array:
        """Return the influences (..., n) of all rows, from those (..., m) of one pair's rows.

        `position` is the pair's, among `pairs`. A row that the pair lacks has no influence.
        """
        return influences
