"""The pairs of a sample's columns, as batches of bivariate samples.

Pairs are as alike as replicates are, so a correlation matrix is fitted by the code for a batch.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.numerics import Array, blocks

T = TypeVar("T")

_ROWS_AT_ONCE = 2**17
_MOST_PAIRS = 256


def by_pair(samples: Samples, compute: Callable[[Samples, list[int]], Iterable[T]]) -> Iterator[T]:
    """Yield one result for each pair of columns, in their order.

    `compute` gets a batch of p pairs with their p positions, and returns p results. The batch has
    all the R replicates of its first pair, then those of its second, and so on.
    """
    at_once = min(_ROWS_AT_ONCE // samples.n, _MOST_PAIRS) // samples.replicates
    for part in blocks(len(samples.pairs), at_once):
        batches: dict[Hashable, dict[int, Samples]] = {}
        for position in range(part.start, part.stop):
            pair = samples.pair(*samples.pairs[position])
            # Gaps leave the pairs different lengths, and ties give each a table of its own.
            kind = position if pair.is_coarse else (pair.n, pair.weights is None)
            batches.setdefault(kind, {})[position] = pair
        found: dict[int, T] = {}
        for pairs in batches.values():
            results = compute(_joined(list(pairs.values())), list(pairs))
            found.update(zip(pairs, results, strict=True))
        yield from (found[position] for position in sorted(found))


def over_pairs(samples: Samples, compute: Callable[[Samples, list[int]], Array]) -> Array:
    """Return the array (R, P, ...) of `by_pair`, where `compute` returns an array (p R, ...)."""

    def split(batch: Samples, positions: list[int]) -> Array:
        values = compute(batch, positions)
        return values.reshape(len(positions), samples.replicates, *values.shape[1:])

    return np.ascontiguousarray(np.swapaxes(list(by_pair(samples, split)), 0, 1))


def _joined(pairs: list[Samples]) -> Samples:
    if len(pairs) == 1:
        return pairs[0]
    ranks = np.concatenate([pair.ranks for pair in pairs], axis=1)
    given = None if pairs[0].is_ranked else np.concatenate([pair.points for pair in pairs], axis=1)
    weights = [pair.weights for pair in pairs if pair.weights is not None]
    untied = np.zeros(ranks.shape[:2], dtype=bool)
    return Samples(ranks, given, np.concatenate(weights) if weights else None, untied)
