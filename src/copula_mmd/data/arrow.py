"""What an Arrow table says beyond its values: which columns are an index, and declared orders."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pyarrow as pa

from copula_mmd.errors import InputError
from copula_mmd.numerics import Array


def index_names(schema: pa.Schema) -> set[str]:
    """The columns in which pandas stored an index. Unnamed levels outlive the metadata."""
    levels = (schema.pandas_metadata or {}).get("index_columns", [])
    stored = {level for level in levels if isinstance(level, str)}  # A range is only described.
    return stored | {name for name in schema.names if re.fullmatch(r"__index_level_\d+__", name)}


def data_columns(data: Any) -> list[tuple[str, pa.ChunkedArray]]:
    """The named columns of any table that Arrow can take over, without a stored index."""
    table = pa.table(data)
    index = index_names(table.schema)
    named = zip(table.column_names, table.columns, strict=True)
    return [(name, column) for name, column in named if name not in index]


def is_ordered(kind: pa.DataType) -> bool:
    return bool(pa.types.is_dictionary(kind) and kind.ordered)


def chunked(column: Any) -> pa.ChunkedArray:
    return pa.chunked_array(column if hasattr(column, "__arrow_c_stream__") else [column])


def column_values(column: Any, name: Hashable) -> Array:
    """A column's values. Those of ordered categories are their places in the order."""
    column = chunked(column)
    if is_ordered(column.type):
        return _places(column, name)
    if pa.types.is_dictionary(column.type):  # NumPy would get a label in place of each null.
        return np.array(column.to_pylist(), object)
    return np.asarray(column)


def _places(column: pa.ChunkedArray, name: Hashable) -> Array:
    """Each chunk has its own list of the categories, which may lack those that it does not use."""
    orders = [chunk.dictionary.to_pylist() for chunk in column.chunks]
    fullest: list[Any] = max(orders, key=len, default=[])
    place = {label: k for k, label in enumerate(fullest)}
    parts = [np.empty(0)]
    for chunk, order in zip(column.chunks, orders, strict=True):
        places = [place.get(label, -1) for label in order]
        if -1 in places or places != sorted(places):
            raise InputError(
                f"The parts of column {name!r} declare different orders of its labels."
            )
        lookup = pa.array(places, pa.float64(), mask=np.array([x is None for x in order], bool))
        parts.append(lookup.take(chunk.indices).to_numpy(zero_copy_only=False))
    return np.concatenate(parts)
