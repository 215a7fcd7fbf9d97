"""The functions of a rotated copula, to full relative accuracy in every corner.

Mirroring u to 1 - u rounds a small u away, and so does taking 1 - h. A logarithm holds both ends,
since log(1 - u) ≈ -u. So a family is asked in logarithms, through `features_from_logs` and `log_h`,
and all else follows: the inverse by bisection, and a small cdf as the integral of h.

Points have shape (d, ...), and lie strictly inside the unit cube.
"""

import numpy as np
from scipy.special import expit

from copula_mmd.families.family import Family
from copula_mmd.families.rotation import MIRRORED, rotate
from copula_mmd.numerics import Array, Real, blocks, inside, integrals

# A difference this much smaller than its terms has lost five digits.
_CANCELLED = 1e-5
# The first panels of an integral over s from 0 to u, in log(u/s).
_PANELS = np.array([0, 0.5, 2, 6, 14, 28, 60])


def _log(u: Array, mirrored: bool) -> Array:
    return np.asarray(np.log1p(-u) if mirrored else np.log(u))


def log_density(family: Family, theta: float, rotation: int, u: Array) -> Real:
    if rotation == 0:
        return family.log_density(family.features(u), theta)
    first, others = MIRRORED[rotation]
    log_u = np.concatenate([_log(u[:1], first), _log(u[1:], others)])
    return family.log_density(family.features_from_logs(log_u), theta)


def h(family: Family, theta: float, rotation: int, u: Array, given: int) -> Real:
    """The cdf of the free coordinate, conditional on coordinate `given`."""
    mirrored, free = MIRRORED[rotation], 1 - given
    if rotation == 0:
        return family.h(u[given], u[free], theta)
    log_given, log_free = _log(u[given], mirrored[given]), _log(u[free], mirrored[free])
    if not mirrored[free]:
        return np.asarray(np.exp(family.log_h(log_given, log_free, theta)))
    just_below = np.nextafter(log_free, -np.inf)  # So that an atom at the point itself counts.
    return np.asarray(-np.expm1(family.log_h(log_given, just_below, theta)))


def h_inverse(family: Family, theta: float, rotation: int, u: Array, given: int) -> Real:
    """The inverse of `h`, with the probability in the free coordinate's place."""
    mirrored, free = MIRRORED[rotation], 1 - given
    if rotation == 0:
        return family.h_inverse(u[given], u[free], theta)
    log_given, log_w = _log(u[given], mirrored[given]), _log(u[free], mirrored[free])
    logit = family.logit_h_inverse(log_given, log_w, theta)
    return np.asarray(expit(-logit if mirrored[free] else logit))


def cdf_by_difference(family: Family, theta: float, rotation: int, u: Array) -> Array:
    """The cdf to absolute accuracy only, which is quick."""
    c = family.cdf(inside(rotate(u, rotation)), theta)
    return np.array({0: c, 90: u[1] - c, 180: u[0] + u[1] - 1 + c, 270: u[0] - c}[rotation])


def cdf(family: Family, theta: float, rotation: int, u: Array) -> Array:
    values = cdf_by_difference(family, theta, rotation, u)
    if rotation == 0:
        return values
    largest_term = {90: u[1], 180: 1.0, 270: u[0]}[rotation]
    cancelled = values < _CANCELLED * largest_term
    for shorter, chosen in enumerate([cancelled & (u[0] <= u[1]), cancelled & (u[0] > u[1])]):
        points = u[:, chosen]
        parts = [
            _integral_of_h(family, theta, rotation, points[:, block], shorter)
            for block in blocks(points.shape[1], 1000)
        ]
        values[chosen] = np.concatenate([[], *parts])
    return values


def _integral_of_h(family: Family, theta: float, rotation: int, u: Array, given: int) -> Array:
    """C(u, v) = ∫ h(s, v) ds from 0 to u, or the same along v: a sum of positive terms."""

    def integrand(which: Array, depth: Array) -> Real:
        share = np.exp(-depth)
        points = np.stack(np.broadcast_arrays(u[0, which], u[1, which], depth)[:2])
        points[given] = np.maximum(points[given] * share, 1e-304)
        return share * h(family, theta, rotation, points, given)

    return np.asarray(u[given] * integrals(integrand, u.shape[1], _PANELS))
