"""Checks a family's declared symmetries, on which rotations and the estimators' tables rest."""

import itertools
from collections.abc import Iterable

import numpy as np

from copula_mmd.errors import InputError
from copula_mmd.families.family import Family
from copula_mmd.numerics import Array, Real

_POINTS = np.array([0.02, 0.11, 0.27, 0.43, 0.57, 0.73, 0.89, 0.98])  # Its own mirror image.
_TOLERANCE = 1e-6


def spread_over(family: Family, count: int, margin: float = 0) -> Array:
    """The corners of the search box and `count` fixed points inside it, as rows of coordinates.

    `margin` is the share of the box that is left out at each face.
    """
    low, high = np.reshape(family.search, (-1, 2)).T
    corners = list(itertools.product([0, 1], repeat=len(low)))
    shares = np.vstack([corners, np.random.default_rng(0).random((count, len(low)))])
    shares = margin + (1 - 2 * margin) * shares
    return np.asarray((1 - shares) * low + shares * high)


def described(names: Iterable[str], p: Iterable[Real]) -> str:
    """Parameters as a message gives them: "theta = 2, delta = 1.5"."""
    pairs = [f"{name} = {float(value):.6g}" for name, value in zip(names, p, strict=True)]
    return ", ".join(pairs) or "no parameters"


def check_symmetries(family: Family) -> None:
    """Refuse a family whose cdf lacks a symmetry that it declares."""
    for x in spread_over(family, 24):
        p = family.at(x)
        c = family.cdf_grid(_POINTS, _POINTS, *p)
        where = described(family.parameters, p)
        if family.exchangeable and (gap := np.abs(c - c.T).max()) > _TOLERANCE:
            raise InputError(
                f"{family.name} is declared exchangeable, but at {where}, C(u, v) and C(v, u) "
                f"differ by up to {gap:.2g}."
            )
        if family.two_sided:
            opposite = family.at(np.concatenate([-x[:1], x[1:]]))
            mirrored = np.stack([_POINTS - c[::-1], _POINTS[:, None] - c[:, ::-1]])
            gap = np.abs(family.cdf_grid(_POINTS, _POINTS, *opposite) - mirrored).max()
            if gap > _TOLERANCE:
                raise InputError(
                    f"{family.name} is declared two-sided, but the mirror image of the copula at "
                    f"{where} differs by up to {gap:.2g} from the copula at "
                    f"{described(family.parameters, opposite)}."
                )
