"""The MMD between samples and their fitted copulas, for whole batches.

MMD² = ‖mₙ‖² + L, where mₙ is the sample's embedding and L the criterion of the `mmd` method. Above
two dimensions, both terms are means over the pairs of columns.
"""

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.kernels import Kernel
from copula_mmd.methods import Estimates, Estimator, Model
from copula_mmd.methods.cml import mean_loss
from copula_mmd.methods.mmd.criterion import (
    criterion,
    criterion_at,
    discrepancy,
    loss_surfaces,
    sample_moments,
)
from copula_mmd.methods.sandwich import influence_on_mean
from copula_mmd.mmd.moments import smooth
from copula_mmd.mmd.splines import grid_for
from copula_mmd.mmd.tables import tau_series
from copula_mmd.numerics import Array


def pair_kernel(estimator: Estimator) -> Kernel:
    """The kernel by which to judge a fit: its own, or else its family's default for a pair."""
    default = Kernel("gaussian", "normal", estimator.model.family.default_gamma["normal"])
    return estimator.kernel or default


def fitted_loss(samples: Samples, estimates: Estimates, kernel: Kernel) -> Array:
    """L at the estimates, (R,)."""
    if samples.has_gaps and samples.replicates > 1:
        each = enumerate(samples.each())
        return np.concatenate(
            [fitted_loss(one, estimates.take(np.array([r])), kernel) for r, one in each]
        )
    model, unrotated = estimates.model, samples.rotated(estimates.model.rotation)
    if not model.is_indexed_by_tau:
        by_pair = [
            [discrepancy(pair, model.family, kernel).values(x[None])[0] for pair in s.each_pair()]
            for s, x in zip(unrotated.each(), estimates.coordinates, strict=True)
        ]
        return np.asarray(np.average(by_pair, axis=1, weights=samples.pair_weights))
    series, losses = tau_series(model.family, kernel), []
    for p, part in enumerate(model.parts(unrotated)):
        x = model.of_pair(estimates.coordinates, p)
        losses.append(series.evaluate(criterion_at(part, model.family, kernel, x), x[:, 0]))
    return np.asarray(np.average(losses, axis=0, weights=model.part_weights(samples)))


def criterion_along(pair: Samples, model: Model, kernel: Kernel, x: Array) -> Array:
    """L (m,) for one unrotated pair, at the coordinates (m, 1) of a model with one parameter."""
    if not model.is_indexed_by_tau:
        return discrepancy(pair, model.family, kernel).values(x)
    return tau_series(model.family, kernel).evaluate(criterion(pair, model.family, kernel), x[:, 0])


def loss_influence(samples: Samples, estimates: Estimates, kernel: Kernel) -> Array:
    """Each row's influence (R, n) on that, up to a term that is the same for every copula."""
    model, total = estimates.model, np.zeros(samples.ranks.shape[1:])
    for p, pair in enumerate(samples.rotated(model.rotation).each_pair()):
        x = model.of_pair(estimates.coordinates, p)
        if model.is_indexed_by_tau and not pair.is_coarse:
            loss = loss_surfaces(model.family, kernel, x)
            influence = influence_on_mean(pair, loss)
        else:
            losses = (discrepancy(sample, model.family, kernel) for sample in pair.each())
            influence = np.array([loss.influence(at) for loss, at in zip(losses, x, strict=True)])
        total += samples.pair_weights[p] * samples.among_all(p, influence)
    return total / model.pair_count


def squared_norm(samples: Samples, kernel: Kernel) -> Array:
    """‖mₙ‖² = (1/n²) ΣΣ k(Uᵢ, Uⱼ), (R,), in time linear in n."""
    grid, total = grid_for(kernel), np.zeros(samples.replicates)
    for r, sample in enumerate(samples.each()):
        for weight, pair in zip(sample.pair_weights, sample.each_pair(), strict=True):
            moments = sample_moments(pair, kernel)
            total[r] += weight * np.vdot(moments, smooth(moments[None], kernel, grid))
    return total / len(samples.pairs)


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
