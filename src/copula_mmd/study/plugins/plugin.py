"""A user's own functions, named "file.py:function" with the path from the study's root."""

import inspect
import numbers
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from copula_mmd.errors import InputError, choose
from copula_mmd.numerics import Array
from copula_mmd.study.files.fingerprint import api_code, digest
from copula_mmd.study.plugins.crashes import Crash, apart
from copula_mmd.study.plugins.imported import Imported
from copula_mmd.study.plugins.reads import content_hash, edits

FAILURES = (Exception, SystemExit)
"""What makes a failed row instead of a failed job."""


def reason(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        raise error  # It says nothing of the replicate: the job must run again with more.
    return f"{type(error).__name__}: {error}"[:500].encode(errors="backslashreplace").decode()


class _Contents(NamedTuple):
    """What importing a file shows."""

    code: dict[str, str]
    """The hash of each of the user's modules that it loads, the file itself among them."""
    signatures: dict[str, inspect.Signature | None]


_contents: dict[tuple[str, Path], _Contents] = {}
_loaded: dict[tuple["Plugin", Path], Imported] = {}


class Plugin(NamedTuple):
    file: str
    name: str
    extras: tuple[str, ...]
    """The optional arguments that it asks for."""
    modules: tuple[str, ...]
    """The user's files that importing it runs."""
    version: str
    """A hash of those."""
    source: str
    """A hash of the version, and of each edit to the other files that it has used."""

    @classmethod
    def find(
        cls, reference: str, root: Path, arguments: tuple[str, ...], optional: tuple[str, ...] = ()
    ) -> Self:
        """Import the function once, so that a mistake shows before any job starts."""
        file, _, name = reference.strip().replace("\\", "/").rpartition(":")
        if not file.endswith(".py"):
            raise InputError("name a function as path/to/file.py:function")
        path = root / file
        if not path.is_file():
            beside = sorted(other.name for other in path.parent.glob("*.py"))
            hint = f"; its folder has {', '.join(beside[:10])}" if beside else ""
            raise InputError(f"there is no file {file} under the study's root{hint}")
        code, signatures = _contents_of(file, root.resolve())
        name = choose(f"function in {file}", name, signatures)
        try:
            if (signature := signatures[name]) is None:
                raise TypeError("its arguments cannot be told; wrap it in a Python function")
            extras = tuple(key for key in optional if key in signature.parameters)
            signature.bind(*arguments, **dict.fromkeys(extras))
        except TypeError as error:
            raise InputError(f"{name} must take ({', '.join(arguments)}): {error}") from None
        version = digest(name, code)
        source = _source(version, root)
        return cls(Path(file).as_posix(), name, extras, tuple(code), version, source)

    def call(self, root: Path, *arguments: object, **offered: object) -> object:
        """Of the arguments `offered`, the function gets those that it asks for."""
        key = self, root.resolve()
        if key not in _loaded:
            _loaded[key] = Imported(self.file, root.resolve())
        with _loaded[key].entered():
            function = _loaded[key].functions[self.name]
            return function(*arguments, **{name: offered[name] for name in self.extras})

    def is_unchanged(self, root: Path) -> bool:
        version = digest(self.name, _hashes(self.modules, root))
        return _source(version, root) == self.source

    @property
    def label(self) -> str:
        return f"{Path(self.file).stem}.{self.name}"

    def __str__(self) -> str:
        return f"{self.file}:{self.name}"


def record_reads(root: Path) -> None:
    """Put on record the files that plug-ins have used. A job does so before its output appears."""
    for (plugin, own_root), imported in _loaded.items():
        if own_root == root.resolve():
            imported.reads.record(plugin.version)


def reals(value: object, who: str) -> Array:
    """What a plug-in returned, as floats. NumPy alone would drop an imaginary part or a mask."""
    array = np.asarray(value)
    if array.dtype == object:
        is_real = all(isinstance(x, numbers.Real | Decimal) for x in array.flat)
    else:
        is_real = array.dtype.kind in "biuf"
    if not is_real or np.ma.is_masked(value):
        raise TypeError(f"{who} returned {value!r:.80}, not real numbers")
    return array.astype(float)


def _source(version: str, root: Path) -> str:
    return digest(version, edits(root, version), api_code())  # The function may call cm.fit.


def _hashes(files: Iterable[str], root: Path) -> dict[str, str]:
    return {file: content_hash(root / file) for file in sorted(files)}


def _contents_of(file: str, root: Path) -> _Contents:
    known = _contents.get((file, root))
    if known is None or known.code != _hashes(known.code, root):
        try:
            known = _contents[file, root] = apart(lambda: _inspect(file, root))
        except Crash as crash:
            raise InputError(f"{file} cannot be imported: {crash}") from None
    return known


def _inspect(file: str, root: Path) -> _Contents:
    try:
        imported = Imported(file, root)
    except FAILURES as error:
        raise InputError(f"{file} cannot be imported: {reason(error)}") from None
    signatures = {name: _signature(x) for name, x in imported.functions.items()}
    return _Contents(_hashes([Path(file).as_posix(), *imported.reads.code], root), signatures)


def _signature(function: object) -> inspect.Signature | None:
    """Without annotations and the values of defaults, which another process may not know."""
    try:
        parameters = inspect.signature(function).parameters.values()  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    return inspect.Signature(
        [
            inspect.Parameter(x.name, x.kind, default=x.empty if x.default is x.empty else None)
            for x in parameters
        ]
    )
