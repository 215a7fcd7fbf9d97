"""The types of the columns in result files."""

from collections.abc import Iterable, Mapping, Sequence

import pyarrow as pa

from copula_mmd.study.design import columns
from copula_mmd.study.design.outlier_laws import SETTINGS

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
_ARROW = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}


def schema_of(names: Sequence[str], params: Mapping[str, type] | None = None) -> pa.Schema:
    """`params` has the types of a scenario's own columns."""
    types = _TYPES | {name: _ARROW[kind] for name, kind in (params or {}).items()}
    return pa.schema((name, types.get(name, pa.float64())) for name in names)


def with_params(names: Sequence[str], data: Iterable[str], estimator: Iterable[str]) -> list[str]:
    """The params of the data follow the columns of a cell, and the others an estimator's."""
    after = {columns.CELL[-1]: data, columns.ESTIMATOR[-1]: estimator}
    return [column for name in names for column in (name, *after.get(name, ()))]


def common_type(types: set[pa.DataType]) -> pa.DataType:
    """For a param whose values are of one type in one scenario, and of another in the next."""
    if len(types) == 1:
        return next(iter(types))
    return pa.float64() if types == {pa.int64(), pa.float64()} else pa.string()


def completed(table: pa.Table, names: Sequence[str]) -> pa.Table:
    """These columns, with nulls for those that the table lacks, and then any others that it has."""
    for field in schema_of(names):
        if field.name not in table.column_names:
            table = table.append_column(field, pa.nulls(len(table), field.type))
    return table.select(list(dict.fromkeys([*names, *table.column_names])))
