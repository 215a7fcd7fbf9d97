"""A user's table, checked and ranked. pandas is imported only by those who passed a DataFrame."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from copula_mmd.data.containers import TRANSPOSE, as_table, categorical_columns
from copula_mmd.data.ranks import TIES, is_rounded
from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import Serial, as_series, serial_dependence, trending_columns
from copula_mmd.data.weights import by_index, checked_weights, normalised
from copula_mmd.errors import InputError, choose, shown
from copula_mmd.numerics import Array

MIN_ROWS = 5
_MOST_NAMED = 6

_MISSING = "a missing value (NaN)"
_OMIT = ' Pass nan_policy="omit" to use the other values.'


@dataclass(frozen=True)
class Dataset:
    """The usable rows as a batch of one, and what it takes to speak of them in the user's terms."""

    samples: Samples
    values: Array
    """(n + m, d), in the data's own units, with NaN for a missing cell.

    The last m rows have one value only. It tells of its margin, and nothing of the copula.
    """
    weights: Array
    """Those (n + m,) of the same rows."""
    columns: tuple[Hashable, ...]
    categorical: tuple[int, ...]
    """The positions of the columns whose values are the places of ordered categories."""
    index: Any
    """A DataFrame's index, or None."""
    kept: Array | None
    """Which rows had two values or more and some weight, or None if all."""
    ties: str
    is_series: bool | None
    """As the user says, or None for the order of the rows to decide."""

    @property
    def n(self) -> int:
        return int(self.samples.n)

    @property
    def omitted(self) -> int:
        return 0 if self.kept is None else len(self.kept) - self.n

    @property
    def serial(self) -> Serial | None:
        return serial_of(self.samples, self.is_series)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        trending = [] if self.is_series is False else trending_columns(self.samples.ranks[:, 0])
        if not trending:
            return ()
        names = _listed(tuple(self.columns[j] for j in trending))
        return (
            f"Columns {names} trend down the rows, as price levels do. If the rows are in time "
            "order, fit their changes, such as differences or log returns: the dependence between "
            "two trends is mostly accident, and no interval can allow for that.",
        )

    def by_row(self, values: Array, name: str | None = None) -> Any:
        """Line up values (n,) or (n, d) with the rows as given: NaN where omitted.

        For a DataFrame they become a Series of this name, or a DataFrame.
        """
        full = np.full((self.n + self.omitted, *values.shape[1:]), np.nan)
        full[slice(None) if self.kept is None else self.kept] = values
        if self.index is None:
            return full
        import pandas as pd

        if values.ndim == 2:
            return pd.DataFrame(full, index=self.index, columns=list(self.columns))
        return pd.Series(full, index=self.index, name=name)

    def positions(self, rows: Any) -> Array:
        """Return the usable rows among those that a user names, by `labels` or by a mask."""
        import pandas as pd

        labels = pd.RangeIndex(self.n + self.omitted) if self.index is None else self.index
        try:
            named = pd.Index(rows if hasattr(rows, "ndim") else list(rows))
        except (TypeError, ValueError):
            raise InputError(f"{shown(rows)} is no list of rows.") from None
        if pd.api.types.is_bool_dtype(named):
            mask = rows if hasattr(rows, "iloc") else named
            in_order = np.asarray(by_index(mask, self.index, "The mask does"))
            is_named = np.equal(in_order, True)  # A missing value names no row.
            if len(is_named) != len(labels):
                raise InputError(f"A mask needs a value for each of {len(labels):,} rows.")
        else:
            is_named = np.isin(range(len(labels)), _positions_of(named, labels))
        return np.flatnonzero(is_named if self.kept is None else is_named[self.kept])

    def labels(self, rows: Array) -> Any:
        """The index labels of some usable rows, or their positions among the rows as given."""
        positions = rows if self.kept is None else np.flatnonzero(self.kept)[rows]
        return positions if self.index is None else self.index[positions]


def _positions_of(named: Any, labels: Any) -> Array:
    """Return where some labels stand in an index, unless that is in doubt."""
    if len(named) == len(labels) and set(named) == {0, 1}:
        raise InputError("A mask of the rows to set aside must hold True and False, not 1 and 0.")
    named = named.unique()
    found: Array = labels.get_indexer_for(named)
    if len(found) > len(named):
        raise InputError("Several rows have the same label, so name those to set aside by a mask.")
    if (found < 0).any():
        raise InputError(f"The data have no row {shown(named.tolist()[found.argmin()])}.")
    return found


def serial_of(sample: Samples, is_series: bool | None) -> Serial | None:
    """Return the series that a batch of one forms, if the user or else its order says so."""
    if is_series is False:
        return None
    find = as_series if is_series else serial_dependence
    return sample.remembered("serial", is_series, lambda: find(sample.ranks[:, 0]))


def prepare(
    data: Any,
    nan_policy: str = "raise",
    rank: bool = True,
    ties: str = "interval",
    weights: Any = None,
    serial: bool | None = None,
) -> Dataset:
    """Check a table (n, d) and rank it, or with `rank=False` take its uniforms as they are."""
    omit = choose("nan_policy", nan_policy, ("raise", "omit")) == "omit"
    ties = choose("ties", ties, TIES)
    if rank not in (True, False):
        raise InputError(f"rank must be True or False, not {rank!r}.")
    if serial not in (True, False, None):
        raise InputError(f"serial must be True, False or None, not {serial!r}.")
    x, columns, index = as_table(data)
    counts = None if np.isfinite(x).all() else _values_in_each_row(x, columns, index, omit)
    if weights is not None:
        weights = checked_weights(weights, index, len(x))
        if not omit:
            _refuse(np.isnan(weights)[:, None], _MISSING, ("weights",), index, _OMIT)
        counts = (weights > 0) * (len(columns) if counts is None else counts)
    if not rank:
        advice = " Only uniforms can be taken as they are: let other values be ranked."
        _refuse((x < 0) | (x > 1), "a value outside [0, 1]", columns, index, advice)
    advice = TRANSPOSE if len(x) < len(columns) else ""
    kept, n, rows = None, len(x), np.arange(len(x))
    if counts is not None:
        kept = counts >= 2
        n = int(kept.sum())
        rows = np.append(np.flatnonzero(kept), np.flatnonzero(counts == 1))
    # A copy, since the caller may change theirs before the outliers are described.
    values = x.copy() if kept is None else x[rows]
    if n < MIN_ROWS:
        usable = "with two values" if weights is None else "with two values and some weight"
        raise InputError(
            f"Too few rows: columns {_listed(columns)} have {n} {usable}, "
            f"and a fit needs at least {MIN_ROWS}.{advice}"
        )
    weights = None if weights is None else weights[rows] / weights[rows].max()
    samples = _samples(values[:n], None if weights is None else normalised(weights[:n]), rank, ties)
    check_pairs(samples, columns)
    is_series = None if serial is None else bool(serial)
    weights = np.ones(len(values)) if weights is None else weights
    return Dataset(
        samples, values, weights, columns, categorical_columns(data), index, kept, ties, is_series
    )


def check_pairs(samples: Samples, columns: tuple[Hashable, ...], cause: str = "") -> None:
    """Refuse a column that is constant, or two that share too few rows. `cause` ends a message."""
    if samples.has_gaps:
        present = (samples.counted[:, 0] > 0).astype(float)
        shared = present @ present.T + np.diag(np.full(samples.d, np.inf))
        i, j = np.unravel_index(shared.argmin(), shared.shape)
        if shared[i, j] < MIN_ROWS:
            raise InputError(
                f"Too few rows: columns {columns[i]!r} and {columns[j]!r} have {shared[i, j]:.0f} "
                f"in common{cause}, and a fit needs at least {MIN_ROWS}. Leave one of them out."
            )
    if (samples.has_gaps or samples.is_degenerate) and not samples.varies[0]:
        varies = samples.varies_beside[0]
        i = int(varies.sum(axis=1).argmin())
        beside = f" where {columns[varies[i].argmin()]!r} has a value" if varies[i, i] else ""
        raise InputError(
            f"Column {columns[i]!r} is constant{beside}{cause}, so it says nothing of dependence."
        )


def _values_in_each_row(x: Array, columns: tuple[Hashable, ...], index: Any, omit: bool) -> Array:
    _refuse(np.isinf(x), "an infinite value", columns, index)
    missing = np.isnan(x)
    empty = np.flatnonzero(missing.all(axis=0))
    if len(empty):
        raise InputError(f"Column {columns[empty[0]]!r} has only missing values (NaN).")
    if not omit:
        _refuse(missing, _MISSING, columns, index, _OMIT)
    return np.asarray((~missing).sum(axis=1))


def _samples(x: Array, weights: Array | None, rank: bool, ties: str) -> Samples:
    """A uniform cannot say which interval it was rounded from, so rounded ones are ranked too."""
    missing = np.isnan(x)
    if missing.any():  # Any value will do for a gap, and the median leaves the columns' ends alone.
        x = np.where(missing, np.nanmedian(np.where(missing.all(axis=0), 0, x), axis=0), x)

    def with_gaps(samples: Samples) -> Samples:
        return samples.with_gaps(~missing.T) if missing.any() else samples

    samples = with_gaps(Samples.ranked(x[None], weights))
    if not rank:
        tied_columns = (x[~missing[:, j], j] for j in np.flatnonzero(samples.coarse))
        needs_ranks = ties == "interval" and any(map(is_rounded, tied_columns))
        if not (needs_ranks or (samples.has_gaps and samples.are_ranks(x.T))):
            samples = with_gaps(Samples.given(_off_the_edges(x)[None], weights))
    return samples.with_average_ranks if ties == "average" else samples


def _off_the_edges(u: Array) -> Array:
    """Put each 0 or 1 halfway to its column's nearest other value, and within 1/2n of the edge.

    Such a value comes from rounding or from rank/n. Taken literally, it lies infinitely far into
    a tail, where that one row decides a likelihood.
    """
    u = u.astype(float)
    low, high = (np.min(gap, axis=0, where=gap > 0, initial=1 / len(u)) / 2 for gap in (u, 1 - u))
    return np.asarray(np.clip(u, low, 1 - high))


def pseudo_observations(data: Any) -> Any:
    """rank/(n + 1) in each column, with average ranks for ties. A DataFrame stays one.

    >>> pseudo_observations([[10, 0.5], [30, 0.1], [20, 0.1]])
    array([[0.25 , 0.75 ],
           [0.75 , 0.375],
           [0.5  , 0.375]])
    """
    x, columns, index = as_table(data)
    _refuse(np.isnan(x), _MISSING, columns, index)
    u = Samples.ranked(x[None]).u[0] if len(x) else x
    return type(data)(u, index=index, columns=data.columns) if hasattr(data, "iloc") else u


def _refuse(
    bad: Array, what: str, columns: tuple[Hashable, ...], index: Any, advice: str = ""
) -> None:
    if bad.any():
        j = int(bad.any(axis=0).argmax())
        rows = np.flatnonzero(bad[:, j])
        first = rows[0] if index is None else index[rows[0]]
        more = f" and in {len(rows) - 1:,} more" if len(rows) > 1 else ""
        raise InputError(f"Column {columns[j]!r} has {what} in row {first}{more}.{advice}")


def _listed(columns: tuple[Hashable, ...]) -> str:
    names = ", ".join(map(repr, columns[:_MOST_NAMED]))
    return f"{names}, ..." if len(columns) > _MOST_NAMED else names
