"""A file as a grid of text cells, indexed by the number of their line."""

import io
import re
from pathlib import Path
from typing import Any

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError

from copula_mmd.analysis.data import MAX_VALUES
from copula_mmd.cli.reader.numbers import TEXT, is_number
from copula_mmd.errors import InputError, choose

PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")

MAX_BYTES = 200 * 10**6
MAX_COLUMNS = 2000
HEAD = 200
"""The lines that show how a file is laid out."""

SPACES = r"\s+"
_DELIMITERS = ("\t", ";", "|", ",", SPACES)
"""Those that may stand inside a number come last."""


def read_cells(path: Path, sheet: str | None) -> tuple[pd.DataFrame, str | None]:
    """The cells, without the empty rows, and the delimiter, which a workbook lacks."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(
            f"The file has {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES // 10**6} MB. "
            "Save it as Parquet, which may be larger."
        )
    if path.suffix.lower() in WORKBOOKS:
        return _read_sheet(path, sheet), None
    decoded = charset_normalizer.from_bytes(path.read_bytes()).best()
    if decoded is None:
        raise InputError("The file is not text, and its name does not end in .xlsx or .parquet.")
    text = re.sub(r"\r\n?", "\n", str(decoded))
    head = "\n".join(text.split("\n", HEAD)[:HEAD])
    if not head.strip():
        raise InputError("The file is empty.")
    delimiter = max(_DELIMITERS, key=lambda delimiter: _numbers_in_a_row(head, delimiter))
    try:
        return _split(text, delimiter, _width(head, delimiter)), delimiter
    except pd.errors.ParserError as error:
        cause = str(error).removeprefix("Error tokenizing data. C error: ").strip()
        hint = " A quotation mark there is never closed." if "EOF" in cause else ""
        raise InputError(f"The file is not a table: {cause}.{hint}") from error


def _width(head: str, delimiter: str) -> int:
    pattern = SPACES if delimiter == SPACES else re.escape(delimiter)
    return max(len(re.split(pattern, line)) for line in head.split("\n"))


def _split(text: str, delimiter: str, width: int) -> pd.DataFrame:
    if width > MAX_COLUMNS:
        raise InputError(f"A line has {width:,} cells, and the limit is {MAX_COLUMNS:,}.")
    if delimiter == SPACES:  # The mark before a header, as NumPy writes it, is not a column.
        text = re.sub(r"(?m)^# +", "#", text)
    cells = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=delimiter,
        names=range(width),
        dtype=TEXT,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    return _tidy(cells)


def _numbers_in_a_row(head: str, delimiter: str) -> float:
    """How many numbers most rows have under this delimiter. Two are enough."""
    width = _width(head, delimiter)
    if not 1 < width <= MAX_COLUMNS:
        return 0.5 if delimiter == "," else 0
    try:
        # The head may end inside a quoted cell.
        cells = _split(head + '"' * (head.count('"') % 2), delimiter, width)
    except pd.errors.ParserError:
        return 0
    return min(cells.apply(is_number).sum(axis=1).quantile(0.75), 2) if cells.size else 0


def _tidy(cells: pd.DataFrame) -> pd.DataFrame:
    cells = cells.fillna("").apply(lambda column: column.str.strip())
    cells.index += 1
    filled = (cells != "").astype(bool)
    return cells.loc[filled.any(axis=1), filled.any(axis=0)]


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
    return table.apply(lambda x: x if x.dtype.kind in "fiu" else x.astype(TEXT).fillna(""))
