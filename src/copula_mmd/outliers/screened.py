"""A user's table after its screening: the cells that the fit and the margins may use."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from copula_mmd.data.dataset import Dataset, check_pairs
from copula_mmd.data.samples import Samples
from copula_mmd.errors import choose
from copula_mmd.numerics import Array
from copula_mmd.outliers.findings import Finding
from copula_mmd.outliers.screening import RULES, Group, Screening


@dataclass(frozen=True)
class Screened:
    """A `Dataset` with its `Screening`. The search runs when its result is first needed."""

    data: Dataset
    screening: Screening
    leaves_out: bool
    """Whether the fit does without the suspects. If not, they are sought only when asked for."""

    @classmethod
    def of(cls, data: Dataset, set_aside: Any = None, by_default: bool = True) -> Self:
        """Return the data under a user's `set_aside`, which is checked. Nothing is sought yet.

        If `set_aside` is None, `by_default` says whether the fit leaves out the errors.
        """
        rule: str | Array = "errors"
        if isinstance(set_aside, str):
            rule = choose("set_aside", set_aside, RULES)
        elif set_aside is not None:
            rule = data.positions(set_aside)
        screening = Screening(data.samples, data.values, rule, data.is_series)
        return cls(data, screening, by_default or set_aside is not None)

    @property
    def rule(self) -> str:
        """One of the `RULES`, or "rows" for a list."""
        return self.screening.rule if isinstance(self.screening.rule, str) else "rows"

    @cached_property
    def samples(self) -> Samples:
        """All the usable rows, in which each cell that the fit does without is missing."""
        if not (self.leaves_out and self.screening.set_aside):
            return self.data.samples
        check_pairs(self.screening.rest, self.data.columns, " without the rows set aside")
        return self.screening.rest

    def for_margin(self, j: int) -> Array:
        """Return which of a column's `data.values` are for its margin: all but the errors."""
        is_used = ~np.isnan(self.data.values[:, j])
        if self.rule in ("errors", "groups"):
            is_used &= ~self.screening.gross[:, j]
        is_used[: self.data.n] &= self.samples.weights_in(j) >= 0.5
        return np.asarray(is_used)

    @property
    def lone_errors(self) -> int:
        """The number of gross errors in rows with no other value. Only margins leave them out."""
        is_sought = self.rule in ("errors", "groups")
        return int(self.screening.gross[self.data.n :].sum()) if is_sought else 0

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """The groups of suspects, the largest first."""
        return tuple(Finding.of(group, self.data) for group in self.groups_in())

    def groups_in(self, *columns: int, kept: bool = False) -> list[Group]:
        """Return the groups of suspects, or else the `kept` groups, the largest first.

        With `columns`, only the groups that are out of place in one of them are returned.
        """
        groups = self.screening.kept if kept else self.screening.set_aside
        seen = (x for x in groups if not columns or set(columns) & set(x.columns))
        return sorted(seen, key=lambda group: -group.chances.sum())
