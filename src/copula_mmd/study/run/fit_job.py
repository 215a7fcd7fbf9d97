"""The job that fits procedures to the data sets of one file, and adds a file to the store."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.study.design.jobs import Fitting, Part, Span, batch_size, pack
from copula_mmd.study.design.procedure import Procedure, identity
from copula_mmd.study.files import storage
from copula_mmd.study.plugins.plugin import record_reads
from copula_mmd.study.run import data_sets, shards
from copula_mmd.study.run.batch import Batch
from copula_mmd.study.run.evaluate import attempt
from copula_mmd.study.run.shards import Columns


def fit(job: Fitting, data: Path, output: Path, root: Path) -> None:
    """Fit the job's procedures to the data sets in `data`, and write the fits to `output`."""
    outputs = {name for some in job.work.values() for x in some for name in x.outputs}
    spans: Iterable[tuple[Span, Columns]] = _fitted_spans(job, data, root)
    if job.calls_plugins:  # Only its answers tell which columns a function fills.
        spans = list(spans)
        outputs.update(name for _, fits in spans for name in fits)
    with shards.writing(output, job, outputs) as write:
        for span, fits in spans:
            write(span, fits)
        record_reads(root)


def _fitted_spans(job: Fitting, data: Path, root: Path) -> Iterator[tuple[Span, Columns]]:
    """Yield the fits of each row group of the data."""
    file = storage.Reader(data, job.data.key)
    warmed_up: set[Procedure] = set()
    for parts in _batches(job):
        fits = _fit_batch(file, parts, job.data.seed, root, warmed_up)
        names, first = tuple(map(identity, parts[0].procedures)), 0
        for cell, replicates in (part.piece for part in parts):
            own = slice(first, first + len(replicates))
            yield Span(cell.identity, replicates, names), {x: fits[x][:, own] for x in fits}
            first = own.stop


def _batches(job: Fitting) -> Iterator[list[Part]]:
    """Yield runs of row groups that have the same shape and the same procedures."""
    for _, alike in groupby(job.parts(), lambda x: (x.piece.cell.n, x.piece.cell.d, x.procedures)):
        parts = list(alike)
        yield from pack(parts, lambda x: len(x.piece.replicates), batch_size(parts[0].piece.cell))


def _fit_batch(
    file: storage.Reader, parts: list[Part], seed: int, root: Path, warmed_up: set[Procedure]
) -> Columns:
    """Return the fits to these row groups, as columns of shape (procedures, data sets)."""
    pieces, procedures = [part.piece for part in parts], parts[0].procedures
    data = [data_sets.read(file, part.row_group, part.piece) for part in parts]
    failures = np.concatenate([some.failures for some in data])
    shape = len(procedures), len(failures)
    fits = shards.blank([], shape)
    fits["reason"][:] = failures
    drawn = np.flatnonzero(~failures.astype(bool))
    if not len(drawn):
        return fits

    columns = np.concatenate([some.columns for some in data], axis=1)
    x = np.moveaxis(columns if len(drawn) == len(failures) else columns[:, drawn], 0, -1)
    batch = Batch(
        samples=Samples.ranked(x),
        x=x,
        cells=[piece.cell for piece in pieces],
        cell_of=np.arange(len(pieces)).repeat([len(piece.replicates) for piece in pieces])[drawn],
        replicates=np.concatenate([piece.replicates for piece in pieces])[drawn],
        seed=seed,
        root=root,
        warmed_up=warmed_up,
    )
    for row, procedure in enumerate(procedures):
        for name, values in attempt(batch, procedure).items():
            if name not in fits:
                fits[name] = shards.empty(name, shape)
            fits[name][row, drawn] = values
    return fits
