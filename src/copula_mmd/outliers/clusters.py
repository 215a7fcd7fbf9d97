"""The search for a cluster in one pair of columns: steps 3 to 6 of docs/outliers.md.

Boxes of bins are scanned, a group is fitted from the best of them, and a rule tests the group.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar

import numpy as np

from copula_mmd.data.contingency import Bins
from copula_mmd.numerics import TINY, Array
from copula_mmd.outliers import constants as K
from copula_mmd.outliers.mixture import Mixture, likeliest_group

_TAIL = 1 / K.BLOCKS


@dataclass(frozen=True)
class AnyGroup:
    """The rule for a group that is worth naming. Its `null` is the mixture without a group."""

    pairs: int
    """The number of pairs of columns that are searched."""
    most_share: ClassVar[float] = K.MOST_SHARE
    least_density: ClassVar[float] = 0
    least_excess: ClassVar[float] = 1
    """In standard deviations. A box with a smaller excess of rows is not worth its logarithms."""

    @property
    def penalty(self) -> float:
        return K.PENALTY + math.log(self.pairs)

    def starts(self, null: Mixture) -> list[list[Array]]:
        """Return batches of starts (a, b). A batch is fitted only if those before it fail."""
        boxes = list(_boxes(null, self))
        is_clear = any(gain > self.penalty for _, gain in boxes)
        return [[*(bins for bins, _ in boxes), *(_strips(null) if is_clear else ())]]

    def accepts(self, mixture: Mixture, null: Mixture) -> bool:
        return _gains(mixture, null, self.penalty, K.LEAST_GAIN)

    def chances(self, mixture: Mixture) -> Array:
        """Return how much of each row belongs to the group."""
        return mixture.table.by_row(mixture.membership)


@dataclass(frozen=True)
class ErrorsOnly(AnyGroup):
    """The rule for a group that is beyond doubt an error."""

    is_series: Callable[[], bool]
    most_share: ClassVar[float] = K.ERROR_SHARE
    least_density: ClassVar[float] = K.ERROR_DENSITY
    least_excess: ClassVar[float] = 2

    @property
    def penalty(self) -> float:
        """The least gain. It grows fast with the pairs, as real tables give many false groups."""
        return K.PENALTY * (1 + math.log(self.pairs) / 2)

    def starts(self, null: Mixture) -> list[list[Array]]:
        """Return two batches of boxes: those with over half of the best gain, then the rest."""
        boxes = list(_boxes(null, self))
        least = boxes[0][1] / 2 if boxes else 0
        clear = [bins for bins, gain in boxes if gain > least]
        return [clear, [bins for bins, _ in boxes[len(clear) :]]]

    def accepts(self, mixture: Mixture, null: Mixture) -> bool:
        if not 0 < mixture.share < K.ERROR_SHARE or mixture.density < K.ERROR_DENSITY:
            return False
        factor = 2 if _may_be_a_crash(mixture) else 1
        if not _gains(mixture, null, factor * self.penalty, factor * K.ERROR_GAIN):
            return False
        return not (_is_an_episode(mixture) and self.is_series())

    def chances(self, mixture: Mixture) -> Array:
        """Return 0 or 1 for each row, since an error is a missing cell."""
        return super().chances(mixture).round()


def best_cluster(null: Mixture, rule: AnyGroup) -> Mixture | None:
    """Return the likeliest mixture that the rule accepts, given the one without a group."""
    accepts = partial(rule.accepts, null=null)
    for starts in filter(None, rule.starts(null)):
        if found := likeliest_group(null, starts, rule.penalty / 2, accepts):
            return found
    return None


def _gains(mixture: Mixture, null: Mixture, penalty: float, for_each_row: float) -> bool:
    """Return whether the group's gain in log-likelihood passes both tests of step 5."""
    gain, members = mixture.log_likelihood - null.log_likelihood, mixture.share * mixture.rows
    return gain > for_each_row * members and gain > penalty * mixture.dispersion


def _may_be_a_crash(mixture: Mixture) -> bool:
    """Return whether the group lies in one of the two corners that the dependence points to."""
    offsets = mixture.centre - 0.5
    # Within a step of independence, the reference points to no corner.
    is_on_the_ridge = np.sign(offsets.prod()) * mixture.strength > 1
    return bool(is_on_the_ridge and np.abs(offsets).min() > 0.5 - _TAIL)


def _is_an_episode(mixture: Mixture) -> bool:
    """Return whether most of the group's rows follow another of them, as a real spell's do."""
    is_member = mixture.table.by_row(mixture.membership) > 0.5
    return bool(np.sum(is_member[1:] & is_member[:-1]) > is_member.sum() / 2)


def _boxes(null: Mixture, rule: AnyGroup) -> Iterator[tuple[Array, float]]:
    """Yield the bins (a, b) and the gain of the boxes with the clearest excess, none overlapping.

    A box cuts the table into 2 × 2 parts, whose log-likelihood ratio is its gain.
    """
    table = null.table
    (across, widths), (up, heights) = _ranges(table.x), _ranges(table.y)
    tables = np.array([table.shares, null.masses / (1 + K.FLOOR)], np.float32)
    seen, expected = across @ tables @ up.T
    least = expected + np.sqrt(expected * (rule.least_excess**2 / null.rows))
    (notable,) = (seen > least).ravel().nonzero()
    i, j = np.divmod(notable, len(up))
    width, height = widths[i], heights[j]
    box = np.array([seen.take(notable), expected.take(notable)], float)
    parts = np.maximum([box, height - box, width - box, 1 - width - height + box], TINY**0.5)
    gains = null.rows * (parts[:, 0] * np.log(parts[:, 0] / parts[:, 1])).sum(axis=0)
    gains *= (rule.least_density * width * height < box[0]) & (box[0] < rule.most_share)
    gains[gains < rule.penalty / 2] = 0  # A fitted group gains up to twice as much as its box.
    # But a box of few rows gains hardly more, unless it lies where the reference is thin, and so
    # has dragged the reference. Most clean samples have neither kind of box, and end here.
    is_large = gains + K.LEAST_GAIN * null.rows * (box[0] - box[1]) >= 0.75 * K.PENALTY
    is_thin = box[1] < 2 * K.KAPPA * width * height
    if not gains[is_large | is_thin].any():
        return
    for _ in range(K.STARTS):
        if not gains.any():
            return
        x, y = across[i[gains.argmax()]], up[j[gains.argmax()]]
        yield np.outer(x, y), gains.max()
        gains[((across @ x)[i] > 0) & ((up @ y)[j] > 0)] = 0


def _strips(null: Mixture) -> Iterator[Array]:
    """Yield the bins (a, b) at each end of each column.

    A group there may show less in its own box than in the rows that it has pushed aside.
    """
    for u in np.meshgrid(null.table.x.centres, null.table.y.centres, indexing="ij"):
        yield from (bins for bins in (u < _TAIL, u > 1 - _TAIL) if bins.any())


def _ranges(bins: Bins) -> tuple[Array, Array]:
    """Return the ranges of bins that are scanned, as rows of ones and zeros, and their widths."""
    ranges, first, stop = _all_ranges(len(bins.edges) - 1)
    widths = bins.edges[stop] - bins.edges[first]
    is_narrow = widths < K.MOST_SHARE
    return ranges.compress(is_narrow, axis=0), widths[is_narrow]


@cache
def _all_ranges(count: int) -> tuple[Array, Array, Array]:
    """Return ranges as rows of ones and zeros, with the edges at which they start and stop.

    They are those from either end, and those of 1, 2, 4, … bins at steps of half their length.
    """
    ends = {(0, k) for k in range(1, count)} | {(k, count) for k in range(count)}
    for length in (2**power for power in range(count.bit_length())):
        ends |= {(k, k + length) for k in range(0, count - length, max(length // 2, 1))}
    first, stop = np.transpose(sorted(ends))
    is_inside = (first[:, None] <= np.arange(count)) & (np.arange(count) < stop[:, None])
    return is_inside.astype(np.float32), first, stop
