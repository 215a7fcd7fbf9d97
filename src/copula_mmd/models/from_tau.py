"""Solves for the one parameter that gives a Kendall's τ."""

import numpy as np

from copula_mmd.errors import InputError
from copula_mmd.families import Family, TauFamily
from copula_mmd.families.checks import described
from copula_mmd.families.rotation import tau_sign
from copula_mmd.numerics import Array

# An end of the range counts as reached within the error of a numerical τ.
_SLACK = 1e-6


def parameter_at(family: Family, tau: float, rotation: int) -> dict[str, float]:
    """Return the free parameter, by name, at which the rotated copula has this τ."""
    names, unrotated = list(family.parameters), tau_sign(rotation) * tau + 0.0
    if len(names) > 1:
        needed = " and ".join(f"{name}=" for name in names[1:])
        raise InputError(f"from_tau solves for {names[0]} of {family.name}, and needs {needed}.")
    if not names:
        if family.held:
            raise InputError("from_tau solves for one parameter, but all of them are given.")
        if abs(float(family.tau()) - unrotated) > _SLACK:
            raise _out_of_reach(family, tau, rotation, np.array([family.tau()]))
        return {}
    if isinstance(family, TauFamily):
        if unrotated < 0 and not family.two_sided:
            raise _out_of_reach(family, tau, rotation, np.array([0.0, 1.0]))
        return {"theta": float(family.theta(unrotated))}

    from scipy.optimize import brentq  # Slow to import, and seldom needed.

    values = np.asarray(family.at(np.linspace(*family.search[0], 17)[None])[0])
    if family.keeps_digits:
        low, high = family.parameters[names[0]]
        beyond = values[-1] * np.geomspace(2, 1e4, 4)
        values = np.unique(np.clip([low, *values, *beyond], low, high))
    taus = np.asarray(family.tau(values))
    gaps = taus - unrotated
    crossings = np.flatnonzero(gaps[:-1] * gaps[1:] < 0)
    nearest = np.abs(gaps).argmin()
    if len(crossings) and abs(gaps[nearest]) > 1e-13:
        ends = values[crossings[0] : crossings[0] + 2]
        return {names[0]: brentq(lambda value: family.tau(value) - unrotated, *ends, xtol=1e-14)}
    if abs(gaps[nearest]) > _SLACK:
        raise _out_of_reach(family, tau, rotation, taus)
    return {names[0]: float(values[nearest])}


def _out_of_reach(family: Family, tau: float, rotation: int, taus: Array) -> InputError:
    low, high = np.sort(tau_sign(rotation) * taus)[[0, -1]].round(4) + 0.0
    held = f" with {described(family.held, family.held.values())}" if family.held else ""
    reason = f"its tau runs from {low:g} to {high:g}"
    if 90 in family.rotations and low <= -tau <= high:
        reason = f"use rotation {'90 or 270' if tau_sign(rotation) > 0 else '0 or 180'}"
    copula = f"The {family.name} copula{held} at rotation {rotation}"
    return InputError(f"{copula} cannot have tau = {tau:g}: {reason}.")
