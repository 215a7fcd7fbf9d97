"""Our pairs in pyvinecopulib's vine, which checks the structure and gives likelihoods under ties.

pyvinecopulib is slow to import, so this module is imported only when a vine is used.
"""

from typing import Any

from pyvinecopulib.core import BicopBase, IndependenceBicop, RVineStructure, VinecopBase

from copula_mmd.errors import InputError
from copula_mmd.models.copula import Copula
from copula_mmd.numerics import Array
from copula_mmd.vine.edge import Edge, Trees


class _Pair(BicopBase[Array]):
    """A copula, perhaps with its two arguments swapped. It has no covariates x."""

    def __init__(self, copula: Copula, is_swapped: bool) -> None:
        self.copula, self.is_swapped = copula, is_swapped

    def _ordered(self, u: Array) -> Array:
        return u[:, ::-1] if self.is_swapped else u

    def _pdf_raw(self, u: Array, *, x: Array | None = None) -> Array:
        return self.copula.pdf(self._ordered(u))

    def _cdf_raw(self, u: Array, *, x: Array | None = None) -> Array:
        return self.copula.cdf(self._ordered(u))

    def _hfunc1_raw(self, u: Array, *, x: Array | None = None) -> Array:
        return (self.copula.hfunc2 if self.is_swapped else self.copula.hfunc1)(self._ordered(u))

    def _hfunc2_raw(self, u: Array, *, x: Array | None = None) -> Array:
        return (self.copula.hfunc1 if self.is_swapped else self.copula.hfunc2)(self._ordered(u))


class Engine(VinecopBase[Array]):
    """`var_types` has "d" for a coordinate with ties, and "c" for one without."""

    def __init__(self, trees: Trees, var_types: list[str] | None = None) -> None:
        d = len(trees[0]) + 1
        from_one = [
            [(edge.first + 1, edge.second + 1, [j + 1 for j in edge.given]) for edge in tree]
            for tree in trees
        ]
        try:
            structure = RVineStructure.from_trees(d, from_one)
        except (RuntimeError, ValueError, IndexError) as error:
            raise InputError(f"The edges do not form a regular vine: {error}") from None
        self._bind_vine(structure, var_types=var_types)
        self._edges = {
            (frozenset((edge.first, edge.second)), frozenset(edge.given)): edge
            for tree in trees
            for edge in tree
        }
        self.slots = [[self._slot(t, k) for k in range(d - 1 - t)] for t in range(self.trunc_lvl)]
        """The edge at each place in the vine's matrix, and whether it is swapped there."""

    def _slot(self, tree: int, position: int) -> tuple[Edge, bool]:
        first = self.order[position] - 1
        *given, second = (self.structure.struct_array(t, position) - 1 for t in range(tree + 1))
        edge = self._edges.get((frozenset((first, second)), frozenset(given)))
        if edge is None:
            raise InputError("The edges do not form a regular vine.")
        return edge, edge.first != first

    def get_pair_copula(self, tree: int, edge: int) -> Any:
        own, is_swapped = self.slots[tree][edge]
        pair = IndependenceBicop[Array]() if own.is_independent else _Pair(own.copula, is_swapped)
        return pair.with_var_types(self.pair_var_types(tree, edge))
