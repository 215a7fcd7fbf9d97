"""The file's rows again, each with what the fit made of it."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from copula_mmd.cli.comparison import Comparison
from copula_mmd.display.spreadsheet import as_text
from copula_mmd.reader import Reading
from copula_mmd.reader.numbers import TEXT, Column, is_number


def write_scores(comparison: Comparison, reading: Reading, path: Path) -> None:
    cells, scores = reading.cells(), _scores(comparison, reading)
    table = pd.concat([cells, scores], axis=1)
    names = _distinct([str(name) for name in table.columns])
    if path.suffix.lower() == ".parquet":
        table.set_axis(names, axis=1).to_parquet(path, index=False)
        return
    safe = pd.concat([_for_a_spreadsheet(column) for _, column in table.items()], axis=1)
    header = [as_text(name) for name in names]
    # The byte order mark tells Excel the encoding, and these line ends get a lone \r quoted.
    safe.to_csv(path, header=header, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def _scores(comparison: Comparison, reading: Reading) -> pd.DataFrame:
    fit, rows = comparison.fit, reading.values.index
    scores = fit.outlier_scores
    reasons: dict[int, list[str]] = defaultdict(list)
    for finding in (*fit.outliers, *fit.groups):
        for row in finding.rows:
            reasons[row].append(("kept: " if finding.refit else "") + finding.description)
    reason = pd.Series({row: "; ".join(x) for row, x in reasons.items()}, rows, TEXT).fillna("")
    reason[scores.isna()] = "left out for a missing value"
    if reading.weights is not None:
        reason[reading.weights == 0] = "left out for a weight of 0"
    reweighted = comparison.fits.get("reweighted")
    return pd.DataFrame(
        {
            "row": reading.row_numbers(rows),
            "line": rows,
            "outlier_score": scores.round(3),
            "suspect": (scores > 0).astype("boolean").mask(scores.isna()),
            "fit_weight": reweighted.weights.round(4) if reweighted else float("nan"),
            "reason": reason,
        },
        rows,
    )


def _distinct(names: list[str]) -> list[str]:
    """A name that is taken gets a number, so that the file's own columns keep theirs.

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
    return text.where(is_number(text), text.map(as_text))
