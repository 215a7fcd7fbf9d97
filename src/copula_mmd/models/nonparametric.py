"""The nonparametric copula, as users hold it."""

from collections.abc import Hashable
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from copula_mmd.errors import InputError, NotApplicable, number_in, real_array
from copula_mmd.families.bilinear import GridFamily
from copula_mmd.models.copula import Copula
from copula_mmd.numerics import Array

MOST_KNOTS = 500
_MARGIN_TOLERANCE = 1e-9


class Nonparametric(Copula):
    """A bivariate copula whose density is interpolated on a grid, as in pyvinecopulib's `tll`.

    `cm.fit(data, "nonparametric")` estimates one. Its `parameters` are empty.

    Args:
        grid: The density at knot i of u₁ and knot j of u₂, with uniform margins. The knots are
            evenly spaced in normal scores from -3.25 to 3.25, with the two ends moved to 0 and 1.
        effective_parameters: How many parameters the fit's flexibility is worth.

    >>> import copula_mmd as cm
    >>> round(cm.Nonparametric([[1.5, 0.5], [0.5, 1.5]], effective_parameters=1).tau, 6)
    0.111111
    """

    family: GridFamily  # type: ignore[misc]  # Each copula has its own, which holds the grid.
    effective_parameters: float
    """How many parameters the fit's flexibility is worth."""

    def __init__(self, grid: ArrayLike, effective_parameters: float) -> None:
        values = np.array(real_array(grid, "The grid must be a square of numbers"), order="C")
        if values.ndim != 2 or not 2 <= len(values) == values.shape[1] <= MOST_KNOTS:
            raise InputError(
                f"The grid must be a square with 2 to {MOST_KNOTS} rows, not {values.shape}."
            )
        if not np.all((values > 0) & np.isfinite(values)):
            raise InputError("The grid's densities must be positive and finite.")
        values.flags.writeable = False
        family = GridFamily(values)
        error = np.abs(np.array([values @ family.areas, family.areas @ values]) - 1).max()
        if error > _MARGIN_TOLERANCE:
            raise InputError(f"The grid's margins must be uniform, but one is off by {error:.2g}.")
        count = number_in("effective_parameters", effective_parameters, 0, MOST_KNOTS**2)
        vars(self).update(family=family, effective_parameters=count, d=2, rotation=0)

    @classmethod
    def from_tau(cls, tau: Any, **others: Any) -> NoReturn:
        raise NotApplicable("A nonparametric copula is fitted to data: τ does not determine one.")

    @property
    def grid(self) -> Array:
        """The density at the knots, (m, m)."""
        return self.family.grid

    def pair(self, i: Hashable, j: Hashable) -> Self:
        i, j = self._position(i), self._position(j)
        if i == j:
            raise InputError("A pair needs two different coordinates.")
        return type(self)(self.grid if i < j else self.grid.T, self.effective_parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        """Make the copy anew, so that its grid is read-only too."""
        return type(self), (self.grid, self.effective_parameters), {"columns": self.columns}

    def __repr__(self) -> str:
        count = self.effective_parameters
        return f"<Nonparametric: tau={self.tau:.3f}, effective parameters={count:.1f}>"
