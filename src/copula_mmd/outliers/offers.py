"""The best patch to add to a mixture: each proposal is scored roughly, and the hopeful refined."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from copula_mmd.outliers.mixture import Mixture
from copula_mmd.outliers.patch import Kind, Patch
from copula_mmd.outliers.prices import PRICES, profit_of_last
from copula_mmd.outliers.proposals import AROUND, as_group, proposals
from copula_mmd.outliers.reference import GAUSSIAN_SHAPE
from copula_mmd.outliers.refinement import refined, with_best_reference, with_best_strength

_PLAINNESS = 8
"""How much more than a code another patch must gain, to be preferred."""
_CLEAR_GAIN_A_ROW = 1.0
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


def best_offer(mixture: Mixture, strength: float) -> Offer | None:
    sets = proposals(mixture.with_reference(mixture.shape, strength))
    patches = [patch for own in sets for patch in own]
    ends = [x.numbers for x in patches if x.kind in (Kind.STRIP, Kind.CORNER)]
    if ends:
        mixture = replace(mixture, cells=mixture.cells.cut_at(*np.hsplit(np.array(ends), 2)))
    rough = sorted(_rough_offers(mixture, strength, sets), key=_profit, reverse=True)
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
    """The most profit that refining may bring. A block gains little by it, and a group much."""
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


def _lead(guide: Mixture, own: list[Patch]) -> tuple[Mixture, float]:
    """The guide with the best of a set of proposals, and what that gains."""
    numbers = np.array([patch.numbers for patch in own])
    gains = guide.with_patches(own[0], numbers) @ guide.cells.counts - guide.log_likelihood
    patch, gain = own[gains.argmax()], gains.max()
    if patch.kind is Kind.STRIP and gain > 0:
        shifted = guide.plus(patch._replace(inner=(guide.strength, guide.shape)))
        if shifted.log_likelihood - guide.log_likelihood > gain + _PRICE_OF_ORDER:
            return shifted, shifted.log_likelihood - guide.log_likelihood
    return guide.plus(patch), gain


def _rough_offers(mixture: Mixture, strength: float, sets: list[list[Patch]]) -> list[Offer]:
    """The best proposal of each set, if it has any hope, beside its best reference."""
    guide = mixture.with_reference(mixture.shape, strength)
    leads = [_lead(guide, own) for own in sets]
    offers = []
    most = max((gain for _, gain in leads), default=0)
    for lead, gain in leads:
        hope = gain + _GAIN_A_ROW[lead.patches[-1].kind] * lead.shares[-1] * lead.cells.rows
        if hope > 0.7 * most and profit_of_last(lead, hope) > -1:
            offers.append(Offer.of(with_best_reference(with_best_strength(lead)), mixture))
    return offers


def _polished(mixture: Mixture, guide: Mixture, patch: Patch) -> Offer:
    """The patch at its best, starting beside the guide's reference."""
    more = refined(mixture.with_reference(guide.shape, guide.strength), patch)
    if patch.kind is Kind.GROUP:
        better = with_best_reference(more)
        if better.shape != more.shape:
            more = refined(mixture.with_reference(better.shape, better.strength), more.patches[-1])
    return Offer.of(more, mixture)


def _is_doubtful(offer: Offer) -> bool:
    """A patch that gains little a row may be a side effect of outliers that lie elsewhere."""
    rows = offer.mixture.shares[-1] * offer.mixture.cells.rows
    return offer.patch.kind is not Kind.VALUE and 0 < offer.profit < _CLEAR_GAIN_A_ROW * rows


def second_opinion(mixture: Mixture, offer: Offer) -> Offer:
    """The offer or, if it is doubtful, a better group in the ring round the data.

    Such a group biases the reference, so it is tried beside a weaker and a stronger one too.
    """
    if not _is_doubtful(offer):
        return offer
    strengths = (mixture.strength + more for more in (-0.25, 0, 0.25))
    guides = [mixture.with_reference(GAUSSIAN_SHAPE, strength) for strength in strengths]
    like = Patch(Kind.GROUP, AROUND[0])
    values = np.array([guide.with_patches(like, AROUND) @ mixture.cells.counts for guide in guides])
    k, place = np.unravel_index(values.argmax(), values.shape)
    lead = guides[k].plus(like._replace(numbers=AROUND[place]))
    rough = Offer.of(with_best_reference(with_best_strength(lead)), mixture)
    if _hope(rough) < offer.profit:
        return offer
    return max(offer, _polished(mixture, rough.mixture, rough.patch), key=_profit)
