"""Chances as normal scores z = Φ⁻¹(p), which keep the digits of a small p and of a small 1 - p."""

from typing import Self

import numpy as np
from scipy.special import log_ndtr, ndtri, ndtri_exp

from copula_mmd.numerics import Array, Real, log_of

FARTHEST = 37.0
"""The score of a chance of about 1e-300."""


class Estimate(float):
    """A number with the `standard_error` of its computation, which is 0 if that is exact.

    It says nothing of the error of the fit: `confidence_interval` does.
    """

    standard_error: float

    def __new__(cls, value: Real, standard_error: Real = 0.0) -> Self:
        estimate = super().__new__(cls, value)
        estimate.standard_error = float(standard_error)
        return estimate


def score_of(below: Real, above: Real) -> Array:
    """Return the score of a chance, from the smaller of it and its complement."""
    size = ndtri(np.clip(np.minimum(below, above), 0, 1))
    return np.asarray(np.where(np.less_equal(below, above), size, -size))


def finite(z: Real) -> Array:
    return np.asarray(np.clip(z, -FARTHEST, FARTHEST))


def _in_lower_half(low: Real, high: Real) -> tuple[Array, Array, Array]:
    """Mirror an interval that lies mostly above 0. Return the sign, and log Φ of the two ends."""
    sign = np.where(np.greater(low, np.negative(high)), -1.0, 1.0)
    ends = sign * low, sign * high
    return sign, log_ndtr(np.minimum(*ends)), log_ndtr(finite(np.maximum(*ends)))


def log_mass(low: Real, high: Real) -> Array:
    """Return log P(low < Z ≤ high) for a standard normal Z."""
    _, start, stop = _in_lower_half(low, high)
    return np.where(
        np.less(low, high), stop + log_of(-np.expm1(np.minimum(start - stop, 0))), -np.inf
    )


def within(low: Real, high: Real, share: Array) -> Array:
    """Return the score below which lies this share of the interval's mass."""
    sign, start, stop = _in_lower_half(low, high)
    share = np.where(sign > 0, share, 1 - share)
    log_p = np.logaddexp(start + log_of(1 - share), stop + log_of(share))
    return finite(np.clip(sign * ndtri_exp(np.minimum(log_p, 0)), low, high))
