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
from copula_mmd.methods.box import minimise, scan_points
from copula_mmd.methods.cml.likelihood import likelihood, negative_log_likelihood, scores
from copula_mmd.methods.cml.matrix_fit import likeliest_taus, matrix_fit_influences, matrix_loss
from copula_mmd.methods.correlation import consistent_taus
from copula_mmd.methods.method import Generators, Method
from copula_mmd.methods.model import Model
from copula_mmd.methods.profile import fit_by_slices, is_elliptical
from copula_mmd.methods.sandwich import Sandwich, pairwise_influences
from copula_mmd.models import Gaussian
from copula_mmd.numerics import Array


@dataclass(frozen=True)
class MaximumLikelihood(Method):
    name, title, colour = "cml", "CML", "#D55E00"
    needs_density = True

    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        if not model.is_indexed_by_tau:
            losses = (likelihood(sample, model.family) for sample in samples.each())
            return np.array([loss.minimiser() for loss in losses])
        fit_slice = _fit_pairwise if samples.is_pairwise else _fit_whole_rows
        return fit_by_slices(samples, model.family, partial(fit_slice, model))

    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        if model.has_matrix and not samples.is_pairwise:
            each = zip(samples.each(), x, strict=True)
            by_sample = (matrix_fit_influences(sample, model, at) for sample, at in each)
            return map(np.concatenate, zip(*by_sample, strict=True))
        return pairwise_influences(samples, model, x, partial(sandwich, model))

    def microseconds(self, model: Model, n: int) -> float:
        if not model.is_indexed_by_tau:
            return (2000 + 3.0 * n) * len(model.family.parameters)
        if model.d == 2 and model.family == Gaussian.family:  # Two means are all it needs.
            return 10 + 0.02 * n
        return (10 + 0.7 * n) * (15 if model.profile else 1)

    def tied_microseconds(self, model: Model) -> float:
        """The masses of rectangles need the cdf, which an elliptical family must integrate."""
        if is_elliptical(model.family):
            return 90_000.0 * (10 if model.profile else 1)
        return 10_000.0


def sandwich(model: Model, samples: Samples, x: Array) -> Sandwich:
    if model.is_indexed_by_tau and not samples.is_pairwise:
        return Sandwich.of_scores(samples, partial(scores, model.family), x, leave_one_out=True)
    return Sandwich.of_losses([likelihood(sample, model.family) for sample in samples.each()], x)


def _fit_whole_rows(model: Model, samples: Samples, family: TauFamily) -> tuple[Array, Array]:
    if model.has_matrix:
        tau = likeliest_taus(samples, family)
        return tau, matrix_loss(samples, family, tau)
    objective = negative_log_likelihood(samples, family)
    tau, least = minimise(objective, samples.replicates, scan_points(*model.limits))
    return tau[:, None], least


def _fit_pairwise(model: Model, samples: Samples, family: TauFamily) -> tuple[Array, Array]:
    minima = np.array(
        [
            [likelihood(part, family).least_over_tau(model.limits) for part in model.parts(sample)]
            for sample in samples.each()
        ]
    )
    tau, least = minima[..., 0], (minima[..., 1] * model.part_weights(samples)).sum(axis=1)
    return (consistent_taus(tau, model.d) if model.has_matrix else tau), least


def mean_loss(samples: Samples, model: Model, family: Family, x: Array) -> Array:
    """The mean of -log c (R,), at coordinates (R, M) of `family`: the model's, or a slice of it.

    A column of tied data enters d - 1 of the pairs' likelihoods, so their sum is divided by that.
    """
    if model.has_matrix and not samples.is_pairwise:
        assert isinstance(family, TauFamily)
        return matrix_loss(samples, family, x)
    if isinstance(family, TauFamily) and not samples.is_pairwise:
        return negative_log_likelihood(samples, family)(np.arange(len(x)), x[:, 0])
    totals = [
        sum(
            model.part_weights(sample)[p]
            * likelihood(part, family).values(model.of_pair(estimate, p)[None])[0]
            for p, part in enumerate(model.parts(sample))
        )
        for sample, estimate in zip(samples.each(), x, strict=True)
    ]
    return np.asarray(np.array(totals) / (model.d - 1))
