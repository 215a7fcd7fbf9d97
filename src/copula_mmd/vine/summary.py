"""The summary of a fitted vine, and of the nonparametric copula."""

from contextlib import suppress

from copula_mmd.display.report import Report
from copula_mmd.errors import NotApplicable
from copula_mmd.fits.result import Result
from copula_mmd.fits.summaries import data_name, screening_notes, span, ties_notes
from copula_mmd.models import Nonparametric
from copula_mmd.vine import Vine
from copula_mmd.vine.growth import model_of
from copula_mmd.vine.result import NonparametricResult, VineResult

_MOST_LISTED = 60


def of_vine(result: VineResult) -> Report:
    vine = result.copula
    edges = edges_of(vine, _MOST_LISTED, "`copula.edges` has them all.")
    title = f"Vine copula of {vine.d} columns by {result.method}, n = {result.description.n:,}"
    notes = list(edges.notes)
    if omitted := result.description.omitted:
        notes.append(f"Rows left out, for missing values or a weight of 0: {omitted:,}.")
    if result.has_data:
        notes += screening_notes(result)
    return Report(title, edges.rows, [*notes, *result.warnings])


def edges_of(vine: Vine, most: int | None, where_all_are: str) -> Report:
    """Return a table of the dependent pairs, tree by tree, or of the `most` strongest."""
    dependent = [edge for edge in vine.edges if not edge.is_independent]
    strongest = set(sorted(dependent, key=lambda edge: -abs(edge.copula.tau))[:most])
    rows = [["pair", "tree", "family", "tau", "parameters"]]
    for edge in dependent:
        if edge not in strongest:
            continue
        copula = edge.copula
        label = edge.short_label(vine.columns) if most else edge.label(vine.columns)
        values = " ".join(f"{name}={x:.3g}" for name, x in copula.parameters.items())
        tree, family = str(len(edge.given) + 1), model_of(copula).name
        rows.append([label, tree, family, f"{copula.tau:.3f}", values])

    notes, pairs = [], vine.d * (vine.d - 1) // 2
    if len(strongest) < len(dependent):
        notes.append(f"These are the strongest of {len(dependent):,} pairs. {where_all_are}")
    if any(isinstance(edge.copula, Nonparametric) for edge in dependent):
        notes.append("A nonparametric pair follows no family, and has no tail dependence.")
    if len(dependent) < pairs:
        notes.append(f"Independent pairs: {pairs - len(dependent):,} of {pairs:,}.")
    if len(vine.trees) < vine.d - 1:
        notes.append(f"The vine is truncated after tree {len(vine.trees)}.")
    return Report("", rows if dependent else [], notes)


def of_nonparametric(result: NonparametricResult) -> Report:
    cells = {"estimate": f"{result.taus[0]:.4f}"}
    notes = [nonparametric_note(result), *ties_notes(result.description)]
    with suppress(NotApplicable):  # A loaded fit has only what was saved.
        cells["std. error"] = f"{result.standard_errors[0]:.4f}"
        cells["95% interval"] = span(result.ends("tau", result.default_interval)[:, 0].tolist(), 4)
        notes += result.serial_notes
        notes += screening_notes(result)
    notes += [f"Warning: {text}" for text in result.warnings]
    title = f"The nonparametric copula, fitted to {data_name(result.description)}"
    return Report(title, [["", *cells], ["tau", *cells.values()]], notes)


def nonparametric_note(result: Result) -> str:
    why = "It assumes no family"
    if isinstance(result, NonparametricResult) and result.beaten:
        why = (
            f"It was chosen because it clearly beats every family, of which {result.beaten} is best"
        )
    return f"{why}. It has no tail dependence, so name a family for events beyond the data."
