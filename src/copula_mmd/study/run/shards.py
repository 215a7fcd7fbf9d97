"""Writes and reads the store's files of fits. Each fit job adds one such shard.

A row group holds one `Span`: procedure by procedure, consecutive replicates of one cell.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from copula_mmd.numerics import Array
from copula_mmd.study.design import columns
from copula_mmd.study.design.jobs import Contents, Fitting, Span
from copula_mmd.study.files import storage

Columns = dict[str, Array]
"""Per-fit columns by name. The last axis runs over the data sets."""

TEXTS = ("reason", "selected_family")
_STATUSES = ("ok", "boundary", "failed")


def failed(fits: Columns) -> Array:
    """Return which fits failed. Each of those has a reason."""
    return np.asarray(fits["reason"].astype(bool))


def fields(outputs: Iterable[str]) -> list[pa.Field]:
    """Return the fields of a shard: those that every shard has, and these outputs."""
    wanted = {"status", "reason", *columns.errors(columns.ALWAYS_STORED), *outputs}
    returned = {name for name in wanted if name.startswith(columns.RETURNED)}
    estimated = {name.removesuffix("_hat") for name in wanted - returned if name.endswith("_hat")}
    own = sorted(estimated.difference(columns.ESTIMANDS))
    return [
        pa.field(name, storage.TEXT) if name in ("status", *TEXTS) else storage.random_field(name)
        for name in ("status", *columns.per_fit([*columns.ESTIMANDS, *own]), *sorted(returned))
        if name in wanted
    ]


def empty(name: str, shape: int | tuple[int, ...]) -> Array:
    """Return a per-fit column that holds no value yet."""
    return np.full(shape, False if name == "boundary" else None if name in TEXTS else np.nan)


def blank(outputs: Iterable[str], shape: tuple[int, ...]) -> Columns:
    """Return a shard's columns, empty. In memory, `boundary` stands in for `status`."""
    names = ["boundary", *(field.name for field in fields(outputs)[1:])]
    return {name: empty(name, shape) for name in names}


def to_arrow(fits: Columns, names: Iterable[str]) -> list[pa.Array]:
    """Return these columns in Arrow, row after row."""
    codes = np.where(failed(fits), _STATUSES.index("failed"), fits["boundary"].astype(np.int32))
    status = storage.texts(_STATUSES, codes.ravel())
    return [status if x == "status" else storage.column(fits[x].ravel()) for x in names]


def _squares(names: Collection[str]) -> list[tuple[str, str]]:
    """Return the names of each column of errors and of its squared errors.

    A squared error is stored only where it is not the error's square, as in a mean over pairs.
    """
    end = "_squared_error"
    pairs = ((f"{name.removesuffix(end)}_error", name) for name in names if name.endswith(end))
    return [pair for pair in pairs if pair[0] in names and not pair[0].startswith(columns.RETURNED)]


@contextmanager
def writing(
    path: Path, job: Fitting, outputs: Collection[str]
) -> Iterator[Callable[[Span, Columns], None]]:
    """Yield a function that adds a span's fits, (procedures, replicates), to a job's shard."""
    schema, contents = pa.schema(fields(outputs)), Contents(job.data.seed, job.data.code, [])

    def write(span: Span, fits: Columns) -> None:
        shape = fits["reason"].shape
        fits = {name: empty(name, shape) for name in schema.names[1:] if name not in fits} | fits
        for error, square in _squares(schema.names):  # This saves a third of the store.
            fits[square] = np.where(fits[square] == fits[error] ** 2, np.nan, fits[square])
        file.write_table(pa.table(to_arrow(fits, schema.names), schema=schema), span.rows)
        contents.spans.append(span)

    origin = {"seed": contents.seed, "fingerprint": job.key}
    with storage.writing(path, schema, origin, has_checksum=True) as file:
        yield write
        storage.list_contents(file, contents.as_json())


class Shard:
    """A stored file of fits."""

    def __init__(self, path: Path) -> None:
        self._file = storage.Reader(path, path.stem.partition("-")[2])
        self.contents = Contents.from_json(self._file.contents)

    @property
    def outputs(self) -> list[str]:
        return self._file.names[self._file.names.index("reason") :]

    def read(self, number: int, outputs: Collection[str]) -> Columns:
        """Return the columns of one span that hold any value, each (procedures, replicates)."""
        names = ["status", *(name for name in self.outputs if name in outputs)]
        table = self._file.row_group(number, names)
        status = table["status"].combine_chunks()
        is_boundary = np.array([x == "boundary" for x in status.dictionary.to_pylist()])
        found = {"boundary": is_boundary[status.indices.to_numpy()]}
        for name in names[1:]:
            if table[name].null_count < len(table):
                values = table[name].cast(pa.string()) if name in TEXTS else table[name]
                found[name] = values.to_numpy()
        procedures = len(self.contents.spans[number].procedures)
        fits = {name: values.reshape(procedures, -1) for name, values in found.items()}
        for error, square in _squares(names):
            if error in fits:
                stored = fits.get(square, np.nan)
                fits[square] = np.where(np.isnan(stored), fits[error] ** 2, stored)
        return fits
