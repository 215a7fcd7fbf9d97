"""A measure over two axes."""

import math

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm, LogNorm, Normalize

from copula_mmd.display import style
from copula_mmd.study.report.figures.canvas import Canvas
from copula_mmd.study.report.figures.scales import set_ticks
from copula_mmd.study.report.labels import measure_title, title, word
from copula_mmd.study.report.rows import levels


def draw(canvas: Canvas) -> str:
    figure, rows = canvas.figure, canvas.layout.rows
    x, y = figure.position
    across, up = canvas.categories(x), levels(rows[y])
    known = rows["value"].dropna()
    low, high = (known.min(), known.max()) if len(known) else (0.0, 1.0)
    log = "value" in figure.log and 0 < low < high
    norm, cmap = (LogNorm if log else Normalize)(low, high), "viridis"
    if low < 0 < high:
        norm, cmap = CenteredNorm(halfrange=max(-low, high)), "RdBu_r"

    # Every value gets an equal tile, however unevenly the grid is spaced.
    for ax, panel in canvas.panels():
        tiles = np.full((len(up), len(across)), np.nan)
        tiles[panel[y].map(up.index), panel[x].map(across.index)] = panel["value"]
        ax.grid(False)
        ax.imshow(tiles, cmap, norm, aspect="auto", origin="lower", interpolation="nearest")

    stride = math.ceil(len(up) / (6 * canvas.panel_height))
    words = [style.typeset(word(y, value)) for value in up[::stride]]
    canvas.axes[0].set_yticks(range(0, len(up), stride), words)
    canvas.label(title(x), title(y))
    name = style.typeset(measure_title(figure.measures, figure.reduce))
    bar = canvas.page.colorbar(
        ScalarMappable(norm, cmap), ax=canvas.axes, label=name, aspect=35, pad=0.02
    )
    set_ticks(bar.ax.yaxis, log=log, most=8)

    if log and len(share := (rows["mcse"] / rows["value"]).dropna()):
        typical, most = f"{share.median():.0%}", f"{share.max():.0%} of the value"
    elif len(errors := rows["mcse"].dropna()):
        typical, most = f"{errors.median():.2g}", f"{errors.max():.2g}"
    else:
        return ""
    return f"Monte Carlo standard errors: median {typical}, at most {most}."
