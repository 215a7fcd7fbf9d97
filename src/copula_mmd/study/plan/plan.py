"""Divides a scenario's grid into jobs of about equal length."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Self

from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.columns import ESTIMANDS
from copula_mmd.study.design.jobs import Design, Fitting, Piece, Simulation, pack
from copula_mmd.study.design.params import ParamColumns
from copula_mmd.study.design.procedure import Procedure, identity, order
from copula_mmd.study.files.fingerprint import digest, fitting_code, summary_code
from copula_mmd.study.plan import costs
from copula_mmd.study.plugins.plugin import Plugin

MAX_JOBS = 150
"""Past about this many fit jobs in a scenario, jobs grow longer instead of more numerous."""

Work = dict[Cell, dict[Hashable, list[Procedure]]]
"""For each cell, its procedures by the table that they share."""


@dataclass(frozen=True)
class Plan:
    name: str
    seed: int
    replicates: int
    code: str
    cells: Design
    simulations: dict[str, Simulation]
    fittings: dict[str, Fitting]
    fingerprint: str
    """A hash of all that decides the scenario's estimates and summaries."""

    @classmethod
    def of(
        cls,
        name: str,
        cells: Design,
        *,
        seed: int,
        replicates: int,
        job_seconds: float,
    ) -> Self:
        code = fitting_code()
        shares = _shares(cells)
        total = sum(
            _data_size(cell) + sum(costs.fits(cell, table) for table in tables.values())
            for share in shares.values()
            for cell, tables in share.items()
        )
        seconds = max(job_seconds, replicates * total / MAX_JOBS)

        fittings: list[Fitting] = []
        for owner, share in shares.items():
            for pieces in _batches(share, replicates, seconds):
                cost = sum(costs.simulation(cell) * len(some) for cell, some in pieces)
                memory = max(costs.simulation_megabytes(cell) for cell, _ in pieces)
                data = Simulation(seed, code, tuple(pieces), owner, cost, memory)
                fittings += _fittings(data, share, seconds)

        content = [
            (cell, cell.columns, list(named), list(map(identity, named.values())))
            for cell, named in cells.items()
        ]
        return cls(
            name,
            seed,
            replicates,
            code,
            cells,
            simulations={job.data.key: job.data for job in fittings},
            fittings={job.key: job for job in fittings},
            fingerprint=digest(name, seed, replicates, content, code, summary_code()),
        )

    def rows(self) -> list[dict[str, object]]:
        """The columns that describe each estimator in each cell."""
        described = {x: self.params.of_procedure(x.columns, x.params) for x in self.procedures}
        rows: list[dict[str, object]] = []
        for cell, procedures in self.cells.items():
            own: dict[str, object] = {"scenario": self.name, "cell": cell.label}
            own |= self.params.of_cell(cell.columns, cell.params)
            rows += [own | {"estimator": label, **described[x]} for label, x in procedures.items()]
        return rows

    @cached_property
    def params(self) -> ParamColumns:
        return ParamColumns.of(x.params for some in (self.cells, self.procedures) for x in some)

    @cached_property
    def estimands(self) -> tuple[str, ...]:
        """The built-in ones, and then the parameters of the user's families."""
        own = (name for procedure in self.procedures for name in procedure.parameters)
        return tuple(dict.fromkeys([*ESTIMANDS, *own]))

    @cached_property
    def procedures(self) -> list[Procedure]:
        return list(dict.fromkeys(x for some in self.cells.values() for x in some.values()))

    @cached_property
    def outputs(self) -> set[str]:
        """The per-fit columns that some estimator may fill."""
        return {column for procedure in self.procedures for column in procedure.possible_outputs}

    @property
    def plugins(self) -> set[Plugin]:
        return {x for some in (self.cells, self.procedures) for one in some for x in one.plugins}

    @property
    def fits(self) -> int:
        return self.replicates * sum(map(len, self.cells.values()))

    @property
    def jobs(self) -> list["Simulation | Fitting | Plan"]:
        """All but its figures. The plan stands for its own aggregation."""
        return [*self.simulations.values(), *self.fittings.values(), self]

    @property
    def calls_plugins(self) -> bool:
        """Its aggregation never does."""
        return False

    @property
    def seconds(self) -> float:
        """The processor time of its aggregation."""
        return costs.aggregation(self.fits)

    @property
    def megabytes(self) -> float:
        """The memory of its aggregation."""
        largest = self.replicates * max(map(len, self.cells.values()))
        return costs.aggregation_megabytes(largest, len(self.outputs))


def _kind(cell: Cell) -> tuple[str, int, int, int]:
    """Cells of one kind share their tables and are fitted in one batch."""
    return str(cell.columns["family"]), cell.rotation, cell.d, cell.n


def _data_size(cell: Cell) -> float:
    return max(costs.simulation(cell), cell.n * cell.d / costs.DATA_VALUES_PER_SECOND)


def _shares(cells: Design) -> dict[Procedure | None, Work]:
    """The work of each plug-in, and under None that of the built-in estimators."""
    shares: dict[Procedure | None, Work] = defaultdict(lambda: defaultdict(dict))
    for cell in sorted(cells, key=_kind):
        for x in sorted(set(cells[cell].values()), key=order):
            table = order(x)[:-1] if x.kernel else order(x)
            shares[x if x.plugins else None][cell].setdefault(table, []).append(x)
    return shares


def _batches(work: Work, replicates: int, seconds: float) -> Iterator[list[Piece]]:
    """The data files: as large as one table's fits allow, so that tables are seldom rebuilt."""
    each = {
        cell: max(_data_size(cell), *(costs.fits(cell, table) for table in tables.values()))
        for cell, tables in work.items()
    }

    def size(pieces: Iterable[Piece]) -> float:
        return sum(each[cell] * len(some) for cell, some in pieces)

    parts: list[list[Piece]] = []
    for _, cells in groupby(work, _kind):
        pieces: list[Piece] = []
        for cell in cells:
            whole = Piece(cell, range(replicates))
            count = math.ceil(size([whole]) / seconds)
            pieces += whole.cut(math.ceil(replicates / count))
        parts += pack(pieces, lambda piece: size([piece]), seconds)
    return ([piece for part in run for piece in part] for run in pack(parts, size, seconds))


def _fittings(data: Simulation, work: Work, seconds: float) -> Iterator[Fitting]:
    """Share out a data file's procedures, table by table."""
    cost: dict[Hashable, float] = {}
    room: dict[Hashable, float] = {}
    for cell, some in data.pieces:
        for key, table in work[cell].items():
            cost[key] = cost.get(key, costs.setup(table[0])) + costs.fits(cell, table) * len(some)
            room[key] = costs.cache_share(table[0])
    reading = sum(costs.reading(cell) * len(some) for cell, some in data.pieces)

    # A job is also full when its tables would push each other out of the cache.
    for run in pack(cost, lambda key: max(cost[key] / seconds, room[key]), 1):
        share = {
            cell: procedures
            for cell, _ in data.pieces
            if (procedures := tuple(x for key in run for x in work[cell].get(key, ())))
        }
        memory = max(map(costs.fit_megabytes, share))
        yield Fitting(data, share, reading + sum(cost[key] for key in run), memory)
