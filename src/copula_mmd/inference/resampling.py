"""Refits of one sample's resamples, which are ranked anew and fitted in batches."""

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.methods import Estimator
from copula_mmd.numerics import Array, Seed, blocks

_VALUES_AT_ONCE = 2**20


def refits(
    sample: Samples, estimator: Estimator, count: int, rng: Seed, subsample_size: int | None = None
) -> Array:
    """τ̂ of `count` resamples of a batch of one, (count, P); NaN where a column came out constant.

    A bootstrap draws n rows with replacement; given a size, that many rows without.
    """
    n, generator = sample.n, np.random.default_rng(rng)
    taus = []
    for part in blocks(count, min(_VALUES_AT_ONCE // (n * sample.d), 1024)):
        k = part.stop - part.start
        if subsample_size is None:
            rows = generator.integers(n, size=(k, n))
        else:
            rows = np.array([generator.choice(n, subsample_size, replace=False) for _ in range(k)])
        taus.append(estimator.fit(sample.resampled(rows), rngs=[generator] * k).tau)
    return np.concatenate(taus)
