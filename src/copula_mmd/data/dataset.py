"""A user's table, checked and ranked. pandas is imported only by those who passed a DataFrame."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from copula_mmd.data.containers import TRANSPOSE, as_table, by_index, categorical_columns
from copula_mmd.data.gaps import varies_beside, with_gaps
from copula_mmd.data.ranks import TIES
from copula_mmd.data.samples import Samples, are_ranks
from copula_mmd.data.serial import Serial, as_series, serial_dependence, trending_columns
from copula_mmd.errors import InputError, choose, real_array, shown
from copula_mmd.numerics import Array, effective_rows

MIN_ROWS = 5
_LEAST_EFFECTIVE_ROWS = 2
_MOST_NAMED = 6

_MISSING = "a missing value (NaN)"
_OMIT = ' Pass nan_policy="omit" to use the other values.'


@dataclass(frozen=True)
class Dataset:
    """The usable rows as a batch of one, with the user's values, names and labels."""

    samples: Samples
    values: Array
    """(n + m, d), in the data's own units, with NaN for a missing cell.

    The last m rows have one value only. They serve a margin, and not the copula.
    """
    weights: Array
    """The weights (n + m,) of the same rows."""
    columns: tuple[Hashable, ...]
    categorical: tuple[int, ...]
    """The positions of the columns that hold ordered categories, coded 0, 1, 2, …."""
    index: Any
    """A DataFrame's index, or None."""
    usable: Array | None
    """Which of the user's rows have two values or more and some weight, or None if all."""
    ties: str
    is_series: bool | None
    """Whether the user called the rows a time series. With None, their order decides."""

    @property
    def n(self) -> int:
        return int(self.samples.n)

    @property
    def omitted(self) -> int:
        return 0 if self.usable is None else len(self.usable) - self.n

    @cached_property
    def serial(self) -> Serial | None:
        """The series that the rows form, if the user or else their order says so."""
        if self.is_series is None:
            return serial_dependence(self.samples.ranks[:, 0])
        return as_series(self.samples.ranks[:, 0]) if self.is_series else None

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
        full[slice(None) if self.usable is None else self.usable] = values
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
        return np.flatnonzero(is_named if self.usable is None else is_named[self.usable])

    def labels(self, rows: Array) -> Any:
        """Return the index labels of some usable rows, or their positions as given."""
        positions = rows if self.usable is None else np.flatnonzero(self.usable)[rows]
        return positions if self.index is None else self.index[positions]


def _positions_of(named: Any, labels: Any) -> Array:
    """Return the positions of some labels in an index. Refuse ambiguous or unknown ones."""
    if len(named) == len(labels) and set(named) == {0, 1}:
        raise InputError("A mask of the rows to set aside must hold True and False, not 1 and 0.")
    named = named.unique()
    found: Array = labels.get_indexer_for(named)
    if len(found) > len(named):
        raise InputError("Several rows have the same label, so name those to set aside by a mask.")
    if (found < 0).any():
        raise InputError(f"The data have no row {shown(named.tolist()[found.argmin()])}.")
    return found


def prepare(
    data: Any,
    nan_policy: str = "raise",
    rank: bool = True,
    ties: str = "interval",
    weights: Any = None,
    serial: bool | None = None,
    place: str = "row",
) -> Dataset:
    """Check a table (n, d) and rank it, or with `rank=False` take its uniforms as they are.

    `place` is what messages call a row, such as "line" where the index counts a file's lines.
    """
    omit = choose("nan_policy", nan_policy, ("raise", "omit")) == "omit"
    ties = choose("ties", ties, TIES)
    if rank not in (True, False):
        raise InputError(f"rank must be True or False, not {rank!r}.")
    if serial not in (True, False, None):
        raise InputError(f"serial must be True, False or None, not {serial!r}.")
    x, columns, index = as_table(data)
    refuse = partial(_refuse, columns=columns, index=index, place=place)
    counts = None  # Of each row's usable values, unless all are usable.
    if not np.isfinite(x).all():
        refuse(np.isinf(x), "an infinite value")
        missing = np.isnan(x)
        if (is_empty := missing.all(axis=0)).any():
            empty = columns[is_empty.argmax()]
            raise InputError(f"Column {empty!r} has only missing values (NaN).")
        if not omit:
            refuse(missing, _MISSING, _OMIT)
        counts = (~missing).sum(axis=1)
    if weights is not None:
        weights = _checked_weights(weights, index, len(x), place)
        if not omit:
            refuse(np.isnan(weights)[:, None], _MISSING, _OMIT, columns=("weights",))
        counts = (weights > 0) * (len(columns) if counts is None else counts)
    if not rank:
        advice = " Only uniforms can be taken as they are: let other values be ranked."
        refuse((x < 0) | (x > 1), "a value outside [0, 1]", advice)
    advice = TRANSPOSE if len(x) < len(columns) else ""
    usable, n, rows = None, len(x), np.arange(len(x))
    if counts is not None:
        usable = counts >= 2
        n = int(usable.sum())
        rows = np.append(np.flatnonzero(usable), np.flatnonzero(counts == 1))
    # A copy, since the caller may change theirs before the outliers are described.
    values = x.copy() if usable is None else x[rows]
    if n < MIN_ROWS:
        which = "with two values" if weights is None else "with two values and some weight"
        raise InputError(
            f"Too few rows: columns {_listed(columns)} have {n} {which}, "
            f"and a fit needs at least {MIN_ROWS}.{advice}"
        )
    weights = None if weights is None else weights[rows] / weights[rows].max()
    in_batch = None if weights is None else _normalised(weights[:n])
    samples = _samples(values[:n], in_batch, rank, ties)
    check_pairs(samples, columns)
    is_series = None if serial is None else bool(serial)
    weights = np.ones(len(values)) if weights is None else weights
    return Dataset(
        samples, values, weights, columns, categorical_columns(data), index, usable, ties, is_series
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
        varies = varies_beside(samples)[0]
        i = int(varies.sum(axis=1).argmin())
        beside = f" where {columns[varies[i].argmin()]!r} has a value" if varies[i, i] else ""
        raise InputError(
            f"Column {columns[i]!r} is constant{beside}{cause}, so it says nothing of dependence."
        )


def _checked_weights(weights: Any, index: Any, count: int, place: str) -> Array:
    """Return one float for each of the table's rows, with NaN where it is missing."""
    values = real_array(by_index(weights, index, "The weights do"), "weights must be numbers")
    if values.shape != (count,):
        raise InputError(
            f"weights needs one number for each of {count:,} rows, not {values.shape}."
        )
    bad = np.flatnonzero((values < 0) | np.isinf(values))
    if len(bad):
        row = bad[0] if index is None else index[bad[0]]
        raise InputError(
            f"A weight must be finite and not negative: {place} {row} has {values[bad[0]]}."
        )
    return values


def _normalised(weights: Array) -> Array | None:
    """Return positive weights (n,) as a batch of one with mean 1, or None if all are the same."""
    if weights.min() == weights.max():
        return None
    weights = weights / weights.max()  # Their sum may overflow.
    if (effective := effective_rows(weights)) < _LEAST_EFFECTIVE_ROWS:
        raise InputError(f"The weights are so uneven that they amount to {effective:.2g} rows.")
    return np.asarray(weights / weights.mean())[None]


def _samples(x: Array, weights: Array | None, rank: bool, ties: str) -> Samples:
    """Return the batch of one for a table (n, d), with a gap for each NaN."""
    missing = np.isnan(x)
    has_gaps = missing.any()
    if has_gaps:  # Any value will do for a gap, and the median leaves the columns' ends alone.
        x = np.where(missing, np.nanmedian(np.where(missing.all(axis=0), 0, x), axis=0), x)

    def masked(samples: Samples) -> Samples:
        return with_gaps(samples, ~missing.T) if has_gaps else samples

    samples = masked(Samples.ranked(x[None], weights))
    if not rank:
        # A rounded uniform cannot say which interval it came from, so it is ranked after all.
        tied_columns = (x[~missing[:, j], j] for j in np.flatnonzero(samples.coarse))
        is_rounded = ties == "interval" and any(map(_is_rounded, tied_columns))
        is_ranked = has_gaps and are_ranks(samples.column_uniforms.T[~missing], x[~missing], len(x))
        if not (is_rounded or is_ranked):
            samples = masked(Samples.given(_off_the_edges(x)[None], weights))
    return samples.with_average_ranks if ties == "average" else samples


def _is_rounded(u: Array) -> bool:
    """Return whether the ties among some uniforms (n,) come from rounding.

    Rounding leaves no other value close to the commonest one. Copying a value, as a code does,
    leaves the other values close beside it.
    """
    values, counts = np.unique(u, return_counts=True)
    commonest = counts.argmax()
    below, _, above = np.concatenate([[0], values, [1]])[commonest : commonest + 3]
    return bool(above - below > counts[commonest] / len(u) / 2)


def _off_the_edges(u: Array) -> Array:
    """Put each 0 or 1 halfway to its column's nearest other value, and within 1/2n of the edge.

    Such a value comes from rounding or from rank/n. Taken literally, it lies infinitely far into
    a tail, where that one row decides a likelihood.
    """
    u = u.astype(float)
    low, high = (np.min(gap, axis=0, where=gap > 0, initial=1 / len(u)) / 2 for gap in (u, 1 - u))
    return np.asarray(np.clip(u, low, 1 - high))


def pseudo_observations(data: Any) -> Any:
    """Return rank/(n + 1) in each column, with average ranks for ties.

    Args:
        data: an array or DataFrame (n, d) of raw values, with none missing.

    Returns:
        The uniforms (n, d): a DataFrame with the same labels for a DataFrame, and else an array.

    >>> pseudo_observations([[10, 0.5], [30, 0.1], [20, 0.1]])
    array([[0.25 , 0.75 ],
           [0.75 , 0.375],
           [0.5  , 0.375]])
    """
    x, columns, index = as_table(data)
    _refuse(np.isnan(x), _MISSING, columns=columns, index=index, place="row")
    u = Samples.ranked(x[None]).u[0] if len(x) else x
    return type(data)(u, index=index, columns=data.columns) if hasattr(data, "iloc") else u


def _refuse(
    bad: Array, what: str, advice: str = "", *, columns: Sequence[Hashable], index: Any, place: str
) -> None:
    """Raise an error that names the first of the `bad` cells (n, d), if there is any."""
    if bad.any():
        j = int(bad.any(axis=0).argmax())
        rows = np.flatnonzero(bad[:, j])
        first = rows[0] if index is None else index[rows[0]]
        more = f" and in {len(rows) - 1:,} more" if len(rows) > 1 else ""
        raise InputError(f"Column {columns[j]!r} has {what} in {place} {first}{more}.{advice}")


def _listed(columns: tuple[Hashable, ...]) -> str:
    names = ", ".join(map(repr, columns[:_MOST_NAMED]))
    return f"{names}, ..." if len(columns) > _MOST_NAMED else names
