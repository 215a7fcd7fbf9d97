"""How often two columns are extreme together, in the data and under the fit."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from copula_mmd.data.samples import Samples
from copula_mmd.display.plots import PairOfFit
from copula_mmd.display.report import Report
from copula_mmd.display.style import GREY, INK
from copula_mmd.models import Copula
from copula_mmd.numerics import Array

LEVELS = (0.1, 0.05, 0.01)

_LEAST_ROWS = 10
"""The rows that a tail needs for its share to be drawn."""


class TailCorner(NamedTuple):
    """Whether each of the two columns is high."""

    first: bool
    second: bool

    def __str__(self) -> str:
        first, second = ("high" if is_high else "low" for is_high in self)
        return f"both {first}" if first == second else f"first {first}, second {second}"


class Shares(NamedTuple):
    """The shares of the rows in the tails, one for each level."""

    alone: Array
    """Of the rows in the first column's tail."""
    together: Array
    """Of those in both tails."""
    fitted: Array
    """The copula's mass on the same rectangle."""


def corners(copula: Copula) -> tuple[TailCorner, TailCorner]:
    """Return the two corners in which the dependence gathers the rows."""
    is_negative = bool(copula.tau < 0)
    return TailCorner(False, is_negative), TailCorner(True, not is_negative)


def shares(pair: Samples, copula: Copula, corner: TailCorner, levels: Array) -> Shares:
    """Return the shares of the rows, and of the copula, in a corner of each size in `levels`.

    Tied rows stay on one side of a level, so the rectangle is the one that the rows fill.
    """
    depths = [1 - u if is_high else u for u, is_high in zip(pair.points[:, 0], corner, strict=True)]
    weights = pair.shares[0]

    def within(depth: Array) -> Array:
        return np.array([weights[depth <= level].sum() for level in levels]).clip(0, 1)

    a, b = map(within, depths)
    (left, right), (bottom, top) = (
        (1 - side, np.ones_like(side)) if is_high else (np.zeros_like(side), side)
        for side, is_high in zip((a, b), corner, strict=True)
    )

    def cdf(u: Array, v: Array) -> Array:
        return np.asarray(copula.cdf(np.column_stack([u, v])))

    mass = cdf(right, top) - cdf(left, top) - cdf(right, bottom) + cdf(left, bottom)
    return Shares(a, within(np.maximum(*depths)), mass.clip(0))


def _without_suspects(view: PairOfFit) -> Samples:
    return view.screened.screening.rest.pair(*view.columns)


def table(view: PairOfFit) -> Report:
    rest, copula = _without_suspects(view), view.copula
    rows = [["corner", "tail", "all rows", "without suspects", "the fit expects"]]
    for corner in corners(copula):
        of_all, of_rest = (
            shares(pair, copula, corner, np.array(LEVELS)) for pair in (view.samples, rest)
        )
        for k, level in enumerate(LEVELS):
            seen = of_all.together[k] * view.samples.n, of_rest.together[k] * rest.n
            expected = f"{of_rest.fitted[k] * rest.n:,.1f}"
            rows.append([str(corner), f"{level:.0%}", *(f"{x:,.0f}" for x in seen), expected])
    notes = []
    if rest.n < view.samples.n:
        notes.append("Without the suspects the rows are ranked anew, so a count can rise.")
    if view.samples.weights is not None:
        notes.append("These counts are weighted: a row of mean weight counts as 1.")
    if copula.tau >= 0:
        lower, upper = copula.tail_dependence
        notes.append(f"The fit's tail dependence: lower {lower:.3f}, upper {upper:.3f}.")
    return Report("", rows, notes)


def draw(view: PairOfFit, corner: TailCorner, ax: Axes) -> None:
    """Draw the chance that the second column is in its tail, given that the first is."""
    rest = _without_suspects(view)
    levels = np.geomspace(min(max(_LEAST_ROWS / rest.n, 0.001), 0.25), 0.5, 25)
    of_rest = shares(rest, view.copula, corner, levels)

    def curve(found: Shares, joint: Array) -> tuple[Array, Array]:
        has_rows = found.alone > 0
        return 100 * found.alone[has_rows], joint[has_rows] / found.alone[has_rows]

    has_suspects = rest.n < view.samples.n
    if has_suspects:
        of_all = shares(view.samples, view.copula, corner, levels)
        ax.plot(*curve(of_all, of_all.together), "--", color=GREY, label="All rows")
    label = "Without suspects" if has_suspects else "All rows"
    ax.plot(*curve(of_rest, of_rest.together), "o", color=INK, label=label)
    colour = view.estimator.method.colour
    ax.plot(*curve(of_rest, of_rest.fitted), color=colour, label="The fit")
    ax.set(xscale="log", xlim=(90 * levels[0], 55), ylim=(0, 1.02), title=str(corner).capitalize())
    ax.set(xlabel="Size of the tail, %", ylabel="P(second | first)")
    ticks = [x for x in (0.1, 0.3, 1, 2, 5, 10, 20, 50) if x >= 90 * levels[0]]
    ax.set_xticks(ticks, [f"{x:g}" for x in ticks])
    ax.minorticks_off()
    ax.legend(fontsize=8)
