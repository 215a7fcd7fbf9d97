"""Mean embeddings m_P(u) = E k(u, X), and MMD(P, Q)² = E k(X,X') - 2 E k(X,Y) + E k(Y,Y').

A law is a `Copula`, or a sample: an array (n, d) of points in the unit cube, taken as they are.
Every function takes `kernel`, `scale` and `alpha` as `fit` does. `gamma` defaults to 0.8 on the
normal scale and to 0.25 on the uniform one.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from copula_mmd.errors import InputError, choose, real_array
from copula_mmd.kernels import SCALES, Kernel, Profile
from copula_mmd.mmd.laws import embedding_at, inner_product
from copula_mmd.models import Copula, Gaussian
from copula_mmd.numerics import Array

Law: TypeAlias = Copula | ArrayLike


def mean_embedding(
    law: Law,
    u: ArrayLike,
    *,
    kernel: str | Profile = "gaussian",
    scale: str = "normal",
    gamma: float | None = None,
    alpha: float = 1.0,
) -> Array:
    """m(u) = E k(u, X) at each row of `u`.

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
    """m_P(u) - m_Q(u): positive where P has more mass nearby than Q. Its norm is the MMD."""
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
    """MMD² between two laws. `unbiased` leaves out each row's pair with itself, and may be < 0."""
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
    """The MMD between two laws: the root of the biased `mmd_squared`.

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
