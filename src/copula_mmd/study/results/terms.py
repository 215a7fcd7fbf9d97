"""Reads back the terms of any rows of a summary, one a replicate, to pair their errors."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from copula_mmd.numerics import Array
from copula_mmd.study.files.storage import origin_of
from copula_mmd.study.plugins.arguments import SUMMARY
from copula_mmd.study.plugins.plugin import Plugin
from copula_mmd.study.results.summarise import (
    OF_ERRORS,
    OF_INTERVALS,
    OF_PAIRS,
    Read,
    mean,
    own_measure,
    usable,
)

ReadColumns = dict[tuple[str, str], Array]
"""The columns of the estimates that have been read, by whose they are and their name."""


def terms(estimates: Path, rows: pd.DataFrame, columns: ReadColumns | None = None) -> Array:
    """Return the terms of these rows of a summary, (rows, replicates), with NaN where a fit failed.

    `rows` has a `cell`, a `label`, an `estimand`, a `measure` and a `reference` for each. Calls
    for several measures of the same rows can share their `columns`, which are then read once.
    """
    groups = rows.groupby(["estimand", "measure"]).indices.values()
    parts = [_of_one_measure(estimates, rows.iloc[x], columns) for x in groups]
    found = np.full((len(rows), max((part.shape[1] for part in parts), default=0)), np.nan)
    for positions, part in zip(groups, parts, strict=True):
        found[positions, : part.shape[1]] = part
    return found


def noise(terms: Array) -> Array:
    """Return each replicate's part of a row's error. The product of two rows is a covariance."""
    count = usable(terms)[..., None]
    deviations = np.nan_to_num(terms - mean(terms)[0][..., None])
    return np.asarray(deviations / np.sqrt(np.where(count > 1, count * (count - 1), np.nan)))


def read_column(
    estimates: Path, cells: Iterable[str], labels: Iterable[str], column: str
) -> pd.DataFrame | None:
    """Return the `cell`, `label`, `replicate` and `value` of fits, or None without the column."""
    cells, labels = set(cells), set(labels)
    names = {"cell": "cell", "estimator": "label", "replicate": "replicate", column: "value"}
    with pq.ParquetFile(estimates, read_dictionary=["cell", "estimator"]) as file:
        if column not in file.schema_arrow.names:
            return None
        parts = [file.schema_arrow.empty_table().select(list(names))]
        for number in _row_groups(file.metadata, cells):
            part = file.read_row_group(number, list(names), use_threads=False)
            is_wanted = _is_among(part["cell"], cells) & _is_among(part["estimator"], labels)
            parts.append(part if is_wanted.all() else part.filter(is_wanted))
    fits: pd.DataFrame = pa.concat_tables(parts).to_pandas(use_threads=False)
    return fits.rename(columns=names).astype({"value": float})


def _is_among(column: pa.ChunkedArray, wanted: set[str]) -> Array:
    """Return which texts of a dictionary column are wanted. Arrow's `is_in` would decode each."""
    texts = column.combine_chunks()
    is_wanted = np.array([text in wanted for text in texts.dictionary.to_pylist()], bool)
    return np.asarray(is_wanted[texts.indices.to_numpy()])


def _row_groups(footer: pq.FileMetaData, cells: set[str]) -> list[int]:
    """Return the row groups that may hold these cells. Arrow skips none by a dictionary column."""
    place = footer.schema.names.index("cell")

    def may_hold(number: int) -> bool:
        bounds = footer.row_group(number).column(place).statistics
        if bounds is None or not bounds.has_min_max:  # Parquet keeps none of a very long name.
            return True
        first, last = bounds.min, bounds.max
        return any(first <= cell <= last for cell in cells)

    return list(filter(may_hold, range(footer.num_row_groups)))


def _of_one_measure(estimates: Path, rows: pd.DataFrame, shared: ReadColumns | None) -> Array:
    columns = {} if shared is None else shared
    estimand, measure = rows["estimand"].iloc[0], rows["measure"].iloc[0]

    def reader(whose: str) -> Read:
        def read(part: str) -> Array:
            if (key := (whose, f"{estimand}_{part}")) not in columns:
                columns[key] = _per_fit(estimates, rows["cell"], rows[whose], key[1])
            return columns[key]

        return read

    if measure in OF_PAIRS:
        return OF_PAIRS[measure](reader("label"), reader("reference")).terms
    if formula := (OF_ERRORS | OF_INTERVALS).get(measure):
        return formula(reader("label")).terms
    if function := origin_of(estimates).get("summaries", {}).get(measure):
        root = estimates.absolute().parents[2]
        return own_measure(Plugin.find(function, root, SUMMARY), root, reader("label")).terms
    return _per_fit(estimates, rows["cell"], rows["label"], measure)


def _per_fit(
    estimates: Path, cells: "pd.Series[str]", labels: "pd.Series[str]", column: str
) -> Array:
    """Return one column of the estimates, (rows, replicates)."""
    if (fits := read_column(estimates, cells, labels, column)) is None:
        return np.full((len(cells), 1), np.nan)
    asked = pd.MultiIndex.from_arrays([cells, labels])
    keys = asked.drop_duplicates()
    # An estimator's replicates stand together, so only the first row of each run is looked up.
    codes = np.array([fits[name].cat.codes for name in ("cell", "label")])
    starts = np.flatnonzero(np.diff(codes, prepend=-1).any(axis=0))
    row = keys.get_indexer(pd.MultiIndex.from_frame(fits[["cell", "label"]].iloc[starts]))
    row = row.repeat(np.diff(starts, append=len(fits)))
    replicate, is_asked = fits["replicate"].to_numpy(), row >= 0
    values = np.full((len(keys), replicate.max(initial=0) + 1), np.nan)
    values[row[is_asked], replicate[is_asked]] = fits["value"].to_numpy()[is_asked]
    return np.asarray(values[keys.get_indexer(asked)])
