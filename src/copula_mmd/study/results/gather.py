"""Collects a scenario's fits from the files that hold them, a few cells at a time."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.contents import overlap
from copula_mmd.study.design.jobs import pack
from copula_mmd.study.design.procedure import identity
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.run import shards
from copula_mmd.study.run.batch import Columns

BLOCK_FITS = 2**18


class Gathered:
    def __init__(self, plan: Plan, root: Path) -> None:
        self._plan, files = plan, Paths(plan.name)
        keys = (*plan.stored, *plan.fittings)
        self._shards = [shards.Shard(root / files.shard(key), key) for key in keys]

        filled: dict[str, set[str]] = {identity(x): set() for x in plan.procedures if x.function}
        for shard in self._shards:
            for name in filled.keys() & shard.contents.filled.keys():
                filled[name].update(shard.contents.filled[name])
        self.filled = {name: sorted(own) for name, own in filled.items()}
        self.outputs = {name for x in plan.procedures for name in x.outputs}.union(*filled.values())

    def __iter__(self) -> Iterator[tuple[list[Cell], Columns]]:
        """Runs of cells with their fits: a row for each estimator, however the jobs were cut."""
        plan, places = self._plan, defaultdict(list)
        for file, shard in enumerate(self._shards):
            for number, span in enumerate(shard.contents.spans):
                places[span.cell].append((file, number))

        for cells in pack(plan.cells, lambda x: len(plan.cells[x]) * plan.replicates, BLOCK_FITS):
            numbers = itertools.count()
            rows = {
                cell.identity: [(next(numbers), identity(x)) for x in plan.cells[cell].values()]
                for cell in cells
            }
            fits = shards.blank(self.outputs, (next(numbers), plan.replicates))
            # In the files' own order, so that a row group is read once.
            for file, number in sorted(place for cell in rows for place in places[cell]):
                shard = self._shards[file]
                self._copy(shard, number, rows[shard.contents.spans[number].cell], fits)
            yield cells, fits

    def _copy(
        self, shard: shards.Shard, number: int, rows: list[tuple[int, str]], fits: Columns
    ) -> None:
        span = shard.contents.spans[number]
        index = {name: i for i, name in enumerate(span.procedures)}
        pairs = [(row, index[name]) for row, name in rows if name in index]
        wanted = overlap(span.replicates, range(self._plan.replicates))
        if pairs and wanted:
            here, there = np.transpose(pairs)
            for name, values in shard.read(number, fits.keys()).items():
                fits[name][here, wanted.start : wanted.stop] = values[there, : len(wanted)]
