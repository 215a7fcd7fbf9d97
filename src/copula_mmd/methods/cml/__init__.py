"""Canonical maximum likelihood: the global maximum of Σ log c(Uᵢ).

A tied row has the model's mass on its rectangle in place of c. Above two dimensions that mass has
no practical formula, so tied data maximise the sum of their pairs' likelihoods, as do data with
gaps.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.families import Family, TauFamily
from copula_mmd.methods.brent import minimise, scan_points
from copula_mmd.methods.cml.likelihood import likelihood, negative_log_likelihood, scores
from copula_mmd.methods.cml.matrix_fit import likeliest_taus, matrix_fit_influences, matrix_loss
from copula_mmd.methods.method import Generators, Method
from copula_mmd.methods.model import Model
from copula_mmd.methods.profile import fit_by_slices
from copula_mmd.methods.sandwich import Sandwich, pairwise_influences
from copula_mmd.numerics import Array


@dataclass(frozen=True)
class MaximumLikelihood(Method):
    name, title, colour = "cml", "CML", "#D55E00"
    needs_density = True

    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        if not model.is_indexed_by_tau:
            losses = (likelihood(sample, model.family) for sample in samples.each())
            return np.array([loss.minimiser() for loss in losses])
        return fit_by_slices(samples, model.family, partial(_fit_slice, model))

    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        if not model.has_matrix:
            return sandwich(model, samples, x).influences(model, x)
        if not samples.is_pairwise:
            each = zip(samples.each(), x, strict=True)
            by_sample = (matrix_fit_influences(sample, model, at) for sample, at in each)
            return map(np.concatenate, zip(*by_sample, strict=True))
        return pairwise_influences(samples, model, x, partial(sandwich, model))


def sandwich(model: Model, samples: Samples, x: Array) -> Sandwich:
    if model.is_indexed_by_tau and not samples.is_pairwise:
        return Sandwich.of_scores(samples, partial(scores, model.family), x, leave_one_out=True)
    return Sandwich.of_losses([likelihood(sample, model.family) for sample in samples.each()], x)


def _fit_slice(model: Model, samples: Samples, family: TauFamily) -> tuple[Array, Array]:
    """Return the likeliest taus (R, own_count) of a family that τ indexes, and the losses (R,)."""
    if model.has_matrix and not samples.is_pairwise:
        return likeliest_taus(samples, family)

    def minima(part: Samples) -> Array:
        if part.is_pairwise:
            losses = (likelihood(sample, family) for sample in part.each())
            return np.array([loss.least_over_tau(model.limits) for loss in losses])
        objective = negative_log_likelihood(part, family)
        return np.transpose(minimise(objective, part.replicates, scan_points(*model.limits)))

    tau, least = model.over_parts(minima, samples).transpose(2, 0, 1)
    return model.consistent(tau), (least * model.part_weights(samples)).sum(axis=1)


def mean_loss(samples: Samples, model: Model, family: Family, x: Array) -> Array:
    """Return the mean of -log c (R,) at coordinates (R, M) of the model's family, or of a slice."""
    if model.has_matrix and not samples.is_pairwise:
        assert isinstance(family, TauFamily)
        return matrix_loss(samples, family, x)

    def of_part(part: Samples, at: Array) -> Array:
        if isinstance(family, TauFamily) and not part.is_pairwise:
            return negative_log_likelihood(part, family)(np.arange(len(at)), at[:, :1])[:, 0]
        each = zip(part.each(), at[:, None], strict=True)
        return np.concatenate([likelihood(sample, family).values(own) for sample, own in each])

    total = (model.over_parts(of_part, samples, x) * model.part_weights(samples)).sum(axis=1)
    # A column enters d - 1 of the pairs' likelihoods.
    return np.asarray(total / (model.d - 1) if samples.is_pairwise else total)
