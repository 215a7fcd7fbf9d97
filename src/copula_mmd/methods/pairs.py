"""The pairs of a sample's columns, as batches of bivariate samples.

Pairs are as alike as replicates are, so a correlation matrix is fitted by the code for a batch.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.numerics import Array

T = TypeVar("T")

_ROWS_AT_ONCE = 2**17
_MOST_PAIRS = 256


def in_batches(
    pairs: Iterable[Samples],
    compute: Callable[[list[Samples], list[int]], Iterable[T]],
    rows_at_once: int = _ROWS_AT_ONCE,
) -> Iterator[T]:
    """Yield one result for each of any pairs, in their order and in bounded memory.

    `compute` gets p pairs that are alike, with their p positions, and returns p results.
    """
    for held in _few_at_a_time(pairs, rows_at_once):
        batches: dict[Hashable, list[int]] = {}
        for position, pair in held.items():
            # Gaps leave the pairs different lengths, and ties give each a table of its own.
            kind = position if pair.is_coarse else (pair.n, pair.weights is None)
            batches.setdefault(kind, []).append(position)
        found: dict[int, T] = {}
        for positions in batches.values():
            results = compute([held[position] for position in positions], positions)
            found.update(zip(positions, results, strict=True))
        yield from (found[position] for position in held)


def _few_at_a_time(pairs: Iterable[Samples], most_rows: int) -> Iterator[dict[int, Samples]]:
    held: dict[int, Samples] = {}
    rows = 0
    for position, pair in enumerate(pairs):
        size = pair.replicates * pair.n
        if rows + size > most_rows or (len(held) + 1) * pair.replicates > _MOST_PAIRS:
            yield held
            held, rows = {}, 0
        held[position] = pair
        rows += size
    yield held


def by_pair(samples: Samples, compute: Callable[[Samples, list[int]], Iterable[T]]) -> Iterator[T]:
    """Return `in_batches` of a sample's pairs of columns, with each batch joined into one.

    The batch has all the R replicates of its first pair, then those of its second, and so on.
    """
    return in_batches(samples.each_pair(), lambda pairs, where: compute(_joined(pairs), where))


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
