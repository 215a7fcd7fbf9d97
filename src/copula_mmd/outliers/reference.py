"""The copulas that the sound rows may follow. Only what none of them explains is an outlier.

Each is a shape at a strength z = atanh τ, held as its masses on a fixed grid of cells.
"""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from copula_mmd.models import (
    Clayton,
    Copula,
    Frank,
    Gaussian,
    Gumbel,
    Joe,
    MarshallOlkin,
    Plackett,
    Student,
    Tawn,
)
from copula_mmd.numerics import Array

STRIDE = 0.08
"""Between the strengths that are tabulated."""
STRONGEST = 2.6

_REACH = 4.0


def even_scale(u: Array) -> Array:
    """A scale with a cell to each unit: cells are narrow in the middle, and narrower in a tail."""
    return np.asarray(ndtri(u) / 0.3 + (u - 0.5) / 0.06)


def _edges() -> Array:
    u = ndtr(np.linspace(-_REACH, _REACH, 801))
    last = int(even_scale(u[-1]))
    return np.concatenate([[0], np.interp(np.arange(-last, last + 1), even_scale(u), u), [1]])


EDGES = _edges()


def _lopsided(tau: float) -> Copula:
    return Tawn.from_tau(tau, psi1=1, psi2=(1 + 2 * tau) / 3)


def _lopsided_and_loose(tau: float) -> Copula:
    """With some rows in both of the corners that the dependence points away from."""
    return Tawn.from_tau(tau, psi1=(5 + tau) / 6, psi2=(1 + 2 * tau) / 3)


class Shape(NamedTuple):
    """An equal mixture of copulas that share their τ, perhaps turned or transposed."""

    parts: tuple[Callable[[float], Copula], ...]
    turned: bool = False
    transposed: bool = False


_HEAVY, _STUDENT = (partial(Student.from_tau, df=df) for df in (3, 6))
_ONE_TAIL = (
    (Clayton.from_tau,),
    (Gumbel.from_tau,),
    (Joe.from_tau, Frank.from_tau),
    (Gumbel.from_tau, Gaussian.from_tau),
    (Clayton.from_tau, _HEAVY),
    (MarshallOlkin.from_tau,),
)
SHAPES = (
    *(Shape((make,)) for make in (Gaussian.from_tau, _STUDENT, _HEAVY, Frank.from_tau)),
    Shape((Plackett.from_tau,)),
    *(Shape(parts, turned) for parts in _ONE_TAIL for turned in (False, True)),
    *(
        Shape((make,), turned, transposed)
        for make in (_lopsided, _lopsided_and_loose)
        for turned, transposed in product((False, True), repeat=2)
    ),
)


@cache
def _tabulated(make: Callable[[float], Copula], step: int) -> Array:
    copula, cuts = make(float(np.tanh(step * STRIDE))), EDGES[1:-1]
    cdf = np.zeros((len(EDGES), len(EDGES)))
    cdf[1:-1, 1:-1] = copula.family.cdf_grid(cuts, cuts, *copula.parameters.values())
    cdf[-1] = cdf[:, -1] = EDGES
    return np.asarray(np.diff(np.diff(cdf, axis=0), axis=1).clip(0))


@lru_cache(maxsize=48)
def _all_shapes(step: int) -> Array:
    """The masses (shapes, cells, cells) at the strength `step` × STRIDE; mirrored below 0."""
    tables = []
    for parts, turned, transposed in SHAPES:
        table = np.mean([_tabulated(make, abs(step)) for make in parts], axis=0)
        table = table[::-1, ::-1] if turned else table
        table = table.T if transposed else table
        tables.append(table if step >= 0 else table[:, ::-1])
    return np.array(tables)


def masses(strength: float, shape: int | slice = slice(None)) -> Array:
    """Of one shape, or of all. Between the strengths that are tabulated, they are mixed."""
    step, part = divmod(min(max(strength, -STRONGEST), STRONGEST) / STRIDE, 1)
    below = _all_shapes(int(step))[shape]
    return np.asarray(below + part * (_all_shapes(int(step) + 1)[shape] - below))


_WIDTHS = np.diff(EDGES)
_RAMPS = np.array([1 / _WIDTHS, -EDGES[:-1] / _WIDTHS])


def overlaps(widths: Array) -> Array:
    """The part (..., a, cells) of each of the grid's cells that lies in each of some bins.

    The bins fill the axis in proportion to their `widths` (..., a).
    """
    ends = np.ones((*widths.shape[:-1], widths.shape[-1] + 1, 2))
    ends[..., 0, 0] = 0
    np.cumsum(widths / widths.sum(axis=-1, keepdims=True), axis=-1, out=ends[..., 1:, 0])
    below = ends @ _RAMPS
    below.clip(0, 1, out=below)
    return np.asarray(below[..., 1:, :] - below[..., :-1, :])
