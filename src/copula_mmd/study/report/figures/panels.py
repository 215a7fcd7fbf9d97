"""Decides which rows share a panel, a colour and a dash pattern."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from copula_mmd.study.report.comparing import reduced
from copula_mmd.study.report.figures.palette import DASHES, FILLS
from copula_mmd.study.report.rows import (
    Key,
    data_axes,
    free_axes,
    measured,
    naming_axes,
    values_of,
)
from copula_mmd.study.report.vocabulary import ABSENT
from copula_mmd.study.spec.reports import FigureSpec

MAX_PANELS = 48
MAX_COLUMNS = 6

_EVERY = "every panel"
_DRAWN = ("cell", "label", "level", "measure", "value", "mcse", "failed")
"""The columns that drawing needs beside the axes with a role. Each further one slows it."""


@dataclass(frozen=True)
class Layout:
    """A figure's rows, divided into panels, with the axes that tell their series apart."""

    rows: pd.DataFrame
    color: str
    dashes: list[str]
    """The axes that a line's dashes, or a point's fill, tell apart."""
    panels: list[tuple[Key, pd.DataFrame]]
    """For each panel, its value of each facet and its rows."""
    columns: int
    side: int
    """How many of the facets name whole rows of panels. With none, the panels wrap like words."""
    omitted: int
    """The number of panels past `MAX_PANELS`."""
    shown: list[str]
    """Every axis that has a role, given or not."""
    margins: float
    """About how many inches of the page's width are not the panels'."""


def arrange(figure: FigureSpec, rows: pd.DataFrame, width: float = math.inf) -> Layout:
    """Give a role to every axis that varies, and divide the rows into panels.

    An axis of the data gets panels. An axis of the estimators gets colours or dashes.
    """
    of_data = data_axes(rows)
    if not figure.per_fit:
        rows = pd.concat([measured(rows, name) for name in figure.measures], ignore_index=True)
    several = ["measure"] if len(figure.measures) > 1 else []
    taken = [*figure.axes, *several]
    has_free_colours = figure.has_series and not figure.color
    if has_free_colours and "estimator" not in taken and rows["estimator"].nunique() > 1:
        figure = figure.model_copy(update={"color": "estimator"})
        taken.append("estimator")
    # An estimator that lacks the coloured axis, as CML lacks a kernel, is drawn in its usual colour
    # beside the others. The column `baseline` holds its name.
    rows = rows.assign(baseline=pd.Series(ABSENT, rows.index, dtype=object))
    if figure.color and figure.color not in ("estimand", *of_data):
        rows["baseline"] = rows["baseline"].mask(rows[figure.color] == ABSENT, rows["estimator"])
    taken.append("baseline")
    names = [axis for axis in ("family", "contamination") if axis not in figure.reduce]
    free = naming_axes(rows, names, figure.axes)
    if figure.kind == "zip" and "estimator" not in taken and rows["estimator"].nunique() > 1:
        free.append("estimator")
    free += free_axes(rows, [*taken, *free, *figure.reduce])
    rows = reduced(rows, figure.reduce, [*taken, *free])

    marks = [axis for axis in free if figure.has_series and axis not in of_data]
    color = figure.color or (marks.pop(0) if marks else "estimator")
    asked = [*filter(None, [figure.linestyle]), *several]
    styles = {"lines": len(DASHES), "points": len(FILLS)}.get(figure.kind, 0)
    variants = rows[[*asked, *marks]].drop_duplicates()
    if marks and (variants != ABSENT).any(axis=1).sum() > styles:
        marks = []  # Dashes or fills would repeat, so these become panels.
    dashes = [*asked, *marks]
    series = [color, *dashes] if figure.has_series else []
    facets = [axis for axis in (*free, *figure.facet) if axis not in series]
    facets = [axis for axis in facets if values_of(rows[axis])]
    if "contamination" in facets and _hides_epsilon(rows, [*taken, *free, *figure.reduce]):
        facets.insert(facets.index("contamination") + 1, "epsilon")

    places = _places(rows, facets, [color, *dashes, "baseline"])
    keys = _panel_keys(places)
    shown = keys[:MAX_PANELS]
    margins, least = (1.7, 0.7) if figure.value else (0.7, 1.0)
    most = max(int(min((width - margins) / least, MAX_COLUMNS)), 1)
    side, columns = _grid([tuple(key.values()) for key in shown], most)
    rows = rows[[x for x in rows if x in {*taken, *free, *facets, color, *_DRAWN}]]
    return Layout(
        rows=rows,
        color=color,
        dashes=dashes,
        panels=[_panel(rows, places, key) for key in shown],
        columns=columns,
        side=side,
        omitted=len(keys) - len(shown),
        shown=[*figure.position, *series, *facets],
        margins=margins,
    )


def _hides_epsilon(rows: pd.DataFrame, shown: list[str]) -> bool:
    """Tell whether ε has no role but differs by contamination, so headings must name it."""
    pairs = rows[["contamination", "epsilon"]].drop_duplicates()
    varies = pairs["epsilon"].nunique() > 1
    return "epsilon" not in shown and varies and pairs["contamination"].is_unique


def _places(rows: pd.DataFrame, facets: list[str], series: list[str]) -> pd.DataFrame:
    """Return each row's panel. A series to which a facet never applies is in every panel."""
    by = [rows[axis] for axis in series]
    never = {
        axis: (rows[axis] == ABSENT).groupby(by, sort=False).transform("all") for axis in facets
    }
    return pd.DataFrame({axis: rows[axis].mask(never[axis], _EVERY) for axis in facets}, rows.index)


def _panel_keys(places: pd.DataFrame) -> list[Key]:
    """Return the facets' values for each panel.

    Rows that stand in every panel get one of their own only if there is no other.
    """
    facets = list(places.columns)
    if not facets:
        return [{}]
    keys = list(places.drop_duplicates().itertuples(index=False, name=None))
    covered = {
        key
        for key, other in itertools.product([key for key in keys if _EVERY in key], keys)
        if key != other and all(x in (_EVERY, y) for x, y in zip(key, other, strict=True))
    }
    orders = [[ABSENT, _EVERY, *values_of(places[axis][places[axis] != _EVERY])] for axis in facets]
    kept = sorted(
        set(keys) - covered,
        key=lambda key: [order.index(x) for order, x in zip(orders, key, strict=True)],
    )
    return [dict(zip(facets, key, strict=True)) for key in kept]


def _panel(rows: pd.DataFrame, places: pd.DataFrame, key: Key) -> tuple[Key, pd.DataFrame]:
    inside = np.ones(len(rows), dtype=bool)
    for axis, value in key.items():
        inside &= places[axis].isin([value, _EVERY]).to_numpy()
    return {axis: ABSENT if x == _EVERY else x for axis, x in key.items()}, rows[inside]


def _grid(keys: list[tuple[object, ...]], widest: int) -> tuple[int, int]:
    """Return how many facets stand at the side, and the number of columns.

    The panels make a full table if they can, and otherwise a grid about as tall as it is wide.

    >>> [_grid([(i,) for i in range(panels)], widest=6)[1] for panels in (1, 3, 4, 5, 10, 48)]
    [1, 3, 2, 3, 4, 6]
    """
    facets = len(keys[0])
    for side in range(1, facets):
        rows, columns = len({key[:side] for key in keys}), len({key[side:] for key in keys})
        most = widest if side == facets - 1 else min(widest, 4)
        if rows * columns == len(keys) and 1 < columns <= most:
            return side, columns
    return 0, min(len(keys) if len(keys) <= 3 else math.ceil(math.sqrt(len(keys))), widest)
