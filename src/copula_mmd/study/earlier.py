"""Finds and keeps the results of 0.1.0 and 0.2.0, which had no store of fits."""

import shutil
from pathlib import Path

from copula_mmd.errors import InputError
from copula_mmd.study.files.paths import COMBINED, EXPLORER, PUBLISHED, RESULTS, Paths
from copula_mmd.study.files.storage import origin_of

_SHARED = ("figures", "tables", ".captions", ".plugins", ".stamps", ".outdated")


def earlier_results(root: Path) -> list[Path]:
    """Return the entries of results/ that an earlier release wrote."""
    receipts = root / RESULTS / ".receipts"  # Only 0.2.0 had these, in a folder for each scenario.
    folders = (x for x in sorted(root.glob(f"{RESULTS}/[!.]*/")) if x.name not in _SHARED)
    scenarios = [x for x in folders if (receipts / x.name).is_dir() or _is_earlier(root, x.name)]
    if not (scenarios or receipts.is_dir()):
        return []
    shared = [root / COMBINED, root / EXPLORER, *(root / RESULTS / name for name in _SHARED)]
    # Those that mark the results as earlier ones come last, so that a move can be resumed.
    return [path for path in (*shared, *scenarios, receipts) if path.exists()]


def _is_earlier(root: Path, scenario: str) -> bool:
    """Return whether a folder has a scenario's results that were not derived from the store."""
    files = Paths(scenario)
    origin = origin_of(root / files.summary)
    # A summary alone, as in published/, is a copy, unless a scenario would write over it.
    is_declared = any(path.stem == scenario for path in root.glob("config/scenarios/*"))
    is_a_result = is_declared or (root / files.estimates).exists()
    return is_a_result and bool(origin) and "generation" not in origin


def refuse_earlier_results(root: Path) -> None:
    if earlier_results(root):
        raise InputError(
            "A run would overwrite the results of an earlier release. To keep them, run: "
            "copula-mmd upgrade ."
        )


def keep_earlier_results(root: Path, target: Path) -> bool:
    """Move any earlier results to `target`, copy the published ones, and return whether it did."""
    if not (paths := earlier_results(root)):
        return False
    target.mkdir(parents=True)
    if (root / PUBLISHED).is_dir():
        shutil.copytree(root / PUBLISHED, target / Path(PUBLISHED).name)
    for path in paths:
        # .outdated may hold the only copy of still earlier results, so it comes into sight.
        shutil.move(path, target / ("outdated" if path.name == ".outdated" else path.name))
    return True
