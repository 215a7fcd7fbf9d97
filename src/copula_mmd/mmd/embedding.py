"""Mean embeddings m_P(u) = E k(u, X), and MMD(P, Q)² = E k(X,X') - 2 E k(X,Y) + E k(Y,Y').

Samples are summed exactly. Gaussian copulas under the default kernel have a closed form, and other
bivariate copulas use the spline grid. In more dimensions, `DRAWS` fixed rows stand for a copula.
"""

from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from copula_mmd.errors import InputError, choose, real_array
from copula_mmd.families import TauFamily
from copula_mmd.families.rotation import MIRRORED
from copula_mmd.kernels import SCALES, Kernel, Profile
from copula_mmd.mmd import closed_form
from copula_mmd.mmd.moments import copula_moments, lattice_moments, smooth
from copula_mmd.mmd.splines import SplineGrid, grid_for
from copula_mmd.models import Copula, Gaussian
from copula_mmd.numerics import Array, blocks
from copula_mmd.pace import paced

Law: TypeAlias = Copula | ArrayLike

DRAWS = 2**13
MAX_KERNEL_TERMS = 10**11
"""The most pairs × dimensions that one sum may have: about ten minutes' work."""

_VALUES_AT_ONCE = 2**16
_LEAST_BINS = 64


def mean_embedding(
    law: Law,
    u: ArrayLike,
    *,
    kernel: str | Profile = "gaussian",
    scale: str = "normal",
    gamma: float | None = None,
    alpha: float = 1.0,
) -> Array:
    """Return a law's mean embedding m(u) = E k(u, X), at each row of `u`.

    Args:
        law: A `Copula`, or a sample: an array (n, d) of points in the unit cube, taken as they are.
        u: The points (m, d) at which to evaluate, in the unit cube.
        kernel: A kernel's name, or a function of the scaled difference, as for `fit`.
        scale: "normal" compares normal scores, and "uniform" the points themselves.
        gamma: The bandwidth. By default 0.8 on the normal scale, and 0.25 on the uniform one.
        alpha: The exponent of the kernels "inv-l2" and "inv-l1".

    Returns:
        The m values. A copula of more than two columns is simulated, to about 0.003, unless it
        has a closed form.

    >>> mean_embedding(Gaussian(0.0), [[0.5, 0.5]], gamma=1.0).round(4)
    array([0.3333])
    """
    k = _kernel(kernel, scale, gamma, alpha)
    checked, points = _same_space(_law(law, k), _sample(np.atleast_2d(u), k))
    assert not isinstance(points, Copula)
    return embedding_at(checked, points, k)


def witness(
    p: Law,
    q: Law,
    u: ArrayLike,
    *,
    kernel: str | Profile = "gaussian",
    scale: str = "normal",
    gamma: float | None = None,
    alpha: float = 1.0,
) -> Array:
    """Return the witness function m_P(u) - m_Q(u), which shows where two laws differ.

    Args:
        p: A `Copula`, or a sample: an array (n, d) of points in the unit cube, taken as they are.
        q: Another such law, of the same dimension.
        u: The points (m, d) at which to evaluate, in the unit cube.
        kernel: A kernel's name, or a function of the scaled difference, as for `fit`.
        scale: "normal" compares normal scores, and "uniform" the points themselves.
        gamma: The bandwidth. By default 0.8 on the normal scale, and 0.25 on the uniform one.
        alpha: The exponent of the kernels "inv-l2" and "inv-l1".

    Returns:
        The m values. They are positive where P has more mass nearby than Q.

    >>> witness(Gaussian(0.7), Gaussian(0.0), [[0.9, 0.9], [0.1, 0.9]]) > 0
    array([ True, False])
    """
    m_p, m_q = (
        mean_embedding(law, u, kernel=kernel, scale=scale, gamma=gamma, alpha=alpha)
        for law in (p, q)
    )
    return np.asarray(m_p - m_q)


def mmd_squared(
    p: Law,
    q: Law,
    *,
    unbiased: bool = False,
    kernel: str | Profile = "gaussian",
    scale: str = "normal",
    gamma: float | None = None,
    alpha: float = 1.0,
) -> float:
    """Return MMD(P, Q)² = E k(X, X') - 2 E k(X, Y) + E k(Y, Y'), for X, X' ~ P and Y, Y' ~ Q.

    Args:
        p: A `Copula`, or a sample: an array (n, d) of points in the unit cube, taken as they are.
        q: Another such law, of the same dimension.
        unbiased: Whether to leave out the pair that each row of a sample forms with itself.
        kernel: A kernel's name, or a function of the scaled difference, as for `fit`.
        scale: "normal" compares normal scores, and "uniform" the points themselves.
        gamma: The bandwidth. By default 0.8 on the normal scale, and 0.25 on the uniform one.
        alpha: The exponent of the kernels "inv-l2" and "inv-l1".

    Returns:
        The squared MMD. Only the unbiased estimate can be negative.

    >>> round(mmd_squared(Gaussian(0.0), Gaussian(0.7)), 3)
    0.022
    """
    k = _kernel(kernel, scale, gamma, alpha)
    first, second = _same_space(_law(p, k), _law(q, k))
    total = -2 * inner_product(first, second, k)
    for law in (first, second):
        own = inner_product(law, law, k)
        if unbiased and not isinstance(law, Copula):
            if (n := law.shape[1]) < 2:
                raise InputError("The unbiased MMD needs at least 2 rows in a sample.")
            own = (n * own - k(law[:, :1], law[:, :1]).item()) / (n - 1)
        total += own
    return total if unbiased else max(total, 0.0)


def mmd_distance(
    p: Law,
    q: Law,
    *,
    kernel: str | Profile = "gaussian",
    scale: str = "normal",
    gamma: float | None = None,
    alpha: float = 1.0,
) -> float:
    """Return the maximum mean discrepancy (MMD) between two laws.

    Args:
        p: A `Copula`, or a sample: an array (n, d) of points in the unit cube, taken as they are.
        q: Another such law, of the same dimension.
        kernel: A kernel's name, or a function of the scaled difference, as for `fit`.
        scale: "normal" compares normal scores, and "uniform" the points themselves.
        gamma: The bandwidth. By default 0.8 on the normal scale, and 0.25 on the uniform one.
        alpha: The exponent of the kernels "inv-l2" and "inv-l1".

    Returns:
        The square root of the biased `mmd_squared`.

    >>> round(mmd_distance(Gaussian(0.0), Gaussian(0.7)), 4)
    0.1468
    """
    return float(np.sqrt(mmd_squared(p, q, kernel=kernel, scale=scale, gamma=gamma, alpha=alpha)))


def _kernel(kernel: str | Profile, scale: str, gamma: float | None, alpha: float) -> Kernel:
    default = Gaussian.family.default_gamma[choose("scale", scale, SCALES)]
    return Kernel.resolve(
        kernel, scale=scale, gamma=default if gamma is None else gamma, alpha=alpha
    )


def _law(law: Law, kernel: Kernel) -> Copula | Array:
    return law if isinstance(law, Copula) else _sample(law, kernel)


def _sample(rows: ArrayLike, kernel: Kernel) -> Array:
    u = real_array(rows, "A law must be a Copula or an array of points")
    if u.ndim != 2 or not u.size:
        raise InputError(f"Points must have shape (n, d), with a row or more, not {u.shape}.")
    valid = (u > 0) & (u < 1) if kernel.scale == "normal" else (u >= 0) & (u <= 1)
    if not valid.all():
        interval = "(0, 1)" if kernel.scale == "normal" else "[0, 1]"
        raise InputError(
            f"On the {kernel.scale} scale, points must lie in {interval}, but one value is "
            f"{u[~valid][0]}. `pseudo_observations` turns data into such points."
        )
    return np.ascontiguousarray(u.T)


def _same_space(p: Copula | Array, q: Copula | Array) -> tuple[Copula | Array, Copula | Array]:
    d_p, d_q = (law.d if isinstance(law, Copula) else len(law) for law in (p, q))
    if d_p != d_q:
        raise InputError(f"The dimensions differ: {d_p} and {d_q}.")
    return p, q


def embedding_at(law: Copula | Array, u: Array, kernel: Kernel) -> Array:
    """Return a law's mean embedding at points (d, n). A sample is an array (d, m) here."""
    x = kernel.transform(u)
    if not isinstance(law, Copula):
        return _kernel_means(x, kernel.transform(law), kernel)
    if closed_form.has_closed_form(law.family, kernel):
        return closed_form.embedding(_correlation(law), x, kernel.gamma)
    if law.d > 2:
        return embedding_at(_draws(law, 0), u, kernel)
    surface = _surface(law, kernel)[None, None]
    return np.asarray(_grid(kernel).evaluate(surface, x[:, None])[0, 0])


def inner_product(p: Copula | Array, q: Copula | Array, kernel: Kernel) -> float:
    """Return E k(X, Y) for independent X ~ p and Y ~ q."""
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
        nodes = closed_form.nodes_for(x, y, kernel.gamma)
        # A term of a matrix product costs about a hundredth of an exponential.
        if (m + n) * (len(nodes) + len(nodes) ** 2 / 100) < m * n:
            return closed_form.kernel_means(x, y, kernel.gamma, nodes)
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


def _grid(kernel: Kernel) -> SplineGrid:
    return SplineGrid(kernel.scale, max(grid_for(kernel).bins, _LEAST_BINS))


@lru_cache(maxsize=64)
def _moments(copula: Copula, grid: SplineGrid) -> Array:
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
