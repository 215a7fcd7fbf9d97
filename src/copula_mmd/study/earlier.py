"""Finds and keeps the results of 0.1.0 and 0.2.0, which had no store of fits."""

import shutil
from pathlib import Path

from copula_mmd.errors import InputError
from copula_mmd.study.files.paths import COMBINED, EXPLORER, PUBLISHED, RESULTS, Paths
from copula_mmd.study.files.storage import origin_of

_SHARED = ("figures", "tables", ".captions", ".plugins", ".stamps", ".outdated", ".receipts")


def earlier_results(root: Path) -> list[Path]:
    """Return the entries of results/ that an earlier release wrote."""
    folders = (x for x in sorted(root.glob(f"{RESULTS}/[!.]*/")) if x != root / PUBLISHED)
    scenarios = [
        x for x in folders if (x / "shards").is_dir() or _has_earlier_summary(root, x.name)
    ]
    if not (scenarios or (root / RESULTS / ".receipts").is_dir()):
        return []
    # Those that mark the results as earlier ones come last, so that a move can be resumed.
    shared = [root / COMBINED, root / EXPLORER, *(root / RESULTS / name for name in _SHARED)]
    return [path for path in (*shared, *scenarios) if path.exists()]


def _has_earlier_summary(root: Path, scenario: str) -> bool:
    origin = origin_of(root / Paths(scenario).summary)
    return bool(origin) and "generation" not in origin


def refuse_earlier_results(root: Path) -> None:
    if earlier_results(root):
        raise InputError(
            "A run would overwrite the results of an earlier release. To keep them, run: "
            "copula-mmd upgrade ."
        )


def keep_earlier_results(root: Path, target: Path) -> bool:
    """Move them to `target`, with a copy of the published ones. Return whether there were any."""
    if not (paths := earlier_results(root)):
        return False
    target.mkdir(parents=True)
    if (root / PUBLISHED).is_dir():
        shutil.copytree(root / PUBLISHED, target / Path(PUBLISHED).name)
    for path in paths:
        # .outdated may hold the only copy of still earlier results, so it comes into sight.
        shutil.move(path, target / ("outdated" if path.name == ".outdated" else path.name))
    return True
