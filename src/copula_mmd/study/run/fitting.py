"""One fit job: its procedures on the data sets of one file, batch by batch."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.study.design.jobs import Fitting, Part, Piece, Span, batch_size, pack
from copula_mmd.study.design.procedure import Procedure, identity
from copula_mmd.study.files import storage
from copula_mmd.study.plugins.plugin import record_reads
from copula_mmd.study.run import shards, simulate
from copula_mmd.study.run.batch import Batch, Columns
from copula_mmd.study.run.fit import attempt


def fit(job: Fitting, data: Path, output: Path, root: Path) -> None:
    outputs = {name for some in job.work.values() for x in some for name in x.outputs}
    spans: Iterable[tuple[Span, Columns]] = _spans(job, data, outputs, root)
    if job.calls_plugins:  # Only its answers tell which columns a function fills.
        spans = list(spans)
        outputs = {name for _, fits in spans for name in fits}
    with shards.writing(output, job.key, job.data.seed, job.data.code, outputs) as shard:
        for span, fits in spans:
            shard.write(span, fits)
        record_reads(root)


def _spans(
    job: Fitting, data: Path, outputs: Iterable[str], root: Path
) -> Iterator[tuple[Span, Columns]]:
    file = storage.Reader(data, job.data.key)
    for parts in _batches(job):
        pieces, procedures = [part.piece for part in parts], parts[0].procedures
        sets = [simulate.read(file, part.row_group, part.piece) for part in parts]
        fits = fit_all(pieces, sets, procedures, outputs, job.data.seed, root)
        names, first = tuple(map(identity, procedures)), 0
        for cell, replicates in pieces:
            own = slice(first, first + len(replicates))
            yield Span(cell.identity, replicates, names), {x: fits[x][:, own] for x in fits}
            first = own.stop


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
    fits = shards.blank(outputs, (len(procedures), sum(sizes)))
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
                if name not in fits:
                    fits[name] = np.full(fits["reason"].shape, np.nan)
                fits[name][row, drawn[positions]] = values
    return fits


def _batches(job: Fitting) -> Iterator[list[Part]]:
    """Join the row groups that have the same shape and the same procedures."""
    for _, alike in groupby(job.parts(), lambda x: (x.piece.cell.n, x.piece.cell.d, x.procedures)):
        parts = list(alike)
        yield from pack(parts, lambda x: len(x.piece.replicates), batch_size(parts[0].piece.cell))
