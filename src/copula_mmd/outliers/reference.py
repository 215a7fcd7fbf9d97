"""The reference copulas: the shapes that the inliers may have, whatever family is fitted.

Each is held as its masses on a fixed grid of cells, at strengths atanh τ that are evenly spaced.
"""

from functools import cache

import numpy as np

from copula_mmd.families.family import TAU_LIMIT
from copula_mmd.models import Clayton, Copula, Frank, Gaussian, Gumbel, Student, Tawn
from copula_mmd.numerics import Array
from copula_mmd.outliers.constants import BINS, STRENGTH_STEP

EDGES = np.sin(np.linspace(0, np.pi / 2, BINS + 1)) ** 2
"""Cells narrow towards the tails, so that a rank's sampling error is the same part of each."""
_WIDTHS = np.diff(EDGES)

STRONGEST = int(np.arctanh(TAU_LIMIT) / STRENGTH_STEP)


def strength_of(correlation: float) -> int:
    """Return the strength of the Gaussian copula with about this correlation."""
    tau = np.clip(2 / np.pi * np.arcsin(np.clip(correlation, -1, 1)), -TAU_LIMIT, TAU_LIMIT)
    return int(np.arctanh(tau) / STRENGTH_STEP)


@cache
def masses(strength: int) -> Array:
    """Return every shape's masses (shapes, BINS, BINS) at atanh τ = strength × STRENGTH_STEP.

    Single precision is enough to compare them, and twice as fast.
    """
    if strength < 0:
        return np.ascontiguousarray(masses(-strength)[:, :, ::-1])
    tau = float(np.tanh(strength * STRENGTH_STEP))
    symmetric = Gaussian.from_tau(tau), Student.from_tau(tau, df=3), Frank.from_tau(tau)
    # Half of this one's distance from τ = 1 comes from ψ₂.
    lopsided = _masses_of(Tawn.from_tau(tau, psi1=1, psi2=2 * tau / (1 + tau) if tau else 1))
    one_tailed = [_masses_of(Clayton.from_tau(tau)), _masses_of(Gumbel.from_tau(tau))]
    one_tailed += [lopsided, lopsided.T]
    rotated = [table[::-1, ::-1] for table in one_tailed]
    return np.array([*map(_masses_of, symmetric), *one_tailed, *rotated], np.float32)


def _masses_of(copula: Copula) -> Array:
    cuts, cdf = EDGES[1:-1], np.zeros((BINS + 1, BINS + 1))
    cdf[1:-1, 1:-1] = copula.family.cdf_grid(cuts, cuts, *copula.parameters.values())
    cdf[-1] = cdf[:, -1] = EDGES
    return np.asarray(np.diff(np.diff(cdf, axis=0), axis=1).clip(0))


def overlaps(widths: Array) -> Array:
    """Return the part (a, BINS) of each of the grid's cells that lies in each of some bins.

    The bins fill the axis in proportion to their widths (a,).
    """
    edges = np.append(0, widths.cumsum() / widths.sum())
    below = np.clip((edges[:, None] - EDGES[:-1]) / _WIDTHS, 0, 1)
    return np.asarray(below[1:] - below[:-1])
