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
    for j, column in enumerate(np.asarray(x.T, float)):
        in_order = np.sort(column)
        in_order = in_order[: in_order.searchsorted(np.nan)]
        if (is_error := _in_column(in_order, level, most_share)).any():
            found[:, j] = np.isin(column, np.unique(in_order[is_error]))
    return found


def _in_column(x: Array, level: float, most_share: float) -> Array:
    """Return which of a column's sorted values are errors."""
    median = x[(len(x) - 1) // 2] / 2 + x[len(x) // 2] / 2  # Halves cannot overflow.
    found, distance = _codes(x), np.abs(x / 2 - median / 2)
    if has_gap := _has_a_wide_gap(distance):
        found |= _beyond_a_scale(distance)
    # Taking out a code may uncover a gap. Otherwise a column without one needs no test.
    distances = [distance] if has_gap or found.any() else []
    if median > 0 and x[found.argmin()] >= 0:  # A value a thousand times too small is near 0.
        is_small = (x > 0) & (x < median)
        # From twice the median, so that a gap on this scale is a gap of the values' own too.
        below = np.log(K.LEAST_GAP) + np.log(median) - np.log(np.where(is_small, x, median))
        distances.append(is_small * below)
        level /= 2
    for distance in distances:
        # Errors raise the k of every value below them, so the rest are tested again without them.
        while _has_a_wide_gap(rest := distance[~found]):
            least = _least_error(rest, level, len(x) - len(rest), most_share)
            if least == np.inf:
                break
            found |= distance >= least
    return found


def _has_a_wide_gap(distances: Array) -> bool:
    """Return whether an outer distance is LEAST_GAP times the next, as in few clean columns."""
    first = max(len(distances) - int(K.MOST_GROSS * len(distances)) - 2, 0)
    outer = np.sort(np.partition(distances, first)[first:])
    return bool(((outer[1:] / K.LEAST_GAP >= outer[:-1]) & (outer[:-1] > 0)).any())


def _codes(x: Array) -> Array:
    """Return where a sorted column has a repeated value such as 99 or -1, alone at one end.

    A code is written in nines, or is the only negative value. Its gap is wider than the next few.
    """
    found = np.zeros(len(x), bool)
    for inwards in (x, x[::-1]):
        if inwards[1] != (end := inwards[0]):
            continue
        count = np.count_nonzero(x == end)
        is_only_negative = end < 0 and count == x.searchsorted(0)
        in_nines = _CODE.fullmatch(f"{end:.7g}")
        if not (is_only_negative or in_nines) or count >= K.MOST_GROSS * len(x):
            continue
        distinct = inwards[np.r_[True, inwards[1:] != inwards[:-1]]]
        gap, *others = np.abs(np.diff(distinct[: K.TAIL_VALUES + 1] / 2))
        if others and gap / (1 if is_only_negative else K.LEAST_GAP) > sum(others):
            found |= x == end
    return found


def _beyond_a_scale(distances: Array) -> Array:
    """Return which values lie far beyond the rest, if the rest has too few levels for a tail."""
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
