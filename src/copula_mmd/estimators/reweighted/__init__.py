"""Reweighted likelihood: an MMD fit finds the outliers, and likelihood finishes without them."""

import numpy as np

from copula_mmd.estimators import mmd
from copula_mmd.estimators.degrees import NODE_FAMILIES, best_df
from copula_mmd.estimators.problem import Generators, Problem, Solution
from copula_mmd.estimators.reweighted.corners import cluster_weights
from copula_mmd.estimators.reweighted.mixture import fit_mixture
from copula_mmd.families.student import DF_RANGE, StudentFamily
from copula_mmd.mmd.tables import tau_series
from copula_mmd.numerics import Array
from copula_mmd.ranks import sum_above
from copula_mmd.samples import Samples

MOST_CLUSTERS = 4
RERANK = 0


def weighted_ranks(ranks: Array, weights: Array) -> Array:
    total = weights.sum(axis=-1, keepdims=True)
    return np.array([total + 0.5 - sum_above(x, weights) for x in ranks]) / (total + 1)


def points(samples: Samples, weights: Array) -> Array:
    return weighted_ranks(samples.ranks, weights) if samples.is_ranked else samples.points


def fit(samples: Samples, problem: Problem, start: Array | None, rngs: Generators) -> Solution:
    assert problem.kernel is not None
    family = StudentFamily(DF_RANGE[0]) if problem.free_df else problem.family
    tau = tau_series(family.two_sided).minimiser(mmd.criterion(samples, family, problem.kernel))
    weights = np.ones((samples.replicates, samples.n))
    share, inlying, live = np.zeros(len(tau)), weights.copy(), np.arange(len(tau))
    for k in range(MOST_CLUSTERS):
        u = weighted_ranks(samples.ranks[:, live], weights[live])
        factors = cluster_weights(family, tau[live], share[live], u, weights[live])
        weights[live] *= factors
        found = live[(factors < 1).any(axis=-1)]
        live = found if k else live
        if len(live):
            u = points(samples.take(live), weights[live])
            tau[live], share[live], _, inlying[live] = fit_mixture(
                family, u, weights[live], problem.limits
            )
        live = found
        if not len(live):
            break
    for _ in range(RERANK):
        live = np.flatnonzero(share)
        if len(live):
            u = points(samples.take(live), weights[live] * inlying[live])
            tau[live], share[live], _, inlying[live] = fit_mixture(
                family, u, weights[live], problem.limits
            )
    if not problem.free_df:
        return Solution(tau, None, weights * inlying)
    u = points(samples, weights)
    profile = [fit_mixture(node, u, weights, problem.limits).loss for node in NODE_FAMILIES]
    df = best_df(np.stack(profile, axis=1))
    for r, nu in enumerate(df):
        mixture = fit_mixture(StudentFamily(nu), u[:, [r]], weights[[r]], problem.limits)
        tau[r], inlying[r] = mixture.tau[0], mixture.inlying[0]
    return Solution(tau, df, weights * inlying)
