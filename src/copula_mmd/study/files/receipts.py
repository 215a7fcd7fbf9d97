"""The one test of whether a result is current.

A job ends by writing a receipt for each of its files: the fingerprint of all that decided the file,
and a checksum of its bytes. A file is current while both still hold.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from copula_mmd.study.files.paths import RECEIPTS, RESULTS
from copula_mmd.study.files.storage import atomic


def issue(paths: Iterable[str], fingerprint: str) -> None:
    for path in paths:
        with atomic(_receipt(path)) as partial:
            partial.write_text(f"{fingerprint} {checksum(path)}")


def is_current(path: str, fingerprint: str) -> bool:
    try:
        made_from, _, recorded = _receipt(path).read_text(errors="replace").partition(" ")
        return made_from == fingerprint and recorded == checksum(path)
    except FileNotFoundError:
        return False


def checksum(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _receipt(path: str) -> Path:
    return Path(RECEIPTS, f"{Path(path).relative_to(RESULTS)}.txt")
