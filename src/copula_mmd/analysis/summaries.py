"""What a fit says about itself."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from copula_mmd.analysis.report import Report
from copula_mmd.families.family import TAU_LIMIT
from copula_mmd.families.student import DF_RANGE
from copula_mmd.kernels import Kernel
from copula_mmd.methods import Estimator

if TYPE_CHECKING:
    from copula_mmd.analysis.result import Fit


def of_fit(fit: "Fit") -> Report:
    estimator = fit.estimator
    title = f"The {model_name(estimator)} copula, fitted by {fit.method} to {data_name(fit)}"
    notes = [kernel_note(estimator.kernel)] if estimator.kernel else []
    notes += [f"Status: {fit.status}.", *boundary_notes(fit)]
    if estimator.has_matrix:
        # A matrix's standard errors take hundreds of refits, which a display should not start.
        names = list(map(str, fit.columns))
        taus = (
            [name, *(f"{x:.3f}" for x in row)] for name, row in zip(names, fit.tau, strict=True)
        )
        rows = [["tau", *names], *taus]
        notes += [df_note(fit)] if fit.df else []
    else:
        rows, more = _parameter_rows(fit)
        notes += more
    return Report(title, rows, [*notes, *(f"Warning: {text}" for text in fit.warnings)])


def _parameter_rows(fit: "Fit") -> tuple[list[list[str]], list[str]]:
    tau = float(fit.estimates.tau[0, 0])
    rows = [["", "estimate"], ["tau", f"{tau:.4f}"], ["theta", f"{fit.theta:.4f}"]]
    lower, upper = fit.copula.tail_dependence
    notes = [df_note(fit)] if fit.df else []
    notes.append(f"Tail dependence: lower {lower:.3f}, upper {upper:.3f}.")
    if fit.has_uncertainty:
        interval, error = fit.confidence_interval(), fit.standard_error
        if fit.estimator.d > 2:
            ends, error = [end[0, 1] for end in interval], error[0, 1]
        else:
            ends = list(interval)
        rows[0] += ["std. error", "95% interval"]
        rows[1] += [f"{error:.4f}", span(ends, 4)]
        rows[2] += ["", span(fit.confidence_interval(parameter="theta"), 4)]
        notes += [interval.note] if interval.note else []
    return rows, notes


def span(ends: Sequence[float], digits: int) -> str:
    return f"{ends[0]:.{digits}f} to {ends[1]:.{digits}f}"


def model_name(estimator: Estimator) -> str:
    return estimator.family.name + (
        f" (rotation {estimator.rotation})" if estimator.rotation else ""
    )


def data_name(fit: "Fit") -> str:
    named = fit.columns != tuple(range(fit.estimator.d)) and fit.estimator.d <= 8
    columns = ", ".join(map(str, fit.columns)) if named else f"{fit.estimator.d} columns"
    omitted = f" ({fit.omitted:,} left out for a missing value)" if fit.omitted else ""
    return f"{fit.n:,} rows of {columns}{omitted}"


def kernel_note(kernel: Kernel) -> str:
    return f"Kernel: {kernel.name} on the {kernel.scale} scale, gamma = {kernel.gamma:g}."


def df_note(fit: "Fit") -> str:
    return f"Degrees of freedom: {fit.df:.2f}{'' if fit.estimator.free_df else ', as given'}."


def boundary_notes(fit: "Fit") -> list[str]:
    """Which parameter is at an end of its range, and what that means."""
    notes = []
    if fit.estimates.tau_at_boundary[0]:
        if fit.estimator.has_matrix:
            notes.append("The correlation matrix is all but singular: some column repeats others.")
        elif abs(fit.estimates.tau[0, 0]) > TAU_LIMIT / 2:
            notes.append(f"The search ends at |tau| = {TAU_LIMIT}: the columns move as one.")
        else:
            notes.append("The estimate is independence, where the family's range ends.")
    if fit.estimates.df_at_boundary[0]:
        light = fit.df is not None and fit.df > sum(DF_RANGE) / 2
        meaning = "the gaussian family fits as well" if light else "the tails may be heavier still"
        notes.append(f"The search for df ends at {fit.df:g}: {meaning}.")
    return notes
