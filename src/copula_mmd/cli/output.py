"""A comparison as tables for people, or as JSON for programs."""

import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from copula_mmd.api.fit import Fit
from copula_mmd.api.selection import Candidate
from copula_mmd.cli import choice, matrices, vines
from copula_mmd.cli.comparison import Comparison, VineComparison
from copula_mmd.display.report import Report
from copula_mmd.fits import summaries
from copula_mmd.fits.goodness import tests_every_row
from copula_mmd.fits.result import FamilyResult
from copula_mmd.fits.summaries import estimates_of, plain
from copula_mmd.inference.intervals import follows_tau
from copula_mmd.numerics import Array
from copula_mmd.outliers.findings import Finding
from copula_mmd.reader import Reading
from copula_mmd.vine.result import NonparametricResult
from copula_mmd.vine.summary import nonparametric_note

SHOWN_ROWS = 10

_THINNED = " As they are a series, the test took {:,} of them, evenly spaced."


def as_text(comparison: Comparison, reading: Reading) -> str:
    fit = comparison.fit
    warnings = [f"Warning: {text}" for text in fit.warnings]
    worst = suspects(fit, reading)
    reports = [
        Report(
            " ".join([f"Read {summaries.data_name(fit.result.description)}.", *reading.notes]),
            notes=warnings,
        ),
        candidates(comparison),
        *_model(comparison),
        replace(worst, notes=[*screening_notes(fit, reading), *worst.notes]),
        goodness(comparison),
    ]
    return "\n\n".join(report.text() for report in reports if report)


def candidates(comparison: Comparison) -> Report | None:
    if comparison.choice is None or comparison.selection is None:
        return None
    return choice.candidates(comparison.choice, comparison.selection)


def _model(comparison: Comparison) -> list[Report]:
    if isinstance(comparison, VineComparison):
        return vines.on_screen(comparison)
    if not comparison.has_large_matrix:
        return [estimates(comparison)]
    return [matrices.matrix(comparison), matrices.extreme_pairs(comparison), estimates(comparison)]


def _tested(comparison: Comparison) -> Fit:
    return comparison.choice.single if comparison.choice else comparison.fit


def goodness(comparison: Comparison) -> Report | None:
    fit, test = _tested(comparison), comparison.goodness
    if test is None:
        return None
    rows = "the rows, outliers included," if tests_every_row(fit.result) else "the rows kept"
    in_place = "" if fit is comparison.fit else f" of {fit.family}, since only a family has a test"
    return Report(
        f"Goodness of fit{in_place}, by {test.method}: p = {test.p_value:.3g} from "
        f"{test.resamples:,} resamples, with Monte Carlo error "
        f"{test.p_value_mcse:.1g}. A small p says that {rows} "
        "are not from this family." + (_THINNED.format(test.n) if fit.serial_dependence else "")
    )


def estimates(comparison: Comparison) -> Report:
    if isinstance(comparison.fit.result, NonparametricResult):
        return _nonparametric(comparison, comparison.fit)
    asked, fits = comparison.fit, comparison.fits
    model, columns, rows = asked.result.model, asked.columns, [["", *fits]]
    level = f"  {comparison.interval_name}"

    def add(name: str, cells: list[str]) -> None:
        if any(cells):
            rows.append([name, *cells])

    pairs = asked.result.dataset.samples.pairs if model.has_matrix else [(0, 1)]
    if comparison.has_large_matrix:
        rows += matrices.summary_rows(comparison)
        pairs = []
    for i, j in pairs:
        pair = f" of {columns[i]}, {columns[j]}" if model.has_matrix else ""
        refits = [comparison.without_suspects.get(method) for method in fits]
        add(f"tau{pair}", [f"{_entry(fit.tau, i, j):.3f}" for fit in fits.values()])
        add(level, [summaries.span(comparison.tau_ends(method, i, j), 3) for method in fits])
        add("  without suspects", [f"{_entry(x.tau, i, j):.3f}" if x else "" for x in refits])
    for name, value in asked.parameters.items():
        if not np.ndim(value):
            add(name, [f"{fit.parameters[name]:.3f}" for fit in fits.values()])
        if name in model.family.parameters and not follows_tau(model, name):
            found = (comparison.parameter_intervals.get(x, {}).get(name) for x in fits)
            add(level, [summaries.span(x, 3) for x in found])
    add("status", [fit.status for fit in fits.values()])

    methods_by_note: dict[str, list[str]] = {}
    for method, fit in fits.items():
        interval = comparison.intervals.get(method)
        own_notes = summaries.boundary_notes(fit.result)
        if interval and interval.note:
            own_notes.append(interval.note)
        for note in own_notes:
            methods_by_note.setdefault(note, []).append(method)
    kernel = fits.get("mmd", asked).estimator.kernel
    notes = [summaries.kernel_note(kernel)] if kernel else []
    notes += [f"{', '.join(methods)}: {note}" for note, methods in methods_by_note.items()]
    notes += summaries.ties_notes(asked.result.description)
    if comparison.left_out:
        slow = ", ".join(comparison.left_out)
        notes.append(f"{slow}: too slow on these data to fit unasked. --method asks for one.")
    if not model.family.has_density:
        notes.append("reweighted and cml need a density, which this family lacks.")
    return Report(f"The {model.name} copula", rows, notes)


def _nonparametric(comparison: Comparison, fit: Fit) -> Report:
    rows = [["", fit.method], ["tau", f"{fit.tau:.3f}"]]
    notes = [
        nonparametric_note(fit.result),
        *summaries.ties_notes(fit.result.description),
    ]
    if interval := comparison.intervals.get(fit.method):
        rows.append([f"  {comparison.interval_name}", summaries.span(interval, 3)])
        notes += filter(None, [interval.note])
    return Report("The nonparametric copula", rows, notes)


def _entry(value: Any, i: int, j: int) -> float:
    """That of a pair of columns, from a matrix or from one number for all pairs."""
    return float(value[i, j] if np.ndim(value) else value)


def screening_notes(fit: Fit, reading: Reading) -> list[str]:
    return summaries.screening_notes(fit.result, "--set-aside {}", reading.where)


def suspects(fit: Fit, reading: Reading, most: int = SHOWN_ROWS) -> Report:
    """Return the worst rows, by their lines in the file and with their values as written."""
    every = fit.result.screened.screening.suspects
    title = f"Suspect rows: {len(every):,} of {fit.n:,}"
    if not len(every):
        return Report(title)
    notes = ["A higher score is more certain."]
    if len(every) > most:
        notes.append(f"These are the worst {most:,}. --scores and --json list every suspect.")
    wide = len(fit.columns) > 2
    rows = [[reading.place, "score", *(["stands out in"] if wide else map(str, fit.columns))]]
    for at, row in zip(every, _rows(fit, reading, every[:most]), strict=False):
        pair = list(fit.result.screened.screening.pair_of(at))
        written = reading.written.loc[row["line"]].iloc[pair]
        cells = [
            "missing" if value is None else str(text)
            for value, text in zip(row["values"], written, strict=True)
        ]
        if wide:
            named = zip(row["columns"], cells, strict=True)
            cells = [", ".join(f"{name} = {cell}" for name, cell in named)]
        has_label = row["label"] not in (None, "", str(row["line"]))
        label = f" ({row['label']:.30})" if has_label else ""
        rows.append([f"{row['line']}{label}", f"{row['score']:.1f}", *cells])
    return Report(title, rows, notes)


def _rows(fit: Fit, reading: Reading, positions: Array) -> list[dict[str, Any]]:
    """Some of the rows used, each with the pair of columns in which it stands out."""
    screening, lines = fit.result.screened.screening, fit.result.dataset.labels(positions)
    values, numbers = reading.values.loc[lines].to_numpy(), reading.row_numbers(lines)
    labels = None if reading.labels is None else reading.labels.loc[lines].astype(str).tolist()
    return [
        {
            "row": numbers[k],
            "line": int(lines[k]),
            "label": labels[k] if labels else None,
            "score": float(screening.scores[at]),
            "columns": [fit.columns[j] for j in screening.pair_of(at)],
            "values": plain(values[k, list(screening.pair_of(at))].astype(float)),
        }
        for k, at in enumerate(positions)
    ]


def as_json(comparison: Comparison, reading: Reading) -> str:
    """The fit by --method, as `Fit.from_json` loads it, with the rest beside it."""
    fit, selection, goodness = comparison.fit, comparison.selection, comparison.goodness
    if isinstance(comparison, VineComparison):
        document = json.loads(fit.to_json(uncertainty=False)) | _estimates(fit)
        document["first_tree"] = vines.first_tree_as_json(comparison)
    else:
        document = json.loads(fit.to_json(uncertainty=comparison.request.interval != "none"))
    vuong = comparison.choice.vuong if comparison.choice else None
    test = None
    if goodness:
        test = asdict(goodness) | {"family": _tested(comparison).family}
    document |= {
        "notes": reading.notes,
        "methods": {method: _method(comparison, method) for method in comparison.fits},
        "suspects": _rows(fit, reading, fit.result.screened.screening.suspects),
        "outliers": [_finding(finding, reading) for finding in fit.outliers],
        "groups": [
            _finding(x, reading) | {"tau_without": plain(x.tau_without)} for x in fit.groups
        ],
        "set_aside": fit.result.screened.rule if fit.result.screened.leaves_out else "nothing",
        "selection": [_candidate(x, selection.criterion) for x in selection] if selection else None,
        "vine_trial": vuong._asdict() if vuong else None,
        "goodness_of_fit": test,
    }
    return json.dumps(document, indent=2, allow_nan=False)


def _estimates(fit: Fit) -> dict[str, Any]:
    if isinstance(fit.result, FamilyResult):
        return estimates_of(fit.result)
    return {"tau": plain(fit.tau), "parameters": fit.parameters, "status": fit.status}


def _finding(finding: Finding, reading: Reading) -> dict[str, Any]:
    return {
        "description": finding.description,
        "share": finding.share,
        "columns": list(finding.columns),
        "rows": reading.row_numbers(finding.rows),
        "lines": finding.rows.tolist(),
    }


def _candidate(candidate: Candidate, criterion: str) -> dict[str, Any]:
    return {
        "family": candidate.fit.family,
        "rotation": candidate.fit.rotation,
        "criterion": criterion,
        "mmd_squared" if criterion == "mmd" else "misfit": candidate.misfit,
        "price": candidate.price,
    }


def _method(comparison: Comparison, method: str) -> dict[str, Any]:
    fit, request = comparison.fits[method], comparison.request
    interval = comparison.intervals.get(method)
    refit = comparison.without_suspects.get(method)
    return {
        **_estimates(fit),
        "interval": request.described(*interval, interval.note) if interval else None,
        "parameter_intervals": {
            name: request.described(x.low, x.high, x.note)
            for name, x in comparison.parameter_intervals.get(method, {}).items()
        },
        "tau_without_suspects": plain(refit.tau) if refit else None,
    }
