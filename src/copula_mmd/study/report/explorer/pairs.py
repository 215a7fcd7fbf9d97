"""The paired comparisons of a `row` of a summary with an earlier one in its cell, `versus`."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from copula_mmd.numerics import Array, blocks
from copula_mmd.study.design.columns import PAIRED, with_mcse
from copula_mmd.study.results.terms import noise, terms

_STORED = ("bias", "mse", "rmse", *PAIRED)
"""The results hold the comparisons of these measures. The RMSE has the order of the MSE."""

_TERMS_AT_ONCE = 2**21


def compared(differences: Path, rows: pd.DataFrame) -> pd.DataFrame:
    """Each pair of the differences once: the reverse follows from it."""
    keys, stored = ["cell", "estimand"], list(with_mcse(*PAIRED))
    pairs = pd.read_parquet(differences, columns=[*keys, "estimator", "versus", *stored])
    pairs = pairs.rename(columns={"versus": "rival"})
    places = rows[[*keys, "label"]].reset_index(names="place")
    pairs = pairs.merge(places.rename(columns={"label": "estimator", "place": "row"}))
    pairs = pairs.merge(places.rename(columns={"label": "rival", "place": "versus"}))
    return pairs.loc[pairs["versus"] < pairs["row"], ["row", "versus", *stored]]


def not_in_the_summary(pairs: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The summary itself compares each row with its cell's first."""
    reference = rows["reference"].to_numpy()[pairs["row"]]
    rival = rows["label"].to_numpy()[pairs["versus"]]
    return pairs.iloc[np.flatnonzero(rival != reference)]


def further_errors(
    pairs: pd.DataFrame, rows: pd.DataFrame, measures: Iterable[str], estimates: Path
) -> pd.DataFrame:
    """For each other measure, the paired error of the difference between the two rows' values."""
    places = pairs[["row", "versus"]]
    errors = {
        measure: _errors(places.to_numpy(int), rows.assign(measure=measure), measure, estimates)
        for measure in measures
        if measure not in _STORED
    }
    return places.assign(**errors)


def _errors(pairs: Array, rows: pd.DataFrame, measure: str, estimates: Path) -> Array:
    errors = np.full(len(pairs), np.nan)
    known = np.flatnonzero(rows[measure].notna().to_numpy()[pairs].all(axis=1))
    for part in blocks(len(known), _TERMS_AT_ONCE // rows["replicates"].max()):
        some = pairs[known[part]]
        involved = np.unique(some)
        each = noise(terms(estimates, rows.iloc[involved]))
        own, rival = np.searchsorted(involved, some).T
        errors[known[part]] = np.linalg.norm(each[own] - each[rival], axis=1)
    return errors
