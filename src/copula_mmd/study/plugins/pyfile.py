"""A user's Python file, imported so that it disturbs neither the study nor another such file."""

import importlib
import inspect
import runpy
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from copula_mmd.families import Family
from copula_mmd.models import Copula
from copula_mmd.study.plugins.reads import Reads, is_installed


class PyFile:
    """A file with its own working directory, import path and helper modules.

    Every call starts in the directory that the import left, which is the root unless it moved.
    """

    def __init__(self, file: str, root: Path) -> None:
        path = root / file
        self.reads = Reads(root, path.parent)
        self._directory = root
        self._path = [*sys.path, str(path.parent), str(root)]
        self._helpers: dict[str, Any] = {}
        importlib.invalidate_caches()
        with self.entered():
            names = runpy.run_path(str(path), run_name=f"plugin_{path.stem}")
            self._directory = Path.cwd()
        self.functions = {name: value for name, value in names.items() if callable(value)}

    @property
    def signatures(self) -> dict[str, inspect.Signature | None]:
        return {name: _signature(function) for name, function in self.functions.items()}

    @property
    def families(self) -> list[str]:
        classes = {name: x for name, x in self.functions.items() if isinstance(x, type)}
        copulas = {name: x for name, x in classes.items() if issubclass(x, Copula)}
        return [name for name, x in copulas.items() if isinstance(getattr(x, "family", 0), Family)]

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Give the block the file's directory, path and modules, and watch what it reads."""
        path, without_bytecode = sys.path, sys.dont_write_bytecode
        # Bytecode is dated to the second, so it can outlive a quick edit.
        sys.path, sys.dont_write_bytecode = self._path, True
        others = sys.modules.copy()
        sys.modules.update(self._helpers)
        count = len(sys.modules)
        try:
            with chdir(self._directory), self.reads.watched():
                yield
        finally:
            if len(sys.modules) != count:
                added = {name: sys.modules[name] for name in sys.modules.keys() - others.keys()}
                self._helpers |= {name: x for name, x in added.items() if _is_helper(x)}
            for name in self._helpers:
                sys.modules.pop(name, None)
                if name in others:
                    sys.modules[name] = others[name]
            self._path = sys.path
            sys.path, sys.dont_write_bytecode = path, without_bytecode


def _is_helper(module: object) -> bool:
    """Return whether a module, or a package with or without __init__.py, is the user's own."""
    spec = getattr(module, "__dict__", {}).get("__spec__")
    if spec is None:
        return False
    places = [spec.origin] if spec.has_location else spec.submodule_search_locations or []
    return any(not is_installed(Path(place)) for place in places)


def _signature(function: Any) -> inspect.Signature | None:
    """Return a signature that can be pickled: without annotations, and with None as any default."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    bare = [x.replace(annotation=x.empty) for x in parameters]
    return inspect.Signature([x if x.default is x.empty else x.replace(default=None) for x in bare])
