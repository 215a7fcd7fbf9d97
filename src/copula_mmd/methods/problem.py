"""What an estimator is asked to do, and what it answers. Methods see only unrotated samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from copula_mmd.families import TauFamily
from copula_mmd.families.elliptical import EllipticalFamily
from copula_mmd.families.family import TAU_LIMIT
from copula_mmd.kernels import Kernel
from copula_mmd.numerics import Array

Generators: TypeAlias = Sequence[np.random.Generator] | None


@dataclass(frozen=True)
class Problem:
    """A model and a method's settings, with every default resolved."""

    family: TauFamily
    d: int
    free_df: bool
    """Whether Student's degrees of freedom are estimated. If so, `family.df` means nothing."""
    kernel: Kernel | None
    solver: str | None

    @property
    def has_matrix(self) -> bool:
        """Whether each pair of columns has its own τ."""
        return self.d > 2 and isinstance(self.family, EllipticalFamily)

    @property
    def limits(self) -> tuple[float, float]:
        """The range of τ for the unrotated family."""
        negative = self.family.two_sided and (self.d == 2 or self.has_matrix)
        return -TAU_LIMIT if negative else 0.0, TAU_LIMIT


class Solution(NamedTuple):
    tau: Array
    """(R,), or (R, P) where the model has a matrix."""
    df: Array | None = None
    weights: Array | None = None
    """(R, n), from a method that weights the rows."""
