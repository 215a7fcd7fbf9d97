"""The spline moments of a copula, from its cdf alone, so that singular families work too.

By Hoeffding's identity, with F the joint cdf and G the marginal one on the grid's scale,

    E[Bᵢ(X) Bⱼ(Y)] = E Bᵢ(X) · E Bⱼ(Y) + ∫∫ Bᵢ'(x) Bⱼ'(y) (F(x, y) - G(x) G(y)) dx dy.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from copula_mmd.families import Family, TauFamily
from copula_mmd.mmd.grid import Grid, spline_slopes, splines
from copula_mmd.numerics import Array, Real, blocks, gauss_legendre

CellRule = tuple[Array, Array, Array]
"""The two coordinates of points in a unit cell, and their weights."""

_POINTS_AT_ONCE = 8192


def _square_rule(first: int, second: int) -> CellRule:
    (s, s_weights), (t, t_weights) = gauss_legendre(first), gauss_legendre(second)
    return s.repeat(second), np.tile(t, first), np.outer(s_weights, t_weights).ravel()


def _diagonal_rule() -> CellRule:
    """A rule on the triangle s ≥ t that crowds towards s = t, where F bends as τ nears 1."""
    root, along, weights = _square_rule(8, 4)
    gap = root**2
    return gap + along * (1 - gap), along * (1 - gap), weights * 2 * root * (1 - gap)


def _cells_and_rules(grid: Grid, turn: bool) -> Iterator[tuple[Array, Array, CellRule]]:
    """The cells (i, j) of the half x ≥ y, with finer quadrature nearer the diagonal.

    If the copula is the same after a half `turn`, only those up to the other diagonal.
    """
    i, j = np.tril_indices(grid.cells)
    wanted = i + j < grid.cells if turn else True
    order = 3 if grid.cells <= 64 else 2
    rules = _diagonal_rule(), _square_rule(5, 5), _square_rule(order, order)
    for distance, rule in enumerate(rules):
        cells = np.flatnonzero(wanted & (np.minimum(i - j, 2) == distance))
        for part in blocks(len(cells), _POINTS_AT_ONCE // len(rule[0])):
            yield i[cells[part]], j[cells[part]], rule


def _margin(grid: Grid) -> Array:
    """E Bᵢ(X) = Bᵢ(end) - ∫ Bᵢ' G."""
    t, weights = gauss_legendre(5)
    by_cell = (spline_slopes(t) * weights) @ grid.uniform_at(t[:, None] + np.arange(grid.cells))
    margin = np.zeros(grid.size)
    margin[-4:] = splines(np.ones(1))[:, 0]
    for a in range(4):
        margin[a : a + grid.cells] -= by_cell[a]
    return margin


def copula_moments(family: TauFamily, grid: Grid, taus: Array) -> Array:
    """The moments (len(taus), size, size) at decreasing `taus` ≥ 0."""
    half = np.zeros((grid.size, grid.size, len(taus)))
    for i, j, (s, t, weights) in _cells_and_rules(grid, family.two_sided):
        u = grid.uniform_at(np.stack([i[:, None] + s, j[:, None] + t]))
        excess = family.cdf_along(u, taus) - u[0] * u[1]
        if family.two_sided:
            excess[:, i + j == grid.cells - 1] /= 2  # The half turn maps these cells to themselves.
        slopes = spline_slopes(s)[:, None] * spline_slopes(t) * weights
        by_cell = np.tensordot(slopes, excess.T, axes=1)
        for a, b in np.ndindex(4, 4):
            half[i + a, j + b] += by_cell[a, b]
    if family.two_sided:
        half = half + half[::-1, ::-1]
    margin = _margin(grid)
    return np.ascontiguousarray(half.T + half.transpose(2, 0, 1) + np.outer(margin, margin))


@cache
def _lattice(grid: Grid) -> tuple[Array, Array, Array]:
    """Nodes along one axis, the splines' slopes there times the nodes' weights, and E Bᵢ(X)."""
    t, weights = gauss_legendre(3)
    cells = np.arange(grid.cells)
    slopes = np.zeros((grid.cells, len(t), grid.size))
    for a, slope in enumerate(spline_slopes(t) * weights):
        slopes[cells, :, cells + a] = slope
    nodes = grid.uniform_at((cells[:, None] + t).ravel())
    return nodes, slopes.reshape(-1, grid.size), _margin(grid)


def lattice_moments(family: Family, grid: Grid, parameters: Sequence[Real]) -> Array:
    """The moments (..., size, size) of any family at parameters (...), with no use of symmetry."""
    u, slopes, margin = _lattice(grid)
    excess = family.cdf_grid(u, u, *parameters) - np.outer(u, u)
    return np.asarray(slopes.T @ excess @ slopes + np.outer(margin, margin))
