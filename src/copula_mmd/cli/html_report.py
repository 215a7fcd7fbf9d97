"""A comparison as one page, for a reader who has neither the data nor the command."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from copula_mmd import __version__
from copula_mmd.api.fit import Fit, VineFit
from copula_mmd.cli import estimate_tables, printout
from copula_mmd.cli.comparison import Comparison
from copula_mmd.display import plots, tails
from copula_mmd.display.document import Chapter, Picture, as_html
from copula_mmd.display.plots import PairOfFit, labels_of
from copula_mmd.display.report import Report
from copula_mmd.display.style import GREY, WIDTH, typeset
from copula_mmd.fits import summaries
from copula_mmd.fits.result import FamilyResult
from copula_mmd.numerics import Array
from copula_mmd.reader import Reading
from copula_mmd.text import STANDARD_INPUT
from copula_mmd.vine import Vine

_MOST_PAIRS = 3
_MOST_SUSPECTS = 1000
_PAIRS_IN_SUMMARY = 6
_MOST_NUMBERED = 16
"""Columns of a matrix whose cells have room for their values."""

_DATA = (
    "A copula sees only the ranks, which the second panel shows as normal scores. Each contour "
    "holds the stated share of the fitted copula."
)
_PAIRS = (
    "The pictures show the pair of columns with the strongest dependence, and those in which most "
    "suspects stand out."
)
_ERRORS = (
    "An error is a code, a value far beyond the rest of its column, or a small group where the "
    "other rows leave next to no chance of one. Any other group may be real."
)
_CANDIDATES = "A score is a family's misfit plus a penalty for its parameters. The lowest wins."
_METHODS = (
    "Kendall's tau runs from -1 to 1, and is 0 for independent columns. reweighted is the "
    "likelihood without the errors, and mmd is the minimum of the Maximum Mean Discrepancy: both "
    "resist outliers. cml, the plain likelihood, and itau, the inversion of the sample's tau, "
    "believe every row. A gap between the two kinds shows outliers, or a family that fits poorly."
)
_VINE = (
    "A vine gives each pair of columns its own family. Its first tree joins the columns that "
    "depend most on each other, and later trees hold what is left: a, b | c is the dependence of a "
    "and b once c is known. A line's width is the size of tau, and it is red where tau is negative."
)
_TAILS = (
    "The tables count the rows that lie in a tail of both columns at once. The fit's count is for "
    "the rows without the suspects, and chance alone moves a count by up to twice its square root."
)

Parts = list[str | Report | Picture]


def as_page(comparison: Comparison, source: Path) -> str:
    fit = comparison.fit
    views = [fit.result.view_of(i, j) for i, j in _pairs_to_draw(fit)]
    candidates = printout.candidates(comparison)
    chapters = [
        Chapter("Summary", _summary(comparison)),
        Chapter("Estimates", _estimates(comparison)),
        Chapter("Data and outliers", _data(comparison, views)),
        Chapter("Candidates", [_CANDIDATES, candidates] if candidates else []),
        Chapter("Tails", _tails(views)),
        Chapter("Lists", _lists(comparison)),
    ]
    name = "standard input" if source == STANDARD_INPUT else source.name
    return as_html(f"The dependence in {name}", [x for x in chapters if x.parts])


def _pairs_to_draw(fit: Fit) -> list[tuple[int, int]]:
    """Return the pair that depends most, and then those in which most suspects stand out."""
    screened = fit.result.screened
    if isinstance(fit, VineFit):  # Only the pairs of the first tree have a copula to draw.
        edges = sorted(fit.copula.trees[0], key=lambda edge: -abs(edge.copula.tau))
        strongest, *others = ((edge.first, edge.second) for edge in edges)
        counts = Counter({x: sum(len(g.members) for g in screened.groups_in(*x)) for x in others})
    else:
        strongest = screened.data.samples.pairs[int(np.abs(fit.result.taus).argmax())]
        suspects = screened.screening.suspects[:_MOST_SUSPECTS]
        counts = Counter(map(screened.screening.pair_of, suspects))
    telling = [pair for pair, _ in counts.most_common() if pair != strongest]
    return [strongest, *telling][:_MOST_PAIRS]


def _summary(comparison: Comparison) -> Parts:
    fit, reading = comparison.fit, comparison.reading
    model = (
        f"The {comparison.name} copula was {'chosen' if comparison.choice else 'asked for'}, and "
        f"fitted by the method “{fit.method}” to {summaries.data_name(fit.result.description)}."
    )
    if reading.weights is not None:
        model += f" The weights are the column {reading.weights.name}."
    parts: Parts = [model, *_tau(comparison), *(f"Warning: {text}" for text in fit.warnings)]
    if isinstance(fit.result, FamilyResult):
        parts += summaries.boundary_notes(fit.result)
    if test := printout.goodness(comparison):
        parts.append(test.title)

    parts += [Report("What was left out, and what was kept"), *printout.screening_notes(comparison)]
    parts += _gaps(fit, reading) + reading.notes
    if len(fit.suspects):
        worst = printout.suspects(comparison, printout.SHOWN_SUSPECTS)
        is_cut = len(fit.suspects) > printout.SHOWN_SUSPECTS
        parts.append(replace(worst, notes=["The lists at the end have more."]) if is_cut else worst)
    why = [_ERRORS] if fit.groups or (fit.outliers and fit.result.screened.rule != "rows") else []
    return [*parts, Report("", notes=[*why, f"Made by copula-mmd {__version__}."])]


def _tau(comparison: Comparison) -> Parts:
    taus = comparison.fit.result.taus
    if comparison.has_many_taus:
        return [
            f"Kendall's tau runs from {taus.min():z.3f} to {taus.max():z.3f} over the pairs.",
            estimate_tables.strongest_pairs(comparison, _PAIRS_IN_SUMMARY),
        ]
    span = summaries.span(comparison.tau_ends(comparison.fit.method), 3)
    of_all = " for every pair" if len(taus) > 1 else ""
    interval = f" ({comparison.interval_name} {span})" if span else ""
    return [Report(f"Kendall's tau is {taus[0]:z.3f}{of_all}{interval}.")]


def _gaps(fit: Fit, reading: Reading) -> list[str]:
    """Say which lines were not used, and which were used without some of their cells."""
    is_used = reading.values.index.isin(fit.result.dataset.labels(np.arange(fit.n)))
    has_gap = reading.values.isna().any(axis=1).to_numpy()
    has_no_weight = np.zeros_like(is_used) if reading.weights is None else ~reading.weights.gt(0)
    kinds = {
        "Left out for a missing value": ~is_used & ~has_no_weight,
        "Left out for having no weight": has_no_weight,
        "Used without their missing cells": is_used & has_gap,
    }
    lines = {kind: reading.values.index[mask] for kind, mask in kinds.items()}
    return [f"{kind}: {reading.where(found)}." for kind, found in lines.items() if len(found)]


def _data(comparison: Comparison, views: list[PairOfFit]) -> Parts:
    parts: Parts = [_DATA if len(comparison.fit.columns) == 2 else f"{_DATA} {_PAIRS}"]
    if not comparison.has_many_taus:  # Otherwise the key stands under the matrix.
        parts += _key(comparison.fit.columns)
    for view in views:
        parts += [_heading(view), *_scatter_pictures(view)]
    return parts


def _heading(view: PairOfFit) -> Report:
    return Report(" and ".join(str(view.screened.data.columns[j]) for j in view.columns))


def _estimates(comparison: Comparison) -> Parts:
    fit = comparison.fit
    parts: Parts = []
    if comparison.has_many_taus:
        parts += [_matrix_picture(np.asarray(fit.tau), fit.columns), *_key(fit.columns)]
    if isinstance(fit, VineFit):
        parts += [_VINE, *_tree_pictures(fit.copula), estimate_tables.vine(fit)]
        return [*parts, _METHODS, estimate_tables.first_tree(comparison)]
    methods = [_METHODS] if comparison.is_one_family else []
    return [*parts, *methods, estimate_tables.by_method(comparison)]


def _tails(views: list[PairOfFit]) -> Parts:
    parts: Parts = [_TAILS]
    for view in views:
        parts.append(_heading(view))
        for corner in tails.corners(view.copula):
            with _panel(1.8) as ax:
                tails.draw(view, corner, ax)
                description = f"How often the columns are extreme together: {corner}"
                parts.append(Picture.of(ax, description))
        parts.append(tails.table(view))
    return parts


def _lists(comparison: Comparison) -> Parts:
    """Return the tables that may run over many pages, and so come last."""
    fit = comparison.fit
    parts: Parts = []
    if comparison.has_many_taus and len(fit.result.taus) > _PAIRS_IN_SUMMARY:
        parts.append(estimate_tables.all_pairs(comparison))
    if len(fit.suspects) > printout.SHOWN_SUSPECTS:
        parts.append(printout.suspects(comparison, _MOST_SUSPECTS))
    return parts


@contextmanager
def _panel(height: float, width: float = 2.8) -> Iterator[Axes]:
    """Yield axes of so many inches. A picture is one panel, so a narrow page can stack them."""
    with rc_context(plots.RC):
        yield Figure(figsize=(width, height)).add_axes((0, 0, 1, 1))


def _key(columns: Sequence[Hashable]) -> list[Report]:
    """Return a note with the names that the pictures cannot show in full, if there are any."""
    labels = zip(labels_of(columns), map(str, columns), strict=True)
    meanings = "; ".join(f"{label} is {name}" for label, name in labels if label != name)
    return [Report("", notes=[f"In the pictures, {meanings}."])] if meanings else []


def _scatter_pictures(view: PairOfFit) -> list[Picture]:
    """Draw a pair in the data's own units, and as normal scores under the fit's contours."""
    rows = view.screened.data.values[view.rows][:, view.columns]
    marked = {kept: view.any_of(kept) for kept in plots.GROUP_COLOURS}

    def some(mask: Array) -> Array:
        return np.random.default_rng(0).permutation(rows[mask])[: plots.MOST_POINTS].T

    with _panel(2.6) as ax:
        x, y = some(~(marked[False] | marked[True]))
        ax.scatter(x, y, s=7, color=GREY, alpha=0.6, linewidths=0)
        for kept, colour in plots.GROUP_COLOURS.items():
            x, y = some(marked[kept])
            ax.scatter(x, y, s=16, color=colour, marker="x", linewidths=0.9)
        first, second = (view.labels[j] for j in view.columns)
        ax.set(xlabel=first, ylabel=second)
        ax.set_title("The values as read", pad=20)
        as_read = Picture.of(ax, "The values as read, with the suspects marked")
    with _panel(2.6) as ax:
        plots.data_and_contours(view, ax)
        return [as_read, Picture.of(ax, "The normal scores, with the contours of the fit")]


def _tree_pictures(vine: Vine) -> Iterator[Picture]:
    """Draw the first two trees, and with many columns only the first."""
    from copula_mmd.vine.trees import draw_tree, side_of  # Only a vine needs networkx.

    for tree in range(1, min(len(vine.trees), 2 if vine.d <= _MOST_NUMBERED else 1) + 1):
        with _panel(0.8 * side_of(vine), 0.9 * side_of(vine)) as ax:
            picture = Picture.of(draw_tree(vine, tree, ax), f"Tree {tree} of the vine")
        yield picture


def _matrix_picture(tau: Array, columns: Sequence[Hashable]) -> Picture:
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
