"""Gross errors: raw values beyond a gap that their column's own tail cannot explain.

With X₍ₖ₎ the k-th largest distance from the median, the spacings k log(X₍ₖ₎/X₍ₖ₊₁₎) of a power tail
are independent exponentials, and those of any lighter tail shrink towards the top. So each spacing
is tested against the mean of the m below it, with the p-value (1 + spacing/their sum)^(-m).

A repeated value counts once, so that rounding makes no gaps. But a code, which is repeated more
than any of the values below it, counts for as many times more.
"""

import numpy as np

from copula_mmd.numerics import Array

FALSE_ALARMS = 0.008
"""For a whole table whose tails are pure powers."""

_ONE_SIDED = 0.1
"""The part of that for each tail alone. Most goes to both together, as a misprint spoils both."""
_IN_THE_TAIL = 200
"""With fewer rows, the spacings that are compared reach into the bulk, so it must be stricter."""
_LEAST_GAP = 2
_MOST_SHARE = 0.25
_BELOW = (8, 100)
"""The fewest and the most spacings to compare with."""


def gross_errors(x: Array) -> Array:
    """Which cells of a table (n, d) are gross errors."""
    found, level = np.zeros(x.shape, bool), FALSE_ALARMS / x.shape[1]
    level *= min(len(x) / _IN_THE_TAIL, 1)
    for j, column in enumerate(x.T):
        column = column.astype(float)
        deviations = column / 2 - np.median(column) / 2  # Halves cannot overflow.
        sides = np.abs(deviations), deviations, -deviations
        for sizes, part in zip(sides, (1 - 2 * _ONE_SIDED, _ONE_SIDED, _ONE_SIDED), strict=True):
            # Errors inflate the k of every value below them, so the rest are tested without them.
            while (least := _least_error(sizes[~found[:, j]], part * level)) < np.inf:
                found[:, j] |= sizes >= least
                if found[:, j].mean() > _MOST_SHARE:
                    break
    return found


def _least_error(sizes: Array, level: float) -> float:
    """The size above the clearest gap."""
    distinct, counts = (part[::-1] for part in np.unique(sizes[sizes > 0], return_counts=True))
    fewest, most = _BELOW
    m = int(np.clip(len(distinct) // 4, fewest, most))
    gaps = -np.diff(np.log(distinct))
    k = np.arange(1, len(gaps) + 1)
    total = np.append(0, (k * gaps).cumsum())
    rows_above = counts.cumsum()
    is_few = rows_above[:-1] <= _MOST_SHARE * len(sizes)
    k = k[(gaps >= np.log(_LEAST_GAP)) & is_few & (k + m <= len(gaps))]
    most_repeated = counts[k[:, None] + np.arange(m)].max(axis=1)
    spacings = np.maximum(k, rows_above[k - 1] / most_repeated) * gaps[k - 1]
    p = (1 + spacings / np.maximum(total[k + m] - total[k], 1e-300)) ** -m
    # The level is shared out over k as 2/((k + 1)(k + 2)), which sums to 1.
    excess = p / (level * 2 / ((k + 1.0) * (k + 2)))
    return float(distinct[k[excess.argmin()] - 1]) if (excess < 1).any() else np.inf
