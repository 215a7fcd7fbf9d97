"""Tied pairs whose ranks never disagree, such as two rare events that never coincide.

Every τ beyond some bound then explains the data, and every method would run to the end of the
range. What the data do say is that no row broke the perfect order. So the estimate is the τ under
which that has an even chance, and an interval ends where it becomes unlikely.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.families import TauFamily
from copula_mmd.methods.losses import masses_along
from copula_mmd.methods.model import Model
from copula_mmd.methods.profile import tau_family
from copula_mmd.mmd.tables import tau_series
from copula_mmd.numerics import Array

_ROUNDING = 1e-9


class Extreme(NamedTuple):
    """A pair whose table is that of perfect dependence."""

    position: int
    """Among the pairs."""
    sign: int
    pair: Samples

    def tau(self, family: TauFamily, chance: float) -> float:
        """The τ under which no row leaves the occupied cells with this chance."""
        table, series = self.pair.contingency, tau_series(family)
        stray = masses_along(table, family, series)[:, table.shares == 0].sum(axis=1)
        rows = 1 / np.sum(self.pair.shares**2)
        # Nodes run down from the top of the range; here the stray mass must rise along them.
        taus, stray = series.nodes[:: self.sign], np.maximum.accumulate(stray[:: self.sign])
        wanted = 1 - chance ** (1 / rows)
        ends = (series.high, series.low)[:: self.sign]
        return float(np.interp(np.log(wanted), np.log(np.maximum(stray, 1e-15)), taus, *ends))


def extremes(sample: Samples) -> Iterator[Extreme]:
    """Those of a batch of one."""
    for position, pair in enumerate(sample.each_pair()):
        if not pair.is_coarse:
            continue
        table = pair.contingency
        if np.count_nonzero(table.shares) >= sum(table.shares.shape):  # Too many for one chain.
            continue
        for sign in (1, -1):
            if np.abs(table.shares - table.extreme_shares(sign)).max() < _ROUNDING:
                yield Extreme(position, sign, pair)


def unidentified_taus(sample: Samples, model: Model, x: Array, chance: float) -> dict[int, Array]:
    """For each such pair with a τ of its own, the range (2,) that has at least this chance."""
    if not (sample.is_coarse and model.is_indexed_by_tau and model.own_count == model.pair_count):
        return {}
    return {
        found.position: np.array(
            [found.tau(tau_family(model.family, x), chance), model.limits[found.sign > 0]]
        )
        for found in extremes(sample)
    }
