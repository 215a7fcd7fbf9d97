"""Data sets of one shape, from one cell or several, that are fitted together."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.numerics import Array
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.procedure import Procedure

Columns = dict[str, Array]
"""Per-fit columns by name, each with a value for every data set."""


@dataclass(frozen=True)
class Batch:
    samples: Samples
    cells: list[Cell]
    cell_of: Array
    """For each data set, its index in `cells`."""
    replicates: Array
    seed: int
    root: Path

    def __len__(self) -> int:
        return len(self.replicates)

    def take(self, positions: Array) -> "Batch":
        kept = self.cell_of[positions], self.replicates[positions]
        return Batch(self.samples.take(positions), self.cells, *kept, self.seed, self.root)

    def without_outliers(self) -> Iterator[tuple[Array, "Batch"]]:
        """The clean rows, ranked among themselves: a batch for each size, with its positions."""
        pairs = zip(self.cell_of.tolist(), self.replicates.tolist(), strict=True)
        clean = [self.cells[i].clean_rows(self.seed, replicate) for i, replicate in pairs]
        sizes = np.array([len(rows) for rows in clean])
        if sizes.min() <= self.samples.d:
            raise ValueError(f"only {sizes.min()} rows are clean, which is too few to fit")
        for size in np.unique(sizes):
            positions = np.flatnonzero(sizes == size)
            samples = Samples.ranked(np.array([clean[i] for i in positions]))
            yield positions, replace(self.take(positions), samples=samples)

    def each(self, value: Callable[[Cell], object]) -> Array:
        """A property of the cell, for each data set."""
        return np.asarray(np.array([value(cell) for cell in self.cells])[self.cell_of])

    def truth(self, estimand: str, procedure: Procedure) -> Array:
        """The true values (R, 1). NaN where the procedure has no error in the estimand."""

        def of(cell: Cell) -> float:
            return cell.truth(estimand) if procedure.has_error(estimand, cell) else np.nan

        return self.each(of)[:, None]

    @cached_property
    def tau(self) -> Array:
        """The true τ, (R, 1)."""
        return self.each(lambda cell: cell.tau)[:, None]

    def generators(self, stream: str) -> list[np.random.Generator]:
        """New ones at each call, so that no procedure's draws depend on another's."""
        pairs = zip(self.cell_of.tolist(), self.replicates.tolist(), strict=True)
        return [self.cells[i].generator(self.seed, replicate, stream) for i, replicate in pairs]

    @cached_property
    def start_quantiles(self) -> Array:
        """One uniform for each data set, from which every solver's random start is made."""
        return np.array([rng.random() for rng in self.generators("start")])
