"""The influence of each row on the reweighted estimate.

The clusters count as known: their rows are left out, and the others are ranked again. The weights
that depend on τ and on the ranks are part of ψ, so the sandwich carries their variation.
"""

from functools import partial

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.families import TauFamily
from copula_mmd.families.student import StudentSlice
from copula_mmd.inference.sandwich import Scores, influence
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.methods.reweighted import clear_corners, points
from copula_mmd.methods.reweighted.likelihood import correction, density, row_weights, soft_log
from copula_mmd.numerics import Array

_STEP = 1e-4


def _scores(estimator: Estimator, parameters: Array) -> Scores:
    """ψ is the gradient of asinh(c/κ) - J, in τ and in Student's log ν, for a batch of one."""
    tau = parameters[0]

    def in_tau(family: TauFamily, u: Array) -> Array:
        weights = row_weights(density(family, family.features(u), tau))
        return np.asarray(weights * family.score(u, tau[:, None]) - correction(family, tau, 1))

    def value(family: TauFamily, u: Array) -> Array:
        c = density(family, family.features(u), tau)
        return np.asarray(soft_log(c) - correction(family, tau))

    if not estimator.free_df:
        return lambda u: in_tau(estimator.family, u)[None]
    below, here, above = (StudentSlice(np.exp(parameters[1, 0] + k * _STEP)) for k in (-1, 0, 1))
    return lambda u: np.array([in_tau(here, u), (value(above, u) - value(below, u)) / (2 * _STEP)])


def reweighted_influence(samples: Samples, estimates: Estimates) -> Array:
    """(R, 1, n); zero for the rows of a cluster."""
    log_df = [] if estimates.df is None else [np.log(estimates.df)]
    parameters = np.array([estimates.tau[:, 0], *log_df])
    scores_at = partial(_scores, estimates.estimator)
    influences = np.zeros((samples.replicates, 1, samples.n))
    weights, _ = clear_corners(samples, estimates.estimator)
    u = points(samples, weights).transpose(1, 2, 0)
    for r, kept in enumerate(weights == 1):
        rest = (Samples.ranked if samples.is_ranked else Samples.given)(u[None, r, kept])
        held = estimates.df_at_boundary[[r]]
        of_rest = influence(rest, scores_at, parameters[:, [r]], held, leave_one_out=True)
        influences[r, :, kept] = of_rest.T / kept.mean()
    return influences
