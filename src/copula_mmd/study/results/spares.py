"""Keeps every fit that was ever made, and each only once.

A scenario's fits are in its estimates. The shards beside them hold the rest: those of replicates,
cells and estimators that were taken out, and that an edit may bring back.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from copula_mmd.study.design.contents import Span, without
from copula_mmd.study.design.procedure import identity
from copula_mmd.study.files import receipts
from copula_mmd.study.files.fingerprint import digest
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.plan.stock import Held
from copula_mmd.study.run import shards


def retire(scenario: str, root: Path) -> None:
    """Turn the estimates into a shard, before new ones take their place."""
    files = Paths(scenario)
    if (held := Held.at(files.estimates, root)) and held.is_intact(root):
        receipts.move(files.estimates, files.shard(held.key), root)


def tidy(plan: Plan, root: Path) -> None:
    """Once the plan's estimates are written, take their fits out of the shards that it read."""
    files = Paths(plan.name)
    wanted = {cell.identity: set(map(identity, x.values())) for cell, x in plan.cells.items()}
    for key in plan.stored:
        shard = shards.Shard(root / files.shard(key), key)
        spare = [
            (number, rest)
            for number, span in enumerate(shard.contents.spans)
            for rest in _rest(span, wanted.get(span.cell, set()), plan.replicates)
        ]
        if spare:
            new = digest(plan.seed, plan.code, [rest for _, rest in spare])
            _write(shard, spare, new, root / files.shard(new))
            receipts.issue([files.shard(new)], new, root)
        receipts.remove(files.shard(key), root)


def _rest(span: Span, wanted: set[str], replicates: int) -> Iterator[Span]:
    """What a span holds beyond the plan."""
    unique = dict.fromkeys(span.procedures)
    if dropped := tuple(name for name in unique if name not in wanted):
        yield span._replace(procedures=dropped)
    if kept := tuple(name for name in unique if name in wanted):
        for later in without([span.replicates], range(replicates)):
            yield Span(span.cell, later, kept)


def _write(shard: shards.Shard, spare: list[tuple[int, Span]], key: str, path: Path) -> None:
    seed, code, spans, _ = shard.contents
    with shards.writing(path, key, seed, code, shard.outputs) as writer:
        for number, rest in spare:
            whole = spans[number]
            rows = np.array([whole.procedures.index(name) for name in rest.procedures])
            fits = shards.blank(shard.outputs, (len(rows), len(rest.replicates)))
            for name, values in shard.read(number, fits.keys()).items():
                fits[name] = values[rows, rest.replicates.start - whole.replicates.start :]
            writer.write(rest, fits)
