"""Kernel means of samples (d, n) and of copulas, each by the best method that it allows.

Samples are summed exactly: in blocks, or by factors. Gaussian copulas under the default kernel have
a closed form, and other bivariate copulas use the spline grid. In more dimensions a copula stands
in by a fixed sample of `DRAWS` rows.
"""

from functools import lru_cache

import numpy as np

from copula_mmd.errors import InputError
from copula_mmd.families import TauFamily
from copula_mmd.families.rotation import MIRRORED
from copula_mmd.kernels import Kernel
from copula_mmd.mmd import closed_form, factored
from copula_mmd.mmd.grid import Grid, grid_for
from copula_mmd.mmd.moments import copula_moments, lattice_moments
from copula_mmd.mmd.smoothing import smooth
from copula_mmd.models import Copula
from copula_mmd.numerics import Array, blocks
from copula_mmd.pace import paced

DRAWS = 2**13
MAX_KERNEL_TERMS = 10**11
"""The most pairs × dimensions that one sum may have: about ten minutes' work."""

_VALUES_AT_ONCE = 2**16
_LEAST_CELLS = 64


def embedding_at(law: Copula | Array, u: Array, kernel: Kernel) -> Array:
    """m_law at points (d, n)."""
    x = kernel.transform(u)
    if not isinstance(law, Copula):
        return _kernel_means(x, kernel.transform(law), kernel)
    if closed_form.has_closed_form(law.family, kernel):
        return closed_form.embedding(_correlation(law), x, kernel.gamma)
    if law.d > 2:
        return embedding_at(_draws(law, 0), u, kernel)
    return _grid(kernel).evaluate(_surface(law, kernel), x)


def inner_product(p: Copula | Array, q: Copula | Array, kernel: Kernel) -> float:
    """E k(X, Y) for independent X ~ p and Y ~ q."""
    if not isinstance(q, Copula):
        return float(embedding_at(p, q, kernel).mean())
    if not isinstance(p, Copula):
        return inner_product(q, p, kernel)
    if all(closed_form.has_closed_form(law.family, kernel) for law in (p, q)):
        return closed_form.inner_product(_correlation(p), _correlation(q), kernel.gamma)
    if p.d == 2:
        return float(np.vdot(_surface(p, kernel), _moments(q, _grid(kernel))))
    if closed_form.has_closed_form(q.family, kernel):
        p, q = q, p
    return inner_product(p, _draws(q, 1), kernel)


def _kernel_means(x: Array, y: Array, kernel: Kernel) -> Array:
    (d, m), n = x.shape, y.shape[1]
    if d == 2 and kernel.name == "gaussian":
        nodes = factored.nodes_for(x, y, kernel.gamma)
        # A term of a matrix product costs about a hundredth of an exponential.
        if (m + n) * (len(nodes) + len(nodes) ** 2 / 100) < m * n:
            return factored.kernel_means(x, y, kernel.gamma, nodes)
    if d * m * n > MAX_KERNEL_TERMS:
        raise InputError(
            f"{m:,} × {n:,} pairs in {d} dimensions pass the limit of {MAX_KERNEL_TERMS:.0e} terms."
        )
    total, width = np.zeros(m), min(n, _VALUES_AT_ONCE // d)
    row_blocks = blocks(m, _VALUES_AT_ONCE // (d * max(width, 1)))
    for rows in paced(row_blocks, f"A sum over {m:,} × {n:,} pairs of points"):
        for columns in blocks(n, width):
            total[rows] += kernel.of_difference(x[:, rows, None] - y[:, None, columns]).sum(axis=1)
    return np.asarray(total / n)


def _correlation(copula: Copula) -> Array:
    return np.asarray(np.where(np.eye(copula.d), 1.0, copula.theta))


def _draws(copula: Copula, seed: int) -> Array:
    stream = np.random.SeedSequence(seed, spawn_key=(DRAWS,))  # Apart from a user's rng=seed.
    return np.ascontiguousarray(copula.rvs(DRAWS, rng=stream).T)


def _grid(kernel: Kernel) -> Grid:
    return Grid(kernel.scale, max(grid_for(kernel).cells, _LEAST_CELLS))


@lru_cache(maxsize=64)
def _moments(copula: Copula, grid: Grid) -> Array:
    family = copula.theta_family
    first, second = MIRRORED[copula.rotation]
    if isinstance(family, TauFamily) and family.exchangeable:
        tau = float(family.tau(copula.theta))
        moments = copula_moments(family, grid, np.array([abs(tau)]))[0]
        second = second or tau < 0  # A negative τ is the mirror image of the positive one.
    else:
        moments = lattice_moments(copula.family, grid, list(copula.parameters.values()))
    mirrored_axes = [axis for axis, is_mirrored in enumerate((first, second)) if is_mirrored]
    return np.asarray(np.flip(moments, tuple(mirrored_axes)))


@lru_cache(maxsize=64)
def _surface(copula: Copula, kernel: Kernel) -> Array:
    grid = _grid(kernel)
    return np.asarray(smooth(_moments(copula, grid)[None], kernel, grid)[0])
