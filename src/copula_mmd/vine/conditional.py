"""A vine given any of its coordinates, at points or within spans.

pyvinecopulib conditions only on points that can be drawn first. Here the coordinates are taken in
an order that reaches the constrained ones early. One at a point weighs the draw by its conditional
density, and one in a span is drawn inside it and weighs the draw by the span's conditional chance.
Every conditional chance is passed on as a normal score, which keeps the digits of both tails.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from copula_mmd.models.conditional.dependence import (
    REPLICATES,
    WHOLE,
    Condition,
    Dependence,
    accepted,
    sobol_shares,
)
from copula_mmd.models.conditional.pair import h_of_scores, log_density_of_scores
from copula_mmd.models.normal_scores import Estimate, finite, log_mass, within
from copula_mmd.numerics import Array
from copula_mmd.vine.edge import Conditional, Edge, Trees

_ROUNDING = 2.0**-52
"""The absolute error of a chance, if a pair's family does not keep its digits in the corners."""


class _Step(NamedTuple):
    coordinate: int
    edges: list[Edge]
    """The edges that join the coordinate to the earlier coordinates, the first tree first."""


class VineDependence(Dependence):
    def __init__(self, trees: Trees) -> None:
        from scipy.sparse.csgraph import shortest_path  # Slow to import.

        self.d, self.depth = len(trees[0]) + 1, len(trees)
        self._edges_of: list[list[Edge]] = [[] for _ in range(self.d)]
        for edge in chain(*trees):
            self._edges_of[edge.first].append(edge)
            self._edges_of[edge.second].append(edge)
        self._keeps_digits = all(edge.copula.family.keeps_digits for edge in chain(*trees))
        joined = np.zeros((self.d, self.d))
        for edge in trees[0]:
            joined[edge.first, edge.second] = 1
        self._distances = shortest_path(joined, directed=False)

    def _steps(self, given: Condition, is_whole: bool) -> Iterator[_Step]:
        """Yield the coordinates in an order that reaches points first, then unlikely spans."""
        wanted, placed = [*given.points, *given.binding], set[int]()

        def urgency(step: _Step) -> tuple[float, int]:
            distances = self._distances[step.coordinate, wanted]
            return min(zip(distances, range(len(wanted)), strict=True), default=(0, 0))

        while wanted or (is_whole and len(placed) < self.d):
            steps = [self._step(j, placed) for j in range(self.d) if j not in placed]
            possible = (x for x in steps if len(x.edges) == min(len(placed), self.depth))
            step = min(possible, key=urgency)
            placed.add(step.coordinate)
            wanted = [j for j in wanted if j not in placed]
            yield step

    def _step(self, j: int, placed: set[int]) -> _Step:
        within = placed | {j}
        return _Step(j, [edge for edge in self._edges_of[j] if edge.coordinates <= within])

    def _walk(self, steps: list[_Step], given: Condition, shares: Array) -> tuple[Array, Array]:
        """Return scores (steps, n) and log-weights (n,), from one row of `shares` a step."""
        n = shares.shape[1]
        known: dict[Conditional, Array] = {}
        z, log_weights = np.empty_like(shares), np.zeros(n)
        for k, step in enumerate(steps):
            j = step.coordinate
            if j in given.points:
                z[k] = finite(given.points[j])
            else:
                span = given.spans.get(j, WHOLE)
                low, high = (_score(step, known, end, n) for end in span)
                log_weights += log_mass(low, high)
                z[k] = finite(np.clip(_quantile(step, known, within(low, high, shares[k])), *span))
            known[j, frozenset()] = z[k]
            for edge in step.edges:
                inputs = np.array([known[name] for name in edge.inputs])
                for side, name in enumerate(edge.outputs):
                    known[name] = _h(edge, inputs, side)
                if j in given.points:
                    log_weights += log_density_of_scores(edge.copula, inputs)
        return z, log_weights

    def sample(self, n: int, rng: np.random.Generator, given: Condition) -> Array:
        steps = list(self._steps(given, is_whole=True))
        by_position = np.argsort([step.coordinate for step in steps])
        # One point comes first, so all weights are equal, and the first n proposals are kept.
        needed = max(n, 1) if len(given.points) <= 1 and not given.binding else None

        def propose(count: int) -> tuple[Array, Array]:
            z, log_weights = self._walk(steps, given, rng.random((self.d, count))[:, :needed])
            return z[by_position], log_weights

        return accepted(propose, n, rng)

    def _chance(self, event: Condition, draws: int, rng: np.random.Generator) -> Estimate:
        """Return the mean weight with the spans, over the mean weight without them."""
        steps = list(self._steps(event, is_whole=False))
        shares = sobol_shares(len(steps), draws, rng)
        with_spans, without = self._walk(steps, event, shares)[1], np.zeros(draws)
        if len(event.points) > 1:  # One point comes first, where it has density 1.
            without = self._walk(steps, Condition(event.points), shares)[1]
        above, below = (
            np.exp(log_weights - without.max()).reshape(REPLICATES, -1).mean(axis=1)
            for log_weights in (with_spans, without)
        )
        chance = above.mean() / below.mean()
        error = np.std(above - chance * below, ddof=1) / below.mean() / np.sqrt(REPLICATES)
        return Estimate(min(chance, 1.0), error if self._keeps_digits else max(error, _ROUNDING))


def _h(edge: Edge, z: Array, free: int, *, invert: bool = False) -> Array:
    """Return the conditional score of the edge's argument `free`, or its inverse, at z (2, n)."""
    if edge.is_independent:
        return np.asarray(z[free])
    return h_of_scores(edge.copula, z, 1 - free, invert=invert)


def _beside(edge: Edge, j: int, z: Array, known: dict[Conditional, Array]) -> Array:
    """Return the edge's arguments (2, n), with z in the place of coordinate j."""
    return np.array([z if name[0] == j else known[name] for name in edge.inputs])


def _score(step: _Step, known: dict[Conditional, Array], end: float, n: int) -> Array:
    """Return the conditional score of the step's coordinate, at the end of a span."""
    if np.isinf(end):
        return np.full(n, end)
    j, z = step.coordinate, np.full(n, finite(end))
    for edge in step.edges:
        z = _h(edge, _beside(edge, j, z, known), int(edge.second == j))
    return z


def _quantile(step: _Step, known: dict[Conditional, Array], level: Array) -> Array:
    """Return the inverse of `_score`."""
    j = step.coordinate
    for edge in reversed(step.edges):
        level = _h(edge, _beside(edge, j, level, known), int(edge.second == j), invert=True)
    return level
