"""A measure along a numeric axis, with Monte Carlo bands."""

from typing import Any

import numpy as np
import pandas as pd

from copula_mmd.display import style
from copula_mmd.study.report.figures.bands import REACH, mark_failures, with_band
from copula_mmd.study.report.figures.canvas import Canvas
from copula_mmd.study.report.labels import ABSENT
from copula_mmd.study.report.rows import levels


def draw(canvas: Canvas) -> str:
    figure, rows = canvas.figure, canvas.layout.rows
    (x,) = figure.position
    canvas.scale("x", pd.Series(levels(rows[x]), dtype=float))
    log = canvas.scale("y", rows["value"])
    for ax, panel in canvas.panels():
        for look, line in canvas.series(panel):
            band: dict[str, Any] = {"color": look["color"], "alpha": style.BAND_OPACITY, "lw": 0}
            # An estimator that lacks this axis, as CML lacks γ, is a level line.
            level = line[(line[x] == ABSENT) & line["value"].notna()]
            for value, low, high in with_band(level, log).T:
                ax.axhline(value, color=look["color"], linestyle=look["linestyle"])
                ax.axhspan(low, high, **band)
            mark_failures(ax, np.full(len(level), min(levels(rows[x]))), level, look["color"])
            line = line[line[x] != ABSENT].sort_values(x)
            at, (value, low, high) = line[x].to_numpy(float), with_band(line, log)
            if len(line) == 1:
                ax.vlines(at, low, high, color=look["color"])
            ax.fill_between(at, low, high, **band)
            ax.plot(at, value, markevery=_marker_stride(len(at), canvas.panel_width), **look)
            mark_failures(ax, at, line, look["color"])
    canvas.label(canvas.axis_title(x), canvas.measure_title())
    canvas.legend()
    return f"Bands: {REACH}."


def _marker_stride(points: int, inches: float) -> int:
    """Marks that touch would hide the line and its dashes."""
    return max(round(points / (5 * inches)), 1)
