"""What happens as a real run starts. A dry run never gets here, and so changes nothing."""

import fcntl
import json
import os
import pickle
import shutil
from collections.abc import Collection
from pathlib import Path

from copula_mmd.errors import InputError
from copula_mmd.study.files.paths import OUTDATED, RECEIPTS, RESULTS, RUN, Paths
from copula_mmd.study.files.storage import atomic
from copula_mmd.study.report.figures import files as pictures
from copula_mmd.study.report.tables import files as sheets
from copula_mmd.study.schedule.products import Products


def lock() -> None:
    """Hold the whole folder until this process ends. Snakemake locks only the files of its jobs."""
    Path(RUN).mkdir(parents=True, exist_ok=True)
    descriptor = os.open(Path(RUN, "lock"), os.O_CREAT | os.O_WRONLY, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError("Another run has locked this folder. Start again when it ends.") from None
    except OSError:
        pass  # Some cluster file systems have no such locks. Snakemake's own still holds.


def instruct_jobs(products: Products) -> None:
    """Save what the jobs need, so that none reads and expands the YAML again."""
    contents = {Paths(name).brief: brief.encode() for name, brief in products.briefs.items()}
    for name in products.study.plans:
        contents[Paths(name).plan] = pickle.dumps(products.fits.plan(name))
        contents[Paths(name).figures] = pictures.specification(products.figures[name]).encode()
        contents[pictures.styles_path(name)] = json.dumps(products.styles[name]).encode()
        declared = products.study.scenarios[name].tables
        contents[sheets.specification_path(name)] = sheets.specification(declared).encode()
    for path, content in contents.items():
        with atomic(path) as partial:
            partial.write_bytes(content)


def set_aside(products: Products, to_make: Collection[str]) -> str:
    """Move every table and figure that is not current out of the way, and say so.

    What was made from a file that this run is `to_make` again is no longer current either.
    """
    # A scenario that was removed is known by its receipts.
    scenarios = {*products.study.plans, *(folder.name for folder in Path(RECEIPTS).glob("*"))}
    ours = {Path(path) for product in products.lasting for path in product.outputs}
    ours.update(pictures.drawn(scenarios), sheets.written(scenarios))
    current = {
        Path(path)
        for product in products.lasting
        if not any(path in to_make for path in product.inputs)
        for path in product.current
    }
    outdated = [path for path in ours - current if path.exists()]
    for path in outdated:
        target = Path(OUTDATED, path.relative_to(RESULTS))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, target)
    if not outdated:
        return ""
    return f"Files that are out of date or damaged were moved to {OUTDATED}/: {len(outdated):,}."
