"""The table of bins on which outliers are sought. It can be cut finer at a patch's edge."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from copula_mmd.data.contingency import Bins, Contingency
from copula_mmd.data.ranks import sum_at
from copula_mmd.data.samples import Samples
from copula_mmd.numerics import Array
from copula_mmd.outliers.copies import copies_of
from copula_mmd.outliers.reference import EDGES

_LEAST_RUN = 5
_LEAST_RUN_SHARE = 0.01
"""A long run of ties has so many rows, and more than this share of them all."""
_STANDS_OUT = 2.5
"""How much longer than any other the only long run must be, not to be a chance of rounding."""
_MOST_A_ROW = 2.5
"""The most rows that one counts as, whatever its weight. More would be a cluster by itself."""


@dataclass(frozen=True)
class Cells:
    positions: Array
    """(2, n): the middle of each row's interval of ranks."""
    runs: Array
    """(2, n): that interval's width."""
    lengths: Array
    """(2, n): how many rows share that interval, with a row's copies counted as one."""
    shares: Array
    copies: Array
    """(n,): how many times each row was written."""
    cuts: tuple[Array, Array]

    @classmethod
    def of(cls, pair: Samples) -> Self:
        """Every long run of ties is a bin by itself."""
        higher, runs = sum_at(pair.ranks[:, 0], pair.shares.repeat(2, axis=0))
        positions, cuts = 1 - higher - runs / 2, []
        copies = copies_of(pair.ranks[:, 0])
        lengths = np.round([np.bincount(ranks, 1 / copies)[ranks] for ranks in pair.ranks[:, 0]])
        for middle, run, length in zip(positions, runs, lengths, strict=True):
            is_long = (run > _LEAST_RUN_SHARE) & (length >= _LEAST_RUN)
            ends = np.unique(middle[is_long] + run[is_long] * [[-0.5], [0.5]])
            cuts.append(np.sort(np.append(EDGES[1:-1], ends)))
        return cls(positions, runs, lengths, pair.shares[0], copies, (cuts[0], cuts[1]))

    def cut_at(self, x: Array, y: Array) -> Self:
        return replace(self, cuts=(np.union1d(self.cuts[0], x), np.union1d(self.cuts[1], y)))

    @cached_property
    def depths(self) -> Array:
        """(2, 2, n): how far each row's interval reaches from either end of each column."""
        middles = np.stack([self.positions, 1 - self.positions], axis=1)
        return np.asarray(middles + self.runs[:, None] / 2)

    @cached_property
    def table(self) -> Contingency:
        steps = (cuts.searchsorted(u) for cuts, u in zip(self.cuts, self.positions, strict=True))
        x, y = (Bins.of_steps(step, self.shares) for step in steps)
        return Contingency.of_bins(x, y, self.shares)

    @cached_property
    def rows(self) -> float:
        """How many unweighted rows, each written once, the table amounts to."""
        with_copies = self.copies * self.shares
        return float(min(1 / np.vdot(self.shares, with_copies), _MOST_A_ROW / with_copies.max()))

    @cached_property
    def widths(self) -> tuple[Array, Array]:
        return self.table.x.widths, self.table.y.widths

    @property
    def edges(self) -> tuple[Array, Array]:
        return self.table.x.edges, self.table.y.edges

    @cached_property
    def occupied(self) -> Array:
        """The flat indices of the cells that hold rows."""
        return np.flatnonzero(self.table.shares)

    @cached_property
    def counts(self) -> Array:
        return np.asarray(self.rows * self.table.shares.take(self.occupied))

    @cached_property
    def is_one_value(self) -> tuple[Array, Array]:
        """Which bins of either axis are a single long run of ties."""
        x, y = map(_is_one_value, (self.table.x, self.table.y), self.runs, self.lengths)
        return x, y


def _is_one_value(bins: Bins, runs: Array, lengths: Array) -> Array:
    any_row = np.empty(len(bins.widths), dtype=np.intp)
    any_row[bins.of_row] = np.arange(len(runs))
    found = (runs[any_row] > 0.999 * bins.widths) & (lengths[any_row] >= _LEAST_RUN)
    if found.sum() == 1:
        longest_other = lengths[~found[bins.of_row]].max(initial=0)
        found &= lengths[any_row] > _STANDS_OUT * longest_other
    return np.asarray(found)
