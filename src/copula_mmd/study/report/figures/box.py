"""The spread of single fits, as box plots."""

from copula_mmd.display import style
from copula_mmd.study.report.figures.canvas import Canvas
from copula_mmd.study.report.rows import groups


def draw(canvas: Canvas) -> str:
    figure, rows = canvas.figure, canvas.layout.rows
    (x,) = figure.position
    places = canvas.side_by_side(x)
    canvas.scale("y", rows["value"])
    for ax, panel in canvas.panels():
        for look, fits in canvas.series(panel):
            offset, room = canvas.dodge(fits, 0.8)
            line = {"color": look["color"], "linewidth": 0.8}
            for key, box in groups(fits.dropna(subset="value"), [x]):
                ax.boxplot(
                    box["value"],
                    positions=[places.index(key[x]) + offset],
                    widths=0.75 * room,
                    manage_ticks=False,
                    patch_artist=True,
                    showcaps=False,
                    boxprops={"fc": (look["color"], style.BAND_OPACITY), "ec": look["color"]},
                    whiskerprops=line,
                    medianprops=line | {"linewidth": 1.4},
                    flierprops={"marker": "o", "ms": 2, "mfc": look["color"], "mew": 0},
                )
    canvas.label(canvas.axis_title(x), canvas.measure_title())
    canvas.legend(marker="s", markersize=7, linestyle="")
    return "Boxes: quartiles. Whiskers: the last fits within 1.5 interquartile ranges."
