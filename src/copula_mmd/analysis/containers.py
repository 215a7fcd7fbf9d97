"""Whatever holds a user's table, as an array of numbers with its columns' names."""

import numbers
from collections.abc import Hashable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from copula_mmd.errors import InputError
from copula_mmd.families.family import MAX_DIMENSION
from copula_mmd.numerics import Array

MAX_VALUES = 10**8
"""Rows times columns."""

TRANSPOSE = " If each row is a variable, transpose the data."


def as_table(data: Any) -> tuple[Array, tuple[Hashable, ...], Any]:
    """The values as a real array (n, d), the columns' names or else positions, and any index."""
    data = _unpacked(data)
    is_mapping = isinstance(data, Mapping)
    try:
        x = np.asarray(list(data.values())).T if is_mapping else np.asarray(data)
    except ValueError as error:
        raise InputError("The data's rows, or its columns, differ in length.") from error
    if x.dtype.kind in "US":  # NumPy turns the numbers beside a text into text too.
        x = np.array(list(data.values()), object).T if is_mapping else np.array(data, object)
    names = data if is_mapping else getattr(data, "column_names", None)
    if not isinstance(names, Mapping | list):
        names = getattr(data, "columns", range(x.shape[-1] if x.ndim == 2 else 0))
    _check_shape(x, data, names)
    columns = tuple(names)
    if x.dtype.kind not in "fiub":
        x = np.stack([_numbers(x[:, j], name) for j, name in enumerate(columns)], axis=1)
    return x, columns, data.index if hasattr(data, "iloc") else None


def _unpacked(data: Any) -> Any:
    """Spell out what `np.asarray` would lose: fields, a mask, or how some Series line up."""
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    if not isinstance(data, Mapping):
        return _unmasked(data)
    if not any(hasattr(column, "iloc") for column in data.values()):
        return {name: _unmasked(column) for name, column in data.items()}
    import pandas as pd

    try:
        return pd.DataFrame(dict(data))
    except ValueError as error:
        raise InputError(f"The columns do not line up by their index: {error}.") from error


def _unmasked(values: Any) -> Any:
    masked = isinstance(values, np.ma.MaskedArray)
    return np.ma.filled(values.astype(float), np.nan) if masked else values


def _check_shape(x: Array, data: Any, names: Any) -> None:
    if x.ndim not in (1, 2):
        found = f"an array of shape {x.shape}" if x.ndim else f"a {type(data).__name__}"
        raise InputError(f"The data must be a table with a row an observation, not {found}.")
    if x.ndim == 1 or x.shape[1] < 2:
        found = f"only one column, {next(iter(names))!r}" if len(names) else "only one column"
        raise InputError(
            f"The data have {found if x.size else 'no values'}. "
            "A copula joins at least two columns."
        )
    n, d = x.shape
    if d > MAX_DIMENSION:
        hint = TRANSPOSE * (n < d)
        raise InputError(f"The data have {d:,} columns, and the limit is {MAX_DIMENSION}.{hint}")
    if x.size > MAX_VALUES:
        raise InputError(f"The data have {x.size:,} values, and the limit is {MAX_VALUES:,}.")


def _numbers(column: Array, name: Hashable) -> Array:
    """A column of Python objects as floats, with NaN for None and for pandas' NA."""
    if column.dtype.kind != "O":
        raise InputError(f"Column {name!r} holds {column.dtype} values, not real numbers.")
    kinds = set(map(type, column))
    missing = {kind for kind in kinds if kind.__name__ in ("NoneType", "NAType")}
    others = {kind for kind in kinds if not issubclass(kind, numbers.Real | Decimal | np.bool_)}
    if others := others - missing:
        value = next(value for value in column if type(value) in others)
        what = "text" if isinstance(value, str | bytes) else f"a {type(value).__name__}"
        raise InputError(f"Column {name!r} is not numeric: it holds {what}, {value!r:.60}.")
    if missing:
        return np.array([np.nan if type(value) in missing else value for value in column], float)
    return column.astype(float)
