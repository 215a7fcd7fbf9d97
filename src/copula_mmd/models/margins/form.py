"""What kind of column this is: its atoms, its rounding and its ends.

It is read once from the data. A resample repeats rows, and must not turn those into atoms.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from copula_mmd.models.margins.lattice import MOST_DECIMALS, Lattice
from copula_mmd.numerics import Array

ATOM_ROWS = 3
"""A value seen so often keeps its own chance."""
CAP_ROWS = 5
"""An end value seen so often is a cap or a floor, even among other ties."""
SCALE_LEVELS = 7
"""Tied values with no more levels than this are a scale, to which none is added."""
FEW_LEVELS = 30

_HEAVY_SHARE = 0.01
_TIED_SHARE = 0.2


class End(NamedTuple):
    is_closed: bool
    """Whether nothing lies beyond the last value seen."""
    bound: float | None
    """Infinite if the user says that there is none, and None if none is known."""

    @classmethod
    def of(cls, last: float, counts: Array, bound: float | None) -> "End":
        """`counts` run inwards from the last value. Rounding alone would tie its neighbours too."""
        stands_out = counts[0] >= ATOM_ROWS and (counts[1:4] == 1).all()
        is_cap = counts[0] >= CAP_ROWS or stands_out
        return cls(bool(is_cap or last == bound), bound)


@dataclass(frozen=True)
class Form:
    atoms: Array
    heavy_atoms: Array
    """Those that a tail must not smooth away."""
    lattice: Lattice | None
    is_discrete: bool
    """Whether a value between two levels is a mistake, and not just more exact than the data."""
    lower: End
    upper: End

    @classmethod
    def of(cls, x: Array, low: float | None = None, high: float | None = None) -> Self:
        """From a column's values, and any bounds that are known."""
        distinct, counts = np.unique(x, return_counts=True)
        is_tied = bool(np.mean(counts > 1) > _TIED_SHARE)
        is_scale = len(distinct) == 1 or (is_tied and len(distinct) <= SCALE_LEVELS)
        lattice = None if is_scale else Lattice.of(distinct, MOST_DECIMALS if is_tied else 0)
        is_discrete = is_tied and len(distinct) <= FEW_LEVELS
        if is_scale or (is_discrete and not lattice and np.mean(counts > 1) > 0.5):
            return cls(distinct, distinct, None, True, End(True, None), End(True, None))
        if lattice:
            distinct, counts = np.unique(lattice.nearest(x), return_counts=True)
        if low is None and distinct[0] >= 0:
            low = lattice.step if lattice and distinct[0] >= lattice.step else 0.0
        if high is None and distinct[-1] <= 0:
            high = -lattice.step if lattice and distinct[-1] <= -lattice.step else 0.0
        lower, upper = End.of(distinct[0], counts, low), End.of(distinct[-1], counts[::-1], high)
        is_atom = (counts >= ATOM_ROWS) | ((distinct == 0) & (counts > 1))
        heavy = distinct[counts >= max(CAP_ROWS, _HEAVY_SHARE * len(x))]
        return cls(distinct[is_atom], heavy, lattice, is_discrete and bool(lattice), lower, upper)
