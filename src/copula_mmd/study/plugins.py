"""A user's own functions, named "file.py:function" with the path from the study's root."""

import ast
import inspect
import runpy
import sys
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from copula_mmd.errors import InputError, choose
from copula_mmd.study.fingerprint import digest, source_hash

FAILURES = (Exception, SystemExit)
"""What makes a failed row instead of a failed job."""


def reason(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        raise error  # It says nothing of the replicate: the job must run again with more.
    return f"{type(error).__name__}: {error}"[:500]


class Plugin(NamedTuple):
    file: str
    name: str
    source: str
    """A hash of the file and of the study's own modules that it imports."""

    @classmethod
    def find(cls, reference: str, root: Path, arguments: tuple[str, ...]) -> Self:
        """Import the function once, so that a mistake shows before any job starts."""
        file, _, name = reference.strip().replace("\\", "/").rpartition(":")
        if not file.endswith(".py"):
            raise InputError("name a function as path/to/file.py:function")
        path = root / file
        if not path.is_file():
            beside = sorted(other.name for other in path.parent.glob("*.py"))
            hint = f"; its folder has {', '.join(beside[:10])}" if beside else ""
            raise InputError(f"there is no file {file} under the study's root{hint}")
        try:
            plugin = cls(Path(file).as_posix(), name, digest(_sources(path, root, {})))
            functions = _run(path.resolve(), root.resolve(), plugin.source)
        except FAILURES as error:
            raise InputError(f"{file} cannot be imported: {reason(error)}") from None
        plugin = plugin._replace(
            name=name if name in functions else choose(f"function in {file}", name, functions)
        )
        try:
            signature = inspect.signature(functions[plugin.name])
            signature.bind(
                *arguments, **dict.fromkeys({"rng"} & signature.parameters.keys() - set(arguments))
            )
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} must take ({', '.join(arguments)}): {error}") from None
        return plugin

    def load(self, root: Path) -> Callable[..., Any]:
        return _run((root / self.file).resolve(), root.resolve(), self.source)[self.name]

    def is_unchanged(self, root: Path) -> bool:
        return digest(_sources(root / self.file, root, {})) == self.source

    @property
    def label(self) -> str:
        return f"{Path(self.file).stem}.{self.name}"

    def __str__(self) -> str:
        return f"{self.file}:{self.name}"


@lru_cache(maxsize=64)
def _run(path: Path, root: Path, source: str) -> dict[str, Callable[..., Any]]:
    """The file's functions. `source` is here so that an edit misses the cache."""
    sys.path += [str(folder) for folder in (path.parent, root) if str(folder) not in sys.path]
    names = runpy.run_path(str(path), run_name=f"plugin_{path.stem}")
    return {name: value for name, value in names.items() if callable(value)}


def _sources(path: Path, root: Path, found: dict[Path, object]) -> list[object]:
    found[path.resolve()] = code = path.read_bytes()
    for module in _imports(ast.parse(code, path.name)):
        if module == "copula_mmd":
            found[Path(module)] = source_hash("analysis")
        stem = module.replace(".", "/")
        for folder in (path.parent, root):
            for file in (folder / f"{stem}.py", folder / stem / "__init__.py"):
                if file.is_file() and file.resolve() not in found:
                    _sources(file, root, found)
    return list(found.values())


def _imports(tree: ast.AST) -> list[str]:
    """Each dotted name that an import statement may load, with its parents."""
    names = [
        [*(getattr(node, "module", None) or "").split("."), *alias.name.split(".")]
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    ]
    dotted = (".".join(parts[: i + 1]).strip(".") for parts in names for i in range(len(parts)))
    return [name for name in dotted if name]
