"""Small numerical tools that know nothing of copulas."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Real: TypeAlias = Array | float
Rule: TypeAlias = tuple[Array, Array]
Seed: TypeAlias = np.random.Generator | np.random.SeedSequence | int | None

TINY = 1e-300

NEGLIGIBLE = 40
"""Below exp(-40), x and log(1 + x) are the same double; above exp(40), so are x and floor(x)."""

_HALVINGS = 62
"""Enough to take a bracket some hundreds wide down to the rounding of a number near 1."""


def inside(u: Array) -> Array:
    """Move probabilities off 0 and 1, where logarithms and quantiles are infinite."""
    return np.clip(u, TINY, 1 - 2.0**-53)


def ordered(x: Array) -> Array:
    """Sort along the first axis. `np.sort` is slow on many short runs, so pairs avoid it."""
    if len(x) == 2:
        return np.array([np.minimum(x[0], x[1]), np.maximum(x[0], x[1])])
    return np.sort(x, axis=0)


def log_add(a: Real, b: Real) -> Array:
    """Return log(eᵃ + eᵇ) to absolute precision, several times as fast as `np.logaddexp`."""
    return np.asarray(np.maximum(a, b) + np.log(1 + np.exp(-np.minimum(np.abs(a - b), NEGLIGIBLE))))


def log1p_exp(x: Real) -> Array:
    """Return log(1 + eˣ) to relative precision."""
    return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))))


def log_complement(log_p: Real) -> Array:
    """Return log(1 - p) = -log(1 + p/(1 - p)) from log p < 0, to relative precision."""
    with np.errstate(over="ignore"):  # The odds against a tiny p may be infinite.
        odds_against = np.expm1(np.abs(log_p))
    return np.asarray(-np.log1p(1 / odds_against))


def log_rise(log_t: Real) -> Array:
    """Return log(1 - exp(-t)) from log t, where t may be too small for a float."""
    t = np.exp(np.maximum(log_t, -NEGLIGIBLE))
    return np.where(log_t < -NEGLIGIBLE, log_t, np.log(-np.expm1(-t)))


def log_log1p(log_t: Real) -> Array:
    """Return log log(1 + t) from log t, where t may be too small or too large for a float."""
    return np.where(log_t < -NEGLIGIBLE, log_t, np.log(log1p_exp(np.maximum(log_t, -NEGLIGIBLE))))


def log_expm1(log_t: Real) -> Array:
    """Return log(exp(t) - 1) from log t."""
    return np.asarray(np.exp(log_t) + log_rise(log_t))


def log_hazard(log_p: Real) -> Array:
    """Return log(-log(1 - p)) from log p < 0, where p may be too small for a float."""
    direct = np.log(-log_complement(np.maximum(log_p, -NEGLIGIBLE)))
    return np.where(log_p < -NEGLIGIBLE, log_p, direct)


def log_of(x: Real) -> Array:
    """Return log x for x ≥ 0, where a zero is meant and gives -∞ without a warning."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(x))


def log_polynomial(coefficients: Sequence[Real], log_x: Real) -> Real:
    """Return log Σ cₖ xᵏ for cₖ ≥ 0, by Horner's rule in log space, where no power overflows."""
    logs = [np.log(np.maximum(c, TINY)) for c in coefficients]
    total: Real = logs.pop()
    while logs:
        total = log_add(total + log_x, logs.pop())
    return total


def blocks(count: int, size: int) -> list[slice]:
    """Cut range(count) into slices of at most `size` items, and at least one."""
    step = max(size, 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def stack(*arrays: Real) -> Array:
    """Broadcast the arrays against each other, and stack them on a new first axis."""
    stacked = np.empty((len(arrays), *np.broadcast(*arrays).shape), np.result_type(*arrays))
    for k, array in enumerate(arrays):  # Several times as quick as `np.broadcast_arrays`.
        stacked[k] = array
    return stacked


def for_each_value(
    function: Callable[..., Real], arrays: Sequence[Real], scalars: Sequence[Real]
) -> Array:
    """Return function(*arrays, *scalars), broadcast over scalars that it takes one at a time."""
    if all(np.size(value) == 1 for value in scalars):
        shape = np.broadcast_shapes(*map(np.shape, [*arrays, *scalars]))
        return np.reshape(function(*arrays, *(np.ravel(value)[0] for value in scalars)), shape)
    result = np.empty(np.broadcast_shapes(*map(np.shape, [*arrays, *scalars])))
    padded = [np.array(array, ndmin=result.ndim, copy=None) for array in arrays]
    values = np.broadcast_arrays(*(np.array(value, ndmin=result.ndim) for value in scalars))

    def part(index: tuple[int, ...], shape: tuple[int, ...]) -> tuple[slice, ...]:
        """Return the slices of an array of this shape that meet the scalars at `index`."""
        return tuple(
            slice(i, i + 1) if size > 1 and count > 1 else slice(None)
            for i, size, count in zip(index, shape, values[0].shape, strict=True)
        )

    for index in np.ndindex(values[0].shape):
        parts = (array[part(index, array.shape)] for array in padded)
        result[part(index, result.shape)] = function(*parts, *(value[index] for value in values))
    return result


def bisect(increasing: Callable[[Array], Real], target: Real, low: float, high: float) -> Array:
    """Return the least x from `low` to `high` with increasing(x) ≥ target, elementwise."""
    x, width = np.asarray(float(low)), high - low
    for _ in range(_HALVINGS):
        width /= 2
        middle = x + width
        x = np.where(increasing(middle) < target, middle, x)
    return np.asarray(x + width)


def effective_rows(weights: Array) -> float:
    """Return (Σw)²/Σw²: how many unweighted rows give a mean as precise."""
    return float(weights.sum() ** 2 / np.vdot(weights, weights))


def rowwise_product(rows: Array, matrix: Array) -> Array:
    """Return rows @ matrix, one row at a time, so that no row's rounding depends on its batch."""
    return np.asarray(np.matmul(rows[..., None, :], matrix)[..., 0, :])


@cache
def gauss_legendre(count: int) -> tuple[Array, Array]:
    """Return nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


@cache
def tanh_sinh(count: int) -> tuple[Array, Array]:
    """Return nodes and weights on [0, 1] for an integrand with a thin layer at either end."""
    t, step = np.linspace(-3.1, 3.1, count, retstep=True)
    nodes = 1 / (1 + np.exp(-np.pi * np.sinh(t)))
    return nodes, step * np.pi * np.cosh(t) * nodes * nodes[::-1]


def between_diagonals(outwards: Rule, along: Rule) -> Rule:
    """Return points (2, m) and weights on the unit square, one triangle of the four at a time.

    The two rules on [0, 1] run from the centre to a side, and along that side.
    """
    corners = np.array([[0.0, 1.0, 1.0, 0.0], [0.0, 0.0, 1.0, 1.0]])[..., None]
    (radii, radius_weights), (shares, share_weights) = outwards, along
    sides = corners + shares * (np.roll(corners, -1, axis=1) - corners)
    points = 0.5 + (sides[..., None] - 0.5) * radii
    weights = np.outer(share_weights, radii * radius_weights / 2)
    return points.reshape(2, -1), np.tile(weights.ravel(), 4)


@cache
def _gauss_lobatto(count: int) -> tuple[Array, Array]:
    """Return nodes and weights on [0, 1]. Both ends are nodes, so no jump hides beside one."""
    legendre = np.polynomial.Legendre.basis(count - 1)
    inner = legendre.deriv().roots().real  # Newer versions of NumPy return complex roots.
    nodes = np.concatenate([[-1], inner, [1]])
    return (nodes + 1) / 2, 1 / (count * (count - 1) * legendre(nodes) ** 2)


def integrals(function: Callable[[Array, Array], Real], count: int, edges: Array) -> Array:
    """Return ∫ function(i, x) dx for each i < count, to ten digits. No function may be negative.

    The panels between `edges` are halved until halving changes nothing, each integral by itself.
    """
    nodes, weights = _gauss_lobatto(9)

    def rule(which: Array, start: Array, width: Array) -> Array:
        values = function(which[:, None], start[:, None] + width[:, None] * nodes)
        return np.asarray(width * (values * weights).sum(axis=-1))

    which = np.repeat(np.arange(count), len(edges) - 1)
    start, width = np.tile(edges[:-1], count), np.tile(np.diff(edges), count)
    coarse, settled = rule(which, start, width), np.zeros(count)
    for _ in range(60):
        width = width / 2
        left, right = rule(which, start, width), rule(which, start + width, width)
        fine = left + right
        total = settled + np.bincount(which, fine, count)
        rough = np.abs(fine - coarse) > 1e-11 * total[which] + 1e-320
        rough &= np.bincount(which, minlength=count)[which] < 200  # More than that is noise.
        if not rough.any():
            break
        settled += np.bincount(which[~rough], fine[~rough], count)
        start = np.concatenate([start[rough], (start + width)[rough]])
        coarse = np.concatenate([left[rough], right[rough]])
        which, width = np.tile(which[rough], 2), np.tile(width[rough], 2)
    return total


class Inverse:
    """The inverse of a smooth increasing function: a table look-up, polished by Newton steps."""

    def __init__(self, function: Callable[[Array], Array], knots: Array) -> None:
        self._function, self._knots = function, knots
        self._values = function(knots)
        self._slopes = np.gradient(self._values, knots)

    def __call__(self, y: Real) -> Array:
        x = np.asarray(np.interp(y, self._values, self._knots))
        slope = np.interp(y, self._values, self._slopes)
        for _ in range(2):
            x = np.clip(x - (self._function(x) - y) / slope, self._knots[0], self._knots[-1])
        return np.asarray(x)
