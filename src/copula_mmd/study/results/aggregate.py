"""Writes a scenario's estimates and summaries, a few cells at a time."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from copula_mmd.numerics import Array, blocks
from copula_mmd.study.design import columns
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.procedure import Label
from copula_mmd.study.files import storage
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.plan.store import generation_of
from copula_mmd.study.plugins.plugin import record_reads
from copula_mmd.study.results.gather import BLOCK_FITS, Gathered
from copula_mmd.study.results.own_measure import own_measure
from copula_mmd.study.results.schema import OPTIONAL, common_type, schema_of, with_params
from copula_mmd.study.results.summarise import (
    OF_ERRORS,
    OF_INTERVALS,
    OF_PAIRS,
    Measure,
    Read,
    averaged,
    usable,
)
from copula_mmd.study.run import shards
from copula_mmd.study.run.batch import Columns, failed

ALL_PAIRS_UP_TO = 12
"""With more estimators in a cell, each is compared with the first alone."""


def aggregate(plan: Plan, root: Path) -> None:
    files = Paths(plan.name)
    params = {"data": plan.params.of_data, "estimator": plan.params.of_estimators}
    axes = with_params((*columns.CELL, *columns.ESTIMATOR), **params)
    described = pa.Table.from_pylist(plan.rows(), schema_of(axes, plan.params.types))
    unused = [name for name in OPTIONAL if described[name].null_count == len(described)]
    described = described.drop_columns(unused)
    gathered = Gathered(plan, root)
    estimands = [x for x in plan.estimands if f"{x}_error" in gathered.outputs]
    stored = shards.fields(gathered.outputs)
    per_fit = [("replicate", pa.int32()), *(x.with_name(plan.column(x.name)) for x in stored)]
    schema = pa.schema([*_encoded(described[:0]).schema, *per_fit])
    origin: dict[str, object] = {
        "seed": plan.seed,
        "fingerprint": plan.fingerprint,
        "params": params,
    }
    # Cells that differ only in their margins always have the same random numbers.
    margins = ["margins"] if len({cell.margins for cell in plan.cells}) > 1 else []
    origin["share_draws"] = sorted({*next(iter(plan.cells)).shared, *margins})
    origin["summaries"] = {name: str(function) for name, function in plan.summaries.items()}

    summary: list[pa.Table] = []
    differences = [_table(columns.DIFFERENCES, described[:0], {})]
    failures: dict[str, dict[str, Any]] = {}
    first = 0
    with storage.writing(root / files.estimates, schema, origin) as writer:
        for cells, fits in gathered:
            rows = described.slice(first, len(fits["tau_hat"]))
            first += len(rows)
            _count_failures(rows, fits, failures)
            for part in blocks(len(rows), BLOCK_FITS // plan.replicates):
                some = {name: values[part] for name, values in fits.items()}
                writer.write_table(_estimates(rows[part], some, stored, schema))
            for estimand in estimands:
                against_first, compared = _pairs(plan, cells, fits, estimand)
                summary += _summaries(plan, root, rows, fits, estimand, against_first)
                differences += _differences(rows, fits, estimand, compared)

    record_reads(root)
    storage.write(root / files.differences, _by_estimand(differences, estimands), origin)
    count = sum(own["count"] for own in failures.values())
    titles = {cell.contamination.key: cell.contamination.title for cell in plan.cells}
    notes = {"failed": count, "failures": failures, "generation": generation_of(plan.files[0])}
    notes |= {"names": _given_names(plan), "contaminations": titles}
    storage.write(root / files.summary, _by_estimand(summary, estimands), origin | notes)


def _count_failures(rows: pa.Table, fits: Columns, failures: dict[str, dict[str, Any]]) -> None:
    """Add to each estimator's count, which is kept with its first failed fit."""
    has_failed = failed(fits)
    for row in np.flatnonzero(has_failed.any(axis=1)).tolist():
        replicate = int(has_failed[row].argmax())
        example = {
            "cell": rows["cell"][row].as_py(),
            "replicate": replicate,
            "reason": fits["reason"][row, replicate],
        }
        own = failures.setdefault(rows["estimator"][row].as_py(), {"count": 0, **example})
        own["count"] += int(has_failed[row].sum())


def _given_names(plan: Plan) -> dict[str, str]:
    """The user's name for each estimator that has one. Figures draw it as it is written."""
    labels = (label for procedures in plan.cells.values() for label in procedures)
    return {label: label.name for label in labels if isinstance(label, Label) and label.name}


def combine(summaries: Sequence[Path], output: Path, origin: dict[str, object]) -> None:
    """The summaries of several scenarios, one under the other."""
    types: dict[str, set[pa.DataType]] = {}
    for field in (field for path in summaries for field in pq.read_schema(path)):
        types.setdefault(field.name, set()).add(field.type)
    own = [storage.read_metadata(path)["params"] for path in summaries]
    data = list(dict.fromkeys(name for some in own for name in some["data"]))
    others = dict.fromkeys(name for some in own for name in some["estimator"] if name not in data)
    params = {"data": data, "estimator": list(others)}

    names = [x for x in with_params(columns.SUMMARY, **params) if x in types or x not in OPTIONAL]
    names += [x for x in types if x not in names]  # The scenarios' own measures.
    schema = pa.schema((x.name, common_type(types.get(x.name, {x.type}))) for x in schema_of(names))
    with storage.writing(output, schema, origin | {"params": params}) as writer:
        for path in summaries:
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                table = file.read()
            writer.write_table(_filled(schema, _by_name(table), len(table)))


def _by_name(table: pa.Table) -> dict[str, Any]:
    return dict(zip(table.column_names, table.columns, strict=True))


def _filled(schema: pa.Schema, given: dict[str, Any], length: int) -> pa.Table:
    arrays = [given.get(field.name, pa.nulls(length, field.type)) for field in schema]
    return pa.table(arrays, schema=schema)


def _pairs(plan: Plan, cells: list[Cell], fits: Columns, estimand: str) -> tuple[Array, Array]:
    """Rows that estimate `estimand`, each with its cell's first; and the pairs to compare."""
    against_first, compared = [], []
    numbers = itertools.count()
    # A function has a row for τ, and for what it returned or, had it not failed, might have.
    has_errors = usable(fits[f"{estimand}_error"]) > 0
    is_answered = has_errors | failed(fits).all(axis=1)
    for cell in cells:
        every = [(next(numbers), procedure) for procedure in plan.cells[cell].values()]
        able = [(i, procedure) for i, procedure in every if procedure.has_error(estimand, cell)]
        rows = [i for i, x in able if not x.function or estimand == "tau" or is_answered[i]]
        against_first += [(row, rows[0]) for row in rows]
        versus = rows if len(every) <= ALL_PAIRS_UP_TO else rows[:1]
        compared += [(a, b) for a in rows for b in versus if a != b]
    return np.array(against_first), np.array(compared)


def _by_estimand(tables: list[pa.Table], estimands: list[str]) -> pa.Table:
    table = pa.concat_tables(tables)
    places = pc.index_in(table["estimand"], pa.array(estimands))
    return table.take(pc.sort_indices(places))  # A stable sort.


def _encoded(rows: pa.Table) -> pa.Table:
    arrays = [x.dictionary_encode() if x.type == pa.string() else x for x in rows.columns]
    return pa.table(arrays, names=rows.column_names)


def _estimates(
    rows: pa.Table, fits: Columns, stored: list[pa.Field], schema: pa.Schema
) -> pa.Table:
    estimator, replicate = np.indices(fits["tau_hat"].shape, np.int32).reshape(2, -1)
    arrays = [*_encoded(rows).take(estimator).columns, replicate]
    return pa.table([*arrays, *shards.to_arrow(fits, [x.name for x in stored])], schema=schema)


def _table(
    names: Sequence[str], rows: pa.Table, measures: dict[str, Measure], **plain: object
) -> pa.Table:
    """`rows` with these columns added, and nulls for the names that remain."""
    given = _by_name(rows) | plain
    for name, (value, mcse, _) in measures.items():
        given |= {name: storage.column(value), f"{name}_mcse": storage.column(mcse)}
    # Of an estimator's columns, the differences have only its label.
    last = len(rows.schema) if "method" in names else rows.column_names.index("estimator") + 1
    others = [x for x in names if x not in (*columns.CELL, *columns.ESTIMATOR)]
    return _filled(pa.schema([*list(rows.schema)[:last], *schema_of(others)]), given, len(rows))


def _reader(fits: Columns, estimand: str, rows: Array) -> Read:
    return cache(lambda part: fits[f"{estimand}_{part}"][rows])


def _paired(fits: Columns, estimand: str, pairs: Array) -> dict[str, Measure]:
    first, second = (_reader(fits, estimand, rows) for rows in pairs.T)
    return {name: formula(first, second) for name, formula in OF_PAIRS.items()}


def _measures(
    plan: Plan, root: Path, fits: Columns, estimand: str, rows: Array
) -> dict[str, Measure]:
    """Return each measure of these rows that needs no second estimator."""
    read = _reader(fits, estimand, rows)
    formulas = OF_ERRORS | (OF_INTERVALS if f"{estimand}_covered" in fits else {})
    found = {name: formula(read) for name, formula in formulas.items()}
    found |= {name: own_measure(x, root, read) for name, x in plan.summaries.items()}
    for name in fits:
        is_of_any = name == "seconds" or name.startswith(columns.RETURNED)
        if is_of_any or (estimand == "tau" and name in columns.AVERAGED):
            found[plan.column(name)] = averaged(name, fits[name][rows])
    return found


def _summaries(
    plan: Plan, root: Path, rows: pa.Table, fits: Columns, estimand: str, pairs: Array
) -> Iterator[pa.Table]:
    failures = failed(fits).sum(axis=1)
    for part in blocks(len(pairs), BLOCK_FITS // plan.replicates):
        own, reference = pairs[part].T
        measures = _measures(plan, root, fits, estimand, own) | _paired(fits, estimand, pairs[part])
        yield _table(
            list(dict.fromkeys([*columns.SUMMARY, *columns.with_mcse(*measures)])),
            rows.take(own),
            measures,
            estimand=[estimand] * len(own),
            replicates=[plan.replicates] * len(own),
            failed=failures[own],
            boundary=fits["boundary"][own].sum(axis=1),
            reference=rows["estimator"].take(reference),
        )


def _differences(rows: pa.Table, fits: Columns, estimand: str, pairs: Array) -> Iterator[pa.Table]:
    for part in blocks(len(pairs), BLOCK_FITS // fits["tau_hat"].shape[1]):
        own, versus = pairs[part].T
        compared = _paired(fits, estimand, pairs[part])
        yield _table(
            columns.DIFFERENCES,
            rows.take(own),
            compared,
            versus=rows["estimator"].take(versus),
            estimand=[estimand] * len(own),
            replicates=usable(compared["bias_difference"].terms),
        )
