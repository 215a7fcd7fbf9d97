"""Refits of one sample's resamples, which are ranked anew and fitted in batches."""

import math

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import Serial
from copula_mmd.methods import Estimator
from copula_mmd.numerics import Array, Seed, blocks
from copula_mmd.pace import paced_resamples

_VALUES_AT_ONCE = 2**20


def refits(
    sample: Samples,
    estimator: Estimator,
    count: int,
    rng: Seed,
    subsample_size: int | None = None,
    serial: Serial | None = None,
) -> Array:
    """Return the coordinates (count, M) of one sample's resamples; NaN if a column is constant.

    A bootstrap draws n rows with replacement; given a size, that many rows without. The rows of a
    series are drawn in runs.
    """
    generator, found = np.random.default_rng(rng), []
    parts = blocks(count, min(_VALUES_AT_ONCE // (sample.n * sample.d), 1024))
    for part in paced_resamples(parts, count):
        k = part.stop - part.start
        rows = resampled_rows(sample, k, generator, subsample_size, serial)
        found.append(estimator.fit(sample.of_rows(rows), rngs=[generator] * k).coordinates)
    return np.concatenate(found)


def resampled_rows(
    sample: Samples,
    count: int,
    rng: np.random.Generator,
    size: int | None = None,
    serial: Serial | None = None,
) -> Array:
    """Return the rows (count, n or size) of some resamples."""
    if serial:
        return _runs(sample.n, serial.block, count, size, rng)
    # Rows are numbered in sorted order, so that a seed ignores the data's order.
    n, in_order = sample.n, np.lexsort([sample.shares[0], *sample.ranks[:, 0]])
    if size is None:
        return np.asarray(in_order[rng.integers(n, size=(count, n))])
    return np.asarray(in_order[[rng.choice(n, size, replace=False) for _ in range(count)]])


def _runs(n: int, length: int, count: int, size: int | None, rng: np.random.Generator) -> Array:
    """Draw runs of rows from the series joined in a circle, so that every row is as likely."""
    if size is None:
        starts = rng.integers(n, size=(count, math.ceil(n / length)))
    else:
        slots = rng.permuted(np.tile(np.arange(0, n, length), (count, 1)), axis=1)
        starts = slots + rng.integers(n, size=(count, 1))
    rows = (starts[..., None] + np.arange(length)).reshape(count, -1)
    return np.asarray(rows[:, : size or n] % n)
