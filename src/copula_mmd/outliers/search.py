"""The search for one group in one pair of columns: scan, fit, and judge what the fit gains."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from copula_mmd.data.contingency import Bins
from copula_mmd.numerics import TINY, Array
from copula_mmd.outliers import constants as K
from copula_mmd.outliers.mixture import Mixture

_TAIL = 1 / K.BLOCKS


@dataclass(frozen=True)
class AnyGroup:
    """The rule for a group that is worth naming, among so many pairs of columns."""

    pairs: int
    most_share: ClassVar[float] = K.MOST_SHARE

    @property
    def penalty(self) -> float:
        return float(K.PENALTY + np.log(self.pairs))

    def starts(self, null: Mixture) -> list[Array]:
        boxes = list(_boxes(null, self, least_density=0))
        is_clear = any(gain > self.penalty for _, gain in boxes)
        return [*(cells for cells, _ in boxes), *(_strips(null) if is_clear else ())]

    def accepts(self, mixture: Mixture, null: Mixture) -> bool:
        return _gains(mixture, null, self.penalty, K.LEAST_GAIN)

    def chosen(self, accepted: Iterator[Mixture]) -> Mixture | None:
        """Return the likeliest. The rows that a group pushed aside may pass for a group too."""
        return max(accepted, key=lambda mixture: mixture.log_likelihood, default=None)

    def chances(self, mixture: Mixture) -> Array:
        """Return how much of each row belongs to the group."""
        return mixture.table.by_row(mixture.membership)


@dataclass(frozen=True)
class ErrorsOnly(AnyGroup):
    """The rule for a group that is beyond doubt an error."""

    is_series: Callable[[], bool]
    most_share: ClassVar[float] = K.ERROR_SHARE

    @property
    def penalty(self) -> float:
        """Real tables give false groups far more often than χ² says, so more pairs cost more."""
        return float(K.PENALTY * (1 + np.log(self.pairs) / 2))

    def starts(self, null: Mixture) -> list[Array]:
        return [cells for cells, _ in _boxes(null, self, K.ERROR_DENSITY)]

    def accepts(self, mixture: Mixture, null: Mixture) -> bool:
        if not 0 < mixture.share < K.ERROR_SHARE or mixture.density < K.ERROR_DENSITY:
            return False
        factor = 2 if _may_be_a_crash(mixture) else 1
        if not _gains(mixture, null, factor * self.penalty, factor * K.ERROR_GAIN):
            return False
        return not (_is_an_episode(mixture) and self.is_series())

    def chosen(self, accepted: Iterator[Mixture]) -> Mixture | None:
        """Return the first, which is beyond doubt already."""
        return next(accepted, None)

    def chances(self, mixture: Mixture) -> Array:
        """An error is a missing cell, and no cell is half missing."""
        return super().chances(mixture).round()


def best_group(null: Mixture, rule: AnyGroup) -> Mixture | None:
    """Return a mixture whose group the rule accepts. The most promising start is fitted first."""
    begun = (null.with_members(start).improved() for start in rule.starts(null))
    least = null.log_likelihood + rule.penalty / 2
    promising = (mixture for mixture in begun if mixture.log_likelihood > least)
    fitted = (x.fitted() for x in sorted(promising, key=lambda x: -x.log_likelihood))
    return rule.chosen(mixture for mixture in fitted if rule.accepts(mixture, null))


def _gains(mixture: Mixture, null: Mixture, penalty: float, for_each_row: float) -> bool:
    gain, members = mixture.log_likelihood - null.log_likelihood, mixture.share * mixture.rows
    return gain > penalty * mixture.dispersion and gain > for_each_row * members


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


def _boxes(null: Mixture, rule: AnyGroup, least_density: float) -> Iterator[tuple[Array, float]]:
    """Yield the cells (a, b) and the gain of the boxes with the clearest excess, none overlapping.

    A box cuts the table into 2 × 2 parts, whose log-likelihood ratio is its gain.
    """
    table = null.table
    across, up = _ranges(table.x), _ranges(table.y)
    widths, heights = across @ table.x.widths, up @ table.y.widths
    seen, expected = across @ table.shares @ up.T, across @ null.masses @ up.T / (1 + K.FLOOR)
    by_chance = expected + np.sqrt(expected / null.rows)  # Most boxes need no logarithms.
    least = np.maximum(by_chance, least_density * np.outer(widths, heights))
    i, j = np.nonzero((least < seen) & (seen < rule.most_share))

    def parts(box: Array) -> Array:
        beside, above = heights[j] - box, widths[i] - box
        return np.maximum([box, beside, above, 1 - box - beside - above], np.sqrt(TINY))

    seen, expected = parts(seen[i, j]), parts(expected[i, j])
    gains = null.rows * np.sum(seen * np.log(seen / expected), axis=0)
    for _ in range(K.STARTS):
        if gains.max(initial=0) < rule.penalty / 2:  # A fitted group gains up to twice as much.
            return
        x, y = across[i[gains.argmax()]], up[j[gains.argmax()]]
        yield np.outer(x, y), gains.max()
        gains[((across @ x)[i] > 0) & ((up @ y)[j] > 0)] = 0


def _strips(null: Mixture) -> Iterator[Array]:
    """Yield the cells (a, b) at each end of each column.

    A group there may show less in its own box than in the rows that it has pushed aside.
    """
    for u in np.meshgrid(null.table.x.centres, null.table.y.centres, indexing="ij"):
        yield from (cells for cells in (u < _TAIL, u > 1 - _TAIL) if cells.any())


def _ranges(bins: Bins) -> Array:
    """Return the ranges of bins that are scanned, each as a row of ones and zeros."""
    ranges = _all_ranges(len(bins.widths))
    return np.asarray(ranges[ranges @ bins.widths < K.MOST_SHARE])


@cache
def _all_ranges(count: int) -> Array:
    """Return those from either end, and those of 1, 2, 4, … bins at steps of half their length."""
    ends = {(0, k) for k in range(1, count)} | {(k, count) for k in range(count)}
    for length in (2**power for power in range(count.bit_length())):
        ends |= {(k, k + length) for k in range(0, count - length, max(length // 2, 1))}
    first, stop = np.transpose(sorted(ends))[..., None]
    return np.asarray((first <= np.arange(count)) & (np.arange(count) < stop), dtype=float)
