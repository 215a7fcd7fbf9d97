"""Minimum MMD: the τ that minimises L(τ) = A(τ) - (2/n) Σ m_τ(Uᵢ).

In 3 to 20 dimensions, the Gaussian copula under the default kernel minimises the joint criterion,
which has a closed form. Every other model minimises the sum of its pairs' criteria.
docs/dimension.md has the measurements behind these choices.
"""

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.families import TauFamily
from copula_mmd.kernels import Kernel
from copula_mmd.methods.correlation import (
    consistent_taus,
    from_taus,
    minimise_over_correlations,
    taus_of,
)
from copula_mmd.methods.degrees import NODE_FAMILIES, best_df, node_weights
from copula_mmd.methods.problem import Generators, Problem, Solution
from copula_mmd.mmd import closed_form
from copula_mmd.mmd.series import Series
from copula_mmd.mmd.solvers import descent, sgd
from copula_mmd.mmd.tables import table_for, tau_series
from copula_mmd.numerics import Array, rowwise_product

SOLVERS = ("global", "descent", "sgd")
MAX_JOINT_DIMENSION = 20
"""Beyond it, every row is far from all others, and the joint minimiser fits single rows."""


def is_joint(family: TauFamily, kernel: Kernel, d: int) -> bool:
    return 2 < d <= MAX_JOINT_DIMENSION and closed_form.has_closed_form(family, kernel)


def joint_gamma(d: int) -> float:
    """The joint criterion's default γ: a smaller one wastes data, a larger one admits outliers."""
    return float(round(0.8 * (d / 2) ** 0.25, 2))


def criterion(samples: Samples, family: TauFamily, kernel: Kernel) -> Array:
    """L as series in τ, (R, terms): evaluate it with `tau_series(family, kernel)`."""
    key = family, kernel
    return samples.kept("criterion", key, lambda: table_for(family, kernel).criterion(samples))


def fit(samples: Samples, problem: Problem, start: Array | None, rngs: Generators) -> Solution:
    family, kernel = problem.family, problem.kernel
    assert kernel is not None
    if is_joint(family, kernel, problem.d):
        return Solution(fit_jointly(samples, kernel.gamma))
    series = tau_series(family, kernel)
    if problem.has_matrix or problem.free_df:
        tau, df, _ = _fit_pairs(samples, problem, kernel, series)
        return Solution(consistent_taus(tau, problem.d) if problem.has_matrix else tau[:, 0], df)
    if problem.solver == "global":
        return Solution(series.minimiser(criterion(samples, family, kernel), problem.limits[0]))
    start = samples.kendall[:, 0] if start is None else start
    if problem.solver == "descent":
        return Solution(descent(series, criterion(samples, family, kernel), start))
    x = samples.on_scale(kernel.scale)
    rngs = rngs or [np.random.default_rng() for _ in start]
    return Solution(
        np.array([sgd(family, kernel, x[:, r], start[r], g) for r, g in enumerate(rngs)])
    )


def _fit_pairs(samples: Samples, problem: Problem, kernel: Kernel, series: Series) -> Solution:
    """One τ for each pair, (R, P), and one ν for them all if it is free."""
    families = NODE_FAMILIES if problem.free_df else (problem.family,)
    pairs = (samples.pair(i, j) for i, j in samples.pairs)
    by_pair = np.array([[criterion(pair, family, kernel) for family in families] for pair in pairs])
    criteria = np.ascontiguousarray(by_pair.transpose(2, 0, 1, 3))  # (R, P, families, terms)
    if not problem.free_df:
        return Solution(series.minimiser(criteria[:, :, 0]))
    df = best_df(series.evaluate(criteria, series.minimiser(criteria)).sum(axis=1))
    return Solution(series.minimiser(rowwise_product(node_weights(df)[:, None], criteria)), df)


def fit_jointly(samples: Samples, gamma: float) -> Array:
    """The taus (R, P) of the Gaussian copulas that minimise the joint criterion."""

    def one(z: Array, kendall: Array) -> Array:
        start = from_taus(kendall, samples.d, 0.01)
        # L shrinks geometrically with d, so the optimiser's tolerances need it in units of A.
        unit = closed_form.inner_product(start, start, gamma)

        def objective(correlation: Array) -> tuple[float, Array]:
            value, gradient = closed_form.criterion(correlation, z, gamma)
            return value / unit, gradient / unit

        return taus_of(minimise_over_correlations(objective, start))

    z = samples.on_scale("normal")
    return np.array([one(z[:, r], kendall) for r, kendall in enumerate(samples.kendall)])
