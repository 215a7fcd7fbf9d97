"""The sandwich of the bounded likelihood.

The weights that depend on τ and on the ranks are part of ψ, so it carries their variation.
"""

from functools import partial

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.families import TauFamily
from copula_mmd.methods.model import Model
from copula_mmd.methods.profile import tau_family
from copula_mmd.methods.reweighted.likelihood import (
    BinnedSoftLikelihood,
    correction,
    density,
    row_weights,
    soft_log,
)
from copula_mmd.methods.sandwich import Sandwich, Scores
from copula_mmd.numerics import Array

_STEP = 1e-4


def sandwich(model: Model, sample: Samples, x: Array) -> Sandwich:
    """For a batch of one."""
    if sample.is_coarse:
        return Sandwich.of_losses([BinnedSoftLikelihood(sample, model.family)], x)
    return Sandwich.of_scores(sample, partial(_scores, model), x, leave_one_out=True)


def _scores(model: Model, x: Array) -> Scores:
    """ψ is the gradient of asinh(c/κ) - J."""
    tau, here = x[:, 0], tau_family(model.family, x[0])

    def in_tau(u: Array) -> Array:
        weights = row_weights(density(here, here.features(u), tau))
        return np.asarray(weights * here.score(u, tau[:, None]) - correction(here, tau, 1))

    def value(family: TauFamily, u: Array) -> Array:
        c = density(family, family.features(u), tau)
        return np.asarray(soft_log(c) - correction(family, tau))

    if model.profile is None:
        return lambda u: in_tau(u)[None]
    below, above = (model.profile.slice_at(x[0, 1] + step) for step in (-_STEP, _STEP))
    return lambda u: np.array([in_tau(u), (value(above, u) - value(below, u)) / (2 * _STEP)])
