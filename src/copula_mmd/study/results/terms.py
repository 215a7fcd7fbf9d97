"""Recomputes the terms of a summary's rows from estimates.parquet, for paired errors.

summarise.py says what terms are. A summary does not keep them.
"""

from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from copula_mmd.numerics import Array
from copula_mmd.study.files.storage import origin_of
from copula_mmd.study.plugins.arguments import SUMMARY
from copula_mmd.study.plugins.plugin import Plugin
from copula_mmd.study.results.summarise import (
    OF_ERRORS,
    OF_INTERVALS,
    OF_PAIRS,
    Read,
    mean,
    own_measure,
    usable,
)


class EstimatesReader:
    """Reads columns of estimates.parquet for some estimators, each in one cell."""

    def __init__(self, estimates: Path, cells: Iterable[str], labels: Iterable[str]) -> None:
        numbers: dict[tuple[str, str], int] = {}
        keys = zip(cells, labels, strict=True)
        self._asked = np.array([numbers.setdefault(key, len(numbers)) for key in keys], int)
        self._places: dict[int, tuple[Array, Array, Array]] = {}
        """By row group: which of its fits are wanted, and the number and replicate of each."""
        with pq.ParquetFile(estimates, read_dictionary=["cell", "estimator"]) as file:
            self._path, self._footer = estimates, file.metadata
            for group in _row_groups(file.metadata, {cell for cell, _ in numbers}):
                part = file.read_row_group(group, ["cell", "estimator", "replicate"], False)
                number = _numbered(part, numbers)
                wanted = number >= 0
                self._places[group] = wanted, number[wanted], part["replicate"].to_numpy()[wanted]
        last = max((x.max(initial=0) for _, _, x in self._places.values()), default=0)
        self._shape = len(numbers), last + 1

    def column(self, name: str) -> Array:
        """Return a column as (estimators, replicates), with NaN for whatever the file lacks."""
        values = np.full(self._shape, np.nan)
        if name in self._footer.schema.names:
            with pq.ParquetFile(self._path, metadata=self._footer) as file:
                for group, (wanted, number, replicate) in self._places.items():
                    stored = file.read_row_group(group, [name], use_threads=False)[name]
                    values[number, replicate] = stored.to_numpy()[wanted]
        return np.asarray(values[self._asked])


def _numbered(fits: pa.Table, numbers: dict[tuple[str, str], int]) -> Array:
    """Return the number of each fit's cell and estimator, or -1 if they have none."""
    texts = [fits[name].combine_chunks() for name in ("cell", "estimator")]
    # An estimator's replicates stand together, so only the first fit of each run is looked up.
    codes = np.array([x.indices.to_numpy() for x in texts])
    starts = np.flatnonzero(np.r_[True, (codes[:, 1:] != codes[:, :-1]).any(axis=0)])
    keys = zip(*(x.take(starts).to_numpy(zero_copy_only=False) for x in texts), strict=True)
    return np.repeat([numbers.get(key, -1) for key in keys], np.diff(starts, append=len(fits)))


def _row_groups(footer: pq.FileMetaData, cells: set[str]) -> list[int]:
    """Return the row groups that may hold these cells. Arrow skips none by a dictionary column."""
    place = footer.schema.names.index("cell")

    def may_hold(number: int) -> bool:
        bounds = footer.row_group(number).column(place).statistics
        if bounds is None or not bounds.has_min_max:  # Parquet keeps none of a very long name.
            return True
        first, last = bounds.min, bounds.max
        return any(first <= cell <= last for cell in cells)

    return list(filter(may_hold, range(footer.num_row_groups)))


class Terms:
    """Gives the terms of any measure for some rows of a summary, and reads each column once.

    `rows` has a `cell`, a `label`, an `estimand` and a `reference` for each.
    """

    def __init__(self, estimates: Path, rows: pd.DataFrame) -> None:
        self._estimates, self._rows = estimates, rows
        self._fits = EstimatesReader(estimates, rows["cell"].tolist(), rows["label"].tolist())
        self._own = self._by_estimand(self._fits)

    def of(self, measure: str) -> Array:
        """Return a measure's terms, (rows, replicates), with NaN where a fit failed."""
        if measure in OF_PAIRS:
            return OF_PAIRS[measure](self._own, self._reference).terms
        if formula := (OF_ERRORS | OF_INTERVALS).get(measure):
            return formula(self._own).terms
        if function := origin_of(self._estimates).get("summaries", {}).get(measure):
            root = self._estimates.absolute().parents[2]
            return own_measure(Plugin.find(function, root, SUMMARY), root, self._own).terms
        return self._fits.column(measure)

    @cached_property
    def _reference(self) -> Read:
        cells, labels = (self._rows[name].tolist() for name in ("cell", "reference"))
        return self._by_estimand(EstimatesReader(self._estimates, cells, labels))

    def _by_estimand(self, fits: EstimatesReader) -> Read:
        """Return a reader that gives each row the column of its own estimand."""
        codes, estimands = pd.factorize(self._rows["estimand"])

        def read(part: str) -> Array:
            columns = np.array([fits.column(f"{estimand}_{part}") for estimand in estimands])
            return np.asarray(columns[codes, np.arange(len(codes))])

        return cache(read)


def terms(estimates: Path, rows: pd.DataFrame) -> Array:
    """Return the terms of each row's own `measure`, (rows, replicates)."""
    groups = rows.groupby("measure").indices
    parts = [Terms(estimates, rows.iloc[x]).of(str(measure)) for measure, x in groups.items()]
    found = np.full((len(rows), max((part.shape[1] for part in parts), default=0)), np.nan)
    for positions, part in zip(groups.values(), parts, strict=True):
        found[positions, : part.shape[1]] = part
    return found


def noise(terms: Array) -> Array:
    """Return the terms centred and scaled, so that two rows' dot product is their covariance."""
    count = usable(terms)[..., None]
    deviations = np.nan_to_num(terms - mean(terms)[0][..., None])
    return np.asarray(deviations / np.sqrt(np.where(count > 1, count * (count - 1), np.nan)))
