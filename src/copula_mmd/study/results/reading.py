"""Opens a result file of any format version, in today's columns."""

import os
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from copula_mmd.errors import InputError, shown
from copula_mmd.study.design import columns
from copula_mmd.study.files.storage import FORMAT_VERSION, read_metadata
from copula_mmd.study.results.schema import completed

_WANTED = "a study's summary.parquet, differences.parquet or estimates.parquet"


def read_results(path: str | os.PathLike[str]) -> pd.DataFrame:
    """A study's summary, differences or estimates, written by this release or an earlier one.

    Every column that describes a cell or an estimator is there, and null where it does not apply.
    `attrs` holds the file's own `format_version`, its `seed` and the packages' `versions`.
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
    for earlier in range(version, FORMAT_VERSION):
        table = _MIGRATIONS[earlier](table)
    if "method" in names and "set_aside" not in table.column_names:  # 0.2.0 had no such choice.
        table = table.append_column("set_aside", pa.nulls(len(table), table["method"].type))
    rows: pd.DataFrame = completed(table, names).to_pandas()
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
    """Those that a file of its kind has today. Per-fit columns depend on what was measured."""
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
    """Every built-in method took a tied value as a point at its average rank."""
    if "method" not in table.column_names:
        return table
    ties = pc.if_else(pc.is_null(table["function"]), "average", None)
    return table.append_column("ties", ties.cast(table["method"].type))


_MIGRATIONS: dict[int, Callable[[pa.Table], pa.Table]] = {1: _from_version_1}
"""From each version to the next."""
