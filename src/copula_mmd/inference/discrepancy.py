"""The MMD between samples and their fitted copulas, for whole batches.

MMD² = ‖mₙ‖² + L, where mₙ is the sample's embedding and L the criterion of the `mmd` method. Above
two dimensions, both terms are means over the pairs of columns.
"""

from collections.abc import Iterator

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.kernels import Kernel
from copula_mmd.methods import Estimates, Estimator, Model
from copula_mmd.methods.cml import mean_loss
from copula_mmd.methods.mmd.criterion import (
    criteria,
    criterion_at,
    discrepancy,
    table_influences,
)
from copula_mmd.methods.pairs import by_pair
from copula_mmd.mmd.tables import tau_series
from copula_mmd.numerics import Array


def pair_kernel(estimator: Estimator) -> Kernel:
    """The kernel by which to judge a fit: its own, or else its family's default for a pair."""
    default = Kernel("gaussian", "normal", estimator.model.family.default_gamma["normal"])
    return estimator.kernel or default


def fitted_loss(samples: Samples, estimates: Estimates, kernel: Kernel) -> Array:
    """Return the criterion L (R,) at the estimates."""
    model, x = estimates.model, estimates.coordinates
    unrotated = samples.rotated(model.rotation)
    if not samples.has_gaps:
        return criterion_at(unrotated, model, kernel, x)
    each = zip(unrotated.each(), x[:, None], strict=True)
    return np.concatenate([criterion_at(sample, model, kernel, at) for sample, at in each])


def criterion_along(pair: Samples, model: Model, kernel: Kernel, x: Array) -> Array:
    """Return L (m,) of one unrotated pair, at coordinates (m, 1) of a model with one parameter."""
    if not model.is_indexed_by_tau:
        return discrepancy(pair, model.family, kernel).values(x)
    terms = criteria(pair, Model(model.family, 0, 2), kernel)[0, 0]
    return tau_series(model.family, kernel).evaluate(terms, x[:, 0])


def loss_influence(samples: Samples, estimates: Estimates, kernel: Kernel) -> Array:
    """Return each row's influence (R, n) on `fitted_loss`, up to a term that no copula changes."""
    model, family = estimates.model, estimates.model.family

    def of_batch(pairs: Samples, positions: list[int]) -> Iterator[Array]:
        x = model.of_pairs(estimates.coordinates, positions)
        if model.is_indexed_by_tau and not pairs.is_coarse:
            (influence,) = table_influences(pairs, family, kernel, x, [(0, 0)])
        else:
            each = zip(pairs.each(), x, strict=True)
            influence = np.array([discrepancy(s, family, kernel).influence(at) for s, at in each])
        return map(samples.among_all, positions, np.split(influence, len(positions)))

    of_pairs = by_pair(samples.rotated(model.rotation), of_batch)
    terms = zip(samples.pair_weights, of_pairs, strict=True)
    return np.asarray(sum(weight * term for weight, term in terms) / model.pair_count)


def log_likelihood(samples: Samples, estimates: Estimates) -> Array:
    """Σ log c (R,), with weights of mean 1. A tied row has the mean of c over its rectangle."""
    model, means = estimates.model, np.zeros(samples.replicates)
    if not model.family.parameters:
        return means
    for r, sample in enumerate(samples.each()):
        if sample.is_pairwise:
            unrotated = sample.rotated(model.rotation)
            x = estimates.coordinates[[r]]
            used = np.mean([sample.weights_in(i, j) @ sample.shares[0] for i, j in sample.pairs])
            means[r] = -used * mean_loss(unrotated, model, model.family, x)[0]
        else:
            means[r] = sample.mean(estimates.copula(r).logpdf(sample.u))[0]
    return np.asarray(samples.n * means)


def parameter_count(model: Model) -> int:
    return int(model.box.shape[1])
