"""A vine's density and Rosenblatt transforms, by passing h-functions from tree to tree.

Each conditional cdf F(uⱼ | u_D) has a row in a table, with a column for each of m points. Values
are kept 1e-10 from 0 and 1, as in pyvinecopulib, so a vine and its export agree, and no single
point has an unbounded effect on a likelihood.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from copula_mmd.families.family import LARGEST_LOG_DENSITY, ROWS_IN_CACHE
from copula_mmd.families.rotation import Rotated
from copula_mmd.numerics import Array, blocks
from copula_mmd.vine.edge import Edge, Trees

_LEAST = 1e-10
_LOG_DENSITIES = np.log(np.finfo(float).tiny), LARGEST_LOG_DENSITY


class _HStep(NamedTuple):
    """A pair's h-function or its inverse, from two rows of the table to a third."""

    pair: Rotated
    given: int
    is_inverse: bool
    inputs: list[int]
    output: int


class _Batch:
    """Steps that differ only in their parameters and rows. One call for all of them saves time."""

    def __init__(self, steps: list[_HStep]) -> None:
        self.first = steps[0]
        self._parameters = np.array([step.pair.p for step in steps]).T[..., None]
        self._rows = np.array([[*step.inputs, step.output] for step in steps]).T

    def parts(self, table: Array) -> Iterator[tuple[Rotated, Array, Array]]:
        """Yield k pairs as one copula, with their arguments (2, k, m) and their output rows."""
        family, rotation = self.first.pair.family, self.first.pair.rotation
        for part in blocks(self._rows.shape[1], ROWS_IN_CACHE // max(table.shape[1], 1)):
            # NumPy is quicker with a number than with an array of one.
            p = tuple(x if len(x) > 1 else x.item() for x in self._parameters[:, part])
            yield Rotated(family, p, rotation), table[self._rows[:2, part]], self._rows[2, part]


class Recursion:
    """Takes the coordinates in `order`, each with the edges that join it to the earlier ones."""

    def __init__(self, trees: Trees, order: Sequence[int]) -> None:
        self._order, d = list(order), len(order)
        self._edges = [edge for edge in chain(*trees) if not edge.is_independent]
        self._rows = {(j, frozenset[int]()): j for j in range(d)}
        self._last_rows = list(range(d))
        """The row of each coordinate's cdf given all those before it."""
        for edge in chain(*trees):
            for name, source in zip(edge.outputs, edge.inputs, strict=True):
                self._rows[name] = self._rows[source] if edge.is_independent else len(self._rows)
            later = edge.outputs[self._later_side(edge)]
            self._last_rows[later[0]] = self._rows[later]

    def log_density(self, u: Array) -> Array:
        forward, densities = self._for_density
        table, total = self._filled(slice(len(u)), u, forward), np.zeros(u.shape[1])
        for batch in densities:
            for pairs, arguments, _ in batch.parts(table):
                total += np.asarray(pairs.log_density(arguments)).clip(*_LOG_DENSITIES).sum(axis=0)
        return total

    def rosenblatt(self, u: Array) -> Array:
        return self._filled(slice(len(u)), u, self._for_rosenblatt)[self._last_rows]

    def inverse_rosenblatt(self, w: Array) -> Array:
        return self._filled(self._last_rows, w, self._for_inverse)[: len(w)].copy()

    def _filled(self, rows: list[int] | slice, values: Array, batches: list[_Batch]) -> Array:
        """Return the table that starts from the values in these rows, after all the batches."""
        table = np.empty((len(self._rows), values.shape[1]))
        table[rows] = values.clip(_LEAST, 1 - _LEAST)
        for batch in batches:
            h = Rotated.h_inverse if batch.first.is_inverse else Rotated.h
            for pairs, arguments, outputs in batch.parts(table):
                found = h(pairs, arguments, batch.first.given)
                table[outputs] = np.minimum(np.maximum(found, _LEAST), 1 - _LEAST)
        return table

    @cached_property
    def _for_density(self) -> tuple[list[_Batch], list[_Batch]]:
        """The h-functions that give each edge its arguments, and the edges in batches."""
        steps = [self._step(edge, free=1) for edge in self._edges]
        return self._forward(row for step in steps for row in step.inputs), _batches(steps)

    @cached_property
    def _for_rosenblatt(self) -> list[_Batch]:
        return self._forward(self._last_rows)

    @cached_property
    def _for_inverse(self) -> list[_Batch]:
        """Each coordinate in turn goes back from its last tree to its first."""

        def turn(edge: Edge) -> tuple[int, int]:
            return self._order.index(edge[:2][self._later_side(edge)]), -len(edge.given)

        steps = []
        for edge in sorted(self._edges, key=turn):
            side = self._later_side(edge)
            steps += [self._step(edge, side, is_inverse=True), self._step(edge, 1 - side)]
        return _scheduled(steps, range(len(self._order)))

    def _forward(self, wanted: Iterable[int]) -> list[_Batch]:
        return _scheduled([self._step(x, free) for x in self._edges for free in (0, 1)], wanted)

    def _later_side(self, edge: Edge) -> int:
        return int(self._order.index(edge.second) > self._order.index(edge.first))

    def _step(self, edge: Edge, free: int, is_inverse: bool = False) -> _HStep:
        """Return the step to the conditional cdf of the argument `free`, or back from it."""
        pair, inputs = edge.copula.unchecked, [self._rows[name] for name in edge.inputs]
        rotation, given, output = pair.rotation, 1 - free, self._rows[edge.outputs[free]]
        if is_inverse:
            inputs[free], output = output, inputs[free]
        if given and pair.family.exchangeable:  # Swapped, both h-functions can share a batch.
            inputs, rotation, given = inputs[::-1], -rotation % 360, 0
        return _HStep(Rotated(pair.family, pair.p, rotation), given, is_inverse, inputs, output)


def _scheduled(steps: list[_HStep], wanted: Iterable[int]) -> list[_Batch]:
    """Return the steps that lead to the wanted rows, in batches that need only earlier batches."""
    needed = set(wanted)
    for step in reversed(steps):
        if step.output in needed:
            needed.update(step.inputs)
    depths, by_depth = defaultdict[int, int](int), defaultdict(list)
    for step in steps:
        if step.output in needed:
            depths[step.output] = 1 + max(depths[row] for row in step.inputs)
            by_depth[depths[step.output]].append(step)
    return [batch for depth in sorted(by_depth) for batch in _batches(by_depth[depth])]


def _batches(steps: list[_HStep]) -> list[_Batch]:
    alike = defaultdict(list)
    for step in steps:
        alike[step.pair.family, step.pair.rotation, step.given, step.is_inverse].append(step)
    return [_Batch(group) for group in alike.values()]
