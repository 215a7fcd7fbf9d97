"""Which fits a file holds. Every file in the store says so in its footer."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self


class Span(NamedTuple):
    """Consecutive rows of a file: procedure by procedure, these replicates of one cell."""

    cell: str
    replicates: range
    procedures: tuple[str, ...]
    """Cells and procedures go by their identities, so a label or an order changes nothing."""

    @property
    def rows(self) -> int:
        return len(self.replicates) * len(self.procedures)


class Contents(NamedTuple):
    seed: int
    code: str
    spans: list[Span]

    def as_json(self) -> dict[str, Any]:
        """Most cells have the same procedures, so each list of them is written once."""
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


def without(ranges: Iterable[range], taken: range) -> tuple[range, ...]:
    """
    >>> without([range(0, 10), range(20, 30)], range(5, 8))
    (range(0, 5), range(8, 10), range(20, 30))
    """
    parts = (
        part
        for x in ranges
        for part in (overlap(x, range(taken.start)), overlap(x, range(taken.stop, x.stop)))
    )
    return tuple(part for part in parts if part)
