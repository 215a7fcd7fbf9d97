"""Writes simulated data sets to Parquet, and reads them back."""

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
    """The data sets of one piece."""

    x: Array
    """(replicates, n, d). NaN where drawing failed."""
    failures: dict[int, str]
    """The reason for each position in `x` where it did."""


def draw(piece: Piece, seed: int, root: Path) -> tuple[DataSets, Array]:
    """The data sets, and which of their rows are outliers."""
    cell, replicates = piece
    columns = np.empty((cell.d, len(replicates), cell.n))  # As Parquet stores them.
    data = DataSets(np.moveaxis(columns, 0, -1), {})
    outliers = np.zeros((len(replicates), cell.n), bool)
    calls = " or ".join(map(str, cell.plugins))
    for i, replicate in enumerate(replicates):
        try:
            with noted(Call(calls, cell.label, replicate)):
                data.x[i], outliers[i] = drawing.draw(cell, seed, replicate, root)
        except FAILURES as error:
            data.x[i], data.failures[i] = np.nan, reason(error)
    return data, outliers


def simulate(job: Simulation, output: Path, root: Path) -> None:
    names = _coordinates(max(piece.cell.d for piece in job.pieces))
    labels = {"cell": storage.TEXT, "replicate": pa.int32(), "outlier": pa.bool_()}
    fields = [*labels.items(), *map(storage.random_field, names), ("failure", storage.TEXT)]
    schema = pa.schema(fields)
    origin = {"seed": job.seed, "fingerprint": job.key}
    with storage.writing(output, schema, origin, is_temporary=True) as writer:
        for piece, _ in job.row_groups():
            (x, failures), outliers = draw(piece, job.seed, root)
            count, n, d = x.shape
            columns = [
                storage.texts([piece.cell.label], repeats=count * n),
                np.asarray(piece.replicates, np.int32).repeat(n),
                outliers.ravel(),
                *(x[..., j].ravel() for j in range(d)),
                *(pa.nulls(count * n, pa.float64()) for _ in names[d:]),
                storage.texts([failures.get(i) for i in range(count)], repeats=n),
            ]
            writer.write_table(pa.table(columns, schema=schema), row_group_size=count * n)
        record_reads(root)


def read(file: storage.Reader, row_group: int, piece: Piece) -> DataSets:
    cell, replicates = piece
    table = file.row_group(row_group, _coordinates(cell.d))
    columns = np.stack([column.to_numpy() for column in table.columns])
    x = np.moveaxis(columns.reshape(cell.d, len(replicates), cell.n), 0, -1)
    failed = np.flatnonzero(np.isnan(x[:, 0, 0])).tolist()
    reasons = file.row_group(row_group, ["failure"])["failure"] if failed else []
    return DataSets(x, {i: reasons[i * cell.n].as_py() for i in failed})


def _coordinates(d: int) -> list[str]:
    return [f"u{j + 1}" for j in range(d)]
