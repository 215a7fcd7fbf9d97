"""Data sets of one shape, from one cell or several, that are fitted together."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from copula_mmd.data.ranks import doubled_ranks
from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import Serial, as_series
from copula_mmd.numerics import Array
from copula_mmd.outliers.screening import Screening
from copula_mmd.study.design import drawing
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.drawing import is_in_cube
from copula_mmd.study.design.margin_laws import KNOWN, Law, by_columns
from copula_mmd.study.design.procedure import Procedure


@dataclass(frozen=True)
class Batch:
    """R data sets of n rows and d columns."""

    samples: Samples
    """The ranks or uniforms that a method fits."""
    x: Array
    """The rows before ranking, (R, n, d)."""
    cells: list[Cell]
    cell_of: Array
    """For each data set, its index in `cells`."""
    replicates: Array
    seed: int
    root: Path
    is_clean: bool = False
    """Whether the outliers were taken out, as for the oracle."""
    warmed_up: set[Procedure] = field(default_factory=set)
    """The timed procedures that have had their first call. All batches of a job share this."""

    def __len__(self) -> int:
        return len(self.replicates)

    def take(self, positions: Array) -> "Batch":
        return replace(
            self,
            samples=self.samples.take(positions),
            x=self.x[positions],
            cell_of=self.cell_of[positions],
            replicates=self.replicates[positions],
        )

    @cached_property
    def data_sets(self) -> list[tuple[Cell, int]]:
        """The cell and the replicate of each data set."""
        pairs = zip(self.cell_of.tolist(), self.replicates.tolist(), strict=True)
        return [(self.cells[i], replicate) for i, replicate in pairs]

    def one_by_one(self) -> Iterator["Batch"]:
        """Yield a batch for each data set, which shares no work with this one."""
        return map(self.take, np.arange(len(self))[:, None])

    def with_margins(self, margins: str) -> "Batch":
        """Return the batch with the uniforms that the known margins give, or fitted laws."""

        def transform() -> Samples:
            if margins == KNOWN:
                return Samples.known(np.array(list(map(self._known_uniforms, range(len(self))))))
            return Samples.known(np.array([by_columns(Law.fitted_cdf, margins, x) for x in self.x]))

        return replace(self, samples=self.samples.remembered(f"by {margins}", None, transform))

    def _known_uniforms(self, position: int) -> Array:
        (cell, number), x = self.data_sets[position], self.x[position]
        if cell.margins:
            return by_columns(Law.uniforms, cell.margins, x)
        if cell.family or is_in_cube(drawing.clean_rows(cell, self.seed, number, self.root)):
            return np.asarray(x)
        raise ValueError(f"known margins need rows in the unit cube, which {cell.source} leaves")

    def series(self, procedure: Procedure) -> Serial | None:
        """Return the series that a batch of one forms, if the procedure takes it for one."""
        return as_series(doubled_ranks(self.x[0].T)) if procedure.serial else None

    def without_outliers(self) -> Iterator[tuple[Array, "Batch"]]:
        """Yield batches of the data sets without their outliers, each with its positions here.

        The clean rows are ranked anew. Data sets with equally many of them form one batch.
        """
        clean = [
            drawing.clean_rows(cell, self.seed, number, self.root)
            for cell, number in self.data_sets
        ]
        sizes = np.array([len(rows) for rows in clean])
        if sizes.min() <= 2:
            raise ValueError(f"only {sizes.min()} rows are clean, which is too few to fit")
        for size in np.unique(sizes):
            positions = np.flatnonzero(sizes == size)
            x = np.array([clean[i] for i in positions])
            rest = replace(self.take(positions), samples=Samples.ranked(x), x=x, is_clean=True)
            yield positions, rest

    def screenings(self, procedure: Procedure) -> list[Screening]:
        """Return each data set's screening, which all procedures with the same rule share."""
        rule, is_series = procedure.set_aside or "errors", bool(procedure.serial)

        def screen() -> list[Screening]:
            each = zip(self.samples.each(), self.x, strict=True)
            return [Screening(sample, x, rule, is_series) for sample, x in each]

        return self.samples.remembered(f"screened for {rule}", is_series, screen)

    def without_suspects(self, procedure: Procedure) -> Iterator["Batch"]:
        """Yield a batch for each data set, of the rows and cells that `set_aside` leaves."""
        for one, screening in zip(self.one_by_one(), self.screenings(procedure), strict=True):
            yield replace(one, samples=screening.rest.for_fitting)

    def outliers(self) -> Array:
        """Return which rows are outliers, (R, n)."""
        if self.is_clean:
            return np.zeros(self.x.shape[:2], bool)
        return np.array(
            [drawing.draw(cell, self.seed, number, self.root)[1] for cell, number in self.data_sets]
        )

    def each(self, value: Callable[[Cell], object]) -> Array:
        """Return a property of the cell, for each data set."""
        return np.asarray(np.array([value(cell) for cell in self.cells])[self.cell_of])

    def truth(self, estimand: str, procedure: Procedure) -> Array:
        """Return the true values (R, 1), or each pair's τ. NaN where none is estimated."""
        if estimand == "tau":
            return self.tau

        def of(cell: Cell) -> float:
            return cell.truth(estimand) if procedure.has_error(estimand, cell) else np.nan

        return self.each(of)[:, None]

    @cached_property
    def tau(self) -> Array:
        """The true τ of each pair, (R, P)."""
        return self.each(lambda cell: cell.pair_taus)

    def generators(self, stream: str) -> list[np.random.Generator]:
        """Return each data set's generator, anew, so that no procedure shifts another's draws."""
        return [cell.generator(self.seed, number, stream) for cell, number in self.data_sets]

    @cached_property
    def start_quantiles(self) -> Array:
        """One uniform for each data set, from which every solver's random start is made."""
        return np.array([rng.random() for rng in self.generators("start")])
