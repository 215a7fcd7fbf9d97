"""Chooses the columns to fit: those that the user names, or else all that hold measurements."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from copula_mmd.errors import InputError, choose
from copula_mmd.reader.numbers import HEAD, TEXT, Column, is_missing, is_numeric, matches

_LABEL = re.compile(
    r"|#|(.* )?(id|identifier)|id .*|index|row( ?names?)?|obs|n[or]|unnamed 0"
    r"|year|quarter|month|week|day|doy|day of year|hour|minute|date ?(time)?|time ?stamp"
    r"|(.* )?(zip|zip ?code|post(al)? ?code|plz|fips|phone|telephone|ssn|isbn|ean|sku)"
)
"""Names, as `_words` spells them, under which whole numbers label the rows."""

_OWNER = r"policy|account|contract|customer|client|patient|subject|participant|respondent|serial"
_LIKELY_LABEL = re.compile(
    r"(.* )?(#|no|nr|n°|nº|num|number|numero|numéro|code|key|ref|reference|idx|seq)"
    rf"|({_OWNER}|case|claim|invoice|loan|member|order|record|sample|site|user)(id|n[or]|num|number)"
    rf"|{_OWNER}|.*nummer|(n°|nº|numero|numéro|code|ref) .*"
)
"""Names that may also stand above counts, as claim_number does. Counts repeat, and are short."""

_YEAR, _MONTH = r"(?:1[89]|20)\d\d", r"(?:0[1-9]|1[0-2])"
_DATE = rf"{_YEAR}{_MONTH}(?:[0-3]\d(?:\d\d){{0,3}})?|{_MONTH}\.{_YEAR}"
"""Dates that pass for numbers: 202401, 20240131, with or without a time, and 01.2024."""

_DATE_PARTS = [
    (r"year|yr|yy|yyyy|jahr", 2100),
    (r"month|mon?|mm|mn|monat", 12),
    (r"day|dy|da|dd|tag", 31),
    (r"hour|hr|hh|stunde", 24),
    (r"minute|min?|mm|mn", 59),
    (r"second|sec|ss", 60),
]
"""The names and the largest value of each part of a date, in order."""

_LABELLING = ("index", "labels", "text")


def choose_columns(
    table: pd.DataFrame, wanted: list[str], index_names: set[str], weights: int | None = None
) -> tuple[list[int], int | None, list[str]]:
    """Return the positions of the columns to fit and of one that labels the rows, and notes.

    `weights` is the position of a column that is neither.
    """
    names = list(table.columns)
    kinds = ["index" if name in index_names else _kind(column) for name, column in table.items()]
    for j in _date_parts(table):
        kinds[j] = "labels"
    if weights is not None:
        kinds[weights] = "weights"
    notes = []
    if wanted:
        chosen = [position_of(name, names) for name in wanted]
        if weights in chosen:
            raise InputError("The column of --weights cannot be a --column too.")
        if len(chosen) == 1:
            raise InputError(
                f"Only one column is chosen, {wanted[0]!r}. Give --column twice or more."
            )
    else:
        chosen = [j for j, kind in enumerate(kinds) if kind == "numbers"]
        if len(chosen) < 2:  # Then binary columns and row counts must be data: ranks may be sorted.
            chosen = [
                j for j, kind in enumerate(kinds) if kind not in ("empty", "weights", *_LABELLING)
            ]
        used = [*chosen, weights]
        others = [f"{x!r} ({kinds[j]})" for j, x in enumerate(names) if x and j not in used]
        unused = f" Not used: {', '.join(others)}." if others else ""
        if len(chosen) < 2:
            found = f"only one column of numbers, {names[chosen[0]]!r}" if chosen else "no numbers"
            raise InputError(
                f"The file has {found}, and a copula joins at least two columns.{unused}"
            )
        notes = [f"{unused.strip()} Choose columns with --column."] if others else []
    labels = [j for j, kind in enumerate(kinds) if kind in _LABELLING and j not in chosen]
    varied = [j for j in labels if table.iloc[:HEAD, j].nunique() > 1]
    return chosen, next(iter(varied + labels), None), notes


def _date_parts(table: pd.DataFrame) -> set[int]:
    """Return the columns of a date in parts. Each needs a neighbour, as mm alone may be rain."""
    parts = [_parts_held(column) for _, column in table.items()]
    found = set()
    for j, (left, right) in enumerate(pairwise(parts)):
        if any(abs(a - b) == 1 for a in left for b in right):
            found |= {j, j + 1}
    return found


def _parts_held(column: Column) -> list[int]:
    """Return the places in `_DATE_PARTS` that the column's name and values suit."""
    name = _words(str(column.name))
    named = [k for k, (names, _) in enumerate(_DATE_PARTS) if re.fullmatch(names, name)]
    if not named:
        return []
    values = pd.to_numeric(column, errors="coerce").dropna()
    return [k for k in named if len(values) and values.isin(range(_DATE_PARTS[k][1] + 1)).all()]


def _kind(column: Column) -> str:
    """Return what a column holds, in the words by which a note says why it was not used."""
    present = column[~is_missing(column)]
    filled = present.head(HEAD)
    if filled.empty:
        return "empty"
    if not is_numeric(filled):
        return "text"
    if _are_labels(filled):
        return "labels"
    if filled.nunique() <= 2 and present.nunique() <= 2 < len(column):
        return "two values at most"
    values = pd.to_numeric(filled, errors="coerce").to_numpy(float, na_value=np.nan)
    is_full = len(present) > max(2, len(column) / 2) and np.isfinite(values).all()
    counts_up = is_full and (values[1:] == values[:-1] + 1).all()
    return "a row count" if counts_up else "numbers"


def _are_labels(numbers: Column) -> bool:
    """Return whether the numbers are dates or ids, which label the rows and measure nothing."""
    text = numbers.astype(TEXT).str.removesuffix(".0")
    if matches(text, _DATE).all():
        return True
    if not matches(text, r"\d+").all():
        return False
    name, lengths = _words(str(numbers.name)), text.str.len()
    is_padded = lengths.nunique() == 1 and matches(text, r"0\d\d+").any()  # As in 00417.
    if is_padded or _LABEL.fullmatch(name):
        return True
    seldom_repeat = text.nunique() > 0.9 * len(text)
    return bool(_LIKELY_LABEL.fullmatch(name) and (seldom_repeat or lengths.median() > 3))


def _words(name: str) -> str:
    """Return a name as words in lower case.

    >>> _words("PolicyNo."), _words("claim_ID"), _words("Order#")
    ('policy no', 'claim id', 'order #')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z#])|[-_.:]", " ", name)
    return " ".join(spaced.lower().split())


def position_of(wanted: str, names: list[str]) -> int:
    """Return the position of a column, given its name in any case, or its number from 1."""
    if wanted not in names:
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return int(wanted) - 1
        wanted = choose("column", wanted, filter(None, names))
    found = [j for j, name in enumerate(names) if name == wanted]
    if len(found) > 1:
        numbers = " and ".join(str(j + 1) for j in found)
        raise InputError(f"Columns {numbers} are both named {wanted!r}. Give --column a number.")
    return found[0]
