"""The form of a column: its repeated values, its rounding and its ends.

It is read once from the data. A resample repeats rows, and must not turn those into atoms.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import betaln

from copula_mmd.numerics import Array

_ATOM_ROWS = 3
"""A value seen so often keeps its own chance."""
_HEAVY_ROWS, _HEAVY_SHARE = 5, 0.01
"""A value that reaches both keeps its own chance even inside a tail."""
_FEW_LEVELS = 30
_TIED_SHARE = 0.2
_CAP_LEVEL = 1e-3
"""An end is a cap if a column without one would so seldom stop as abruptly."""

MOST_DECIMALS = 6
_SLACK = 1e-3
"""How far a value may lie from its level, as a share of the last decimal."""
_SINGLE_SLACK = 0.05
"""The same for values in single precision, which stray further."""
_LARGEST = 1e12


@dataclass(frozen=True)
class Lattice:
    """The values (origin + k · stride)/10^decimals. Whole numbers make 0.3 come out as 0.3."""

    origin: int
    stride: int
    decimals: int

    @classmethod
    def of(cls, distinct: Array) -> Self | None:
        """Return the coarsest lattice that holds these increasing values, if any does."""
        for decimals in range(MOST_DECIMALS + 1):
            if np.abs(distinct).max() > _LARGEST / 10**decimals:
                break
            scaled = distinct * 10**decimals
            whole = np.rint(scaled).astype(np.int64)
            off = np.abs(scaled - whole)
            is_single = (whole / 10**decimals).astype(np.float32) == distinct
            is_near = off < np.where(is_single, _SINGLE_SLACK, _SLACK)
            if is_near.all() and 2 * len(np.unique(whole)) > len(distinct):
                return cls(int(whole[0]), int(np.gcd.reduce(np.diff(whole))), decimals)
        return None

    @property
    def step(self) -> float:
        return float(self.stride / 10**self.decimals)

    def _at(self, k: Array) -> Array:
        return np.asarray((self.origin + k * self.stride) / 10**self.decimals + 0.0)

    def _place(self, x: Array | float) -> Array:
        return np.asarray(
            (np.clip(x, -1e300, 1e300) * 10**self.decimals - self.origin) / self.stride
        )

    def nearest(self, x: Array | float) -> Array:
        return np.where(np.isinf(x), x, self._at(np.ceil(self._place(x) - 0.5)))

    def at_or_below(self, x: Array | float) -> Array:
        return np.where(np.isinf(x), x, self._at(np.floor(self._place(x) + _SLACK / self.stride)))


class End(NamedTuple):
    """The upper end of a column. A lower end is the upper end of -X."""

    is_closed: bool
    """Whether nothing lies beyond the last value seen."""
    bound: float | None = None
    """The value that a tail approaches and never passes."""
    unseen: float | None = None
    """A value past the record, which counts as one more row where the last values are tied.

    Tied values show no spread, so a tail fitted to them alone would all but stop at the record.
    """

    @classmethod
    def of(cls, distinct: Array, counts: Array, step: float, bound: float | None) -> "End":
        """Read the end from increasing values, their counts, and the lattice's step or 0.

        Unless a `bound` is given, a column keeps its sign and any cap.
        """
        last = float(distinct[-1])
        if bound is None and _is_cap(counts):
            return cls(True)
        if bound is None and last <= 0:
            bound = 0.0
        room = np.inf if bound is None else bound - last
        if room <= 0.999 * step:
            return cls(True)
        if step and np.isfinite(room):
            # The last level within the bound takes all that rounds to it.
            room = step * np.floor(room / step + 1e-3)
            bound = last + room + 0.4995 * step
        gap = min(np.median(np.diff(distinct[-4:])), room / 2)
        unseen = float(last + max(gap, step)) if counts[-2:].max() >= _ATOM_ROWS else None
        return cls(False, bound if np.isfinite(room) else None, unseen)


def _is_cap(counts: Array) -> bool:
    """Return whether the counts stop too abruptly at the last value to be thinning out.

    Of the rows that reach the value before it, a share h stop there. If that share held on, all m
    rows at the last value would stop too with the chance hᵐ, here averaged over h's posterior.
    """
    before, last = counts[-2:]
    if last >= _ATOM_ROWS and len(counts) > _FEW_LEVELS and counts[-_FEW_LEVELS:-1].max() == 1:
        return True  # Rounding would have tied its neighbours too.
    log_chance = betaln(before + last + 1, last + 1) - betaln(before + 1, last + 1)
    return bool(log_chance < np.log(_CAP_LEVEL))


@dataclass(frozen=True)
class Form:
    atoms: Array
    heavy_atoms: Array
    """The atoms that a tail must not smooth away."""
    lattice: Lattice | None
    is_discrete: bool
    """Whether a value between two levels is a mistake, and not just more exact than the data."""
    lower: End
    upper: End

    @classmethod
    def of(cls, x: Array, low: float | None = None, high: float | None = None) -> Self:
        """Read the form from a column's values, and any bounds that are known."""
        distinct, counts = np.unique(x, return_counts=True)
        scale = cls(distinct, distinct, None, True, End(True), End(True))
        if len(distinct) < 3:
            return scale
        if lattice := Lattice.of(distinct):
            distinct, counts = np.unique(lattice.nearest(x), return_counts=True)
        step = lattice.step if lattice else 0.0
        lower = End.of(-distinct[::-1], counts[::-1], step, None if low is None else -low)
        upper = End.of(distinct, counts, step, high)
        is_atom = (counts >= _ATOM_ROWS) | ((distinct == 0) & (counts > 1))
        has_few_levels = len(distinct) <= _FEW_LEVELS and np.mean(counts > 1) > _TIED_SHARE
        if has_few_levels and is_atom.all() and lower.is_closed and upper.is_closed:
            return scale
        heavy = distinct[counts >= max(_HEAVY_ROWS, _HEAVY_SHARE * len(x))]
        is_discrete = bool(lattice and has_few_levels)
        return cls(distinct[is_atom], heavy, lattice, is_discrete, lower, upper)

    @property
    def unseen(self) -> Array:
        """The values that the two ends add to the column."""
        ends = ((-1, self.lower), (1, self.upper))
        return np.array([sign * end.unseen for sign, end in ends if end.unseen is not None])
