"""Gross errors and codes: raw values beyond a gap that their column's own tail cannot explain.

With X₍ₖ₎ the k-th largest distance from the median, the spacings k log(X₍ₖ₎/X₍ₖ₊₁₎) of a power tail
are independent exponentials, and those of any lighter tail shrink towards the top. So a spacing is
tested against the m below it, with the p-value (1 + spacing/their sum)^(-m).
"""

import re

import numpy as np

from copula_mmd.numerics import Array
from copula_mmd.outliers import constants as K

_CODE = re.compile(r"-?9+(\.9+)?")


def gross_errors(x: Array, most_share: float = K.ERROR_SHARE) -> Array:
    """Return which cells of a table (n, d) are gross errors or codes. NaN is neither.

    Differing values beyond one gap hold at most `most_share` of a column, or they are a group.
    """
    found, level = np.zeros(x.shape, bool), K.FALSE_ALARMS / x.shape[1]
    for j, column in enumerate(x.T):
        rows = np.flatnonzero(~np.isnan(column))
        found[rows, j] = _in_column(column[rows].astype(float), level, most_share)
    return found


def _in_column(x: Array, level: float, most_share: float) -> Array:
    found, median = _codes(x), np.median(x)
    distances = [np.abs(x / 2 - median / 2)]  # Halves cannot overflow.
    found |= _beyond_a_scale(distances[0])
    if median > 0 and x[~found].min() >= 0:  # A value that is a thousand times too small is near 0.
        is_small = (x > 0) & (x < median)
        # From twice the median, so that a gap on this scale is a gap of the values' own too.
        below = np.log(K.LEAST_GAP) + np.log(median) - np.log(np.where(is_small, x, median))
        distances.append(is_small * below)
    level /= len(distances)
    for distance in distances:
        # Errors raise the k of every value below them, so the rest are tested again without them.
        while (least := _least_error(distance[~found], level, found.sum(), most_share)) < np.inf:
            found |= distance >= least
    return found


def _codes(x: Array) -> Array:
    """Return where the column has a repeated value such as 99 or -1, alone at one of its ends.

    A code is written in nines, or is the only negative value. Its gap is wider than the next few.
    """
    found = np.zeros(len(x), bool)
    for sign in (1, -1):
        values, counts = np.unique(sign * x / 2, return_counts=True)
        gaps, end = np.diff(values[: K.TAIL_VALUES + 1]), 2 * sign * values[0]
        if len(gaps) < 2 or not 1 < counts[0] < K.MOST_GROSS * len(x):
            continue
        is_only_negative = end < 0 and counts[0] == np.sum(x < 0)
        in_nines = _CODE.fullmatch(f"{end:.7g}")
        span = gaps[1:].sum()
        if (is_only_negative and gaps[0] > span) or (in_nines and gaps[0] / K.LEAST_GAP > span):
            found |= x == end
    return found


def _beyond_a_scale(distances: Array) -> Array:
    """Return which values lie far beyond the others, if those are too few to show a tail."""
    values = np.unique(distances[distances > 0])[: K.TAIL_VALUES + 2]
    for least in values[1:][values[1:] / (K.LEAST_GAP * K.TAIL_VALUES) > values[:-1]]:
        found = distances >= least
        # In a column of mostly zeros, one small value must not make errors of all the others.
        if found.mean() < K.MOST_GROSS and found.sum() < np.count_nonzero(distances[~found]):
            return np.asarray(found)
    return np.zeros(len(distances), bool)


def _least_error(distances: Array, level: float, gone: int, most_share: float) -> float:
    """Return the distance just beyond the outermost significant gap, or infinity.

    `gone` values were taken for errors already, and count towards the most that may be.
    """
    values, counts = (x[::-1] for x in np.unique(distances[distances > 0], return_counts=True))
    rows_above, gaps = counts.cumsum(), -np.diff(np.log(values))
    total = (rows_above[:-1] * gaps).cumsum()
    n = len(distances) + gone
    is_wide = (gaps >= np.log(K.LEAST_GAP)) & (rows_above[:-1] + gone < K.MOST_GROSS * n)
    is_wide[1:] &= rows_above[1:-1] <= most_share * n
    for i in np.flatnonzero(is_wide):
        tail = min(K.MOST_GROSS * (rows_above[-1] - rows_above[i]), K.TAIL_ROWS)
        last = max(rows_above.searchsorted(rows_above[i] + tail), i + K.TAIL_VALUES)
        if last >= len(gaps):
            continue
        # Copies of a value count once, unless it is repeated more often than those below it.
        k = max(i + 1, rows_above[i] / counts[i + 1 : i + 1 + K.TAIL_VALUES].max())
        m = float(rows_above[last] - rows_above[i])
        p_value = (1 + k * gaps[i] / (total[last] - total[i])) ** -m
        if p_value < level / (k * (k + 1)):  # These shares of the level sum to 1 over k.
            return float(values[i])
    return np.inf
