"""The types of the columns in result files, and the reader of any release's files."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from copula_mmd.errors import InputError, shown
from copula_mmd.study.design import columns
from copula_mmd.study.design.outlier_laws import KIND_PARAMS
from copula_mmd.study.files.storage import FORMAT_VERSION, read_metadata

if TYPE_CHECKING:
    import pandas as pd

OPTIONAL = tuple(
    x for x in (*columns.SHAPES, *columns.HELD, *KIND_PARAMS) if x not in ("df", "fitted_df")
)
"""The columns that a file has only if it uses them. Version 1 always had the two of `df`."""

_TYPES = {
    **dict.fromkeys((*columns.CELL, *columns.ESTIMATOR), pa.string()),
    **dict.fromkeys(("estimand", "reference", "versus"), pa.string()),
    **dict.fromkeys(("rotation", "n", "d", "fitted_rotation", "resamples"), pa.int64()),
    **dict.fromkeys(("levels", "replicates", "failed", "boundary"), pa.int64()),
    **dict.fromkeys(("tau", *columns.PARAMETERS, *columns.HELD, "epsilon"), pa.float64()),
    **dict.fromkeys((*KIND_PARAMS, "gamma", "alpha", "level"), pa.float64()),
}
_ARROW = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
_WANTED = "a study's summary.parquet, differences.parquet or estimates.parquet"


def schema_of(names: Sequence[str], params: Mapping[str, type] | None = None) -> pa.Schema:
    """Return the schema of these columns. `params` has the types of a scenario's own."""
    types = _TYPES | {name: _ARROW[kind] for name, kind in (params or {}).items()}
    return pa.schema((name, types.get(name, pa.float64())) for name in names)


def read_results(path: str | os.PathLike[str]) -> "pd.DataFrame":
    """Read a study's summary, differences or estimates, as any release wrote them.

    Args:
        path: A `summary.parquet`, `differences.parquet` or `estimates.parquet` under `results/`.

    Returns:
        The file's rows, in this release's columns. Every column that describes a cell or an
        estimator is there, and null where it does not apply. `attrs` holds the file's own
        `format_version`, its `seed` and the packages' `versions`.

    Raises:
        InputError: The file is missing, damaged, of another kind, or from a later release.

    In a folder with the paper's published results:

    >>> import copula_mmd as cm
    >>> summary = cm.read_results("results/published/summary.parquet")
    >>> rows = summary.query("scenario == 'sample-size' and estimand == 'tau'")
    >>> rmse = rows.groupby("n")["rmse"].mean()
    >>> bool(rmse.iloc[0] > rmse.iloc[-1])
    True
    >>> summary.attrs["seed"]
    20220101
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of {_WANTED}, not {shown(path)}.")
    path = Path(path).expanduser()
    table = _table(path)
    try:
        metadata = read_metadata(path)
        origin = {key: metadata[key] for key in ("format_version", "seed", "versions")}
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{path} has no format version, so it is not {_WANTED}.") from None
    version = origin["format_version"]
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has format version {version!r}, and this release reads 1 to "
            f"{FORMAT_VERSION}. Upgrade copula-mmd."
        )
    names = _columns(path, table)
    if version == 1:
        table = _from_version_1(table)
    if "method" in names and "set_aside" not in table.column_names:  # 0.2.0 had no such choice.
        table = table.append_column("set_aside", pa.nulls(len(table), table["method"].type))
    for field in schema_of(names):
        if field.name not in table.column_names:
            table = table.append_column(field, pa.nulls(len(table), field.type))
    in_order = list(dict.fromkeys([*names, *table.column_names]))
    rows: pd.DataFrame = table.select(in_order).to_pandas()
    rows.attrs.update(origin)
    return rows


def _table(path: Path) -> pa.Table:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name {_WANTED}.")
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            return file.read()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} is damaged, or is not a Parquet file: {error}") from None


def _columns(path: Path, table: pa.Table) -> list[str]:
    """Return the columns that this release gives a file of this kind."""
    stored = set(table.column_names)
    if {"estimator", "versus"} <= stored:
        return list(columns.DIFFERENCES)
    if {"estimator", "estimand", "method"} <= stored:
        return list(columns.SUMMARY)
    if {"estimator", "replicate", "method"} <= stored:
        stored.update(columns.CELL, columns.ESTIMATOR)
        return [name for name in columns.ESTIMATES if name in stored]
    raise InputError(f"{path} is a job's own file, and not {_WANTED}.")


def _from_version_1(table: pa.Table) -> pa.Table:
    """Add `ties`. In version 1, every built-in method took a tied value at its average rank."""
    if "method" not in table.column_names:
        return table
    ties = pc.if_else(pc.is_null(table["function"]), "average", None)
    return table.append_column("ties", ties.cast(table["method"].type))
