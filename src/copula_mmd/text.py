"""A user's file as text, for data files and scenarios alike."""

from math import inf

import charset_normalizer

# Numbers hold too few letters to tell more encodings apart: a wider search misreads even UTF-8.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decoded(content: bytes) -> str | None:
    """The text in the first encoding that fits, or None if none does."""
    readings = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=inf)
    # Not best(), which takes UTF-8 with a lone minus sign for Windows-1252.
    match = min(readings, key=lambda x: _ENCODINGS.index(x.encoding), default=None)
    text = "" if match is None else str(match).rstrip("\0")
    return None if match is None or "\0" in text else text
