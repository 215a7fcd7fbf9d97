"""A user's own functions, named "file.py:function" or "file.R:function" from the study's root."""

import inspect
import numbers
import re
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from copula_mmd.errors import InputError, choose
from copula_mmd.families import Family
from copula_mmd.models import Copula
from copula_mmd.numerics import Array
from copula_mmd.study.files.fingerprint import api_code, digest
from copula_mmd.study.plugins.arguments import Binding, Param, Role, Value
from copula_mmd.study.plugins.crashes import Crash, apart
from copula_mmd.study.plugins.pyfile import Imported
from copula_mmd.study.plugins.reads import content_hash, edits
from copula_mmd.study.plugins.rfile import R_SUFFIXES, RError, RFile, RMissing, python_name

FAILURES = (Exception, SystemExit)
"""What makes a failed row instead of a failed job."""


def reason(error: BaseException) -> str:
    if isinstance(error, MemoryError | RMissing):
        raise error  # It says nothing of the replicate: the job must run again.
    return f"{type(error).__name__}: {error}"[:500].encode(errors="backslashreplace").decode()


class _Contents(NamedTuple):
    """What importing a file shows."""

    code: dict[str, str]
    """The hash of each of the user's modules that it loads, the file itself among them."""
    signatures: dict[str, inspect.Signature | None]
    families: list[str]


_contents: dict[tuple[str, Path], _Contents] = {}
_loaded: dict[tuple[str, str, Path], Imported | RFile] = {}
"""By a plug-in's version and source, and the root."""


class Plugin(NamedTuple):
    file: str
    name: str
    modules: tuple[str, ...]
    """The user's files that importing it runs."""
    version: str
    """A hash of those."""
    source: str
    """A hash of the version, and of each edit to the other files that it has used."""
    binding: Binding = Binding()
    params: tuple[Param, ...] = ()

    @classmethod
    def find(cls, reference: str, root: Path, role: Role, params: Collection[str] = ()) -> Self:
        """Import the function once, so that a mistake shows before any job starts."""
        plugin, contents = cls._located(reference, root)
        if plugin.name in contents.families:
            raise InputError(f"{plugin.name} is a family, so name it under the key family")
        signature = contents.signatures[plugin.name]
        if plugin.is_r:
            params = [python_name(name) for name in params]
        return plugin._replace(binding=Binding.of(plugin.name, signature, role, params))

    @classmethod
    def find_family(cls, reference: str, root: Path) -> Self:
        plugin, contents = cls._located(reference, root)
        if plugin.name not in contents.families:
            raise InputError(
                f"{plugin.name} is not a class from cm.define_family. "
                "A function that draws the rows goes under the key function"
            )
        return plugin

    @classmethod
    def is_family(cls, reference: str, root: Path) -> bool:
        plugin, contents = cls._located(reference, root)
        return plugin.name in contents.families

    @classmethod
    def _located(cls, reference: str, root: Path) -> tuple[Self, _Contents]:
        file, _, name = reference.strip().replace("\\", "/").rpartition(":")
        if not file.endswith((".py", *R_SUFFIXES)):
            raise InputError("name a function as path/to/file.py:function, or file.R:function")
        path = root / file
        if not path.is_file():
            beside = sorted(other.name for other in path.parent.glob(f"*{path.suffix}"))
            hint = f"; its folder has {', '.join(beside[:10])}" if beside else ""
            raise InputError(f"there is no file {file} under the study's root{hint}")
        contents = _contents_of(file, root.resolve())
        name = choose(f"function in {file}", name, contents.signatures)
        version = digest(name, contents.code)
        modules, source = tuple(contents.code), _source(version, root)
        return cls(Path(file).as_posix(), name, modules, version, source), contents

    def given(self, params: Mapping[str, Value]) -> Self:
        """In the order of their names, so that the order in the file changes no seed."""
        return self._replace(params=tuple(Param.of(name, params[name]) for name in sorted(params)))

    @property
    def values(self) -> dict[str, Value]:
        return {param.name: param.value for param in self.params}

    def asks(self, argument: str) -> bool:
        return argument in (*self.binding.by_position, *self.binding.by_name)

    @property
    def is_r(self) -> bool:
        return self.file.endswith(R_SUFFIXES)

    @property
    def needs_rng(self) -> bool:
        """A function in R draws from R's own generator, so each call is seeded unasked."""
        return self.is_r or self.asks("rng")

    def _opened(self, root: Path) -> Imported | RFile:
        key = self.version, self.source, root if root.is_absolute() else root.resolve()
        if key not in _loaded:
            _loaded[key] = (_r_file if self.is_r else Imported)(self.file, root.resolve())
        return _loaded[key]

    def imported(self, root: Path) -> Imported:
        imported = self._opened(root)
        assert isinstance(imported, Imported)
        return imported

    def load(self, root: Path) -> object:
        return self.imported(root).functions[self.name]

    def call(self, root: Path, **offered: object) -> object:
        """Of the arguments `offered`, the function gets those that it takes."""
        positional, named = self.binding.arguments(offered)
        file = self._opened(root)
        if isinstance(file, RFile):
            return file.call(self.name, positional, named | self.values, offered.get("rng"))
        with file.entered():
            return file.functions[self.name](*positional, **named, **self.values)

    def is_unchanged(self, root: Path) -> bool:
        version = digest(self.name, _hashes(self.modules, root))
        return _source(version, root) == self.source

    def place(self, root: Path) -> str:
        """Return the function's file, with the line that defines it if that can be found."""
        definition = re.compile(
            rf"(def|class)\s+{re.escape(self.name)}\b|{re.escape(self.name)}\s*(=|<-)"
        )
        lines = (root / self.file).read_text(errors="replace").splitlines()
        found = [number for number, line in enumerate(lines, 1) if definition.match(line)]
        return f"{self.file}, line {found[-1]}" if found else self.file

    @property
    def label(self) -> str:
        return f"{Path(self.file).stem}.{self.name}"

    def __str__(self) -> str:
        return f"{self.file}:{self.name}"


def _r_file(file: str, root: Path) -> RFile:
    """The functions of one file share a process, as long as nothing that it has read is edited."""
    for known in _loaded.values():
        if isinstance(known, RFile) and (known.file, known.root) == (file, root):
            if known.reads.are_unchanged():
                return known
            known.close()
    return RFile(file, root)


def record_reads(root: Path) -> None:
    """Put on record the files that plug-ins have used. A job does so before its output appears."""
    for (version, _, own_root), imported in _loaded.items():
        if own_root.resolve() == root.resolve():
            imported.reads.record(version)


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


def finite_rows(value: object, shape: tuple[int, ...], who: str) -> Array:
    rows = reals(value, who)
    if rows.shape != shape:
        raise ValueError(f"{who} returned shape {rows.shape}, not {shape}")
    if not np.isfinite(rows).all():
        raise ValueError(f"{who} returned a value that is not finite")
    return rows


def _source(version: str, root: Path) -> str:
    return digest(version, edits(root, version), api_code())  # The function may call cm.fit.


def _hashes(files: Iterable[str], root: Path) -> dict[str, str]:
    return {file: content_hash(root / file) for file in sorted(files)}


def _contents_of(file: str, root: Path) -> _Contents:
    known = _contents.get((file, root))
    if known is None or known.code != _hashes(known.code, root):
        try:
            known = _contents[file, root] = (
                _inspect_r(file, root)
                if file.endswith(R_SUFFIXES)
                else apart(lambda: _inspect(file, root))
            )
        except Crash as crash:
            raise InputError(f"{file} cannot be imported: {crash}") from None
    return known


def _inspect(file: str, root: Path) -> _Contents:
    try:
        imported = Imported(file, root)
    except FAILURES as error:
        raise InputError(f"{file} cannot be imported: {reason(error)}") from None
    signatures = {name: _signature(x) for name, x in imported.functions.items()}
    families = [name for name, x in imported.functions.items() if _is_family(x)]
    code = _hashes([Path(file).as_posix(), *imported.reads.code], root)
    return _Contents(code, signatures, families)


def _inspect_r(file: str, root: Path) -> _Contents:
    try:
        loaded = RFile(file, root)
    except RError as error:
        raise InputError(f"{file} cannot be loaded: {error}") from None
    loaded.close()
    code = _hashes([Path(file).as_posix(), *loaded.reads.code], root)
    return _Contents(code, loaded.signatures, [])


def _is_family(value: object) -> bool:
    is_a_copula = isinstance(value, type) and issubclass(value, Copula)
    return is_a_copula and isinstance(getattr(value, "family", None), Family)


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
