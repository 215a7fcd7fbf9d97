"""One pair of a vine."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from copula_mmd.models.catalogue import Independence
from copula_mmd.models.copula import Copula
from copula_mmd.numerics import Array

Conditional: TypeAlias = tuple[int, frozenset[int]]
"""Names F(uⱼ | u_D) by j and D."""

_MOST_NAMED = 2


class Edge(NamedTuple):
    """The copula of two coordinates given some others, all by position from 0."""

    first: int
    second: int
    given: tuple[int, ...]
    copula: Copula

    @property
    def coordinates(self) -> frozenset[int]:
        return frozenset((self.first, self.second, *self.given))

    @property
    def is_independent(self) -> bool:
        return isinstance(self.copula, Independence)

    @property
    def inputs(self) -> tuple[Conditional, Conditional]:
        given = frozenset(self.given)
        return (self.first, given), (self.second, given)

    @property
    def outputs(self) -> tuple[Conditional, Conditional]:
        """The names of the two cdfs that are conditional on the other coordinate too."""
        everything = self.coordinates
        return (self.first, everything - {self.first}), (self.second, everything - {self.second})

    def passed_on(self, u: Array, v: Array) -> dict[Conditional, Array]:
        """Return the values of the `outputs`, from those of the `inputs`."""
        if not self.is_independent:
            both = np.column_stack([u, v])
            u, v = self.copula.hfunc2(both), self.copula.hfunc1(both)
        return dict(zip(self.outputs, (u, v), strict=True))

    def label(self, columns: Sequence[Hashable]) -> str:
        """Return a label such as "rain, flow | heat"."""
        pair = f"{columns[self.first]}, {columns[self.second]}"
        return f"{pair} | {', '.join(str(columns[j]) for j in self.given)}" if self.given else pair

    def short_label(self, columns: Sequence[Hashable]) -> str:
        """Return `label`, with only the number of the given columns if they are many."""
        if len(self.given) <= _MOST_NAMED:
            return self.label(columns)
        return f"{columns[self.first]}, {columns[self.second]} | {len(self.given)} others"


Trees: TypeAlias = tuple[tuple[Edge, ...], ...]
