"""The pictures of a fit's report. Each is one panel, so that a narrow page can stack them."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from copula_mmd.display import tails
from copula_mmd.display.document import Picture
from copula_mmd.display.labels import RC, labels_of
from copula_mmd.display.plots import GROUP_COLOURS, MOST_POINTS, PairOfFit, data_and_contours
from copula_mmd.display.report import Report
from copula_mmd.display.style import GREY, WIDTH, typeset
from copula_mmd.numerics import Array
from copula_mmd.vine import Vine

_MOST_NUMBERED = 16
"""Columns of a matrix whose cells have room for their values."""


@contextmanager
def _panel(height: float, width: float = 2.8) -> Iterator[Axes]:
    """Yield axes of so many inches. The picture grows around them, to hold any label."""
    with rc_context(RC):
        yield Figure(figsize=(width, height)).add_axes((0, 0, 1, 1))


def key(columns: Sequence[Hashable]) -> list[Report]:
    """Return a note with the names that the pictures cannot show in full, if there are any."""
    labels = zip(labels_of(columns), map(str, columns), strict=True)
    meanings = "; ".join(f"{label} is {name}" for label, name in labels if label != name)
    return [Report("", notes=[f"In the pictures, {meanings}."])] if meanings else []


def values(view: PairOfFit) -> Picture:
    """Draw a pair in the data's own units."""
    rows = view.fit.data.values[view.rows][:, view.columns]
    marked = {kept: view.any_of(kept) for kept in GROUP_COLOURS}
    with _panel(2.6) as ax:
        x, y = _some(rows[~(marked[False] | marked[True])]).T
        ax.scatter(x, y, s=7, color=GREY, alpha=0.6, linewidths=0)
        for kept, colour in GROUP_COLOURS.items():
            x, y = _some(rows[marked[kept]]).T
            ax.scatter(x, y, s=16, color=colour, marker="x", linewidths=0.9)
        first, second = (view.labels[j] for j in view.columns)
        ax.set(xlabel=first, ylabel=second)
        ax.set_title("The values as read", pad=20)
        return Picture.of(ax, "The values as read, with the suspects marked")


def contours(view: PairOfFit) -> Picture:
    with _panel(2.6) as ax:
        data_and_contours(view, ax)
        return Picture.of(ax, "The normal scores, with the contours of the fit")


def _some(rows: Array) -> Array:
    return np.random.default_rng(0).permutation(rows)[:MOST_POINTS]


def tail_chances(view: PairOfFit) -> Iterator[Picture]:
    for corner in tails.corners(view.copula):
        with _panel(1.8) as ax:
            tails.draw(view, corner, ax)
            picture = Picture.of(ax, f"How often the columns are extreme together: {corner}")
        yield picture


def trees(vine: Vine) -> Iterator[Picture]:
    """Draw the first two, and with many columns only the first."""
    from copula_mmd.vine.trees import draw_tree, side_of  # Only a vine needs networkx.

    for tree in range(1, min(len(vine.trees), 2 if vine.d <= _MOST_NUMBERED else 1) + 1):
        with _panel(0.8 * side_of(vine), 0.9 * side_of(vine)) as ax:
            picture = Picture.of(draw_tree(vine, tree, ax), f"Tree {tree} of the vine")
        yield picture


def matrix(tau: Array, columns: Sequence[Hashable]) -> Picture:
    d, names = len(columns), labels_of(columns)
    off_diagonal = np.ma.masked_array(tau, np.eye(d, dtype=bool))
    reach = max(np.abs(off_diagonal).max(), 0.1)
    side = min(0.8 + 0.25 * d, 0.75 * WIDTH)
    with _panel(side, 1.25 * side) as ax:
        image = ax.imshow(off_diagonal, cmap="RdBu", vmin=-reach, vmax=reach)
        ax.figure.colorbar(image, label=typeset("Kendall's τ"), shrink=0.6)
        size = min(9, 60 * side / d)
        ax.set_xticks(range(d), names, rotation=90, fontsize=size)
        ax.set_yticks(range(d), names, fontsize=size)
        ax.tick_params(length=0)
        ax.grid(False)
        if d <= _MOST_NUMBERED:
            for i, j in np.argwhere(~off_diagonal.mask):
                ink = "white" if abs(tau[i, j]) > 0.6 * reach else "black"
                ax.text(j, i, f"{tau[i, j]:z.2f}", ha="center", va="center", color=ink, fontsize=7)
        return Picture.of(ax, "Kendall's tau for every pair of columns")
