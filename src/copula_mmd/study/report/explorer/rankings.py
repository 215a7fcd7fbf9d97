"""Ranks the estimators of each cell for the page, by the rule of `report/comparing.py`.

A reader may hide any estimator, so the page gets each row's outcome against every row that could
then lead: those placed before it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from copula_mmd.study.design.columns import with_mcse
from copula_mmd.study.report.comparing import (
    BETTER,
    TIED,
    UNDECIDED,
    WORSE,
    Aim,
    aim_of,
    compare,
    ranked,
)
from copula_mmd.study.report.rows import measured, with_terms
from copula_mmd.study.results.terms import ReadColumns

OUTCOMES = (WORSE, TIED, UNDECIDED, BETTER, "")
"""The page gets an outcome as its position here."""

ALL_PAIRS_UP_TO = 12
"""A larger ranking is compared only with its leader, and with the leader of each figure's rows.
Past this many rivals of one row, the page has room for the outcome but not for the gap."""

_TERMS_AT_ONCE = 2**20
_NEEDED = ["cell", "label", "reference", "estimand", "method", "level", "replicates", "failed"]


def rankings(
    rows: pd.DataFrame, figures: Mapping[str, Sequence[pd.Index]], estimates: Path
) -> dict[str, pd.DataFrame]:
    """Return two tables for each measure, which `figures` maps to the rows of each of its figures.

    `places.MEASURE` has each row's `ranking` and `place`, and `pairs.MEASURE` the comparisons of a
    `row` with its `versus`.
    """
    found = defaultdict(list)
    for part in _in_parts(rows[[*_NEEDED, *with_mcse(*figures)]]):
        columns: ReadColumns = {}  # Most measures come from the same errors.
        for measure, shown in figures.items():
            own = with_terms(measured(part, measure), estimates, columns)
            order = ranked(own, ["cell", "estimand"], aim_of(measure))
            # A ranking goes by the number of its first row, which is unique across the parts.
            order["ranking"] = order.index.to_series().groupby(order["ranking"]).transform("min")
            found["places", measure].append(order)
            if len(asked := _pairs(order, shown)):
                found["pairs", measure].append(_compared(own, asked, aim_of(measure)))
    tables = {}
    for measure in figures:
        pairs = found["pairs", measure] or [pd.DataFrame(columns=["row", "versus"])]
        tables[f"places.{measure}"] = pd.concat(found["places", measure]).reindex(rows.index)
        tables[f"pairs.{measure}"] = pd.concat(pairs)
    return tables


def _compared(rows: pd.DataFrame, pairs: pd.DataFrame, aim: Aim) -> pd.DataFrame:
    found = compare(rows.loc[pairs["row"]], rows.loc[pairs["versus"]], aim)
    found["outcome"] = found["outcome"].map(OUTCOMES.index)
    found = found.reset_index(names="row").assign(versus=pairs["versus"].to_numpy())
    is_far_behind = found.groupby("versus").cumcount() >= ALL_PAIRS_UP_TO
    found.loc[is_far_behind, ["gap", "error"]] = np.nan
    return found.sort_values(["row", "versus"])


def _in_parts(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield the rows a few whole cells at a time, so that memory stays bounded."""
    cells = pd.factorize(rows["cell"])[0]
    terms = np.bincount(cells, rows["replicates"]).cumsum()
    yield from (part for _, part in rows.groupby(terms[cells] // _TERMS_AT_ONCE))


def _pairs(order: pd.DataFrame, figures: Sequence[pd.Index]) -> pd.DataFrame:
    """Return each `row` and `versus` to compare, with the rows in the order of their places."""
    entries = order[["ranking"]].reset_index(names="row").reset_index(names="turn")
    small = entries[entries.groupby("ranking")["row"].transform("size") <= ALL_PAIRS_UP_TO]
    fields = [entries, *(entries[entries["row"].isin(shown)] for shown in figures)]
    sides = [(small, small), *((field, field.drop_duplicates("ranking")) for field in fields)]
    pairs = pd.concat(a.merge(b, on="ranking", suffixes=("", "_ahead")) for a, b in sides)
    pairs = pairs[pairs["turn"] > pairs["turn_ahead"]].rename(columns={"row_ahead": "versus"})
    return pairs.sort_values(["turn", "versus"])[["row", "versus"]].drop_duplicates()
