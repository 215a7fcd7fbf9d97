"""The study's Parquet files: written whole or not at all, and stamped with their origin."""

import hashlib
import json
import mmap
import os
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from importlib.metadata import version
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from copula_mmd.errors import InputError
from copula_mmd.numerics import Array

FORMAT_VERSION = 2
TEXT = pa.dictionary(pa.int32(), pa.string())
_KEY = b"copula_mmd"
_CONTENTS = b"copula_mmd_contents"
_CHECKSUM = b"copula_mmd_sha256:"
"""In a footer, the 64 digits that follow this are the checksum of the rest of the file."""


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """A temporary path that becomes `path` once the block ends without an error."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing(
    path: Path,
    schema: pa.Schema,
    origin: Mapping[str, object],
    *,
    is_temporary: bool = False,
    has_checksum: bool = False,
) -> Iterator[pq.ParquetWriter]:
    """`origin` holds at least the seed and the fingerprint."""
    versions = {name: version(name) for name in ("copula-mmd", "numpy", "scipy", "pyarrow")}
    metadata = {"format_version": FORMAT_VERSION, "versions": versions, **origin}
    schema = schema.with_metadata({_KEY: json.dumps(metadata)})
    random = [field.name for field in schema if (field.metadata or {}).get(b"random")]
    repeating = [name for name in schema.names if name not in random]
    is_for_jobs = is_temporary or has_checksum  # Which filter no rows.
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
    """A column of floats that seldom repeat."""
    return pa.field(name, pa.float64(), metadata={"random": "true"})


def texts(values: Sequence[str | None], *, repeats: int = 1) -> pa.Array:
    """A column in which each value stands `repeats` times in a row."""
    distinct = column(np.array(values, object))
    return distinct.take(np.arange(len(values), dtype=np.int32).repeat(repeats))


def column(values: Array) -> pa.Array:
    """NaN and None become null."""
    if values.dtype == object:
        return pa.array(values, pa.string()).dictionary_encode()
    return pa.array(values, from_pandas=True)


class Reader:
    """Reads a job's output by row groups, and refuses a file that is damaged or is another's."""

    def __init__(self, path: Path, fingerprint: str | None = None) -> None:
        """Without a fingerprint, any will do."""
        try:
            self._path, self._footer = path, pq.read_metadata(path)
            self.fingerprint = str(json.loads(self._footer.metadata[_KEY])["fingerprint"])
            is_wanted = fingerprint in (None, self.fingerprint)
        except (OSError, pa.ArrowException, KeyError, TypeError, ValueError):
            is_wanted = False
        if not is_wanted:
            raise InputError(f"{path} is missing, cut short or out of date. Run the study again.")

    @cached_property
    def names(self) -> list[str]:
        return list(self._footer.schema.names)

    @cached_property
    def _starts(self) -> list[int]:
        groups = map(self._footer.row_group, range(self._footer.num_row_groups))
        return [0, *accumulate(group.num_rows for group in groups)]

    def rows(self, wanted: range, columns: tuple[str, ...]) -> pa.Table:
        first, last = (bisect_right(self._starts, row) - 1 for row in (wanted[0], wanted[-1]))
        groups = [_last_read(self, number, columns) for number in range(first, last + 1)]
        return pa.concat_tables(groups).slice(wanted.start - self._starts[first], len(wanted))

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


@lru_cache(maxsize=1)
def _last_read(file: Reader, number: int, columns: tuple[str, ...]) -> pa.Table:
    return file.row_group(number, list(columns))


def read_metadata(path: str | Path) -> dict[str, Any]:
    """The format version, seed, package versions and fingerprint of a file of the study."""
    return dict(json.loads(pq.read_metadata(path).metadata[_KEY]))


def origin_of(path: str | Path) -> dict[str, Any]:
    """Return a file's metadata, or nothing if the file is missing, damaged or not a study's."""
    try:
        return read_metadata(path)
    except (OSError, pa.ArrowException, KeyError, TypeError, ValueError):
        return {}


def is_current(path: str | Path, fingerprint: str) -> bool:
    """Whether the file exists, is whole, and was made from this specification and code."""
    return origin_of(path).get("fingerprint") == fingerprint
