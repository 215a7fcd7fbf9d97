"""A scenario's figures as the views that the page offers ready-made."""

from collections.abc import Collection
from typing import Any, NamedTuple
from urllib.parse import urlencode

import pandas as pd

from copula_mmd.study.report.explorer.axes import level_id
from copula_mmd.study.report.maths import readable
from copula_mmd.study.report.rows import keep_rows, usual_estimand
from copula_mmd.study.spec.reports import FigureSpec


class ReadyMade(NamedTuple):
    caption: str
    query: str
    """The view as a link, in the form that `assets/link.js` reads."""
    measure: str
    rows: pd.Index


def ready_made(figure: FigureSpec, rows: pd.DataFrame, measures: Collection[str]) -> ReadyMade:
    """Return the view of a figure. The page shows one measure of the summary, so a figure of
    several, or of single fits, becomes the nearest such view and loses its caption."""
    nearest = figure.measures[0].removeprefix("tau_").replace("covered", "coverage")
    measure = next(name for name in (nearest, "mse", *measures) if name in measures)
    is_as_drawn = figure.measures == [measure] and not figure.per_fit
    where = figure.where
    if "estimand" not in (*figure.axes, *figure.reduce):
        where = {"estimand": usual_estimand(rows), **where}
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
    return f"where.{axis}", [level_id(value) for value in kept[axis].unique()]
