"""Groups of outliers, seen in all their columns at once.

A group is found in two columns, where its edge blends into the sound rows. What is left of it
hardly moves that pair, but it is far from the sound rows in later trees. So its rows are judged
again, by a few EM steps between a normal law for the group and a Student law for the others.
"""

import numpy as np
from scipy.special import expit, logit

from copula_mmd.data.samples import Samples
from copula_mmd.numerics import Array, effective_rows
from copula_mmd.outliers.verdict import Cluster, verdict_of

_STEPS = 5
_DF = 8
"""Tails that are heavier than normal give a sound row the benefit of the doubt."""
_CERTAIN = 0.98
_LEAST_ROWS = 5
_MOST_GROWTH = 1.5
"""A group that grows more than this has taken in part of the sound rows' own shape."""
_LEAST_VARIANCE = 1e-3


def sound_cells(samples: Samples) -> Array:
    """Each cell's chance (d, n) of being sound, which is never above the verdict's."""
    verdict = verdict_of(samples)
    sound = verdict.sound.copy()
    for cluster in verdict.clusters:
        size, columns = cluster.chances.sum(), list(cluster.columns)
        is_blurred = cluster.chances @ cluster.chances < _CERTAIN * size
        if len(columns) > 2 and size >= _LEAST_ROWS and is_blurred:
            chances = _members(samples, cluster, sound[columns].min(axis=0))
            if chances.sum() < _MOST_GROWTH * size:
                sound[columns] = np.minimum(sound[columns], 1 - chances)
    return sound


def _members(samples: Samples, cluster: Cluster, sound: Array) -> Array:
    """Each row's chance (n,) of belonging to the cluster."""
    from scipy.stats import multivariate_normal, multivariate_t  # Slow to import.

    z = samples.on_scale("normal")[list(cluster.columns), 0].T
    shares = samples.shares[0]
    chances = np.zeros(samples.n)
    chances[cluster.rows] = cluster.chances
    prior = logit(chances @ shares)
    for _ in range(_STEPS):
        group = multivariate_normal(*_moments(z, shares * chances))
        mean, covariance = _moments(z, shares * np.minimum(sound, 1 - chances))
        others = multivariate_t(mean, covariance * (_DF - 2) / _DF, df=_DF)
        chances = expit(prior + group.logpdf(z) - others.logpdf(z))
    return chances


def _moments(z: Array, weights: Array) -> tuple[Array, Array]:
    """The correlations are shrunk, since a group may have fewer rows than columns."""
    weights = weights + 1e-12 / len(z)
    covariance = np.cov(z.T, aweights=weights, bias=True)
    rows, columns = effective_rows(weights), z.shape[1]
    shrunk = (rows * covariance + columns * np.diag(covariance.diagonal())) / (rows + columns)
    return np.average(z, axis=0, weights=weights), shrunk + _LEAST_VARIANCE * np.eye(columns)
