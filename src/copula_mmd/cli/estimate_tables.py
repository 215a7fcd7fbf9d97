"""The estimates as tables, for the screen and for the report: by method, by pair, and of a vine."""

from dataclasses import replace

import numpy as np

from copula_mmd.api.fit import VineFit
from copula_mmd.cli.comparison import (
    COMPARED_METHODS,
    MOST_COLUMNS_COMPARED,
    MOST_COLUMNS_IN_FULL,
    Comparison,
    of_pair,
)
from copula_mmd.display.report import WIDTH, Report, shortened
from copula_mmd.fits.interval import SERIAL_NOTE
from copula_mmd.fits.summaries import boundary_notes, kernel_note, span, ties_notes
from copula_mmd.numerics import Array
from copula_mmd.vine.summary import edges_of, nonparametric_note

_NAME_WIDTH = 14
_SHOWN_EDGES = 15
_SHOWN_PAIRS = 5


def for_the_screen(comparison: Comparison) -> list[Report]:
    """Return the tables that suit the model and fit on about two screens."""
    fit = comparison.fit
    if not isinstance(fit, VineFit):
        if _has_large_matrix(comparison):
            return [matrix(comparison), extreme_pairs(comparison), by_method(comparison)]
        return [by_method(comparison)]
    tables = [vine(fit, _SHOWN_EDGES), first_tree(comparison, _SHOWN_PAIRS)]
    if _has_large_matrix(comparison):
        tables.append(matrix(comparison))
        if comparison.methods[fit.method].intervals:
            tables.append(extreme_pairs(comparison))
    elif comparison.has_many_taus:
        tables.append(all_pairs(comparison))
    return tables


def _has_large_matrix(comparison: Comparison) -> bool:
    return comparison.has_many_taus and len(comparison.fit.columns) > MOST_COLUMNS_IN_FULL


def by_method(comparison: Comparison) -> Report:
    """Return the estimates of any model but a vine, with a column for each method."""
    asked, methods = comparison.fit, comparison.methods
    fits = [x.fit for x in methods.values()]
    rows = [["", *methods], *_tau_rows(comparison)]
    if not comparison.is_one_family:
        notes = [nonparametric_note(asked.result), *ties_notes(asked.result.description)]
        notes += [x.note for x in methods[asked.method].intervals.values() if x.note]
    else:
        for name, value in asked.parameters.items():
            if not np.ndim(value):
                rows.append([name, *(f"{fit.parameters[name]:.3f}" for fit in fits)])
                spans = [span(x.intervals.get(name), 3) for x in methods.values()]
                rows.append([f"  {comparison.interval_name}", *spans])
        rows.append(["status", *(fit.status for fit in fits)])
        notes = _notes_on_methods(comparison)
    return Report(f"The {comparison.name} copula", [row for row in rows if any(row[1:])], notes)


def _tau_rows(comparison: Comparison) -> list[list[str]]:
    asked, methods = comparison.fit, comparison.methods
    if _has_large_matrix(comparison):
        taus = [x.fit.result.taus for x in methods.values()]
        rows = [["mean tau", *(f"{x.mean():.3f}" for x in taus)]]
        if len(taus) > 1:
            gaps = [np.abs(x - asked.result.taus).max() for x in taus]
            rows.append([f"  widest gap to {asked.method}", *(f"{gap:.3f}" for gap in gaps)])
        return rows
    rows, names = [], asked.columns
    refits = [x.without_suspects for x in methods.values()]
    for i, j in asked.result.dataset.samples.pairs if comparison.has_many_taus else [(0, 1)]:
        title = f"tau of {names[i]}, {names[j]}" if comparison.has_many_taus else "tau"
        spans = [span(comparison.tau_ends(method, i, j), 3) for method in methods]
        rows += [
            [title, *(f"{of_pair(x.fit.tau, i, j):.3f}" for x in methods.values())],
            [f"  {comparison.interval_name}", *spans],
            ["  without suspects", *(f"{of_pair(x.tau, i, j):.3f}" if x else "" for x in refits)],
        ]
    return rows


def _notes_on_methods(comparison: Comparison) -> list[str]:
    asked, methods = comparison.fit, comparison.methods
    methods_by_note: dict[str, list[str]] = {}
    for method, found in methods.items():
        interval = found.intervals.get("tau")
        for note in [*boundary_notes(found.fit.result), interval and interval.note]:
            if note:
                methods_by_note.setdefault(note, []).append(method)
    kernel = methods.get("mmd", methods[asked.method]).fit.estimator.kernel
    notes = [kernel_note(kernel)] if kernel else []
    notes += [f"{', '.join(names)}: {note}" for note, names in methods_by_note.items()]
    notes += ties_notes(asked.result.description)
    if comparison.left_out:
        notes.append(
            f"{', '.join(comparison.left_out)}: not fitted above {MOST_COLUMNS_COMPARED} columns. "
            "--method asks for one, and --json has them all."
        )
    if not asked.copula.family.has_density:
        notes.append("reweighted and cml need a density, which this family lacks.")
    return notes


def matrix(comparison: Comparison) -> Report:
    """Return the lower triangle of τ, for as many columns as fit the screen."""
    fit, d = comparison.fit, len(comparison.fit.columns)
    hundredths = np.rint(100 * np.asarray(fit.tau)).astype(int)
    labels = [f"{i + 1:>2} {name}" for i, name in enumerate(shortened(fit.columns, _NAME_WIDTH))]
    for shown in range(min(d, WIDTH // 4), 0, -1):
        rows = [["", *map(str, range(1, shown))]]
        rows += [[labels[i], *map(str, hundredths[i, :i])] for i in range(shown)]
        if max(map(len, Report("", rows).text().splitlines())) <= WIDTH:
            break
    title = f"The {comparison.name} copula by {fit.method}: tau, in hundredths"
    cut = f"These are the first {shown} of {d} columns. --report and --json have them all."
    return Report(title, rows, [cut] if shown < d else [])


def extreme_pairs(comparison: Comparison) -> Report:
    title = f"The highest and the lowest of {len(comparison.fit.result.taus):,} pairs"
    report = _pairs(comparison, comparison.extreme_pairs(), title)
    if not comparison.own_intervals:
        return report
    note = "Each interval is from that pair alone. --report and --json have the whole fit's."
    return replace(report, notes=[note])


def all_pairs(comparison: Comparison) -> Report:
    order = np.argsort(-comparison.fit.result.taus, kind="stable")
    return _pairs(comparison, order, f"All {len(order):,} pairs, the highest first")


def strongest_pairs(comparison: Comparison, most: int) -> Report:
    """Return the fit's own τ and interval for the pairs that depend most."""
    order = np.argsort(-np.abs(comparison.fit.result.taus), kind="stable")
    title = f"The {most} strongest of {len(order):,} pairs" if len(order) > most else ""
    own = {comparison.fit.method: comparison.methods[comparison.fit.method]}
    report = _pairs(replace(comparison, methods=own), order[:most], title)
    return replace(report, rows=[["pair", "tau", *report.rows[0][2:]], *report.rows[1:]])


def _pairs(comparison: Comparison, positions: Array, title: str) -> Report:
    fit = comparison.fit
    pairs = [fit.result.dataset.samples.pairs[p] for p in positions]
    taus = {
        method: [f"{tau:z.3f}" for tau in found.fit.result.taus[positions]]
        for method, found in comparison.methods.items()
    }
    spans = [span(comparison.tau_ends(fit.method, i, j), 3) for i, j in pairs]
    columns = {
        "": [f"{fit.columns[i]}, {fit.columns[j]}" for i, j in pairs],
        fit.method: taus.pop(fit.method),
        **({comparison.interval_name: spans} if any(spans) else {}),
        **taus,
    }
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    note = "Without --interval bootstrap, only the pairs of the first tree have an interval."
    return Report(title, rows, [note] if any(spans) and not all(spans) else [])


def vine(fit: VineFit, most: int | None = None) -> Report:
    report = edges_of(fit.copula, most, "--report and --json have them all.")
    notes = [*report.notes, *ties_notes(fit.result.description)]
    return replace(report, title=f"The vine copula by {fit.method}", notes=notes)


def first_tree(comparison: Comparison, most: int | None = None) -> Report:
    """Return the τ of each pair in a vine's first tree, with a column for each method."""
    fit, pairs = comparison.fit, comparison.first_tree
    if not pairs:
        return Report("No two columns show any dependence.")
    title = "The first tree's tau by each method"
    if most and len(pairs) > most:
        title += f": the {most} pairs, of {len(pairs)}, where they differ most"
        pairs = sorted(pairs, key=lambda pair: -np.ptp(list(pair.taus.values())))[:most]
    others = [x for x in COMPARED_METHODS if x != fit.method and any(x in p.taus for p in pairs)]
    level = [] if comparison.options.interval == "none" else [comparison.interval_name]
    rows = [["", fit.method, *level, *others]]
    for edge, taus in pairs:
        spans = [span(comparison.tau_ends(fit.method, edge.first, edge.second), 3)] if level else []
        beside = (f"{taus[x]:.3f}" if x in taus else "" for x in others)
        rows.append([edge.label(fit.columns), f"{taus[fit.method]:.3f}", *spans, *beside])
    notes = [SERIAL_NOTE] if level and fit.serial_dependence else []
    if level and not comparison.methods[fit.method].intervals and len(fit.columns) > 2:
        notes.append("--interval bootstrap refits the whole vine, for every pair's interval.")
    return Report(title, rows, notes)
