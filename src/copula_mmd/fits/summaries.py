"""The summary of a fit, and the parts of it that the command's reports share."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from copula_mmd.display.report import Report
from copula_mmd.errors import NotApplicable
from copula_mmd.families.family import TAU_LIMIT
from copula_mmd.fits.interval import SERIAL_NOTE
from copula_mmd.fits.result import DEFAULT_INTERVAL, Description, Result
from copula_mmd.kernels import Kernel
from copula_mmd.methods import Estimator
from copula_mmd.methods.correlation import matrix_of
from copula_mmd.numerics import effective_rows
from copula_mmd.outliers.findings import Finding, counted

_MOST_FINDINGS = 8
_MOST_GROUPS = 3
"""Each group that is shown costs a fit."""
_MOST_NAMED_COLUMNS = 8


def of_result(result: Result) -> Report:
    """Return the summary of one family's fit."""
    estimator, data = result.estimates.estimator, result.description
    title = (
        f"The {result.model.name} copula, fitted by {estimator.method.name} to {data_name(data)}"
    )
    is_reweighted = estimator.method.name == "reweighted"
    notes = [kernel_note(estimator.kernel)] if estimator.kernel and not is_reweighted else []
    notes += [f"Status: {result.status}.", *boundary_notes(result), *ties_notes(data)]
    # A matrix's standard errors can take long, which a display should not start.
    rows, more = _matrix_rows(result) if result.model.has_matrix else _parameter_rows(result)
    if result.has_data:
        if is_reweighted:
            more += _beside_mmd(result)
        more += screening_notes(result)
    return Report(title, rows, [*notes, *more, *(f"Warning: {text}" for text in result.warnings)])


def _beside_mmd(result: Result) -> list[str]:
    if result.model.has_matrix or not result.model.family.parameters:
        return []
    tau = Estimator.of(result.model, "mmd").fit(result.dataset.samples.for_fitting).tau[0, 0]
    return [f"By the paper's estimator, mmd, tau is {tau:.4f}."]


def screening_notes(
    result: Result, option: str = 'set_aside="{}"', where: Callable[[Any], str] | None = None
) -> list[str]:
    """Return what was left out and kept, with a line for each of the largest findings.

    `option` spells a rule of `set_aside`, and `where` the place of some rows in a file.
    """

    def described(finding: Finding) -> str:
        return f"{finding}, in {where(finding.rows)}." if where else f"{finding}."

    findings, groups = result.screened.findings, result.groups
    notes = [_screening_line(result, option)]
    verb = "Set aside" if result.screened.leaves_out else "Suspect"
    notes += [f"{verb}: {described(finding)}" for finding in findings[:_MOST_FINDINGS]]
    notes += [f"Kept: {described(x)} {_effect(result, x)}" for x in groups[:_MOST_GROUPS]]
    if lone := result.screened.lone_errors:
        notes.append(f"Set aside: {counted(lone, 'gross error')} in rows with no other value.")
    if more := len(findings[_MOST_FINDINGS:]) + len(groups[_MOST_GROUPS:]):
        notes.append(f"Not shown: {counted(more, 'smaller set')} of rows.")
    if result.description.weighted:
        effective = effective_rows(result.dataset.samples.shares[0])
        notes.append(
            f"The weights amount to {effective:,.0f} equal rows. The estimates and the shares of "
            "the data are weighted, and the numbers of rows are not."
        )
    return notes


def _screening_line(result: Result, option: str) -> str:
    """Say what was left out, what was kept, and how to change that."""
    screened, groups = result.screened, len(result.groups)
    count = len(screened.screening.suspects)
    if not count and not groups:
        return "No row of the fit was set aside, and no group stands out."
    left_out = f"{counted(count, 'row')} set aside" if count else "No row set aside"
    changes = {"groups": "sets the groups aside" if groups else ""}
    if not screened.leaves_out and count:
        left_out = f"{counted(count, 'suspect row')} used by {result.method}"
        changes["errors"] = "leaves the suspects out"
    elif count:
        left_out += " as errors" if screened.rule == "errors" and count > 1 else ""
        changes["nothing"] = "keeps every row"
    how = ", and ".join(f"{option.format(rule)} {text}" for rule, text in changes.items() if text)
    kept = counted(groups, "group") if groups else "no group"
    return f"{left_out}; {kept} kept. To change that, {how}."


def _effect(result: Result, group: Finding) -> str:
    """Say what τ would be without a group, for the pair of columns in which it matters most."""
    columns = result.description.columns
    i, j = np.triu_indices(len(columns), 1)
    without = np.broadcast_to(np.asarray(group.tau_without), (len(columns),) * 2)[i, j]
    p = int(np.abs(without - result.taus).argmax())
    pair = f" of {columns[i[p]]}, {columns[j[p]]}" if len(columns) > 2 else ""
    return f"Without it, tau{pair} would be {without[p]:z.3f}, not {result.taus[p]:z.3f}."


def _matrix_rows(result: Result) -> tuple[list[list[str]], list[str]]:
    names = [str(name) for name in result.description.columns]
    rows = []
    for name, taus in zip(names, matrix_of(result.taus, len(names)), strict=True):
        rows.append([name, *(f"{tau:.3f}" for tau in taus)])
    shared = {name: x for name, x in result.copula.parameters.items() if not np.ndim(x)}
    given = dict.fromkeys(result.model.family.held, ", as given")
    notes = [f"{name} = {value:.2f}{given.get(name, '')}." for name, value in shared.items()]
    return [["tau", *names], *rows], notes


def _parameter_rows(result: Result) -> tuple[list[list[str]], list[str]]:
    free = list(result.model.family.parameters)
    values = {"tau": result.taus[0]} | {name: result.copula.parameters[name] for name in free}
    errors, spans, remarks = {}, {}, []
    with suppress(NotApplicable):  # A loaded fit has only what was saved.
        errors["tau"] = f"{result.standard_errors[0]:.4f}"
        deviations = np.sqrt(result.covariance.diagonal())
        errors |= {name: f"{x:.4f}" for name, x in zip(free, deviations, strict=True)}
    for name in values:
        with suppress(NotApplicable):
            interval = result.interval(name, DEFAULT_INTERVAL)
            spans[name] = span([end[0, 1] if np.ndim(end) else end for end in interval], 4)
            remarks.append((interval.note or "").removesuffix(SERIAL_NOTE).strip())

    estimates = {name: f"{x:.4f}" for name, x in values.items()}
    columns = {"estimate": estimates, "std. error": errors, "95% interval": spans}
    shown = {title: cells for title, cells in columns.items() if cells}
    rows = [[name, *(cells.get(name, "") for cells in shown.values())] for name in values]

    lower, upper = result.copula.tail_dependence
    notes = [f"{name} = {x:.2f}, as given." for name, x in result.model.family.held.items()]
    notes.append(f"Tail dependence: lower {lower:.3f}, upper {upper:.3f}.")
    notes += filter(None, dict.fromkeys(remarks))
    notes += result.serial_notes
    return [["", *shown], *rows], notes


def plain(values: Any) -> Any:
    """Return a number or nested lists, with null for NaN, which JSON lacks."""
    if values is None:
        return None
    return np.where(np.isfinite(values), values, np.array(None)).tolist()


def estimates_of(result: Result) -> dict[str, Any]:
    """Return the estimates for JSON. `theta` and `df` are repeated for programs that read them."""
    parameters = {name: plain(value) for name, value in result.copula.parameters.items()}
    return {
        "tau": plain(result.by_pair(result.taus)),
        "parameters": parameters,
        "theta": parameters.get("theta"),
        "df": parameters.get("df"),
        "status": result.status,
    }


def span(ends: Sequence[float] | None, digits: int) -> str:
    """Return an interval as text, such as "0.321 to 0.471"."""
    return "" if ends is None else f"{ends[0]:z.{digits}f} to {ends[1]:z.{digits}f}"


def data_name(data: Description) -> str:
    """Return the data in words, such as "157 rows of mass, depth"."""
    d = len(data.columns)
    has_names = data.columns != tuple(range(d)) and d <= _MOST_NAMED_COLUMNS
    columns = ", ".join(map(str, data.columns)) if has_names else f"{d} columns"
    cause = "a missing value" if d == 2 else "missing values"
    cause += " or a weight of 0" if data.weighted else ""
    omitted = f" ({data.omitted:,} left out for {cause})" if data.omitted else ""
    return f"{data.n:,} {'weighted rows' if data.weighted else 'rows'} of {columns}{omitted}"


def kernel_note(kernel: Kernel) -> str:
    return f"Kernel: {kernel.name} on the {kernel.scale} scale, gamma = {kernel.gamma:g}."


def ties_notes(data: Description) -> list[str]:
    return ["Tied values count as intervals of ranks."] if data.rounded else []


def boundary_notes(result: Result) -> list[str]:
    """Return a note on each parameter that is at an end of its range."""
    model, values = result.model, result.copula.parameters
    at_end = model.at_boundary(result.estimates.coordinates)[0]
    names = list(model.family.parameters)
    if not model.is_indexed_by_tau:
        ended = (name for name, is_there in zip(names, at_end, strict=True) if is_there)
        return [f"The search for {name} ends at {values[name]:.4g}." for name in ended]
    notes = []
    if at_end[: model.own_count].any():
        if model.has_matrix:
            notes.append("The correlation matrix is all but singular: some column repeats others.")
        elif abs(result.taus[0]) > TAU_LIMIT / 2:
            notes.append(f"The search ends at |tau| = {TAU_LIMIT}: the columns move as one.")
        else:
            notes.append("The estimate is independence, where the family's range ends.")
    if model.profile and at_end[-1]:
        is_light = values["df"] > np.mean(model.parameter_range("df"))
        meaning = (
            "the gaussian family fits as well" if is_light else "the tails may be heavier still"
        )
        notes.append(f"The search for df ends at {values['df']:g}: {meaning}.")
    return notes
