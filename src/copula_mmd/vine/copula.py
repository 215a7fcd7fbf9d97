"""A vine as users hold it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from copula_mmd.errors import InputError, NotApplicable, integer_in, number_in, random_generator
from copula_mmd.families.family import MAX_DIMENSION, ROWS_IN_CACHE, by_blocks, density_from_log
from copula_mmd.models.conditional import Condition, Dependence, dependence_of
from copula_mmd.models.copula import MAX_DRAWN_VALUES, Copula
from copula_mmd.numerics import Array, Seed, inside
from copula_mmd.vine.conditional import VineDependence
from copula_mmd.vine.edge import Edge, Trees
from copula_mmd.vine.recursion import Recursion

TAU_DRAWS = 2**14
_COMPARISONS = 64
_CDF_DRAWS = 2**16
_VALUES_AT_ONCE = 2**22


class Vine(Copula):
    """A simplified regular vine: a copula of many coordinates, built from bivariate copulas.

    `cm.fit(data, "vine")` chooses and fits one.

    Args:
        trees: A list of edges for each tree. An edge is (first, second, given, copula), with
            positions from 0. Trees may be left off the end, and their pairs are then independent.

    >>> import copula_mmd as cm
    >>> vine = cm.Vine([[(0, 1, (), cm.Clayton(2)), (1, 2, (), cm.Gumbel(2))]])
    >>> vine.tau.round(1)
    array([[1. , 0.5, 0.3],
           [0.5, 1. , 0.5],
           [0.3, 0.5, 1. ]])
    """

    trees: Trees
    """The edges of each tree. Each has `first`, `second`, `given` and `copula`."""
    order: tuple[int, ...]
    """The positions in the order in which `rosenblatt` takes them."""

    def __init__(self, trees: Iterable[Iterable[tuple[int, int, Iterable[int], Copula]]]) -> None:
        from copula_mmd.vine.engine import Engine

        listed = [list(tree) for tree in trees]
        d = len(listed[0]) + 1 if listed else 0
        integer_in("The number of a vine's coordinates", d, 2, MAX_DIMENSION)
        if len(listed) >= d or any(len(tree) != d - 1 - t for t, tree in enumerate(listed)):
            raise InputError("Each tree of a vine needs one edge fewer than the tree before it.")
        checked = (tuple(_edge(edge, t, d) for edge in tree) for t, tree in enumerate(listed))
        vars(self).update(trees=tuple(checked), d=d, rotation=0)
        # The engine refuses what is no vine.
        vars(self)["order"] = tuple(j - 1 for j in reversed(Engine(self.trees).order))

    @classmethod
    def from_tau(cls, tau: Any, **others: Any) -> NoReturn:
        raise NotApplicable("A vine is made from its trees. Use `from_tau` for each pair.")

    @cached_property
    def _recursion(self) -> Recursion:
        return Recursion(self.trees, self.order)

    @cached_property
    def dependence(self) -> Dependence:
        if self.d == 2 and self.edges[0].first == 0:  # A lone pair needs no Monte Carlo draws.
            return dependence_of(self.edges[0].copula)
        return VineDependence(self.trees)

    @property
    def family(self) -> NoReturn:  # type: ignore[override]
        """Raise `NotApplicable`: each of the `edges` has a family, and the vine has none."""
        raise NotApplicable("This needs one family, and a vine has one for each pair.")

    @property
    def edges(self) -> tuple[Edge, ...]:
        """The edges of all the trees, the first tree first."""
        return tuple(edge for tree in self.trees for edge in tree)

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters of every pair, under names such as "rain, flow | heat: theta"."""
        names = self.columns
        if len(set(map(str, names))) < self.d:
            names = tuple(range(self.d))
        return {
            f"{edge.label(names)}: {name}": value
            for edge in self.edges
            for name, value in edge.copula.parameters.items()
        }

    @property
    def tau(self) -> Any:
        """Kendall's τ, (d, d). It is exact in the first tree, and else within about 0.005."""
        return self._tau.copy() if self.d > 2 else float(self._tau[0, 1])

    @cached_property
    def _tau(self) -> Array:
        return self.simulated_tau(TAU_DRAWS)

    def simulated_tau(self, draws: int) -> Array:
        """Return τ (d, d) from fixed Sobol points, each compared with a few of the others.

        Comparing all would take a sort for each pair of coordinates, and gain next to nothing.
        """
        from pyvinecopulib.utils import sobol

        if self.d == 2:
            return np.where(np.eye(2), 1.0, self.edges[0].copula.tau)
        u = np.random.default_rng(0).permutation(self.inverse_rosenblatt(sobol(draws, self.d, [1])))
        signs = (np.sign(u - np.roll(u, lag, axis=0)) for lag in range(1, _COMPARISONS + 1))
        tau: Array = np.sum([sign.T @ sign for sign in signs], axis=0) / (draws * _COMPARISONS)
        linked = np.arange(self.d)
        for edge in self.edges:
            if not edge.is_independent:
                linked[np.isin(linked, linked[list(edge.coordinates)])] = linked[edge.first]
        tau[linked[:, None] != linked] = 0
        np.fill_diagonal(tau, 1)
        for i, j, _, copula in self.trees[0]:
            tau[i, j] = tau[j, i] = copula.tau
        return tau

    def pair(self, i: Hashable, j: Hashable) -> Any:
        i, j = self._position(i), self._position(j)
        for edge in self.trees[0]:
            if {edge.first, edge.second} == {i, j}:
                return edge.copula if edge.first == i else edge.copula.pair(1, 0)
        raise NotApplicable(
            "Only the pairs of a vine's first tree have a copula in closed form. `tau` and `rvs` "
            "describe the others."
        )

    def _cdf(self, u: Array) -> Any:
        """Return the cdf: exactly for a lone pair, and else by counting quasi-random draws."""
        from pyvinecopulib.utils import sample_uniform

        if self.d == 2:
            first, second, _, copula = self.edges[0]
            return copula.cdf(u[[first, second]].T)
        draws = self.inverse_rosenblatt(sample_uniform(_CDF_DRAWS, self.d, True, [1])).T
        counts = [np.count_nonzero((draws <= point[:, None]).all(axis=0)) for point in u.T]
        return np.array(counts) / _CDF_DRAWS

    def _logpdf(self, u: Array) -> Any:
        return self._by_blocks(self._recursion.log_density, u)

    def _pdf(self, u: Array) -> Any:
        return density_from_log(self._logpdf(u))

    def rosenblatt(self, u: ArrayLike) -> Array:
        """Return each coordinate's cdf given those before it in `order`.

        Args:
            u: Points of shape (m, d), or (d,) for one.

        Returns:
            An array like `u`. For draws from the vine, its columns are independent uniforms.

        >>> import copula_mmd as cm
        >>> vine = cm.Vine([[(0, 1, (), cm.Clayton(2))]])
        >>> vine.order, vine.rosenblatt([0.3, 0.4]).round(3)
        ((1, 0), array([0.236, 0.4  ]))
        """
        points = self._points(u)
        w = self._by_blocks(self._recursion.rosenblatt, points.inner)
        return w.T.reshape(*points.shape, self.d)

    def inverse_rosenblatt(self, w: ArrayLike) -> Array:
        """Return the points whose `rosenblatt` is w.

        Args:
            w: Chances of shape (m, d), or (d,) for one point.

        Returns:
            An array like `w`. Independent uniforms become draws from the vine.

        >>> import copula_mmd as cm
        >>> vine = cm.Vine([[(0, 1, (), cm.Clayton(2))]])
        >>> vine.inverse_rosenblatt([0.236, 0.4]).round(3)
        array([0.3, 0.4])
        """
        points = self._points(w)
        u = self._by_blocks(self._recursion.inverse_rosenblatt, points.inner)
        return u.T.reshape(*points.shape, self.d)

    def _by_blocks(self, function: Callable[[Array], Array], u: Array) -> Array:
        """Apply a recursion to a few rows at a time, since it holds two arrays for each edge."""
        size = min(_VALUES_AT_ONCE // (self.d * len(self.trees)), ROWS_IN_CACHE)
        return np.asarray(by_blocks(function, u, size))

    def rvs(self, n: int, *, rng: Seed = None, given: Mapping[Any, float] | None = None) -> Array:
        """Draw a sample, perhaps given some of the coordinates.

        Args:
            n: The number of rows.
            rng: A seed or a NumPy `Generator`. With None, each call differs.
            given: The uniforms at which to hold any coordinates, by position or by name.

        Returns:
            An (n, d) array.

        >>> import copula_mmd as cm
        >>> vine = cm.Vine([[(0, 1, (), cm.Clayton(2)), (1, 2, (), cm.Gumbel(2))]])
        >>> vine.rvs(3, rng=0, given={1: 0.9})[:, 1]
        array([0.9, 0.9, 0.9])
        """
        n = integer_in("The sample size", n, 0, MAX_DRAWN_VALUES // self.d)
        rng = random_generator(rng)
        if not given:
            return self.inverse_rosenblatt(rng.random((n, self.d)))
        known = {
            self._position(column): number_in(f"The given value of {column!r}", x, 0, 1, ends=False)
            for column, x in given.items()
        }
        scores = {j: float(ndtri(x)) for j, x in known.items()}
        u = inside(ndtr(self.dependence.sample(n, rng, Condition(scores)).T))
        u[:, list(known)] = list(known.values())
        return u

    def _conditional(self, function: Any, u: ArrayLike, given: int) -> Array:
        raise NotApplicable("h-functions belong to a pair: see the vine's `edges`.")

    def _identity(self) -> tuple[object, ...]:
        return (frozenset(self.edges),)

    def __repr__(self) -> str:
        dependent = sum(not edge.is_independent for edge in self.edges)
        return f"<Vine: d={self.d}, trees={len(self.trees)}, dependent pairs={dependent}>"


def _edge(edge: Any, tree: int, d: int) -> Edge:
    try:
        first, second, given, copula = edge
        positions = [integer_in("A coordinate", j, 0, d - 1) for j in (first, second, *given)]
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError("An edge must be (first, second, given, copula).") from None
    if not len(positions) == len(set(positions)) == tree + 2:
        raise InputError(f"An edge of tree {tree + 1} needs {tree + 2} different coordinates.")
    if not isinstance(copula, Copula) or copula.d != 2 or not copula.family.has_density:
        raise InputError(f"An edge needs a bivariate copula with a density, not {copula!r:.60}.")
    return Edge(positions[0], positions[1], tuple(sorted(positions[2:])), copula)
