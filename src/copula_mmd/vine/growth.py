"""A vine is grown tree by tree, each the spanning tree of the strongest pairs (Dißmann's rule).

pyvinecopulib's own selector gives all edges the same weights, and cannot truncate a vine of other
pairs than its own. So the trees are chosen here, and pyvinecopulib only checks them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias

import numpy as np
from scipy.special import ndtr, ndtri

from copula_mmd.data.dataset import MIN_ROWS
from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import Serial
from copula_mmd.inference.nonparametric import fit_nonparametric, nonparametric_if_better
from copula_mmd.inference.selection import BY_DENSITY, rank_families
from copula_mmd.kernels import Kernel
from copula_mmd.methods import Estimator, Model
from copula_mmd.methods.reweighted.climb import climb, pilot_taus
from copula_mmd.models import Copula, Independence, Nonparametric
from copula_mmd.numerics import Array, blocks, effective_rows
from copula_mmd.pace import OnProgress
from copula_mmd.vine import Edge, Vine
from copula_mmd.vine.edge import Conditional
from copula_mmd.vine.edge_data import EdgeData
from copula_mmd.vine.export import is_exportable

Known: TypeAlias = dict[Conditional, Array]
"""The conditional uniforms (n,) that the next tree can join."""

GAUSSIAN_PAIR = Model.resolve("gaussian")
CRITERION_OF_METHOD = {
    "reweighted": "reweighted",
    "mmd": "mmd",
    "cml": "aic",
    "itau": "aic",
    "irho": "aic",
}
"""The criterion by which each method chooses a pair's family."""

_WORTH_A_SEARCH = 0.2
"""A pair with a larger p-value of independence would not gain a parameter's penalty."""
_STRONG = 10
"""Standard errors of τ. A weaker pair cannot tell many families apart, and would pick by chance."""
_LEVEL = 0.05
"""The level of the test for dependence in a tree, shared among all its possible edges."""
_ROWS_AT_ONCE = 2**15
_INDEPENDENT_TREES = 2
"""So many trees in a row without clear dependence end the vine."""


@dataclass(frozen=True)
class PairControls:
    """How each pair's family is chosen, and how it is then fitted."""

    candidates: Sequence[Estimator]
    for_weak_pairs: Sequence[Estimator]
    """The few candidates that a pair with weak dependence can tell apart."""
    criterion: str
    kernel: Kernel | None
    """The kernel of the criterion, if that is the MMD."""
    estimator_of: Callable[[Model], Estimator]
    serial: Serial | None
    must_export: bool
    """Whether a family is passed over if its fit lies outside pyvinecopulib's bounds."""
    allows_nonparametric: bool
    """Whether a pair is nonparametric where that clearly wins, or there is no candidate."""
    pair_count: int
    """The number of pairs in the whole vine."""

    def chosen(
        self, pairs: list[Samples | None], taus: Array, p_values: Array, t: int
    ) -> list[Copula]:
        """Return a copula for each pair of tree t, given its τ and its p-value of independence."""
        if not self.candidates:
            return [fit_nonparametric(pair) if pair else Independence() for pair in pairs]
        copulas: list[Copula] = [Independence()] * len(pairs)
        usable = {k: pair for k, pair in enumerate(pairs) if pair}
        searched = [k for k in usable if p_values[k] < _WORTH_A_SEARCH]
        weak = [k for k in searched if _standard_errors_from_0(taus[k], usable[k].n) < _STRONG]
        strong = [k for k in searched if k not in weak]
        for which, candidates in ((strong, self.candidates), (weak, self.for_weak_pairs)):
            if not (some := [usable[k] for k in which]):
                continue
            scores = rank_families(some, self.criterion, candidates, self.kernel, None, self.serial)
            for row, k in enumerate(which):
                for j in scores.order(row):
                    copulas[k] = self.fitted(usable[k], candidates[j].model, t, scores.tau[row, j])
                    if not self.must_export or is_exportable(copulas[k]):
                        break
        if self.allows_nonparametric:
            for k, pair in usable.items():
                smooth = nonparametric_if_better(pair, copulas[k], self.serial, self.pair_count)
                copulas[k] = smooth or copulas[k]
        return copulas

    def fitted(
        self, pair: Samples | None, model: Model, t: int, tau: float | None = None
    ) -> Copula:
        """Return the model's fit to a pair of tree t, from 0. A robust `tau` may be at hand.

        Only in the first tree may `reweighted` fall back on the MMD's estimate. In later trees, the
        misfit of earlier pairs also makes the two estimates differ.
        """
        if pair is None or not model.family.parameters:
            return Independence()
        if self.criterion == BY_DENSITY and t > 0:
            starts = np.array([pilot_taus(pair) if tau is None else [tau]])
            (x,) = climb([pair.rotated(model.rotation)], model, model.sign * starts)
        else:
            (x,) = self.estimator_of(model).fit(pair).coordinates
        return Independence() if np.isnan(x).any() else model.copula(x)

    def refitted(self, pair: Samples | None, copula: Copula, t: int) -> Copula:
        """Return the same kind of copula for other rows. An independent pair becomes Gaussian.

        Such a pair was only not shown to be dependent. Held at 0, its interval would have no width.
        """
        if pair is not None and isinstance(copula, Nonparametric):
            return fit_nonparametric(pair)
        return self.fitted(pair, model_of(copula) if copula.parameters else GAUSSIAN_PAIR, t)


def model_of(copula: Copula) -> Model:
    return Model(copula.family, copula.rotation, 2)


class Growth:
    """Chooses the structure, the families and their parameters. It goes on where it stopped."""

    def __init__(self, rows: EdgeData, controls: PairControls) -> None:
        self.rows, self.controls = rows, controls
        self._trees: list[list[Edge]] = []
        self._known = _margins(rows)
        self._worth_keeping = 1
        """The number of trees up to the last one with clear dependence, and at least 1."""

    def vine(self, most_trees: int, progress: OnProgress = None) -> Vine:
        """Return the vine, grown to at most so many trees.

        `progress` counts pairs. Its total is a guess until the dependence is seen to end.
        """
        d, done = self.rows.samples.d, 0
        most_trees, first = min(most_trees, d - 1), len(self._trees)
        while len(self._trees) < min(most_trees, self._worth_keeping + _INDEPENDENT_TREES):
            t = len(self._trees)
            still_dependent = self._worth_keeping >= t
            depth = (2 * t if still_dependent else self._worth_keeping) + _INDEPENDENT_TREES
            total = sum(d - 1 - tree for tree in range(first, min(depth, most_trees)))
            for count in self._next_tree():
                done += count
                if progress:
                    progress(done, total)
        return Vine(self._trees[: self._worth_keeping])

    def _next_tree(self) -> Iterator[int]:
        """Add a tree, and yield the number of edges in each batch that is done."""
        rows, controls, tree = self.rows, self.controls, []
        if self._trees:
            self._known = _passed_on(self._trees[-1], self._known)
        edges, taus, possible = _strongest(rows, controls, self._known)
        for part in blocks(len(edges), _ROWS_AT_ONCE // rows.samples.n):
            pairs, p_values = [], []
            for edge, tau in zip(edges[part], taus[part], strict=True):
                u, v = (self._known[name] for name in edge.inputs)
                pairs.append(rows.pair(edge, u, v))
                p_values.append(_p_of_independence(u, v, rows.weights(edge.coordinates), tau))
            copulas = controls.chosen(pairs, taus[part], np.array(p_values), len(self._trees))
            for edge, copula, p_value in zip(edges[part], copulas, p_values, strict=True):
                tree.append(edge._replace(copula=copula))
                is_clear = isinstance(copula, Nonparametric) and bool(controls.candidates)
                if is_clear or (p_value < _LEVEL / possible and not tree[-1].is_independent):
                    self._worth_keeping = len(self._trees) + 1
            yield len(pairs)
        self._trees.append(tree)


def refit_vine(rows: EdgeData, controls: PairControls, vine: Vine) -> Vine:
    """Return new parameters for a vine's structure and families, its truncated trees included."""
    trees: list[list[Edge]] = []
    known = _margins(rows)
    for t in range(vine.d - 1):
        if trees:
            known = _passed_on(trees[-1], known)
        edges = vine.trees[t] if t < len(vine.trees) else _strongest(rows, controls, known)[0]
        trees.append([])
        for edge in edges:
            pair = rows.pair(edge, *(known[name] for name in edge.inputs))
            trees[t].append(edge._replace(copula=controls.refitted(pair, edge.copula, t)))
    return Vine(trees)


def edge_likelihoods(rows: EdgeData, vine: Vine) -> Iterator[tuple[Edge, Array]]:
    """Yield each dependent edge with its log-density (n,) at every row."""
    known = _margins(rows)
    for tree in vine.trees:
        for edge in tree:
            if not edge.is_independent:
                yield edge, edge.copula.logpdf(np.column_stack([known[x] for x in edge.inputs]))
        known = _passed_on(tree, known)


def _margins(rows: EdgeData) -> Known:
    return {(j, frozenset()): u for j, u in enumerate(rows.uniforms)}


def _passed_on(tree: Sequence[Edge], known: Known) -> Known:
    following: Known = {}
    for edge in tree:
        following |= edge.passed_on(*(known[name] for name in edge.inputs))
    return following


def _possible_edges(known: Known) -> Iterator[Edge]:
    """Yield an edge for every two conditional laws that are given the same coordinates."""
    by_given = defaultdict(list)
    for j, given in known:
        by_given[given].append(j)
    for given, coordinates in by_given.items():
        for first, second in combinations(sorted(coordinates), 2):
            yield Edge(first, second, tuple(sorted(given)), Independence())


def _strongest(
    rows: EdgeData, controls: PairControls, known: Known
) -> tuple[list[Edge], Array, int]:
    """Return the next tree's edges, strongest first, their taus, and how many were possible."""
    from networkx import Graph, maximum_spanning_edges  # Slow to import.

    graph = Graph()
    for edge in _possible_edges(known):
        tau = _tau(rows, controls, edge, *(known[name] for name in edge.inputs))
        ends = (given | {j} for j, given in edge.inputs)
        # An edge with few rows has a large τ by chance, and would pass its gaps to the later trees.
        whole_rows = rows.samples.weights_in(*edge.coordinates).mean()
        graph.add_edge(*ends, weight=abs(tau) * np.sqrt(whole_rows), found=(edge, tau))
    edges, taus = zip(*(data["found"] for *_, data in maximum_spanning_edges(graph)), strict=True)
    return list(edges), np.array(taus), graph.number_of_edges()


def _tau(rows: EdgeData, controls: PairControls, edge: Edge, u: Array, v: Array) -> float:
    """Return Kendall's τ of the edge's rows. MMD sets no rows aside, so it gives its own τ."""
    from pyvinecopulib.utils import wdm

    if rows.method == "mmd":
        return float(controls.fitted(rows.pair(edge, u, v), GAUSSIAN_PAIR, 0).tau)
    return float(np.nan_to_num(wdm(u, v, "kendall", rows.weights(edge.coordinates))))


def _standard_errors_from_0(tau: float, n: float) -> float:
    return float(abs(tau) * np.sqrt(9 * n * (n - 1) / (4 * n + 10)))


def _p_of_independence(u: Array, v: Array, weights: Array, tau: float) -> float:
    """Return a p-value from τ and the correlation of squared scores, which sees joint tails."""
    from pyvinecopulib.utils import wdm

    n = effective_rows(weights)
    if n < MIN_ROWS:
        return 1.0
    of_tau = _standard_errors_from_0(tau, n)
    # Cut off, since a few large squares would spoil the normal approximation.
    x, y = np.minimum(ndtri(np.array([u, v])) ** 2, 5)
    of_tails = np.nan_to_num(wdm(x, y, "pearson", weights)) * np.sqrt(n)
    return float(min(2 * ndtr(-of_tau), 4 * ndtr(-of_tails)))
