"""A file as a grid of text cells, indexed by the number of their line."""

import csv
import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError

from copula_mmd.analysis.containers import MAX_VALUES
from copula_mmd.cli.reader.numbers import TEXT, is_number
from copula_mmd.errors import InputError, choose
from copula_mmd.text import decoded

PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")

MAX_BYTES = 200 * 10**6
MAX_COLUMNS = 2000
HEAD = 200
"""The lines that show how a file is laid out."""

_HEAD_WIDTH = 10_000


def read_cells(
    path: Path, sheet: str | None, encoding: str | None
) -> tuple[pd.DataFrame, str | None]:
    """The cells, without the empty rows, and the delimiter, which a workbook lacks."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(
            f"The file has {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES // 10**6} MB. "
            "Save it as Parquet, which may be larger."
        )
    if path.suffix.lower() in WORKBOOKS:
        return _read_sheet(path, sheet), None
    text = re.sub(r"\r\n?", "\n", _decoded(path.read_bytes(), encoding))
    head = text.split("\n", HEAD)[:HEAD]
    delimiter = _delimiter(head)
    width = max(len(line.split(None if delimiter == " " else delimiter)) for line in head)
    if width > MAX_COLUMNS:
        raise InputError(f"A line has {width:,} cells, and the limit is {MAX_COLUMNS:,}.")
    return _tidy(_split(text, delimiter, width)), delimiter


def _decoded(content: bytes, encoding: str | None) -> str:
    if encoding:
        try:
            return content.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise InputError(f"--encoding cannot read the file: {error}.") from error
    if (text := decoded(content)) is None:
        raise InputError(
            "The file is not text in UTF-8, UTF-16 or Windows-1252, and its name does not end in "
            ".xlsx or .parquet. Text in another encoding needs --encoding."
        )
    return text


def _delimiter(head: list[str]) -> str:
    """The first that gives most rows two numbers. Those that a number may hold come last."""
    only_decimal_commas = not any(re.search(r"(?<!\d),|,(?!\d)", line) for line in head)
    delimiters = "\t;| ," if only_decimal_commas else "\t;|, "
    lines = [line[:_HEAD_WIDTH] for line in head if line.strip()]
    if not any(line.strip(delimiters) for line in lines):
        raise InputError("The file is empty.")

    def merit(delimiter: str) -> float:
        if not any(delimiter in line for line in lines):
            return 0.5 * (delimiter == ",")
        rows = (next(csv.reader([x], delimiter=delimiter, skipinitialspace=True)) for x in lines)
        cells = pd.Series(list(rows)).explode().astype(TEXT).str.strip()
        numbers = np.bincount(cells.index, is_number(cells))
        return min(float(np.quantile(numbers, 0.75)), 2)

    return max(delimiters, key=merit)


def _split(text: str, delimiter: str, width: int) -> pd.DataFrame:
    if delimiter == " ":  # The mark before a header, as NumPy writes it, is not a column.
        text = re.sub(r"(?m)^# +", "#", text)
    try:
        return pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if delimiter == " " else delimiter,
            names=range(width),
            dtype=TEXT,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        cause = str(error).removeprefix("Error tokenizing data. C error: ").strip()
        hint = " A quotation mark there is never closed." if "EOF" in cause else ""
        raise InputError(f"The file is not a table: {cause}.{hint}") from error


def _tidy(cells: pd.DataFrame) -> pd.DataFrame:
    cells = cells.fillna("").apply(lambda column: column.str.strip())
    cells.index += 1
    filled = (cells != "").astype(bool)
    return pd.DataFrame(cells.loc[filled.any(axis=1), filled.any(axis=0)])


def _read_sheet(path: Path, name: str | None) -> pd.DataFrame:
    options: dict[str, Any] = {"header": None, "dtype": TEXT, "na_filter": False}
    try:
        with pd.ExcelFile(path, engine="calamine") as book:
            names = list(map(str, book.sheet_names))
            names = names if name is None else [choose("sheet", name, names)]
            sheets = {name: _tidy(pd.read_excel(book, name, **options)) for name in names}
    except CalamineError as error:
        raise InputError(f"The file is not a readable workbook: {error}.") from error
    tables = [
        name
        for name, cells in sheets.items()
        if cells.size and (cells.head(HEAD).apply(is_number).sum() > 2).sum() > 1
    ]
    if len(tables) > 1:
        raise InputError(f"Several sheets hold numbers: {tables}. Choose one with --sheet.")
    return sheets[(tables or names)[0]]


def read_parquet(path: Path) -> pd.DataFrame:
    """The table itself, since Parquet has its own header. All but numbers become text."""
    try:
        with pq.ParquetFile(path) as file:
            if (size := file.metadata.num_rows * file.metadata.num_columns) > MAX_VALUES:
                raise InputError(f"The file has {size:,} values, and the limit is {MAX_VALUES:,}.")
            table: pd.DataFrame = file.read().to_pandas(ignore_metadata=True)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The file is not readable as Parquet: {error}") from error
    table.index = pd.RangeIndex(1, len(table) + 1, name="row")
    text = {name: TEXT for name, dtype in table.dtypes.items() if dtype.kind not in "fiu"}
    return table.astype(text).fillna(dict.fromkeys(text, ""))
