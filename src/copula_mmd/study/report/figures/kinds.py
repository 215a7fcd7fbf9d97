"""The kinds of figure.

Each draws on a canvas, and returns a sentence on how it shows the Monte Carlo error.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm, LogNorm, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy.special import betaincinv, ndtri

from copula_mmd.display import style
from copula_mmd.numerics import Array
from copula_mmd.study.design.procedure import DEFAULT_LEVEL
from copula_mmd.study.report.comparing import Z
from copula_mmd.study.report.figures.canvas import Canvas
from copula_mmd.study.report.figures.ticks import Logarithms, Numbers, TickScale
from copula_mmd.study.report.rows import SHARES, groups, values_of
from copula_mmd.study.report.vocabulary import ABSENT
from copula_mmd.study.results.summarise import proportion

_REACH = f"±{Z} Monte Carlo standard errors"

ZIP_COLUMNS = ("hat", "error", "low", "high")
"""The estimand's per-fit columns that a zip plot needs. Its `value` is whether one covers."""

_COVERS, _MISSES = "#9DB8D2", "#C4400A"
_MOST_LINES = 500
"""The most intervals in a panel of a zip plot. More could not be told apart in print."""


def lines(canvas: Canvas) -> str:
    """Draw a measure along a numeric axis, with Monte Carlo bands."""
    rows, (x,) = canvas.layout.rows, canvas.figure.position
    along = values_of(rows[x])
    canvas.scale("x", pd.Series(along, dtype=float))
    log = canvas.scale("y", rows["value"])
    for ax, panel in canvas.panels():
        for look, line in canvas.series(panel):
            band: dict[str, Any] = {"color": look["color"], "alpha": style.BAND_OPACITY, "lw": 0}
            # An estimator that lacks this axis, as CML lacks γ, is a horizontal line.
            if (is_horizontal := line[x] == ABSENT).any():
                flat, line = line[is_horizontal & line["value"].notna()], line[~is_horizontal]
                for value, low, high in _with_band(flat, log).T:
                    ax.axhline(value, color=look["color"], linestyle=look["linestyle"])
                    ax.axhspan(low, high, **band)
                _mark_failures(ax, np.full(len(flat), along[0]), flat, look["color"])
            line = line.sort_values(x)
            at, (value, low, high) = line[x].to_numpy(float), _with_band(line, log)
            if len(line) == 1:
                ax.vlines(at, low, high, color=look["color"])
            ax.fill_between(at, low, high, **band)
            # Markers that touch would hide the line and its dashes.
            stride = max(round(len(at) / (5 * canvas.panel_width)), 1)
            ax.plot(at, value, markevery=stride, **look)
            _mark_failures(ax, at, line, look["color"])
    canvas.name_axes(canvas.axis_title(x), canvas.measure_title)
    canvas.legend()
    return f"Bands: {_REACH}."


def points(canvas: Canvas) -> str:
    """Draw a measure side by side for a few values of an axis, with error bars."""
    (x,) = canvas.figure.position
    places = canvas.side_by_side(x)
    log = canvas.scale("y", canvas.layout.rows["value"])
    for ax, panel in canvas.panels():
        for look, rows in canvas.series(panel):
            offset, _ = canvas.dodge(rows, 0.75)
            at = rows[x].map(places.index).to_numpy(float) + offset
            value, low, high = _with_band(rows, log)
            ax.vlines(at, low, high, color=look["color"], linewidth=0.9)
            look.update(linestyle="", markersize=4)
            ax.plot(at, value, **look)
            _mark_failures(ax, at, rows, look["color"])
    canvas.name_axes(canvas.axis_title(x), canvas.measure_title)
    canvas.legend(linestyle="", markersize=4.5)
    return f"Bars: {_REACH}."


def _with_band(rows: pd.DataFrame, log: bool) -> Array:
    """Return the values, and the lower and upper ends of their bands, (3, rows).

    On a logarithmic scale the band is that of the logarithm, so that it never reaches zero.
    """
    value = rows["value"].to_numpy(float)
    reach = Z * np.array([[0], [-1], [1]]) * np.nan_to_num(rows["mcse"].to_numpy(float))
    band = value * np.exp(np.clip(reach / value, -5, 5)) if log else value + reach
    return np.asarray(np.where(rows["measure"].isin(SHARES), band.clip(0, 1), band))


def _mark_failures(ax: Axes, at: Array, rows: pd.DataFrame, color: str) -> None:
    """Put a dagger on each point that leaves out failed fits, since it may look better for it."""
    for x, value, failed in zip(at, rows["value"], rows["failed"], strict=True):
        if failed and np.isfinite(value):
            ax.annotate("†", (x, value), (2, 2), textcoords="offset points", color=color)


def heatmap(canvas: Canvas) -> str:
    """Draw a measure over two axes."""
    figure, rows, text = canvas.figure, canvas.layout.rows, canvas.lettering
    x, y = figure.position
    across, x_edges, text.x_scale = _tiles(canvas, x, "x" in figure.log)
    up, y_edges, text.y_scale = _tiles(canvas, y, "y" in figure.log)
    canvas.limits = {"xlim": x_edges[[0, -1]], "ylim": y_edges[[0, -1]]}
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
    canvas.name_axes(canvas.axis_title(x), canvas.axis_title(y))
    name = canvas.name("value", canvas.measure_title)
    text.bar = ScalarMappable(norm, cmap), Numbers(log), name

    if log and len(share := (rows["mcse"] / rows["value"]).dropna()):
        typical, most = f"{share.median():.0%}", f"{share.max():.0%} of the value"
    elif len(errors := rows["mcse"].dropna()):
        typical, most = f"{errors.median():.2g}", f"{errors.max():.2g}"
    else:
        return ""
    return f"Monte Carlo standard errors: median {typical}, at most {most}."


def _tiles(canvas: Canvas, axis: str, log: bool) -> tuple[list[Any], Array, TickScale]:
    """Return an axis's values, their tiles' edges and its scale. Without `log`, tiles are equal."""
    values, categories = canvas.categories(axis)
    if log and len(values) > 1 and not categories.are_names and values[0] > 0:
        centres = np.pad(np.log(values), 1, mode="reflect", reflect_type="odd")
        return values, (centres[:-1] + centres[1:]) / 2, Logarithms()
    canvas.note_if_uneven(axis, values)
    return values, np.arange(len(values) + 1) - 0.5, categories


def box(canvas: Canvas) -> str:
    """Draw the spread of single fits as box plots."""
    rows, (x,) = canvas.layout.rows, canvas.figure.position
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
    canvas.name_axes(canvas.axis_title(x), canvas.measure_title)
    canvas.legend(marker="s", markersize=7, linestyle="")
    return "Boxes: quartiles. Whiskers: the last fits within 1.5 interquartile ranges."


def qq(canvas: Canvas) -> str:
    """Draw the quantiles of single fits against those of the standard normal law."""
    canvas.scale("x", pd.Series([0.5]))
    canvas.scale("y", canvas.layout.rows["value"])
    for ax, panel in canvas.panels():
        sizes = []
        for look, fits in canvas.series(panel):
            look["linestyle"] = ""
            values = np.sort(fits["value"].dropna().to_numpy(float))
            if size := len(values):
                sizes.append(size)
                ranks = _ranks(size)
                ax.plot(ndtri((ranks - 0.5) / size), values[ranks - 1], **look)
        if size := min(sizes, default=0):
            # The k-th of m uniform order statistics has the law Beta(k, m + 1 - k).
            ranks = _ranks(size)
            low, high = ndtri(betaincinv(ranks, size + 1 - ranks, [[0.025], [0.975]]))
            normal = ndtri((ranks - 0.5) / size)
            ax.fill_between(normal, low, high, color=style.GREY, alpha=style.BAND_OPACITY, lw=0)
            ax.plot(normal, normal, color=style.GREY, linewidth=0.6, zorder=1)
    canvas.name_axes("Normal quantile", canvas.measure_title)
    canvas.legend(linestyle="", markersize=4)
    return "Bands: where 95% of standard normal samples of this size lie, point by point."


def _ranks(size: int) -> Array:
    """Return ranks evenly spaced on the normal scale, which keeps every extreme."""
    shares = (np.arange(size) + 0.5) / size
    _, first = np.unique(np.round(ndtri(shares) * 10), return_index=True)
    return np.asarray(np.union1d(first, [size - 1]) + 1)


def zip_plot(canvas: Canvas) -> str:
    """Draw each replicate's interval about the truth, as in Morris, White and Crowther (2019)."""
    every = _ranked_intervals(canvas.layout.rows)
    ends = every[["low", "high"]].to_numpy(float)
    reach = 1.05 * (np.abs(ends[np.isfinite(ends)]).max(initial=0) or 1)
    canvas.limits = {"xlim": (-reach, reach), "ylim": (0, 101)}
    for ax, panel in canvas.panels():
        if len(fits := _ranked_intervals(panel)):
            _zip_panel(ax, fits, reach)
    target = canvas.words.word("estimand", canvas.figure.y[0])
    canvas.name_axes(f"Interval minus the true {target}", "Centile, by how far out the truth lies")
    canvas.lettering.legend += [
        ("Covers", Line2D([], [], color=_COVERS)),
        ("Misses", Line2D([], [], color=_MISSES)),
        ("Nominal level", Line2D([], [], color=style.INK, linewidth=0.7, linestyle="--")),
        ("Coverage", Patch(color=style.GREY, alpha=style.BAND_OPACITY, linewidth=0)),
    ]
    if every["value"].between(0, 1, inclusive="neither").any():
        canvas.notes += ["A line is the mean over a fit’s pairs, and misses if any of them does."]
    return f"Band: the coverage {_REACH}."


def _ranked_intervals(fits: pd.DataFrame) -> pd.DataFrame:
    """Return the fits with the truth subtracted from `low` and `high`, in the plot's order.

    They are ranked by the error over the interval's arm on the side of the truth. For a normal
    interval that is the published rank by |z|, and for any other it still passes 1 at a miss.
    """
    fits = fits.dropna(subset="value")
    truth = fits["hat"] - fits["error"]
    arm = (fits["hat"] - fits["low"]).where(fits["error"] > 0, fits["high"] - fits["hat"])
    fits = fits.assign(
        low=fits["low"] - truth,
        high=fits["high"] - truth,
        misses=fits["value"] < 1,
        how_far=(fits["error"] / arm).abs().fillna(0),
    )
    return fits.sort_values(["misses", "how_far"])


def _zip_panel(ax: Axes, fits: pd.DataFrame, reach: float) -> None:
    count = min(len(fits), _MOST_LINES)
    shown = fits.iloc[np.linspace(0, len(fits) - 1, count).round().astype(int)]
    centiles = 100 * (np.arange(count) + 0.5) / count
    low, high = shown["low"].fillna(-reach), shown["high"].fillna(reach)
    ax.hlines(
        centiles,
        low.clip(lower=-reach),
        high.clip(upper=reach),
        colors=[_MISSES if misses else _COVERS for misses in shown["misses"]],
        linewidth=np.clip(80 / count, 0.3, 1.2),
    )
    ax.grid(False)
    ax.axvline(0, color=style.INK, linewidth=0.6)
    level = fits["level"].iloc[0] or DEFAULT_LEVEL
    ax.axhline(100 * level, color=style.INK, linewidth=0.7, linestyle="--")
    coverage, mcse, _ = proportion(fits["value"].to_numpy(float))
    band = 100 * np.clip([coverage - Z * mcse, coverage + Z * mcse], 0, 1)
    ax.axhspan(*band, color=style.GREY, alpha=style.BAND_OPACITY, linewidth=0, zorder=0)


KINDS = {kind.__name__: kind for kind in (lines, points, heatmap, box, qq)} | {"zip": zip_plot}
