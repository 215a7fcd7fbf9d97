"""A batch of samples on the unit cube, which keeps the work that estimators can share."""

from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any, Self, TypeVar

import numpy as np
from scipy.special import ndtri

from copula_mmd.data.ranks import doubled_ranks, kendall_tau
from copula_mmd.families.rotation import rotate
from copula_mmd.numerics import Array, blocks, inside

T = TypeVar("T")

CACHE_VALUES = 2**15
"""Arrays of about this many values stay in the processor's cache between passes."""


@lru_cache(maxsize=4)
def rank_values(n: int, scale: str) -> Array:
    """h of every pseudo-observation that n rows can have, indexed by the doubled rank."""
    u = np.arange(2 * n + 1) / (2 * n + 2)
    return np.asarray(ndtri(u) if scale == "normal" else u)


class Samples:
    """R samples of n rows in d dimensions. Inside, coordinates come first: (d, R, n).

    >>> Samples.ranked(np.array([[[10, 0.5], [30, 0.1], [20, 0.3]]])).u[0]
    array([[0.25, 0.75],
           [0.75, 0.25],
           [0.5 , 0.5 ]])
    """

    def __init__(self, ranks: Array, given: Array | None = None) -> None:
        self.ranks = ranks
        """Doubled average ranks."""
        self.d, self.replicates, self.n = ranks.shape
        self._given = given
        self._kept: dict[str, tuple[Hashable, Any]] = {}

    @classmethod
    def ranked(cls, x: Array) -> Self:
        """The pseudo-observations rank/(n + 1) of finite data (R, n, d)."""
        return cls(doubled_ranks(x.transpose(2, 0, 1)))

    @classmethod
    def given(cls, u: Array) -> Self:
        """Uniforms (R, n, d) as they are. Those that are ranks already count as ranked."""
        ranked = cls.ranked(u)
        # Saved ranks are rounded, while true uniforms lie about 1/√n from their ranks.
        if np.allclose(ranked.u, u, rtol=0, atol=np.clip(0.05 / ranked.n, 1e-7, 5e-5)):
            return ranked
        return cls(ranked.ranks, inside(np.ascontiguousarray(u.transpose(2, 0, 1), dtype=float)))

    @property
    def is_ranked(self) -> bool:
        """Whether the margins were estimated by ranking, which inference must allow for."""
        return self._given is None

    @cached_property
    def points(self) -> Array:
        """The uniforms, (d, R, n)."""
        return self.ranks / (2 * self.n + 2) if self._given is None else self._given

    @property
    def u(self) -> Array:
        """The uniforms as users lay them out, (R, n, d)."""
        return self.points.transpose(1, 2, 0)

    def on_scale(self, scale: str, where: tuple[Any, ...] = (...,)) -> Array:
        """h(points[where])."""
        if self._given is not None:
            u = self._given[where]
        elif self.n <= CACHE_VALUES:
            return np.asarray(rank_values(self.n, scale).take(self.ranks[where]))
        else:
            u = self.ranks[where] / (2 * self.n + 2)
        return np.asarray(ndtri(u) if scale == "normal" else u)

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
        return bool(np.count_nonzero(on_a_line) > squares.size)

    @cached_property
    def varies(self) -> Array:
        """Whether no column is constant, (R,)."""
        return np.asarray(self.scatter.diagonal(0, 1, 2).all(axis=1))

    @cached_property
    def perfect_dependence(self) -> Array:
        """For each pair, 1 if its ranks are the same, -1 if reversed, and else 0: (R, P)."""
        i, j = np.triu_indices(self.d, 1)
        squares, products = self.scatter.diagonal(0, 1, 2), self.scatter[:, i, j]
        return np.asarray(np.trunc(2 * products / (squares.take(i, 1) + squares.take(j, 1))))

    @cached_property
    def kendall(self) -> Array:
        """Kendall's tau-b of every pair, (R, P)."""
        first, second = np.triu_indices(self.d, 1)
        replicate, pair = np.divmod(np.arange(self.replicates * len(first)), len(first))
        taus = [
            kendall_tau(
                *(self.ranks[side[pair[part]], replicate[part]] for side in (first, second))
            )
            for part in blocks(len(pair), 2 * CACHE_VALUES // self.n)
        ]
        return np.concatenate(taus).reshape(self.replicates, -1)

    def kept(self, slot: str, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, remembered until the slot is asked for another key."""
        if slot not in self._kept or self._kept[slot][0] != key:
            self._kept.pop(slot, None)  # Frees the old value before the new one is made.
            self._kept[slot] = key, compute()
        value: T = self._kept[slot][1]
        return value

    def rotated(self, rotation: int) -> "Samples":
        """The samples as the unrotated family sees them."""

        def compute() -> Samples:
            given = None if self._given is None else inside(rotate(self._given, rotation))
            return Samples(rotate(self.ranks, rotation, 2 * self.n + 2), given)

        return self.kept("rotated", rotation, compute) if rotation else self

    def take(self, replicates: Array | slice) -> "Samples":
        """Some of the replicates."""
        return self._part(np.s_[:, replicates])

    def pair(self, i: int, j: int) -> "Samples":
        """Two of the columns."""
        return self if self.d == 2 else self._part([i, j])

    def _part(self, where: Any) -> "Samples":
        return Samples(self.ranks[where], None if self._given is None else self._given[where])

    def resampled(self, rows: Array) -> "Samples":
        """A batch made of the rows (B, m) of a batch of one, ranked anew.

        Rows are numbered in sorted order, so that a seeded draw ignores the order of the data.
        """
        rows = np.lexsort(self.ranks[:, 0])[rows]
        given = None if self._given is None else self._given[:, 0].take(rows, axis=1)
        return Samples(doubled_ranks(self.ranks[:, 0].take(rows, axis=1)), given)
