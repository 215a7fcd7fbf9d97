"""The one rule by which tables, figures, findings and the explorer compare estimators.

1. The same cells. A mean, max or min is taken over the cells that all the estimators share.
2. The same replicates. Two estimators are compared on the replicates that both of them fitted.
3. The measure's own sense. One is worse if it is further from the measure's aim by more than Z
   paired standard errors. Otherwise the two are tied.
4. No win by failing. If the one ahead failed where the other did not, it chose the replicates on
   which they are compared, and the comparison is undecided.

The functions take `measured` rows.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from copula_mmd.numerics import Array
from copula_mmd.study.design.columns import AVERAGED
from copula_mmd.study.design.procedure import ORACLE
from copula_mmd.study.report.conventions import AIMS, LEVEL, USUAL_LEVEL, Z
from copula_mmd.study.report.labels import ABSENT, number
from copula_mmd.study.report.rows import TERMS, data_axes, with_noise
from copula_mmd.study.results.summarise import OF_ERRORS, mean, usable
from copula_mmd.study.results.terms import terms

BEST, BETTER, TIED, WORSE, UNDECIDED = "best", "better", "tied", "worse", "undecided"

UNDECIDED_IN_WORDS = "the one ahead failed on replicates that another fitted"
ROUGH_IN_WORDS = "With so few replicates, the errors and the verdicts are rough."

OF_ANY_REPLICATES = (
    *("bias", "relative_bias", "mse", "rmse", "coverage", "length"),
    *("bias_difference", "mse_difference", *AVERAGED),
)
"""The measures whose terms give their value on any subset of the replicates. A median's do not."""

Aim = str | float
"""What is best: "min", "max", `LEVEL`, a number to be near, or "none"."""


def aim_of(measure: str, best: Aim | None = None) -> Aim:
    """Return the user's `best`, or else the measure's own aim. A user's measure has none."""
    return AIMS.get(measure, "none") if best is None else best


def aim_in_words(aim: Aim) -> str:
    if isinstance(aim, str):
        return {"min": "least", "max": "largest", LEVEL: "nearest its level", "none": ""}[aim]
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
    """Tell for each row whether every estimator that it is shown beside has its cell too.

    `keep` is the axes that remain after `reduce`. Those of the data make a setting, and the others
    tell apart the estimators in it.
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
    size = np.bincount(by)
    # Cells are independent. Estimators share their data, so their errors may add up.
    power = 2 if over_cells else 1
    means: dict[str, Any] = {
        "value": np.bincount(by, rows["value"]) / size,
        "mcse": np.bincount(by, rows["mcse"] ** power) ** (1 / power) / size,
    }
    if "noise" in rows:  # This gives the error whether or not the rows are independent.
        noise = _sums(rows["noise"], by) / size[:, None]
        mcse = np.where(np.isnan(means["value"]), np.nan, np.linalg.norm(noise, axis=1))
        means |= {"noise": list(noise), "mcse": mcse}
    if TERMS in rows:
        means[TERMS] = list(_sums(rows[TERMS], by) / size[:, None])
    return rows.groupby(by).head(1).assign(**means)


def _extremes(rows: pd.DataFrame, by: Array, how: str) -> pd.DataFrame:
    score = (rows["value"] if how == "max" else -rows["value"]).fillna(np.inf)
    return rows.loc[score.groupby(by).idxmax()]


def _sums(arrays: "pd.Series[Any]", by: Array) -> Array:
    each = np.stack(arrays.tolist())
    sums = np.zeros((by.max() + 1, each.shape[1]))
    np.add.at(sums, by, each)
    return sums


def group_numbers(rows: pd.DataFrame, axes: Sequence[str]) -> Array:
    """Number the rows from 0, so that those which agree on these axes have the same number."""
    if not axes:
        return np.zeros(len(rows), dtype=int)
    return rows.groupby(list(dict.fromkeys(axes)), sort=False).ngroup().to_numpy()


def with_terms(rows: pd.DataFrame, estimates: Path) -> pd.DataFrame:
    """Add each replicate's term of the measure, by which `compare` pairs two rows."""
    return rows.assign(**{TERMS: list(terms(estimates, rows))})


def skips(rows: pd.DataFrame, rivals: pd.DataFrame) -> Array:
    """Tell for each row whether it lacks a replicate that its rival has. Both are `with_terms`."""
    own, other = (np.isnan(np.stack(side[TERMS].tolist())) for side in (rows, rivals))
    failed, rival_failed = rows["failed"].to_numpy(), rivals["failed"].to_numpy()
    # Where the terms are unknown, so is which replicates failed.
    is_known = ~own.all(axis=1) & ~other.all(axis=1)
    lacks = np.where(is_known, (own & ~other).any(axis=1), failed > 0)
    return np.asarray(lacks | (failed > rival_failed))


def compare(rows: pd.DataFrame, rivals: pd.DataFrame, aim: Aim) -> pd.DataFrame:
    """Compare each row with the rival in the same position. Both are `with_terms`.

    Returns the `gap` by which the row is further from the aim, its standard `error`, the number of
    `replicates` that were paired, and the `verdict` on the row, which is empty without a gap.
    Two rows count as independent if they have no replicates to pair, or if their replicates differ
    and the measure is not among `OF_ANY_REPLICATES`.
    """
    own, other = (np.stack(side[TERMS].tolist()) for side in (rows, rivals))
    are_alike = (np.isnan(own) == np.isnan(other)).all(axis=1)
    can_pair = are_alike | rows["measure"].isin(OF_ANY_REPLICATES).to_numpy()
    in_both = ~np.isnan(own + other) & can_pair[:, None]
    paired = np.where(in_both.sum(axis=1) > 1, in_both.sum(axis=1), 0)
    (x, a), (y, b) = _on_replicates(rows, own, in_both), _on_replicates(rivals, other, in_both)
    x, y = _offsets(rows, x, aim), _offsets(rivals, y, aim)
    x_mcse, y_mcse = rows["mcse"].to_numpy(float), rivals["mcse"].to_numpy(float)
    of_difference, of_sum = (
        np.where(paired > 0, mean(a + sign * b)[1], np.hypot(x_mcse, y_mcse)) for sign in (-1, 1)
    )
    gap, error = x - y, of_difference
    if aim not in ("min", "max"):
        # |x| - |y| is ±(x - y) on one side of the aim, and ±(x + y) on opposite sides.
        gap, error = abs(x) - abs(y), np.where(x * y >= 0, of_difference, of_sum)
        are_sides_known = (abs(x) > Z * x_mcse) & (abs(y) > Z * y_mcse)
        error = np.where(are_sides_known, error, np.maximum(of_difference, of_sum))
    gap = np.where(abs(gap) <= 1e-9 * abs(y), 0, gap)  # Rounding is no gap.

    own_skips, rival_skips = skips(rows, rivals), skips(rivals, rows)
    is_chosen = (own_skips & (gap < 0)) | (rival_skips & (gap > 0)) | (own_skips & rival_skips)
    verdict = np.select(
        [np.isnan(gap), is_chosen, gap > Z * error, gap < -Z * error],
        ["", UNDECIDED, WORSE, BETTER],
        default=TIED,
    )
    found = {"gap": gap, "error": error, "replicates": paired, "verdict": verdict}
    return pd.DataFrame(found, rows.index)


def _on_replicates(rows: pd.DataFrame, every: Array, kept: Array) -> tuple[Array, Array]:
    """Return each row's value and terms on the `kept` replicates, from the terms of `every` one.

    With fewer than two of those, the value stays as it is.
    """
    value, some = rows["value"].to_numpy(float), np.where(kept, every, np.nan)
    changes = (usable(some) > 1) & (usable(some) < usable(every)) & ~np.isnan(value)
    is_root = changes & (rows["measure"] == "rmse").to_numpy()
    # The RMSE's terms are (s + m)/(2√m), with m the mean of all the squares s. Take it afresh.
    root = mean(every[is_root])[0][:, None]
    some[is_root] = OF_ERRORS["rmse"](lambda _: 2 * root * some[is_root] - root**2).terms
    return np.where(changes, mean(some)[0], value), some


def _offsets(rows: pd.DataFrame, value: Array, aim: Aim) -> Array:
    """Return each value less its aim. Of a min or a max, return what should be least."""
    if aim in ("min", "max"):
        return value if aim == "min" else -value
    return np.asarray(value - (_levels(rows) if aim == LEVEL else float(aim)))


def _levels(rows: pd.DataFrame) -> Array:
    return rows["level"].replace({ABSENT: USUAL_LEVEL}).to_numpy(float)


def standings(rows: pd.DataFrame, setting: Sequence[str], aim: Aim) -> pd.DataFrame:
    """Return the `contest` and the `place` in it of each row that competes, in order.

    Rows of one measure compete if they agree in the `setting`, and intervals in their level too.
    The fewest failures come first, and then the best value. The oracle is told which rows are
    outliers, so it does not compete.
    """
    rows = rows[rows["value"].notna() & (rows["method"] != ORACLE) & (aim != "none")]
    if rows.empty:
        return pd.DataFrame({"contest": 0, "place": 0}, rows.index)
    if rows["measure"].iloc[0] in ("coverage", "length"):
        rows, setting = rows.assign(level=_levels(rows)), [*setting, "level"]
    offsets = _offsets(rows, rows["value"].to_numpy(float), aim)
    loss = offsets if aim in ("min", "max") else abs(offsets)
    fitted = usable(np.stack(rows[TERMS].tolist()))
    keys = {
        "contest": group_numbers(rows, setting),
        "failed": rows["failed"],
        "lacking": np.where(fitted > 0, fitted.max() - fitted, 0),
        "loss": [float(f"{x:.9g}") for x in loss],  # Values that differ by rounding share a place.
    }
    order = pd.DataFrame(keys, rows.index).sort_values(list(keys), kind="stable")
    steps = pd.Series(group_numbers(order, list(keys)), order.index)
    places = steps.groupby(order["contest"]).rank(method="min").astype(int)
    return pd.DataFrame({"contest": order["contest"], "place": places})


def verdicts(rows: pd.DataFrame, setting: Sequence[str], aim: Aim) -> "pd.Series[str]":
    """Return `BEST` for the first of each contest, and for the others their verdict against it.

    If one of those is undecided, so is the whole contest. A row with no rival has no verdict.
    """
    order = standings(rows, setting, aim)
    order = order[order["contest"].duplicated(keep=False)]
    if order.empty:
        return pd.Series("", rows.index)
    leaders = order.index.to_series().groupby(order["contest"]).transform("first")
    found = compare(rows.loc[order.index], rows.loc[leaders], aim)["verdict"]
    is_open = ((found == UNDECIDED) & (leaders != order.index)).groupby(order["contest"])
    found = found.mask(order["place"] == 1, BEST).mask(is_open.transform("any"), UNDECIDED)
    return found.reindex(rows.index, fill_value="")
