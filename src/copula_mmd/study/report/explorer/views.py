"""Describes a summary's axes and measures for the page, and its figures as ready-made views."""

import math
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple
from urllib.parse import urlencode

import pandas as pd

from copula_mmd.display.report import spreadsheet_text
from copula_mmd.study.design.columns import PAIRED
from copula_mmd.study.report import vocabulary
from copula_mmd.study.report.comparing import (
    UNDECIDED_IN_WORDS,
    aim_in_words,
    aim_of,
    tie_in_words,
)
from copula_mmd.study.report.figures.palette import palette
from copula_mmd.study.report.markup import readable
from copula_mmd.study.report.rows import (
    SHARES,
    Key,
    data_axes,
    fits_another_family,
    free_axes,
    keep_rows,
    own_axes,
    shares_draws,
    values_of,
    with_estimand,
    without_scale,
)
from copula_mmd.study.report.vocabulary import ABSENT
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.spec.reports import FigureSpec
from copula_mmd.study.spec.view import ESTIMATOR_AXES

AxisValues = dict[str, "pd.Series[Any]"]

_UNSCALED = "estimator without scale"
"""The axis that takes the estimator's place once the scale is collapsed."""
_KEYS = ("contamination_label", "cell", "label", "reference", "scenario")
"""Columns that name a row, and that no menu offers. They tell rows apart where no axis does."""
_NOT_COLLAPSED = ("estimand", "method", "criterion", "function")
"""Errors in different estimands do not compare, and collapsing `estimator` covers the others."""
_HEADERS = {
    "label": "estimator",
    "estimator": "estimator_name",
    "contamination_label": "contamination",
    "contamination": "contamination_name",
    _UNSCALED: "",
}
"""The columns that a download renames, to match the Parquet file. An empty header drops one."""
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


def describe_measure(name: str, by_estimand: list[pd.DataFrame], words: Wording) -> Key:
    """Return a measure's words and sense. `by_estimand` has the rows of each estimand."""
    aim = aim_of(name)
    rule = [
        f"The best is the {aim_in_words(aim)}, among those with the fewest failed fits.",
        f"Tied means {tie_in_words(aim)}",
        f"Undecided means that {UNDECIDED_IN_WORDS}.",
        "No allowance is made for the number of comparisons. An oracle does not compete.",
    ]
    return {
        "name": name,
        "title": vocabulary.title(name),
        "titles": [readable(words.measure_title([name], rows)) for rows in by_estimand],
        "hasBest": aim != "none",
        "rule": rule if aim != "none" else [],
        "isShare": name in SHARES,
        "isPaired": name in PAIRED,
    }


def axis_values(rows: pd.DataFrame) -> AxisValues:
    """Return the axes that apply to some row. Of two that vary together, the first gets panels."""
    of_estimators = ["estimator", *ESTIMATOR_AXES, *own_axes(rows)]
    names = dict.fromkeys(["estimand", *data_axes(rows), *of_estimators, *_KEYS])
    columns = {name: rows[name].astype(object).fillna(ABSENT) for name in names}
    columns[_UNSCALED] = without_scale(rows)["estimator"]
    return {name: values for name, values in columns.items() if (values != ABSENT).any()}


def describe_axes(rows: pd.DataFrame, columns: AxisValues, words: Wording) -> Iterator[Key]:
    """Yield the fields of each axis of `assets/scenario.js`."""
    of_cells = {*data_axes(rows), "cell", "contamination_label"}
    estimators = palette(values_of(rows["estimator"]))
    leading = ["estimator", *free_axes(rows, ["estimand", "estimator"])]
    for name, values in columns.items():
        of = "estimand" if name == "estimand" else "cell" if name in of_cells else "estimator"
        # Estimators to which an option does not apply are drawn beside it, in their own colours.
        beside = rows.loc[values == ABSENT, "estimator"].unique() if of == "estimator" else []
        applying = [] if name in _KEYS else values_of(values)
        looks = palette(applying, taken=[estimators[x][0] for x in beside])
        worded = "estimator" if name == _UNSCALED else name
        is_key = name in (*_KEYS, _UNSCALED)
        is_informative = values.nunique() > 1 or name in ("estimator", "margins", *_ESSENTIAL)
        if name == "fitted_family":
            is_informative = fits_another_family(rows)
        yield {
            "name": name,
            "header": spreadsheet_text(_HEADERS.get(name, name)),
            "title": "Estimator’s key" if name == "label" else words.title(worded),
            "symbol": "estimator" if name == "label" else words.symbol(worded),
            "of": of,
            # Whether rows that differ in this axis come from independent data.
            "isIndependent": of == "cell" and not shares_draws(rows),
            "isEssential": name in _ESSENTIAL,
            # Whether the notes give its value where it is fixed.
            "isSaid": is_informative and not is_key and name not in _UNSAID,
            # Whether it is needed to tell the rows apart. The filters list such axes first.
            "isLeading": name in leading,
            "isKey": is_key,
            "canCollapse": name not in (*_KEYS, *_NOT_COLLAPSED),
            "levels": _levels(worded, values, words),
            "looks": [(looks[x][0], *_MARKERS[looks[x][1]]) for x in applying],
        }


def _levels(axis: str, values: "pd.Series[Any]", words: Wording) -> list[Key]:
    """Return each value's id in a link, its number, its word, its phrase and its text in a CSV."""
    described = []
    for value in values_of(values):
        text, is_number = _level_id(value), not isinstance(value, str)
        word = readable(words.word(axis, value))
        phrase = word if axis in _KEYS else readable(words.phrase(axis, value))
        level = {
            "id": text,
            "number": float(value) if is_number and math.isfinite(value) else None,
            "word": word,
            "phrase": phrase.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"),
            "csv": text if is_number else spreadsheet_text(text),
        }
        described.append(level)
    if len({level["word"] for level in described}) < len(described):  # Rounding made some alike.
        for level in described:
            level.update(word=level["id"], phrase=f"{words.symbol(axis)} = {level['id']}")
    if (values == ABSENT).any():
        phrase = words.phrase(axis, ABSENT)
        word = phrase or "does not apply"
        described.append({"id": ABSENT, "number": None, "word": word, "phrase": phrase, "csv": ""})
    return described


def codes(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return each row's place among its axis's levels."""
    return values.map({value: place for place, value in enumerate([*values_of(values), ABSENT])})


def _level_id(value: object) -> str:
    """Return the name that a value has in a link.

    >>> _level_id(1000.0), _level_id(0.05), _level_id("1.0")
    ('1000', '0.05', '1.0')
    """
    return value if isinstance(value, str) else str(value).removesuffix(".0")


class ReadyMade(NamedTuple):
    """A declared figure as a view that the page can open."""

    caption: str
    query: str
    """The view as a link, in the form that `assets/link.js` reads."""
    measure: str
    rows: pd.Index


def ready_made(figure: FigureSpec, rows: pd.DataFrame, measures: Collection[str]) -> ReadyMade:
    """Return the view of a figure.

    The page shows one measure of the summary. A figure of several measures, or of single fits,
    becomes the nearest such view and loses its caption.
    """
    nearest = figure.measures[0].removeprefix("tau_").replace("covered", "coverage")
    measure = next(name for name in (nearest, "mse", *measures) if name in measures)
    is_as_drawn = figure.measures == [measure] and not figure.per_fit
    where = with_estimand(rows, figure.where, [*figure.axes, *figure.reduce])
    entries = {
        "measure": measure,
        "x": figure.x or "estimator",
        "y": figure.y[0] if figure.value else "",
        "colour": figure.color,
        "dashes": figure.linestyle,
        "panels": figure.facet,
        **dict(_filter(rows, axis, condition) for axis, condition in where.items()),
        **{f"reduce.{axis}": how for axis, how in figure.reduce.items()},
        f"reference.{measure}": figure.heights if is_as_drawn else [],
        "logX": int("x" in figure.log and not figure.value),
        "logValue": int(("value" if figure.value else "y") in figure.log),
        "points": int(figure.kind in ("points", "box")),
        "ownRange": int(figure.free_y),
    }
    query = urlencode({key: value for key, value in entries.items() if value}, doseq=True)
    caption = readable(figure.caption) if is_as_drawn else ""
    return ReadyMade(caption, query, measure, keep_rows(rows, where).index)


def _filter(rows: pd.DataFrame, axis: str, condition: Any) -> tuple[str, list[str]]:
    """Return a condition as a link's key and the ids that meet it."""
    kept = keep_rows(rows, {axis: condition})
    if len(kept) == len(rows):
        return f"where.{axis}", []
    if axis == "estimator" and rows[axis].isin(kept[axis]).sum() > len(kept):
        axis = "label"  # It picks some of the estimators that share a name.
    return f"where.{axis}", [_level_id(value) for value in kept[axis].unique()]
