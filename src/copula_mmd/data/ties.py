"""Ties. A value that fills the ranks from a to b stands for the whole interval (a, b]."""

import numpy as np
from scipy.special import ndtri

from copula_mmd.data.ranks import sum_at
from copula_mmd.numerics import Array, inside

TIES = ("interval", "average")

COARSE = 1e-4
"""The variance of normal scores that ties may hide, as does rounding to 0.035 standard deviations.

Below it, average ranks move τ by under 0.001 up to τ = 0.95, and are far quicker.
"""


def is_coarse(ranks: Array, weights: Array | None) -> bool:
    """Whether a column's ties, given as doubled ranks (n,), hide enough to move an estimate."""
    counts = np.bincount(ranks)
    sizes = counts if weights is None else np.bincount(ranks, weights)
    shares = sizes / sizes.sum()
    tied = (counts > 1) & (shares > 1e-12)
    high = shares.cumsum()[tied]
    z = ndtri(inside(np.array([high - shares[tied], high])))
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    # The first two moments of a normal variable over each interval.
    first = density[0] - density[1]
    second = shares[tied] + z[0] * density[0] - z[1] * density[1]
    return bool((second - first**2 / shares[tied]).sum() > COARSE)


def intervals(ranks: Array, shares: Array) -> Array:
    """The ends (2, n) of each row's interval in one column, from doubled ranks (n,).

    >>> intervals(np.array([3, 3, 6, 8]), np.full(4, 0.25))
    array([[0.  , 0.  , 0.5 , 0.75],
           [0.5 , 0.5 , 0.75, 1.  ]])
    """
    higher, same = sum_at(ranks[None], shares[None])
    return np.asarray(np.clip(1 - np.concatenate([higher + same, higher]), 0, 1))


def is_rounded(u: Array) -> bool:
    """Whether tied uniforms (n,) were rounded, so that their commonest value stands in a gap.

    Copies of a stray value, such as a code, have the other values close beside them.
    """
    values, counts = np.unique(u, return_counts=True)
    commonest = counts.argmax()
    below, _, above = np.concatenate([[0], values, [1]])[commonest : commonest + 3]
    return bool(above - below > counts[commonest] / len(u) / 2)
