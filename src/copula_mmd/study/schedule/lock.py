"""One command at a time writes in a study. Snakemake locks only the files of its own jobs."""

import fcntl
import os
from functools import cache
from pathlib import Path

from copula_mmd.study.files.paths import RUN

LOCKED = "Another run has locked this folder. Start again when it ends."


@cache
def lock(root: Path) -> bool:
    """Lock the folder at this absolute path until the process ends. Return False if it is taken."""
    (root / RUN).mkdir(parents=True, exist_ok=True)
    descriptor = os.open(root / RUN / "lock", os.O_CREAT | os.O_WRONLY, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        pass  # Some cluster file systems have no such locks. Snakemake's own still holds.
    return True
