"""A user's own functions, named "file.py:function" or "file.R:function" from the study's root."""

import numbers
import re
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from inspect import Signature
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from copula_mmd.errors import InputError, choose
from copula_mmd.numerics import Array
from copula_mmd.study.files.fingerprint import api_code, digest
from copula_mmd.study.plugins.arguments import Binding, Role, Value
from copula_mmd.study.plugins.crashes import Crash, in_child_process
from copula_mmd.study.plugins.pyfile import PyFile
from copula_mmd.study.plugins.reads import content_hash, edits
from copula_mmd.study.plugins.rfile import R_SUFFIXES, RError, RFile, RMissing, python_name

FAILURES = (Exception, SystemExit)
"""The errors that make a failed row instead of a failed job."""


class _Inspection(NamedTuple):
    """What loading a file shows."""

    code: dict[str, str]
    """The hash of each of the user's modules that it loads, the file itself among them."""
    signatures: dict[str, Signature | None]
    families: list[str]


_inspections: dict[tuple[str, Path], _Inspection] = {}
_loaded: dict[tuple[str, str, Path], PyFile | RFile] = {}
"""By a plug-in's version and source, and the root."""


class Plugin(NamedTuple):
    """Names a function and its params. A job gets this, and loads the file at the first call."""

    file: str
    name: str
    is_family: bool
    modules: tuple[str, ...]
    """The user's files that importing it runs."""
    version: str
    """A hash of the function's name and those files."""
    source: str
    """A hash of `version`, and of any edit to the files that its calls have opened (reads.py)."""
    binding: Binding = Binding()
    params: tuple[tuple[str, Value, type], ...] = ()
    """With their types, since Python takes 1, 1.0 and True for equal, and a function may not."""

    @classmethod
    def locate(cls, reference: str, root: Path) -> Self:
        """Return the function or family that is named. Its file is loaded, to show any mistake."""
        typed, _, name = reference.strip().replace("\\", "/").rpartition(":")
        if not typed.endswith((".py", *R_SUFFIXES)):
            raise InputError("name a function as path/to/file.py:function, or file.R:function")
        file, path = Path(typed).as_posix(), root / typed
        if not path.is_file():
            beside = sorted(other.name for other in path.parent.glob(f"*{path.suffix}"))
            hint = f"; its folder has {', '.join(beside[:10])}" if beside else ""
            raise InputError(f"there is no file {typed} under the study's root{hint}")
        code, signatures, families = _inspection(file, root.resolve())
        name = choose(f"function in {typed}", name, signatures)
        version = digest(name, code)
        return cls(file, name, name in families, tuple(code), version, _source(version, root))

    @classmethod
    def find(cls, reference: str, root: Path, role: Role, params: Collection[str] = ()) -> Self:
        """Return a function that takes the arguments of this role, and these params."""
        plugin = cls.locate(reference, root)
        if plugin.is_family:
            raise InputError(f"{plugin.name} is a family, so name it under the key family")
        signature = _inspections[plugin.file, root.resolve()].signatures[plugin.name]
        if plugin.is_r:
            params = [python_name(name) for name in params]
        return plugin._replace(binding=Binding.of(plugin.name, signature, role, params))

    def given(self, params: Mapping[str, Value]) -> Self:
        """Return the function with these params, sorted so that their order changes no seed."""
        return self._replace(params=tuple((key, x, type(x)) for key, x in sorted(params.items())))

    @property
    def values(self) -> dict[str, Value]:
        return {name: value for name, value, _ in self.params}

    def asks(self, argument: str) -> bool:
        return argument in (*self.binding.by_position, *self.binding.by_name)

    @property
    def is_r(self) -> bool:
        return self.file.endswith(R_SUFFIXES)

    @property
    def needs_rng(self) -> bool:
        """Whether a call needs a seed. One in R always does, since R has its own generator."""
        return self.is_r or self.asks("rng")

    def _file(self, root: Path) -> PyFile | RFile:
        key = self.version, self.source, root if root.is_absolute() else root.resolve()
        if key not in _loaded:
            _loaded[key] = (_r_file if self.is_r else PyFile)(self.file, root.resolve())
        return _loaded[key]

    def python(self, root: Path) -> PyFile:
        file = self._file(root)
        assert isinstance(file, PyFile)
        return file

    def call(self, root: Path, **available: object) -> object:
        """Return the function's result. It gets those of the arguments that it takes."""
        positional, named = self.binding.arguments(available)
        file = self._file(root)
        if isinstance(file, RFile):
            return file.call(self.name, positional, named | self.values, available.get("rng"))
        with file.entered():
            return file.functions[self.name](*positional, **named, **self.values)

    def is_unchanged(self, root: Path) -> bool:
        version = digest(self.name, _hashes(self.modules, root))
        return _source(version, root) == self.source

    def place(self, root: Path) -> str:
        """Return the file, and the line of the function's last definition in it."""
        name, text = re.escape(self.name), (root / self.file).read_text(errors="replace")
        definition = re.compile(rf"(?:def|class)\s+{name}\b|{name}\s*(?:=|<-)")
        lines = [i for i, line in enumerate(text.split("\n"), 1) if definition.match(line)]
        return f"{self.file}, line {lines[-1]}" if lines else self.file

    def __str__(self) -> str:
        return f"{self.file}:{self.name}"


def record_reads(root: Path) -> None:
    """Put on record the files that plug-ins have used. A job does so before its output appears."""
    for (version, _, own_root), file in _loaded.items():
        if own_root.resolve() == root.resolve():
            file.reads.record(version)


def reason(error: BaseException) -> str:
    """Return an error as the `reason` of a failed fit."""
    if isinstance(error, MemoryError | RMissing):
        raise error  # It says nothing of the replicate: the job must run again.
    return f"{type(error).__name__}: {error}"[:500].encode(errors="backslashreplace").decode()


def reals(value: object, who: str) -> Array:
    """Return a plug-in's result as floats. NumPy alone would drop an imaginary part or a mask."""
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


def _r_file(file: str, root: Path) -> RFile:
    """Return the process that a file's functions share, until a file that it has read is edited."""
    for known in _loaded.values():
        if isinstance(known, RFile) and (known.file, known.root) == (file, root):
            if known.reads.are_unchanged():
                return known
            known.close()
    return RFile(file, root)


def _source(version: str, root: Path) -> str:
    return digest(version, edits(root, version), api_code())  # The function may call cm.fit.


def _hashes(files: Iterable[str], root: Path) -> dict[str, str]:
    return {file: content_hash(root / file) for file in sorted(files)}


def _inspection(file: str, root: Path) -> _Inspection:
    """Return what a file holds. It is loaded in another process, and again only after an edit."""
    known = _inspections.get((file, root))
    if known is None or known.code != _hashes(known.code, root):
        is_r = file.endswith(R_SUFFIXES)
        try:
            known = (
                _inspect_r(file, root)
                if is_r
                else in_child_process(lambda: _inspect_python(file, root))
            )
        except (RError, Crash) as error:
            verb = "loaded" if is_r else "imported"
            raise InputError(f"{file} cannot be {verb}: {error}") from None
        _inspections[file, root] = known
    return known


def _inspect_python(file: str, root: Path) -> _Inspection:
    try:
        loaded = PyFile(file, root)
    except FAILURES as error:
        raise InputError(f"{file} cannot be imported: {reason(error)}") from None
    code = _hashes([file, *loaded.reads.code], root)
    return _Inspection(code, loaded.signatures, loaded.families)


def _inspect_r(file: str, root: Path) -> _Inspection:
    loaded = RFile(file, root)
    loaded.close()
    return _Inspection(_hashes([file, *loaded.reads.code], root), loaded.signatures, [])
