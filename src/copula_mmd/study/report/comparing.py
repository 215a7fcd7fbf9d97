"""The one rule by which tables, figures, findings and the explorer compare estimators.

1. The same cells. A mean, max or min is taken over the cells that all the estimators share.
2. The same replicates. Two estimators are compared on the replicates that both of them fitted.
3. The measure's own sense. One is worse if it is further from the measure's aim by more than Z
   paired standard errors. Otherwise the two are tied.
4. No win by failing. If the one ahead failed where the other did not, it chose the replicates on
   which they are compared, and the comparison is undecided.

The functions take `measured` rows. Those that pair replicates need them `with_terms`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from copula_mmd.numerics import Array
from copula_mmd.study.design.columns import AVERAGED
from copula_mmd.study.design.procedure import DEFAULT_LEVEL, ORACLE
from copula_mmd.study.report.rows import (
    TERMS,
    data_axes,
    group_numbers,
    stacked,
    with_noise,
)
from copula_mmd.study.report.vocabulary import ABSENT, number
from copula_mmd.study.results.summarise import OF_ERRORS, mean, usable

Z = 1.96
"""The Monte Carlo standard errors that a band spans on each side, and that a tie allows."""

MIN_REPLICATES = 30
"""With fewer, a Monte Carlo standard error is itself too rough to decide anything."""

BEST, BETTER, TIED, WORSE, UNDECIDED = "best", "better", "tied", "worse", "undecided"

UNDECIDED_IN_WORDS = "the one ahead failed on replicates that another fitted"
ROUGH_IN_WORDS = "With so few replicates, the errors and the comparisons are rough."

OF_ANY_REPLICATES = (
    *("bias", "relative_bias", "mse", "rmse", "coverage", "length"),
    *("bias_difference", "mse_difference", *AVERAGED),
)
"""The measures whose terms give their value on any subset of the replicates. A median's do not."""

Aim = str | float
"""What is best: "min", "max", a number to be near, the interval's "level", or "none"."""

_ERRORS = ("mse", "rmse", "sd", "mse_ratio", "mse_difference", "worst_error", "mad")
_AIMS: dict[str, Aim] = {
    **dict.fromkeys((*_ERRORS, "length", "distance", "divergence", "seconds"), "min"),
    **dict.fromkeys(("bias", "median_bias", "relative_bias"), 0.0),
    "coverage": "level",
    "correct": "max",
}
"""Other measures have no best. A test should reject a false family, and not a true one."""


def aim_of(measure: str, best: Aim | None = None) -> Aim:
    """Return the user's `best`, or else the measure's own aim. A user's measure has none."""
    return _AIMS.get(measure, "none") if best is None else best


def aim_in_words(aim: Aim) -> str:
    if isinstance(aim, str):
        return {"min": "least", "max": "largest", "level": "nearest its level", "none": ""}[aim]
    return f"nearest {number(aim)}"


def tie_in_words(aim: Aim) -> str:
    """Say when `compare` calls a row tied with the best."""
    told = f"behind the best by at most {Z} standard errors, "
    told += "paired over the replicates that both fitted"
    if aim in ("min", "max", "none"):
        return f"{told}."
    return (
        f"{told}. Where a value may lie on either side of its aim, that error is the larger of "
        "those of the difference and of the sum."
    )


def in_shared_cells(
    rows: pd.DataFrame, reduce: Mapping[str, str], keep: Sequence[str]
) -> "pd.Series[bool]":
    """Tell for each row whether all the estimators that it is compared with have its cell.

    `keep` is the axes that remain after `reduce`. Rows are compared if they agree in the data's
    axes among those. The other axes tell the estimators apart.
    """
    if not reduce or rows.empty:
        return pd.Series(True, rows.index)
    of_setting = ("estimand", "measure", *data_axes(rows))
    setting = group_numbers(rows, [axis for axis in keep if axis in of_setting])
    estimator = pd.Series(group_numbers(rows, keep), rows.index)
    in_the_cell = estimator.groupby([setting, rows["cell"].to_numpy()]).transform("nunique")
    return in_the_cell == estimator.groupby(setting).transform("nunique")


def reduced(rows: pd.DataFrame, reduce: Mapping[str, str], keep: Sequence[str]) -> pd.DataFrame:
    """Collapse each axis of `reduce` in turn, over the shared cells, and add up `failed`.

    The value is missing where the estimators share no cell. It is also missing if one in its group
    is, since to skip the cell where every fit failed would flatter the estimator.
    """
    if not reduce or rows.empty:
        return rows
    remaining, of_data = [*keep, *reduce], data_axes(rows)
    rows = rows.reset_index(drop=True)
    is_shared = in_shared_cells(rows, reduce, keep)
    shares_any = is_shared.groupby(group_numbers(rows, keep)).transform("any")
    rows = rows.assign(value=rows["value"].where(shares_any), mcse=rows["mcse"].where(shares_any))
    rows = rows[is_shared | ~shares_any]
    rows = with_noise(rows) if "mean" in reduce.values() else rows
    for axis, how in reduce.items():
        remaining.remove(axis)
        rows = rows.reset_index(drop=True)
        by = group_numbers(rows, remaining)
        rows = rows.assign(failed=rows["failed"].groupby(by).transform("sum"))
        rows = _means(rows, by, axis in of_data) if how == "mean" else _extremes(rows, by, how)
    return rows


def _means(rows: pd.DataFrame, by: Array, over_cells: bool) -> pd.DataFrame:
    """Return one row for each group of `by`, with the group's mean and its error."""
    size = np.bincount(by)
    # Cells are independent. Estimators share their data, so their errors may add up.
    power = 2 if over_cells else 1
    means: dict[str, Any] = {
        "value": np.bincount(by, rows["value"]) / size,
        "mcse": np.bincount(by, rows["mcse"] ** power) ** (1 / power) / size,
    }
    if "noise" in rows:  # This gives the error whether or not the rows are independent.
        noise = _mean_arrays(stacked(rows, "noise"), by)
        mcse = np.where(np.isnan(means["value"]), np.nan, np.linalg.norm(noise, axis=1))
        means |= {"noise": list(noise), "mcse": mcse}
    if TERMS in rows:
        means[TERMS] = list(_mean_arrays(stacked(rows), by))
    return rows.groupby(by).head(1).assign(**means)


def _extremes(rows: pd.DataFrame, by: Array, how: str) -> pd.DataFrame:
    """Return the row of each group with the `max` or the `min`, or one that lacks a value."""
    score = (rows["value"] if how == "max" else -rows["value"]).fillna(np.inf)
    return rows.loc[score.groupby(by).idxmax()]


def _mean_arrays(arrays: Array, by: Array) -> Array:
    sums = np.zeros((by.max() + 1, arrays.shape[1]))
    np.add.at(sums, by, arrays)
    return np.asarray(sums / np.bincount(by)[:, None])


def skipped(rows: pd.DataFrame, rivals: pd.DataFrame) -> tuple[Array, Array]:
    """Tell for each row whether it lacks a replicate that its rival has, and then the reverse."""
    own, other = np.isnan(stacked(rows)), np.isnan(stacked(rivals))
    failed, rival_failed = rows["failed"].to_numpy(), rivals["failed"].to_numpy()
    # Where the terms are unknown, so is which replicates failed.
    is_known = ~own.all(axis=1) & ~other.all(axis=1)
    lacks = np.where(is_known, (own & ~other).any(axis=1), failed > 0)
    rival_lacks = np.where(is_known, (other & ~own).any(axis=1), rival_failed > 0)
    return lacks | (failed > rival_failed), rival_lacks | (rival_failed > failed)


def compare(rows: pd.DataFrame, rivals: pd.DataFrame, aim: Aim) -> pd.DataFrame:
    """Compare each row with the rival in the same position.

    Returns the `gap` by which the row is further from the aim, its standard `error`, the number of
    `replicates` that were paired, and the row's `outcome`, which is empty if the gap is NaN.
    Two rows count as independent if they have no replicates to pair, or if their replicates differ
    and the measure is not among `OF_ANY_REPLICATES`.
    """
    own, other = stacked(rows), stacked(rivals)
    has, rival_has = ~np.isnan(own), ~np.isnan(other)
    are_alike = (has == rival_has).all(axis=1)
    can_pair = are_alike | rows["measure"].isin(OF_ANY_REPLICATES).to_numpy()
    in_both = has & rival_has & can_pair[:, None]
    paired = in_both.sum(axis=1)
    paired[paired < 2] = 0
    (x, a), (y, b) = _on_replicates(rows, own, in_both), _on_replicates(rivals, other, in_both)
    x, y = _offsets(rows, x, aim), _offsets(rivals, y, aim)
    x_mcse, y_mcse = rows["mcse"].to_numpy(float), rivals["mcse"].to_numpy(float)
    unpaired = np.hypot(x_mcse, y_mcse)
    of_difference = np.where(paired > 0, mean(a - b)[1], unpaired)
    gap, error = x - y, of_difference
    if aim not in ("min", "max"):
        of_sum = np.where(paired > 0, mean(a + b)[1], unpaired)
        # |x| - |y| is ±(x - y) on one side of the aim, and ±(x + y) on opposite sides.
        gap, error = abs(x) - abs(y), np.where(x * y >= 0, of_difference, of_sum)
        are_sides_known = (abs(x) > Z * x_mcse) & (abs(y) > Z * y_mcse)
        error = np.where(are_sides_known, error, np.maximum(of_difference, of_sum))
    gap = np.where(abs(gap) <= 1e-9 * abs(y), 0, gap)  # Rounding is no gap.

    own_skips, rival_skips = skipped(rows, rivals)
    wins_by_failing = (own_skips & (gap < 0)) | (rival_skips & (gap > 0))
    is_undecided = wins_by_failing | (own_skips & rival_skips)
    outcome = np.select(
        [np.isnan(gap), is_undecided, gap > Z * error, gap < -Z * error],
        ["", UNDECIDED, WORSE, BETTER],
        default=TIED,
    )
    found = {"gap": gap, "error": error, "replicates": paired, "outcome": outcome}
    return pd.DataFrame(found, rows.index)


def _on_replicates(rows: pd.DataFrame, every: Array, kept: Array) -> tuple[Array, Array]:
    """Return each row's value and terms on the `kept` replicates, from the terms of `every` one.

    With fewer than two of those, the value stays as it is.
    """
    value, some = rows["value"].to_numpy(float, copy=True), np.where(kept, every, np.nan)
    count = kept.sum(axis=1)
    changes = (count > 1) & (count < usable(every)) & ~np.isnan(value)
    is_root = changes & (rows["measure"] == "rmse").to_numpy()
    # The RMSE's terms are (s + m)/(2√m), with m the mean of all the squares s. Take it afresh.
    root = mean(every[is_root])[0][:, None]
    some[is_root] = OF_ERRORS["rmse"](lambda _: 2 * root * some[is_root] - root**2).terms
    value[changes] = mean(some[changes])[0]
    return value, some


def _offsets(rows: pd.DataFrame, value: Array, aim: Aim) -> Array:
    """Return each value less its aim. For a min or a max, return a value that should be least."""
    if aim in ("min", "max"):
        return value if aim == "min" else -value
    return np.asarray(value - (_confidence_levels(rows) if aim == "level" else float(aim)))


def _confidence_levels(rows: pd.DataFrame) -> Array:
    return rows["level"].replace({ABSENT: DEFAULT_LEVEL}).to_numpy(float)


def ranked(rows: pd.DataFrame, setting: Sequence[str], aim: Aim) -> pd.DataFrame:
    """Return the `ranking` that each competing row is in, and its `place` there, in order.

    Rows of one measure compete if they agree in the `setting`, and intervals in their level too.
    The fewest failures come first, and then the best value. The oracle is told which rows are
    outliers, so it does not compete.
    """
    rows = rows[rows["value"].notna() & (rows["method"] != ORACLE) & (aim != "none")]
    if rows.empty:
        return pd.DataFrame({"ranking": 0, "place": 0}, rows.index)
    if rows["measure"].iloc[0] in ("coverage", "length"):
        rows, setting = rows.assign(level=_confidence_levels(rows)), [*setting, "level"]
    offsets = _offsets(rows, rows["value"].to_numpy(float), aim)
    loss = offsets if aim in ("min", "max") else abs(offsets)
    fitted = usable(stacked(rows))
    keys = {
        "ranking": group_numbers(rows, setting),
        "failed": rows["failed"],
        "lacking": np.where(fitted > 0, fitted.max() - fitted, 0),
        "loss": [float(f"{x:.9g}") for x in loss],  # Values that differ by rounding share a place.
    }
    order = pd.DataFrame(keys, rows.index).sort_values(list(keys), kind="stable")
    steps = pd.Series(group_numbers(order, list(keys)), order.index)
    places = steps.groupby(order["ranking"]).rank(method="min").astype(int)
    return pd.DataFrame({"ranking": order["ranking"], "place": places})


def outcomes(rows: pd.DataFrame, setting: Sequence[str], aim: Aim) -> "pd.Series[str]":
    """Return `BEST` for the first of each ranking, and for the others their outcome against it.

    If one of those is undecided, so is the whole ranking. A row with no rival has no outcome.
    """
    order = ranked(rows, setting, aim)
    order = order[order["ranking"].duplicated(keep=False)]
    if order.empty:
        return pd.Series("", rows.index)
    leaders = order.index.to_series().groupby(order["ranking"]).transform("first")
    found = compare(rows.loc[order.index], rows.loc[leaders], aim)["outcome"]
    is_open = ((found == UNDECIDED) & (leaders != order.index)).groupby(order["ranking"])
    found = found.mask(order["place"] == 1, BEST).mask(is_open.transform("any"), UNDECIDED)
    return found.reindex(rows.index, fill_value="")
