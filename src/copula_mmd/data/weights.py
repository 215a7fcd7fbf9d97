"""The weights that a user gives the rows."""

from typing import Any

import numpy as np

from copula_mmd.errors import InputError, real_array
from copula_mmd.numerics import Array, effective_rows

LEAST_EFFECTIVE_ROWS = 2


def by_index(column: Any, index: Any, subject: str) -> Any:
    """Return a column's values in the order of the data's index, if both have one."""
    if not hasattr(column, "iloc"):
        return column
    if index is not None and not column.index.equals(index):
        if not (column.index.is_unique and index.isin(column.index).all()):
            raise InputError(f"{subject} not line up with the data by their index.")
        column = column.loc[index]
    return column.to_numpy(na_value=np.nan)


def checked_weights(weights: Any, index: Any, count: int) -> Array:
    """One float for each of the table's rows, with NaN where it is missing."""
    values = real_array(by_index(weights, index, "The weights do"), "weights must be numbers")
    if values.shape != (count,):
        raise InputError(
            f"weights needs one number for each of {count:,} rows, not {values.shape}."
        )
    bad = np.flatnonzero((values < 0) | np.isinf(values))
    if len(bad):
        row = bad[0] if index is None else index[bad[0]]
        raise InputError(
            f"A weight must be finite and not negative: row {row} has {values[bad[0]]}."
        )
    return values


def normalised(weights: Array) -> Array | None:
    """Positive weights (n,) as a batch of one with mean 1, or None if they are all the same."""
    if weights.min() == weights.max():
        return None
    weights = weights / weights.max()  # Their sum may overflow.
    if (effective := effective_rows(weights)) < LEAST_EFFECTIVE_ROWS:
        raise InputError(f"The weights are so uneven that they amount to {effective:.2g} rows.")
    return np.asarray(weights / weights.mean())[None]
