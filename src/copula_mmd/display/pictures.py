"""The pictures of a fit's report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from copula_mmd.display import tails
from copula_mmd.display.document import Picture
from copula_mmd.display.plots import GROUP_COLOURS, MOST_POINTS, PairOfFit, data_and_contours
from copula_mmd.display.report import printable
from copula_mmd.display.style import GREY, RC, WIDTH, typeset
from copula_mmd.models.vine import Vine
from copula_mmd.numerics import Array

_MOST_NUMBERED = 16
"""Columns of a matrix whose cells have room for their values."""


@contextmanager
def _figure(height: float) -> Iterator[Figure]:
    with rc_context(RC):
        yield Figure(figsize=(WIDTH, height), layout="constrained")


def names_of(view: PairOfFit) -> list[str]:
    return [f"{printable(view.fit.data.columns[j]):.40}" for j in view.columns]


def data(view: PairOfFit) -> Picture:
    """In the data's own units, and as the copula sees them."""
    values, names = view.fit.data.values[view.rows][:, view.columns], names_of(view)
    marked = {kept: view.any_of(kept) for kept in GROUP_COLOURS}
    lines = sum(min(len(view.marked(kept)), 3) for kept in GROUP_COLOURS)
    with _figure(3.6 + 0.3 * lines) as figure:
        left, right = figure.subplots(1, 2)
        others = values[~(marked[False] | marked[True])]
        left.scatter(*_some(others).T, s=7, color=GREY, alpha=0.6, linewidths=0)
        for kept, colour in GROUP_COLOURS.items():
            x, y = _some(values[marked[kept]]).T
            left.scatter(x, y, s=16, color=colour, marker="x", linewidths=0.9)
        left.set(xlabel=names[0], ylabel=names[1])
        left.set_title("The values as read", pad=20)
        data_and_contours(view, right)
        return Picture.of(figure, f"{names[1]} against {names[0]}, with the suspects marked")


def _some(rows: Array) -> Array:
    return np.random.default_rng(0).permutation(rows)[:MOST_POINTS]


def tail_chances(view: PairOfFit) -> Picture:
    with _figure(2.7) as figure:
        for corner, ax in zip(tails.corners(view.copula), figure.subplots(1, 2), strict=True):
            tails.draw(view, corner, ax)
        return Picture.of(figure, f"How often {' and '.join(names_of(view))} are extreme together")


def trees(vine: Vine) -> Picture:
    """The first two, and with many columns only the first."""
    from copula_mmd.display.trees import draw_trees  # Only a vine needs networkx.

    with rc_context(RC):
        figure = draw_trees(vine, 2 if vine.d <= _MOST_NUMBERED else 1)
        return Picture.of(figure, "The first trees of the vine")


def matrix(tau: Array, columns: Sequence[object]) -> Picture:
    d, names = len(columns), [f"{printable(name):.24}" for name in columns]
    off_diagonal = np.ma.masked_array(tau, np.eye(d, dtype=bool))
    reach = max(np.abs(off_diagonal).max(), 0.1)
    with _figure(0.85 * WIDTH) as figure:
        ax = figure.add_subplot()
        image = ax.imshow(off_diagonal, cmap="RdBu", vmin=-reach, vmax=reach)
        figure.colorbar(image, label=typeset("Kendall's τ"), shrink=0.6)
        size = min(9, 330 / d)
        ax.set_xticks(range(d), names, rotation=90, fontsize=size)
        ax.set_yticks(range(d), names, fontsize=size)
        ax.tick_params(length=0)
        ax.grid(False)
        if d <= _MOST_NUMBERED:
            for i, j in np.argwhere(~off_diagonal.mask):
                ink = "white" if abs(tau[i, j]) > 0.6 * reach else "black"
                ax.text(j, i, f"{tau[i, j]:z.2f}", ha="center", va="center", color=ink, fontsize=7)
        return Picture.of(figure, "Kendall's tau for every pair of columns")
