"""A vine's density and Rosenblatt transforms, by passing h-functions from tree to tree.

Points are (d, m). Each pair's arguments are kept 1e-10 from 0 and 1, as in pyvinecopulib, so a
vine and its export agree, and no single row has an unbounded effect on a likelihood.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from copula_mmd.families.family import LARGEST_LOG_DENSITY
from copula_mmd.families.rotation import Rotated
from copula_mmd.numerics import Array
from copula_mmd.vine.edge import Conditional, Trees

_LEAST = 1e-10
_LOG_DENSITIES = np.log(np.finfo(float).tiny), LARGEST_LOG_DENSITY


def _trimmed(u: Array) -> Array:
    return u.clip(_LEAST, 1 - _LEAST)


class _Link(NamedTuple):
    """An edge, seen from the later of its two coordinates, which is its argument `side`."""

    pair: Rotated | None
    """None if the two are independent."""
    side: int
    inputs: tuple[Conditional, Conditional]
    outputs: tuple[Conditional, Conditional]

    def h(self, u: Array, side: int) -> Array:
        return u[side] if self.pair is None else np.asarray(self.pair.h(u, 1 - side))


class Recursion:
    """Takes the coordinates in `order`, each with the edges that join it to the earlier ones."""

    def __init__(self, trees: Trees, order: Sequence[int]) -> None:
        self._links: dict[int, list[_Link]] = {j: [] for j in order}
        place = {j: k for k, j in enumerate(order)}
        edges = [edge for tree in trees for edge in tree]
        for edge in edges:
            side = int(place[edge.second] > place[edge.first])
            pair = None if edge.is_independent else edge.copula.unchecked
            self._links[edge[:2][side]].append(_Link(pair, side, edge.inputs, edge.outputs))
        self._needed = {name for edge in edges for name in edge.inputs}

    def log_density(self, u: Array) -> Array:
        known = {(j, frozenset[int]()): u[j] for j in self._links}
        total = np.zeros(u.shape[1])
        for links in self._links.values():
            for link in links:
                pair = _trimmed(np.array([known[name] for name in link.inputs]))
                if link.pair is not None:
                    total += np.asarray(link.pair.log_density(pair)).clip(*_LOG_DENSITIES)
                for side, name in enumerate(link.outputs):
                    if name in self._needed:
                        known[name] = link.h(pair, side)
        return total

    def rosenblatt(self, u: Array) -> Array:
        known = {(j, frozenset[int]()): u[j] for j in self._links}
        w = u.copy()
        for j, links in self._links.items():
            for link in links:
                pair = _trimmed(np.array([known[name] for name in link.inputs]))
                w[j] = known[link.outputs[link.side]] = link.h(pair, link.side)
                self._pass_on_earlier(link, pair, known)
        return _trimmed(w)

    def inverse_rosenblatt(self, w: Array) -> Array:
        known: dict[Conditional, Array] = {}
        u = np.empty_like(w)
        for j, links in self._links.items():
            level = _trimmed(w[j])
            for link in reversed(links):
                known[link.outputs[link.side]] = level
                earlier = known[link.inputs[1 - link.side]]
                pair = _trimmed(np.array([earlier, level] if link.side else [level, earlier]))
                if link.pair is not None:
                    level = _trimmed(np.asarray(link.pair.h_inverse(pair, 1 - link.side)))
                    pair[link.side] = level
                self._pass_on_earlier(link, pair, known)
            u[j] = known[j, frozenset()] = level
        return u

    def _pass_on_earlier(self, link: _Link, pair: Array, known: dict[Conditional, Array]) -> None:
        """Store the cdf of the earlier coordinate given the later, if a later tree needs it."""
        if (name := link.outputs[1 - link.side]) in self._needed:
            known[name] = link.h(pair, 1 - link.side)
