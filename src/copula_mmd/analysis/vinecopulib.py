"""Hands a copula to pyvinecopulib, which shares our parameters and our rotations."""

from typing import Any

import numpy as np

from copula_mmd.errors import NotApplicable
from copula_mmd.families import Copula

_SHARED = ("gaussian", "student", "clayton", "gumbel", "frank", "joe")


def to_pyvinecopulib(copula: Copula) -> Any:
    """The same bivariate copula as a `pyvinecopulib.Bicop`, which must be installed."""
    name = copula.family.name
    if name not in _SHARED:
        raise NotApplicable(f"pyvinecopulib has no {name} family.")
    if copula.d > 2:
        raise NotApplicable(f"A Bicop is bivariate, but d is {copula.d}: take `pair(i, j)` first.")
    import pyvinecopulib as pv

    if copula.tau == 0 and name != "student":  # Its Clayton and Frank stop short of independence.
        return pv.Bicop()
    family = getattr(pv.BicopFamily, name)
    parameters = np.array([[copula.theta], *([[copula.df]] if hasattr(copula, "df") else [])])
    default = pv.Bicop(family=family)
    low, high = default.parameters_lower_bounds, default.parameters_upper_bounds
    for k in np.flatnonzero((parameters < low) | (parameters > high)):
        raise NotApplicable(
            f"pyvinecopulib's {name} family takes {('theta', 'df')[k]} from {low[k, 0]:g} to "
            f"{high[k, 0]:g}, but this copula has {parameters[k, 0]:g}."
        )
    return pv.Bicop(family=family, rotation=copula.rotation, parameters=parameters)
