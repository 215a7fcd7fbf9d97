"""What one job does. Its key hashes all that decides its output, and names that file."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.procedure import Procedure, identity
from copula_mmd.study.files.fingerprint import digest

BATCH_VALUES = 2**21
BATCH_REPLICATES = 1024
T = TypeVar("T")

Design = dict[Cell, dict[str, Procedure]]
"""Each cell's procedures by their labels, both in the order of the file."""


def pack(items: Iterable[T], size: Callable[[T], float], limit: float) -> Iterator[list[T]]:
    """Cut a sequence into runs whose sizes sum to at most `limit`, or that hold a single item.

    >>> list(pack([3, 1, 9, 2, 2, 1], float, 4))
    [[3, 1], [9], [2, 2], [1]]
    """
    run: list[T] = []
    total = 0.0
    for item in items:
        own = size(item)
        total += own
        if run and total > limit:
            yield run
            run, total = [], own
        run.append(item)
    if run:
        yield run


def batch_size(cell: Cell) -> int:
    """How many of a cell's data sets are in memory at once."""
    return max(1, min(BATCH_REPLICATES, BATCH_VALUES // (cell.n * cell.d)))


class Piece(NamedTuple):
    """Consecutive replicates of one cell."""

    cell: Cell
    replicates: range

    def cut(self, size: int) -> Iterator["Piece"]:
        starts = range(0, len(self.replicates), size)
        return (Piece(self.cell, self.replicates[start : start + size]) for start in starts)


@dataclass(frozen=True)
class Simulation:
    """Draws data sets into one file."""

    seed: int
    code: str
    pieces: tuple[Piece, ...]
    reserved_for: Procedure | None
    """A plug-in has its own copy of the data, so that editing it reruns no other fit."""
    seconds: float
    megabytes: float

    @cached_property
    def key(self) -> str:
        return digest(self.seed, self.code, self.pieces, self.reserved_for)

    @property
    def calls_plugins(self) -> bool:
        return any(piece.cell.plugins for piece in self.pieces)

    def row_groups(self) -> Iterator[Piece]:
        return (part for piece in self.pieces for part in piece.cut(batch_size(piece.cell)))


@dataclass(frozen=True)
class Fitting:
    """Fits some procedures to a simulation's data sets, and writes one shard of estimates."""

    data: Simulation
    work: dict[Cell, tuple[Procedure, ...]]
    seconds: float
    megabytes: float

    @cached_property
    def key(self) -> str:
        return digest(
            self.data.key, [(x.label, *map(identity, some)) for x, some in self.work.items()]
        )

    @property
    def calls_plugins(self) -> bool:
        return self.data.reserved_for is not None

    def row_groups(self) -> Iterator[tuple[int, Piece]]:
        """The shard's row groups in order, each with the number of its row group in the data."""
        return ((i, x) for i, x in enumerate(self.data.row_groups()) if x.cell in self.work)
