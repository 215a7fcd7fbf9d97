"""The study's Parquet files: written whole or not at all, and stamped with their origin."""

import fcntl
import hashlib
import json
import mmap
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from copula_mmd.errors import InputError
from copula_mmd.numerics import Array
from copula_mmd.study.files.paths import RUN

FORMAT_VERSION = 2
TEXT = pa.dictionary(pa.int32(), pa.string())
LOCKED = "Another run has locked this folder. Start again when it ends."
_KEY = b"copula_mmd"
_CONTENTS = b"copula_mmd_contents"
_CHECKSUM = b"copula_mmd_sha256:"
"""In a footer, the 64 digits that follow this are the checksum of the rest of the file."""


@cache
def lock(root: Path) -> bool:
    """Lock the study at this absolute path until the process ends. Return False if it is taken.

    Snakemake locks only the files of its own jobs, so two runs could otherwise write at once.
    """
    (root / RUN).mkdir(parents=True, exist_ok=True)
    descriptor = os.open(root / RUN / "lock", os.O_CREAT | os.O_WRONLY, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        pass  # Some cluster file systems have no such locks. Snakemake's own still holds.
    return True


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` once the block ends without an error."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: str | Path, content: bytes) -> None:
    with atomic(path) as partial:
        partial.write_bytes(content)


@contextmanager
def writing(
    path: Path,
    schema: pa.Schema,
    origin: Mapping[str, object],
    *,
    is_temporary: bool = False,
    has_checksum: bool = False,
) -> Iterator[pq.ParquetWriter]:
    """Yield a writer whose file appears at `path` once it is complete.

    `origin` goes into the footer, and holds at least the seed and the fingerprint. A temporary
    file is written for speed, and any other for size. A checksum covers the whole file.
    """
    versions = {name: version(name) for name in ("copula-mmd", "numpy", "scipy", "pyarrow")}
    metadata = {"format_version": FORMAT_VERSION, "versions": versions, **origin}
    schema = schema.with_metadata({_KEY: json.dumps(metadata)})
    random = [field.name for field in schema if (field.metadata or {}).get(b"random")]
    repeating = [name for name in schema.names if name not in random]
    is_for_jobs = is_temporary or has_checksum  # Jobs filter no rows, so need no statistics.
    options = {"use_dictionary": repeating, "write_statistics": [] if is_for_jobs else repeating}
    # Random floats compress by a seventh, and only once their bytes are sorted by significance.
    lasting = {"compression": "zstd", "use_byte_stream_split": random}
    quick = {"compression": {x: "none" if x in random else "snappy" for x in schema.names}}
    chosen = {**options, **(quick if is_temporary else lasting), "write_page_checksum": True}
    for abandoned in path.parent.glob(f".*.{path.name}"):  # By a job that was killed.
        abandoned.unlink(missing_ok=True)
    with atomic(path) as partial:
        with pq.ParquetWriter(partial, schema, **chosen) as writer:
            yield writer
            if has_checksum:
                writer.add_key_value_metadata({b"checksum": _CHECKSUM + 64 * b"0"})
        if has_checksum:
            place, _, checksum = _checksums(partial)
            with partial.open("r+b") as file:
                file.seek(place)
                file.write(checksum)


def is_intact(path: Path) -> bool:
    """Return whether a file that was written with a checksum still has it."""
    _, recorded, actual = _checksums(path)
    return recorded == actual


def _checksums(path: Path) -> tuple[int, bytes, bytes]:
    """Return the place of a file's checksum, the digits there, and the right digits."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        place = content.rfind(_CHECKSUM) + len(_CHECKSUM)
        with memoryview(content) as view:
            checksum = hashlib.sha256(view[:place])
            checksum.update(view[place + 64 :])
        return place, content[place : place + 64], checksum.hexdigest().encode()


def write(path: Path, table: pa.Table, origin: Mapping[str, object]) -> None:
    with writing(path, table.schema, origin) as writer:
        writer.write_table(table.combine_chunks())


def list_contents(writer: pq.ParquetWriter, contents: Mapping[str, object]) -> None:
    """Add to a file's metadata what is known only once it is written."""
    writer.add_key_value_metadata({_CONTENTS: json.dumps(contents)})


def random_field(name: str) -> pa.Field:
    """Return a field of floats that seldom repeat, and so get no dictionary."""
    return pa.field(name, pa.float64(), metadata={"random": "true"})


def arrow_array(values: Array, is_valid: Array | None = None) -> pa.Array:
    """Return a NumPy vector of numbers in Arrow, with nulls where it is not valid.

    `pa.array` would import pandas, which takes nearly as long as all of a job's other imports.
    """

    def buffer(x: Array) -> pa.Buffer:
        return pa.py_buffer(np.packbits(x, bitorder="little") if x.dtype == bool else x.ravel())

    buffers = [None if is_valid is None else buffer(is_valid), buffer(values)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def texts(words: Collection[str], codes: Array) -> pa.Array:
    """Return a column of the words at these positions, with a null for each -1.

    >>> texts(["ok", "failed"], np.array([1, -1, 0])).to_pylist()
    ['failed', None, 'ok']
    """
    encoded = [word.encode() for word in words]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))]
    dictionary = pa.Array.from_buffers(pa.string(), len(encoded), buffers)
    indices = arrow_array(codes.astype(np.int32, copy=False), codes >= 0)
    return pa.DictionaryArray.from_arrays(indices, dictionary)


def column(values: Array, repeats: int = 1) -> pa.Array:
    """Return floats in Arrow, or texts that each stand `repeats` times. NaN and None are null."""
    if values.dtype != object:
        return arrow_array(values, ~np.isnan(values))
    words: dict[str, int] = {}
    codes, is_text = np.full(len(values), -1, np.int32), values.astype(bool)
    codes[is_text] = [words.setdefault(word, len(words)) for word in values[is_text]]
    return texts(words, codes.repeat(repeats))


class Reader:
    """Reads a job's output by row groups, and refuses a file that is damaged or is another's."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        try:
            self._path, self._footer = path, pq.read_metadata(path)
            is_wanted = json.loads(self._footer.metadata[_KEY])["fingerprint"] == fingerprint
        except (OSError, pa.ArrowException, KeyError, TypeError, ValueError):
            is_wanted = False
        if not is_wanted:
            raise InputError(f"{path} is missing, cut short or out of date. Run the study again.")

    @cached_property
    def names(self) -> list[str]:
        return list(self._footer.schema.names)

    @cached_property
    def contents(self) -> dict[str, Any]:
        return dict(json.loads(self._footer.metadata[_CONTENTS]))

    def row_group(self, number: int, columns: list[str] | None = None) -> pa.Table:
        options = {"metadata": self._footer, "page_checksum_verification": True}
        try:
            with pq.ParquetFile(self._path, **options) as file:
                return file.read_row_group(number, columns, use_threads=False)
        except (OSError, pa.ArrowInvalid) as error:
            raise InputError(f"{self._path} is damaged: delete it and run again. {error}") from None


def read_metadata(path: str | Path) -> dict[str, Any]:
    """Return the format version, seed, package versions and fingerprint of a study's file."""
    return dict(json.loads(pq.read_metadata(path).metadata[_KEY]))


def origin_of(path: str | Path) -> dict[str, Any]:
    """Return a file's metadata, or nothing if the file is missing, damaged or not a study's."""
    try:
        return read_metadata(path)
    except (OSError, pa.ArrowException, KeyError, TypeError, ValueError):
        return {}


def is_current(path: str | Path, fingerprint: str) -> bool:
    """Return whether the file exists, is whole, and was made from this specification and code."""
    return origin_of(path).get("fingerprint") == fingerprint
