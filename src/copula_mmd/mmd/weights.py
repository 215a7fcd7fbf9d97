"""The spline weights of a copula, from its cdf alone, so that singular families work too.

By Hoeffding's identity, with F the joint cdf and G the marginal one on the grid's scale,

    E[Bᵢ(X) Bⱼ(Y)] = E Bᵢ(X) · E Bⱼ(Y) + ∫∫ Bᵢ'(x) Bⱼ'(y) (F(x, y) - G(x) G(y)) dx dy.
"""

from collections.abc import Iterator

import numpy as np

from copula_mmd.families import Family
from copula_mmd.mmd.grid import Grid, spline_slopes, splines
from copula_mmd.numerics import Array, blocks, gauss_legendre

_POINTS_AT_ONCE = 8192


def _square_rule(first: int, second: int) -> tuple[Array, Array, Array]:
    (s, s_weights), (t, t_weights) = gauss_legendre(first), gauss_legendre(second)
    return s.repeat(second), np.tile(t, first), np.outer(s_weights, t_weights).ravel()


def _diagonal_rule() -> tuple[Array, Array, Array]:
    """A rule on the triangle s ≥ t that crowds towards s = t, where F bends as τ nears 1."""
    root, along, weights = _square_rule(8, 4)
    gap = root**2
    return gap + along * (1 - gap), along * (1 - gap), weights * 2 * root * (1 - gap)


def _cells_and_rules(grid: Grid) -> Iterator[tuple[Array, Array, tuple[Array, Array, Array]]]:
    """The cells (i, j) of the half x ≥ y, with finer quadrature nearer the diagonal."""
    i = np.arange(grid.cells)
    yield i, i, _diagonal_rule()
    yield i[1:], i[:-1], _square_rule(5, 5)
    order = 3 if grid.cells <= 64 else 2
    rows, columns = np.tril_indices(grid.cells, -2)
    for part in blocks(len(rows), _POINTS_AT_ONCE // order**2):
        yield rows[part], columns[part], _square_rule(order, order)


def _margin(grid: Grid) -> Array:
    """E Bᵢ(X) = Bᵢ(end) - ∫ Bᵢ' G."""
    t, weights = gauss_legendre(5)
    by_cell = (spline_slopes(t) * weights) @ grid.uniform_at(t[:, None] + np.arange(grid.cells))
    margin = np.zeros(grid.size)
    margin[-4:] = splines(np.ones(1))[:, 0]
    for a in range(4):
        margin[a : a + grid.cells] -= by_cell[a]
    return margin


def copula_weights(family: Family, grid: Grid, taus: Array) -> Array:
    """The weights (len(taus), size, size) at decreasing `taus` ≥ 0."""
    half = np.zeros((grid.size, grid.size, len(taus)))
    for i, j, (s, t, weights) in _cells_and_rules(grid):
        u = grid.uniform_at(np.stack([i[:, None] + s, j[:, None] + t]))
        excess = family.cdf_along(u, taus) - u[0] * u[1]
        slopes = spline_slopes(s)[:, None] * spline_slopes(t) * weights
        by_cell = np.tensordot(slopes, excess.T, axes=1)
        for a, b in np.ndindex(4, 4):
            half[i + a, j + b] += by_cell[a, b]
    margin = _margin(grid)
    return np.ascontiguousarray(half.T + half.transpose(2, 0, 1) + np.outer(margin, margin))
