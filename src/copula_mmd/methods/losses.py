"""The loss of one sample at any coordinates of any family.

Tied data, and families that τ does not index, are fitted through this. Untied data under the other
families have quicker ways of their own, which take whole batches.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from copula_mmd.data.contingency import Contingency
from copula_mmd.data.samples import Samples
from copula_mmd.families import Family, TauFamily
from copula_mmd.methods.box import Quadratic, minimise_in_box, start_points
from copula_mmd.methods.brent import minimise, scan_points
from copula_mmd.methods.profile import is_elliptical
from copula_mmd.mmd.series import Series
from copula_mmd.mmd.tables import tau_series
from copula_mmd.numerics import Array

_STEP = 2e-4
_FORWARD_STEP = 1e-5
"""The steps of central and of forward differences, as shares of a coordinate's range."""
_SCANNED = 4
"""Start points along each coordinate."""


def inward_steps(x: Array, box: Array) -> Array:
    """Return the steps (K,) of forward differences at x, which point to the box's middle."""
    low, high = box
    return np.asarray(_FORWARD_STEP * (high - low) * np.where(x < (low + high) / 2, 1, -1))


class Stencil(NamedTuple):
    """Where to take central differences near a point, without leaving the family's box."""

    centre: Array
    steps: Array

    @classmethod
    def near(cls, x: Array, box: Array) -> "Stencil":
        low, high = box
        steps = _STEP * (high - low)
        return cls(np.clip(x, low + steps, high - steps), steps)

    def sides(self) -> tuple[Array, Array]:
        """Return the points (K, K) a step below the centre and a step above, one for each axis."""
        return self.centre - np.diag(self.steps), self.centre + np.diag(self.steps)


@dataclass
class Loss(ABC):
    """A function of a family's coordinates that a method minimises, for a batch of one."""

    sample: Samples
    family: Family

    @property
    def box(self) -> Array:
        return np.transpose(self.family.search)

    @abstractmethod
    def values(self, x: Array) -> Array:
        """Return the loss (m,) at coordinates (m, K)."""

    @abstractmethod
    def influence(self, x: Array) -> Array:
        """Return each row's influence (n,) on the loss at coordinates (K,), ranking included."""

    def scan(self) -> tuple[Array, Array]:
        """Return a lattice of coordinates (..., K) over the family's box, and the loss on it."""
        lattice = start_points(self.family.search, _SCANNED)
        values = self.values(lattice.reshape(-1, lattice.shape[-1]))
        return lattice, values.reshape(lattice.shape[:-1])

    def quadratic(self, x: Array) -> Quadratic:
        """Return the local model that a search follows. A cheap, rough curvature will do."""
        return self.derivatives(x)

    def derivatives(self, x: Array) -> Quadratic:
        """Return the value, gradient and Hessian, by central differences."""
        stencil = Stencil.near(x, self.box)
        centre, steps = stencil
        axes, pairs = np.diag(steps), list(combinations(range(len(x)), 2))
        diagonals = [centre + side * (axes[i] + axes[j]) for i, j in pairs for side in (-1, 1)]
        values = self.values(np.vstack([centre, *stencil.sides(), *diagonals]))
        (middle,), below, above, corners = np.split(values, [1, 1 + len(x), 1 + 2 * len(x)])
        here = middle if np.array_equal(x, centre) else self.values(x[None])[0]

        bends = above + below - 2 * middle
        hessian = np.diag(bends)
        for (i, j), ends in zip(pairs, corners.reshape(-1, 2), strict=True):
            hessian[i, j] = hessian[j, i] = (ends.sum() - 2 * middle - bends[i] - bends[j]) / 2
        hessian /= np.outer(steps, steps)
        return Quadratic(here, (above - below) / (2 * steps) + hessian @ (x - centre), hessian)

    def minimiser(self) -> Array:
        """Return the best coordinates (K,)."""
        return minimise_in_box(self.quadratic, self.family.search, *self.scan())

    def along_tau(self, _: Array, taus: Array) -> Array:
        """Return the loss as an `Objective`, for a family that τ indexes."""
        return self.values(taus.reshape(-1, 1)).reshape(taus.shape)

    def least_over_tau(self, limits: tuple[float, float]) -> tuple[float, float]:
        """Return the global minimiser and the minimum, for a family that τ indexes."""
        tau, least = minimise(self.along_tau, 1, scan_points(*limits))
        return tau[0], least[0]


@dataclass
class Sum(Loss):
    """The losses of all a sample's pairs of columns, which share their coordinates."""

    losses: Sequence[Loss]

    def values(self, x: Array) -> Array:
        terms = zip(self.sample.pair_weights, self.losses, strict=True)
        return np.asarray(sum(weight * loss.values(x) for weight, loss in terms))

    def influence(self, x: Array) -> Array:
        weights = self.sample.pair_weights
        terms = (weights[p] * loss.influence(x) for p, loss in enumerate(self.losses))
        return np.asarray(sum(self.sample.among_all(p, term) for p, term in enumerate(terms)))


class BinnedLoss(Loss):
    """A function of the data's shares P and the model's masses M on the same bins."""

    @cached_property
    def table(self) -> Contingency:
        return self.sample.contingency

    @abstractmethod
    def of_masses(self, masses: Array) -> Array:
        """Return the loss (m,) at masses (m, a, b)."""

    @abstractmethod
    def gradients(self, masses: Array) -> tuple[Array, Array]:
        """Return the gradients in P and in M, each (a, b)."""

    def values(self, x: Array) -> Array:
        return self.of_masses(masses_at(self.table, self.family, x))

    def scan(self) -> tuple[Array, Array]:
        lattice = start_points(self.family.search, _SCANNED)
        masses = _scanned_masses(self.table, self.family)
        return lattice, self.of_masses(masses).reshape(lattice.shape[:-1])

    def influence(self, x: Array) -> Array:
        table, parameters = self.table, self.family.at(x)
        u, v = np.meshgrid(table.x.cuts, table.y.cuts, indexing="ij")
        h1, h2 = (np.asarray(h(u, v, *parameters)) for h in (self.family.h1, self.family.h2))
        gradients = self.gradients(masses_at(table, self.family, x[None])[0])
        return np.asarray(self.sample.centred(table.influence(*gradients, h1, h2)[None])[0])

    def least_over_tau(self, limits: tuple[float, float]) -> tuple[float, float]:
        """Return the minimiser and the minimum of a series in τ, since this loss is smooth."""
        assert isinstance(self.family, TauFamily)
        series = tau_series(self.family)
        terms = self.of_masses(masses_along(self.table, self.family, series)) @ series.from_values
        tau = series.minimiser(terms, limits[0])
        return float(tau), float(series.evaluate(terms, tau))


def masses_at(table: Contingency, family: Family, x: Array) -> Array:
    """Return the family's masses (m, a, b) on the table's bins, at coordinates (m, K)."""
    u, v = table.x.cuts, table.y.cuts
    cdf = family.cdf_grid(u, v, *family.at(x.T))
    return table.masses(np.broadcast_to(cdf, (len(x), len(u), len(v))))


def cached_by_cuts(function: Callable[..., Array]) -> Callable[..., Array]:
    """Keep the last results of a function of a table's bins, in at most 16 entries and 32 MB.

    Rotations, the edges of a vine and the resamples of a test often have the same cuts.
    """
    cache: LRUCache[Hashable, Array] = LRUCache(16, lambda result: max(result.nbytes / 2**21, 1))
    return cached(cache, lambda table, *others: (table.cuts, *others), Lock())(function)


@cached_by_cuts
def masses_along(table: Contingency, family: TauFamily, series: Series) -> Array:
    """Return the family's masses (nodes, a, b) on the table's bins, at the nodes of a series."""
    if not is_elliptical(family):  # Only an integral over τ gains by going from node to node.
        return masses_at(table, family, series.nodes[:, None])
    corners = np.array(np.meshgrid(table.x.cuts, table.y.cuts, indexing="ij"))
    return table.masses(family.cdf_along(corners, series.nodes))


@cached_by_cuts
def _scanned_masses(table: Contingency, family: Family) -> Array:
    lattice = start_points(family.search, _SCANNED)
    return masses_at(table, family, lattice.reshape(-1, lattice.shape[-1]))
