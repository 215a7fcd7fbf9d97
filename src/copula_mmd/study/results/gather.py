"""Collects a scenario's fits from the files that hold them, a few cells at a time."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from copula_mmd.errors import InputError
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.columns import RETURNED, STATISTICS
from copula_mmd.study.design.jobs import overlap, pack
from copula_mmd.study.design.procedure import identity
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.plugins.plugin import Plugin
from copula_mmd.study.results.summarise import usable
from copula_mmd.study.run import shards
from copula_mmd.study.run.shards import Columns, failed

BLOCK_FITS = 2**18


class Gathered:
    """A scenario's fits. `outputs` names their columns."""

    def __init__(self, plan: Plan, root: Path) -> None:
        self._plan = plan
        self._shards = [shards.Shard(root / path) for path in reversed(plan.files)]
        self.outputs = set(plan.outputs)
        self.tests: set[Plugin] = set()
        """The user's functions that returned a p-value in some fit."""
        if plan.functions:  # Only the fits tell what these return. A file may hold others' too.
            stored = {name for shard in self._shards for name in shard.outputs}
            possible = stored.difference(shards.TEXTS)
            always_fails = False
            for cells, fits in self._blocks(possible):
                self.outputs |= {name for name in possible if not np.isnan(fits[name]).all()}
                always_fails |= bool(failed(fits).all(axis=1).any())
                if "p_value" in fits:
                    procedures = (x for cell in cells for x in plan.cells[cell].values())
                    tests = itertools.compress(procedures, usable(fits["p_value"]))
                    self.tests.update(x.function for x in tests if x.function)
            self._add_awaited(may_be_empty=always_fails)

    def _add_awaited(self, may_be_empty: bool) -> None:
        """Refuse a key that a figure shows and no function returned, unless one always failed."""
        names = {self._plan.column(name): name for name in sorted(self.outputs)}
        own = [name for name, stored in names.items() if stored.startswith(RETURNED)]
        for key, place in self._plan.awaited.items():
            if key not in names and not may_be_empty:
                measures = [*STATISTICS, *self._plan.summaries, *names]
                nearest = get_close_matches(key.lower(), measures, n=1)
                hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
                returned = f"Their own keys are {', '.join(own)}" if own else "The fits are kept"
                raise InputError(
                    f"{place}: {key} is no measure, and no function returned it.{hint} {returned}."
                )
            self.outputs.add(names.get(key, RETURNED + key))

    def __iter__(self) -> Iterator[tuple[list[Cell], Columns]]:
        """Yield runs of cells with their fits, as columns of shape (estimators, replicates)."""
        return self._blocks(self.outputs)

    def _blocks(self, outputs: Collection[str]) -> Iterator[tuple[list[Cell], Columns]]:
        """Yield runs of cells with these columns of their fits, copied from the shards."""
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
            fits = shards.blank(outputs, (next(numbers), plan.replicates))
            # In the files' own order, so that the latest fit stays.
            for file, number in sorted(place for cell in rows for place in places[cell]):
                shard = self._shards[file]
                self._copy(shard, number, rows[shard.contents.spans[number].cell], fits)
            yield cells, fits

    def _copy(
        self, shard: shards.Shard, number: int, rows: list[tuple[int, str]], fits: Columns
    ) -> None:
        """Copy a span into those `rows` of `fits` whose procedures it has."""
        span = shard.contents.spans[number]
        index = {name: i for i, name in enumerate(span.procedures)}
        pairs = [(row, index[name]) for row, name in rows if name in index]
        wanted = overlap(span.replicates, range(self._plan.replicates))
        if pairs and wanted:
            here, there = np.transpose(pairs)
            found = shard.read(number, fits.keys())
            for name, column in fits.items():
                absent = shards.empty(name, 1)
                values = found[name][there, : len(wanted)] if name in found else absent
                column[here, wanted.start : wanted.stop] = values
