"""Checks that a family's declared symmetries, its density and its sampler agree with its cdf."""

import itertools
from collections.abc import Iterable

import numpy as np

from copula_mmd.errors import InputError
from copula_mmd.families.family import Family
from copula_mmd.numerics import Array, Real, gauss_legendre, stack

_POINTS = np.array([0.02, 0.11, 0.27, 0.43, 0.57, 0.73, 0.89, 0.98])  # Its own mirror image.
_TOLERANCE = 1e-6

_EDGES = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
_DRAWS = 20_000
_MOST_ERRORS = 5.5
"""Standard errors. So many are needed because about a thousand shares are compared."""


def spread_over(family: Family, count: int, margin: float = 0) -> Array:
    """Return the search box's corners and `count` fixed points inside, as rows of coordinates.

    `margin` is the share of the box that is left out at each face.
    """
    low, high = np.reshape(family.search, (-1, 2)).T
    corners = list(itertools.product([0, 1], repeat=len(low)))
    shares = np.vstack([corners, np.random.default_rng(0).random((count, len(low)))])
    shares = margin + (1 - 2 * margin) * shares
    return np.asarray((1 - shares) * low + shares * high)


def described(names: Iterable[str], p: Iterable[Real]) -> str:
    """Return parameters as a message gives them: "theta = 2, delta = 1.5"."""
    pairs = [f"{name} = {float(value):.6g}" for name, value in zip(names, p, strict=True)]
    return ", ".join(pairs) or "no parameters"


def check_symmetries(family: Family) -> None:
    """Refuse a family whose cdf lacks a symmetry that it declares."""
    for x in spread_over(family, 24):
        p = family.at(x)
        c = family.cdf_grid(_POINTS, _POINTS, *p)
        where = described(family.parameters, p)
        if family.exchangeable and (gap := np.abs(c - c.T).max()) > _TOLERANCE:
            raise InputError(
                f"{family.name} is declared exchangeable, but at {where}, C(u, v) and C(v, u) "
                f"differ by up to {gap:.2g}."
            )
        if family.two_sided:
            opposite = family.at(np.concatenate([-x[:1], x[1:]]))
            mirrored = np.stack([_POINTS - c[::-1], _POINTS[:, None] - c[:, ::-1]])
            gap = np.abs(family.cdf_grid(_POINTS, _POINTS, *opposite) - mirrored).max()
            if gap > _TOLERANCE:
                raise InputError(
                    f"{family.name} is declared two-sided, but the mirror image of the copula at "
                    f"{where} differs by up to {gap:.2g} from the copula at "
                    f"{described(family.parameters, opposite)}."
                )


def check_density(family: Family) -> None:
    """Refuse a density that does not integrate to the cdf's probability in each bin of a grid."""
    for x in spread_over(family, 24, margin=0.01):  # A face may be a singular limit.
        p = family.at(x)
        masses = np.diff(np.diff(family.cdf_grid(_EDGES, _EDGES, *p), axis=0), axis=1)
        rough, fine = (_bin_integrals(family, p, count) for count in (9, 20))
        # The two rules differ by about their error, which is large under strong dependence.
        excess = np.abs(fine - masses) - 3 * np.abs(fine - rough).max()
        i, j = np.unravel_index(excess.argmax(), excess.shape)
        if excess[i, j] > 1e-5:
            rectangle = " × ".join(f"[{_EDGES[k]:g}, {_EDGES[k + 1]:g}]" for k in (i, j))
            raise InputError(
                f"The pdf of {family.name} disagrees with its cdf at "
                f"{described(family.parameters, p)}: it gives {rectangle} the probability "
                f"{fine[i, j]:.4g}, and the cdf gives {masses[i, j]:.4g}. A copula with a singular "
                "part has no pdf."
            )


def _bin_integrals(family: Family, p: tuple[Real, ...], count: int) -> Array:
    """Integrate the density over each bin. No node lies on a diagonal, where it may jump."""
    widths = np.diff(_EDGES)
    (s, s_weights), (t, t_weights) = gauss_legendre(count), gauss_legendre(count + 1)
    u, v = (_EDGES[:-1, None] + widths[:, None] * nodes for nodes in (s, t))
    density = np.exp(family.log_density(stack(u[:, :, None, None], v), *p))
    means = np.einsum("isjt,s,t->ij", density, s_weights, t_weights)
    return np.asarray(means * np.outer(widths, widths))


def check_sampler(family: Family) -> None:
    """Refuse a sampler whose share of draws below some point of a grid is far from the cdf."""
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
