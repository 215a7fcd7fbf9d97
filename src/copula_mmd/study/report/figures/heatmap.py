"""A measure over two axes."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm, LogNorm, Normalize

from copula_mmd.numerics import Array
from copula_mmd.study.report.figures.canvas import Canvas
from copula_mmd.study.report.figures.scales import Logarithms, Numbers, Scale


def draw(canvas: Canvas) -> str:
    figure, rows, text = canvas.figure, canvas.layout.rows, canvas.lettering
    x, y = figure.position
    across, x_edges, text.x_scale = _tiles(canvas, x, "x" in figure.log)
    up, y_edges, text.y_scale = _tiles(canvas, y, "y" in figure.log)
    known = rows["value"].dropna()
    low, high = (known.min(), known.max()) if len(known) else (0.0, 1.0)
    log = "value" in figure.log and 0 < low < high
    norm, cmap = (LogNorm if log else Normalize)(low, high), rcParams["image.cmap"]
    if low < 0 < high:
        norm, cmap = CenteredNorm(halfrange=max(-low, high)), "RdBu_r"

    for ax, panel in canvas.panels():
        tiles = np.full((len(up), len(across)), np.nan)
        tiles[panel[y].map(up.index), panel[x].map(across.index)] = panel["value"]
        ax.grid(False)
        ax.pcolorfast(x_edges, y_edges, tiles, cmap=cmap, norm=norm)
    canvas.label(canvas.axis_title(x), canvas.axis_title(y))
    name = canvas.name("value", canvas.measure_title())
    text.bar = ScalarMappable(norm, cmap), Numbers(log), name

    if log and len(share := (rows["mcse"] / rows["value"]).dropna()):
        typical, most = f"{share.median():.0%}", f"{share.max():.0%} of the value"
    elif len(errors := rows["mcse"].dropna()):
        typical, most = f"{errors.median():.2g}", f"{errors.max():.2g}"
    else:
        return ""
    return f"Monte Carlo standard errors: median {typical}, at most {most}."


def _tiles(canvas: Canvas, axis: str, log: bool) -> tuple[list[Any], Array, Scale]:
    """An axis's values and their tiles' edges: on a true logarithmic scale, or else all equal."""
    values, categories = canvas.categories(axis)
    if log and len(values) > 1 and not categories.are_names and values[0] > 0:
        centres = np.pad(np.log(values), 1, mode="reflect", reflect_type="odd")
        return values, (centres[:-1] + centres[1:]) / 2, Logarithms()
    canvas.note_if_uneven(axis, values)
    return values, np.arange(len(values) + 1) - 0.5, categories
