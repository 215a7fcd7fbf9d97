"""Each pair of columns as it would be without its outliers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.data.ties import is_coarse
from copula_mmd.numerics import Array
from copula_mmd.outliers.verdict import verdict_of

_MOST_KEPT = 10**6
"""Pairs times rows. Beyond that, each pair is made again when it is needed."""


class SoundPair(NamedTuple):
    rows: Array
    """Those of the sample that may be sound in both columns."""
    samples: Samples
    """Those rows alone, weighted by that chance and ranked anew."""


def sound_pair(sample: Samples, position: int) -> SoundPair:
    kept: dict[int, SoundPair] = sample.remembered("sound", None, dict)
    if position in kept:
        return kept[position]
    i, j = sample.pairs[position]
    pair = SoundPair(*sample.pair(i, j).discounted(verdict_of(sample).sound_in(i, j)))
    if sample.d == 2 or len(sample.pairs) * sample.n <= _MOST_KEPT:
        kept[position] = pair
    return pair


def sound_pairs(sample: Samples) -> Iterator[SoundPair]:
    return (sound_pair(sample, position) for position in range(len(sample.pairs)))


def has_sound_ties(sample: Samples, sound: Array) -> bool:
    """Whether a column is coarse even without its outliers, given the cells' chances (d, n)."""
    coarse = np.flatnonzero(sample.coarse[:, 0])
    return any(is_coarse(sample.ranks[j, 0, sound[j] >= 0.5], None) for j in coarse)
