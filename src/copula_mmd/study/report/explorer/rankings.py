"""Ranks the estimators of each cell for the page, by the rule of `report/comparing.py`.

A reader may hide any estimator, so the page gets each row's outcome against every row that could
then lead: those placed before it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from copula_mmd.numerics import Array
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
from copula_mmd.study.report.rows import TERMS, measured
from copula_mmd.study.results.terms import Terms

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
        terms = Terms(estimates, part)
        for measure, shown in figures.items():
            own = measured(part, measure).assign(**{TERMS: list(terms.of(measure))})
            order = ranked(own, ["cell", "estimand"], aim_of(measure))
            pairs = _pairs(order, shown)
            # A ranking goes by the number of its first row, which is unique across the parts.
            order["ranking"] = order.index.to_series().groupby(order["ranking"]).transform("min")
            found["places", measure].append(order)
            if pairs.size:
                found["pairs", measure].append(_compared(own, pairs, aim_of(measure)))
    tables = {}
    for measure in figures:
        compared = found["pairs", measure] or [pd.DataFrame(columns=["row", "versus"])]
        tables[f"places.{measure}"] = pd.concat(found["places", measure]).reindex(rows.index)
        tables[f"pairs.{measure}"] = pd.concat(compared)
    return tables


def _compared(rows: pd.DataFrame, pairs: Array, aim: Aim) -> pd.DataFrame:
    own, versus = pairs
    found = compare(rows.loc[own], rows.loc[versus], aim)
    found["outcome"] = pd.Index(OUTCOMES).get_indexer(pd.Index(found["outcome"]))
    found = found.reset_index(names="row").assign(versus=versus)
    is_far_behind = found.groupby("versus").cumcount() >= ALL_PAIRS_UP_TO
    found.loc[is_far_behind, ["gap", "error"]] = np.nan
    return found.sort_values(["row", "versus"])


def _in_parts(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield the rows a few whole cells at a time, so that memory stays bounded."""
    cells = pd.factorize(rows["cell"])[0]
    terms = np.bincount(cells, rows["replicates"]).cumsum()
    yield from (part for _, part in rows.groupby(terms[cells] // _TERMS_AT_ONCE))


def _pairs(order: pd.DataFrame, figures: Sequence[pd.Index]) -> Array:
    """Return the rows to compare and their rivals, (2, pairs), in the order of the rows' places."""
    ranking, positions = order["ranking"].to_numpy(), np.arange(len(order))
    pairs = []
    for shown in (order.index, *figures):
        own = positions[order.index.isin(shown)]
        leaders = own[np.searchsorted(ranking[own], ranking[own])]
        pairs.append([own, leaders])
    first, after_last = (np.searchsorted(ranking, ranking, side) for side in ("left", "right"))
    is_small = after_last - first <= ALL_PAIRS_UP_TO
    for lead in range(1, ALL_PAIRS_UP_TO):
        own = positions[is_small & (positions - lead >= first)]
        pairs.append([own, own - lead])
    behind, ahead = np.hstack(pairs)
    behind, ahead = np.divmod(np.unique(behind * len(order) + ahead), len(order))
    return np.asarray(order.index.to_numpy()[np.array([behind, ahead])[:, behind > ahead]])
