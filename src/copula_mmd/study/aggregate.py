"""Gathers a scenario's shards, one cell at a time, into its estimates and summaries."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from copula_mmd.numerics import Array, blocks
from copula_mmd.study import columns, shards, storage
from copula_mmd.study.batch import Columns
from copula_mmd.study.cells import Cell
from copula_mmd.study.layout import Layout
from copula_mmd.study.plan import Plan
from copula_mmd.study.summarise import Estimate, paired, performance

ALL_PAIRS_UP_TO = 12
"""With more estimators in a cell, each is compared with the first alone."""
_BLOCK_FITS = 2**18
_STATUSES = pa.array(["ok", "boundary", "failed"])
_TYPES = {
    **dict.fromkeys((*columns.CELL, *columns.ESTIMATOR), pa.string()),
    **dict.fromkeys(("estimand", "reference", "versus"), pa.string()),
    **dict.fromkeys(("rotation", "n", "d", "fitted_rotation", "resamples"), pa.int64()),
    **dict.fromkeys(("levels", "replicates", "failed", "boundary"), pa.int64()),
    **dict.fromkeys(("tau", "theta", "df", "epsilon", "fitted_df"), pa.float64()),
    **dict.fromkeys(("gamma", "alpha", "level"), pa.float64()),
}


def _schema(names: Sequence[str]) -> pa.Schema:
    return pa.schema((name, _TYPES.get(name, pa.float64())) for name in names)


def aggregate(plan: Plan, root: Path) -> None:
    files = Layout(plan.name)
    described = pa.Table.from_pylist(plan.rows(), _schema((*columns.CELL, *columns.ESTIMATOR)))
    per_fit = [("replicate", pa.int32()), ("status", storage.TEXT), *shards.fields(plan.outputs)]
    schema = pa.schema([*_encoded(described[:0]).schema, *per_fit])
    origin = {"seed": plan.seed, "fingerprint": plan.fingerprint}

    summary, differences = [], []
    reasons: Counter[str] = Counter()
    first = 0
    with storage.writing(root / files.estimates, schema, origin) as writer:
        for cell, fits in _cells(plan, root):
            failed = np.isnan(fits["tau_hat"])
            reasons.update(fits["reason"][failed])
            rows = described[first : (first := first + len(failed))]
            for part in blocks(len(rows), _BLOCK_FITS // plan.replicates):
                some = {name: values[part] for name, values in fits.items()}
                writer.write_table(_estimates(rows[part], some, schema))
            on_theta = [x.fits_truth(cell.family, cell.rotation) for x in plan.grid[cell].values()]
            summary.append(_summary(rows, fits, np.flatnonzero(on_theta)))
            differences.append(_differences(rows, fits, np.flatnonzero(on_theta)))

    storage.write(root / files.differences, pa.concat_tables(differences), origin)
    failures = {"failed": reasons.total(), "reasons": reasons.most_common(3)}
    storage.write(root / files.summary, pa.concat_tables(summary), origin | failures)


def combine(summaries: Sequence[Path], output: Path, origin: dict[str, object]) -> None:
    """The summaries of several scenarios, one under the other."""
    with storage.writing(output, _schema(columns.SUMMARY), origin) as writer:
        for path in summaries:
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                writer.write_table(file.read())


def _cells(plan: Plan, root: Path) -> Iterator[tuple[Cell, Columns]]:
    """Each cell's fits, (estimators, replicates), in the same order however jobs were cut."""
    sources: dict[Cell, dict[str, list[tuple[int, range]]]] = defaultdict(lambda: defaultdict(list))
    for key, job in plan.fittings.items():
        for number, (_, piece) in enumerate(job.row_groups()):
            sources[piece.cell][key].append((number, piece.replicates))

    for cell, labelled in plan.grid.items():
        fits = shards.blank(plan.outputs, (len(labelled), plan.replicates))
        for key, groups in sources[cell].items():
            index = {x: i for i, x in enumerate(plan.fittings[key].work[cell])}
            pairs = [(row, index[x]) for row, x in enumerate(labelled.values()) if x in index]
            here, there = np.transpose(pairs)
            with storage.reading(root / Layout(plan.name).shard(key), key) as file:
                for number, replicates in groups:
                    table = file.read_row_group(number, use_threads=False)
                    for name, values in zip(table.column_names, table.columns, strict=True):
                        if values.null_count < len(values):
                            plain = values.cast(pa.string()) if name in shards.TEXTS else values
                            block = plain.to_numpy().reshape(len(index), len(replicates))
                            fits[name][here, replicates.start : replicates.stop] = block[there]
        yield cell, fits


def _encoded(rows: pa.Table) -> pa.Table:
    arrays = [x.dictionary_encode() if x.type == pa.string() else x for x in rows.columns]
    return pa.table(arrays, names=rows.column_names)


def _estimates(rows: pa.Table, fits: Columns, schema: pa.Schema) -> pa.Table:
    estimator, replicate = np.indices(fits["tau_hat"].shape, np.int32).reshape(2, -1)
    codes = np.where(np.isnan(fits["tau_hat"]), 2, fits["boundary"]).astype(np.int32).ravel()
    arrays = [*_encoded(rows).take(estimator).columns, replicate]
    arrays.append(pa.DictionaryArray.from_arrays(codes, _STATUSES))
    return pa.table([*arrays, *shards.to_arrow(fits, schema.names[len(arrays) :])], schema=schema)


def _table(
    names: Sequence[str], rows: pa.Table, measures: dict[str, Estimate], **plain: object
) -> pa.Table:
    """`rows` with these columns added, and nulls for the names that remain."""
    given = dict(zip(rows.column_names, rows.columns, strict=True))
    for name, (value, mcse) in measures.items():
        given |= {name: storage.column(value), f"{name}_mcse": storage.column(mcse)}
    given |= {name: np.broadcast_to(x, len(rows)) for name, x in plain.items()}  # type: ignore
    schema = _schema(names)
    arrays = [given.get(field.name, pa.nulls(len(rows), field.type)) for field in schema]
    return pa.table(arrays, schema=schema)


def _estimands(count: int, on_theta: Array) -> list[tuple[str, Array]]:
    return [("tau", np.arange(count)), *([("theta", on_theta)] if len(on_theta) else [])]


def _summary(rows: pa.Table, fits: Columns, on_theta: Array) -> pa.Table:
    tables = []
    replicates = fits["tau_hat"].shape[1]
    for estimand, chosen in _estimands(len(rows), on_theta):
        for part in blocks(len(chosen), _BLOCK_FITS // replicates):
            at = chosen[part]
            some = {name: x[at] for name, x in fits.items() if name not in shards.TEXTS}
            _, compared = paired(fits, estimand, at, chosen[:1])
            table = _table(
                columns.SUMMARY,
                rows.take(at),
                performance(some, estimand) | compared,
                estimand=estimand,
                replicates=replicates,
                failed=np.isnan(some["tau_hat"]).sum(axis=1),
                boundary=some["boundary"].sum(axis=1),
                reference=rows["estimator"][chosen[0]].as_py(),
            )
            tables.append(table)
    return pa.concat_tables(tables)


def _differences(rows: pa.Table, fits: Columns, on_theta: Array) -> pa.Table:
    tables = [_schema(columns.DIFFERENCES).empty_table()]
    labels = np.array(rows["estimator"].to_pylist())
    for estimand, chosen in _estimands(len(rows), on_theta):
        against = chosen if len(rows) <= ALL_PAIRS_UP_TO else chosen[:1]
        pairs = np.array([(a, b) for a in chosen for b in against if a != b])
        for part in blocks(len(pairs), _BLOCK_FITS // fits["tau_hat"].shape[1]):
            first, second = pairs[part].T
            count, compared = paired(fits, estimand, first, second)
            more = {"versus": labels[second], "estimand": estimand, "replicates": count}
            tables.append(_table(columns.DIFFERENCES, rows.take(first), compared, **more))
    return pa.concat_tables(tables)
