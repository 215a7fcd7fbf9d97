"""A file as a grid of text cells, indexed by the number of their line."""

import csv
import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError

from copula_mmd.cli.reader.numbers import HEAD, TEXT, is_number
from copula_mmd.errors import InputError, choose
from copula_mmd.text import decoded

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")

MAX_BYTES = 200 * 10**6
MAX_COLUMNS = 2000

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
    if "\0" in text.rstrip("\0"):  # The parser would end a cell there without a word.
        raise InputError("The file is not text: it holds a zero byte.")
    head = text.split("\n", HEAD)[:HEAD]
    delimiter = _delimiter(head)
    width = max(len(line.split(None if delimiter == " " else delimiter)) for line in head)
    if width > MAX_COLUMNS:
        raise InputError(f"A line has {width:,} cells, and the limit is {MAX_COLUMNS:,}.")
    cells = _split(text, delimiter, width)
    if '"' in text:
        _check_quotes(cells, delimiter)
    return _tidy(cells), delimiter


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
    lines = [line[:_HEAD_WIDTH] for line in head if line.strip()]
    if not any(line.strip("\t;|, ") for line in lines):
        raise InputError("The file is empty.")
    below_titles = "\n".join(lines[len(lines) // 2 :])
    commas_part_words = re.search(r"(?<!\d),|,(?!\d)", below_titles)
    only_decimal_commas = "," in below_titles and not commas_part_words
    delimiters = "\t;| ," if only_decimal_commas else "\t;|, "

    def merit(delimiter: str) -> float:
        if not any(delimiter in line for line in lines):
            return 0.5 if delimiter == "," else 0  # A single column.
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
        if unclosed := re.search(r"EOF inside string starting at row (\d+)", cause):
            cause = f"a quotation mark in line {int(unclosed[1]) + 1} is never closed"
        raise InputError(f"The file is not one table: {cause}.") from error


def _check_quotes(cells: pd.DataFrame, delimiter: str) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    cells = cells.fillna("")
    breaks = cells.apply(lambda column: column.str.count("\n")).to_numpy(int)
    delimiters_a_row = np.median((cells.head(HEAD) != "").sum(axis=1)) - 1
    for row, column in np.argwhere(breaks):
        cell, lines = str(cells.iat[row, column]), breaks[row, column]
        if cell.count(delimiter) < max(1, 0.75 * lines * delimiters_a_row):
            continue
        pieces = pd.Series(re.split(f"[{delimiter}\n]", cell), dtype=TEXT).str.strip()
        if is_number(pieces).sum() >= lines:
            first = 1 + row + breaks[:row].sum()
            raise InputError(
                f"A quotation mark in line {first} opens a cell that spans {lines + 1:,} lines, "
                "which look like rows. Delete the mark, or close it in that line."
            )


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
    tables = [name for name, cells in sheets.items() if _holds_a_table(cells)]
    if len(tables) > 1:
        raise InputError(f"Several sheets hold numbers: {tables}. Choose one with --sheet.")
    return sheets[(tables or names)[0]]


def _holds_a_table(cells: pd.DataFrame) -> bool:
    """Whether at least two columns have three numbers or more."""
    if cells.empty:
        return False
    numbers_by_column = cells.head(HEAD).apply(is_number).sum()
    return bool((numbers_by_column >= 3).sum() >= 2)
