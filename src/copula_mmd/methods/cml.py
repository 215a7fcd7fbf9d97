"""Canonical maximum likelihood: the global maximum of Σ log c(Uᵢ) over the whole range of τ."""

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.families import TauFamily
from copula_mmd.families.elliptical import EllipticalFamily
from copula_mmd.families.student import StudentSlice
from copula_mmd.methods.correlation import (
    from_taus,
    matrix_of,
    minimise_over_correlations,
    taus_of,
)
from copula_mmd.methods.degrees import NODE_FAMILIES, best_df
from copula_mmd.methods.problem import Generators, Problem, Solution
from copula_mmd.methods.search import Objective, minimise, scan_points
from copula_mmd.models import Gaussian
from copula_mmd.numerics import Array, blocks

_POINTS_AT_ONCE = 2**13


def negative_log_likelihood(family: TauFamily, samples: Samples) -> Objective:
    """(replicates, τ) to the mean of -log c over the rows, for a model with one τ."""
    if family == Gaussian.family:
        return _gaussian_objective(samples)
    features = family.features(samples.points)

    def objective(which: Array, tau: Array) -> Array:
        theta, total = np.asarray(family.theta(tau))[:, None], np.zeros(len(which))
        for part in blocks(len(which), _POINTS_AT_ONCE // samples.n):
            for rows in blocks(samples.n, _POINTS_AT_ONCE):
                log_c = family.log_density(features[:, which[part], rows], theta[part])
                total[part] -= np.sum(log_c, axis=-1)
        return np.asarray(total / samples.n)

    return objective


def _gaussian_objective(samples: Samples) -> Objective:
    """The Gaussian likelihood depends on the data only through two means."""
    x, y = samples.on_scale("normal")
    squares, product = (x * x + y * y).mean(axis=-1), (x * y).mean(axis=-1)

    def objective(which: Array, tau: Array) -> Array:
        rho, spread = np.sin(tau * np.pi / 2), np.cos(tau * np.pi / 2) ** 2
        quadratic = rho * (rho * squares[which] - 2 * product[which]) / spread
        return np.asarray((np.log(spread) + quadratic) / 2)

    return objective


def _fit_matrix(family: EllipticalFamily, samples: Samples) -> Array:
    """The taus (R, P) of the likeliest correlation matrices, searched from Kendall's."""
    features = family.features(samples.points)

    def one(x: Array, kendall: Array) -> Array:
        def objective(correlation: Array) -> tuple[float, Array]:
            precision = np.linalg.inv(correlation)
            y = precision @ x
            q = np.einsum("jn,jn->n", x, y)
            value = np.linalg.slogdet(correlation)[1] / 2 - family.log_generator(q, len(x)).mean()
            return value, precision / 2 + (y * family.log_generator_slope(q, len(x))) @ y.T / len(q)

        return taus_of(minimise_over_correlations(objective, from_taus(kendall, len(x), 0.01)))

    return np.array([one(features[:-1, r], kendall) for r, kendall in enumerate(samples.kendall)])


def _loss_at(family: EllipticalFamily, samples: Samples, tau: Array) -> Array:
    if samples.d == 2:
        return negative_log_likelihood(family, samples)(np.arange(len(tau)), tau)
    features = family.features(samples.points)
    matrices = enumerate(matrix_of(np.asarray(family.theta(tau)), samples.d))
    return -np.array([family.joint_log_density(features[:, r], m).mean() for r, m in matrices])


def _fit_tau(
    family: TauFamily, samples: Samples, limits: tuple[float, float]
) -> tuple[Array, Array]:
    """τ, and the mean of -log c there."""
    if samples.d > 2 and isinstance(family, EllipticalFamily):
        tau = _fit_matrix(family, samples)
        return tau, _loss_at(family, samples, tau)
    objective = negative_log_likelihood(family, samples)
    return minimise(objective, samples.replicates, scan_points(*limits))


def df_given_tau(samples: Samples, tau: Array) -> Array:
    """The likeliest ν of the Student copula at each replicate's τ."""
    return best_df(np.stack([_loss_at(family, samples, tau) for family in NODE_FAMILIES], axis=1))


def fit(samples: Samples, problem: Problem, start: Array | None, rngs: Generators) -> Solution:
    if not problem.free_df:
        return Solution(_fit_tau(problem.family, samples, problem.limits)[0])
    profile = [_fit_tau(family, samples, problem.limits)[1] for family in NODE_FAMILIES]
    df = best_df(np.stack(profile, axis=1))
    taus = [
        _fit_tau(StudentSlice(nu), samples.take(slice(r, r + 1)), problem.limits)[0]
        for r, nu in enumerate(df)
    ]
    return Solution(np.concatenate(taus), df)
