"""A user's file as text, for data files and scenarios alike."""

from pathlib import Path

import chardet

STANDARD_INPUT = Path("-")

# Numbers hold too few letters to tell more encodings apart.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]


def decoded(content: bytes) -> str | None:
    """Return the text, or None if the bytes are not text in one of these encodings."""
    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
    try:
        return content.decode(found["encoding"]) if found["encoding"] else None
    except UnicodeDecodeError:
        return None
