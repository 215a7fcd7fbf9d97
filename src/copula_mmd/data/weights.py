"""The weights that a user gives the rows."""

from typing import Any

import numpy as np

from copula_mmd.errors import InputError, real_array
from copula_mmd.numerics import Array, effective_rows

LEAST_EFFECTIVE_ROWS = 2


def checked_weights(weights: Any, index: Any, count: int) -> Array:
    """One float for each of the table's rows, with NaN where it is missing."""
    if index is not None and hasattr(weights, "iloc") and not weights.index.equals(index):
        if not (weights.index.is_unique and index.isin(weights.index).all()):
            raise InputError("The weights do not line up with the data by their index.")
        weights = weights.loc[index]
    if hasattr(weights, "iloc"):
        weights = weights.to_numpy(na_value=np.nan)
    values = real_array(weights, "weights must be numbers")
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
