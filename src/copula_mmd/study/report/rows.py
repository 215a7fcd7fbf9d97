"""Reads a summary, and selects and groups the rows that a figure, a table or a finding shows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from copula_mmd.numerics import Array
from copula_mmd.study.design.columns import EVENTS, SUMMARY, WORKING, measures_among, with_mcse
from copula_mmd.study.design.outlier_laws import KIND_PARAMS
from copula_mmd.study.design.procedure import Label
from copula_mmd.study.files.storage import read_metadata
from copula_mmd.study.report.vocabulary import ABSENT, estimator_name
from copula_mmd.study.results.terms import noise, terms
from copula_mmd.study.spec.view import AXES, DATA_AXES, ESTIMATOR_AXES, Where, satisfies

Key = dict[str, Any]
"""A value for each of some axes."""

SHARES = ("coverage", *EVENTS, "p_value")
"""The measures that lie between 0 and 1."""

TERMS = "terms of the replicates"
"""The column that `with_terms` adds. No param of a function can have this name."""

_LABEL_COLUMNS = {"estimator": "label", "contamination": "contamination_label"}
"""The axes that are shown by a name, each with the column that keeps its label in the results."""

_BUILT_IN = {*SUMMARY, *AXES, *_LABEL_COLUMNS.values(), *WORKING, TERMS}
_OPTIONS_OF_MMD = ("gamma", "alpha", "kernel", "scale", "solver", "start")
_OWN_OUTLIERS = re.compile(r" contamination=[^=]*\.py:")


def read_summary(path: Path) -> pd.DataFrame:
    """Read a summary, with `ABSENT` where an axis is null.

    `estimator` and `contamination` become the names that a reader sees, and their labels move
    to `label` and `contamination_label`. `given_name` is the user's name for an estimator.
    `shared_fits` is the path of the estimates if cells share their draws, and otherwise None.
    """
    stored = pq.read_table(path)
    others = stored.drop_columns([x for x in stored.column_names if x in AXES]).to_pandas()
    axes = {
        axis: _axis(stored[axis] if axis in stored.column_names else pa.nulls(len(stored)))
        for axis in (*AXES, *own_axes(others))
    }
    rows = pd.DataFrame({**dict(others.items()), **axes})
    metadata = read_metadata(path)
    given = metadata["names"]
    shared_fits = path.with_name("estimates.parquet") if metadata["share_draws"] else None
    distinct = rows.drop_duplicates("estimator")[list(ESTIMATOR_AXES)]
    names = {row["estimator"]: estimator_name(row) for row in records(distinct)} | given
    added = {
        "shared_fits": pd.Series(shared_fits, rows.index, dtype=object),
        "label": rows["estimator"],
        "given_name": rows["estimator"].map(dict.fromkeys(names, ABSENT) | given),
        "estimator": rows["estimator"].map(names),
        "contamination_label": rows["contamination"],
        "contamination": rows["contamination"].map(metadata["contaminations"]),
    }
    return rows.assign(**{name: values.astype(object) for name, values in added.items()}).copy()


def _axis(column: pa.ChunkedArray) -> "pd.Series[Any]":
    if pa.types.is_boolean(column.type):
        column = column.cast(pa.string())
    values = np.array(column.to_numpy(zero_copy_only=False), dtype=object)
    values[column.is_null().to_numpy(zero_copy_only=False)] = ABSENT
    return pd.Series(values, dtype=object)


def without_scale(rows: pd.DataFrame) -> pd.DataFrame:
    """Take the scale out of the estimators' names, so that `reduce` can collapse it."""
    is_ours = rows["given_name"] == ABSENT
    pairs = zip(rows["estimator"], rows["scale"], strict=True)
    names = pd.Series([name.removesuffix(f", {scale} scale") for name, scale in pairs], rows.index)
    return rows.assign(estimator=names.where(is_ours, rows["estimator"]).astype(object))


def own_axes(rows: pd.DataFrame) -> list[str]:
    """Return the columns that the scenario's plug-ins add."""
    of_measures = with_mcse(*measures_among(list(rows.columns)))
    return [name for name in rows.columns if name not in _BUILT_IN and name not in of_measures]


def borrowed_axes(rows: pd.DataFrame) -> list[str]:
    """Return the built-in columns, such as `gamma`, that here hold a param of a plug-in."""
    by_a_function = rows["function"] != ABSENT
    own_outliers = [cell for cell in rows["cell"].unique() if _OWN_OUTLIERS.search(cell)]
    has_own_outliers = rows["cell"].isin(own_outliers)
    return [
        *(axis for axis in _OPTIONS_OF_MMD if values_of(rows.loc[by_a_function, axis])),
        *(axis for axis in KIND_PARAMS if values_of(rows.loc[has_own_outliers, axis])),
    ]


def data_axes(rows: pd.DataFrame) -> list[str]:
    """Return the axes that describe a cell, and not an estimator in it."""
    cells = rows["cell"].nunique()
    own = (x for x in own_axes(rows) if len(rows[["cell", x]].drop_duplicates()) == cells)
    return [*DATA_AXES, *own]


def records(rows: pd.DataFrame) -> list[Key]:
    """Return each row as a dictionary. `to_dict` is many times slower on a table this wide."""
    names = rows.columns.tolist()
    return [dict(zip(names, values, strict=True)) for values in rows.to_numpy(object).tolist()]


def keep_rows(rows: pd.DataFrame, where: Where) -> pd.DataFrame:
    is_kept = np.ones(len(rows), bool)
    for axis, condition in where.items():
        codes, values = rows[_LABEL_COLUMNS.get(axis, axis)].factorize(use_na_sentinel=False)
        taken = [None if x == ABSENT else x for x in values]
        if axis == "estimator":  # A condition may name its label, or the name that it was given.
            given = dict(zip(rows["label"].tolist(), rows["given_name"].tolist(), strict=True))
            taken = [Label(x, given[x]) for x in values]
        is_kept &= np.array([satisfies(x, condition) for x in taken], bool)[codes]
    return rows if is_kept.all() else rows[is_kept]


def select(rows: pd.DataFrame, where: Where, axes: Sequence[str]) -> pd.DataFrame:
    """Return the rows that meet `where`, for a view that gives these axes a role."""
    return keep_rows(rows, with_estimand(rows, where, axes))


def with_estimand(rows: pd.DataFrame, where: Where, axes: Sequence[str]) -> Where:
    """Return `where` with the usual estimand, unless it or one of the `axes` chooses another.

    The usual one is τ, or θ for generators that declare only a true θ.
    """
    usual = "theta" if (rows["tau"] == ABSENT).all() and values_of(rows["theta"]) else "tau"
    return where if "estimand" in axes else {"estimand": usual, **where}


def measured(rows: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Add one measure as `value`, and its Monte Carlo standard error as `mcse`."""
    value, mcse = (rows[column].astype(float) for column in (measure, f"{measure}_mcse"))
    return rows.assign(measure=measure, value=value.where(np.isfinite(value)), mcse=mcse)


def recorded(rows: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """Drop the estimators that record none of these measures, such as coverage without intervals.

    An estimator that lacks a value because its fits failed stays, and is shown as missing.
    """
    has_value = rows[list(measures)].notna().any(axis=1)
    has_only_failures = rows["failed"] == rows["replicates"]
    kept = rows["label"].isin(rows.loc[has_value | has_only_failures, "label"])
    return rows[kept] if has_value.any() else rows


def fits_another_family(rows: pd.DataFrame) -> bool:
    """Tell whether all the built-in methods fit one family, which is not always the true one."""
    built_in = rows[rows["function"] == ABSENT]
    fitted = built_in["fitted_family"]
    is_another = (fitted != built_in["family"]) & (fitted != "auto")
    return fitted.nunique() == 1 and bool(is_another.any())


def shares_draws(rows: pd.DataFrame) -> bool:
    return bool(rows["shared_fits"].notna().any())


def with_terms(rows: pd.DataFrame, estimates: Path) -> pd.DataFrame:
    """Add to `measured` rows each replicate's term of the measure, by which two rows are paired."""
    return rows.assign(**{TERMS: list(terms(estimates, rows))})


def stacked(rows: pd.DataFrame, column: str = TERMS) -> Array:
    """Return a column of arrays as one array, (rows, replicates)."""
    return np.array(rows[column].tolist())


def with_noise(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the column `noise` to `measured` rows, if cells share their draws.

    It holds the centred and scaled terms, so that two rows' dot product is their covariance.
    """
    if "noise" in rows or not shares_draws(rows):
        return rows
    return rows.assign(noise=list(noise(terms(rows["shared_fits"].iloc[0], rows))))


def values_of(values: "pd.Series[Any]") -> list[Any]:
    """Return the values that an axis takes: numbers in order, names in the scenario's order."""
    taken = [value for value in values.unique() if value != ABSENT]
    return taken if any(isinstance(value, str) for value in taken) else sorted(taken)


def groups(rows: pd.DataFrame, axes: Sequence[str]) -> Iterator[tuple[Key, pd.DataFrame]]:
    if not axes:
        yield {}, rows
        return
    for values, group in rows.groupby(list(axes), sort=False):
        yield dict(zip(axes, values, strict=True)), group


def group_numbers(rows: pd.DataFrame, axes: Sequence[str]) -> Array:
    """Number the rows from 0, so that those which agree on these axes have the same number."""
    if not axes:
        return np.zeros(len(rows), dtype=int)
    return rows.groupby(list(dict.fromkeys(axes)), sort=False).ngroup().to_numpy()


def free_axes(rows: pd.DataFrame, taken: Iterable[str]) -> list[str]:
    """Return the axes that still need a role: with those `taken`, they tell all rows apart.

    An axis that merely follows others, as the default γ follows the family, is not among them.
    """
    free: list[str] = []
    identity = np.zeros(len(rows), dtype=np.int64)
    taken = list(taken)
    order = dict.fromkeys(["estimand", *data_axes(rows), *ESTIMATOR_AXES, *own_axes(rows), "label"])
    for axis in (*taken, *order):
        refined, seen = pd.factorize(identity * len(rows) + pd.factorize(rows[axis])[0])
        if axis not in taken and len(seen) > identity.max(initial=0) + 1:
            free.append(axis)
        if len(seen) == len(rows):
            break
        identity = refined
    return free


def naming_axes(rows: pd.DataFrame, names: Iterable[str], shown: Sequence[str]) -> list[str]:
    """Return those of `names` that say what a row is where a `shown` axis does not apply.

    For example, `estimator` names the rows that have no γ.
    """

    def explains(name: str, axis: str) -> bool:
        absent = rows[axis] == ABSENT
        return absent.nunique() > 1 and bool((absent.groupby(rows[name]).nunique() == 1).all())

    return [x for x in names if x not in shown and any(explains(x, axis) for axis in shown)]


def in_order(rows: pd.DataFrame, axes: Sequence[str]) -> list[Key]:
    """Return the combinations of these axes that occur, in each axis's order, `ABSENT` last."""
    places = {axis: {x: i for i, x in enumerate([*values_of(rows[axis]), ABSENT])} for axis in axes}
    keys = records(rows[list(axes)].drop_duplicates()) if axes else [{}]
    return sorted(keys, key=lambda key: [places[axis][key[axis]] for axis in axes])
