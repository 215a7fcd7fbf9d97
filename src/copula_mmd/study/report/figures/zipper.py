"""The zip plot of Morris, White and Crowther (2019): each replicate's interval, about the truth."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from copula_mmd.display import style
from copula_mmd.study.report.conventions import USUAL_LEVEL, Z
from copula_mmd.study.report.figures.bands import REACH
from copula_mmd.study.report.figures.canvas import Canvas
from copula_mmd.study.results.summarise import proportion

PARTS = ("hat", "error", "low", "high")
"""The estimand's per-fit columns that the plot needs. `value` is whether the interval covers."""

COVERS, MISSES = "#9DB8D2", "#C4400A"
_MOST_LINES = 500
"""In one panel. More could not be told apart in print."""


def draw(canvas: Canvas) -> str:
    every = ranked(canvas.layout.rows)
    ends = every[["low", "high"]].to_numpy(float)
    reach = 1.05 * (np.abs(ends[np.isfinite(ends)]).max(initial=0) or 1)
    canvas.axes[0].set(xlim=(-reach, reach), ylim=(0, 101))
    for ax, panel in canvas.panels():
        if len(fits := ranked(panel)):
            _draw_panel(ax, fits, reach)
    target = canvas.words.word("estimand", canvas.figure.y[0])
    canvas.label(f"Interval minus the true {target}", "Centile, by how far out the truth lies")
    canvas.lettering.legend += [
        ("Covers", Line2D([], [], color=COVERS)),
        ("Misses", Line2D([], [], color=MISSES)),
        ("Nominal level", Line2D([], [], color=style.INK, linewidth=0.7, linestyle="--")),
        ("Coverage", Patch(color=style.GREY, alpha=style.BAND_OPACITY, linewidth=0)),
    ]
    if every["value"].between(0, 1, inclusive="neither").any():
        canvas.notes.append(
            "A line is the mean over a fit’s pairs, and misses if any of them does."
        )
    return f"Band: the coverage {REACH}."


def ranked(fits: pd.DataFrame) -> pd.DataFrame:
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


def _draw_panel(ax: Axes, fits: pd.DataFrame, reach: float) -> None:
    count = min(len(fits), _MOST_LINES)
    shown = fits.iloc[np.linspace(0, len(fits) - 1, count).round().astype(int)]
    centiles = 100 * (np.arange(count) + 0.5) / count
    low, high = shown["low"].fillna(-reach), shown["high"].fillna(reach)
    ax.hlines(
        centiles,
        low.clip(lower=-reach),
        high.clip(upper=reach),
        colors=[MISSES if misses else COVERS for misses in shown["misses"]],
        linewidth=np.clip(80 / count, 0.3, 1.2),
    )
    ax.grid(False)
    ax.axvline(0, color=style.INK, linewidth=0.6)
    level = fits["level"].iloc[0] or USUAL_LEVEL
    ax.axhline(100 * level, color=style.INK, linewidth=0.7, linestyle="--")
    coverage, mcse, _ = proportion(fits["value"].to_numpy(float))
    band = 100 * np.clip([coverage - Z * mcse, coverage + Z * mcse], 0, 1)
    ax.axhspan(*band, color=style.GREY, alpha=style.BAND_OPACITY, linewidth=0, zorder=0)
