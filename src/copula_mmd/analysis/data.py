"""A user's table, checked and ranked. pandas is imported only by those who passed a DataFrame."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from copula_mmd.analysis.containers import TRANSPOSE, as_table
from copula_mmd.data.samples import Samples
from copula_mmd.errors import InputError, choose
from copula_mmd.numerics import Array

MIN_ROWS = 5

DISCRETE = 0.01
"""The share of the ranks' variance that ties may take: that of ten equally common values."""


@dataclass(frozen=True)
class Data:
    """The usable rows as a batch of one, and what it takes to speak of them in the user's terms."""

    samples: Samples
    columns: tuple[Hashable, ...]
    index: Any
    """A DataFrame's index, or None."""
    kept: Array | None
    """Which rows had no missing value, or None if all."""
    warnings: tuple[str, ...]

    @property
    def n(self) -> int:
        return int(self.samples.n)

    @property
    def omitted(self) -> int:
        return 0 if self.kept is None else len(self.kept) - self.n

    def by_row(self, values: Array, name: str) -> Any:
        """Line up values with the rows as given: NaN where omitted, and a Series for a frame."""
        full = np.full(self.n + self.omitted, np.nan)
        full[slice(None) if self.kept is None else self.kept] = values
        if self.index is None:
            return full
        import pandas as pd

        return pd.Series(full, index=self.index, name=name)

    def labels(self, rows: Array) -> Any:
        """The index labels of some usable rows, or their positions among the rows as given."""
        positions = rows if self.kept is None else np.flatnonzero(self.kept)[rows]
        return positions if self.index is None else self.index[positions]


def prepare(data: Any, nan_policy: str = "raise", rank: bool = True) -> Data:
    """Check a table (n, d) and rank it, or with `rank=False` take its uniforms as they are."""
    omit = nan_policy != "raise" and choose("nan_policy", nan_policy, ("raise", "omit")) == "omit"
    if rank not in (True, False):
        raise InputError(f"rank must be True or False, not {rank!r}.")
    x, columns, index = as_table(data)
    kept = None
    if np.count_nonzero(np.isfinite(x)) < x.size:
        _refuse(np.isinf(x), "an infinite value", columns, index)
        missing = np.isnan(x)
        for j in np.flatnonzero(missing.all(axis=0)):
            raise InputError(f"Column {columns[j]!r} has only missing values (NaN).")
        if not omit:
            advice = ' Pass nan_policy="omit" to leave such rows out.'
            _refuse(missing, "a missing value (NaN)", columns, index, advice)
        kept = np.asarray(~missing.any(axis=1))
    if not rank:
        advice = " Only uniforms can be taken as they are: let other values be ranked."
        _refuse((x < 0) | (x > 1), "a value outside [0, 1]", columns, index, advice)
    if kept is not None:
        x = x[kept]
    if len(x) < MIN_ROWS:
        raise InputError(
            f"Too few rows: columns {_listed(columns)} have {len(x)} complete, "
            f"and a fit needs at least {MIN_ROWS}.{TRANSPOSE * (len(x) < len(columns))}"
        )
    samples = Samples.ranked(x[None]) if rank else Samples.given(_off_the_edges(x)[None])
    return Data(samples, columns, index, kept, _check_ties(samples, columns))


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
    _refuse(np.isnan(x), "a missing value (NaN)", columns, index)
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


def _check_ties(samples: Samples, columns: tuple[Hashable, ...]) -> tuple[str, ...]:
    """Refuse a constant column, and return a warning on each that is close to discrete.

    Runs of t equal values take the share Σ(t³ - t)/(n³ - n) of the variance of the ranks.
    """
    n, messages = samples.n, []
    for j, spread in enumerate(samples.scatter[0].diagonal().tolist()):
        if spread > (1 - DISCRETE) * (n**3 - n) / 3:
            continue
        name, counts = columns[j], np.unique(samples.ranks[j], return_counts=True)[1]
        if len(counts) == 1:
            raise InputError(f"Column {name!r} is constant, so it says nothing of dependence.")
        messages.append(
            f"Column {name!r} is heavily tied: it has {len(counts):,} distinct values, and one "
            f"fills {counts.max() / n:.0%} of the rows. A continuous copula can mislead on data "
            "so discrete."
        )
    return tuple(messages)


def _listed(columns: tuple[Hashable, ...]) -> str:
    return ", ".join(map(repr, columns[:6])) + (", ..." if len(columns) > 6 else "")
