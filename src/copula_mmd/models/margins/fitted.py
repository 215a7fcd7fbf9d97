"""The default margin: the data's own cdf, joined by straight lines, between two fitted tails."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from copula_mmd.models.margins.form import End, Form
from copula_mmd.models.margins.lattice import Lattice
from copula_mmd.models.margins.margin import Margin
from copula_mmd.models.margins.tail import Tail
from copula_mmd.numerics import Array

_MOST_KNOTS = 4000
_CEILINGS = (1.0, 100.0)
"""Where proportions and percentages end."""
_SHORT = -0.25
"""A tail with a ξ below this is nearing an end."""
_ROUNDING = 1e-14


@dataclass(frozen=True, eq=False, repr=False)
class FittedMargin(Margin):
    """On a lattice, this is the law of a continuous value that is then rounded."""

    knots: Array
    """They never fall, and an atom is written twice."""
    chances: Array
    """The cdf at the knots. What it leaves at either end belongs to that tail."""
    lower: Tail | None
    upper: Tail | None
    lattice: Lattice | None
    is_discrete: bool

    @classmethod
    def of(cls, x: Array, weights: Array, form: Form, rows: float) -> Self:
        """From values with positive weights, which amount to so many rows."""
        values, which = np.unique(
            form.lattice.nearest(x) if form.lattice else x, return_inverse=True
        )
        shares = np.bincount(which, weights) / weights.sum()
        is_atom, is_heavy = np.isin(values, form.atoms), np.isin(values, form.heavy_atoms)
        is_atom[0] |= form.lower.is_closed or len(values) < 3
        is_atom[-1] |= form.upper.is_closed or len(values) < 3
        first = len(values) - 1 - _threshold(shares[::-1], is_heavy[::-1], form.lower, rows)
        last = max(_threshold(shares, is_heavy, form.upper, rows), first)
        # With no value beyond it, a threshold ends the law.
        is_atom[0] |= first == 0
        is_atom[-1] |= last == len(values) - 1

        def tail(sign: int, beyond: slice, threshold: int, bound: float | None) -> Tail | None:
            if not len(values[beyond]):
                return None
            start = sign * values[threshold]
            half = form.lattice.step / 2 if form.lattice else 0.0
            bound = None if bound is None or np.isinf(bound) else float(sign * bound)
            if bound is not None and form.lattice:
                # The last level within the bound takes all that rounds to it.
                bound = _last_level(form.lattice, sign, bound) + 0.999 * half
            if is_atom[threshold]:
                start += half
            count = rows * shares[beyond].sum()
            return Tail.fitted(sign * values[beyond], shares[beyond], count, float(start), bound)

        lower = tail(-1, slice(first), first, form.lower.bound)
        upper = tail(1, slice(last + 1, None), last, form.upper.bound)
        ceilings = [c for c in _CEILINGS if values[0] >= 0 and c / 2 < values[-1] < c]
        if upper and form.upper.bound is None and upper.shape < _SHORT and ceilings:
            upper = tail(1, slice(last + 1, None), last, ceilings[0])
        knots, chances = _body(values, shares, is_atom, first, last)
        return cls(knots, chances, lower, upper, form.lattice, form.is_discrete)

    def _unrounded_score(self, x: Array, *, or_equal: bool = True) -> Array:
        knots, chances = self.knots, self.chances
        z = ndtri(_on_line(x, knots, chances, from_right=or_equal))
        if self.lower:
            log_p = np.log(chances[0]) - self.lower.depth(-x)
            z = np.where(x < knots[0], ndtri_exp(log_p), z)
        if self.upper:
            log_p = np.log1p(-chances[-1]) - self.upper.depth(x)
            z = np.where(x > knots[-1], -ndtri_exp(log_p), z)
        return np.asarray(z)

    def score(self, x: Array) -> Array:
        if self.lattice:
            x = self.lattice.at_or_below(x) + self.lattice.step / 2
        return self._unrounded_score(x)

    def value(self, z: Array) -> Array:
        # The chance at the top of an atom must give that atom, though it went through a score.
        p = ndtr(z)
        x = _on_line(p - _ROUNDING, self.chances, self.knots, from_right=False)
        below, above = p < self.chances[0], p - _ROUNDING > self.chances[-1]
        if self.lower and below.any():
            depth = np.log(self.chances[0]) - log_ndtr(z[below])
            x[below] = 0.0 - self.lower.value(np.maximum(depth, 0))
        if self.upper and above.any():
            depth = np.log1p(-self.chances[-1]) - log_ndtr(-z[above])
            x[above] = self.upper.value(np.maximum(depth, 0))
        return self.lattice.nearest(x) if self.lattice else x

    def span(self, x: float) -> tuple[float, float] | None:
        level, half = np.asarray(x), 0.0
        if self.lattice:
            level, half = self.lattice.nearest(x), self.lattice.step / 2
            if self.is_discrete and abs(level - x) > 1e-3 * half:
                return None
        low = float(self._unrounded_score(level - half, or_equal=bool(self.lattice)))
        high = float(self._unrounded_score(level + half))
        if low >= high and (self.is_discrete or np.isinf(low)):
            return None
        return min(low, high), high

    def __repr__(self) -> str:
        low, high = self.value(np.array([-np.inf, np.inf]))
        parts = [f"from {low:g} to {high:g}"]
        if self.lattice:
            parts.append(f"in steps of {self.lattice.step:g}")
        if self.lower and self.lower.bound is None:
            parts.append(f"shape {self.lower.shape:.2f} below {-self.lower.start:.4g}")
        if self.upper and self.upper.bound is None:
            parts.append(f"shape {self.upper.shape:.2f} above {self.upper.start:.4g}")
        return f"<Margin {', '.join(parts)}>"


def tail_share(rows: float) -> float:
    """3√n rows, as a longer tail strays from the Pareto law, and at most a fifth."""
    return float(min(3 / np.sqrt(rows), 0.2))


def _threshold(shares: Array, is_heavy: Array, end: End, rows: float) -> int:
    """The position of the last value before the upper tail."""
    if end.is_closed or len(shares) < 3:
        return len(shares) - 1
    usual = min(int(shares.cumsum().searchsorted(1 - tail_share(rows))), len(shares) - 2)
    return max([usual, *np.flatnonzero(is_heavy[:-1]).tolist()])


def _last_level(lattice: Lattice, sign: int, bound: float) -> float:
    """The highest level of sign · X that does not pass `bound`."""
    level = sign * float(lattice.nearest(sign * bound))
    return level - lattice.step if level > bound + 1e-6 * lattice.step else level


def _body(
    values: Array, shares: Array, is_atom: Array, first: int, last: int
) -> tuple[Array, Array]:
    """An atom keeps its share. Any other value spreads half of its share to either side."""
    after = shares.cumsum() / shares.sum()
    after[-1] = 1.0
    before, middle = np.append(0, after[:-1]), after - shares / 2
    chances = np.where(is_atom, [before, after], middle).T
    stride = math.ceil(len(values) / _MOST_KNOTS)
    is_kept = np.convolve(is_atom, np.ones(3))[1:-1] > 0
    is_kept[::stride] = is_kept[[first, last]] = True
    is_kept[:first] = is_kept[last + 1 :] = False
    wanted = np.column_stack([is_kept, is_kept & is_atom])
    rising = np.maximum.accumulate(np.clip(chances[wanted], 0, 1))
    return np.column_stack([values, values])[wanted], rising


def _on_line(x: Array, xs: Array, ys: Array, *, from_right: bool) -> Array:
    """The broken line through (xs, ys), level outside them. At a jump, the limit from one side."""
    after = xs.searchsorted(x, "right" if from_right else "left")
    i, j = np.maximum(after - 1, 0), np.minimum(after, len(xs) - 1)
    share = (np.clip(x, xs[i], xs[j]) - xs[i]) / np.where(xs[j] > xs[i], xs[j] - xs[i], 1)
    return np.where(share < 1, ys[i] + share * (ys[j] - ys[i]), ys[j])
