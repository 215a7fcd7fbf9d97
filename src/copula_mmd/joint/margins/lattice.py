"""Evenly spaced values, such as counts, or rainfall to a tenth of a millimetre."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from copula_mmd.numerics import Array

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
