"""A vine given any of its coordinates, at points or within spans.

pyvinecopulib conditions only on points that can be drawn first. Here the coordinates are taken in
an order that reaches the constrained ones early. One at a point weighs the draw by its conditional
density, and one in a span is drawn inside it and weighs the draw by the span's conditional chance.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from copula_mmd.models.conditional.dependence import WHOLE, Condition, Dependence, accepted
from copula_mmd.models.scores import Estimate
from copula_mmd.models.vine.edge import Conditional, Edge, Trees
from copula_mmd.numerics import Array, inside, log_of

_REPLICATES = 16
"""Independent scramblings of the Sobol points, whose spread gives the error."""
_NEAR_ONE = 2.0**-52
"""The pairs work on uniforms, so this is all that they can tell of an upper tail."""


class _Step(NamedTuple):
    coordinate: int
    edges: list[Edge]
    """Those that join it to the earlier coordinates, the first tree first."""


class VineDependence(Dependence):
    def __init__(self, trees: Trees) -> None:
        from scipy.sparse.csgraph import shortest_path  # Slow to import.

        self.d, self.depth = len(trees[0]) + 1, len(trees)
        self._edges_of: list[list[Edge]] = [[] for _ in range(self.d)]
        for edge in (edge for tree in trees for edge in tree):
            self._edges_of[edge.first].append(edge)
            self._edges_of[edge.second].append(edge)
        joined = np.zeros((self.d, self.d))
        for edge in trees[0]:
            joined[edge.first, edge.second] = 1
        self._distances = shortest_path(joined, directed=False)

    def _steps(self, given: Condition, is_whole: bool) -> Iterator[_Step]:
        """Points come first if they can, and then the least likely spans."""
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
        """Uniforms (steps, n) and log-weights (n,). Each row of `shares` places one coordinate."""
        n = shares.shape[1]
        known: dict[Conditional, Array] = {}
        u, log_weights = np.empty_like(shares), np.zeros(n)
        for k, step in enumerate(steps):
            j = step.coordinate
            if j in given.points:
                u[k] = inside(ndtr(given.points[j]))
            else:
                low, high = (_cdf(step, known, end, n) for end in given.spans.get(j, WHOLE))
                log_weights += log_of(np.maximum(high - low, 0))
                level = np.clip(low + shares[k] * (high - low), 0, 1)
                u[k] = np.clip(_quantile(step, known, level), *ndtr(given.spans.get(j, WHOLE)))
            known[j, frozenset()] = u[k]
            for edge in step.edges:
                inputs = [known[name] for name in edge.inputs]
                known |= edge.passed_on(*inputs)
                if j in given.points:
                    log_weights += edge.copula.logpdf(np.column_stack(inputs))
        return u, log_weights

    def draw(self, n: int, rng: np.random.Generator, points: Mapping[int, float]) -> Array:
        return self.sample(n, rng, Condition(points))

    def sample(self, n: int, rng: np.random.Generator, given: Condition) -> Array:
        steps = list(self._steps(given, is_whole=True))
        by_position = np.argsort([step.coordinate for step in steps])

        def propose(count: int) -> tuple[Array, Array]:
            u, log_weights = self._walk(steps, given, rng.random((self.d, count)))
            return ndtri(inside(u[by_position])), log_weights

        return accepted(propose, n, rng)

    def _chance(self, event: Condition, draws: int, rng: np.random.Generator) -> Estimate:
        """The mean weight with the spans, over that without them."""
        from scipy.stats import qmc  # Slow to import.

        steps, size = list(self._steps(event, is_whole=False)), draws // _REPLICATES
        sets = [qmc.Sobol(len(steps), rng=rng).random(size) for _ in range(_REPLICATES)]
        shares = np.concatenate(sets).T
        with_spans, without = self._walk(steps, event, shares)[1], np.zeros(draws)
        if len(event.points) > 1:  # One point comes first, where it has density 1.
            without = self._walk(steps, Condition(event.points), shares)[1]
        above, below = (
            np.exp(log_weights - without.max()).reshape(_REPLICATES, size).mean(axis=1)
            for log_weights in (with_spans, without)
        )
        chance = above.mean() / below.mean()
        error = np.std(above - chance * below, ddof=1) / below.mean() / np.sqrt(_REPLICATES)
        if any(low > 0 for low, _ in event.spans.values()):
            error = max(error, _NEAR_ONE)
        return Estimate(min(chance, 1.0), error)


def _beside(edge: Edge, j: int, u: Array, known: dict[Conditional, Array]) -> Array:
    """The edge's arguments (n, 2), with u in the place of coordinate j."""
    return np.column_stack([u if name[0] == j else known[name] for name in edge.inputs])


def _cdf(step: _Step, known: dict[Conditional, Array], score: float, n: int) -> Array:
    """The conditional cdf of the step's coordinate."""
    j, u = step.coordinate, np.full(n, ndtr(score))
    if not np.isfinite(score):
        return u
    for edge in step.edges:
        h = edge.copula.hfunc2 if edge.first == j else edge.copula.hfunc1
        u = h(_beside(edge, j, u, known))
    return u


def _quantile(step: _Step, known: dict[Conditional, Array], level: Array) -> Array:
    j = step.coordinate
    for edge in reversed(step.edges):
        if not edge.is_independent:
            inverse = edge.copula.hinv2 if edge.first == j else edge.copula.hinv1
            level = inverse(_beside(edge, j, level, known))
    return level
