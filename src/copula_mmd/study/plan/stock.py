"""The fits that a scenario has at hand, and those that it still lacks."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from copula_mmd.errors import InputError
from copula_mmd.study.design.contents import Contents, without
from copula_mmd.study.design.jobs import Design, Piece
from copula_mmd.study.design.procedure import Procedure, identity
from copula_mmd.study.files import receipts, storage
from copula_mmd.study.files.paths import Paths

Lacking = dict[Piece, list[Procedure]]


class Held(NamedTuple):
    """A file of fits."""

    key: str
    path: str
    contents: Contents

    @classmethod
    def at(cls, path: str, root: Path) -> "Held | None":
        """None for a file that is missing, is cut short, or comes from before such contents."""
        try:
            file = storage.Reader(root / path)
            return cls(file.fingerprint, path, Contents.from_json(file.contents))
        except (InputError, KeyError, ValueError, TypeError, IndexError):
            return None

    def is_intact(self, root: Path) -> bool:
        return receipts.is_current(self.path, self.key, root)


def at_hand(scenario: str, seed: int, code: str, root: Path) -> Iterator[Held]:
    """The last estimates, and then the shards, as far as their receipts hold."""
    files = Paths(scenario)
    shards = sorted(path.stem for path in root.glob(files.shard("[!.]*")))
    for path in (files.estimates, *map(files.shard, shards)):
        held = Held.at(path, root)
        if held and held.contents[:2] == (seed, code) and held.is_intact(root):
            yield held


def take_stock(cells: Design, replicates: int, files: Iterable[Held]) -> tuple[list[str], Lacking]:
    """The keys of the files that hold something wanted, and the fits that none of them holds."""
    whole: tuple[range, ...] = (range(replicates),)
    gaps = {
        cell.identity: dict.fromkeys(map(identity, procedures.values()), whole)
        for cell, procedures in cells.items()
    }
    useful = [file.key for file in files if _fill(gaps, file.contents)]

    lacking: Lacking = {}
    for cell, labelled in cells.items():
        by_gaps: dict[tuple[range, ...], list[Procedure]] = {}
        for procedure in dict.fromkeys(labelled.values()):
            by_gaps.setdefault(gaps[cell.identity][identity(procedure)], []).append(procedure)
        # Cut wherever a gap ends, so that a data set is drawn once for all that lack it.
        ends = {end for own in by_gaps for gap in own for end in (gap.start, gap.stop)}
        for start, stop in pairwise(sorted(ends)):
            open_here = (some for own, some in by_gaps.items() if any(start in x for x in own))
            if procedures := [x for some in open_here for x in some]:
                lacking[Piece(cell, range(start, stop))] = procedures
    return useful, lacking


def _fill(gaps: dict[str, dict[str, tuple[range, ...]]], contents: Contents) -> bool:
    """Close the gaps that a file covers. Returns whether there were any."""
    has_filled = False
    for cell, replicates, procedures in contents.spans:
        own = gaps.get(cell, {})
        before = {name: own[name] for name in procedures if name in own}
        after = {some: without(some, replicates) for some in set(before.values())}
        own.update({name: after[some] for name, some in before.items()})
        has_filled |= any(old != new for old, new in after.items())
    return has_filled
