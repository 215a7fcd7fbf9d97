"""How far rounding alone may move each number of a summary.

The same seeds give the same data anywhere, but other processors and libraries round differently.
That moves a measure by a small share of its Monte Carlo error, where another seed or method moves
it by about all of it. A measure with no Monte Carlo error needs a floor instead.
"""

import numpy as np
import pandas as pd

from copula_mmd.inference.bound import DISTANCE_RESOLUTION
from copula_mmd.numerics import Array
from copula_mmd.study.design.columns import EVENTS, STATISTICS, measures_among

SHARE_OF_MCSE = 0.05
RELATIVE = 1e-5
RESOLUTION = 1e-7
"""Of one estimate: rounding hides where a smooth minimum lies to about √(10⁻¹⁶), or a bit more."""
REPLICATES_PER_FLIP = 1000
"""A replicate on a threshold may fall on either side. One may always, and one more in this many."""


def tolerances(published: pd.DataFrame) -> dict[str, Array]:
    """By column, for rows indexed by scenario, cell, estimator and estimand. Times have none.

    A tolerance is infinite where the number is only rounding, such as 0/0.
    """
    flips = 1 + numbers(published, "replicates") // REPLICATES_PER_FLIP
    none = np.zeros(len(published))
    allowed = {"replicates": none, "failed": none, "boundary": flips}
    floors = _floors(published, flips)
    # A measure that a later release added has nothing to be compared with.
    measures = dict.fromkeys([*STATISTICS, *measures_among(list(published.columns))])
    for name in (x for x in measures if x in published and x != "seconds"):
        spread = SHARE_OF_MCSE * _size(published, f"{name}_mcse")
        for column in (name, f"{name}_mcse"):
            floor = floors.get(column, floors.get(name, RESOLUTION))
            allowed[column] = floor + spread + RELATIVE * _size(published, column)
    return allowed


def _floors(rows: pd.DataFrame, flips: Array) -> dict[str, Array | float]:
    """What moving each estimate by its resolution δ does to a measure, and to its error."""
    rmse, versus = np.sqrt(_size(rows, "mse")), np.sqrt(_size(_references(rows), "mse"))
    delta = RESOLUTION * (1 + rmse)
    mse, versus_mse = (delta * (2 * root + delta) for root in (rmse, versus))
    ratio = (mse + _size(rows, "mse_ratio") * versus_mse) / np.maximum(versus, delta) ** 2
    share = flips / np.maximum(numbers(rows, "replicates") - _size(rows, "failed"), 1)

    def unless_zero(divisor: str, floor: Array) -> Array:
        return np.where(np.abs(numbers(rows, divisor)) <= delta, np.inf, floor)

    return {
        **dict.fromkeys(("bias", "rmse", "sd", "bias_difference", "median_bias", "mad"), delta),
        **dict.fromkeys(("coverage", *EVENTS), share),
        **dict.fromkeys(("distance", "best_distance", "bound"), DISTANCE_RESOLUTION),
        "relative_bias": delta
        * (1 + _size(rows, "relative_bias") / np.maximum(_size(rows, "bias"), delta)),
        "mse": mse,
        "mse_difference": mse + versus_mse,
        "mse_ratio": np.where(numbers(_references(rows), "mse") <= delta**2, np.inf, ratio),
        "rmse_mcse": unless_zero("rmse", delta),
        "sd_mcse": unless_zero("sd", delta),
        "studentised": unless_zero("standard_error", delta),
    }


def _references(rows: pd.DataFrame) -> pd.DataFrame:
    """For each row, the one that its paired measures compare it with."""
    keys = rows.index.to_frame()
    keys["estimator"] = rows.get("reference", keys["estimator"])
    return rows.reindex(pd.MultiIndex.from_frame(keys))


def numbers(rows: pd.DataFrame, column: str) -> Array:
    """NaN where the value or the whole column is missing."""
    return rows.reindex(columns=[column])[column].to_numpy(float, na_value=np.nan)


def _size(rows: pd.DataFrame, column: str) -> Array:
    return np.nan_to_num(np.abs(numbers(rows, column)), posinf=0)
