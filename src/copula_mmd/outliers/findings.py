"""A group of rows, described in the data's own names and units."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from copula_mmd.data.dataset import Dataset
from copula_mmd.numerics import Array
from copula_mmd.outliers.constants import ERROR_SHARE
from copula_mmd.outliers.screening import Cause, Group

_MOST_NAMED = 4


@dataclass(frozen=True, eq=False)
class Finding:
    """Some rows that stand out, and why. `Fit.outliers` and `Fit.groups` hold these.

    >>> import copula_mmd as cm
    >>> x = cm.Gaussian(0.5).rvs(200, rng=0)
    >>> x[:10, 1] = -999
    >>> (finding,) = cm.fit(x, "gaussian").outliers
    >>> print(finding)
    10 rows with column 1 = -999: 5.0% of the data
    >>> finding.rows[:3], finding.columns
    (array([0, 1, 2]), (1,))
    """

    description: str
    """The rows in words, such as "52 rows with volume = -999"."""
    rows: Any
    """The rows' index labels for a DataFrame, and else their positions."""
    columns: tuple[Hashable, ...]
    """The columns in which the rows are out of place."""
    share: float
    """The estimated share of such rows, which may hide among more rows than are named."""
    refit: Callable[[], Any] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, group: Group, data: Dataset, refit: Callable[[], Any] | None = None) -> Self:
        """Describe a group of the data's rows. `refit` returns τ without the group."""
        columns = tuple(data.columns[j] for j in group.columns)
        share = float(group.chances @ data.samples.shares[0][group.rows])
        return cls(_described(group, data), data.labels(group.members), columns, share, refit)

    @cached_property
    def tau_without(self) -> Any:
        """The fit's τ if this kept group were set aside too. None for a group that is set aside."""
        return self.refit() if self.refit else None

    def __str__(self) -> str:
        share = f"{self.share:.1%}" if self.share >= 0.001 else "under 0.1%"
        return f"{self.description}: {share} of the data"


def _described(group: Group, data: Dataset) -> str:
    count = counted(len(group.members), "row")
    if group.cause is Cause.LISTED:
        return f"{count} that you named"
    members = {j: data.values[group.members, j] for j in group.columns}
    values = {j: own[~np.isnan(own)] for j, own in members.items() if not np.isnan(own).all()}
    is_one_value = all(own.min() == own.max() for own in values.values())
    are_few = len(group.members) <= ERROR_SHARE * data.n
    if group.cause is Cause.GROSS and are_few and not is_one_value:
        ((j, own),) = values.items()
        worst = _number(own[np.abs(own.astype(float)).argmax()])
        return f"{len(own):,} gross errors in {_name(data, j)}, such as {worst}"
    places = [
        f"{_name(data, j)} = {_number(own[0]) if is_one_value else _rounded(data, j, _middle(own))}"
        for j, own in list(values.items())[:_MOST_NAMED]
    ]
    place = ", ".join([*places, "..."] if len(values) > _MOST_NAMED else places)
    return f"{count} with {place}" if is_one_value else f"a group of {count} near ({place})"


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _name(data: Dataset, j: int) -> str:
    name = data.columns[j]
    return name if isinstance(name, str) else f"column {name}"


def _middle(values: Array) -> Any:
    """Return a median that is one of the values."""
    return np.sort(values)[len(values) // 2]


def _rounded(data: Dataset, j: int, value: float) -> str:
    """Return four digits of a value, and more in a column whose values share their first ones."""
    low, high = np.nanquantile(data.values[:, j].astype(float), [0.25, 0.75], method="lower")
    size_over_spread = abs(high) / (high - low) if low < high else 1
    return _number(value, 4 + int(np.log10(max(size_over_spread, 1))))


def _number(value: Any, digits: int | None = None) -> str:
    """Return a value as text, by default in full, so that a code can be looked up in the data."""
    if float(value).is_integer() and abs(float(value)) < 1e16:
        return str(int(value))
    return str(value) if digits is None else f"{value:.{digits}g}"
