"""The kernel in the spline basis, and its action on moments.

The kernel is replaced by its least-squares projection Σ c[i-k, j-l] Bᵢ(x) Bⱼ(y) Bₖ(x') Bₗ(y').
That is a positive definite kernel too, so the fast criterion is itself an exact MMD.
"""

from functools import cache, lru_cache

import numpy as np

from copula_mmd.kernels import Kernel
from copula_mmd.mmd.grid import Grid
from copula_mmd.numerics import Array, gauss_legendre

# The inverse Gram matrix of the splines decays by 0.535 a cell: to 1e-13 over this margin.
_MARGIN = 48


def _autocorrelation(t: Array) -> Array:
    """∫ B(x) B(x + t) dx, which is the centred B-spline of degree 7."""
    signed_binomials = (1, -8, 28, -56)
    terms = (c * np.maximum(4 - k - np.abs(t), 0) ** 7 for k, c in enumerate(signed_binomials))
    return np.asarray(sum(terms) / 5040)


@cache
def _projector(size: int) -> tuple[Array, Array]:
    """Offsets t ≥ 0, in cells, and the matrix P with c = P κ(t, t) P' for lags 0..size-1."""
    lags = np.arange(size + _MARGIN)
    # Cells shrink towards 0, where a kernel has its cusp or, if narrow, all its mass.
    edges = np.concatenate([[0, 1 / 16, 1 / 4, 1 / 2], lags[1:]])
    nodes, weights = gauss_legendre(4)
    widths = np.diff(edges)[:, None]
    t = (edges[:-1, None] + widths * nodes).ravel()
    t_weights = (widths * weights).ravel()

    def even(x: Array) -> Array:
        return _autocorrelation(lags[:, None] - x) + _autocorrelation(lags[:, None] + x)

    inverse_gram = np.linalg.inv(even(lags) * np.where(lags == 0, 0.5, 1))
    return t, (inverse_gram @ inverse_gram)[:size] @ (even(t) * t_weights)


@lru_cache(maxsize=4)
def kernel_coefficients(kernel: Kernel, grid: Grid) -> Array:
    """c at the lags (0..size-1)²; it is even in each."""
    t, projector = _projector(grid.size)
    if kernel.is_product:
        along = projector @ kernel.of_difference(t[None] * grid.step)
        return np.outer(along, along)
    offsets = np.stack(np.meshgrid(t, t, indexing="ij", copy=False)) * grid.step
    return np.asarray(projector @ kernel.of_difference(offsets) @ projector.T)


def smooth(moments: Array, kernel: Kernel, grid: Grid) -> Array:
    """The spline coefficients c * w of the mean embeddings of moments (k, size, size)."""
    coefficients = kernel_coefficients(kernel, grid)
    if kernel.is_product:
        index = np.arange(grid.size)
        toeplitz = coefficients[0][np.abs(index[:, None] - index)]
        return np.asarray(toeplitz @ moments @ (toeplitz / coefficients[0, 0]))
    from scipy import fft  # The default kernel does without it, and starts sooner.

    period = fft.next_fast_len(2 * grid.size - 1, real=True)
    lag = np.minimum(np.minimum(np.arange(period), period - np.arange(period)), grid.size - 1)
    spectrum = fft.rfft2(coefficients[np.ix_(lag, lag)]).real
    smoothed = np.empty_like(moments)
    for k, w in enumerate(moments):
        # One axis at a time, so that the rows that are only padding are never transformed.
        product = fft.fft(fft.rfft(w, period), period, axis=0) * spectrum
        smoothed[k] = fft.irfft(fft.ifft(product, axis=0)[: grid.size], period)[:, : grid.size]
    return smoothed
