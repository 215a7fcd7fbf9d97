"""Clusters of outliers in a corner of the unit square.

Ranking spreads k extreme rows over a square of side k/n, however tight their cluster was. Where
the model has a tail in that corner, the count there is barely too high. Two other things give the
square away. Its 2 × 2 table (inside or outside, in either coordinate) has empty cells: the strips
beside it. And its shape is flat, where a tail is a ridge.
"""

from itertools import pairwise

import numpy as np
from scipy.special import kl_div, xlogy

from copula_mmd.data.samples import Samples
from copula_mmd.families import TauFamily
from copula_mmd.families.rotation import MIRRORED, rotate
from copula_mmd.numerics import Array

EVIDENCE = 10.0
"""The log-likelihood ratio that table and shape must pass together, or the table alone twice."""

MOST_WEIGHT = 0.5
"""A square that would keep more than this weight is a misfit of the model, and not a cluster."""

_LEAST_MASS = 1e-14
_MIRRORED = np.array(list(MIRRORED.values())).T[:, None, :, None]


def _depths(u: Array) -> Array:
    """How many ranks each of the points (2, n) lies from each corner's two sides, (2, 4, n)."""
    ranks = np.stack([rotate(u, rotation) for rotation in MIRRORED], axis=1) * (u.shape[-1] + 1)
    return np.asarray(np.ceil(ranks - 0.25).astype(np.intp))  # Whole and half ranks round safely.


def _candidates(u: Array, weights: Array, log_c: Array) -> Array:
    """In each corner and octave of sizes, the square where a flat density most beats the model.

    Gives (5, 4, octaves): its side in ranks; the share of the weight that is inside it, within its
    span of u, and within its span of v; and the log-likelihood ratio of the rows inside, per row.
    """
    (x, y), sides = _depths(u), len(weights) // 2 + 1
    shares = weights / weights.sum()

    def up_to_side(depths: Array, values: Array) -> Array:
        return np.array([np.bincount(k, values, sides)[:sides] for k in depths]).cumsum(axis=-1)

    depths = np.maximum(x, y)
    inside, width, height = (up_to_side(k, shares) for k in (depths, x, y))
    flat = inside / np.maximum(width * height, _LEAST_MASS)
    gain = xlogy(inside, flat) - up_to_side(depths, shares * log_c)
    octaves = pairwise((sides >> np.arange(sides.bit_length()))[::-1])
    side = np.stack([low + gain[:, low:high].argmax(axis=1) for low, high in octaves], axis=1)
    at_side = [np.take_along_axis(a, side, axis=1) for a in (inside, width, height, gain)]
    return np.array([side, *at_side])


def _corner_mass(family: TauFamily, tau: Array, spans: Array) -> Array:
    """The model's probability of each rectangle, from its width and height (2, R, 4, octaves)."""
    u = np.clip(np.where(_MIRRORED, 1 - spans, spans), _LEAST_MASS, 1 - _LEAST_MASS)
    mass = family.cdf(u, np.asarray(family.theta(tau))[:, None, None])
    mass = np.where(_MIRRORED[0], u[1] - mass, mass)
    return np.where(_MIRRORED[1], spans[0] - mass, mass)


def _table(inside: Array, width: Array, height: Array) -> Array:
    cells = [inside, width - inside, height - inside, 1 - width - height + inside]
    return np.asarray(np.maximum(cells, _LEAST_MASS))


def _odds_ratio(counts: Array) -> Array:
    inside, beside, above, outside = counts + 0.5  # Haldane's half row, for empty cells.
    return np.asarray(inside * outside / (beside * above))


def find_cluster(
    family: TauFamily, tau: Array, ranked: Samples, c: Array, allowed: Array
) -> tuple[Array, Array]:
    """Each replicate's clearest cluster in the `allowed` corners (R, 4), given densities (R, n).

    Gives its corner (R,), or -1 for none, and the factors (R, n) on the rows' weights that bring
    its table's odds ratio down to the model's.
    """
    u, weights = ranked.points, ranked.weights
    assert weights is not None
    # The floor keeps one stray row from condemning a whole square.
    log_c = np.log(c + 1 / ranked.n)
    squares = [_candidates(u[:, r], weights[r], log_c[r]) for r in range(len(tau))]
    side, inside, width, height, gain = np.stack(squares, axis=1)
    rows = weights.sum(axis=-1)[:, None, None]
    seen = rows * _table(inside, width, height)
    expected = rows * _table(_corner_mass(family, tau, np.array([width, height])), width, height)

    table = sum(kl_div(seen, expected))
    shape = rows * gain - xlogy(seen[0], seen[0] / expected[0])
    weight = _odds_ratio(expected) / _odds_ratio(seen)
    # Ties can put most of the rows at a low rank, and the majority is never the outliers.
    eligible = allowed[..., None] & (weight < MOST_WEIGHT) & (np.maximum(width, height) <= 0.5)
    evidence = np.where(eligible, table + np.maximum(shape, -EVIDENCE), 0)

    corners, factors = np.full(len(tau), -1), np.ones_like(weights)
    for r in np.flatnonzero(evidence.max(axis=(1, 2)) > EVIDENCE):
        corners[r], octave = divmod(evidence[r].argmax(), evidence.shape[-1])
        best = r, corners[r], octave
        factors[r, _depths(u[:, r])[:, corners[r]].max(axis=0) <= side[best]] = weight[best]
    return corners, factors
