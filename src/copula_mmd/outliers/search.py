"""Finds the patches of one pair of columns: propose, refine, keep what pays, and repeat.

A patch pays if it gains more than its price in log-likelihood, with the best reference copula both
before and after. So it must hold against every shape, and not only against the family asked for.
"""

from dataclasses import replace

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.kernels import Kernel
from copula_mmd.mmd.tables import table_for
from copula_mmd.models import Gaussian
from copula_mmd.outliers.cells import Cells
from copula_mmd.outliers.mixture import Mixture
from copula_mmd.outliers.offers import Offer, best_offer, second_opinion
from copula_mmd.outliers.patch import SPREADS, Kind
from copula_mmd.outliers.reference import GAUSSIAN_SHAPE, has_a_ridge
from copula_mmd.outliers.refinement import refined, with_best_reference, with_best_strength

_PILOT = Kernel("gaussian", "normal", 0.8)
_MOST_PATCHES = 8
_CREDIT = 2
"""How far short a patch may fall and still be tried, in case it hides another."""
_AS_WIDE_AS_THE_DATA = (0.7, 1.4)
"""Standard deviations of a group, where the sound rows have 1."""


def pilot_tau(pair: Samples) -> float:
    """The Gaussian fit by MMD, which outliers move little."""
    table = table_for(Gaussian.family, _PILOT)
    return float(table.series.minimiser(table.criterion(pair))[0])


def find_patches(pair: Samples, searches: int = 1) -> Mixture:
    pilot = float(np.arctanh(pilot_tau(pair)))
    gaussian = Mixture(Cells.of(pair), GAUSSIAN_SHAPE, pilot, searches=searches)
    start = with_best_reference(with_best_strength(gaussian))
    found = _search(start, pilot)
    if _may_be_a_ridge(found):
        again = with_best_reference(replace(start, is_thorough=True))
        return _search(with_best_reference(again), pilot)
    return found


def _may_be_a_ridge(found: Mixture) -> bool:
    """Whether the groups could be the parts of a sharp ridge that no usual shape matches."""
    spreads = [min(x.numbers[SPREADS]) for x in found.patches if x.kind is Kind.GROUP]
    least, most = _AS_WIDE_AS_THE_DATA
    return any(has_a_ridge(found.shape) or least < spread < most for spread in spreads)


def _search(start: Mixture, pilot: float) -> Mixture:
    best = current = start
    debt = 0.0
    for _ in range(_MOST_PATCHES):
        # Outliers that are still at large weaken the likelihood's reference more than the pilot.
        offer = best_offer(current, max(pilot, current.strength, key=abs))
        if offer is None or offer.profit < debt - _CREDIT:
            break
        if not current.patches:
            offer = second_opinion(current, offer)
        current, debt = offer.mixture, max(debt - offer.profit, 0)
        if not debt:
            best = current
    return _tidied(best) if len(best.patches) > 1 else best


def _tidied(mixture: Mixture) -> Mixture:
    """Each patch must pay once more beside all the others, and each group is fitted again."""
    for _ in mixture.patches:
        first, *others = mixture.patches
        rest = replace(mixture, patches=tuple(others))
        again = refined(rest, first) if first.kind is Kind.GROUP else rest.plus(first)
        rest = with_best_strength(rest)
        mixture = again if Offer.of(again, rest).profit > 0 else rest
    return mixture
