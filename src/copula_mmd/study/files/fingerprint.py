"""Hashes of specifications and of source code. They name the files that they determine."""

import hashlib
from collections.abc import Collection
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import scipy

PACKAGE = Path(__file__).parents[2]

_ANSWERS = ("api/", "fits/", "joint/", "vine/")
_NO_MATHEMATICS = ("__init__", "template/", "display/", "reader/", "cli/", "study/", *_ANSWERS)
_FITTING = ("study/files/", "study/plugins/", "study/design/", "study/run/")
"""spec/ and plan/ are left out: what they decide is in a job's specification, which is hashed."""


def digest(*parts: object) -> str:
    """Return sixteen hexadecimal digits for values whose repr says everything about them."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()


def source_hash(*prefixes: str, without: Collection[str] = ()) -> str:
    """Return a hash of the package's modules whose paths begin with one of these prefixes."""
    return digest(
        *(
            (name, content)
            for name, content in _modules()
            if name.startswith(prefixes) and not name.startswith(tuple(without))
        )
    )


@cache
def _modules() -> list[tuple[str, bytes]]:
    """Return each source file's path and hash. Cached, as a process keeps the code it loaded."""
    return sorted(
        (path.relative_to(PACKAGE).as_posix(), hashlib.blake2b(path.read_bytes()).digest())
        for path in PACKAGE.rglob("*")
        if path.suffix in (".py", ".R")
    )


def fitting_code() -> str:
    """Return a hash of all that can change a fit. A new folder counts until it is listed above."""
    library = source_hash("", without=_NO_MATHEMATICS)
    return digest(library, source_hash(*_FITTING), np.__version__, scipy.__version__)


def api_code() -> str:
    """Return a hash of the further code that decides a fit which is made through `cm.fit`."""
    return digest(source_hash(*_ANSWERS), version("pyvinecopulib"))


def summary_code() -> str:
    return source_hash("study/results/")


def report_code() -> str:
    return source_hash("study/report/", "study/spec/", "display/")
