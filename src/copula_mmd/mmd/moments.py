"""The spline moments of a copula, and the kernel's action on moments.

Moments come from the cdf alone, so that singular families work too. By Hoeffding's identity, with
F the joint cdf and G the marginal one on the grid's scale,

    E[Bᵢ(X) Bⱼ(Y)] = E Bᵢ(X) · E Bⱼ(Y) + ∫∫ Bᵢ'(x) Bⱼ'(y) (F(x, y) - G(x) G(y)) dx dy.

The kernel is replaced by its least-squares projection Σ c[i-k, j-l] Bᵢ(x) Bⱼ(y) Bₖ(x') Bₗ(y').
That is a positive definite kernel too, so the fast criterion is itself an exact MMD.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache

import numpy as np

from copula_mmd.families import Family, TauFamily
from copula_mmd.kernels import Kernel
from copula_mmd.mmd.splines import SplineGrid, spline_slopes, splines
from copula_mmd.numerics import Array, Real, blocks, gauss_legendre

BinRule = tuple[Array, Array, Array]
"""The two coordinates of points in a unit square, and their weights."""

_POINTS_AT_ONCE = 8192

# The inverse Gram matrix of the splines decays by 0.535 a bin: to 1e-13 over this margin.
_MARGIN = 48


def _square_rule(first: int, second: int) -> BinRule:
    (s, s_weights), (t, t_weights) = gauss_legendre(first), gauss_legendre(second)
    return s.repeat(second), np.tile(t, first), np.outer(s_weights, t_weights).ravel()


def _diagonal_rule() -> BinRule:
    """Return a rule on the triangle s ≥ t that crowds towards s = t, where F bends most."""
    root, along, weights = _square_rule(8, 4)
    gap = root**2
    return gap + along * (1 - gap), along * (1 - gap), weights * 2 * root * (1 - gap)


def _bins_and_rules(grid: SplineGrid, turn: bool) -> Iterator[tuple[Array, Array, BinRule]]:
    """Yield the bins (i, j) of the half x ≥ y, with finer quadrature nearer the diagonal.

    If the copula is the same after a half `turn`, the bins stop at the other diagonal.
    """
    i, j = np.tril_indices(grid.bins)
    wanted = i + j < grid.bins if turn else True
    order = 3 if grid.bins <= 64 else 2
    rules = _diagonal_rule(), _square_rule(5, 5), _square_rule(order, order)
    for distance, rule in enumerate(rules):
        bins = np.flatnonzero(wanted & (np.minimum(i - j, 2) == distance))
        for part in blocks(len(bins), _POINTS_AT_ONCE // len(rule[0])):
            yield i[bins[part]], j[bins[part]], rule


def _margin(grid: SplineGrid) -> Array:
    """Return E Bᵢ(X) = Bᵢ(end) - ∫ Bᵢ' G."""
    t, weights = gauss_legendre(5)
    by_bin = (spline_slopes(t) * weights) @ grid.uniform_at(t[:, None] + np.arange(grid.bins))
    margin = np.zeros(grid.size)
    margin[-4:] = splines(np.ones(1))[:, 0]
    for a in range(4):
        margin[a : a + grid.bins] -= by_bin[a]
    return margin


def copula_moments(family: TauFamily, grid: SplineGrid, taus: Array) -> Array:
    """Return the moments (len(taus), size, size) at decreasing `taus` ≥ 0."""
    half = np.zeros((grid.size, grid.size, len(taus)))
    for i, j, (s, t, weights) in _bins_and_rules(grid, family.two_sided):
        u = grid.uniform_at(np.stack([i[:, None] + s, j[:, None] + t]))
        excess = family.cdf_along(u, taus) - u[0] * u[1]
        if family.two_sided:
            excess[:, i + j == grid.bins - 1] /= 2  # The half turn maps these bins to themselves.
        slopes = spline_slopes(s)[:, None] * spline_slopes(t) * weights
        by_bin = np.tensordot(slopes, excess.T, axes=1)
        for a, b in np.ndindex(4, 4):
            half[i + a, j + b] += by_bin[a, b]
    if family.two_sided:
        half = half + half[::-1, ::-1]
    margin = _margin(grid)
    return np.ascontiguousarray(half.T + half.transpose(2, 0, 1) + np.outer(margin, margin))


@cache
def _lattice(grid: SplineGrid) -> tuple[Array, Array, Array]:
    """Return nodes along one axis, the splines' weighted slopes there, and E Bᵢ(X)."""
    t, weights = gauss_legendre(3)
    bins = np.arange(grid.bins)
    slopes = np.zeros((grid.bins, len(t), grid.size))
    for a, slope in enumerate(spline_slopes(t) * weights):
        slopes[bins, :, bins + a] = slope
    nodes = grid.uniform_at((bins[:, None] + t).ravel())
    return nodes, slopes.reshape(-1, grid.size), _margin(grid)


def lattice_moments(family: Family, grid: SplineGrid, parameters: Sequence[Real]) -> Array:
    """Return any family's moments (..., size, size) at parameters (...), without symmetries."""
    u, slopes, margin = _lattice(grid)
    excess = family.cdf_grid(u, u, *parameters) - np.outer(u, u)
    return np.asarray(slopes.T @ excess @ slopes + np.outer(margin, margin))


def _autocorrelation(t: Array) -> Array:
    """Return ∫ B(x) B(x + t) dx, which is the centred B-spline of degree 7."""
    signed_binomials = (1, -8, 28, -56)
    terms = (c * np.maximum(4 - k - np.abs(t), 0) ** 7 for k, c in enumerate(signed_binomials))
    return np.asarray(sum(terms) / 5040)


@cache
def _projector(size: int) -> tuple[Array, Array]:
    """Return offsets t ≥ 0, in bins, and the matrix P with c = P κ(t, t) P' at lags under size."""
    lags = np.arange(size + _MARGIN)
    # Bins shrink towards 0, where a kernel has its cusp or, if narrow, all its mass.
    edges = np.concatenate([[0, 1 / 16, 1 / 4, 1 / 2], lags[1:]])
    nodes, weights = gauss_legendre(4)
    widths = np.diff(edges)[:, None]
    t = (edges[:-1, None] + widths * nodes).ravel()
    t_weights = (widths * weights).ravel()

    def even(x: Array) -> Array:
        return _autocorrelation(lags[:, None] - x) + _autocorrelation(lags[:, None] + x)

    inverse_gram = np.linalg.inv(even(lags) * np.where(lags == 0, 0.5, 1))
    return t, (inverse_gram @ inverse_gram)[:size] @ (even(t) * t_weights)


@lru_cache(maxsize=16)
def _along_an_axis(kernel: Kernel, grid: SplineGrid) -> Array:
    """Return the matrix T (size, size) with c * W = T W T, for a kernel that is a product."""
    (t, projector), index = _projector(grid.size), np.arange(grid.size)
    by_lag = projector @ kernel.of_difference(t[None] * grid.step)
    return np.asarray(by_lag[np.abs(index[:, None] - index)])


@lru_cache(maxsize=4)
def _spectrum(kernel: Kernel, grid: SplineGrid) -> Array:
    """Return the Fourier transform of c, padded so that its convolutions do not wrap round."""
    from scipy import fft  # The default kernel does without it, and starts sooner.

    t, projector = _projector(grid.size)
    offsets = np.stack(np.meshgrid(t, t, indexing="ij", copy=False)) * grid.step
    by_lags = projector @ kernel.of_difference(offsets) @ projector.T
    period = fft.next_fast_len(2 * grid.size - 1, real=True)
    lag = np.minimum(np.minimum(np.arange(period), period - np.arange(period)), grid.size - 1)
    return np.ascontiguousarray(fft.rfft2(by_lags[np.ix_(lag, lag)]).real)


def smooth(moments: Array, kernel: Kernel, grid: SplineGrid) -> Array:
    """Return the spline coefficients c * W of the mean embeddings of moments (k, size, size)."""
    if kernel.is_product:
        along = _along_an_axis(kernel, grid)
        return np.asarray(along @ moments @ along)
    from scipy import fft

    spectrum, smoothed = _spectrum(kernel, grid), np.empty_like(moments)
    period = len(spectrum)
    for k, w in enumerate(moments):
        # One axis at a time, so that the rows that are only padding are never transformed.
        product = fft.fft(fft.rfft(w, period), period, axis=0) * spectrum
        smoothed[k] = fft.irfft(fft.ifft(product, axis=0)[: grid.size], period)[:, : grid.size]
    return smoothed


def smoother_at(x: Array, y: Array, kernel: Kernel, grid: SplineGrid) -> Callable[[Array], Array]:
    """Return the map from masses (k, a, b) on a lattice to their mean embeddings on the lattice.

    x (a, size) and y (b, size) hold the splines at the lattice's coordinates.
    """
    if not kernel.is_product:
        return lambda masses: x @ smooth(x.T @ masses @ y, kernel, grid) @ y.T
    along = _along_an_axis(kernel, grid)
    x_gram, y_gram = x @ along @ x.T, y @ along @ y.T
    return lambda masses: x_gram @ masses @ y_gram
