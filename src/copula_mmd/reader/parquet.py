"""A Parquet file as a table, with numbers as they are and all else as text."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from copula_mmd.data.containers import MAX_VALUES, column_values, index_names, is_ordered
from copula_mmd.errors import InputError
from copula_mmd.reader.layout import FoundTable
from copula_mmd.reader.numbers import TEXT, Column

SUFFIXES = (".parquet", ".pq")
SIGNATURE = b"PAR1"


def _opened(source: Path | bytes) -> pq.ParquetFile:
    return pq.ParquetFile(pa.BufferReader(source) if isinstance(source, bytes) else source)


def read_parquet(source: Path | bytes) -> FoundTable:
    try:
        with _opened(source) as file:
            schema, n = file.schema_arrow, file.metadata.num_rows
            usable = [field.name for field in schema if _is_usable(field.type)]
            if (size := n * len(usable)) > MAX_VALUES:
                raise InputError(f"The file has {size:,} values, and the limit is {MAX_VALUES:,}.")
            content = file.read(list(dict.fromkeys(usable)))
        columns = {}
        for j, field in enumerate(schema):
            if _is_usable(field.type):
                twins_before = schema.names[:j].count(field.name)
                at = content.schema.get_all_field_indices(field.name)[twins_before]
                columns[j] = _cells(content.column(at), field.name)
            else:
                columns[j] = pd.Series(f"<{field.type}>", range(n), TEXT)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The file is not readable as Parquet: {error}") from error
    rows = pd.DataFrame(columns, index=range(n)).set_axis(schema.names, axis=1)
    rows.index = pd.RangeIndex(1, n + 1, name="row")
    ordered = {field.name for field in schema if is_ordered(field.type)}
    notes = _lost_orders(schema)
    return FoundTable(rows, notes, index_names=index_names(schema), ordered_names=ordered)


def as_stored(source: Path | bytes, rows: "pd.Index[int]") -> pd.DataFrame:
    """Return some rows, numbered from 1, with every column in its own type."""
    with _opened(source) as file:
        content = file.read().take(rows.to_numpy() - 1)
    return pd.DataFrame(content.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True))


def _is_number(kind: pa.DataType) -> bool:
    tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean
    return any(test(kind) for test in tests)


def _is_usable(kind: pa.DataType) -> bool:
    """Return whether a column can be fitted, or can label the rows. The others are never read."""
    if pa.types.is_dictionary(kind):
        return is_ordered(kind) or _is_usable(kind.value_type)
    is_text = kind in (pa.string(), pa.large_string(), pa.string_view())
    return is_text or _is_number(kind) or pa.types.is_date(kind) or pa.types.is_timestamp(kind)


def _cells(column: pa.ChunkedArray, name: str) -> Column:
    if is_ordered(column.type):
        return pd.Series(column_values(column, name))
    if _is_number(column.type):
        return pd.Series(column.cast(pa.float64(), safe=False).to_numpy())
    text = pd.Series(column.cast(pa.large_string()).fill_null(""), dtype=TEXT)
    if pa.types.is_timestamp(column.type):
        return text.str.replace(r"( 00:00:00)?(\.0+)?$", "", regex=True)
    return text


def _lost_orders(schema: pa.Schema) -> list[str]:
    """Return a note for each column of numeric categories, whose order Arrow does not write."""
    described = (schema.pandas_metadata or {}).get("columns", [])
    ordered = {x.get("field_name") for x in described if (x.get("metadata") or {}).get("ordered")}
    return [
        f"The file does not keep the order of the categories of {field.name!r}, so their values "
        "rank them. Categories saved as text keep their order."
        for field in schema
        if field.name in ordered and _is_number(field.type)
    ]
