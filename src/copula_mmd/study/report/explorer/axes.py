"""A summary's axes and measures as the page shows them. Both come from its columns."""

import math
from typing import Any, TypedDict

import pandas as pd

from copula_mmd.display.report import spreadsheet_text
from copula_mmd.study.design.columns import PAIRED
from copula_mmd.study.report import labels
from copula_mmd.study.report.comparison import (
    UNDECIDED_IN_WORDS,
    aim_in_words,
    aim_of,
    tie_in_words,
)
from copula_mmd.study.report.conventions import SHARES
from copula_mmd.study.report.figures.palette import palette
from copula_mmd.study.report.labels import ABSENT
from copula_mmd.study.report.maths import readable
from copula_mmd.study.report.rows import (
    data_axes,
    fits_another_family,
    free_axes,
    levels,
    own_axes,
    shares_draws,
    without_scale,
)
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.spec.view import ESTIMATOR_AXES

COUNTS = ("replicates", "failed", "boundary")

_UNSCALED = "estimator without scale"
"""Takes the estimator's place once the scale is collapsed."""
_KEYS = ("contamination_label", "cell", "label", "reference", "scenario")
"""Columns that name a row, and that no menu offers. They tell rows apart where no axis does."""
_NOT_COLLAPSED = ("estimand", "method", "criterion", "function")
"""Errors in different estimands do not compare. For the others, the estimator is collapsed."""
_HEADERS = {
    "label": "estimator",
    "estimator": "estimator_name",
    "contamination_label": "contamination",
    "contamination": "contamination_name",
}
"""A download has the keys under the names that they have in the Parquet."""
_ESSENTIAL = ("family", "contamination", "epsilon", "n", "tau")
"""A cell is described by these even where the scenario holds them fixed."""
_UNSAID = ("method", "function", "criterion", "scale", "theta", "fitted_rotation")
"""These repeat the estimator's name, or go without saying."""
_MARKERS = {
    "o": ("circle", "●"),
    "^": ("triangle-up", "▲"),
    "s": ("square", "■"),
    "v": ("triangle-down", "▼"),
    "D": ("diamond", "◆"),
    "P": ("cross", "✚"),
    "X": ("x", "✖"),
    "<": ("triangle-left", "◀"),
    ">": ("triangle-right", "▶"),
    "h": ("hexagon", "⬢"),
}
"""Matplotlib's markers, as Plotly names them and as a letter."""
_UNBROKEN_EQUALS = "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"
_NOT_APPLICABLE = "does not apply"


class Level(TypedDict):
    id: str
    """What a link calls it."""
    number: float | None
    word: str
    phrase: str
    csv: str


class Axis(TypedDict):
    name: str
    header: str
    """Its name in a download, or empty to leave it out."""
    title: str
    symbol: str
    of: str
    """What it describes: "cell", "estimator" or "estimand"."""
    isIndependent: bool
    """Whether rows that differ in it come from independent data."""
    isEssential: bool
    isSaid: bool
    """Whether the notes give its value where it is fixed."""
    isLeading: bool
    """Whether it takes this axis to tell the rows apart. The filters list such axes first."""
    isKey: bool
    canCollapse: bool
    levels: list[Level]
    looks: list[tuple[str, str, str]]
    """For each level that applies: a colour, and a marker by Plotly's name and as a letter."""


def describe_measure(name: str, by_estimand: list[Wording]) -> dict[str, object]:
    """`by_estimand` has the words for the rows of each level of the axis `estimand`."""
    aim = aim_of(name)
    rule = [
        f"The best is the {aim_in_words(aim)}, among those with the fewest failed fits.",
        f"Tied means {tie_in_words(aim)}",
        f"Undecided means that {UNDECIDED_IN_WORDS}.",
        "No allowance is made for the number of comparisons. An oracle does not compete.",
    ]
    return {
        "name": name,
        "title": labels.title(name),
        "titles": [readable(words.measure_title([name], {})) for words in by_estimand],
        "hasBest": aim != "none",
        "rule": rule if aim != "none" else [],
        "isShare": name in SHARES,
        "isPaired": name in PAIRED,
    }


def axis_values(rows: pd.DataFrame) -> dict[str, "pd.Series[Any]"]:
    """The columns that describe some row. Of two that vary together, the earlier gets panels."""
    of_estimators = ["estimator", *ESTIMATOR_AXES, *own_axes(rows)]
    names = dict.fromkeys(["estimand", *data_axes(rows), *of_estimators, *_KEYS])
    columns = {name: rows[name].astype(object).fillna(ABSENT) for name in names}
    columns[_UNSCALED] = without_scale(rows)["estimator"]
    return {name: values for name, values in columns.items() if (values != ABSENT).any()}


def describe_axes(rows: pd.DataFrame, columns: dict[str, "pd.Series[Any]"]) -> list[Axis]:
    of_cells = {*data_axes(rows), "cell", "contamination_label"}
    estimators = palette(levels(rows["estimator"]))
    are_independent = not shares_draws(rows)
    leading = ["estimator", *free_axes(rows, ["estimand", "estimator"])]
    words, axes = Wording({}, rows), []
    for name, values in columns.items():
        of = "estimand" if name == "estimand" else "cell" if name in of_cells else "estimator"
        # Estimators to which an option does not apply are drawn beside it, in their own colours.
        beside = rows.loc[values == ABSENT, "estimator"].unique() if of == "estimator" else []
        applying = [] if name in _KEYS else levels(values)
        looks = palette(applying, taken=[estimators[x][0] for x in beside])
        worded = "estimator" if name == _UNSCALED else name
        is_key = name in (*_KEYS, _UNSCALED)
        is_news = values.nunique() > 1 or name in ("estimator", "margins", *_ESSENTIAL)
        if name == "fitted_family":
            is_news = fits_another_family(rows)
        axes.append(
            Axis(
                name=name,
                header="" if name == _UNSCALED else spreadsheet_text(_HEADERS.get(name, name)),
                title="Estimator’s key" if name == "label" else words.title(worded),
                symbol="estimator" if name == "label" else words.symbol(worded),
                of=of,
                isIndependent=of == "cell" and are_independent,
                isEssential=name in _ESSENTIAL,
                isSaid=is_news and not is_key and name not in _UNSAID,
                isLeading=name in leading,
                isKey=is_key,
                canCollapse=name not in (*_KEYS, *_NOT_COLLAPSED),
                levels=_levels(worded, values, words),
                looks=[(looks[x][0], *_MARKERS[looks[x][1]]) for x in applying],
            )
        )
    return axes


def _levels(name: str, values: "pd.Series[Any]", words: Wording) -> list[Level]:
    described = [_level(name, value, words) for value in levels(values)]
    if len({level["word"] for level in described}) < len(described):
        described = [_in_full(words.symbol(name), level) for level in described]
    if (values == ABSENT).any():
        phrase = labels.phrase(name, ABSENT)
        word = phrase or _NOT_APPLICABLE
        described.append(Level(id=ABSENT, number=None, word=word, phrase=phrase, csv=""))
    return described


def codes(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Each row's place among its axis's levels."""
    return values.map({value: place for place, value in enumerate([*levels(values), ABSENT])})


def level_id(value: object) -> str:
    """
    >>> level_id(1000.0), level_id(0.05), level_id("1.0")
    ('1000', '0.05', '1.0')
    """
    return value if isinstance(value, str) else str(value).removesuffix(".0")


def _level(axis: str, value: Any, words: Wording) -> Level:
    text, is_number = level_id(value), not isinstance(value, str)
    word = readable(words.word(axis, value))
    phrase = word if axis in _KEYS else readable(words.phrase(axis, value))
    return Level(
        id=text,
        number=float(value) if is_number and math.isfinite(value) else None,
        word=word,
        phrase=phrase.replace(" = ", _UNBROKEN_EQUALS),
        csv=text if is_number else spreadsheet_text(text),
    )


def _in_full(symbol: str, level: Level) -> Level:
    """For values that would look the same once rounded."""
    return level | {"word": level["id"], "phrase": f"{symbol} = {level['id']}"}
