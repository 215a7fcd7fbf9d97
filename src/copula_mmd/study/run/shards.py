"""The output of one fit job: a row group for each piece, procedure by procedure."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from copula_mmd.data.samples import Samples
from copula_mmd.study.design import columns
from copula_mmd.study.design.jobs import Fitting, Piece, batch_size, pack
from copula_mmd.study.design.procedure import Procedure
from copula_mmd.study.files import storage
from copula_mmd.study.plugins.plugin import record_reads
from copula_mmd.study.run import simulate
from copula_mmd.study.run.batch import Batch, Columns
from copula_mmd.study.run.fit import attempt

TEXTS = ("reason", "selected_family")


def fields(outputs: Iterable[str]) -> list[pa.Field]:
    """The per-fit columns, with these of the optional ones."""
    wanted = {"reason", *columns.errors(columns.ALWAYS_STORED), *outputs}
    estimated = {name.removesuffix("_hat") for name in wanted if name.endswith("_hat")}
    own = sorted(estimated.difference(columns.ESTIMANDS))
    return [
        pa.field(name, storage.TEXT) if name in TEXTS else storage.random_field(name)
        for name in columns.per_fit([*columns.ESTIMANDS, *own])
        if name in wanted
    ]


def blank(outputs: Iterable[str], shape: tuple[int, int]) -> Columns:
    """Empty columns of shape (procedures, replicates)."""
    return {"boundary": np.zeros(shape, bool)} | {
        field.name: np.full(shape, None if field.name in TEXTS else np.nan)
        for field in fields(outputs)
    }


def to_arrow(fits: Columns, names: Iterable[str]) -> list[pa.Array]:
    return [storage.column(fits[name].ravel()) for name in names]


def fit_all(
    pieces: Sequence[Piece],
    data: Sequence[simulate.DataSets],
    procedures: Sequence[Procedure],
    outputs: Iterable[str],
    seed: int,
    root: Path,
) -> Columns:
    """Every procedure on every data set of these pieces."""
    sizes = [len(piece.replicates) for piece in pieces]
    fits = blank(outputs, (len(procedures), sum(sizes)))
    for offset, (_, failures) in zip(np.cumsum([0, *sizes]), data, strict=False):
        for i, why in failures.items():
            fits["reason"][:, offset + i] = why
    x = np.concatenate([np.moveaxis(some.x, -1, 0) for some in data], axis=1)
    drawn = np.flatnonzero(~np.isnan(x[0, :, 0]))
    if not len(drawn):
        return fits
    x = np.moveaxis(x if len(drawn) == sum(sizes) else x[:, drawn], 0, -1)
    batch = Batch(
        Samples.ranked(x),
        x,
        [piece.cell for piece in pieces],
        np.arange(len(pieces)).repeat(sizes)[drawn],
        np.concatenate([piece.replicates for piece in pieces])[drawn],
        seed,
        root,
    )
    for row, procedure in enumerate(procedures):
        for positions, found in attempt(batch, procedure):
            for name, values in found.items():
                fits[name][row, drawn[positions]] = values
    return fits


def write(job: Fitting, data: Path, output: Path, root: Path) -> None:
    outputs = {name for some in job.work.values() for x in some for name in x.possible_outputs}
    schema = pa.schema([("boundary", pa.bool_()), *fields(outputs)])
    seed, file = job.data.seed, storage.Reader(data, job.data.key)
    filled: set[str] = set()
    with storage.writing(output, schema, {"seed": seed, "fingerprint": job.key}) as writer:
        for numbers, pieces in _batches(job):
            sets = [simulate.read(file, i, piece) for i, piece in zip(numbers, pieces, strict=True)]
            fits = fit_all(pieces, sets, job.work[pieces[0].cell], outputs, seed, root)
            filled.update(x for x in outputs if x not in TEXTS and not np.isnan(fits[x]).all())
            ends = np.cumsum([0, *(len(piece.replicates) for piece in pieces)])
            for start, stop in pairwise(ends):
                part = slice(start, stop)
                arrays = to_arrow({name: x[:, part] for name, x in fits.items()}, schema.names)
                writer.write_table(pa.table(arrays, schema=schema), len(arrays[0]))
        storage.list_contents(writer, {"filled": sorted(filled)})
        record_reads(root)


def read(file: storage.Reader, row_group: int, procedures: int) -> Columns:
    """The columns that hold any value, each (procedures, replicates)."""
    table = file.row_group(row_group)
    return {
        name: (x.cast(pa.string()) if name in TEXTS else x).to_numpy().reshape(procedures, -1)
        for name, x in zip(table.column_names, table.columns, strict=True)
        if x.null_count < len(x)
    }


def _batches(job: Fitting) -> Iterator[tuple[tuple[int, ...], tuple[Piece, ...]]]:
    """Join the row groups that have the same shape and the same procedures."""

    def kind(group: tuple[int, Piece]) -> object:
        cell = group[1].cell
        return cell.n, cell.d, job.work[cell]

    for _, alike in groupby(job.row_groups(), kind):
        groups = list(alike)
        limit = batch_size(groups[0][1].cell)
        for run in pack(groups, lambda group: len(group[1].replicates), limit):
            numbers, pieces = zip(*run, strict=True)
            yield numbers, pieces
