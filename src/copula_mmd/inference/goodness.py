"""A test that samples come from the fitted family: MMD², against a parametric bootstrap.

Each bootstrap sample is drawn from the fitted copula, ranked, given the data's own pattern of ties
and gaps in every column, and fitted anew, so that it has been through all that the data have.
Weights are dealt to its rows at random.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.errors import InputError, integer_in
from copula_mmd.inference.discrepancy import fitted_loss, pair_kernel
from copula_mmd.inference.intervals import MAX_RESAMPLES
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.methods.method import Generators
from copula_mmd.methods.mmd.criterion import squared_norm
from copula_mmd.models import Copula
from copula_mmd.numerics import Array, blocks
from copula_mmd.pace import OnProgress, paced_resamples

MAX_WORK = 10**10
"""Rows times pairs of columns times resamples."""

_VALUES_AT_ONCE = 2**18


class Goodness(NamedTuple):
    statistic: Array
    """n MMD², (R,)."""
    p_value: Array
    """(R,)."""


def goodness_of_fit(
    samples: Samples,
    estimates: Estimates,
    *,
    resamples: int = 1000,
    rngs: Generators = None,
    progress: OnProgress = None,
) -> Goodness:
    """Test each sample. The p-value counts the sample among its resamples, so it is never 0."""
    count = integer_in("resamples", resamples, 1, MAX_RESAMPLES)
    if (work := samples.n * len(samples.pairs) * count) > MAX_WORK:
        raise InputError(
            f"Rows × pairs × resamples is {work:,}, and the test's limit is {MAX_WORK:,}. "
            "Use fewer resamples."
        )
    observed, as_large = statistic(samples, estimates), np.zeros(samples.replicates)
    for r, sample in enumerate(samples.each()):
        rng = rngs[r] if rngs else np.random.default_rng(0)
        done = r * count
        batches = _bootstrap(sample, estimates.estimator, estimates.copula(r), count, rng)
        for drawn, refits in batches:
            # Few or tied rows can repeat the sample exactly, and rounding must not hide that.
            as_large[r] += (statistic(drawn, refits) >= observed[r] - 1e-7).sum()
            done += drawn.replicates
            if progress:
                progress(done, samples.replicates * count)
    return Goodness(observed, (1 + as_large) / (1 + count))


def statistic(samples: Samples, estimates: Estimates) -> Array:
    """n MMD² between each sample and its fit."""
    kernel = pair_kernel(estimates.estimator)
    squared = squared_norm(samples, kernel) + fitted_loss(samples, estimates, kernel)
    return np.asarray(samples.n * squared)


def _bootstrap(
    sample: Samples, estimator: Estimator, copula: Copula, count: int, rng: np.random.Generator
) -> Iterator[tuple[Samples, Estimates]]:
    """Batches of draws with their fits. A column's k-th value takes the sample's k-th rank."""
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
        cells = sample.counted.repeat(size, axis=1) if sample.has_gaps else None
        drawn = Samples(ranks, None if sample.is_ranked else u, weights, coarse, cells)
        yield drawn, estimator.fit(drawn, rngs=[rng] * size)
