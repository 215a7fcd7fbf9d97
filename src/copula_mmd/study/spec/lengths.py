"""A length on paper, as a journal's guide for authors gives it."""

import re
from typing import Annotated

from pydantic import AfterValidator

from copula_mmd.errors import InputError

_PER_INCH = {"mm": 25.4, "cm": 2.54, "in": 1, "inch": 1, "inches": 1, "pt": 72.27}
"""The point is TeX's, in which LaTeX tells its column width."""

_LEAST_MM, _MOST_MM = 20, 1000


def inches(length: str) -> float:
    """
    >>> inches("127 mm"), inches("2,54cm"), inches("3.5 in")
    (5.0, 1.0, 3.5)
    """
    written = re.fullmatch(r"\s*(\d*[.,]?\d+)\s*([a-z]+)\s*", length.lower())
    if not written or written[2] not in _PER_INCH:
        raise InputError("a length needs a unit, as in 84 mm, 8.4 cm, 3.3 in or 240 pt")
    return float(written[1].replace(",", ".")) / _PER_INCH[written[2]]


def _on_paper(length: str) -> str:
    if not _LEAST_MM <= round(25.4 * inches(length), 6) <= _MOST_MM:
        raise InputError(f"a length must be from {_LEAST_MM} mm to {_MOST_MM:,} mm")
    return length


Length = Annotated[str, AfterValidator(_on_paper)]
