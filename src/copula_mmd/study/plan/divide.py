"""Divides the fits that a scenario lacks into jobs of about equal length."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.jobs import Fitting, Piece, Simulation, pack
from copula_mmd.study.design.procedure import Procedure, order
from copula_mmd.study.plan import costs
from copula_mmd.study.plan.store import Lacking

MAX_JOBS = 150
"""Past about this many fit jobs in a scenario, jobs grow longer instead of more numerous."""


Measured = dict[tuple[Cell, Procedure], float]
"""The seconds that one fit has taken."""


class _Table(NamedTuple):
    """Names the procedures that share a table, and so belong in one job."""

    plugins: str
    """Each of a user's functions has jobs of its own, since it may be slow or crash."""
    key: tuple[object, ...]


class _Work(NamedTuple):
    """What is to be fitted to each data set of a piece."""

    procedures: dict[_Table, list[Procedure]]
    seconds: dict[_Table, float]


def divide(
    lacking: Lacking, seed: int, code: str, job_seconds: float, measured: Measured
) -> list[Fitting]:
    work = {x: _work(x.cell, lacking[x], measured) for x in sorted(lacking, key=_kind)}
    total = sum(
        len(piece.replicates) * (_data_size(piece.cell) + sum(own.seconds.values()))
        for piece, own in work.items()
    )
    seconds = max(job_seconds, total / MAX_JOBS)
    # The total leaves out the building of tables, which every data file asks for again.
    while len(jobs := list(_jobs(work, seed, code, seconds))) > 3 * MAX_JOBS and seconds < total:
        seconds *= 2
    return jobs


def _jobs(work: dict[Piece, _Work], seed: int, code: str, seconds: float) -> Iterator[Fitting]:
    for batch in _batches(work, seconds):
        cost = sum(costs.simulation(cell) * len(some) for cell, some in batch)
        memory = max(costs.simulation_megabytes(cell) for cell, _ in batch)
        yield from _fittings(Simulation(seed, code, tuple(batch), cost, memory), batch, seconds)


def _kind(piece: Piece) -> tuple[str, int, int, int]:
    """Cells of one kind share their tables and are fitted in one batch."""
    cell = piece.cell
    return str(cell.family or cell.source), cell.rotation, cell.d, cell.n


def _data_size(cell: Cell) -> float:
    return max(costs.simulation(cell), cell.n * cell.d / costs.DATA_VALUES_PER_SECOND)


def _work(cell: Cell, procedures: list[Procedure], measured: Measured) -> _Work:
    tables: dict[_Table, list[Procedure]] = defaultdict(list)
    for x in sorted(procedures, key=order):
        key = order(x)[:-1] if x.kernel else order(x)
        tables[_Table(" ".join(map(str, x.plugins)), key)].append(x)

    def seconds(some: list[Procedure]) -> float:
        untimed = [x for x in some if (cell, x) not in measured]
        guessed = costs.fits(cell, untimed) if untimed else 0
        return guessed + sum(measured.get((cell, x), 0) for x in some)

    return _Work(tables, {name: seconds(some) for name, some in tables.items()})


def _batches(work: dict[Piece, _Work], seconds: float) -> Iterator[dict[Piece, _Work]]:
    """The data files: as large as one table's fits allow, so that tables are seldom rebuilt."""
    parts: dict[Piece, _Work] = {}
    sizes: dict[Piece, float] = {}
    for whole, own in work.items():
        each, count = max(_data_size(whole.cell), *own.seconds.values()), len(whole.replicates)
        for part in whole.cut(math.ceil(count / math.ceil(each * count / seconds))):
            parts[part], sizes[part] = own, each * len(part.replicates)

    def size(pieces: Iterable[Piece]) -> float:
        return sum(sizes[piece] for piece in pieces)

    alike = (
        run for _, some in groupby(parts, _kind) for run in pack(some, sizes.__getitem__, seconds)
    )
    for runs in pack(alike, size, seconds):
        yield {piece: parts[piece] for run in runs for piece in run}


def _fittings(data: Simulation, work: dict[Piece, _Work], seconds: float) -> Iterator[Fitting]:
    """Share out a data file's procedures, table by table."""
    cost: dict[_Table, float] = {}
    room: dict[_Table, float] = {}
    for piece, own in work.items():
        for table, (first, *_) in own.procedures.items():
            fitting = own.seconds[table] * len(piece.replicates)
            cost[table] = cost.get(table, costs.setup(first)) + fitting
            room[table] = costs.cache_share(first)
    reading = sum(costs.reading(cell) * len(some) for cell, some in work)

    def share(table: _Table) -> float:
        """A job is also full when its tables would push each other out of the cache."""
        return max(cost[table] / seconds, room[table])

    for _, tables in groupby(sorted(cost, key=lambda x: x.plugins), lambda x: x.plugins):
        for run in pack(tables, share, 1):
            fits = {
                piece: procedures
                for piece, own in work.items()
                if (procedures := tuple(x for key in run for x in own.procedures.get(key, ())))
            }
            memory = max(costs.fit_megabytes(piece.cell) for piece in fits)
            yield Fitting(data, fits, reading + sum(cost[table] for table in run), memory)
