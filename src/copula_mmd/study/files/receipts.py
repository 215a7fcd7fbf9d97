"""The one test of whether a result is current.

A job ends by writing a receipt for each of its files: the fingerprint of all that decided the file,
and a checksum of its bytes. A file is current while both still hold.
"""

import hashlib
import shutil
from collections.abc import Iterable
from pathlib import Path

from copula_mmd.study.files.paths import RECEIPTS, RESULTS
from copula_mmd.study.files.storage import atomic

_HERE = Path()


def issue(paths: Iterable[str], fingerprint: str, root: Path = _HERE) -> None:
    for path in paths:
        with atomic(root / _receipt(path)) as partial:
            partial.write_text(f"{fingerprint} {checksum(root / path)}")


def is_current(path: str, fingerprint: str, root: Path = _HERE) -> bool:
    try:
        made_from, _, recorded = (root / _receipt(path)).read_text(errors="replace").partition(" ")
        return made_from == fingerprint and recorded == checksum(root / path)
    except FileNotFoundError:
        return False


def move(path: str, target: str, root: Path = _HERE) -> None:
    """A file with its receipt. Whenever this is cut short, the file has one."""
    with atomic(root / _receipt(target)) as partial:
        partial.write_bytes((root / _receipt(path)).read_bytes())
    (root / target).parent.mkdir(exist_ok=True)
    shutil.move(root / path, root / target)


def remove(path: str, root: Path = _HERE) -> None:
    """A file with its receipt."""
    for name in (path, _receipt(path)):
        (root / name).unlink(missing_ok=True)


def checksum(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _receipt(path: str) -> Path:
    return Path(RECEIPTS, f"{Path(path).relative_to(RESULTS)}.txt")
