"""What shortens a job's process. A run starts dozens, and most work for less than a second."""

import gc
import sys

import pyarrow as pa


def settle_imports() -> None:
    """Hide the imports' objects from the garbage collector, which would search them each time."""
    gc.freeze()


def keep_arrow_from_pandas() -> None:
    """Arrow imports pandas to ask if an array is a Series, unless its first try has failed.

    It then takes no object for one of pandas, so this is not for a process that runs users' code.
    """
    finder = _NoPandas()
    sys.meta_path.insert(0, finder)
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(finder)


class _NoPandas:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)
