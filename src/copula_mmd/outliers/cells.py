"""The table of bins on which outliers are sought. It can be cut finer at a patch's edge."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from copula_mmd.data.contingency import Bins, Contingency
from copula_mmd.data.ranks import sum_at
from copula_mmd.data.samples import Samples
from copula_mmd.numerics import Array
from copula_mmd.outliers.reference import EDGES

_LEAST_RUN = 5


@dataclass(frozen=True)
class Cells:
    positions: Array
    """(2, n): the middle of each row's interval of ranks."""
    runs: Array
    """(2, n): that interval's width."""
    shares: Array
    cuts: tuple[Array, Array]

    @classmethod
    def of(cls, pair: Samples) -> Self:
        """Every long run of ties is a bin by itself."""
        higher, runs = sum_at(pair.ranks[:, 0], pair.shares.repeat(2, axis=0))
        positions, cuts = 1 - higher - runs / 2, []
        for middle, run, ranks in zip(positions, runs, pair.ranks[:, 0], strict=True):
            is_long = (run > 0.01) & (np.bincount(ranks)[ranks] >= _LEAST_RUN)
            ends = np.unique(middle[is_long] + run[is_long] * [[-0.5], [0.5]])
            cuts.append(np.sort(np.append(EDGES[1:-1], ends)))
        return cls(positions, runs, pair.shares[0], (cuts[0], cuts[1]))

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
        """How many unweighted rows the table amounts to."""
        return float(1 / np.vdot(self.shares, self.shares))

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
        """Which bins of either axis are a single run of ties."""
        found = []
        for bins, run in zip((self.table.x, self.table.y), self.runs, strict=True):
            any_run = np.empty(len(bins.widths))
            any_run[bins.of_row] = run
            found.append((any_run > 0.999 * bins.widths) & (np.bincount(bins.of_row) >= _LEAST_RUN))
        return found[0], found[1]
