"""Rows that were written more than once, as by a join.

They make clumps everywhere, so the copies of a row are together the evidence of one. Equal rows are
no copies if rounding explains them, or if they are far more than is usual: those are a cluster.
"""

import numpy as np

from copula_mmd.numerics import Array

_FEWEST_DISTINCT = 10
_MOST_OVER_USUAL = 4


def copies_of(ranks: Array) -> Array:
    """How many times each row (n,) was written, from the doubled ranks (2, n) of a pair."""
    once = np.ones(ranks.shape[1], dtype=np.intp)
    shorter_run = np.min([np.bincount(column)[column] for column in ranks], axis=0)
    if shorter_run.max() == 1:
        return once
    x, y = ranks.astype(np.int64)
    _, first, of_row, counts = np.unique(
        x * (y.max() + 1) + y, return_index=True, return_inverse=True, return_counts=True
    )
    # Rounding would give each of a row's values to some different rows too.
    has_own_value = counts == shorter_run[first]
    if len(counts) < _FEWEST_DISTINCT or has_own_value.mean() < 0.5:
        return once
    is_usual = counts <= _MOST_OVER_USUAL * np.quantile(counts, 0.9, method="lower")
    return np.where(has_own_value & is_usual, counts, 1)[of_row]
