"""Rotations, for every family: density c(1-u, v) at 90, c(1-u, 1-v) at 180, c(u, 1-v) at 270."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from copula_mmd.errors import InputError, NotApplicable, integer_in, shown
from copula_mmd.families.family import MAX_DIMENSION, Family, by_blocks
from copula_mmd.families.logs import LogFamily
from copula_mmd.numerics import TINY, Array, Real, inside, integrals, stack

T = TypeVar("T")
MIRRORED = {0: (False, False), 90: (True, False), 180: (True, True), 270: (False, True)}
"""Which of the two coordinates each rotation mirrors."""

_CANCELLED = 1e-5
"""A difference this much smaller than its terms has lost five digits."""
_FAR_CORNER = 1e-20
"""Terms below this have lost two more digits in passing through their logarithms."""
_PANELS = np.array([0, 0.5, 2, 6, 14, 28, 60])
"""The first panels of an integral over s from 0 to u, in log(u/s)."""


def tau_sign(rotation: int) -> int:
    is_one_number = isinstance(rotation, int) or np.ndim(rotation) == 0
    return -1 if is_one_number and rotation in (90, 270) else 1


def rotate(u: Array, rotation: int, side: int = 1) -> Array:
    """Map points (d, ...) of the cube [0, side]ᵈ between a rotated copula and its family."""
    if rotation == 0:
        return u
    if rotation == 180:
        return side - u
    return np.array([side - u[0], u[1]] if rotation == 90 else [u[0], side - u[1]])


def rotated_tails(lower: T, upper: T, rotation: int) -> tuple[T | float, T | float]:
    """Return the tail coefficients at the rotated copula's (0, 0) and (1, 1), from the family's."""
    if rotation == 0:
        return lower, upper
    if rotation == 180:
        return upper, lower
    return 0.0, 0.0


def check_shape(family: Family, rotation: int, d: int) -> None:
    """Refuse a rotation or a dimension that the family does not have."""
    integer_in("The dimension d", d, 2, MAX_DIMENSION)
    if getattr(rotation, "ndim", 0) or rotation not in tuple(MIRRORED):
        raise InputError(f"rotation must be 0, 90, 180 or 270, not {shown(rotation)}.")
    if rotation not in family.rotations:
        advice = ", and a negative tau gives it negative dependence" if family.two_sided else ""
        raise NotApplicable(f"The {family.name} copula takes no rotation: it is symmetric{advice}.")
    if d > 2 and not family.multivariate:
        raise NotApplicable(f"The {family.name} copula is bivariate, but d is {d}.")
    if d > 2 and tau_sign(rotation) < 0:
        raise NotApplicable(f"Rotation {rotation} is bivariate, but d is {d}.")


class Rotated:
    """One member of a family, at a rotation. Points (d, ...) lie strictly inside the unit cube.

    A `LogFamily` keeps its digits in every corner. Any other family is asked at 1 - u.
    """

    def __init__(self, family: Family, p: tuple[float, ...], rotation: int) -> None:
        self.family, self.p, self.rotation = family, p, rotation
        self._mirrored = MIRRORED[rotation]
        self._in_logs = family if rotation and isinstance(family, LogFamily) else None

    def _unrotated(self, u: Array) -> Array:
        return inside(rotate(u, self.rotation)) if self.rotation else u

    def _arguments(self, family: LogFamily, u: Array, first: int) -> tuple[Any, ...]:
        """Return the two logarithms and the parameters, with coordinate `first` in front."""
        x, y = family.logs(u[0], self._mirrored[0]), family.logs(u[1], self._mirrored[1])
        return (y, x, *family.transposed(*self.p)) if first else (x, y, *self.p)

    def log_density(self, u: Array) -> Real:
        if not (family := self._in_logs):
            return self.family.log_density(self.family.features(self._unrotated(u)), *self.p)
        if self.rotation == 180:  # The only rotation above two dimensions.
            logs = family.logs(u, True)
        else:
            logs = np.array(self._arguments(family, u, 0)[:2])
        return family.log_density(family.features_of_logs(logs), *self.p)

    def h(self, u: Array, given: int) -> Real:
        """Return the cdf of the free coordinate, conditional on coordinate `given`."""
        if not (family := self._in_logs):
            return self._by_mirroring(self.family.h2 if given else self.family.h1, u, given)
        known, free, *p = self._arguments(family, u, given)
        if not self._mirrored[1 - given]:
            return np.asarray(np.exp(family.log_h1(known, free, *p)))
        just_beyond = free * (1 + 2.0**-52)  # So that an atom at the point counts.
        return np.asarray(-np.expm1(family.log_h1(known, just_beyond, *p)))

    def h_inverse(self, u: Array, given: int) -> Real:
        """Return the inverse of `h`. The probability stands in the free coordinate's place."""
        if not (family := self._in_logs):
            inverse = self.family.h2_inverse if given else self.family.h1_inverse
            return self._by_mirroring(inverse, u, given)
        mirrored, free = self._mirrored, 1 - given
        known = family.logs(u[given], mirrored[given])
        log_w = np.log1p(-u[free]) if mirrored[free] else np.log(u[free])
        p = family.transposed(*self.p) if given else self.p
        return family.from_logs(family.log_h1_inverse(known, log_w, *p), mirrored[free])

    def _by_mirroring(self, function: Callable[..., Real], u: Array, given: int) -> Real:
        """Return the family's h-function or inverse at the unrotated points, rotated back."""
        u = self._unrotated(u)
        chance = function(u[0], u[1], *self.p)
        return 1 - chance if self._mirrored[1 - given] else chance

    def cdf_by_difference(self, u: Array) -> Array:
        """Return the cdf to absolute accuracy only, at any points of the closed square."""
        c = self.family.cdf(inside(rotate(u, self.rotation)), *self.p)
        by_rotation = {0: c, 90: u[1] - c, 180: u[0] + u[1] - 1 + c, 270: u[0] - c}
        return np.array(by_rotation[self.rotation])

    def cdf(self, u: Array) -> Real:
        if not (family := self._in_logs):
            return self.cdf_by_difference(u) if self.rotation else self.family.cdf(u, *self.p)
        quadrant = family.quadrant(*self._arguments(family, u, first=int(self.rotation != 270)))
        if self.rotation != 180:
            return quadrant
        values = np.array(u[0] - quadrant)
        cancelled = values < _CANCELLED * u[0] + _FAR_CORNER
        if np.count_nonzero(cancelled):
            for shorter, is_shorter in enumerate([u[0] <= u[1], u[0] > u[1]]):
                if (chosen := cancelled & is_shorter).any():
                    integral = partial(self._integral_of_h, given=shorter)
                    values[chosen] = by_blocks(integral, u[:, chosen], 1000)
        return values

    def _integral_of_h(self, u: Array, given: int) -> Array:
        """Return C(u, v) = ∫ h₁(s, v) ds from 0 to u, or the same along v. Nothing cancels."""

        def integrand(which: Array, depth: Array) -> Real:
            share = np.exp(-depth)
            points = stack(u[0, which], u[1, which], share)[:2]
            points[given] = np.maximum(points[given] * share, TINY)
            return share * self.h(points, given)

        return np.asarray(u[given] * integrals(integrand, u.shape[1], _PANELS))
