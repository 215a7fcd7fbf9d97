"""Draws of which a shorter one is the beginning of a longer one, as shared draws need.

A sampler's values depend on how many it is asked for. So it is always asked for the same blocks.
"""

from collections.abc import Callable, Iterator

import numpy as np

from copula_mmd.numerics import Array

_FIRST_BLOCK = 64


def _blocks(count: int) -> Iterator[range]:
    """
    >>> list(_blocks(130))
    [range(0, 64), range(64, 128), range(128, 256)]
    """
    block = range(_FIRST_BLOCK)
    while block.start < count:
        yield block
        block = range(block.stop, 2 * block.stop)


def nested_rows(draw: Callable[[int], Array], count: int) -> Array:
    return np.concatenate([draw(len(block)) for block in _blocks(count)])[:count]


def nested_outliers(spoil: Callable[[Array], Array], clean: Array) -> Array:
    """A law sees the even rows of a block first, so that one with two halves alternates."""
    parts = []
    for block in _blocks(len(clean)):
        order = np.arange(block.start, block.stop).reshape(-1, 2).T.ravel()
        spoilt = spoil(clean[order % len(clean)])  # Past the last row, any rows will do.
        parts.append(spoilt[order.argsort()])
    return np.concatenate(parts)[: len(clean)]
