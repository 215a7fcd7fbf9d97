"""Clusters of outliers in a corner of the unit square.

Ranking spreads k extreme rows over a square of side k/n, however tight their cluster was. Its
count may be little above the model's, but the two strips beside it are empty. So a square is
judged by its 2 × 2 table: inside or outside, in either coordinate.
"""

from itertools import pairwise

import numpy as np
from scipy.special import kl_div

from copula_mmd.families import Family
from copula_mmd.families.rotation import MIRRORED, rotate
from copula_mmd.numerics import Array

EVIDENCE = 8.0
MOST_WEIGHT = 0.25

_LEAST_MASS = 1e-14
_MIRRORED = np.array(list(MIRRORED.values())).T[..., None]


def _depths(u: Array) -> Array:
    """How many ranks each of the points (2, n) lies from each corner's two sides, (2, 4, n)."""
    ranks = np.stack([rotate(u, rotation) for rotation in MIRRORED], axis=1) * (u.shape[-1] + 1)
    return np.asarray(np.ceil(ranks - 0.25).astype(np.intp))


def _purest_squares(u: Array, weights: Array) -> Array:
    n = len(weights)
    x, y = _depths(u)
    both, in_x, in_y = (
        np.array([np.bincount(k, weights, n)[: n // 2 + 1] for k in depth]).cumsum(axis=-1)
        for depth in (np.maximum(x, y), x, y)
    )
    purity = both / (in_x + in_y + 1)
    edges = ((n // 2 + 1) >> np.arange((n // 2 + 1).bit_length()))[::-1]
    side = np.stack([a + purity[:, a:b].argmax(axis=1) for a, b in pairwise(edges)], axis=1)
    return np.array([side, *(np.take_along_axis(c, side, 1) for c in (both, in_x, in_y))])


def _table(both: Array, x: Array, y: Array) -> Array:
    return np.maximum([both, x - both, y - both, 1 - x - y + both], _LEAST_MASS)


def _odds_ratio(table: Array) -> Array:
    return np.asarray(table[0] * table[3] / (table[1] * table[2]))


def _corner_mass(family: Family, tau: Array, sides: Array) -> Array:
    mirrored = _MIRRORED[:, None]
    u = np.clip(np.where(mirrored, 1 - sides, sides), 1e-12, 1 - 1e-12)
    mass = family.cdf(u, np.asarray(family.theta(tau))[:, None, None])
    mass = np.where(mirrored[0], u[1] - mass, mass)
    return np.where(mirrored[1], sides[0] - mass, mass)


def cluster_weights(family: Family, tau: Array, share: Array, u: Array, weights: Array) -> Array:
    squares = np.stack([_purest_squares(u[:, r], w) for r, w in enumerate(weights)], axis=1)
    total, share = weights.sum(axis=-1)[:, None, None], share[:, None, None]
    both, x, y = squares[1:] / total
    mass = (1 - share) * _corner_mass(family, tau, np.array([x, y])) + share * x * y
    seen, expected = _table(both, x, y), _table(mass, x, y)
    weight = _odds_ratio(expected) / _odds_ratio(seen)
    evidence = np.where(weight < MOST_WEIGHT, total * sum(kl_div(seen, expected)), 0)
    factors = np.ones_like(weights)
    for r in np.flatnonzero(evidence.max(axis=(1, 2)) > EVIDENCE):
        corner, size = np.unravel_index(evidence[r].argmax(), evidence[r].shape)
        within = _depths(u[:, r])[:, corner].max(axis=0) <= squares[0, r, corner, size]
        factors[r, within] = weight[r, corner, size]
    return factors
