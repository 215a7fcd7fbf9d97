"""The store of fits, results/fits/: which fits it has, and which a scenario still lacks.

Each fit job adds one file, a shard, named GENERATION-KEY.parquet. The generation counts the runs
that made fits. A run writes only names of a new generation, so no rule can reach a file that is
stored already. Where two files have the same fit, the later one counts.
"""

import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from copula_mmd.errors import InputError
from copula_mmd.study.design.jobs import Contents, Design, Piece, overlap
from copula_mmd.study.design.procedure import Procedure, identity
from copula_mmd.study.files import storage
from copula_mmd.study.files.fingerprint import fitting_code
from copula_mmd.study.files.paths import FITS, Paths

Lacking = dict[Piece, list[Procedure]]
"""The procedures that are still to be fitted to each piece."""

_NAME = re.compile(r"(\d+)-([0-9a-f]{16})\.parquet")


class FitsFile(NamedTuple):
    """A shard's path, and the fits that it holds or that its job will write."""

    path: str
    contents: Contents


class Store:
    """The files of the store, as they were when this was made. Nothing here writes."""

    def __init__(self, root: Path, seed: int) -> None:
        self.usable: list[FitsFile] = []
        """The intact files of this seed and code, the latest first."""
        self.damaged: list[str] = []
        self.others: list[str] = []
        """The files of another seed, or of other code."""
        found = (path.name for path in (root / FITS).glob("*.parquet"))
        paths = [f"{FITS}/{name}" for name in found if _NAME.fullmatch(name)]
        for path in sorted(paths, key=lambda x: (generation_of(x), x), reverse=True):
            self._add(root, path, (seed, fitting_code()))
        # A summary's generation counts even if its fits were deleted. If new jobs reused their
        # names, Snakemake would take the summary for up to date, and not run those jobs.
        summaries = map(storage.origin_of, root.glob(Paths("*").summary))
        used = [*map(generation_of, paths), *(x.get("generation", 0) for x in summaries)]
        self.next_generation: int = 1 + max(used, default=0)

    def _add(self, root: Path, path: str, wanted: tuple[int, str]) -> None:
        """Put a file in one of the lists `usable`, `others` and `damaged`."""
        try:
            (root / path).open("rb").close()
        except OSError as error:  # Its fits may be whole, so neither refit nor delete them.
            raise InputError(f"Cannot read {root / path}: {error.strerror}.") from None
        try:
            file = storage.Reader(root / path, Path(path).stem.partition("-")[2])
            contents = Contents.from_json(file.contents)
        except (InputError, KeyError, ValueError, TypeError, IndexError):
            self.damaged.append(path)
            return
        if (contents.seed, contents.code) != wanted:
            self.others.append(path)
        elif storage.is_intact(root / path):
            self.usable.append(FitsFile(path, contents))
        else:
            self.damaged.append(path)


def generation_of(path: str) -> int:
    return int(Path(path).name.partition("-")[0])


def look_up(cells: Design, replicates: int, files: Iterable[FitsFile]) -> tuple[list[str], Lacking]:
    """Return the files that a scenario takes its fits from, and the fits that none of them has."""
    whole: tuple[range, ...] = (range(replicates),)
    gaps = {
        cell.identity: dict.fromkeys(map(identity, procedures.values()), whole)
        for cell, procedures in cells.items()
    }
    useful = [file.path for file in files if _fill(gaps, file.contents)]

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
    """Take a file's fits out of `gaps`, the missing replicates. Return whether it had any."""
    has_filled = False
    for cell, replicates, procedures in contents.spans:
        if (own := gaps.get(cell)) is None:
            continue
        before = {name: own[name] for name in procedures if name in own}
        after = {some: _without(some, replicates) for some in set(before.values())}
        own.update({name: after[some] for name, some in before.items()})
        has_filled |= any(old != new for old, new in after.items())
    return has_filled


def _without(gaps: tuple[range, ...], filled: range) -> tuple[range, ...]:
    """Return what is left of some ranges when another is taken out.

    >>> _without((range(0, 10), range(20, 30)), range(5, 8))
    (range(0, 5), range(8, 10), range(20, 30))
    """
    sides = (range(filled.start), range(filled.stop, gaps[-1].stop if gaps else 0))
    return tuple(part for gap in gaps for side in sides if (part := overlap(gap, side)))
