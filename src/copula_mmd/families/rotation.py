"""Rotations, for every family: density c(1-u, v) at 90, c(1-u, 1-v) at 180, c(u, 1-v) at 270."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.special import expit

from copula_mmd.errors import InputError, NotApplicable, integer_in, shown
from copula_mmd.families.family import MAX_DIMENSION, Family
from copula_mmd.numerics import Array, Real, blocks, inside, integrals, stack

T = TypeVar("T")
MIRRORED = {0: (False, False), 90: (True, False), 180: (True, True), 270: (False, True)}
"""Which of the two coordinates each rotation mirrors."""


def tau_sign(rotation: int) -> int:
    is_one_number = isinstance(rotation, int) or np.ndim(rotation) == 0
    return -1 if is_one_number and rotation in (90, 270) else 1


def rotate(u: Array, rotation: int, side: int = 1) -> Array:
    """Map points (d, ...) of the cube [0, side]ᵈ between a rotated copula and its family."""
    if rotation == 0:
        return u
    if rotation == 180:
        return side - u
    return np.stack([side - u[0], u[1]] if rotation == 90 else [u[0], side - u[1]])


def rotated_tails(lower: T, upper: T, rotation: int) -> tuple[T | float, T | float]:
    """A family's coefficients of tail dependence, at the rotated copula's (0, 0) and (1, 1)."""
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


# A difference this much smaller than its terms has lost five digits.
_CANCELLED = 1e-5
# The first panels of an integral over s from 0 to u, in log(u/s).
_PANELS = np.array([0, 0.5, 2, 6, 14, 28, 60])


@dataclass(frozen=True)
class Rotated:
    """One member of a family, at a rotation. Points (d, ...) lie strictly inside the unit cube."""

    family: Family
    p: tuple[float, ...]
    rotation: int

    def _logs(self, u: Array) -> Array:
        """The logarithms of the point at which the unrotated family is asked."""
        first, others = MIRRORED[self.rotation]
        pairs = zip(u, [first, *[others] * (len(u) - 1)], strict=True)
        return np.stack([np.log1p(-u_j) if mirrored else np.log(u_j) for u_j, mirrored in pairs])

    def log_density(self, u: Array) -> Real:
        family = self.family
        features = family.features_from_logs(self._logs(u)) if self.rotation else family.features(u)
        return family.log_density(features, *self.p)

    def h(self, u: Array, given: int) -> Real:
        """The cdf of the free coordinate, conditional on coordinate `given`."""
        if self.rotation == 0:
            return (self.family.h1, self.family.h2)[given](u[0], u[1], *self.p)
        log_h = (self.family.log_h1, self.family.log_h2)[given]
        logs, free = self._logs(u), 1 - given
        if not MIRRORED[self.rotation][free]:
            return np.asarray(np.exp(log_h(logs[0], logs[1], *self.p)))
        logs[free] = np.nextafter(logs[free], -np.inf)  # So that an atom at the point counts.
        return np.asarray(-np.expm1(log_h(logs[0], logs[1], *self.p)))

    def h_inverse(self, u: Array, given: int) -> Real:
        """The inverse of `h`, with the probability in the free coordinate's place."""
        family, logs = self.family, self._logs(u)
        if self.rotation == 0:
            return (family.h1_inverse, family.h2_inverse)[given](u[0], u[1], *self.p)
        logit = (family.logit_h1_inverse, family.logit_h2_inverse)[given](logs[0], logs[1], *self.p)
        return np.asarray(expit(-logit if MIRRORED[self.rotation][1 - given] else logit))

    def cdf_by_difference(self, u: Array) -> Array:
        """The cdf to absolute accuracy only, which is quick."""
        c = self.family.cdf(inside(rotate(u, self.rotation)), *self.p)
        by_rotation = {0: c, 90: u[1] - c, 180: u[0] + u[1] - 1 + c, 270: u[0] - c}
        return np.array(by_rotation[self.rotation])

    def cdf(self, u: Array) -> Array:
        values = self.cdf_by_difference(u)
        if self.rotation == 0 or not self.family.keeps_digits:
            return values
        largest_term = {90: u[1], 180: 1.0, 270: u[0]}[self.rotation]
        cancelled = values < _CANCELLED * largest_term
        for shorter, chosen in enumerate([cancelled & (u[0] <= u[1]), cancelled & (u[0] > u[1])]):
            points = u[:, chosen]
            parts = blocks(points.shape[1], 1000)
            found = [self._integral_of_h(points[:, part], shorter) for part in parts]
            values[chosen] = np.concatenate([[], *found])
        return values

    def _integral_of_h(self, u: Array, given: int) -> Array:
        """C(u, v) = ∫ h₁(s, v) ds from 0 to u, or the same along v: a sum of positive terms."""

        def integrand(which: Array, depth: Array) -> Real:
            share = np.exp(-depth)
            points = stack(u[0, which], u[1, which], share)[:2]
            points[given] = np.maximum(points[given] * share, 1e-304)
            return share * self.h(points, given)

        return np.asarray(u[given] * integrals(integrand, u.shape[1], _PANELS))
