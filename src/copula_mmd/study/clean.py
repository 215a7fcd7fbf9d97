"""Finds the files that no scenario needs. `copula-mmd clean` alone deletes fits."""

from collections.abc import Iterable
from pathlib import Path

from copula_mmd.errors import InputError
from copula_mmd.study.files.paths import FITS, Paths
from copula_mmd.study.files.storage import LOCKED, lock
from copula_mmd.study.plan.load import load_study
from copula_mmd.study.plan.store import Store


def unneeded(root: Path) -> dict[str, list[Path]]:
    """Return the unneeded files by kind, and lock the folder so that the answer stays true.

    A file stays whole if any scenario, with the settings of config.yaml, takes a fit from it.
    """
    study = load_study(root)
    if not lock(root.resolve()):
        raise InputError(LOCKED)
    store = Store(root, study.settings.seed)
    needed = {path for plan in study.plans.values() for path in plan.resumed(store.usable).stored}
    unused = [file.path for file in store.usable if file.path not in needed]
    kinds = {
        "fits that no scenario uses now": [root / path for path in unused],
        "fits of another seed, or of other code": [root / path for path in store.others],
        "damaged fits": [root / path for path in store.damaged],
        "fits that a killed job left unfinished": list((root / FITS).glob(".*.parquet")),
        "simulated data": list(root.glob(Paths("*").data("[0-9a-f]" * 16))),
    }
    return {kind: sorted(paths) for kind, paths in kinds.items() if paths}


def delete(paths: Iterable[Path]) -> None:
    for path in paths:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"Cannot delete {path}: {error.strerror}.") from None
