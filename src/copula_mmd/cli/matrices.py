"""The estimates of a correlation matrix with too many pairs to give each its own rows."""

import numpy as np

from copula_mmd.api import summaries
from copula_mmd.cli.comparison import Comparison
from copula_mmd.display.report import WIDTH, Report, printable
from copula_mmd.numerics import Array

_NAME_WIDTH = 14
_PAIRS_AT_EACH_END = 3


def matrix(comparison: Comparison) -> Report:
    """The lower triangle, for as many columns as fit the screen."""
    fit = comparison.fit
    hundredths = np.rint(100 * np.asarray(fit.tau)).astype(int)
    d = len(hundredths)
    labels = [f"{i + 1:>2} {_shortened(name)}" for i, name in enumerate(fit.columns)]

    def table(count: int) -> Report:
        rows = [[labels[i], *map(str, hundredths[i, :i])] for i in range(count)]
        return Report("", [["", *map(str, range(1, count))], *rows])

    shown = min(d, WIDTH // 4)
    while max(map(len, table(shown).text().splitlines())) > WIDTH:
        shown -= 1
    title = f"The {comparison.name} copula by {fit.method}: tau, in hundredths"
    cut = f"These are the first {shown} of {d} columns. --report and --json have them all."
    return Report(title, table(shown).rows, [cut] if shown < d else [])


def _shortened(name: object) -> str:
    text = printable(name)
    return text if len(text) <= _NAME_WIDTH else f"{text[: _NAME_WIDTH - 3]}..."


def extreme_pairs(comparison: Comparison) -> Report:
    order = np.argsort(-comparison.fit.result.taus, kind="stable")
    ends = np.concatenate([order[:_PAIRS_AT_EACH_END], order[-_PAIRS_AT_EACH_END:]])
    return _pairs(comparison, ends, f"The highest and the lowest of {len(order):,} pairs")


def all_pairs(comparison: Comparison) -> Report:
    order = np.argsort(-comparison.fit.result.taus, kind="stable")
    return _pairs(comparison, order, f"All {len(order):,} pairs, the highest first")


def _pairs(comparison: Comparison, positions: Array, title: str) -> Report:
    fit, fits = comparison.fit, comparison.fits
    interval = comparison.intervals.get(fit.method)
    pairs = fit.result.dataset.samples.pairs
    others = [method for method in fits if method != fit.method]
    level = [f"{100 * comparison.request.level:g}% interval"] if interval else []
    rows = [["", fit.method, *level, *others]]
    for p in positions:
        i, j = pairs[p]
        span = [summaries.span([end[i, j] for end in interval], 3)] if interval else []
        own, *beside = (f"{fits[x].result.taus[p]:.3f}" for x in (fit.method, *others))
        rows.append([f"{fit.columns[i]}, {fit.columns[j]}", own, *span, *beside])
    return Report(title, rows)


def summary_rows(comparison: Comparison) -> list[list[str]]:
    """What stands for the matrix in the table of methods."""
    asked = comparison.fit
    taus = [fit.result.taus for fit in comparison.fits.values()]
    gaps = [np.abs(x - asked.result.taus).max() for x in taus]
    return [
        ["mean tau", *(f"{x.mean():.3f}" for x in taus)],
        [f"  widest gap to {asked.method}", *(f"{gap:.3f}" for gap in gaps)],
    ]
