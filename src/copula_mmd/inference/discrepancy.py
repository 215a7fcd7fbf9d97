"""How well fitted copulas match their samples: the MMD, a test by it, and the log-likelihood.

MMD² = ‖mₙ‖² + L, where mₙ is the sample's embedding and L the criterion of the `mmd` method. Above
two dimensions, both terms are means over the pairs of columns.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from copula_mmd.data.gaps import SamplesWithGaps
from copula_mmd.data.samples import Samples
from copula_mmd.errors import InputError, integer_in
from copula_mmd.inference.intervals import MAX_RESAMPLES
from copula_mmd.kernels import Kernel
from copula_mmd.methods import Estimates, Estimator, Model
from copula_mmd.methods.cml import mean_loss
from copula_mmd.methods.method import Generators
from copula_mmd.methods.mmd.criterion import (
    criteria,
    criterion_at,
    discrepancy,
    squared_norm,
    table_scores,
)
from copula_mmd.methods.pairs import by_pair
from copula_mmd.methods.sandwich import influence_on_mean
from copula_mmd.mmd.tables import tau_series
from copula_mmd.models import Copula
from copula_mmd.numerics import Array, blocks
from copula_mmd.pace import OnProgress, paced_resamples

MAX_WORK = 10**10
"""The test's limit on rows × pairs of columns × resamples."""

_VALUES_AT_ONCE = 2**18


def pair_kernel(estimator: Estimator) -> Kernel:
    """Return the kernel that measures a fit: its own, or else its family's default for a pair."""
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
            (influence,) = influence_on_mean(pairs, table_scores(family, kernel, [(0, 0)], x))
        else:
            each = zip(pairs.each(), x, strict=True)
            influence = np.array([discrepancy(s, family, kernel).influence(at) for s, at in each])
        return map(samples.among_all, positions, np.split(influence, len(positions)))

    of_pairs = by_pair(samples.rotated(model.rotation), of_batch)
    terms = zip(samples.pair_weights, of_pairs, strict=True)
    return np.asarray(sum(weight * term for weight, term in terms) / model.pair_count)


def log_likelihood(samples: Samples, estimates: Estimates) -> Array:
    """Return Σ log c (R,), with weights of mean 1. A tied row has its rectangle's mean of c."""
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


class Goodness(NamedTuple):
    """The statistics n MMD² (R,) of a batch, and their p-values (R,)."""

    statistic: Array
    p_value: Array


def goodness_of_fit(
    samples: Samples,
    estimates: Estimates,
    *,
    resamples: int = 1000,
    rngs: Generators = None,
    progress: OnProgress = None,
) -> Goodness:
    """Test whether each sample comes from its fitted family: MMD² against a parametric bootstrap.

    Each resample is drawn from the fitted copula, ranked, given the data's own ties and gaps, and
    fitted anew. Weights are dealt to its rows at random. The p-value counts the sample among its
    resamples, so it is never 0.
    """
    count = integer_in("resamples", resamples, 1, MAX_RESAMPLES)
    if (work := samples.n * len(samples.pairs) * count) > MAX_WORK:
        raise InputError(
            f"Rows × pairs × resamples is {work:,}, and the test's limit is {MAX_WORK:,}. "
            "Use fewer resamples."
        )
    observed, as_large = _statistic(samples, estimates), np.zeros(samples.replicates)
    for r, sample in enumerate(samples.each()):
        rng = rngs[r] if rngs else np.random.default_rng(0)
        done = r * count
        batches = _bootstrap(sample, estimates.estimator, estimates.copula(r), count, rng)
        for drawn, refits in batches:
            # Few or tied rows can repeat the sample exactly, and rounding must not hide that.
            as_large[r] += (_statistic(drawn, refits) >= observed[r] - 1e-7).sum()
            done += drawn.replicates
            if progress:
                progress(done, samples.replicates * count)
    return Goodness(observed, (1 + as_large) / (1 + count))


def _statistic(samples: Samples, estimates: Estimates) -> Array:
    """Return n MMD² between each sample and its fit."""
    kernel = pair_kernel(estimates.estimator)
    squared = squared_norm(samples, kernel) + fitted_loss(samples, estimates, kernel)
    return np.asarray(samples.n * squared)


def _bootstrap(
    sample: Samples, estimator: Estimator, copula: Copula, count: int, rng: np.random.Generator
) -> Iterator[tuple[Samples, Estimates]]:
    """Yield batches of draws with their fits. A column's k-th value gets the data's k-th rank."""
    is_gap = sample.counted == 0
    in_order = np.take_along_axis(sample.ranks, np.lexsort([sample.ranks, is_gap]), axis=-1)
    parts = blocks(count, min(_VALUES_AT_ONCE // in_order.size, 128))
    for part in paced_resamples(parts, count):
        size = part.stop - part.start
        u = copula.rvs(size * sample.n, rng=rng).T.reshape(sample.d, size, sample.n)
        ranks = np.empty(u.shape, in_order.dtype)
        np.put_along_axis(ranks, (u + 2 * is_gap).argsort(), in_order, axis=-1)
        weights = None if sample.weights is None else sample.weights.repeat(size, axis=0)
        coarse = sample.coarse.repeat(size, axis=1)
        drawn = Samples(ranks, None if sample.is_ranked else u, weights, coarse)
        if sample.has_gaps:
            drawn = SamplesWithGaps(drawn, sample.counted.repeat(size, axis=1))
        yield drawn, estimator.fit(drawn, rngs=[rng] * size)
