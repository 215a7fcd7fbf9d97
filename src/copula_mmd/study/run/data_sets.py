"""The job that draws data sets into a Parquet file, and the reader of that file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from copula_mmd.numerics import Array
from copula_mmd.study.design import drawing
from copula_mmd.study.design.jobs import Piece, Simulation
from copula_mmd.study.files import storage
from copula_mmd.study.plugins.crashes import Call, noted
from copula_mmd.study.plugins.plugin import FAILURES, reason, record_reads


class DataSets(NamedTuple):
    """Consecutive replicates of one cell."""

    columns: Array
    """(d, replicates, n), as Parquet and `Samples` hold them. NaN where drawing failed."""
    failures: Array
    """For each replicate, the reason why drawing failed, or None."""


def simulate(job: Simulation, output: Path, root: Path) -> None:
    """Write a job's data sets, with one row group for each batch of a cell's replicates."""
    names = _coordinates(max(piece.cell.d for piece in job.pieces))
    of_rows = {"cell": storage.TEXT, "replicate": pa.int32(), "outlier": pa.bool_()}
    fields = [*(pa.field(*x) for x in of_rows.items()), *map(storage.random_field, names)]
    # A column that cannot be null takes a third less time to write.
    filled = len(of_rows) + min(piece.cell.d for piece in job.pieces)
    fields[:filled] = [field.with_nullable(False) for field in fields[:filled]]
    schema = pa.schema([*fields, ("failure", storage.TEXT)])
    origin = {"seed": job.seed, "fingerprint": job.key}
    with storage.writing(output, schema, origin, is_temporary=True) as writer:
        for piece, _ in job.row_groups():
            (columns, failures), outliers = _draw(piece, job.seed, root)
            rows, n = outliers.size, piece.cell.n
            arrays = [
                storage.texts([piece.cell.label], np.zeros(rows, np.int32)),
                storage.arrow_array(np.asarray(piece.replicates, np.int32).repeat(n)),
                storage.arrow_array(outliers.ravel()),
                *(storage.arrow_array(column.ravel()) for column in columns),
                *(pa.nulls(rows, pa.float64()) for _ in names[len(columns) :]),
                storage.column(failures, repeats=n),
            ]
            writer.write_table(pa.table(arrays, schema=schema), row_group_size=rows)
        record_reads(root)


def _draw(piece: Piece, seed: int, root: Path) -> tuple[DataSets, Array]:
    """Return the data sets, and which of their rows are outliers."""
    cell, replicates = piece
    columns = np.empty((cell.d, len(replicates), cell.n))
    failures = np.full(len(replicates), None)
    outliers = np.zeros((len(replicates), cell.n), bool)
    calls = " or ".join(map(str, cell.plugins))
    for i, replicate in enumerate(replicates):
        try:
            with noted(Call(calls, cell.label, replicate)):
                x, outliers[i] = drawing.draw(cell, seed, replicate, root)
                columns[:, i] = x.T
        except FAILURES as error:
            columns[:, i], failures[i] = np.nan, reason(error)
    return DataSets(columns, failures), outliers


def read(file: storage.Reader, row_group: int, piece: Piece) -> DataSets:
    """Return the data sets of a row group, which holds this piece."""
    cell, replicates = piece
    table = file.row_group(row_group, _coordinates(cell.d))
    # Unlike `to_numpy`, DLPack does not import pandas.
    values = np.concatenate([np.from_dlpack(x) for column in table.columns for x in column.chunks])
    columns = values.reshape(cell.d, len(replicates), cell.n)
    failures = np.full(len(replicates), None)
    if failed := np.flatnonzero(np.isnan(columns[0, :, 0])).tolist():
        reasons = file.row_group(row_group, ["failure"])["failure"]
        failures[failed] = [reasons[i * cell.n].as_py() for i in failed]
    return DataSets(columns, failures)


def _coordinates(d: int) -> list[str]:
    return [f"u{j + 1}" for j in range(d)]
