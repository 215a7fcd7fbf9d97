"""The copulas that the sound rows may follow. Only what none of them explains is an outlier.

Each is a shape at a strength z = atanh τ, held as its masses on a fixed grid of cells.
"""

from collections.abc import Callable, Iterable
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


def _lopsided(first: float, second: float, tau: float) -> Copula:
    """Tawn's copula, given the parts of its distance from τ = 1 that come from either ψ."""
    psi1, psi2 = (1 / (1 + part * (1 / max(tau, 0.01) - 1)) for part in (first, second))
    return Tawn.from_tau(tau, psi1=psi1, psi2=psi2)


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
)
_BOTH_WAYS = (False, True)


def _lopsided_shapes(parts: Iterable[tuple[float, float]]) -> list[Shape]:
    makers = [partial(_lopsided, *pair) for pair in parts]
    return [Shape((make,), *turns) for make in makers for turns in product(_BOTH_WAYS, repeat=2)]


_SMOOTH = (
    *(Shape((make,)) for make in (Gaussian.from_tau, _STUDENT, _HEAVY, Frank.from_tau)),
    Shape((Plackett.from_tau,)),
    *(Shape(parts, turned) for parts in _ONE_TAIL for turned in _BOTH_WAYS),
)
_USUAL = (
    *_SMOOTH,
    *(Shape((MarshallOlkin.from_tau,), turned) for turned in _BOTH_WAYS),
    *_lopsided_shapes([(0, 0.5), (0.09, 0.5)]),
)
SHAPES = (
    *_USUAL,
    *_lopsided_shapes(
        (total * part, total * (1 - part))
        for total in (0.35, 0.55, 0.68, 0.78, 0.86, 0.92)
        for part in (0, 0.05, 0.12, 0.2, 0.3, 0.4, 0.5)
    ),
)
"""A sharp ridge takes many shapes to match, so those after the usual ones are seldom tried."""


GAUSSIAN_SHAPE = 0


def has_a_ridge(shape: int) -> bool:
    return shape >= len(_SMOOTH)


@cache
def _tabulated(make: Callable[[float], Copula], step: int) -> Array:
    copula, cuts = make(float(np.tanh(step * STRIDE))), EDGES[1:-1]
    cdf = np.zeros((len(EDGES), len(EDGES)))
    cdf[1:-1, 1:-1] = copula.family.cdf_grid(cuts, cuts, *copula.parameters.values())
    cdf[-1] = cdf[:, -1] = EDGES
    return np.asarray(np.diff(np.diff(cdf, axis=0), axis=1).clip(0))


def _one_shape(shape: int, step: int) -> Array:
    """The masses (cells, cells) at the strength `step` × STRIDE; mirrored below 0."""
    parts, turned, transposed = SHAPES[shape]
    table: Array = np.mean([_tabulated(make, abs(step)) for make in parts], axis=0)
    table = table[::-1, ::-1] if turned else table
    table = table.T if transposed else table
    return table if step >= 0 else table[:, ::-1]


@lru_cache(maxsize=48)
def _usual_shapes(step: int) -> Array:
    return np.array([_one_shape(shape, step) for shape in range(len(_USUAL))])


def _between(strength: float, at_step: Callable[[int], Array]) -> Array:
    """Between the strengths that are tabulated, the masses are mixed."""
    step, part = divmod(min(max(strength, -STRONGEST), STRONGEST) / STRIDE, 1)
    below = at_step(int(step))
    return np.asarray(below + part * (at_step(int(step) + 1) - below))


def masses(strength: float, shape: int) -> Array:
    if shape < len(_USUAL):
        return _between(strength, lambda step: _usual_shapes(step)[shape])
    return _between(strength, partial(_one_shape, shape))


def all_masses(strength: float, is_thorough: bool = False) -> Array:
    """(shapes, cells, cells), of the usual shapes or of all."""
    if is_thorough:
        return np.array([masses(strength, shape) for shape in range(len(SHAPES))])
    return _between(strength, _usual_shapes)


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
