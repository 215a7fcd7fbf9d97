"""Tables of the loss ℓ_τ(u) = A(τ) - 2 m_τ(u), whose mean over a sample is the MMD criterion.

A table does not depend on the data. It holds ℓ as a spline in u and a Chebyshev series in τ, so
the criteria of a whole batch of samples are one matrix product.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached

from copula_mmd.data.samples import Samples
from copula_mmd.families import Family, TauFamily
from copula_mmd.families.family import TAU_LIMIT
from copula_mmd.kernels import Kernel
from copula_mmd.mmd.moments import copula_moments, smooth
from copula_mmd.mmd.series import Series
from copula_mmd.mmd.splines import Folding, SplineGrid, folding, grid_for
from copula_mmd.numerics import Array, blocks, rowwise_product

CACHE_BYTES = 512 * 2**20

# Both factors of the product are rounded to this many bits. Moments sum to one, so every partial
# sum is then exact, and the result cannot depend on the batch, the BLAS or its threads.
_BITS = 26
_MOMENTS_AT_ONCE = 36 * 10**6
_MANY_REPLICATES = 64
_NARROW = {"uniform": 0.04, "normal": 0.11}
"""On each scale, the γ below which the series in τ needs more terms."""


@cache
def _series(two_sided: bool, fineness: int) -> Series:
    low, terms = (-TAU_LIMIT, 24) if two_sided else (0.0, 16)
    return Series(low, TAU_LIMIT, terms * fineness)


def tau_series(family: Family, kernel: Kernel | None = None) -> Series:
    """Return the series in τ of a family's table. A narrow kernel makes A(τ) steep near 1."""
    narrow = kernel is not None and kernel.gamma < _NARROW[kernel.scale]
    return _series(family.two_sided, 3 if narrow else 2)


def _whole_moments(samples: Samples, fold: Folding) -> tuple[Array, Array | slice]:
    """Return the rounded moments on the splines that any sample touches, and those splines."""
    moments = fold.deposit(samples)
    touched: Array | slice = slice(None)
    if samples.replicates >= _MANY_REPLICATES:
        touched = np.flatnonzero(moments.any(axis=0))
        moments = moments.take(touched, axis=1)
    moments *= 2.0**_BITS / (samples.n * len(samples.pairs))
    return np.rint(moments, out=moments), touched


@dataclass(frozen=True)
class LossTable:
    folding: Folding
    series: Series
    loss: Array
    """Packed splines × Chebyshev terms."""

    def criterion(self, samples: Samples) -> Array:
        """Return the series (R, terms) of L(τ), the mean of ℓ_τ over the rows and the pairs."""
        most = _MOMENTS_AT_ONCE // len(self.loss)
        if samples.replicates > most:
            parts = blocks(samples.replicates, most)
            return np.concatenate([self.criterion(samples.take(part)) for part in parts])
        # A sweep over kernels and γ goes back and forth between grids, so each size has a slot.
        slot, fold = f"moments on {self.folding.grid.bins} bins", self.folding
        moments, touched = samples.remembered(slot, fold, lambda: _whole_moments(samples, fold))
        return np.asarray(moments @ self.loss[touched] * 2.0**-_BITS)

    def surfaces(self, terms: Array) -> Array:
        """Return ℓ or a derivative as packed splines in u, from `series.basis(tau, order)`."""
        return rowwise_product(terms, self.loss.T)


@lru_cache(maxsize=4)
def _node_moments(family: TauFamily, grid: SplineGrid, series: Series) -> Array:
    return copula_moments(family, grid, series.nodes[series.nodes > 0])


def build_table(family: TauFamily, kernel: Kernel, grid: SplineGrid, series: Series) -> LossTable:
    moments = _node_moments(family, grid, series)
    embeddings = smooth(moments, kernel, grid)
    own = np.einsum("kij,kij->k", moments, embeddings)[:, None]
    fold = folding(grid, 2 if family.two_sided else 1)
    i, j = fold.packed
    at_nodes = own - 2 * embeddings[:, i, j]
    if family.two_sided:
        mirrored = own - 2 * embeddings[:, i, grid.size - 1 - j]
        at_nodes = np.concatenate([at_nodes, mirrored[::-1]])
    terms = at_nodes.T @ series.from_values
    unit = 2.0 ** (np.frexp(np.abs(terms).max(axis=0))[1] - _BITS)
    return LossTable(fold, series, np.rint(terms / unit) * unit)


@cached(LRUCache(CACHE_BYTES, getsizeof=lambda table: table.loss.nbytes), lock=Lock())
def table_for(family: Family, kernel: Kernel) -> LossTable:
    """Return a family's table, which is built on first use."""
    assert isinstance(family, TauFamily)
    grid = grid_for(kernel, singular=not family.has_density)
    return build_table(family, kernel, grid, tau_series(family, kernel))
