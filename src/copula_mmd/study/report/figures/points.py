"""A measure side by side for a few values of an axis, with Monte Carlo error bars."""

from copula_mmd.study.report.figures.bands import REACH, mark_failures, with_band
from copula_mmd.study.report.figures.canvas import Canvas


def draw(canvas: Canvas) -> str:
    figure = canvas.figure
    (x,) = figure.position
    places = canvas.side_by_side(x)
    log = canvas.scale("y", canvas.layout.rows["value"])
    for ax, panel in canvas.panels():
        for look, rows in canvas.series(panel):
            offset, _ = canvas.dodge(rows, 0.75)
            at = rows[x].map(places.index).to_numpy(float) + offset
            value, low, high = with_band(rows, log)
            ax.vlines(at, low, high, color=look["color"], linewidth=0.9)
            look.update(linestyle="", markersize=4)
            ax.plot(at, value, **look)
            mark_failures(ax, at, rows, look["color"])
    canvas.label(canvas.axis_title(x), canvas.measure_title())
    canvas.legend(linestyle="", markersize=4.5)
    return f"Bars: {REACH}."
