"""Files of fits. Each fit job adds one to the store."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from copula_mmd.study.design import columns
from copula_mmd.study.design.jobs import Contents, Span
from copula_mmd.study.files import storage
from copula_mmd.study.run.batch import Columns, failed

TEXTS = ("reason", "selected_family")
_STATUSES = ("ok", "boundary", "failed")


def fields(outputs: Iterable[str]) -> list[pa.Field]:
    """The per-fit columns, with these of the optional ones."""
    wanted = {"status", "reason", *columns.errors(columns.ALWAYS_STORED), *outputs}
    returned = {name for name in wanted if name.startswith(columns.RETURNED)}
    estimated = {name.removesuffix("_hat") for name in wanted - returned if name.endswith("_hat")}
    own = sorted(estimated.difference(columns.ESTIMANDS))
    return [
        pa.field(name, storage.TEXT) if name in ("status", *TEXTS) else storage.random_field(name)
        for name in ("status", *columns.per_fit([*columns.ESTIMANDS, *own]), *sorted(returned))
        if name in wanted
    ]


def blank(outputs: Iterable[str], shape: tuple[int, int]) -> Columns:
    """Empty columns of shape (procedures, replicates)."""
    return {"boundary": np.zeros(shape, bool)} | {
        field.name: np.full(shape, None if field.name in TEXTS else np.nan)
        for field in fields(outputs)[1:]
    }


def to_arrow(fits: Columns, names: Iterable[str]) -> list[pa.Array]:
    return [_status(fits) if x == "status" else storage.column(fits[x].ravel()) for x in names]


def _status(fits: Columns) -> pa.Array:
    codes = np.select(
        [failed(fits), fits["boundary"]],
        [_STATUSES.index("failed"), _STATUSES.index("boundary")],
        default=_STATUSES.index("ok"),
    )
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32).ravel(), list(_STATUSES))


class Writer:
    def __init__(self, file: pq.ParquetWriter, contents: Contents) -> None:
        self._file, self.contents = file, contents

    def write(self, span: Span, fits: Columns) -> None:
        """`fits` are (procedures, replicates)."""
        schema = self._file.schema
        fits = blank(set(schema.names) - fits.keys(), fits["reason"].shape) | fits
        for error, square in _squares(schema.names):  # Which saves a third of the store.
            fits[square] = np.where(fits[square] == fits[error] ** 2, np.nan, fits[square])
        self._file.write_table(pa.table(to_arrow(fits, schema.names), schema=schema), span.rows)
        self.contents.spans.append(span)


def _squares(names: Collection[str]) -> list[tuple[str, str]]:
    """Return each column of errors with that of their squares, which is stored where it differs."""
    end = "_squared_error"
    pairs = ((f"{name.removesuffix(end)}_error", name) for name in names if name.endswith(end))
    return [pair for pair in pairs if pair[0] in names and not pair[0].startswith(columns.RETURNED)]


@contextmanager
def writing(path: Path, key: str, seed: int, code: str, outputs: Iterable[str]) -> Iterator[Writer]:
    origin = {"seed": seed, "fingerprint": key}
    with storage.writing(path, pa.schema(fields(outputs)), origin, has_checksum=True) as file:
        writer = Writer(file, Contents(seed, code, []))
        yield writer
        storage.list_contents(file, writer.contents.as_json())


class Shard:
    def __init__(self, path: Path) -> None:
        self._file = storage.Reader(path, path.stem.partition("-")[2])
        self.contents = Contents.from_json(self._file.contents)
        self._starts = [0, *accumulate(span.rows for span in self.contents.spans)]

    @property
    def outputs(self) -> list[str]:
        return self._file.names[self._file.names.index("reason") :]

    def read(self, number: int, outputs: Collection[str]) -> Columns:
        """The columns of one span that hold any value, each (procedures, replicates)."""
        names = ("status", *(name for name in self.outputs if name in outputs))
        table = self._file.rows(range(*self._starts[number : number + 2]), names)
        found = {"boundary": pc.equal(table["status"].cast(pa.string()), "boundary")}
        for name in names[1:]:
            if table[name].null_count < len(table):
                found[name] = table[name].cast(pa.string()) if name in TEXTS else table[name]
        procedures = len(self.contents.spans[number].procedures)
        fits = {name: x.to_numpy().reshape(procedures, -1) for name, x in found.items()}
        for error, square in _squares(names):
            if error in fits:
                stored = fits.get(square, np.nan)
                fits[square] = np.where(np.isnan(stored), fits[error] ** 2, stored)
        return fits
