"""The MMD criterion L = ⟨W, KW⟩ - 2⟨S, KW⟩, which is MMD² less a term that no copula changes.

W holds the copula's spline moments, S the sample's, and K is the kernel. For a family that τ
indexes, a table gives L as a series in τ, for whole batches. A `Discrepancy` works from the cdf
alone, for one pair of columns, and so serves ties and all other families.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import ndtri

from copula_mmd.data.contingency import Bins, Contingency
from copula_mmd.data.samples import Samples
from copula_mmd.families import Family
from copula_mmd.kernels import Kernel
from copula_mmd.methods.box import Quadratic, start_points
from copula_mmd.methods.losses import (
    BinnedLoss,
    Loss,
    cached_by_cuts,
    inward_steps,
    masses_along,
    masses_at,
)
from copula_mmd.methods.model import Model
from copula_mmd.methods.pairs import over_pairs
from copula_mmd.methods.profile import profile_of, slices_of
from copula_mmd.methods.sandwich import Scores, influence_on_mean
from copula_mmd.mmd.moments import lattice_moments, smooth, smoother_at
from copula_mmd.mmd.splines import POINTS_AT_ONCE, SplineGrid, folding, grid_for
from copula_mmd.mmd.tables import table_for, tau_series
from copula_mmd.numerics import Array, blocks, rowwise_product

_STEP = 1e-5
_SCANNED = 7
"""Start points along each coordinate. They are worked out once for a family, so many are cheap."""
_VALUES_AT_ONCE = 2**16


def criteria(samples: Samples, model: Model, kernel: Kernel) -> Array:
    """Return L as series (R, taus, slices, terms) in τ, for a model that τ indexes.

    Columns that share one τ have the mean of their pairs' criteria.
    """
    slices = slices_of(model.family)

    def of_part(part: Samples) -> Array:
        if not part.is_pairwise:
            return np.stack([table_for(held, kernel).criterion(part) for held in slices], axis=1)
        if part.replicates > 1:
            return np.concatenate([of_part(sample) for sample in part.each()])
        if part.d > 2 or part.has_gaps:
            of_pairs = over_pairs(part, lambda pairs, _: of_part(pairs))
            return np.asarray(np.average(of_pairs, axis=1, weights=part.pair_weights))
        losses = _losses_of_bins(part.contingency, model.family, kernel)
        at_nodes = losses @ part.contingency.shares.ravel()
        return rowwise_product(at_nodes[None], tau_series(model.family, kernel).from_values)

    key = model.family, kernel
    return samples.remembered("criteria", key, lambda: model.over_parts(of_part, samples))


def criterion_at(samples: Samples, model: Model, kernel: Kernel, x: Array) -> Array:
    """Return L (R,) at the coordinates (R, M). For many columns, L is a mean over the pairs."""

    def of_pairs(pairs: Samples, positions: list[int]) -> Array:
        each = zip(pairs.each(), model.of_pairs(x, positions), strict=True)
        losses = ((discrepancy(pair, model.family, kernel), at) for pair, at in each)
        return np.concatenate([loss.values(at[None]) for loss, at in losses])

    if not model.is_indexed_by_tau:
        return np.asarray((over_pairs(samples, of_pairs) * samples.pair_weights).mean(axis=1))
    by_part = model.of_pairs(x, range(model.own_count)).reshape(model.own_count, len(x), -1)
    terms = _terms(model.family, kernel, by_part.swapaxes(0, 1))
    values = (terms * criteria(samples, model, kernel)).sum(axis=(2, 3))
    return np.asarray((values * model.part_weights(samples)).mean(axis=1))


def _terms(family: Family, kernel: Kernel, x: Array, orders: Sequence[int] = (0, 0)) -> Array:
    """Return the factors (..., slices, terms) that evaluate series at coordinates (..., K).

    `orders` says how often to differentiate in each coordinate.
    """
    terms = tau_series(family, kernel).basis(x[..., 0], orders[0])[..., None, :]
    if profile := profile_of(family):
        return np.asarray(terms * profile.interpolation(x[..., 1], orders[1])[..., None])
    return terms


def table_scores(
    family: Family, kernel: Kernel, orders: Sequence[Sequence[int]], x: Array
) -> Scores:
    """Return some derivatives of the loss ℓ at the coordinates (R, K), as functions of points."""
    tables = [table_for(held, kernel) for held in slices_of(family)]
    terms = np.array([_terms(family, kernel, x, order) for order in orders])
    fold = tables[0].folding
    packed = np.asarray(sum(table.surfaces(terms[:, :, k]) for k, table in enumerate(tables)))
    return _on_surfaces(fold.grid, lambda part: packed[:, part].take(fold.unpacked, axis=-1))


def _on_surfaces(grid: SplineGrid, surfaces: Callable[[slice], Array]) -> Scores:
    """Return K spline surfaces as functions of points.

    `surfaces` returns the coefficients (K, r, size, size) for a slice of the replicates.
    """

    def values(u: Array) -> Array:
        x, (_, replicates, n) = ndtri(u) if grid.scale == "normal" else u, u.shape
        at_once = min(POINTS_AT_ONCE // (2 * n), _VALUES_AT_ONCE // grid.size**2)
        parts = [grid.evaluate(surfaces(r), x[:, r]) for r in blocks(replicates, at_once)]
        return np.concatenate(parts, axis=1)

    return values


def squared_norm(samples: Samples, kernel: Kernel) -> Array:
    """Return ⟨S, KS⟩ = (1/n²) ΣΣ k(Uᵢ, Uⱼ), (R,), in time linear in n. MMD² is this plus L."""
    grid = grid_for(kernel)

    def of_pairs(pairs: Samples) -> Array:
        if pairs.is_coarse and pairs.replicates > 1:
            return np.concatenate([of_pairs(pair) for pair in pairs.each()])
        parts = blocks(pairs.replicates, _VALUES_AT_ONCE // grid.size**2)
        if len(parts) > 1:
            return np.concatenate([of_pairs(pairs.take(part)) for part in parts])
        if pairs.is_coarse:
            moments = pairs.contingency.shares[None]
            smoothed = _smoother(pairs.contingency, kernel)(moments)
        else:
            moments = _sample_moments(pairs, grid)
            smoothed = smooth(moments, kernel, grid)
        return np.asarray((moments * smoothed).sum(axis=(1, 2)))

    if samples.has_gaps and samples.replicates > 1:
        return np.concatenate([squared_norm(sample, kernel) for sample in samples.each()])
    norms = over_pairs(samples, lambda pairs, _: of_pairs(pairs))
    return np.asarray((norms * samples.pair_weights).mean(axis=1))


def _sample_moments(pairs: Samples, grid: SplineGrid) -> Array:
    """Return S (R, size, size) of untied pairs, which every family that is tried can share."""

    def compute() -> Array:
        sums = folding(grid, 0).deposit(pairs)
        return np.reshape(sums / pairs.n, (-1, grid.size, grid.size))

    return pairs.remembered("moments", grid, compute)


class Discrepancy(Loss):
    """L for one pair of columns, from a family's cdf."""

    def __init__(self, sample: Samples, family: Family, kernel: Kernel) -> None:
        super().__init__(sample, family)
        self.kernel, self.grid = kernel, grid_for(kernel)

    @abstractmethod
    def observed(self) -> Array:
        """Return S (a, b)."""

    @abstractmethod
    def expected(self, x: Array) -> Array:
        """Return W (m, a, b) at coordinates (m, K)."""

    @abstractmethod
    def smoothed(self, moments: Array) -> Array:
        """Return KW for any W (m, a, b)."""

    def of_masses(self, masses: Array) -> Array:
        """Return L (m,) at any W (m, a, b)."""
        excess = masses - 2 * self.observed()
        # `sum` rounds less than `einsum`, which shows in the slight curvature along Student's df.
        return np.asarray((excess * self.smoothed(masses)).sum(axis=(1, 2)))

    def values(self, x: Array) -> Array:
        return self.of_masses(self.expected(x))

    def quadratic(self, x: Array) -> Quadratic:
        """Take Gauss-Newton's curvature 2⟨∂W, K ∂W⟩, since L is a sum of squares and a constant."""
        steps = inward_steps(x, self.box)
        moments = self.expected(np.vstack([x, x + np.diag(steps)]))
        moments[1:] = (moments[1:] - moments[0]) / steps[:, None, None]
        smoothed = self.smoothed(moments).reshape(len(moments), -1)
        products = moments.reshape(len(moments), -1) @ smoothed.T
        with_sample = smoothed @ self.observed().ravel()
        gradient = 2 * (products[0, 1:] - with_sample[1:])
        return Quadratic(products[0, 0] - 2 * with_sample[0], gradient, 2 * products[1:, 1:])


def discrepancy(pair: Samples, family: Family, kernel: Kernel) -> Discrepancy:
    return (_Binned if pair.is_coarse else _Untied)(pair, family, kernel)


class _Untied(Discrepancy):
    def observed(self) -> Array:
        return np.asarray(_sample_moments(self.sample, self.grid)[0])

    def expected(self, x: Array) -> Array:
        return _moments_at(self.family, self.grid, x)

    def smoothed(self, moments: Array) -> Array:
        return smooth(moments, self.kernel, self.grid)

    def scan(self) -> tuple[Array, Array]:
        lattice, own, embeddings = _scanned(self.family, self.kernel)
        values = own - 2 * (embeddings @ self.observed().ravel())
        return lattice, values.reshape(lattice.shape[:-1])

    def influence(self, x: Array) -> Array:
        surface = -2 * self.smoothed(self.expected(x[None]))[None]
        loss = _on_surfaces(self.grid, lambda _: surface)
        return np.asarray(influence_on_mean(self.sample, loss)[0, 0])


def _moments_at(family: Family, grid: SplineGrid, x: Array) -> Array:
    moments = np.empty((len(x), grid.size, grid.size))
    for part in blocks(len(x), _VALUES_AT_ONCE // (3 * grid.bins) ** 2):
        moments[part] = lattice_moments(family, grid, family.at(x[part].T))
    return moments


@lru_cache(maxsize=8)
def _scanned(family: Family, kernel: Kernel) -> tuple[Array, Array, Array]:
    """Return the start points, with ⟨W, KW⟩ and KW at each."""
    grid, lattice = grid_for(kernel), start_points(family.search, _SCANNED)
    moments = _moments_at(family, grid, lattice.reshape(-1, lattice.shape[-1]))
    embeddings = smooth(moments, kernel, grid)
    own = np.einsum("mij,mij->m", moments, embeddings)
    return lattice, own, embeddings.reshape(len(own), -1)


class _Binned(Discrepancy, BinnedLoss):
    """S and W are the masses on the bins of a tied pair, each at its bin's centre."""

    def observed(self) -> Array:
        return self.table.shares

    def expected(self, x: Array) -> Array:
        return masses_at(self.table, self.family, x)

    @cached_property
    def _smoother(self) -> Callable[[Array], Array]:
        return _smoother(self.table, self.kernel)

    def smoothed(self, moments: Array) -> Array:
        return self._smoother(moments)

    def gradients(self, masses: Array) -> tuple[Array, Array]:
        """Return the gradients of the whole MMD², which has the same minimum as L."""
        axes, excess = (self.table.x, self.table.y), masses - self.table.shares
        x_basis, y_basis = (_basis(bins.centres, self.kernel) for bins in axes)
        (witness,) = smooth((x_basis.T @ excess @ y_basis)[None], self.kernel, self.grid)
        in_masses = 2 * x_basis @ witness @ y_basis.T
        # A row also moves the centres of its own bins and of those above.
        x_slopes, y_slopes = (_basis_slopes(bins, self.kernel) for bins in axes)
        in_x = 2 * (excess * (x_slopes @ witness @ y_basis.T)).sum(axis=1)
        in_y = 2 * (excess * (x_basis @ witness @ y_slopes.T)).sum(axis=0)
        by_x, by_y = (slope[::-1].cumsum()[::-1] - slope / 2 for slope in (in_x, in_y))
        return by_x[:, None] + by_y - in_masses, in_masses


@cached_by_cuts
def _losses_of_bins(table: Contingency, family: Family, kernel: Kernel) -> Array:
    """Return the loss (slices, nodes, bins) of a row in each bin, at the nodes of the series."""
    series, smoothed, losses = tau_series(family, kernel), _smoother(table, kernel), []
    for held in slices_of(family):
        masses = masses_along(table, held, series)
        embeddings = smoothed(masses).reshape(len(masses), -1)
        own = np.vecdot(masses.reshape(embeddings.shape), embeddings)
        losses.append(own[:, None] - 2 * embeddings)
    return np.array(losses)


def _smoother(table: Contingency, kernel: Kernel) -> Callable[[Array], Array]:
    x_basis, y_basis = _basis(table.x.centres, kernel), _basis(table.y.centres, kernel)
    return smoother_at(x_basis, y_basis, kernel, grid_for(kernel))


def _basis(u: Array, kernel: Kernel) -> Array:
    return grid_for(kernel).basis(kernel.transform(u))


def _basis_slopes(bins: Bins, kernel: Kernel) -> Array:
    step = _STEP * bins.widths
    change = _basis(bins.centres + step, kernel) - _basis(bins.centres, kernel)
    return np.asarray(change / step[:, None])
