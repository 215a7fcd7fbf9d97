"""Writes a scenario's estimates and summaries, a few cells at a time."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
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
from copula_mmd.study.plugins.plugin import Plugin, record_reads
from copula_mmd.study.results.gather import BLOCK_FITS, Gathered
from copula_mmd.study.results.reading import OPTIONAL, schema_of
from copula_mmd.study.results.summarise import (
    OF_ERRORS,
    OF_INTERVALS,
    OF_PAIRS,
    Measure,
    Read,
    averaged,
    own_measure,
    usable,
)
from copula_mmd.study.run import shards
from copula_mmd.study.run.shards import Columns, failed

ALL_PAIRS_UP_TO = 12
"""With more estimators in a cell, each is compared with the first alone."""
_FITS_AT_ONCE = 2**16
"""The formulas take so many fits at a time. Larger work arrays cost a quarter more time."""


def aggregate(plan: Plan, root: Path) -> None:
    """Write a scenario's estimates, differences and summary, from its stored fits."""
    files, origin, gathered = Paths(plan.name), _origin(plan), Gathered(plan, root)
    described = _described(plan, gathered.tests)
    estimands = [x for x in plan.estimands if f"{x}_error" in gathered.outputs]
    stored = shards.fields(gathered.outputs)
    per_fit = [("replicate", pa.int32()), *(x.with_name(plan.column(x.name)) for x in stored)]
    schema = pa.schema([*_encoded(described[:0]).schema, *per_fit])

    summary: list[pa.Table] = []
    differences = [_table(columns.DIFFERENCES, described[:0], {})]
    failures: dict[str, dict[str, Any]] = {}
    first = 0
    with storage.writing(root / files.estimates, schema, origin) as writer:
        for cells, fits in gathered:
            block = _Block(plan, root, cells, described.slice(first, len(fits["tau_hat"])), fits)
            first += len(block.rows)
            block.count_failures(failures)
            for arrays in block.estimates([field.name for field in stored]):
                writer.write_table(pa.table(arrays, schema=schema))
            for estimand in estimands:
                against_first, compared = block.pairs(estimand)
                summary += block.summaries(estimand, against_first)
                differences += block.differences(estimand, compared)

    record_reads(root)
    storage.write(root / files.differences, _by_estimand(differences, estimands), origin)
    labels = (label for procedures in plan.cells.values() for label in procedures)
    notes = {
        "failed": sum(own["count"] for own in failures.values()),
        "failures": failures,
        "generation": generation_of(plan.files[0]),
        # Figures draw a name that the user gave just as it is written.
        "names": {label: label.name for label in labels if isinstance(label, Label) and label.name},
        "contaminations": {x.contamination.label: x.contamination.title for x in plan.cells},
    }
    storage.write(root / files.summary, _by_estimand(summary, estimands), origin | notes)


def _origin(plan: Plan) -> dict[str, Any]:
    """Return the footer that a scenario's three files share."""
    # Cells that differ only in their margins always have the same random numbers.
    margins = ["margins"] if len({cell.margins for cell in plan.cells}) > 1 else []
    return {
        "seed": plan.seed,
        "fingerprint": plan.fingerprint,
        "params": {"data": plan.params.of_data, "estimator": plan.params.of_estimators},
        "share_draws": sorted({*next(iter(plan.cells)).shared, *margins}),
        "summaries": {name: str(function) for name, function in plan.summaries.items()},
    }


def _described(plan: Plan, tests: set[Plugin]) -> pa.Table:
    """Return a row for each estimator in each cell, with the columns that describe both."""
    built_in = (*columns.CELL, *columns.ESTIMATOR)
    names = _with_params(built_in, plan.params.of_data, plan.params.of_estimators)
    rows = pa.Table.from_pylist(plan.rows(tests), schema_of(names, plan.params.types))
    return rows.drop_columns([name for name in OPTIONAL if rows[name].null_count == len(rows)])


@dataclass(frozen=True)
class _Block:
    """The fits of a few cells. `rows` and each of `fits` have a row for each estimator."""

    plan: Plan
    root: Path
    cells: list[Cell]
    rows: pa.Table
    fits: Columns

    @cached_property
    def _has_failed(self) -> Array:
        return failed(self.fits)

    def _parts(self, rows: int, fits: int = _FITS_AT_ONCE) -> Iterable[slice]:
        """Return slices that cover `rows` rows, each with about `fits` fits."""
        return blocks(rows, fits // self.plan.replicates)

    def count_failures(self, failures: dict[str, dict[str, Any]]) -> None:
        """Add to each estimator's count, which is kept with its first failed fit."""
        for row in np.flatnonzero(self._has_failed.any(axis=1)).tolist():
            replicate = int(self._has_failed[row].argmax())
            example = {
                "cell": self.rows["cell"][row].as_py(),
                "replicate": replicate,
                "reason": self.fits["reason"][row, replicate],
            }
            own = failures.setdefault(self.rows["estimator"][row].as_py(), {"count": 0, **example})
            own["count"] += int(self._has_failed[row].sum())

    def estimates(self, stored: list[str]) -> Iterator[list[pa.Array]]:
        """Yield the columns of estimates.parquet, a row group at a time."""
        for part in self._parts(len(self.rows), BLOCK_FITS):
            fits = {name: values[part] for name, values in self.fits.items()}
            estimator, replicate = np.indices(fits["tau_hat"].shape, np.int32).reshape(2, -1)
            described = _encoded(self.rows[part]).take(estimator)
            yield [*described.columns, replicate, *shards.to_arrow(fits, stored)]

    def pairs(self, estimand: str) -> tuple[Array, Array]:
        """Return two arrays of pairs of rows, among the rows that have this estimand.

        The first pairs each row with its cell's first row, for the summary. The second has the
        pairs for differences.parquet.
        """
        against_first, compared = [], []
        numbers = itertools.count()
        # A function has a row for τ, and for what it returned or, had it not failed, might have.
        has_errors = usable(self.fits[f"{estimand}_error"]) > 0
        is_answered = has_errors | self._has_failed.all(axis=1)
        for cell in self.cells:
            every = [(next(numbers), procedure) for procedure in self.plan.cells[cell].values()]
            able = [(i, procedure) for i, procedure in every if procedure.has_error(estimand, cell)]
            rows = [i for i, x in able if not x.function or estimand == "tau" or is_answered[i]]
            against_first += [(row, rows[0]) for row in rows]
            versus = rows if len(every) <= ALL_PAIRS_UP_TO else rows[:1]
            compared += [(a, b) for a in rows for b in versus if a != b]
        return np.array(against_first), np.array(compared)

    def summaries(self, estimand: str, pairs: Array) -> Iterator[pa.Table]:
        """Yield the rows of summary.parquet for these pairs of a row and its reference."""
        for part in self._parts(len(pairs)):
            own, reference = pairs[part].T
            measures = self._measures(estimand, own) | self._paired(estimand, own, reference)
            yield _table(
                list(dict.fromkeys([*columns.SUMMARY, *columns.with_mcse(*measures)])),
                self.rows.take(own),
                measures,
                estimand=[estimand] * len(own),
                replicates=[self.plan.replicates] * len(own),
                failed=self._has_failed[own].sum(axis=1),
                boundary=self.fits["boundary"][own].sum(axis=1),
                reference=self.rows["estimator"].take(reference),
            )

    def differences(self, estimand: str, pairs: Array) -> Iterator[pa.Table]:
        """Yield the rows of differences.parquet for these pairs of rows."""
        for part in self._parts(len(pairs)):
            own, versus = pairs[part].T
            compared = self._paired(estimand, own, versus)
            yield _table(
                columns.DIFFERENCES,
                self.rows.take(own),
                compared,
                versus=self.rows["estimator"].take(versus),
                estimand=[estimand] * len(own),
                replicates=usable(compared["bias_difference"].terms),
            )

    def _measures(self, estimand: str, rows: Array) -> dict[str, Measure]:
        """Return each measure of these rows that needs no second estimator."""
        read = self._reader(estimand, rows)
        formulas = OF_ERRORS | (OF_INTERVALS if f"{estimand}_covered" in self.fits else {})
        found = {name: formula(read) for name, formula in formulas.items()}
        found |= {name: own_measure(x, self.root, read) for name, x in self.plan.summaries.items()}
        for name, values in self.fits.items():
            is_of_any = name == "seconds" or name.startswith(columns.RETURNED)
            if is_of_any or (estimand == "tau" and name in columns.AVERAGED):
                found[self.plan.column(name)] = averaged(name, values[rows])
        return found

    def _paired(self, estimand: str, rows: Array, others: Array) -> dict[str, Measure]:
        first, second = self._reader(estimand, rows), self._reader(estimand, others)
        return {name: formula(first, second) for name, formula in OF_PAIRS.items()}

    def _reader(self, estimand: str, rows: Array) -> Read:
        return cache(lambda part: self.fits[f"{estimand}_{part}"][rows])


def _table(
    names: Sequence[str], rows: pa.Table, measures: dict[str, Measure], **plain: object
) -> pa.Table:
    """Return `rows` with these columns added, and nulls for the names that remain."""
    given = _by_name(rows) | plain
    for name, (value, mcse, _) in measures.items():
        given |= {name: storage.column(value), f"{name}_mcse": storage.column(mcse)}
    # Of an estimator's columns, the differences have only its label.
    last = len(rows.schema) if "method" in names else rows.column_names.index("estimator") + 1
    others = [x for x in names if x not in (*columns.CELL, *columns.ESTIMATOR)]
    return _filled(pa.schema([*list(rows.schema)[:last], *schema_of(others)]), given, len(rows))


def _by_name(table: pa.Table) -> dict[str, Any]:
    return dict(zip(table.column_names, table.columns, strict=True))


def _filled(schema: pa.Schema, given: dict[str, Any], length: int) -> pa.Table:
    arrays = [given.get(field.name, pa.nulls(length, field.type)) for field in schema]
    return pa.table(arrays, schema=schema)


def _by_estimand(tables: list[pa.Table], estimands: list[str]) -> pa.Table:
    table = pa.concat_tables(tables)
    places = pc.index_in(table["estimand"], pa.array(estimands))
    return table.take(pc.sort_indices(places))  # A stable sort.


def _encoded(rows: pa.Table) -> pa.Table:
    """Return the rows with their texts as dictionaries, since each fit will repeat them."""
    arrays = [x.dictionary_encode() if x.type == pa.string() else x for x in rows.columns]
    return pa.table(arrays, names=rows.column_names)


def _with_params(names: Sequence[str], data: Iterable[str], estimator: Iterable[str]) -> list[str]:
    """Return the names, with the params put after the cell's and the estimator's columns."""
    after = {columns.CELL[-1]: data, columns.ESTIMATOR[-1]: estimator}
    return [column for name in names for column in (name, *after.get(name, ()))]


def combine(summaries: Sequence[Path], output: Path, origin: dict[str, object]) -> None:
    """Write the summaries of several scenarios, one under the other."""
    types: dict[str, set[pa.DataType]] = {}
    for field in (field for path in summaries for field in pq.read_schema(path)):
        types.setdefault(field.name, set()).add(field.type)
    own = [storage.read_metadata(path)["params"] for path in summaries]
    data = list(dict.fromkeys(name for some in own for name in some["data"]))
    others = dict.fromkeys(name for some in own for name in some["estimator"] if name not in data)
    params = {"data": data, "estimator": list(others)}

    names = [x for x in _with_params(columns.SUMMARY, **params) if x in types or x not in OPTIONAL]
    names += [x for x in types if x not in names]  # The scenarios' own measures.
    schema = pa.schema(
        (x.name, _common_type(types.get(x.name, {x.type}))) for x in schema_of(names)
    )
    with storage.writing(output, schema, origin | {"params": params}) as writer:
        for path in summaries:
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                table = file.read()
            writer.write_table(_filled(schema, _by_name(table), len(table)))


def _common_type(types: set[pa.DataType]) -> pa.DataType:
    """Return a type that holds a param whose type differs between scenarios."""
    if len(types) == 1:
        return next(iter(types))
    return pa.float64() if types == {pa.int64(), pa.float64()} else pa.string()
