"""A fitted vine as a table of its dependent pairs."""

import numpy as np

from copula_mmd.api.vine.result import VineResult
from copula_mmd.display.report import Report
from copula_mmd.errors import NotApplicable
from copula_mmd.inference.vine.growth import model_of
from copula_mmd.models.vine import Edge, Vine

_MOST_LISTED = 60
_MOST_FINDINGS = 5


def of_vine(result: VineResult) -> Report:
    vine = result.vine
    edges = edges_of(vine, _MOST_LISTED, "`copula.edges` has them all.")
    title = f"Vine copula of {vine.d} columns by {result.method}, n = {result.description.n:,}"
    return Report(title, edges.rows, [*edges.notes, *_notes(result)])


def edges_of(vine: Vine, most: int | None, where_all_are: str) -> Report:
    """The dependent pairs, tree by tree. If they are too many, the strongest."""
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
    if len(dependent) < pairs:
        notes.append(f"Independent pairs: {pairs - len(dependent):,} of {pairs:,}.")
    if len(vine.trees) < vine.d - 1:
        notes.append(f"The vine is truncated after tree {len(vine.trees)}.")
    return Report("", rows if dependent else [], notes)


def _notes(result: VineResult) -> list[str]:
    notes = []
    if omitted := result.description.omitted:
        notes.append(f"Rows left out, for a missing value or a weight of 0: {omitted:,}.")
    try:
        findings = result.outliers.findings if result.method == "reweighted" else ()
    except NotApplicable:  # A saved fit has no data.
        findings = ()
    notes += [f"Outliers: {finding}." for finding in findings[:_MOST_FINDINGS]]
    if len(findings) > _MOST_FINDINGS:
        notes.append(f"{len(findings) - _MOST_FINDINGS} more findings are in `outliers`.")
    return [*notes, *result.warnings]


def status(vine: Vine) -> str:
    return "boundary" if any(map(_is_at_boundary, vine.edges)) else "ok"


def _is_at_boundary(edge: Edge) -> bool:
    model = model_of(edge.copula)
    values = edge.copula.parameters.items()
    return any(np.isclose(x, model.parameter_range(name)).any() for name, x in values)
