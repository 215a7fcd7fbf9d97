"""The MMD criterion of a family that τ indexes, as a series in τ, for whole batches."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import combinations
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached

from copula_mmd.data.contingency import Bins
from copula_mmd.data.samples import Samples
from copula_mmd.families import Family, TauFamily
from copula_mmd.kernels import Kernel
from copula_mmd.methods.box import Quadratic, start_points
from copula_mmd.methods.losses import BinnedLoss, Loss, inward_steps, masses_along, masses_at
from copula_mmd.methods.profile import profile_of
from copula_mmd.methods.sandwich import influence_on_mean
from copula_mmd.mmd.moments import lattice_moments, smooth
from copula_mmd.mmd.series import Series
from copula_mmd.mmd.splines import SplineGrid, grid_for
from copula_mmd.mmd.tables import table_for, tau_series
from copula_mmd.numerics import Array, blocks


def criterion(samples: Samples, family: Family, kernel: Kernel) -> Array:
    """L as series (R, terms): evaluate it with `tau_series(family, kernel)`."""
    assert isinstance(family, TauFamily)

    def compute() -> Array:
        if not samples.is_pairwise:
            return table_for(family, kernel).criterion(samples)
        return np.array([_by_pairs(sample, family, kernel) for sample in samples.each()])

    return samples.remembered("criterion", (family, kernel), compute)


def _by_pairs(sample: Samples, family: TauFamily, kernel: Kernel) -> Array:
    series = tau_series(family, kernel)
    by_pair = [
        BinnedDiscrepancy(pair, family, kernel).along(series) @ series.from_values
        if pair.is_coarse
        else table_for(family, kernel).criterion(pair)[0]
        for pair in sample.each_pair()
    ]
    return np.asarray(np.average(by_pair, axis=0, weights=sample.pair_weights))


def criterion_at(samples: Samples, family: Family, kernel: Kernel, x: Array) -> Array:
    """The series (R, terms) at the second of the coordinates (R, K), if there is one."""
    profile = profile_of(family)
    if profile is None:
        return criterion(samples, family, kernel)
    on_slices = np.array([criterion(samples, held, kernel) for held in profile.slices])
    return np.asarray((profile.interpolation(x[:, 1]).T[..., None] * on_slices).sum(axis=0))


def loss_surfaces(
    family: Family, kernel: Kernel, x: Array, orders: Sequence[int] = (0, 0)
) -> Callable[[Array], Array]:
    """Untied points (d, R, n) to the sum over their pairs of the loss ℓ at the coordinates (R, K).

    `orders` says how often to differentiate in each coordinate.
    """
    profile = profile_of(family)
    tables = [table_for(held, kernel) for held in (profile.slices if profile else [family])]
    terms = tables[0].series.basis(x[:, 0], orders[0])
    on_slices = np.array([table.surfaces(terms) for table in tables])
    factors = profile.interpolation(x[:, 1], orders[1]).T[..., None] if profile else 1
    surfaces = (factors * on_slices).sum(axis=0)

    def evaluate(u: Array) -> Array:
        points, pairs = kernel.transform(u), combinations(range(len(u)), 2)
        return np.asarray(
            sum(tables[0].folding.evaluate(surfaces, points[[i, j]]) for i, j in pairs)
        )

    return evaluate


_STEP = 1e-5
_SCANNED = 7
"""Start points along each coordinate. They are worked out once for a family, so many are cheap."""
_NODES_AT_ONCE = 2**16


class Discrepancy(Loss):
    def __init__(self, sample: Samples, family: Family, kernel: Kernel) -> None:
        super().__init__(sample, family)
        self.kernel, self.grid = kernel, grid_for(kernel)

    @property
    def observed(self) -> Array:
        """S."""
        return sample_moments(self.sample, self.kernel)

    @abstractmethod
    def expected(self, x: Array) -> Array:
        """W (m, size, size) at coordinates (m, K)."""

    def of_moments(self, moments: Array) -> Array:
        embeddings = smooth(moments, self.kernel, self.grid)
        return np.asarray(np.einsum("mij,mij->m", moments - 2 * self.observed, embeddings))

    def values(self, x: Array) -> Array:
        return self.of_moments(self.expected(x))

    def quadratic(self, x: Array) -> Quadratic:
        steps = inward_steps(x, self.box)
        moments = self.expected(np.vstack([x, x + np.diag(steps)]))
        moments[1:] = (moments[1:] - moments[0]) / steps[:, None, None]
        smoothed = smooth(moments, self.kernel, self.grid).reshape(len(moments), -1)
        products = moments.reshape(len(moments), -1) @ smoothed.T
        with_sample = smoothed @ self.observed.ravel()
        gradient = 2 * (products[0, 1:] - with_sample[1:])
        return Quadratic(products[0, 0] - 2 * with_sample[0], gradient, 2 * products[1:, 1:])


class UntiedDiscrepancy(Discrepancy):
    def expected(self, x: Array) -> Array:
        return _moments_at(self.family, self.grid, x)

    def scan(self) -> tuple[Array, Array]:
        lattice, own, embeddings = _scanned(self.family, self.kernel)
        values = own - 2 * embeddings @ self.observed.ravel()
        return lattice, values.reshape(lattice.shape[:-1])

    def influence(self, x: Array) -> Array:
        (embedding,) = smooth(self.expected(x[None]), self.kernel, self.grid)

        def loss(u: Array) -> Array:
            return -2 * self.grid.evaluate(embedding, self.kernel.transform(u[:, 0]))[None]

        return np.asarray(influence_on_mean(self.sample, loss)[0])


class BinnedDiscrepancy(Discrepancy, BinnedLoss):
    """The sample and the copula both have their mass at the centres of the sample's bins."""

    @cached_property
    def _bases(self) -> tuple[Array, Array]:
        return _basis(self.table.x, self.kernel), _basis(self.table.y, self.kernel)

    def _moments(self, masses: Array) -> Array:
        return np.asarray(self._bases[0].T @ masses @ self._bases[1])

    def expected(self, x: Array) -> Array:
        return self._moments(masses_at(self.table, self.family, x))

    def of_masses(self, masses: Array) -> Array:
        return self.of_moments(self._moments(masses))

    def along(self, series: Series) -> Array:
        """The loss at the nodes of a series in τ. The resamples of a test share all but S."""
        return np.asarray(np.tensordot(self._bin_losses(series), self.table.shares))

    @cached(
        LRUCache(16), key=lambda self, _: (self.family, self.kernel, self.table.cuts), lock=Lock()
    )
    def _bin_losses(self, series: Series) -> Array:
        assert isinstance(self.family, TauFamily)
        moments = self._moments(masses_along(self.table, self.family, series))
        embeddings = smooth(moments, self.kernel, self.grid)
        own = np.einsum("mij,mij->m", moments, embeddings)
        return np.asarray(own[:, None, None] - 2 * self._at_centres(embeddings))

    def _at_centres(self, surfaces: Array) -> Array:
        return np.asarray(self._bases[0] @ surfaces @ self._bases[1].T)

    def gradients(self, masses: Array) -> tuple[Array, Array]:
        """Those of the whole MMD², which differs from L by a term that no copula changes."""
        excess = masses - self.table.shares
        (witness,) = smooth(self._moments(excess[None]), self.kernel, self.grid)
        in_masses = 2 * self._at_centres(witness)
        # A row also moves the centres of its own bins and of those above.
        x_slopes, y_slopes = (_basis_slopes(x, self.kernel) for x in (self.table.x, self.table.y))
        in_x = 2 * (excess * (x_slopes @ witness @ self._bases[1].T)).sum(axis=1)
        in_y = 2 * (excess * (self._bases[0] @ witness @ y_slopes.T)).sum(axis=0)
        by_x, by_y = (slope[::-1].cumsum()[::-1] - slope / 2 for slope in (in_x, in_y))
        return by_x[:, None] + by_y - in_masses, in_masses


def discrepancy(pair: Samples, family: Family, kernel: Kernel) -> Discrepancy:
    return (BinnedDiscrepancy if pair.is_coarse else UntiedDiscrepancy)(pair, family, kernel)


def sample_moments(pair: Samples, kernel: Kernel) -> Array:
    """S (size, size) of a batch of one, which every family that is tried can share."""

    def compute() -> Array:
        if not pair.is_coarse:
            return grid.deposit(pair.on_scale(kernel.scale)[:, 0], pair.shares[0])
        table = pair.contingency
        return np.asarray(_basis(table.x, kernel).T @ table.shares @ _basis(table.y, kernel))

    grid = grid_for(kernel)
    return pair.remembered("moments", grid, compute)


def _basis(bins: Bins, kernel: Kernel) -> Array:
    return grid_for(kernel).basis(kernel.transform(bins.centres))


def _basis_slopes(bins: Bins, kernel: Kernel) -> Array:
    step = _STEP * bins.widths
    moved = grid_for(kernel).basis(kernel.transform(bins.centres + step))
    return np.asarray((moved - _basis(bins, kernel)) / step[:, None])


def _moments_at(family: Family, grid: SplineGrid, x: Array) -> Array:
    moments = np.empty((len(x), grid.size, grid.size))
    for part in blocks(len(x), _NODES_AT_ONCE // (3 * grid.bins) ** 2):
        moments[part] = lattice_moments(family, grid, family.at(x[part].T))
    return moments


@lru_cache(maxsize=8)
def _scanned(family: Family, kernel: Kernel) -> tuple[Array, Array, Array]:
    """Start points, with ⟨W, KW⟩ and KW at each."""
    grid, lattice = grid_for(kernel), start_points(family.search, _SCANNED)
    moments = _moments_at(family, grid, lattice.reshape(-1, lattice.shape[-1]))
    embeddings = smooth(moments, kernel, grid)
    own = np.einsum("mij,mij->m", moments, embeddings)
    return lattice, own, embeddings.reshape(len(own), -1)
