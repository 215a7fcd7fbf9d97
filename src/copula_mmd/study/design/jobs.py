"""What each job does. A job's key is a hash of all that decides its output, and names that file."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.procedure import Procedure, identity
from copula_mmd.study.files.fingerprint import digest

BATCH_VALUES = 2**21
BATCH_REPLICATES = 1024
T = TypeVar("T")

Design = dict[Cell, dict[str, Procedure]]
"""Each cell's procedures by their labels, both in the order of the file."""


class Span(NamedTuple):
    """The fits of some procedures to consecutive replicates of one cell: a shard's row group."""

    cell: str
    replicates: range
    procedures: tuple[str, ...]
    """Cells and procedures go by their identities, so a label or an order changes nothing."""

    @property
    def rows(self) -> int:
        return len(self.replicates) * len(self.procedures)


class Contents(NamedTuple):
    """Which fits a file holds. Every file in the store says so in its footer."""

    seed: int
    code: str
    spans: list[Span]

    def as_json(self) -> dict[str, Any]:
        # Most cells have the same procedures, so each list of them is written once.
        lists = {some: i for i, some in enumerate(dict.fromkeys(x.procedures for x in self.spans))}
        spans = [(cell, some.start, some.stop, lists[own]) for cell, some, own in self.spans]
        return self._asdict() | {"spans": spans, "procedures": list(lists)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        lists = [tuple(some) for some in stored["procedures"]]
        spans = [
            Span(cell, range(start, stop), lists[i]) for cell, start, stop, i in stored["spans"]
        ]
        return cls(stored["seed"], stored["code"], spans)


def overlap(a: range, b: range) -> range:
    return range(max(a.start, b.start), min(a.stop, b.stop))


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
    """Return how many of a cell's data sets are in memory at once."""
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
    seconds: float

    @cached_property
    def key(self) -> str:
        return digest(self.seed, self.code, [(cell.identity, some) for cell, some in self.pieces])

    @property
    def megabytes(self) -> float:
        return 500 + 100e-6 * max(cell.n * cell.d for cell, _ in self.pieces)

    @property
    def calls_plugins(self) -> bool:
        return any(piece.cell.plugins for piece in self.pieces)

    def row_groups(self) -> Iterator[tuple[Piece, Piece]]:
        """Return each row group of the data file, with the piece that it is cut from."""
        return (
            (part, piece) for piece in self.pieces for part in piece.cut(batch_size(piece.cell))
        )


class Part(NamedTuple):
    """One row group of data, and what is to be fitted to it."""

    row_group: int
    piece: Piece
    procedures: tuple[Procedure, ...]


@dataclass(frozen=True)
class Fitting:
    """Fits some procedures to a simulation's data sets, and writes one file of the store."""

    data: Simulation
    work: dict[Piece, tuple[Procedure, ...]]
    seconds: float

    @cached_property
    def key(self) -> str:
        work = [
            (x.cell.identity, x.replicates, *map(identity, own)) for x, own in self.work.items()
        ]
        return digest(self.data.seed, self.data.code, work)

    @property
    def contents(self) -> Contents:
        """The fits that its file will hold."""
        spans = [
            Span(cell.identity, replicates, tuple(map(identity, own)))
            for (cell, replicates), own in self.work.items()
        ]
        return Contents(self.data.seed, self.data.code, spans)

    @property
    def fits(self) -> int:
        return sum(len(piece.replicates) * len(own) for piece, own in self.work.items())

    @property
    def megabytes(self) -> float:
        """A fixed part for imports, caches and a batch, and a part for the largest data set."""
        return 1400 + 200e-6 * max(cell.n * cell.d for cell, _ in self.work)

    @property
    def calls_plugins(self) -> bool:
        return any(x.plugins for own in self.work.values() for x in own)

    def parts(self) -> Iterator[Part]:
        for number, (part, piece) in enumerate(self.data.row_groups()):
            if piece in self.work:
                yield Part(number, part, self.work[piece])
