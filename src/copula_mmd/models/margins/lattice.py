"""Evenly spaced values, such as counts, or rainfall to a tenth of a millimetre."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from copula_mmd.numerics import Array

MOST_DECIMALS = 6
_SLACK = 1e-3
"""Of the last decimal. Single precision strays about so far."""
_LARGEST = 1e12


@dataclass(frozen=True)
class Lattice:
    """The values (origin + k · stride)/10^decimals. Whole numbers make 0.3 come out as 0.3."""

    origin: int
    stride: int
    decimals: int

    @classmethod
    def of(cls, distinct: Array, most_decimals: int) -> Self | None:
        """The coarsest one that holds these increasing values, if any does."""
        for decimals in range(most_decimals + 1):
            if np.abs(distinct).max() > _LARGEST / 10**decimals:
                break
            scaled = distinct * 10**decimals
            whole = np.rint(scaled).astype(np.int64)
            stay_apart = 2 * len(np.unique(whole)) > len(distinct)
            if stay_apart and np.abs(scaled - whole).max() < _SLACK:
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
