"""Ranks the estimators of each cell for the page, by the rule of `report/comparing.py`.

A reader may hide any estimator, so the page gets each row's outcome against every row that could
then lead: those placed before it.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from copula_mmd.study.design.columns import with_mcse
from copula_mmd.study.report.comparing import (
    BETTER,
    TIED,
    UNDECIDED,
    WORSE,
    aim_of,
    compare,
    ranked,
)
from copula_mmd.study.report.rows import measured, with_terms

OUTCOMES = (WORSE, TIED, UNDECIDED, BETTER, "")
"""The page gets an outcome as its position here."""

ALL_PAIRS_UP_TO = 12
"""A larger ranking is compared only with its leader, and with the leader of each figure's rows.
Past this many rivals of one row, the page has room for the outcome but not for the gap."""

_TERMS_AT_ONCE = 2**20
_NEEDED = ["cell", "label", "reference", "estimand", "method", "level", "replicates", "failed"]


def rankings(
    rows: pd.DataFrame, measure: str, figures: Sequence[pd.Index], estimates: Path
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each row's `ranking` and `place`, and the comparisons of a `row` with its `versus`.

    `figures` holds the rows of each figure that shows this measure.
    """
    aim, places, pairs = aim_of(measure), [], []
    for part in _in_parts(rows[[*_NEEDED, *with_mcse(measure)]]):
        part = with_terms(measured(part, measure), estimates)
        order = ranked(part, ["cell", "estimand"], aim)
        # A ranking goes by the number of its first row, which is unique across the parts.
        order["ranking"] = order.index.to_series().groupby(order["ranking"]).transform("min")
        places.append(order)
        if len(asked := _pairs(order, figures)):
            found = compare(part.loc[asked["row"]], part.loc[asked["versus"]], aim)
            found["outcome"] = found["outcome"].map(OUTCOMES.index)
            found = found.reset_index(names="row").assign(versus=asked["versus"].to_numpy())
            is_far_behind = found.groupby("versus").cumcount() >= ALL_PAIRS_UP_TO
            found.loc[is_far_behind, ["gap", "error"]] = np.nan
            pairs.append(found.sort_values(["row", "versus"]))
    compared = pd.concat(pairs) if pairs else pd.DataFrame(columns=["row", "versus"])
    return pd.concat(places).reindex(rows.index), compared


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
