"""The estimates of a correlation matrix with too many pairs to give each its own rows."""

from dataclasses import replace

import numpy as np

from copula_mmd.cli.comparison import Comparison
from copula_mmd.display.report import WIDTH, Report, shortened
from copula_mmd.fits import summaries
from copula_mmd.numerics import Array

_NAME_WIDTH = 14
_PAIRS_AT_EACH_END = 3


def matrix(comparison: Comparison) -> Report:
    """The lower triangle, for as many columns as fit the screen."""
    fit = comparison.fit
    hundredths = np.rint(100 * np.asarray(fit.tau)).astype(int)
    d = len(hundredths)
    labels = [f"{i + 1:>2} {name}" for i, name in enumerate(shortened(fit.columns, _NAME_WIDTH))]

    def table(count: int) -> Report:
        rows = [[labels[i], *map(str, hundredths[i, :i])] for i in range(count)]
        return Report("", [["", *map(str, range(1, count))], *rows])

    shown = min(d, WIDTH // 4)
    while max(map(len, table(shown).text().splitlines())) > WIDTH:
        shown -= 1
    title = f"The {comparison.name} copula by {fit.method}: tau, in hundredths"
    cut = f"These are the first {shown} of {d} columns. --report and --json have them all."
    return Report(title, table(shown).rows, [cut] if shown < d else [])


def extreme_pairs(comparison: Comparison) -> Report:
    order = np.argsort(-comparison.fit.result.taus, kind="stable")
    ends = np.concatenate([order[:_PAIRS_AT_EACH_END], order[-_PAIRS_AT_EACH_END:]])
    return _pairs(comparison, ends, f"The highest and the lowest of {len(order):,} pairs")


def all_pairs(comparison: Comparison) -> Report:
    order = np.argsort(-comparison.fit.result.taus, kind="stable")
    return _pairs(comparison, order, f"All {len(order):,} pairs, the highest first")


def strongest_pairs(comparison: Comparison, most: int) -> Report:
    """Return the fit's own τ and interval for the pairs that depend most."""
    order = np.argsort(-np.abs(comparison.fit.result.taus), kind="stable")
    title = f"The {most} strongest of {len(order):,} pairs" if len(order) > most else ""
    report = _pairs(comparison, order[:most], title, by_each_method=False)
    return replace(report, rows=[["pair", "tau", *report.rows[0][2:]], *report.rows[1:]])


def _pairs(
    comparison: Comparison, positions: Array, title: str, by_each_method: bool = True
) -> Report:
    fit = comparison.fit
    pairs = [fit.result.dataset.samples.pairs[p] for p in positions]
    methods = comparison.fits if by_each_method else {fit.method: fit}
    taus = {name: [f"{x:z.3f}" for x in by.result.taus[positions]] for name, by in methods.items()}
    spans = [summaries.span(comparison.tau_ends(fit.method, i, j), 3) for i, j in pairs]
    columns = {
        "": [f"{fit.columns[i]}, {fit.columns[j]}" for i, j in pairs],
        fit.method: taus.pop(fit.method),
        **({comparison.interval_name: spans} if any(spans) else {}),
        **taus,
    }
    is_partial = any(spans) and not all(spans)
    notes = ["Without --interval bootstrap, only the pairs of the first tree have an interval."]
    return Report(title, [list(columns), *zip(*columns.values(), strict=True)], notes * is_partial)


def summary_rows(comparison: Comparison) -> list[list[str]]:
    """What stands for the matrix in the table of methods."""
    asked = comparison.fit
    taus = [fit.result.taus for fit in comparison.fits.values()]
    gaps = [np.abs(x - asked.result.taus).max() for x in taus]
    return [
        ["mean tau", *(f"{x.mean():.3f}" for x in taus)],
        [f"  widest gap to {asked.method}", *(f"{gap:.3f}" for gap in gaps)],
    ]
