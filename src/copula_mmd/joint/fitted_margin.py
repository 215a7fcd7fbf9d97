"""The default margin: the data's own cdf, joined by straight lines, between two fitted tails."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammainc, log_ndtr, ndtr, ndtri, ndtri_exp

from copula_mmd.joint.form import End, Form, Lattice
from copula_mmd.joint.margin import Margin
from copula_mmd.joint.tail import Tail, posterior_levels
from copula_mmd.numerics import Array

_MOST_KNOTS = 4000
_ROUNDING = 1e-14
_MOST_HALVINGS = 5
_FAIR_RATIOS = (0.4, 1.8)
"""The limits on a tail's chance of reaching a value, over the share of rows that reach it."""


class Resample(NamedTuple):
    """A bootstrap resample of some rows."""

    times: Array
    """How often each row is taken."""
    normals: Array
    """The normal scores of those counts, whose own skew would keep the tails from falling."""
    rng: np.random.Generator

    @classmethod
    def of(cls, times: Array, rng: np.random.Generator, block: int = 1) -> "Resample":
        """Return the resample that takes each row so many `times`.

        The normal scores are those under Poisson(1). Ties are broken at random, and alike for each
        `block` of rows.
        """
        jitter = rng.random(len(times))[np.arange(len(times)) // block]
        at_least, above = gammainc(times, 1), gammainc(times + 1, 1)
        return cls(times, -ndtri(above + jitter * (at_least - above)), rng)

    def of_rows(self, rows: Array) -> "Resample":
        return Resample(self.times[rows], self.normals[rows], self.rng)


@dataclass(frozen=True, eq=False, repr=False)
class FittedMargin(Margin):
    """A column's cdf between two tails. With a lattice, its values are then rounded."""

    knots: Array
    """The values between the tails, in order. An atom is written twice."""
    chances: Array
    """The cdf at the knots. What it leaves at either end belongs to that tail."""
    lower: Tail | None
    upper: Tail | None
    lattice: Lattice | None
    discrete: bool

    @classmethod
    def of(cls, x: Array, weights: Array, form: Form, rows: float) -> Self:
        """Fit a margin to values with positive weights, which amount to so many rows.

        A tail takes 3√n rows, as a longer one strays from the Pareto law, and at most a fifth.
        It is halved while it misses the data, as it may where a column has several groups.
        """
        tail_shares = np.full(2, min(3 / np.sqrt(rows), 0.2))
        for _ in range(_MOST_HALVINGS + 1):
            margin = cls._assembled(x, weights, form, rows, tail_shares)
            misses = [margin._tail_misses(sign, x, weights, rows) for sign in (-1, 1)]
            if not any(misses):
                break
            tail_shares[misses] /= 2
        return margin

    def resampled(
        self, x: Array, weights: Array, form: Form, rows: float, resample: Resample
    ) -> Self:
        """Fit a margin to a resample of the values that this one was fitted to.

        A resample never holds a worse value than the data, so it decides only the body and where
        the tails start. Each tail is then drawn from its posterior, given all the values.
        """
        tail_shares = np.array([self.chances[0], 1 - self.chances[-1]])
        return self._assembled(x, weights, form, rows, tail_shares, resample)

    @classmethod
    def _assembled(
        cls,
        x: Array,
        weights: Array,
        form: Form,
        rows: float,
        tail_shares: Array,
        resample: Resample | None = None,
    ) -> Self:
        extra = np.ones(len(form.unseen))
        x = np.append(x, form.unseen)
        x = form.lattice.nearest(x) if form.lattice else x
        weights = np.append(weights, extra * weights.sum() / rows)
        taken = weights * np.append(resample.times, extra) if resample else weights
        values, which = np.unique(x[taken > 0], return_inverse=True)
        shares = np.bincount(which, taken[taken > 0]) / taken.sum()
        is_atom, is_heavy = np.isin(values, form.atoms), np.isin(values, form.heavy_atoms)
        from_top = _threshold(shares[::-1], is_heavy[::-1], form.lower, tail_shares[0])
        first = len(values) - 1 - from_top
        last = max(_threshold(shares, is_heavy, form.upper, tail_shares[1]), first)
        # With no value beyond it, a threshold ends the law.
        is_atom[0] |= first == 0
        is_atom[-1] |= last == len(values) - 1

        def tail(sign: int, threshold: int, end: End) -> Tail | None:
            start = float(sign * values[threshold])
            if start == (sign * values).max():
                return None
            beyond = np.flatnonzero(sign * x > start)
            if form.lattice and is_atom[threshold]:
                start += form.lattice.step / 2
            outer, own = sign * x[beyond], weights[beyond]
            levels = None
            if resample:
                normals = np.append(resample.normals, resample.rng.standard_normal(len(extra)))
                levels = posterior_levels(outer, own, normals[beyond], resample.rng)
            count = rows * own.sum() / weights.sum()
            return Tail.fitted(outer, own, count, start, end.bound, levels)

        lower, upper = tail(-1, first, form.lower), tail(1, last, form.upper)
        knots, chances = _body(values, shares, is_atom, first, last)
        return cls(knots, chances, lower, upper, form.lattice, form.is_discrete)

    def _tail_misses(self, sign: int, x: Array, weights: Array, rows: float) -> bool:
        """Return whether the tail of sign · X is far from the data, where they have enough rows."""
        tail, mass = (
            (self.upper, 1 - self.chances[-1]) if sign > 0 else (self.lower, self.chances[0])
        )
        if tail is None:
            return False
        beyond = sign * x > tail.start
        values, which = np.unique(sign * x[beyond], return_inverse=True)
        seen = np.bincount(which, weights[beyond])[::-1].cumsum()[::-1] / weights.sum()
        half = self.lattice.step / 2 if self.lattice else 0.0
        ratios = mass * np.exp(-tail.depth(values - half)) / seen
        ratios = ratios[np.rint(rows * seen) >= np.clip(0.02 * rows, 3, 20)]
        return bool(((ratios < _FAIR_RATIOS[0]) | (ratios > _FAIR_RATIOS[1])).any())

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
            if self.discrete and abs(level - x) > 1e-3 * half:
                return None
        low = float(self._unrounded_score(level - half, or_equal=bool(self.lattice)))
        high = float(self._unrounded_score(level + half))
        is_scale = self.discrete and not self.lattice
        if low >= high and (is_scale or np.isinf(low)):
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


def _threshold(shares: Array, is_heavy: Array, end: End, tail_share: float) -> int:
    """Return the position of the last value before the upper tail."""
    if end.is_closed or len(shares) < 3:
        return len(shares) - 1
    usual = min(int(shares.cumsum().searchsorted(1 - tail_share)), len(shares) - 2)
    return max([usual, *np.flatnonzero(is_heavy[:-1]).tolist()])


def _body(
    values: Array, shares: Array, is_atom: Array, first: int, last: int
) -> tuple[Array, Array]:
    """Return the knots and their chances, between the two thresholds.

    An atom keeps its share. Any other value spreads half of its share to either side.
    """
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
    """Interpolate (xs, ys) at x, staying level outside them. At a jump, take one side's limit."""
    after = xs.searchsorted(x, "right" if from_right else "left")
    i, j = np.maximum(after - 1, 0), np.minimum(after, len(xs) - 1)
    share = (np.clip(x, xs[i], xs[j]) - xs[i]) / np.where(xs[j] > xs[i], xs[j] - xs[i], 1)
    return np.where(share < 1, ys[i] + share * (ys[j] - ys[i]), ys[j])
