"""Tied pairs whose ranks never disagree, such as two rare events that never coincide.

Every τ beyond some bound then explains the data, and every method would run to the end of the
range. What the data do say is that no row broke the perfect order. So the estimate is the weakest
dependence under which that has an even chance, and an interval ends where it becomes unlikely.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.families import Family, TauFamily
from copula_mmd.methods.losses import masses_along, masses_at
from copula_mmd.methods.model import Model
from copula_mmd.methods.profile import tau_family
from copula_mmd.mmd.tables import tau_series
from copula_mmd.numerics import Array

_ROUNDING = 1e-9
_MEMBERS_TRIED = 2000


class Extreme(NamedTuple):
    """A pair whose table is that of perfect dependence."""

    position: int
    """The pair's position among all the pairs."""
    sign: int
    pair: Samples

    def stray_mass(self, chance: float) -> float:
        """Return the mass on the empty bins that leaves them all empty with this chance."""
        effective_rows = 1 / np.sum(self.pair.shares**2)
        return float(1 - chance ** (1 / effective_rows))

    def tau(self, family: TauFamily, chance: float) -> float:
        """Return the τ under which no row leaves the occupied bins with this chance."""
        table, series = self.pair.contingency, tau_series(family)
        stray = masses_along(table, family, series)[:, table.shares == 0].sum(axis=1)
        # Nodes run down from the top of the range; here the stray mass must rise along them.
        taus = series.nodes[:: self.sign]
        stray = np.maximum.accumulate(stray[:: self.sign])
        ends = (series.high, series.low)[:: self.sign]
        log_stray = np.log(np.maximum(stray, 1e-15))
        return float(np.interp(np.log(self.stray_mass(chance)), log_stray, taus, *ends))

    def members(self, family: Family, chance: float) -> Array:
        """Return the coordinates (m, K), on a lattice, under which the table has this chance."""
        count, table = len(family.search), self.pair.contingency
        sides = [np.linspace(*side, round(_MEMBERS_TRIED ** (1 / count))) for side in family.search]
        lattice = np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, count)
        stray = masses_at(table, family, lattice)[:, table.shares == 0].sum(axis=1)
        return np.asarray(lattice[stray <= self.stray_mass(chance)])


def extremes(sample: Samples) -> Iterator[Extreme]:
    """Yield the pairs of a batch of one whose ranks never disagree."""
    for position, pair in enumerate(sample.each_pair()):
        if not pair.is_coarse:
            continue
        table = pair.contingency
        if np.count_nonzero(table.shares) >= sum(table.shares.shape):  # Too many for one chain.
            continue
        for sign in (1, -1):
            if np.abs(table.shares - table.extreme_shares(sign)).max() < _ROUNDING:
                yield Extreme(position, sign, pair)


def plausible_members(sample: Samples, model: Model, x: Array, chance: float) -> Array | None:
    """Return x and the other coordinates under which an extreme pair has at least this chance.

    The result is None if no pair is extreme, or if τ indexes the family.
    """
    if model.is_indexed_by_tau or not model.family.parameters:
        return None
    found = next(extremes(sample), None)
    return None if found is None else np.vstack([x, found.members(model.family, chance)])


def plausible_taus(sample: Samples, model: Model, x: Array, chance: float) -> dict[int, Array]:
    """Return, for each extreme pair with its own τ, the range (2,) that has at least this chance.

    The range runs from the bound that the data set, towards perfect dependence.
    """
    if not sample.is_coarse or model.own_count != model.pair_count:
        return {}
    if (members := plausible_members(sample, model, x, chance)) is not None:
        taus = model.sign * model.tau(members)
        return {0: np.array([taus.min(), taus.max()])}
    if not model.is_indexed_by_tau:
        return {}
    family = tau_family(model.family, x)
    low, high = model.limits
    return {
        found.position: np.array([found.tau(family, chance), high if found.sign > 0 else low])
        for found in extremes(sample)
    }
