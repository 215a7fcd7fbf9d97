"""Any bivariate copula, through its h-functions and its cdf.

A float holds a small u but not a small 1 - u. So each question is put to the mirror image of the
copula in which its point lies nearest to (0, 0).
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import ndtr, ndtri

from copula_mmd.families.bilinear import GridFamily
from copula_mmd.families.rotation import MIRRORED, Rotated
from copula_mmd.models.conditional.dependence import Chain, Span
from copula_mmd.models.copula import Copula
from copula_mmd.models.normal_scores import Estimate, finite, log_mass, score_of
from copula_mmd.numerics import Array, Real, inside, integrals, stack

_ROTATIONS = {mirrors: rotation for rotation, mirrors in MIRRORED.items()}
# A difference this much smaller than its terms has lost four digits.
_CANCELLED = 1e-4
# Above this score, u has lost six digits of 1 - u.
_NEAR_ONE = 4.75
_ROUNDING = 4 * 2.0**-53


def mirrored(copula: Copula, first: bool, second: bool) -> Rotated:
    """Return the copula of the pair with 1 - U in place of U, in the coordinates named."""
    family, p = copula.family, tuple(copula.parameters.values())
    if isinstance(family, GridFamily):
        return Rotated(GridFamily(family.grid[:: -1 if first else 1, :: -1 if second else 1]), p, 0)
    if len(family.rotations) > 1:
        was_first, was_second = MIRRORED[copula.rotation]
        return Rotated(family, p, _ROTATIONS[was_first != first, was_second != second])
    if family.two_sided and first != second:
        strength, *others = family.coordinates(*p)
        p = (float(family.at(np.array([-strength, *others]))[0]), *p[1:])
    return Rotated(family, p, 0)


class PairChain(Chain):
    def __init__(self, copula: Copula, order: Sequence[int], n: int) -> None:
        self._copula, self._given = copula, order[0]
        self._known: Real | None = None

    def fix(self, z: Real) -> None:
        self._known = z

    def _h(self, free: Array, is_mirrored: Array, *, invert: bool = False) -> Array:
        """Return h or its inverse at the score `free`, or at its negative where mirrored."""
        assert self._known is not None
        known, free, is_mirrored = np.broadcast_arrays(self._known, free, is_mirrored)
        u = inside(ndtr(stack(-np.abs(known), np.where(is_mirrored, -free, free))))
        in_order = slice(None, None, -1 if self._given else 1)
        found = np.empty(known.shape)
        for sides in product([False, True], repeat=2):
            chosen = ((known > 0) == sides[0]) & (is_mirrored == sides[1])
            if chosen.any():
                image = mirrored(self._copula, *sides[in_order])
                function = image.h_inverse if invert else image.h
                found[chosen] = function(u[:, chosen][in_order], self._given)
        return np.asarray(np.clip(found, 0, 1))

    def score(self, z: Real) -> Array:
        z = np.atleast_1d(z)
        if self._known is None:
            return z
        outer = self._h(z, z > 0)
        # The complement comes from whichever rounds less: 1 - h, or h at 1 - u.
        inner = np.where(1 - outer < ndtr(-np.abs(z)), self._h(z, z <= 0), 1 - outer)
        return np.where(z > 0, score_of(inner, outer), score_of(outer, inner))

    def inverse(self, level: Array) -> Array:
        if self._known is None:
            return level
        is_high = level > self.score(0.0)
        z = finite(ndtri(inside(self._h(level, is_high, invert=True))))
        return np.where(is_high, -z, z)


def h_of_scores(copula: Copula, z: Array, given: int, *, invert: bool = False) -> Array:
    """Return an h-function or its inverse as a score, from scores (2, n), exact in both tails.

    Mirror images are slow, so they take only the rows in which a chance is near 1.
    """
    functions = (copula.hinv1, copula.hinv2) if invert else (copula.hfunc1, copula.hfunc2)
    found = finite(ndtri(functions[given](ndtr(z.T))))
    is_rounded = np.maximum(z.max(axis=0), found) > _NEAR_ONE
    if is_rounded.any():
        chain = PairChain(copula, [given], int(is_rounded.sum()))
        chain.fix(z[given, is_rounded])
        function = chain.inverse if invert else chain.score
        found[is_rounded] = finite(function(z[1 - given, is_rounded]))
    return found


def log_density_of_scores(copula: Copula, z: Array) -> Array:
    """Return log c at scores (2, n), exact in both tails."""
    is_rounded, found = z > _NEAR_ONE, np.empty(z.shape[1])
    u = inside(ndtr(np.where(is_rounded, -z, z)))
    for sides in product([False, True], repeat=2):
        chosen = (is_rounded[0] == sides[0]) & (is_rounded[1] == sides[1])
        if chosen.any():
            found[chosen] = mirrored(copula, *sides).log_density(u[:, chosen])
    return found


def chance_of_rectangle(copula: Copula, first: Span, second: Span) -> Estimate:
    """Return the chance of two spans: from the cdf, or by an integral where that cancels."""
    spans = np.array([first, second])
    is_high = spans[:, 0] > -spans[:, 1]
    spans[is_high] = -spans[is_high, ::-1]
    corners = np.array(list(product(*ndtr(spans)))).T
    cdf, is_inside = np.zeros(4), corners.all(axis=0)
    if is_inside.any():
        cdf[is_inside] = mirrored(copula, *is_high.tolist()).cdf(inside(corners[:, is_inside]))
    mass = float(np.clip(cdf @ [1, -1, -1, 1], 0, 1))
    if not copula.family.keeps_digits:
        return Estimate(mass, _ROUNDING)
    if mass >= _CANCELLED * cdf[-1] and not (np.isfinite(spans) & (spans > _NEAR_ONE)).any():
        return Estimate(mass)

    given = int(log_mass(*second) < log_mass(*first))
    narrow, wide = (second, first) if given else (first, second)

    def integrand(_: Array, z: Array) -> Array:
        chain = PairChain(copula, [given], z.size)
        chain.fix(z)
        return np.asarray(np.exp(log_mass(*chain.ends(*wide)) - z**2 / 2) / np.sqrt(2 * np.pi))

    low, high = finite(np.array(narrow))
    return Estimate(integrals(integrand, 1, np.linspace(low, high, 33))[0])
