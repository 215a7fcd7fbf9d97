"""Divides a scenario's grid into jobs of about equal length."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Self

from copula_mmd.study import costs
from copula_mmd.study.cells import Cell
from copula_mmd.study.contamination import Custom
from copula_mmd.study.fingerprint import digest, fitting_code, summary_code
from copula_mmd.study.jobs import Fitting, Piece, Simulation, pack
from copula_mmd.study.plugins import Plugin
from copula_mmd.study.procedure import Procedure

MAX_JOBS = 150
"""Past about this many fit jobs in a scenario, jobs grow longer instead of more numerous."""
MAX_TABLES = 48
"""More tables in one job would push each other out of the cache."""

Work = dict[Cell, list[Procedure]]


@dataclass(frozen=True)
class Plan:
    name: str
    seed: int
    replicates: int
    code: str
    grid: dict[Cell, dict[str, Procedure]]
    simulations: dict[str, Simulation]
    fittings: dict[str, Fitting]
    fingerprint: str
    """A hash of all that decides the scenario's estimates and summaries."""

    @classmethod
    def of(
        cls,
        name: str,
        grid: dict[Cell, dict[str, Procedure]],
        *,
        seed: int,
        replicates: int,
        job_seconds: float,
    ) -> Self:
        code = fitting_code()
        work = {
            cell: sorted(set(grid[cell].values()), key=lambda procedure: procedure.order)
            for cell in sorted(grid, key=_kind)
        }
        total = sum(
            _data_weight(cell) + sum(costs.fit(cell, x) for x in procedures)
            for cell, procedures in work.items()
        )
        seconds = max(job_seconds, replicates * total / MAX_JOBS)

        fittings: list[Fitting] = []
        for owner, share in _by_owner(work).items():
            for pieces in _batches(share, replicates, seconds):
                cost = sum(costs.simulation(cell) * len(some) for cell, some in pieces)
                memory = max(costs.simulation_megabytes(cell) for cell, _ in pieces)
                data = Simulation(seed, code, tuple(pieces), owner, cost, memory)
                fittings += _fittings(data, share, seconds)

        content = [(cell, list(procedures.items())) for cell, procedures in grid.items()]
        return cls(
            name,
            seed,
            replicates,
            code,
            grid,
            simulations={job.data.key: job.data for job in fittings},
            fittings={job.key: job for job in fittings},
            fingerprint=digest(name, seed, replicates, content, code, summary_code()),
        )

    def rows(self) -> list[dict[str, object]]:
        """The columns that describe each estimator in each cell."""
        described = {procedure: procedure.columns for procedure in self.procedures}
        return [
            {"scenario": self.name, "cell": cell.label, **cell.columns}
            | {"estimator": label, **described[procedure]}
            for cell, procedures in self.grid.items()
            for label, procedure in procedures.items()
        ]

    @cached_property
    def procedures(self) -> set[Procedure]:
        return {x for procedures in self.grid.values() for x in procedures.values()}

    @cached_property
    def outputs(self) -> set[str]:
        """The optional per-fit columns that some estimator fills."""
        return {column for procedure in self.procedures for column in procedure.outputs}

    @property
    def plugins(self) -> set[Plugin]:
        laws = {x.contamination.plugin for x in self.grid if isinstance(x.contamination, Custom)}
        return laws | {x.function for x in self.procedures if x.function}

    @property
    def fits(self) -> int:
        return self.replicates * sum(map(len, self.grid.values()))

    @property
    def jobs(self) -> list["Simulation | Fitting | Plan"]:
        """All but its figures. The plan stands for its own aggregation."""
        return [*self.simulations.values(), *self.fittings.values(), self]

    @property
    def seconds(self) -> float:
        """The processor time of its aggregation."""
        return costs.aggregation(self.fits)

    @property
    def megabytes(self) -> float:
        """The memory of its aggregation."""
        largest = self.replicates * max(map(len, self.grid.values()))
        return costs.aggregation_megabytes(largest, 6 + len(self.outputs))


def _kind(cell: Cell) -> tuple[str, int, int, int]:
    """Cells of one kind share their tables and are fitted in one batch."""
    return cell.family, cell.rotation, cell.d, cell.n


def _table(procedure: Procedure) -> tuple[object, ...]:
    """Procedures that agree in this share a table, and so belong in one job."""
    return procedure.order[:-1] if procedure.kernel else procedure.order


def _data_weight(cell: Cell) -> float:
    return max(costs.simulation(cell), cell.n * cell.d / costs.DATA_VALUES_PER_SECOND)


def _by_owner(work: Work) -> dict[Procedure | None, Work]:
    shares: dict[Procedure | None, Work] = defaultdict(lambda: defaultdict(list))
    for cell, procedures in work.items():
        for procedure in procedures:
            shares[procedure if procedure.function else None][cell].append(procedure)
    return shares


def _batches(work: Work, replicates: int, seconds: float) -> Iterator[list[Piece]]:
    """The data files: as large as one table's fits allow, so that tables are seldom rebuilt."""
    each = {}
    for cell, procedures in work.items():
        by_table = (sum(costs.fit(cell, x) for x in xs) for _, xs in groupby(procedures, _table))
        each[cell] = max(_data_weight(cell), *by_table)

    def weight(pieces: Iterable[Piece]) -> float:
        return sum(each[cell] * len(some) for cell, some in pieces)

    parts: list[list[Piece]] = []
    for _, cells in groupby(work, _kind):
        whole = [Piece(cell, range(replicates)) for cell in cells]
        pieces = [
            part
            for piece in whole
            for part in piece.cut(math.ceil(replicates / math.ceil(weight([piece]) / seconds)))
        ]
        parts += pack(pieces, lambda piece: weight([piece]), seconds)
    return ([piece for part in run for piece in part] for run in pack(parts, weight, seconds))


def _fittings(data: Simulation, work: Work, seconds: float) -> Iterator[Fitting]:
    """Share out a data file's procedures, table by table."""
    cost: dict[Procedure, float] = defaultdict(float)
    for cell, some in data.pieces:
        for procedure in work[cell]:
            cost[procedure] += costs.fit(cell, procedure) * len(some)
    tables = [list(xs) for _, xs in groupby(sorted(cost, key=lambda x: x.order), _table)]

    def weight(table: list[Procedure]) -> float:
        return costs.setup(table[0]) + sum(cost[procedure] for procedure in table)

    for run in pack(tables, lambda table: max(weight(table), seconds / MAX_TABLES), seconds):
        chosen = {procedure for table in run for procedure in table}
        share = {cell: tuple(x for x in work[cell] if x in chosen) for cell, _ in data.pieces}
        share = {cell: procedures for cell, procedures in share.items() if procedures}
        reading = sum(costs.reading(x.cell) * len(x.replicates) for x in data.pieces)
        memory = max(map(costs.fit_megabytes, share))
        yield Fitting(data, share, reading + sum(map(weight, run)), memory)
