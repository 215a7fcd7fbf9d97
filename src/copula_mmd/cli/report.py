"""A comparison as one page, for a reader who has neither the data nor the command."""

from collections import Counter
from dataclasses import replace

import numpy as np

from copula_mmd import __version__
from copula_mmd.api.fit import Fit, VineFit
from copula_mmd.cli import matrices, output, pictures, vines
from copula_mmd.cli.comparison import Comparison, VineComparison
from copula_mmd.display import tails
from copula_mmd.display.document import Chapter, Picture, as_html
from copula_mmd.display.plots import PairOfFit
from copula_mmd.display.report import Report
from copula_mmd.fits import summaries
from copula_mmd.fits.result import FamilyResult
from copula_mmd.reader import Reading

_MOST_PAIRS = 3
_MOST_SUSPECTS = 1000
_PAIRS_IN_SUMMARY = 6
_SUSPECTS_IN_SUMMARY = 10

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


def as_page(comparison: Comparison, reading: Reading, file_name: str) -> str:
    fit = comparison.fit
    views = [
        PairOfFit(fit.result.subject((fit.columns[i], fit.columns[j])), (i, j))
        for i, j in _pairs_to_draw(fit)
    ]
    chapters = [
        Chapter("Summary", _summary(comparison, reading)),
        Chapter("Estimates", _estimates(comparison)),
        Chapter("Data and outliers", _data(comparison, views)),
        Chapter("Candidates", _candidates(comparison)),
        Chapter("Tails", _tails(views)),
        Chapter("Lists", _lists(comparison, reading)),
    ]
    return as_html(f"The dependence in {file_name}", [x for x in chapters if x.parts])


def _pairs_to_draw(fit: Fit) -> list[tuple[int, int]]:
    if isinstance(fit, VineFit):
        return _edges_to_draw(fit)
    screened = fit.result.screened
    strongest = fit.result.dataset.samples.pairs[int(np.abs(fit.result.taus).argmax())]
    counts = Counter(map(screened.screening.pair_of, screened.screening.suspects[:_MOST_SUSPECTS]))
    telling = [pair for pair, _ in counts.most_common() if pair != strongest]
    return [strongest, *telling][:_MOST_PAIRS]


def _edges_to_draw(fit: VineFit) -> list[tuple[int, int]]:
    """Only the pairs of the first tree have a copula to draw."""
    edges = sorted(fit.copula.trees[0], key=lambda edge: -abs(edge.copula.tau))
    strongest, *others = ((edge.first, edge.second) for edge in edges)
    groups_in = fit.result.screened.groups_in
    counts = Counter({pair: sum(len(x.members) for x in groups_in(*pair)) for pair in others})
    return [strongest, *(pair for pair, _ in counts.most_common())][:_MOST_PAIRS]


def _summary(comparison: Comparison, reading: Reading) -> Parts:
    fit = comparison.fit
    model = (
        f"The {comparison.name} copula was {'chosen' if comparison.choice else 'asked for'}, and "
        f"fitted by the method “{fit.method}” to {summaries.data_name(fit.result.description)}."
    )
    if reading.weights is not None:
        model += f" The weights are the column {reading.weights.name}."
    parts: Parts = [model, *_tau(comparison), *(f"Warning: {text}" for text in fit.warnings)]
    if isinstance(fit.result, FamilyResult):
        parts += summaries.boundary_notes(fit.result)
    if test := output.goodness(comparison):
        parts.append(test.title)

    parts += [Report("What was left out, and what was kept"), *output.screening_notes(fit, reading)]
    parts += _gaps(fit, reading) + reading.notes
    if len(fit.suspects):
        worst = output.suspects(fit, reading, _SUSPECTS_IN_SUMMARY)
        is_cut = len(fit.suspects) > _SUSPECTS_IN_SUMMARY
        parts.append(replace(worst, notes=["The lists at the end have more."]) if is_cut else worst)
    why = [_ERRORS] if fit.groups or (fit.outliers and fit.result.screened.rule != "rows") else []
    return [*parts, Report("", notes=[*why, f"Made by copula-mmd {__version__}."])]


def _tau(comparison: Comparison) -> Parts:
    taus = comparison.fit.result.taus
    if comparison.has_many_taus:
        return [
            f"Kendall's tau runs from {taus.min():z.3f} to {taus.max():z.3f} over the pairs.",
            matrices.strongest_pairs(comparison, _PAIRS_IN_SUMMARY),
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
        parts += pictures.key(comparison.fit.columns)
    for view in views:
        parts += [_heading(view), pictures.values(view), pictures.contours(view)]
    return parts


def _heading(view: PairOfFit) -> Report:
    return Report(" and ".join(str(view.fit.data.columns[j]) for j in view.columns))


def _candidates(comparison: Comparison) -> Parts:
    report = output.candidates(comparison)
    return [_CANDIDATES, report] if report else []


def _estimates(comparison: Comparison) -> Parts:
    fit = comparison.fit
    parts: Parts = []
    if comparison.has_many_taus:
        parts += [pictures.matrix(np.asarray(fit.tau), fit.columns), *pictures.key(fit.columns)]
    if isinstance(comparison, VineComparison):
        parts += [_VINE, *pictures.trees(comparison.fit.copula), vines.model(comparison)]
        return [*parts, _METHODS, vines.by_method(comparison)]
    methods = [] if comparison.is_nonparametric else [_METHODS]
    return [*parts, *methods, output.estimates(comparison)]


def _tails(views: list[PairOfFit]) -> Parts:
    parts: Parts = [_TAILS]
    for view in views:
        parts += [_heading(view), *pictures.tail_chances(view), tails.table(view)]
    return parts


def _lists(comparison: Comparison, reading: Reading) -> Parts:
    """Return the tables that may run over many pages, and so come last."""
    fit = comparison.fit
    parts: Parts = []
    if comparison.has_many_taus and len(fit.result.taus) > _PAIRS_IN_SUMMARY:
        parts.append(matrices.all_pairs(comparison))
    if len(fit.suspects) > _SUSPECTS_IN_SUMMARY:
        parts.append(output.suspects(fit, reading, _MOST_SUSPECTS))
    return parts
