"""A file's bytes, and then its grid of text cells, indexed by the number of their line."""

import csv
import gzip
import io
import re
import sys
import zlib
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError

from copula_mmd.errors import InputError, choose
from copula_mmd.numerics import Array
from copula_mmd.reader.numbers import ACCOUNTING_ZERO, HEAD, TEXT, classify, is_missing, is_number
from copula_mmd.text import STANDARD_INPUT, decoded

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_BYTES = 200 * 10**6
MAX_COLUMNS = 2000

_HEAD_WIDTH = 10_000
_UNPACK = "Unpack it first: of packed files, only gzip is read."
_CONVERT = "Save the table as CSV, Excel or Parquet."
_OTHER_FORMATS = {
    ".zip": f"a ZIP archive. {_UNPACK}",
    ".tar .tgz": f"a tar archive. {_UNPACK}",
    ".7z .rar": f"a 7-Zip or RAR archive. {_UNPACK}",
    ".bz2 .xz .zst": f"packed by bzip2, xz or Zstandard. {_UNPACK}",
    ".dta": f"a Stata file. {_CONVERT}",
    ".sav .zsav .por": f"an SPSS file. {_CONVERT}",
    ".sas7bdat .xpt": f"a SAS file. {_CONVERT}",
    ".rds .rda .rdata": f"an R file. {_CONVERT}",
    ".mat": f"a MATLAB file. {_CONVERT}",
    ".npy .npz": f"a NumPy file. {_CONVERT}",
    ".pkl .pickle": f"a Python pickle. {_CONVERT}",
    ".feather .arrow": f"an Arrow (Feather) file. {_CONVERT}",
    ".h5 .hdf5 .nc": f"an HDF5 or NetCDF file. {_CONVERT}",
    ".db .sqlite .duckdb .mdb .accdb .dbf": f"a database. {_CONVERT}",
    ".json .jsonl .ndjson": f"JSON. {_CONVERT}",
    ".xml .html .htm": f"XML or HTML. {_CONVERT}",
    ".pdf .doc .docx": f"a PDF or Word document. {_CONVERT}",
    ".numbers": f"an Apple Numbers file. {_CONVERT}",
}


def format_suffix(path: Path) -> str:
    """Return the ending that tells a file's format, and refuse a format that is not read.

    >>> format_suffix(Path("claims.CSV.gz"))
    '.csv'
    """
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    for suffixes, description in _OTHER_FORMATS.items():
        if suffix in suffixes.split():
            raise InputError(f"A {suffix} file is {description}")
    return suffix


def read_bytes(path: Path) -> bytes:
    """Return the content of a file or of standard input, unpacked if it is gzip."""
    if path == STANDARD_INPUT:
        content = sys.stdin.buffer.read(MAX_BYTES + 1)
    else:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise _too_large(f"{size / 1e6:,.0f} MB")
        with path.open("rb") as file:  # A pipe has no size.
            content = file.read(MAX_BYTES + 1)
    if content.startswith(b"\x1f\x8b") and len(content) <= MAX_BYTES:
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"The gzip file is damaged: {error}.") from error
    if len(content) > MAX_BYTES:
        raise _too_large("too much data")
    return content


def _too_large(size: str) -> InputError:
    return InputError(
        f"The file has {size}, and the limit is {MAX_BYTES // 10**6} MB. "
        "Save it as a .parquet file, which may be larger."
    )


def read_text(content: bytes, encoding: str | None) -> tuple[pd.DataFrame, str]:
    """Return the cells, without the empty rows and columns, and the delimiter."""
    if content.startswith(b"PK\3\4"):
        raise InputError(
            "The file is a ZIP archive or a workbook. Unpack an archive first, and give a "
            "workbook by a name that ends in .xlsx or .ods."
        )
    text = re.sub(r"\r\n?", "\n", _decoded(content, encoding))
    if "\0" in text.rstrip("\0"):  # The parser would end a cell there without a word.
        raise InputError("The file is not text: it holds a zero byte.")
    # Any number of comments may stand above the table.
    head = [line[0] for line in islice(re.finditer(r"(?m)^(?!#\s).+", text), HEAD)]
    delimiter = _delimiter(head)
    lines = head + re.findall(r"(?m)^#[^\S\n].*", text)
    width = max(len(line.split(None if delimiter == " " else delimiter)) for line in lines)
    if width > MAX_COLUMNS:
        raise InputError(f"A line has {width:,} cells, and the limit is {MAX_COLUMNS:,}.")
    cells = _split(text, delimiter, width)
    if '"' in text:
        cells = cells.fillna("")
        breaks = cells.apply(lambda column: column.str.count("\n")).to_numpy(int)
        cells.index += breaks.sum(axis=1).cumsum() - breaks.sum(axis=1)  # A cell may span lines.
        _check_quotes(cells, breaks, delimiter)
    return _tidy(cells), delimiter


def _decoded(content: bytes, encoding: str | None) -> str:
    if encoding:
        try:
            return content.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise InputError(f"--encoding cannot read the file: {error}.") from error
    if (text := decoded(content)) is None:
        raise InputError(
            "The file is not text in UTF-8, UTF-16 or Windows-1252, nor gzip, Excel or Parquet. "
            "Save it as one of these or, if it is text in another encoding, give --encoding."
        )
    return text


def _delimiter(head: list[str]) -> str:
    """Return the delimiter that splits the lines into two numbers or more.

    Failing that, missing cells count as numbers. Of equally good delimiters, the first is taken.
    """
    lines = [line[:_HEAD_WIDTH] for line in head if line.strip()]
    if not any(line.strip("\t;|, ") for line in lines):
        raise InputError("The file is empty.")
    below_titles = "\n".join(lines[len(lines) // 2 :])
    commas_part_words = re.search(r"(?<!\d),|,(?!\d)", below_titles)
    only_decimal_commas = "," in below_titles and not commas_part_words
    # A space or a comma may stand inside a number, so they come last.
    delimiters = "\t;| ," if only_decimal_commas else "\t;|, "

    def suitability(delimiter: str) -> list[float]:
        if not any(delimiter in line for line in lines):
            return [0.5 if delimiter == "," else 0]  # A single column.
        rows = (next(csv.reader([x], delimiter=delimiter, skipinitialspace=True)) for x in lines)
        cells = pd.Series(list(rows)).explode().astype(TEXT).str.strip()
        numbers = is_number(cells)
        counts = (np.bincount(cells.index, x) for x in (numbers, numbers | is_missing(cells)))
        return [min(float(np.quantile(count, 0.75)), 2) for count in counts]

    return max(delimiters, key=suitability)


def _split(text: str, delimiter: str, width: int) -> pd.DataFrame:
    """Return the cells as text, with a row for every line, even an empty one."""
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


def _check_quotes(cells: pd.DataFrame, breaks: Array, delimiter: str) -> None:
    """Refuse two stray quotation marks, which make one cell of all the rows between them."""
    delimiters_a_row = np.median((cells.head(HEAD) != "").sum(axis=1)) - 1
    for row, column in np.argwhere(breaks):
        cell, lines = str(cells.iat[row, column]), breaks[row, column]
        if cell.count(delimiter) < max(1, 0.75 * lines * delimiters_a_row):
            continue
        pieces = pd.Series(re.split(f"[{delimiter}\n]", cell), dtype=TEXT).str.strip()
        if is_number(pieces).sum() >= lines:
            first = cells.index[row] + 1
            raise InputError(
                f"A quotation mark in line {first} opens a cell that spans {lines + 1:,} lines, "
                "which look like rows. Delete the mark, or close it in that line."
            )


def _tidy(cells: pd.DataFrame) -> pd.DataFrame:
    """Return the cells stripped, without empty rows and columns, and with lines counted from 1."""
    cells = cells.fillna("").apply(lambda x: x.where(x == ACCOUNTING_ZERO, x.str.strip()))
    cells.index += 1
    filled = (cells != "").astype(bool)
    return pd.DataFrame(cells.loc[filled.any(axis=1), filled.any(axis=0)])


def read_sheet(content: bytes, name: str | None) -> pd.DataFrame:
    """Return the cells of the named sheet, or else of the only one that holds a table."""
    options: dict[str, Any] = {"header": None, "dtype": TEXT, "na_filter": False}
    try:
        with pd.ExcelFile(io.BytesIO(content), engine="calamine") as book:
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
    """Return whether at least two columns have three numbers or more."""
    numbers, _ = classify(cells.head(HEAD))
    return bool((numbers.sum(axis=0) >= 3).sum() >= 2)
