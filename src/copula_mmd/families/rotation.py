"""Rotations, for every family: density c(1-u, v) at 90, c(1-u, 1-v) at 180, c(u, 1-v) at 270."""

from typing import TypeVar

import numpy as np

from copula_mmd.errors import InputError, NotApplicable, integer_in, shown
from copula_mmd.families.family import MAX_DIMENSION, Family
from copula_mmd.numerics import Array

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
