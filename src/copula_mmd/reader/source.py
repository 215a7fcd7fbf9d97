"""The bytes of a file or of standard input, unpacked if they are gzip."""

import gzip
import io
import sys
import zlib
from pathlib import Path

from copula_mmd.errors import InputError
from copula_mmd.text import STANDARD_INPUT

MAX_BYTES = 200 * 10**6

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
