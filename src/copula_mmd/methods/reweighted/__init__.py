"""Reweighted likelihood, this project's own estimator; docs/reweighted.md has the evidence.

1. The MMD fit shows which corners hold a cluster of outliers, and their rows lose weight.
2. The rows are ranked again with those weights, which undoes the clusters' shift of every rank.
3. A weighted likelihood finishes, in which rows where the model is thin lose weight too.
"""

import numpy as np

from copula_mmd.data.ranks import sum_above
from copula_mmd.data.samples import Samples
from copula_mmd.families import TauFamily
from copula_mmd.families.student import DF_RANGE, StudentSlice
from copula_mmd.methods import mmd
from copula_mmd.methods.degrees import NODE_FAMILIES, best_df
from copula_mmd.methods.problem import Generators, Problem, Solution
from copula_mmd.methods.reweighted.corners import find_cluster
from copula_mmd.methods.reweighted.likelihood import best_tau, density, row_weights
from copula_mmd.mmd.tables import tau_series
from copula_mmd.numerics import Array

_WEAK_TAU = 0.05


def weighted_ranks(ranks: Array, weights: Array) -> Array:
    """Pseudo-observations (2, R, n) in which each row counts as much as its weight (R, n).

    >>> weighted_ranks(np.array([[[2, 4, 6, 8]]]), np.array([[0.0, 1, 1, 1]]))
    array([[[0.125, 0.25 , 0.5  , 0.75 ]]])
    """
    total = weights.sum(axis=-1, keepdims=True)
    return np.asarray([(total + 0.5 - sum_above(x, weights)) / (total + 1) for x in ranks])


def points(samples: Samples, weights: Array) -> Array:
    """Where the likelihood sees the rows, (2, R, n). Given uniforms need no new ranks."""
    if samples.is_ranked:
        return weighted_ranks(samples.ranks, weights)
    # In a tail c has no bound, so one row at exactly 0 could outweigh all the others.
    return np.asarray(np.clip(samples.points, samples.n**-2, 1 - samples.n**-2))


def clear_corners(samples: Samples, problem: Problem) -> tuple[Array, Array]:
    """Weights (R, n), under a half for the rows of a cluster and else 1, and the last fit's τ.

    One cluster distorts the fit, and the ranks in the other corners. So they are taken one at a
    time, with a new fit after each.
    """
    assert problem.kernel is not None
    # A free ν could explain any corner that the heaviest tails can.
    family = StudentSlice(DF_RANGE[0]) if problem.free_df else problem.family
    criterion = mmd.criterion(samples, family, problem.kernel)
    tau = tau_series(family, problem.kernel).minimiser(criterion)
    weights = np.ones((samples.replicates, samples.n))
    allowed, live = np.ones((samples.replicates, 4), dtype=bool), np.arange(samples.replicates)
    while True:
        u = weighted_ranks(samples.ranks[:, live], weights[live])
        corners, factors = find_cluster(family, tau[live], u, weights[live], allowed[live])
        weights[live] *= factors
        live, corners = live[corners >= 0], corners[corners >= 0]
        if not len(live):
            return weights, tau
        allowed[live, corners] = False
        u = points(samples.take(live), weights[live])
        tau[live] = best_tau(family, u, weights[live], tau[live], problem.limits)[0]


def fit(samples: Samples, problem: Problem, start: Array | None, rngs: Generators) -> Solution:
    weights, pilot = clear_corners(samples, problem)
    u = points(samples, weights)

    def finish(family: TauFamily, which: slice) -> tuple[Array, Array]:
        tau = best_tau(family, u[:, which], weights[which], pilot[which], problem.limits)[0]
        if problem.limits[0] == 0:
            # Data of the wrong sign lose their corners, and a row in the tail then lifts τ off 0.
            concordance = (weights[which] * (u[:, which] - 0.5).prod(axis=0)).sum(axis=-1)
            tau = np.where((tau < _WEAK_TAU) & (concordance < 0), 0.0, tau)
        return tau, weights[which] * row_weights(density(family, family.features(u[:, which]), tau))

    if not problem.free_df:
        tau, final = finish(problem.family, slice(None))
        return Solution(tau, None, final)
    profile = [best_tau(node, u, weights, pilot, problem.limits)[1] for node in NODE_FAMILIES]
    df = best_df(np.stack(profile, axis=1))
    fits = [finish(StudentSlice(nu), slice(r, r + 1)) for r, nu in enumerate(df)]
    tau, final = map(np.concatenate, zip(*fits, strict=True))
    return Solution(tau, df, final)
