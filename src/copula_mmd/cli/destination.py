"""The files that a command writes. Each appears whole or not at all, and none replaces an input."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from copula_mmd.errors import InputError
from copula_mmd.text import STANDARD_INPUT


def check_output(option: str, path: Path, formats: tuple[str, ...], source: Path) -> None:
    """Refuse a path that cannot be written, before any work is spent."""
    if source == STANDARD_INPUT:
        source = Path("/dev/stdin")  # The shell may have opened a file as standard input.
    if path.exists() and source.exists() and path.samefile(source):
        raise InputError(f"{option} names the file that is read, which it would overwrite.")
    if path.suffix.lower() not in formats:
        raise InputError(f"{option} needs a file name that ends in {' or '.join(formats)}.")
    if not path.parent.is_dir():
        raise InputError(f"{option}: there is no folder {str(path.parent)!r}.")
    if path.exists() and not path.is_file():
        raise InputError(f"{option}: {str(path)!r} is not a file.")
    needed = [path.resolve().parent, path] if path.exists() else [path.parent]
    if not all(os.access(place, os.W_OK) for place in needed):
        raise InputError(f"{option}: there is no permission to write {str(path)!r}.")


def check_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{str(path)!r} exists. Choose another name, or pass --force.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write to, which takes the place of `path` if nothing goes wrong."""
    target = path.resolve()
    with TemporaryDirectory(dir=target.parent, prefix=".copula-mmd-") as folder:
        draft = Path(folder, path.name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
