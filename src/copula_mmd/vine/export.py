"""Hands a copula to pyvinecopulib."""

from typing import Any

import numpy as np

from copula_mmd.errors import InputError, NotApplicable, shown
from copula_mmd.models.catalogue import COPULAS
from copula_mmd.models.copula import Copula
from copula_mmd.models.nonparametric import Nonparametric
from copula_mmd.vine import Edge, Vine

SHARED = (
    *("gaussian", "student", "clayton", "gumbel", "frank", "joe"),
    *("bb1", "bb6", "bb7", "bb8", "tawn", "independence"),
)
"""The parametric families that pyvinecopulib has too."""


def to_pyvinecopulib(copula: Copula) -> Any:
    """Return the same copula as an object of pyvinecopulib.

    Args:
        copula: A bivariate copula or a vine. `NotApplicable` is raised if pyvinecopulib lacks a
            family, or if a parameter lies beyond its bounds.

    Returns:
        A `pyvinecopulib.Bicop`, or for a vine a `Vinecop`.

    >>> import copula_mmd as cm
    >>> cm.to_pyvinecopulib(cm.Clayton(2, rotation=90)).tau
    -0.5
    """
    if not isinstance(copula, Copula):
        raise InputError(f"Expected a copula, such as `fit.copula`, not {shown(copula)}.")
    if isinstance(copula, Vine):
        return _vinecop(copula)
    import pyvinecopulib as pv

    if isinstance(copula, Nonparametric):  # pyvinecopulib takes no read-only array.
        return pv.Bicop(family=pv.BicopFamily.tll, parameters=copula.grid.copy())
    name = copula.family.name
    if name not in SHARED:
        raise NotApplicable(f"pyvinecopulib has no {name} family.")
    if copula.family != COPULAS[name].family:
        raise NotApplicable(f"pyvinecopulib has no defined family, even one named {name}.")
    if copula.d > 2:
        raise NotApplicable(f"A Bicop is bivariate, but d is {copula.d}: take `pair(i, j)` first.")
    if abs(copula.tau) < 1e-13 and name != "student":  # Its ranges stop short of independence.
        return pv.Bicop()
    name, given = _translated(copula)
    family = getattr(pv.BicopFamily, name)
    default = pv.Bicop(family=family)
    lows = default.parameters_lower_bounds.ravel()
    highs = default.parameters_upper_bounds.ravel()
    for (parameter, value), low, high in zip(given.items(), lows, highs, strict=True):
        if not low <= value <= high:
            raise NotApplicable(
                f"pyvinecopulib's {name} family takes {parameter} from {low:g} to {high:g}, but "
                f"this copula has {value:g}."
            )
    column = np.array([[value] for value in given.values()])
    return pv.Bicop(family=family, rotation=copula.rotation, parameters=column)


def is_exportable(copula: Copula) -> bool:
    """Return whether pyvinecopulib has this copula. Most of its families end before ours do."""
    try:
        to_pyvinecopulib(copula)
    except NotApplicable:
        return False
    return True


def _vinecop(vine: Vine) -> Any:
    import pyvinecopulib as pv

    from copula_mmd.vine.engine import Engine

    def exported(edge: Edge, is_swapped: bool) -> Any:
        pair = to_pyvinecopulib(edge.copula)
        return pair.flip() if is_swapped else pair

    engine = Engine(vine.trees)
    pairs = [[exported(*slot) for slot in tree] for tree in engine.slots]
    return pv.Vinecop.from_structure(structure=engine.structure, pair_copulas=pairs)


def _translated(copula: Copula) -> tuple[str, dict[str, float]]:
    """Return the family's name in pyvinecopulib, and the parameters in its order."""
    name, p = copula.family.name, copula.parameters
    if name == "tawn":
        # At 90 and 270 pyvinecopulib turns the square, which also swaps the coordinates.
        order = ("psi2", "psi1") if copula.rotation in (90, 270) else ("psi1", "psi2")
        return name, {key: p[key] for key in (*order, "theta")}
    # A fit can end on these edges, which its BB1 and BB7 do not reach.
    if name == "bb1" and p["theta"] == 0:
        return "gumbel", {"theta": p["delta"]}
    if name == "bb7" and p["delta"] == 0:
        return "joe", {"theta": p["theta"]}
    return name, p
