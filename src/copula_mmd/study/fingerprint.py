"""Hashes of specifications and of source code. They name the files that they determine."""

import hashlib
from collections.abc import Collection
from pathlib import Path

import numpy as np
import scipy

PACKAGE = Path(__file__).parents[1]

_PRESENTATION = ("api", "display", "cli", "study/figures", "study/findings", "study/publish")
_SUMMARIES = ("study/aggregate", "study/summarise")
# What these decide is in the specification, which is hashed itself.
_PLANNING = (
    "study/axes.py",
    "study/costs.py",
    "study/expansion.py",
    "study/failures.py",
    "study/fields.py",
    "study/folder.py",
    "study/grid.py",
    "study/launch.py",
    "study/load.py",
    "study/plan.py",
    "study/products.py",
    "study/reader.py",
    "study/receipts.py",
    "study/replay.py",
    "study/resolve.py",
    "study/resources.py",
    "study/scenario.py",
    "text.py",
)


def digest(*parts: object) -> str:
    """Sixteen hexadecimal digits for values whose repr says everything about them."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()


def source_hash(*prefixes: str, without: Collection[str] = ()) -> str:
    """A hash of the package's modules whose paths begin with one of these prefixes."""
    modules = sorted((path.relative_to(PACKAGE).as_posix(), path) for path in PACKAGE.rglob("*.py"))
    return digest(
        *(
            (name, hashlib.blake2b(path.read_bytes()).digest())
            for name, path in modules
            if name.startswith(prefixes) and not name.startswith(tuple(without))
        )
    )


def fitting_code() -> str:
    """All that can change a fit. A new module counts until it is listed as harmless."""
    harmless = ("__init__", "template", *_PRESENTATION, *_SUMMARIES, *_PLANNING)
    return digest(source_hash("", without=harmless), np.__version__, scipy.__version__)


def summary_code() -> str:
    return source_hash(*_SUMMARIES)
