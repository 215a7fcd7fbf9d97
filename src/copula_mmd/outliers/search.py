"""Finds the patches of one pair of columns: propose, refine, keep what pays, and repeat.

A patch pays if it gains more than its price in log-likelihood, with the best reference copula both
before and after. So it must hold against every shape, and not only against the family asked for.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.kernels import Kernel
from copula_mmd.mmd.tables import table_for
from copula_mmd.models import Gaussian
from copula_mmd.outliers.cells import Cells
from copula_mmd.outliers.mixture import Mixture
from copula_mmd.outliers.patch import Kind, Patch
from copula_mmd.outliers.prices import PRICES, profit_of_last
from copula_mmd.outliers.proposals import as_group, proposals
from copula_mmd.outliers.refinement import refined, with_best_reference, with_best_strength

_PILOT = Kernel("gaussian", "normal", 0.8)
_MOST_PATCHES = 8
_CREDIT = 2
"""How far short a patch may fall and still be tried, in case it hides another."""
_PLAINNESS = 8
_PRICE_OF_ORDER = 1.5
"""What a strip must gain by its rows' keeping their order, to be tried so."""
_GAIN_A_ROW = {Kind.VALUE: 0.3, Kind.STRIP: 0.3, Kind.CORNER: 1.0, Kind.GROUP: 0.5}
"""About the most that a better reference adds to a patch's gain, for each of its rows."""


class Offer(NamedTuple):
    """A mixture with one more patch, and what that gains beyond its price."""

    mixture: Mixture
    profit: float

    @classmethod
    def of(cls, more: Mixture, without: Mixture) -> "Offer":
        base = without if without.cells is more.cells else replace(without, cells=more.cells)
        return cls(more, profit_of_last(more, more.log_likelihood - base.log_likelihood))

    @property
    def patch(self) -> Patch:
        return self.mixture.patches[-1]


def pilot_tau(pair: Samples) -> float:
    """The Gaussian fit by MMD, which outliers move little."""
    table = table_for(Gaussian.family, _PILOT)
    return float(table.series.minimiser(table.criterion(pair))[0])


def find_patches(pair: Samples, searches: int = 1) -> Mixture:
    pilot = float(np.arctanh(pilot_tau(pair)))
    start = Mixture(Cells.of(pair), 0, pilot, searches=searches)
    best = current = with_best_reference(with_best_strength(start))
    debt = 0.0
    for _ in range(_MOST_PATCHES):
        # Outliers that are still at large weaken the likelihood's reference more than the pilot.
        offer = _best_offer(current, max(pilot, current.strength, key=abs))
        if offer is None or offer.profit < debt - _CREDIT:
            break
        current, debt = offer.mixture, max(debt - offer.profit, 0)
        if not debt:
            best = current
    return _tidied(best) if len(best.patches) > 1 else best


def _best_offer(mixture: Mixture, strength: float) -> Offer | None:
    patches = proposals(mixture.with_reference(mixture.shape, strength))
    if ends := [x.numbers for x in patches if x.kind in (Kind.STRIP, Kind.CORNER)]:
        mixture = replace(mixture, cells=mixture.cells.cut_at(*np.hsplit(np.array(ends), 2)))
    rough = sorted(_rough_offers(mixture, strength, patches), key=_profit, reverse=True)
    for offer in rough:
        # A code is the plainest account of its rows, though a strip may take in a few more.
        if offer.patch.kind is Kind.VALUE and offer.profit > max(rough[0].profit - _PLAINNESS, 0):
            return offer
    polished: list[Offer] = []
    for offer in rough:
        if _hope(offer) > max(map(_profit, polished), default=0):
            polished.append(_polished(mixture, offer.mixture, offer.patch))
    if not polished:
        return None
    best = max(polished, key=_profit)
    if best.patch.kind is Kind.GROUP and _profit_of_strips(mixture, patches) > best.profit:
        strips = [x for x in rough if x.patch.kind is Kind.STRIP and x.profit > 0]
        if strips:
            return _polished(mixture, strips[0].mixture, strips[0].patch)
    others = [_polished(mixture, best.mixture, patch) for patch in _other_readings(best, rough)]
    return max([best, *others], key=_profit)


def _profit_of_strips(mixture: Mixture, patches: list[Patch]) -> float:
    """Strips along several edges may beat a wide group together, though none does alone."""
    strips = tuple(patch for patch in patches if patch.kind is Kind.STRIP)
    if len(strips) < 2:
        return -np.inf
    together = replace(mixture, patches=mixture.patches + strips)
    gain = with_best_reference(with_best_strength(together)).log_likelihood - mixture.log_likelihood
    # Each has yet to be refined, which gains about as much as half its price.
    return gain - len(strips) * PRICES[Kind.STRIP] / 2


def _profit(offer: Offer) -> float:
    return offer.profit


def _hope(offer: Offer) -> float:
    """A block is proposed nearly as it ends, where a group may yet gain half as much again."""
    if offer.patch.kind is Kind.GROUP:
        rows = offer.mixture.shares[-1] * offer.mixture.cells.rows
        return offer.profit + max(4, 0.15 * rows) + 0.6 * max(offer.profit, 0)
    return offer.profit + 3


def _other_readings(best: Offer, rough: list[Offer]) -> list[Patch]:
    """A strip may be a group at an edge, and a group the first rows of a shifted strip."""
    if best.patch.kind is Kind.STRIP and best.patch.inner is None:
        group = as_group(best.mixture)
        return [group] if group else []
    if best.patch.kind is not Kind.GROUP:
        return []
    inner = best.mixture.strength, best.mixture.shape
    strips = [x.patch for x in rough if x.patch.kind is Kind.STRIP and x.profit > 0.3 * best.profit]
    return [strip._replace(inner=inner) for strip in strips]


def _rough_offers(mixture: Mixture, strength: float, patches: list[Patch]) -> list[Offer]:
    """The best proposal of each kind, if it has any hope, beside its best reference."""
    guide, leads = mixture.with_reference(mixture.shape, strength), []
    for kind in Kind:
        if own := [patch for patch in patches if patch.kind is kind]:
            numbers = np.array([patch.numbers for patch in own])
            gains = guide.with_patches(own[0], numbers) @ guide.cells.counts - guide.log_likelihood
            lead, gain = guide.plus(own[gains.argmax()]), gains.max()
            if kind is Kind.STRIP and gain > 0:
                shifted = guide.plus(own[gains.argmax()]._replace(inner=(strength, guide.shape)))
                if (more := shifted.log_likelihood - lead.log_likelihood) > _PRICE_OF_ORDER:
                    lead, gain = shifted, gain + more
            leads.append((lead, gain))
    offers, most = [], max((gain for _, gain in leads), default=0)
    for lead, gain in leads:
        hope = gain + _GAIN_A_ROW[lead.patches[-1].kind] * lead.shares[-1] * lead.cells.rows
        if hope > 0.7 * most and profit_of_last(lead, hope) > -1:
            offers.append(Offer.of(with_best_reference(with_best_strength(lead)), mixture))
    return offers


def _polished(mixture: Mixture, guide: Mixture, patch: Patch) -> Offer:
    """The patch at its best, starting beside the guide's reference."""
    more = refined(mixture.with_reference(guide.shape, guide.strength), patch)
    if patch.kind is Kind.GROUP and (better := with_best_reference(more)).shape != more.shape:
        more = refined(mixture.with_reference(better.shape, better.strength), more.patches[-1])
    return Offer.of(more, mixture)


def _tidied(mixture: Mixture) -> Mixture:
    """Each patch must pay once more beside all the others, and each group is fitted again."""
    for _ in mixture.patches:
        first, *others = mixture.patches
        rest = replace(mixture, patches=tuple(others))
        again = refined(rest, first) if first.kind is Kind.GROUP else rest.plus(first)
        rest = with_best_strength(rest)
        mixture = again if Offer.of(again, rest).profit > 0 else rest
    return mixture
