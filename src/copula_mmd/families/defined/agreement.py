"""Checks that a user's density and sampler belong to the same copula as the cdf."""

import numpy as np

from copula_mmd.errors import InputError
from copula_mmd.families.checks import described, spread_over
from copula_mmd.families.family import Family
from copula_mmd.numerics import Array, Real, gauss_legendre, stack

_EDGES = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
_DRAWS = 20_000
_MOST_ERRORS = 5.5
"""Standard errors. So many are needed because about a thousand shares are compared."""


def check_density(family: Family) -> None:
    """Over each cell of a grid, the density must integrate to the cdf's probability."""
    for x in spread_over(family, 24, margin=0.01):  # A face may be a singular limit.
        p = family.at(x)
        masses = np.diff(np.diff(family.cdf_grid(_EDGES, _EDGES, *p), axis=0), axis=1)
        rough, fine = (_cell_integrals(family, p, count) for count in (9, 20))
        # The two rules differ by about their error, which is large under strong dependence.
        excess = np.abs(fine - masses) - 3 * np.abs(fine - rough).max()
        i, j = np.unravel_index(excess.argmax(), excess.shape)
        if excess[i, j] > 1e-5:
            cell = " × ".join(f"[{_EDGES[k]:g}, {_EDGES[k + 1]:g}]" for k in (i, j))
            raise InputError(
                f"The pdf of {family.name} disagrees with its cdf at "
                f"{described(family.parameters, p)}: it gives {cell} the probability "
                f"{fine[i, j]:.4g}, and the cdf gives {masses[i, j]:.4g}. A copula with a singular "
                "part has no pdf."
            )


def _cell_integrals(family: Family, p: tuple[Real, ...], count: int) -> Array:
    """The two axes have different nodes, so that none lies on a diagonal, where a pdf may jump."""
    widths = np.diff(_EDGES)
    (s, s_weights), (t, t_weights) = gauss_legendre(count), gauss_legendre(count + 1)
    u, v = (_EDGES[:-1, None] + widths[:, None] * nodes for nodes in (s, t))
    density = np.exp(family.log_density(stack(u[:, :, None, None], v), *p))
    means = np.einsum("isjt,s,t->ij", density, s_weights, t_weights)
    return np.asarray(means * np.outer(widths, widths))


def check_sampler(family: Family) -> None:
    """The share of draws below each point of a grid must be the cdf, but for chance."""
    rng, edges = np.random.default_rng(0), np.append(_EDGES, 1)
    for x in spread_over(family, 8):
        p = family.at(x)
        u, v = family.sample(rng, _DRAWS, 2, *p)
        counts, *_ = np.histogram2d(u, v, np.append(0, edges))
        shares = counts.cumsum(axis=0).cumsum(axis=1) / _DRAWS
        c = family.cdf_grid(edges, edges, *p)
        errors = np.abs(shares - c) / np.sqrt((c * (1 - c) + 5 / _DRAWS) / _DRAWS)
        i, j = np.unravel_index(errors.argmax(), errors.shape)
        if errors[i, j] > _MOST_ERRORS:
            raise InputError(
                f"The sampler of {family.name} disagrees with its cdf at "
                f"{described(family.parameters, p)}: {shares[i, j]:.4f} of {_DRAWS:,} draws lie "
                f"below ({edges[i]:g}, {edges[j]:g}), where the cdf is {c[i, j]:.4f}."
            )
