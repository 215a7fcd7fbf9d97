"""The trees of a vine. pyvinecopulib's own plot shows neither families nor strengths."""

import math
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkx as nx
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from copula_mmd.display.plots import RC, labels_of
from copula_mmd.display.style import GREY, INK, WIDTH, typeset
from copula_mmd.numerics import Array
from copula_mmd.vine import Edge, Vine

_POSITIVE, _NEGATIVE = "#0072B2", "#D55E00"
_FEW_COLUMNS = 6
"""With up to so many columns, the trees are small enough to stand side by side."""
_MOST_LABELLED = 20
"""With more edges, their labels would overlap."""


def draw_trees(vine: Vine, count: int, new_figure: Callable[..., Figure] = Figure) -> Figure:
    """Draw the first trees. By default the figure is unknown to pyplot, so it needs no display."""
    count = min(count, len(vine.trees))
    across = min(count, 3 if vine.d <= _FEW_COLUMNS else 1)
    down, side = math.ceil(count / across), side_of(vine)
    figure = new_figure(figsize=(across * side, down * side), layout="constrained")
    for tree in range(1, count + 1):
        draw_tree(vine, tree, figure.add_subplot(down, across, tree))
    return figure


def save_trees(vine: Vine, count: int, path: Path) -> None:
    with rc_context(RC):
        draw_trees(vine, count).savefig(path)


def side_of(vine: Vine) -> float:
    """Return the inches that a tree needs each way."""
    return WIDTH / 2 if vine.d <= _FEW_COLUMNS else WIDTH * max((vine.d / 25) ** 0.5, 1)


def draw_tree(vine: Vine, tree: int, ax: Axes | None) -> Axes:
    """Draw one tree. A line's width is |τ|, its colour the sign, and dots are independence."""
    edges, names = vine.trees[tree - 1], labels_of(vine.columns or range(vine.d))
    if tree == 1:
        labels = {frozenset([j]): name for j, name in enumerate(names)}
    else:
        labels = {edge.coordinates: edge.short_label(names) for edge in vine.trees[tree - 2]}
    ends = [[given | {j} for j, given in edge.inputs] for edge in edges]
    places = nx.kamada_kawai_layout(nx.Graph([(a, b) for a, b in ends]))
    with rc_context(RC):
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(figsize=(side_of(vine),) * 2, layout="constrained")[1]
        for edge, (a, b) in zip(edges, ends, strict=True):
            ax.plot(*zip(places[a], places[b], strict=True), **_line(edge))
            if len(edges) <= _MOST_LABELLED and not edge.is_independent:
                _write(ax, (places[a] + places[b]) / 2, _family(edge), 7, "none")
        for node, label in labels.items():
            # Wide labels would hide each other, so they break at underscores too.
            text = textwrap.fill(label.replace("_", "_ "), 14, break_long_words=False)
            _write(ax, places[node], text.replace("_ ", "_"), 8 if tree == 1 else 7, GREY)
        ax.set_title(f"Tree {tree}")
        ax.margins(0.15)
        ax.set_axis_off()
    return ax


def _line(edge: Edge) -> dict[str, Any]:
    if edge.is_independent:
        return {"color": GREY, "linestyle": ":", "linewidth": 0.8}
    tau = edge.copula.tau
    return {"color": _POSITIVE if tau >= 0 else _NEGATIVE, "linewidth": 0.6 + 5 * abs(tau)}


def _family(edge: Edge) -> str:
    copula = edge.copula
    rotation = f" {copula.rotation}°" if copula.rotation else ""
    return f"{copula.family.name}{rotation}\n{typeset('τ')} = {copula.tau:.2f}"


def _write(ax: Axes, place: Array, text: str, size: int, border: str) -> None:
    box = {"boxstyle": "round,pad=0.25", "facecolor": "white", "edgecolor": border, "lw": 0.6}
    ax.text(place[0], place[1], text, size=size, color=INK, ha="center", va="center", bbox=box)
