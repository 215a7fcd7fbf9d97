"""A user's file, imported so that it disturbs neither the study nor another such file."""

import importlib
import runpy
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from copula_mmd.study.plugins.reads import Reads, is_installed


class Imported:
    """It has its own working directory, import path and helper modules.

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
        self.functions: dict[str, Callable[..., Any]] = {
            name: value for name, value in names.items() if callable(value)
        }

    @contextmanager
    def entered(self) -> Iterator[None]:
        path, spares_bytecode = sys.path, sys.dont_write_bytecode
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
            sys.path, sys.dont_write_bytecode = path, spares_bytecode


def _is_helper(module: object) -> bool:
    """Whether a module, or a package with or without __init__.py, is the user's own."""
    spec = getattr(module, "__dict__", {}).get("__spec__")
    if spec is None:
        return False
    places = [spec.origin] if spec.has_location else spec.submodule_search_locations or []
    return any(not is_installed(Path(place)) for place in places)
