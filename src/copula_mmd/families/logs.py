"""Families that work on logarithms, so that every rotation keeps its digits in every corner.

Mirroring u to 1 - u rounds a small u away, and so does taking 1 - h. A logarithm holds both ends,
since log(1 - u) ≈ -u.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from copula_mmd.families.family import Family
from copula_mmd.numerics import TINY, Array, Real, log_complement, stack

INDEPENDENT = 1e-20
"""A formula whose parameter tends to 0 reaches its limit, to rounding, at this value."""

_LOGLOG_RANGE = np.log(TINY), np.log(-np.log(TINY))
"""log(-log v) at v = 1 - TINY and at v = TINY."""
_MOST_STEPS = 200


def positive(x: Real, least: float = INDEPENDENT) -> Real:
    """Return a parameter raised to `least`. On one number, Python is much quicker than NumPy."""
    return max(x, least) if isinstance(x, float) else np.maximum(x, least)


def rise(t: Real) -> Array:
    """Return 1 - exp(-t)."""
    return np.asarray(-np.expm1(-t))


class LogFamily(Family):
    """A family whose formulas take `logs` of the coordinates, and never cancel.

    A chance that is no coordinate, such as h or its target w, always passes as its own logarithm.
    """

    uses_complements: bool = False
    """Whether a coordinate passes as log(1 - u) in place of log u."""

    def logs(self, u: Array, is_mirrored: bool = False) -> Array:
        """Return the logarithms that stand for u, or for 1 - u if it is mirrored."""
        return np.asarray(np.log(u) if is_mirrored == self.uses_complements else np.log1p(-u))

    def from_logs(self, logs: Array, is_mirrored: bool = False) -> Array:
        """Return the u whose `logs` are given."""
        return np.asarray(np.exp(logs) if is_mirrored == self.uses_complements else -np.expm1(logs))

    def logs_of(self, log_u: Array) -> Array:
        """Return `logs` from log u, or the reverse."""
        return log_complement(log_u) if self.uses_complements else log_u

    def features_of_logs(self, logs: Array) -> Array:
        return logs

    @abstractmethod
    def log_h1(self, log_u: Array, log_v: Array, *p: Any) -> Array:
        """Return log h₁, which holds the digits of a small 1 - h₁ too."""

    @abstractmethod
    def quadrant(self, log_u: Array, log_v: Array, *p: Any) -> Array:
        """Return P(U ≤ u, V > v) = u - C(u, v), which is the cdf at 90 and 270 degrees."""

    def log_h1_inverse(self, log_u: Array, log_w: Array, *p: Any) -> Array:
        """Return the `logs` of the v at which h₁ is w. By default, a search starts at v = u."""

        def log_h(log_v: Array, given: Array, *q: Array) -> Array:
            return self.log_h1(given, self.logs_of(log_v), *q)

        return self.logs_of(invert_cdf(log_h, log_w, self.logs_of(log_u), log_u, *p))

    def features(self, u: Array) -> Array:
        return self.features_of_logs(self.logs(u))

    def h1(self, u: Array, v: Array, *p: Any) -> Real:
        return np.asarray(np.exp(self.log_h1(self.logs(u), self.logs(v), *p)))

    def h1_inverse(self, u: Array, w: Array, *p: Any) -> Real:
        return self.from_logs(self.log_h1_inverse(self.logs(u), np.log(w), *p))


@np.errstate(divide="ignore", invalid="ignore", over="ignore")  # Such a step is not taken.
def invert_cdf(log_cdf: Callable[..., Array], log_w: Array, start: Array, *others: Real) -> Array:
    """Return the log v at which log_cdf(log v, *others) = log w, from the log v at `start`.

    log(-log F) is nearly linear in t = log(-log v), so secant steps converge quickly. Bisection
    replaces a step that leaves the bracket, or is over half the step before the last.
    """
    columns = stack(log_w, start, *(x for x in others if isinstance(x, np.ndarray)))
    shape, rows = columns.shape[1:], iter(columns.reshape(len(columns), -1))
    target, t = np.log(-next(rows)), np.log(-next(rows))
    rest: list[Any] = [next(rows) if isinstance(x, np.ndarray) else x for x in others]
    low, high = (np.full_like(t, end) for end in _LOGLOG_RANGE)
    last_step = older_step = last_excess = np.full_like(t, np.inf)
    roots, unsolved = np.empty_like(t), np.arange(len(t))
    for count in range(_MOST_STEPS):
        excess = np.log(np.maximum(-log_cdf(-np.exp(t), *rest), 0.0)) - target
        np.putmask(low, excess <= 0.0, t)
        np.putmask(high, excess >= 0.0, t)
        step = excess * last_step / (last_excess - excess) if count else excess / -2
        size, guess = np.abs(step), t + step
        has_converged = (size < 1e-9) & (np.abs(excess) < 1e-7)
        is_safe = (low < guess) & (guess < high) & (size < np.abs(older_step) / 2) | has_converged
        if np.count_nonzero(is_safe) < len(t):
            reach = 1 + np.abs(t)  # The first bracket is so wide that its middle is a poor guess.
            step = np.where(is_safe, step, ((low + high) / 2 - t).clip(-reach, reach))
        t, older_step, last_step, last_excess = t + step, last_step, step, excess
        (left,) = (~has_converged & (high - low > 1e-12)).nonzero()
        roots[unsolved] = t
        if not len(left):
            break
        if len(left) < len(t):
            state = t, target, unsolved, low, high, last_step, older_step, last_excess
            t, target, unsolved, low, high, last_step, older_step, last_excess = (
                x[left] for x in state
            )
            rest = [x[left] if isinstance(x, np.ndarray) else x for x in rest]
    return np.asarray(-np.exp(roots.clip(*_LOGLOG_RANGE)).reshape(shape))


def halley_root(function: Callable[[Array], tuple[Array, Array, Array]], x: Array) -> Array:
    """Return a root from a close start x. `function` gives f, f' and f'', with |f''| ≤ f'.

    A step's error is about its cube. Each root stops by itself, so no batch changes it.
    """
    is_moving: Any = True
    for _ in range(_MOST_STEPS):
        value, slope, curvature = function(x)
        newton = value / slope
        step = newton / (1 - newton * (curvature / slope) / 2) * is_moving
        x, is_moving = x - step, np.abs(step) > 3e-5
        if not np.count_nonzero(is_moving):
            break
    return x
