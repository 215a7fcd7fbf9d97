"""Watches which of the user's files a plug-in uses as it runs, and tells when they change.

Python's audit events show what a function imports or opens. A job records each such file with its
hash. A plug-in's own hash takes in only the files that differ from their record. So recording
changes no hash, an edit does, and undoing the edit brings the old hash back.
"""

import hashlib
import json
import os
import site
import sys
import sysconfig
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from copula_mmd.errors import InputError
from copula_mmd.study.files.fingerprint import PACKAGE, digest
from copula_mmd.study.files.paths import FITS

RECORDS = Path(FITS, "reads")
"""In the store, since a copy of the fits without these records would miss an edit."""

_CODE = (".py", ".so", ".dylib", ".r", ".jl", ".sh")
_MISSING = "missing"
_OUTPUT = "written by the plug-in"
_INSTALLED = (
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "scripts")),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(PACKAGE),
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64"),
)
_watching: list["Reads"] = []


def content_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "blake2b").hexdigest()[:32]
    except OSError:
        return _MISSING


@cache
def is_installed(path: Path) -> bool:
    """Return whether a file belongs to Python or to an installed package, and not to the user."""
    folders = (Path(folder).resolve() for folder in _INSTALLED)
    return "site-packages" in path.parts or any(map(path.resolve().is_relative_to, folders))


class Reads:
    """The files that one plug-in has used so far, named from the study's root."""

    def __init__(self, root: Path, folder: Path) -> None:
        """Code counts wherever it lies, and other files only under `root` or `folder`."""
        self._root = root
        self._homes = (root, folder.resolve())
        self._call_began = 0
        self.hashes: dict[str, str] = {}

    @property
    def code(self) -> list[str]:
        read = (name for name, x in self.hashes.items() if x not in (_MISSING, _OUTPUT))
        return [name for name in read if _is_code(name)]

    def are_unchanged(self) -> bool:
        return all(x in (_OUTPUT, content_hash(self._root / n)) for n, x in self.hashes.items())

    @contextmanager
    def watched(self) -> Iterator[None]:
        _listen()
        self._call_began = time.time_ns()
        _watching.append(self)
        sys.meta_path.append(self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            _watching.pop()

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Note where a missing module would lie, since to supply it is an edit too."""
        stem = name.rpartition(".")[2]
        for folder in path or sys.path:
            self.see(Path(folder, f"{stem}.py"))
            self.see(Path(folder, stem, "__init__.py"))

    def see(self, file: object, *, is_written: bool = False) -> None:
        """Note that the plug-in opened a file, unless the file is not the user's."""
        if not isinstance(file, str | bytes | os.PathLike):
            return
        # Not resolved: a link in the study is the study's, wherever it leads.
        path = Path(os.path.normpath(Path(os.fsdecode(file)).absolute()))
        name = os.path.relpath(path, self._root)
        if name in self.hashes and not is_written:
            return
        is_inside = any(map(path.is_relative_to, self._homes)) and "__pycache__" not in path.parts
        if not (is_inside or _is_code(name)) or is_installed(path):
            return
        if path.exists() and not path.is_file():  # A folder, or a pipe that hashing would drain.
            return
        self.hashes[name] = _OUTPUT  # First, since hashing the file opens it again.
        if not is_written and (_is_code(name) or not self._is_from_this_call(path)):
            self.hashes[name] = content_hash(path)

    def _is_from_this_call(self, path: Path) -> bool:
        """Return whether a file is so new that a program which this call started wrote it."""
        return path.exists() and self._call_began < path.stat().st_mtime_ns <= time.time_ns()

    def record(self, key: str) -> None:
        """Write a record for each file, so that jobs on several machines need no lock."""
        folder = self._root / RECORDS / key
        for name, content in self.hashes.items():
            entry = folder / f"{digest(name)}.json"
            text = json.dumps([name, content])
            known = entry.read_text() if entry.exists() else None
            # An input keeps its first record, unless the plug-in turns out to write it.
            is_due = (self._root / name).exists() if content == _OUTPUT else not known
            if is_due and known != text:
                folder.mkdir(parents=True, exist_ok=True)
                partial = entry.with_suffix(f".{os.urandom(8).hex()}")
                partial.write_text(text)
                partial.replace(entry)


def edits(root: Path, key: str) -> list[tuple[str, str]]:
    """Return the files on record under `key` that have changed, with their present hashes."""
    entries = sorted((root / RECORDS / key).glob("*.json"))
    recorded = dict(map(_read_record, entries))
    inputs = [name for name, content in recorded.items() if content != _OUTPUT]
    now = {name: content_hash(root / name) for name in inputs}
    return [(name, content) for name, content in now.items() if content != recorded[name]]


def _read_record(entry: Path) -> tuple[str, str]:
    try:
        name, content = json.loads(entry.read_bytes())
    except (ValueError, TypeError):
        raise InputError(
            f"{entry} is damaged, so an edit to a file that this function reads could go unseen. "
            "Restore it, or delete it and run with --forceall"
        ) from None
    return name, content


def _is_code(name: str) -> bool:
    return name.lower().endswith(_CODE)


@cache
def _listen() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    """Pass on an audit event that names a file to the plug-in that is being watched."""
    if not _watching:
        return
    reads = _watching[-1]
    match event:
        case "open":
            file, _, flags = arguments
            reads.see(file, is_written=bool(flags & (os.O_WRONLY | os.O_RDWR)))
        case "os.rename":
            reads.see(arguments[1], is_written=True)
        case "exec":  # A module that comes from cached bytecode is never opened.
            _see_code(reads, getattr(arguments[0], "co_filename", None))
        case "import":  # It names a file only for a compiled module.
            _see_code(reads, arguments[1])
        case "ctypes.dlopen":
            _see_code(reads, arguments[0])
        case "subprocess.Popen":
            for word in arguments[1]:
                _see_code(reads, word)


def _see_code(reads: Reads, file: object) -> None:
    if isinstance(file, str | os.PathLike) and _is_code(str(file)) and os.access(file, os.R_OK):
        reads.see(file)
