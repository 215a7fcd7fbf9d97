"""A measure against an axis, with Monte Carlo bands."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from copula_mmd.study.figures import style
from copula_mmd.study.figures.canvas import Canvas
from copula_mmd.study.figures.labels import ABSENT, measure_title, title
from copula_mmd.study.figures.rows import levels


def draw(canvas: Canvas) -> str:
    figure, rows = canvas.figure, canvas.layout.rows
    (x,) = figure.position
    places = levels(rows[x])
    named = isinstance(places[0], str)
    if named:
        canvas.categories(x, places)
    else:
        canvas.scale("x", pd.Series(places, dtype=float))
    log = canvas.scale("y", rows["value"])

    for ax, panel in canvas.panels():
        for look, line in canvas.series(panel):
            band: dict[str, Any] = {"color": look["color"], "alpha": style.BAND_OPACITY, "lw": 0}
            # An estimator that lacks this axis, as CML lacks γ, is a level line.
            level = line[(line[x] == ABSENT) & line["value"].notna()]
            for value, low, high in zip(*_with_band(level, log), strict=True):
                ax.axhline(value, color=look["color"], linestyle=look["linestyle"])
                ax.axhspan(low, high, **band)
            line = line[line[x] != ABSENT]
            at = (line[x].map(places.index) if named else line[x]).to_numpy(float)
            value, low, high = _with_band(line.iloc[np.argsort(at)], log)
            at = np.sort(at)
            if named and len(line):
                place, count = canvas.color_place(line)
                at += 0.6 * ((place + 0.5) / count - 0.5)
                look |= {"markersize": 4} | ({} if canvas.layout.dashes else {"linestyle": ""})
            if named or len(line) == 1:
                ax.vlines(at, low, high, color=look["color"], linewidth=0.9)
            else:
                ax.fill_between(at, low, high, **band)
            ax.plot(at, value, **look)

    several = len(figure.y) > 1
    canvas.label(title(x), "Mean" if several else measure_title(figure.y[0], figure.reduce))
    canvas.legend()
    marks = "Bars" if named or len(places) == 1 else "Bands"
    return f"{marks}: ±{style.Z} Monte Carlo standard errors."


def _with_band(rows: pd.DataFrame, log: bool) -> NDArray[np.float64]:
    """The values and their bands' ends. On a logarithmic scale the band is that of the logarithm,
    by the delta method, so that it never reaches zero."""
    value = rows["value"].to_numpy(float)
    reach = style.Z * np.array([[0], [-1], [1]]) * np.nan_to_num(rows["mcse"].to_numpy(float))
    return np.asarray(value * np.exp(np.clip(reach / value, -5, 5)) if log else value + reach)
