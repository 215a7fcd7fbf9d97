"""What the `fit` command gives to other programs: JSON, and the file's rows with their scores."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from copula_mmd.api.fit import Fit, VineFit
from copula_mmd.api.selection import Selection
from copula_mmd.cli.comparison import Comparison, FitOptions, MethodFit, PairFit
from copula_mmd.display.report import spreadsheet_text
from copula_mmd.fits.result import FamilyResult
from copula_mmd.fits.summaries import estimates_of, plain
from copula_mmd.outliers.findings import Finding
from copula_mmd.reader import Reading
from copula_mmd.reader.numbers import TEXT, Column, is_number


def as_json(comparison: Comparison) -> str:
    """Return the fit by --method, as `Fit.from_json` loads it, with all else beside it."""
    fit, reading, options = comparison.fit, comparison.reading, comparison.options
    if isinstance(fit, VineFit):
        document = json.loads(fit.to_json(uncertainty=False)) | _estimates(fit)
        document["first_tree"] = [_pair(pair, comparison) for pair in comparison.first_tree]
    else:
        document = json.loads(fit.to_json(uncertainty=options.interval != "none"))
    screened, choice, test = fit.result.screened, comparison.choice, comparison.goodness
    document |= {
        "notes": reading.notes,
        "methods": {name: _method(x, options) for name, x in comparison.methods.items()},
        "suspects": _suspects(comparison),
        "outliers": [_finding(x, reading) for x in fit.outliers],
        "groups": [
            _finding(x, reading) | {"tau_without": plain(x.tau_without)} for x in fit.groups
        ],
        "set_aside": screened.rule if screened.leaves_out else "nothing",
        "selection": _candidates(choice.selection) if choice else None,
        "vine_trial": choice.vuong._asdict() if choice and choice.vuong else None,
        "goodness_of_fit": asdict(test) | {"family": comparison.tested.family} if test else None,
    }
    return json.dumps(document, indent=2, allow_nan=False)


def _estimates(fit: Fit) -> dict[str, Any]:
    if isinstance(fit.result, FamilyResult):
        return estimates_of(fit.result)
    return {"tau": plain(fit.tau), "parameters": fit.parameters, "status": fit.status}


def _interval(ends: Sequence[Any] | None, options: FitOptions) -> dict[str, Any] | None:
    if ends is None:
        return None
    how = {"level": options.level, "method": options.interval, "note": getattr(ends, "note", None)}
    return how | {"low": plain(ends[0]), "high": plain(ends[1])}


def _method(found: MethodFit, options: FitOptions) -> dict[str, Any]:
    intervals = {name: _interval(ends, options) for name, ends in found.intervals.items()}
    refit = found.without_suspects
    return _estimates(found.fit) | {
        "interval": intervals.pop("tau", None),
        "parameter_intervals": intervals,
        "tau_without_suspects": plain(refit.tau) if refit else None,
    }


def _pair(pair: PairFit, comparison: Comparison) -> dict[str, Any]:
    fit, i, j = comparison.fit, pair.edge.first, pair.edge.second
    interval = _interval(comparison.tau_ends(fit.method, i, j), comparison.options)
    return {"columns": [fit.columns[i], fit.columns[j]], "tau": pair.taus, "interval": interval}


def _suspects(comparison: Comparison) -> list[dict[str, Any]]:
    suspects, values = comparison.suspects(), comparison.reading.values.to_numpy(float)
    rows = comparison.reading.row_numbers(x.line for x in suspects)
    return [
        {
            "row": row,
            "line": line,
            "label": label,
            "score": score,
            "columns": [comparison.fit.columns[j] for j in pair],
            "values": plain(values[row - 1, pair]),
        }
        for row, (line, label, score, pair) in zip(rows, suspects, strict=True)
    ]


def _finding(finding: Finding, reading: Reading) -> dict[str, Any]:
    return {
        "description": finding.description,
        "share": finding.share,
        "columns": list(finding.columns),
        "rows": reading.row_numbers(finding.rows),
        "lines": finding.rows.tolist(),
    }


def _candidates(selection: Selection) -> list[dict[str, Any]]:
    return [
        {
            "family": candidate.estimator.model.family.name,
            "rotation": candidate.estimator.model.rotation,
            "criterion": selection.criterion,
            "mmd_squared" if selection.criterion == "mmd" else "misfit": candidate.misfit,
            "price": candidate.price,
        }
        for candidate in selection
    ]


def write_scores(comparison: Comparison, path: Path) -> None:
    """Write the file's rows again, each with what the fit made of it."""
    table = pd.concat([comparison.reading.cells(), _scores(comparison)], axis=1)
    names = _distinct([str(name) for name in table.columns])
    if path.suffix.lower() == ".parquet":
        table.set_axis(names, axis=1).to_parquet(path, index=False)
        return
    safe = pd.concat([_for_a_spreadsheet(column) for _, column in table.items()], axis=1)
    header = [spreadsheet_text(name) for name in names]
    # The byte order mark tells Excel the encoding, and these line ends get a lone \r quoted.
    safe.to_csv(path, header=header, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def _scores(comparison: Comparison) -> pd.DataFrame:
    fit, reading = comparison.fit, comparison.reading
    rows, scores = reading.values.index, fit.outlier_scores
    reasons: dict[int, list[str]] = defaultdict(list)
    for finding in (*fit.outliers, *fit.groups):
        for row in finding.rows:
            reasons[row].append(("kept: " if finding.refit else "") + finding.description)
    reason = pd.Series({row: "; ".join(x) for row, x in reasons.items()}, rows, TEXT).fillna("")
    reason[scores.isna()] = "left out for a missing value"
    if reading.weights is not None:
        reason[reading.weights == 0] = "left out for a weight of 0"
    reweighted = comparison.methods.get("reweighted")
    return pd.DataFrame(
        {
            "row": reading.row_numbers(rows),
            "line": rows,
            "outlier_score": scores.round(3),
            "suspect": (scores > 0).astype("boolean").mask(scores.isna()),
            "fit_weight": reweighted.fit.weights.round(4) if reweighted else float("nan"),
            "reason": reason,
        },
        rows,
    )


def _distinct(names: list[str]) -> list[str]:
    """Return the names with a number after each repeat. The first of a name keeps it.

    >>> _distinct(["row", "x", "row_2", "row"])
    ['row', 'x', 'row_2', 'row_3']
    """
    found: list[str] = []
    for name in names:
        free, number = name, 1
        while free in found or (number > 1 and free in names):
            number += 1
            free = f"{name}_{number}"
        found.append(free)
    return found


def _for_a_spreadsheet(column: Column) -> Column:
    if column.dtype.kind in "biufM":
        return column
    text = column.map(str, na_action="ignore").astype(TEXT).fillna("")
    return text.where(is_number(text), text.map(spreadsheet_text))
