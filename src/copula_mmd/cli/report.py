"""A comparison as one page, for a reader who has neither the data nor the command."""

from collections import Counter

import numpy as np

from copula_mmd import __version__
from copula_mmd.api import summaries
from copula_mmd.api.fit import Fit, VineFit
from copula_mmd.api.subject import subject_of
from copula_mmd.cli import matrices, output, vines
from copula_mmd.cli.comparison import Comparison, VineComparison
from copula_mmd.display import pictures, tails
from copula_mmd.display.document import Chapter, Picture, as_html
from copula_mmd.display.plots import PairOfFit
from copula_mmd.display.report import Report
from copula_mmd.reader import Reading

_MOST_PAIRS = 3
_MOST_SUSPECTS = 1000

_DATA = (
    "A copula sees only the ranks, which the right panel shows as normal scores. Each contour "
    "holds the stated share of the fitted copula."
)
_PAIRS = (
    "The pictures show the pair of columns with the strongest dependence, and those in which most "
    "suspects stand out."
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
        PairOfFit(subject_of(fit.result, (fit.columns[i], fit.columns[j])), (i, j))
        for i, j in _pairs_to_draw(fit)
    ]
    data: Parts = [_DATA] if len(fit.columns) == 2 else [f"{_DATA} {_PAIRS}"]
    data += [*map(pictures.data, views), output.suspects(fit, reading, _MOST_SUSPECTS)]
    chapters = [
        Chapter("Summary", _summary(comparison, reading)),
        Chapter("Data and outliers", data),
        Chapter("Candidates", _candidates(comparison)),
        Chapter("Estimates", _estimates(comparison)),
        Chapter("Tails", _tails(views)),
    ]
    return as_html(f"The dependence in {file_name}", chapters)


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
    fit, taus = comparison.fit, comparison.fit.result.taus
    if comparison.has_many_taus:
        tau = f"from {taus.min():.3f} to {taus.max():.3f} over the pairs of columns"
    else:
        tau = f"{taus[0]:.3f}"
        if interval := comparison.intervals.get(fit.method):
            span = summaries.span([end[0, 1] if np.ndim(end) else end for end in interval], 3)
            tau += f" ({100 * comparison.request.level:g}% interval {span})"
    parts: Parts = [
        f"The {comparison.name} copula, fitted by {fit.method} to "
        f"{summaries.data_name(fit.result.description)}, has Kendall's tau {tau}.",
        summaries.screening_line(fit.result, output.SET_ASIDE),
        *(f"Warning: {text}" for text in fit.warnings),
    ]
    if test := output.goodness(comparison):
        parts.append(test.title)
    return [*parts, Report("", notes=[*reading.notes, f"Made by copula-mmd {__version__}."])]


def _candidates(comparison: Comparison) -> Parts:
    if report := output.candidates(comparison):
        return [_CANDIDATES, report]
    return [f"The {comparison.name} copula was asked for, so no other was tried."]


def _estimates(comparison: Comparison) -> Parts:
    fit = comparison.fit
    parts: Parts
    if isinstance(comparison, VineComparison):
        model = vines.model(comparison)
        trees = pictures.trees(comparison.fit.copula)
        parts = [_VINE, trees, model, _METHODS, vines.by_method(comparison)]
        shows_all_pairs = comparison.has_many_taus
    else:
        methods: Parts = [] if comparison.is_nonparametric else [_METHODS]
        parts = [*methods, output.estimates(comparison)]
        shows_all_pairs = comparison.has_large_matrix
    if shows_all_pairs:
        parts += [pictures.matrix(np.asarray(fit.tau), fit.columns), matrices.all_pairs(comparison)]
    return parts


def _tails(views: list[PairOfFit]) -> Parts:
    parts: Parts = [_TAILS]
    for view in views:
        heading = Report(" and ".join(pictures.names_of(view)))
        parts += [heading, pictures.tail_chances(view), tails.table(view)]
    return parts
