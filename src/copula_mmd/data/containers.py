"""Turns any container of a user's table into an array of numbers with its columns' names.

pandas and Arrow are imported only for those who passed one of their objects.
"""

import numbers
import re
from collections.abc import Hashable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from copula_mmd.errors import InputError
from copula_mmd.families.family import MAX_DIMENSION
from copula_mmd.numerics import Array

MAX_VALUES = 10**8
"""Rows times columns."""

TRANSPOSE = " If each row is a variable, transpose the data."

_RAGGED = "The data's rows, or its columns, differ in length."


def as_table(data: Any) -> tuple[Array, tuple[Hashable, ...], Any]:
    """Return the values as a real array (n, d), the columns' names or positions, and any index."""
    if isinstance(data, Mapping) and any(map(_is_pandas, data.values())):
        data = _lined_up(data)
    if named := _named_columns(data):
        names = tuple(name for name, _ in named)
        x = _stacked([_column(column, name) for name, column in named])
    else:
        x = _array(data)
        names = tuple(getattr(data, "columns", range(x.shape[1] if x.ndim == 2 else 0)))
    _check_shape(x, data, names)
    if x.dtype.kind not in "fiub":
        x = np.stack([_numbers(x[:, j], name) for j, name in enumerate(names)], axis=1)
    return x, names, data.index if _is_pandas(data) else None


def categorical_columns(data: Any) -> tuple[int, ...]:
    """Return the positions of the columns that hold ordered categories."""
    return tuple(j for j, (_, column) in enumerate(_named_columns(data)) if _is_ordered(column))


def by_index(column: Any, index: Any, subject: str) -> Any:
    """Return a column's values in the order of the data's index, if both have one."""
    if not hasattr(column, "iloc"):
        return column
    if index is not None and not column.index.equals(index):
        if not (column.index.is_unique and index.isin(column.index).all()):
            raise InputError(f"{subject} not line up with the data by their index.")
        column = column.loc[index]
    has_missing = column.isna().any(axis=None)  # pandas 2 refuses `na_value` for plain integers.
    return column.to_numpy(na_value=np.nan) if has_missing else column.to_numpy()


def _is_ordered(column: Any) -> bool:
    if _holds_arrow(column):
        return is_ordered(_chunked(column).type)
    return bool(getattr(getattr(column, "dtype", None), "ordered", False))


def _holds_arrow(column: Any) -> bool:
    return _is_arrow(column) or hasattr(getattr(column, "dtype", None), "pyarrow_dtype")


def _is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc")


def _is_arrow(data: Any) -> bool:
    """Return whether Arrow can take the data over, as it can a table or a column of polars."""
    exports = hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")
    return exports and not _is_pandas(data)


def _lined_up(columns: Mapping[Any, Any]) -> Any:
    import pandas as pd

    ready = {name: x if _is_pandas(x) else _column(x, name) for name, x in columns.items()}
    try:
        return pd.DataFrame(ready)
    except ValueError as error:
        raise InputError(f"The columns do not line up by their index: {error}.") from error


def _named_columns(data: Any) -> list[tuple[Hashable, Any]]:
    """Return the columns one by one, or none if `np.asarray` loses nothing of the whole."""
    if isinstance(data, np.ndarray):
        return [(name, data[name]) for name in data.dtype.names or ()]
    if isinstance(data, Mapping):
        return list(data.items())
    if not hasattr(data, "columns"):
        return []
    if _is_arrow(data):
        import pyarrow as pa

        table = pa.table(data)
        index = index_names(table.schema)
        named = zip(table.column_names, table.columns, strict=True)
        return [(name, column) for name, column in named if name not in index]
    if _is_pandas(data) and not all(isinstance(dtype, np.dtype) for dtype in data.dtypes):
        return list(data.items())
    return []


def _column(column: Any, name: Hashable) -> Array:
    """Return one column's values. Those of ordered categories are their places in the order."""
    if _holds_arrow(column):
        return column_values(column, name)
    if _is_ordered(column):
        codes = column.cat.codes if hasattr(column, "cat") else column.codes
        return np.where(codes < 0, np.nan, codes)
    return _array(column)


def _array(values: Any) -> Array:
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    try:
        x = np.asarray(values)
    except ValueError as error:
        raise InputError(_RAGGED) from error
    # NumPy turns the numbers beside a text into text too.
    return np.array(values, object) if x.dtype.kind in "US" else x


def _stacked(columns: list[Array]) -> Array:
    if len({column.shape for column in columns}) > 1:
        raise InputError(_RAGGED)
    # As objects, NumPy's dates and durations would turn into plain integers.
    columns = [
        np.fromiter(x.flat, object).reshape(x.shape) if x.dtype.kind in "mM" else x for x in columns
    ]
    return np.array(columns).T


def _check_shape(x: Array, data: Any, names: Sequence[Hashable]) -> None:
    if x.ndim not in (1, 2):
        found = f"an array of shape {x.shape}" if x.ndim else f"a {type(data).__name__}"
        raise InputError(f"The data must be a table with a row an observation, not {found}.")
    if x.ndim == 1 or x.shape[1] < 2:
        found = f"only one column, {names[0]!r}" if names else "only one column"
        raise InputError(
            f"The data have {found if x.size else 'no values'}. "
            "A copula joins at least two columns."
        )
    n, d = x.shape
    if d > MAX_DIMENSION:
        hint = TRANSPOSE if n < d else ""
        raise InputError(f"The data have {d:,} columns, and the limit is {MAX_DIMENSION}.{hint}")
    if x.size > MAX_VALUES:
        raise InputError(f"The data have {x.size:,} values, and the limit is {MAX_VALUES:,}.")


def _numbers(column: Array, name: Hashable) -> Array:
    """Return a column of Python objects as floats, with NaN for None and for pandas' NA."""
    if column.dtype.kind != "O":
        raise InputError(f"Column {name!r} holds {column.dtype} values, not real numbers.")
    kinds = set(map(type, column))
    missing = {kind for kind in kinds if kind.__name__ in ("NoneType", "NAType")}
    real = {kind for kind in kinds if issubclass(kind, numbers.Real | Decimal | np.bool_)}
    real.discard(np.timedelta64)  # NumPy counts it among the integers.
    if others := kinds - real - missing:
        value = next(value for value in column if type(value) in others)
        if isinstance(value, str | bytes):
            raise InputError(
                f"Column {name!r} is not numeric: it holds text, {value!r:.60}. Labels can be "
                "ranked only in a declared order, as that of an ordered Categorical or an Enum."
            )
        kind = type(value).__name__
        raise InputError(f"Column {name!r} is not numeric: it holds a {kind}, {value!r:.60}.")
    if missing:
        return np.array([np.nan if type(value) in missing else value for value in column], float)
    return column.astype(float)


def index_names(schema: Any) -> set[str]:
    """Return an Arrow schema's columns that hold a pandas index, even without the metadata."""
    levels = (schema.pandas_metadata or {}).get("index_columns", [])
    stored = {level for level in levels if isinstance(level, str)}  # A range is only described.
    return stored | {name for name in schema.names if re.fullmatch(r"__index_level_\d+__", name)}


def is_ordered(kind: Any) -> bool:
    """Return whether an Arrow type is one of ordered categories."""
    return bool(getattr(kind, "ordered", False))


def _chunked(column: Any) -> Any:
    import pyarrow as pa

    return pa.chunked_array(column if hasattr(column, "__arrow_c_stream__") else [column])


def column_values(column: Any, name: Hashable) -> Array:
    """Return an Arrow column's values. Ordered categories give their places in the order."""
    import pyarrow as pa

    column = _chunked(column)
    if is_ordered(column.type):
        return _places(column, name)
    if pa.types.is_dictionary(column.type):  # NumPy would get a label in place of each null.
        return np.array(column.to_pylist(), object)
    return np.asarray(column)


def _places(column: Any, name: Hashable) -> Array:
    import pyarrow as pa

    # Each chunk has its own list of the categories, which may lack those that it does not use.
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
