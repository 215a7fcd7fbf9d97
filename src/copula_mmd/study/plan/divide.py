"""Divides the fits that a scenario lacks into jobs of about equal length.

The data sets are first packed into files. Each file's fits are then shared out in groups, where a
group is the procedures that use one of MMD's lookup tables, so that few are built twice. The
groups of one family stay together if they can, since they share most of their work.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.jobs import Fitting, Piece, Simulation, T, pack
from copula_mmd.study.design.procedure import Procedure, order
from copula_mmd.study.plan import costs
from copula_mmd.study.plan.store import Lacking

MAX_JOBS = 150
"""Past about this many fit jobs in a scenario, jobs grow longer instead of more numerous."""
_VALUES_PER_SECOND = 3e6
"""Bounds a job's temporary file: 24 MB for each second that a job aims at."""
_TABLES_PER_SECOND, _TABLES_IN_CACHE = 3, 24

Timings = dict[tuple[Cell, Procedure], float]
"""The seconds that one fit has taken."""


_GroupKey = tuple[object, ...]


class _Group(NamedTuple):
    """The procedures of one cell that go to the same job."""

    procedures: list[Procedure]
    seconds: float
    """For one data set."""


_Work = dict[Piece, dict[_GroupKey, _Group]]


def divide(
    lacking: Lacking, seed: int, code: str, job_seconds: float, timings: Timings
) -> list[Fitting]:
    """Return the fit jobs. Each names the job that simulates its data."""
    work = {x: _groups(x.cell, lacking[x], timings) for x in sorted(lacking, key=_kind)}
    total = sum(
        len(piece.replicates) * (_data_seconds(piece.cell) + sum(x.seconds for x in own.values()))
        for piece, own in work.items()
    )
    seconds = max(job_seconds, total / MAX_JOBS)
    while True:
        files = _data_files(work, seconds)
        jobs = [job for file in files for job in _fittings(file, seed, code, seconds)]
        if len(jobs) <= 3 * MAX_JOBS or seconds >= total:
            return jobs
        seconds *= 2  # The total leaves out the tables, which are built for every data file.


def _kind(piece: Piece) -> tuple[str, int, int, int]:
    """Return a key that is equal for cells that share lookup tables and can form one batch."""
    cell = piece.cell
    return str(cell.family or cell.source), cell.rotation, cell.d, cell.n


def _data_seconds(cell: Cell) -> float:
    return max(costs.draw_seconds(cell), cell.n * cell.d / _VALUES_PER_SECOND)


@cache
def _group_key(x: Procedure) -> _GroupKey:
    """Return the user's functions that a procedure calls, and then what decides its table."""
    return " ".join(map(str, x.plugins)), order(x)[:-1] if x.kernel else order(x)


def _groups(cell: Cell, procedures: list[Procedure], timings: Timings) -> dict[_GroupKey, _Group]:
    groups: dict[_GroupKey, list[Procedure]] = {}
    for x in sorted(procedures, key=order):
        groups.setdefault(_group_key(x), []).append(x)
    return {
        key: _Group(some, sum(timings.get((cell, x)) or costs.fit_seconds(cell, x) for x in some))
        for key, some in groups.items()
    }


def _data_files(work: _Work, seconds: float) -> Iterator[_Work]:
    """Yield the work on each data file. Its slowest group takes about `seconds` on it."""
    parts: _Work = {}
    sizes: dict[Piece, float] = {}
    for whole, groups in work.items():
        each = max(_data_seconds(whole.cell), *(x.seconds for x in groups.values()))
        count = len(whole.replicates)
        for part in whole.cut(math.ceil(count / math.ceil(each * count / seconds))):
            parts[part], sizes[part] = groups, each * len(part.replicates)
    for pieces in _pack_alike(sizes, _kind, seconds):
        yield {piece: parts[piece] for piece in pieces}


def _pack_alike(sizes: dict[T, float], kind: Callable[[T], object], limit: float) -> list[list[T]]:
    """Return the keys in runs, as `pack` does, but split a kind only if it exceeds the limit.

    >>> _pack_alike({"a": 2, "b1": 1, "b2": 2, "c": 1}, lambda key: key[0], 4)
    [['a'], ['b1', 'b2', 'c']]
    """
    alike = (
        run for _, keys in groupby(sizes, kind) for run in pack(keys, sizes.__getitem__, limit)
    )
    packed = pack(alike, lambda run: sum(sizes[key] for key in run), limit)
    return [[key for run in runs for key in run] for runs in packed]


def _fittings(work: _Work, seed: int, code: str, seconds: float) -> Iterator[Fitting]:
    """Yield the jobs that fit one data file."""
    drawing = sum(costs.draw_seconds(cell) * len(some) for cell, some in work)
    data = Simulation(seed, code, tuple(work), drawing)
    ranking = 0.05e-6 * sum(cell.n * cell.d * len(some) for cell, some in work)
    cost: dict[_GroupKey, float] = {}
    table: dict[_GroupKey, float] = {}
    family: dict[_GroupKey, object] = {}
    for piece, groups in work.items():
        for key, group in groups.items():
            if key not in table:
                table[key] = costs.table_size(group.procedures[0])
                family[key] = group.procedures[0].fitted_family
                cost[key] = table[key] / _TABLES_PER_SECOND
            cost[key] += group.seconds * len(piece.replicates)

    # A job is also full when its tables would push each other out of the cache.
    share = {key: max(cost[key] / seconds, table[key] / _TABLES_IN_CACHE) for key in cost}
    # Each of a user's functions has jobs of its own, since it may be slow or crash.
    for plugins in sorted({str(key[0]) for key in cost}):
        own = {key: x for key, x in share.items() if key[0] == plugins}
        for run in _pack_alike(own, family.__getitem__, 1):
            fits = {
                piece: tuple(x for key in run if key in groups for x in groups[key].procedures)
                for piece, groups in work.items()
                if not groups.keys().isdisjoint(run)
            }
            yield Fitting(data, fits, ranking + sum(cost[key] for key in run))
