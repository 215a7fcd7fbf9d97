"""A fitted vine as the command shows it."""

from dataclasses import replace
from typing import Any

from copula_mmd.cli import matrices
from copula_mmd.cli.comparison import VineComparison
from copula_mmd.cli.plan import COMPARED_METHODS, MOST_COLUMNS_IN_FULL
from copula_mmd.display.report import Report
from copula_mmd.fits import summaries
from copula_mmd.fits.interval import SERIAL_NOTE
from copula_mmd.vine import summary

_SHOWN_EDGES = 15
_SHOWN_PAIRS = 5


def on_screen(comparison: VineComparison) -> list[Report]:
    reports = [model(comparison, _SHOWN_EDGES), by_method(comparison, _SHOWN_PAIRS)]
    if len(comparison.fit.columns) <= MOST_COLUMNS_IN_FULL:
        return [*reports, matrices.all_pairs(comparison)] if comparison.has_many_taus else reports
    with_intervals = [matrices.extreme_pairs(comparison)] if comparison.intervals else []
    return [*reports, matrices.matrix(comparison), *with_intervals]


def model(comparison: VineComparison, most: int | None = None) -> Report:
    fit = comparison.fit
    report = summary.edges_of(fit.copula, most, "--report and --json have them all.")
    notes = [*report.notes, *summaries.ties_notes(fit.result.description)]
    return replace(report, title=f"The vine copula by {fit.method}", notes=notes)


def by_method(comparison: VineComparison, most: int | None = None) -> Report:
    fit, request, pairs = comparison.fit, comparison.request, comparison.first_tree
    if not pairs:
        return Report("No two columns show any dependence.")
    title = "The first tree's tau by each method"
    if most and len(pairs) > most:
        title += f": the {most} pairs, of {len(pairs)}, where they differ most"
        pairs = sorted(pairs, key=lambda pair: -pair.widest_gap)[:most]
    others = [
        x for x in COMPARED_METHODS if x != fit.method and any(x in pair.taus for pair in pairs)
    ]
    level = [] if request.interval == "none" else [comparison.interval_name]
    rows = [["", fit.method, *level, *others]]
    for pair in pairs:
        span = [summaries.span(pair.interval, 3)] if pair.interval else []
        beside = (f"{pair.taus[x]:.3f}" if x in pair.taus else "" for x in others)
        rows.append([pair.edge.label(fit.columns), f"{pair.taus[fit.method]:.3f}", *span, *beside])
    notes = [SERIAL_NOTE] if level and fit.serial_dependence else []
    if level and not comparison.intervals and len(fit.columns) > 2:
        notes.append("--interval bootstrap refits the whole vine, for every pair's interval.")
    return Report(title, rows, notes)


def first_tree_as_json(comparison: VineComparison) -> list[dict[str, Any]]:
    columns = comparison.fit.columns
    return [
        {
            "columns": [columns[pair.edge.first], columns[pair.edge.second]],
            "tau": pair.taus,
            "interval": comparison.request.described(*pair.interval) if pair.interval else None,
        }
        for pair in comparison.first_tree
    ]
