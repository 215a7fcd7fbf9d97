"""The types of the columns in result files."""

from collections.abc import Sequence

import pyarrow as pa

from copula_mmd.study.design import columns
from copula_mmd.study.design.blunders import SETTINGS

OPTIONAL = tuple(
    x for x in (*columns.SHAPES, *columns.HELD, *SETTINGS) if x not in ("df", "fitted_df")
)
"""A file has these only if it uses them. Programs written for version 1 expect the other two."""

_TYPES = {
    **dict.fromkeys((*columns.CELL, *columns.ESTIMATOR), pa.string()),
    **dict.fromkeys(("estimand", "reference", "versus"), pa.string()),
    **dict.fromkeys(("rotation", "n", "d", "fitted_rotation", "resamples"), pa.int64()),
    **dict.fromkeys(("levels", "replicates", "failed", "boundary"), pa.int64()),
    **dict.fromkeys(("tau", *columns.PARAMETERS, *columns.HELD, "epsilon"), pa.float64()),
    **dict.fromkeys((*SETTINGS, "gamma", "alpha", "level"), pa.float64()),
}


def schema_of(names: Sequence[str]) -> pa.Schema:
    return pa.schema((name, _TYPES.get(name, pa.float64())) for name in names)


def completed(table: pa.Table, names: Sequence[str]) -> pa.Table:
    """These columns, with nulls for those that the table lacks, and then any others that it has."""
    for field in schema_of(names):
        if field.name not in table.column_names:
            table = table.append_column(field, pa.nulls(len(table), field.type))
    return table.select(list(dict.fromkeys([*names, *table.column_names])))
