"""The outliers of one data set, with what was found said in the data's own units."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from copula_mmd.data.dataset import Dataset
from copula_mmd.data.samples import Samples
from copula_mmd.numerics import Array
from copula_mmd.outliers.gross import gross_errors
from copula_mmd.outliers.patch import Kind
from copula_mmd.outliers.verdict import LIKELY_MEMBER, Cluster, Verdict, verdict_of

GROSS_SCORE = 10.0
"""The least score of a row with a gross error, which the ranks may not show."""

_MOST_NAMED = 4


@dataclass(frozen=True)
class Finding:
    """Some suspect rows, and why they are suspect."""

    description: str
    """Such as "52 rows with volume = -999"."""
    rows: Any
    """Index labels for a DataFrame, and else positions."""
    columns: tuple[Hashable, ...]
    """Those in which the rows are out of place."""
    share: float
    """The estimated share of such outliers, which may hide among more rows than are named."""

    def __str__(self) -> str:
        share = f"{self.share:.1%}" if self.share >= 0.001 else "under 0.1%"
        return f"{self.description}: {share} of the data"


@dataclass(frozen=True)
class Outliers:
    """Rows are numbered by their position among the rows used."""

    data: Dataset

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.data.samples)

    @cached_property
    def gross(self) -> Array:
        """(n, d): the cells that are gross errors."""
        return gross_errors(self.data.values)

    @cached_property
    def scores(self) -> Array:
        least = np.where(self.gross.any(axis=1), GROSS_SCORE, -np.inf)
        return np.asarray(np.maximum(self.verdict.scores, least))

    @cached_property
    def suspects(self) -> Array:
        """The rows that are more likely outliers than not, the worst first."""
        rows = np.flatnonzero(self.scores > 0)
        return np.asarray(rows[np.argsort(-self.scores[rows], kind="stable")])

    def without_suspects(self, samples: Samples) -> Samples:
        """The other rows of the data's samples, or of some of their columns, ranked anew."""
        _, rest = samples.discounted((self.scores <= 0).astype(float))
        return rest

    def pair_of(self, row: int) -> tuple[int, int]:
        """The two columns in which a row stands out most."""
        i, j = self.data.samples.pairs[self.verdict.pairs[row]]
        if self.gross[row].any() and not self.gross[row, [i, j]].any():
            i, j = sorted([i, int(self.gross[row].argmax())])
        return i, j

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Between them they name every suspect. The largest share comes first."""
        return tuple(map(self._with_names, self._by_position))

    def _with_names(self, finding: Finding) -> Finding:
        names = tuple(self.data.columns[j] for j in cast(tuple[int, ...], finding.columns))
        return replace(finding, rows=self.data.labels(finding.rows), columns=names)

    def seen_in(self, pair: tuple[int, int]) -> list[Finding]:
        """The findings that show in two columns, with their rows and columns by position."""
        return [x for x in self._by_position if len(x.rows) and set(pair) & set(x.columns)]

    @cached_property
    def _by_position(self) -> list[Finding]:
        return sorted(self._findings(), key=lambda finding: -finding.share)

    def _findings(self) -> Iterator[Finding]:
        is_suspect, shares = self.scores > 0, self.data.samples.shares[0]
        is_told = np.zeros(self.gross.shape, bool)
        for cluster in self.verdict.clusters:
            rows = cluster.rows[(cluster.chances > LIKELY_MEMBER) & is_suspect[cluster.rows]]
            is_told[rows[:, None], cluster.columns] = True
            share = float(cluster.chances @ shares[cluster.rows])
            yield Finding(self._described(cluster, rows), rows, cluster.columns, share)
        for j in np.flatnonzero((self.gross & ~is_told).any(axis=0)).tolist():
            rows = np.flatnonzero(self.gross[:, j] & ~is_told[:, j])
            yield Finding(self._described_errors(j, rows), rows, (j,), float(shares[rows].sum()))
        is_explained = (is_told | self.gross).any(axis=1)
        rows = np.flatnonzero(is_suspect & ~is_explained)
        if len(rows):
            pairs = [self.data.samples.pairs[p] for p in np.unique(self.verdict.pairs[rows])]
            text = f"{_counted(len(rows), 'lone row')}, far from the pattern of the others"
            yield Finding(text, rows, tuple(np.unique(pairs).tolist()), float(shares[rows].sum()))

    def _name(self, j: int) -> str:
        name = self.data.columns[j]
        return name if isinstance(name, str) else f"column {name}"

    def _described(self, cluster: Cluster, rows: Array) -> str:
        columns, values = cluster.columns, self.data.values
        likeliest = (
            rows if len(rows) else cluster.rows[cluster.chances >= cluster.chances.max() / 2]
        )
        own, count = values[likeliest[:, None], columns], _counted(len(rows), "row")
        place = self._place(columns, own)
        if not len(rows):
            return f"more rows than belong near ({place}), though none stands out"
        if (own == own[0]).all():
            return f"{count} with {place}"
        if cluster.kind is Kind.STRIP and len(columns) == 1:
            (j,) = columns
            is_high = own.min() > _middle(values[:, j])
            bound, side = (own.min(), "more") if is_high else (own.max(), "less")
            text = f"{count} with {self._name(j)} of {self._rounded(j, bound)} or {side}"
            code = _middle(own[:, 0])
            coded = np.count_nonzero(own == code)
            return f"{text}, {coded:,} of them {_number(code)}" if coded > len(own) / 2 else text
        return f"a group of {count} near ({place})"

    def _place(self, columns: tuple[int, ...], values: Array) -> str:
        """The middle of some rows' values (m, columns)."""
        shown = []
        for j, own in zip(columns[:_MOST_NAMED], values.T, strict=False):
            is_shared = len(own) > 1 and own.min() == own.max()
            value = _number(own[0]) if is_shared else self._rounded(j, _middle(own))
            shown.append(f"{self._name(j)} = {value}")
        return ", ".join([*shown, "..."] if len(columns) > _MOST_NAMED else shown)

    def _rounded(self, j: int, value: float) -> str:
        """To four digits, and more in a column whose values share their first ones."""
        column = self.data.values[:, j].astype(float)
        low, high = np.quantile(column, [0.25, 0.75], method="lower").tolist()
        size_over_spread = abs(high) / (high - low) if low < high else 1
        return _number(value, 4 + int(np.log10(max(size_over_spread, 1))))

    def _described_errors(self, j: int, rows: Array) -> str:
        values = self.data.values[rows, j].astype(float)
        if values.min() == values.max():
            count = _counted(len(rows), "row")
            value = _number(self.data.values[rows[0], j])
            what = f"{count} with {self._name(j)} = {value}, a gross error"
        else:
            worst = self._rounded(j, values[np.abs(values).argmax()])
            what = f"{len(rows):,} gross errors in {self._name(j)}, such as {worst}"
        return f"{what}, beyond a gap that the column's tail cannot explain"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _middle(values: Array) -> Any:
    """A median that is one of the values."""
    return np.sort(values)[len(values) // 2]


def _number(value: Any, digits: int | None = None) -> str:
    """By default with every digit, so that a code can be looked up in the data."""
    if float(value).is_integer() and abs(float(value)) < 1e16:
        return str(int(value))
    return str(value) if digits is None else f"{value:.{digits}g}"
