"""The study's Parquet files: written whole or not at all, and stamped with their origin."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version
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
    path: Path, schema: pa.Schema, origin: Mapping[str, object]
) -> Iterator[pq.ParquetWriter]:
    """`origin` holds at least the seed and the fingerprint."""
    versions = {name: version(name) for name in ("copula-mmd", "numpy", "scipy", "pyarrow")}
    metadata = {"format_version": FORMAT_VERSION, "versions": versions, **origin}
    schema = schema.with_metadata({_KEY: json.dumps(metadata)})
    # Random floats neither repeat nor compress, and trying costs most of the time.
    repeating = [field.name for field in schema if not (field.metadata or {}).get(b"random")]
    options = {
        "use_dictionary": repeating,
        "write_statistics": repeating,
        "compression": {x: "snappy" if x in repeating else "none" for x in schema.names},
        "write_page_checksum": True,
    }
    for abandoned in path.parent.glob(f".*.{path.name}"):  # By a job that was killed.
        abandoned.unlink(missing_ok=True)
    with atomic(path) as partial, pq.ParquetWriter(partial, schema, **options) as writer:
        yield writer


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

    def __init__(self, path: Path, fingerprint: str) -> None:
        if not is_current(path, fingerprint):
            raise InputError(f"{path} is missing, cut short or out of date. Run the study again.")
        self._path, self._footer = path, pq.read_metadata(path)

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
    """The format version, seed, package versions and fingerprint of a file of the study."""
    return dict(json.loads(pq.read_metadata(path).metadata[_KEY]))


def is_current(path: str | Path, fingerprint: str) -> bool:
    """Whether the file exists, is whole, and was made from this specification and code."""
    try:
        return bool(read_metadata(path)["fingerprint"] == fingerprint)
    except (OSError, pa.ArrowException, KeyError, TypeError):
        return False
