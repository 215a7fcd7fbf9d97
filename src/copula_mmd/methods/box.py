"""The minimum of a smooth function of a few variables in a box: a scan, then damped Newton steps.

SciPy's bounded minimisers take several times the evaluations, and each is a pass over the data.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from copula_mmd.numerics import Array

Box = Sequence[tuple[float, float]]

_POINTS_ON_A_LINE = 15
_MOST_START_POINTS = 400
_MOST_STARTS = 3
_MOST_STEPS = 80
_LONGEST_STEP = 0.25
_TOLERANCE = 1e-5
"""Steps are measured as shares of the box's sides."""


class Quadratic(NamedTuple):
    value: float
    gradient: Array
    curvature: Array


@lru_cache(maxsize=64)
def start_points(box: Box, count: int) -> Array:
    """The centres (count, ..., count, K) of equal cells. A single variable gets more of them."""
    count = (
        _POINTS_ON_A_LINE
        if len(box) == 1
        else min(count, int(_MOST_START_POINTS ** (1 / len(box))))
    )
    sides = [low + (high - low) * (np.arange(count) + 0.5) / count for low, high in box]
    return np.stack(np.meshgrid(*sides, indexing="ij"), axis=-1)


def minimise_in_box(
    quadratic: Callable[[Array], Quadratic], box: Box, lattice: Array, values: Array
) -> Array:
    """The lowest of the minima that lie downhill from the deepest dips of a scan."""
    found = [descend(quadratic, box, lattice[dip]) for dip in _dips(values)[:_MOST_STARTS]]
    return min(found, key=lambda minimum: minimum[1])[0]


def _dips(values: Array) -> list[tuple[int, ...]]:
    """The points of a lattice that have no lower neighbour, even diagonally; the lowest first."""
    values = np.nan_to_num(values, nan=np.inf)
    lowest_near = values
    for axis, count in enumerate(values.shape):
        near = [lowest_near.take(np.arange(count) + k, axis, mode="clip") for k in (-1, 0, 1)]
        lowest_near = np.min(near, axis=0)
    return sorted(map(tuple, np.argwhere(values == lowest_near)), key=lambda dip: values[dip])


def descend(quadratic: Callable[[Array], Quadratic], box: Box, x: Array) -> tuple[Array, float]:
    """The minimum that lies downhill from x, and the value there."""
    low, high = np.transpose(box)
    sides, here, reach = high - low, quadratic(x), _LONGEST_STEP
    for _ in range(_MOST_STEPS):
        gradient, curvature = here.gradient * sides, here.curvature * np.outer(sides, sides)
        if not np.isfinite(curvature).all():
            break
        step = _bounded_step(gradient, curvature, (low - x) / sides, (high - x) / sides, reach)
        length = np.abs(step).max()
        trial = np.clip(x + step * sides, low, high)
        if length < _TOLERANCE:
            return trial, here.value
        there = quadratic(trial)
        gain = here.value - there.value
        promised = -step @ (gradient + curvature @ step / 2)
        if gain > 0:
            x, here = trial, there
        # A curvature that is too small, as Gauss-Newton's for a poor fit, overshoots to and fro.
        if gain > max(promised / 4, 0):
            reach = min(max(reach, 2 * length), _LONGEST_STEP)
        else:
            reach = length / 4
    return x, here.value


def _bounded_step(
    gradient: Array, curvature: Array, low: Array, high: Array, reach: float
) -> Array:
    """Newton's step, in which a variable that would leave the box stops at its face."""
    step = np.zeros(len(gradient))
    held_below, held_above = (low >= 0) & (gradient > 0), (high <= 0) & (gradient < 0)
    free = ~(held_below | held_above)
    while free.any():
        rows = curvature[free]
        remaining = gradient[free] + rows[:, ~free] @ step[~free]
        step[free] = _damped_step(remaining, rows[:, free], reach)
        outside = free & ((step < low) | (step > high))
        if not outside.any():
            break
        allowed, leaving = np.clip(step, low, high), np.flatnonzero(outside)
        first_to_leave = leaving[np.argmin(allowed[leaving] / step[leaving])]
        step[first_to_leave], free[first_to_leave] = allowed[first_to_leave], False
    return step


def _damped_step(gradient: Array, curvature: Array, reach: float) -> Array:
    """Along each axis of the curvature, go downhill to the minimum, but no further than `reach`."""
    bends, axes = np.linalg.eigh(curvature)
    slopes = gradient @ axes
    least_bend = np.abs(slopes) / reach + 1e-12 * np.abs(bends).max() + 1e-300
    return np.asarray(axes @ (-slopes / np.maximum(bends, least_bend)))


Objective: TypeAlias = Callable[[Array, Array], Array]
"""(which functions, where) to their values: three arrays of one length."""

_GOLDEN = (3 - 5**0.5) / 2
_LINE_TOLERANCE = 2e-7
_MOST_LINE_STEPS = 100


def scan_points(low: float, high: float, count: int = 15) -> Array:
    """Points that crowd towards the ends, where a likelihood changes fastest."""
    return np.asarray(np.interp(-np.cos(np.linspace(0, np.pi, count)), [-1, 1], [low, high]))


def minimise(objective: Objective, count: int, scan: Array) -> tuple[Array, Array]:
    """The minimiser and the minimum of `count` functions. Every dip in the scan is followed up."""
    which = np.arange(count).repeat(len(scan))
    values = objective(which, np.tile(scan, count)).reshape(count, -1)
    walled = np.pad(values, ((0, 0), (1, 1)), constant_values=np.inf)
    which, dip = np.nonzero((values <= walled[:, :-2]) & (values < walled[:, 2:]))
    trio = np.clip(dip, 1, len(scan) - 2) + np.array([[-1], [0], [1]])
    bracket = scan[np.clip(dip + np.array([[-1], [1]]), 0, len(scan) - 1)]
    x, f = _refine(objective, which, bracket, scan[trio], values[which, trio])
    best = np.full((2, count), np.nan)
    by_value = np.argsort(f, kind="stable")
    lowest = by_value[np.unique(which[by_value], return_index=True)[1]]
    best[:, which[lowest]] = x[lowest], f[lowest]
    return best[0], best[1]


def _best_three(x: Array, f: Array) -> tuple[Array, Array]:
    order = np.argsort(f, axis=0, kind="stable")[:3]
    return np.take_along_axis(x, order, 0), np.take_along_axis(f, order, 0)


def _refine(
    objective: Objective, which: Array, bracket: Array, x: Array, f: Array
) -> tuple[Array, Array]:
    """Shrink each bracket (2, k) by parabolas through its best three points x, f (3, k)."""
    x, f = _best_three(x, f)
    steps = np.tile(2 * (bracket[1] - bracket[0]), (2, 1))
    live = np.arange(len(which))
    for _ in range(_MOST_LINE_STEPS):
        (low, high), best = bracket[:, live], x[0, live]
        step = _parabola_step(x[:, live], f[:, live])
        trusted = (low < best + step) & (best + step < high) & (np.abs(step) < steps[0, live] / 2)
        wider = np.where(high - best > best - low, high, low) - best
        # At an end of the range, one short step inwards shows whether the minimum is the end.
        at_end = (best == low) | (best == high)
        fallback = np.where(at_end, np.sign(wider) * _LINE_TOLERANCE, _GOLDEN * wider)
        step = np.where(trusted, step, fallback)
        settled = (trusted & (np.abs(step) < _LINE_TOLERANCE)) | (
            np.abs(wider) < 2 * _LINE_TOLERANCE
        )
        live, best, step = live[~settled], best[~settled], step[~settled]
        if not len(live):
            break
        trial = best + step
        value = objective(which[live], trial)
        better = value < f[0, live]
        # The worse of the two points becomes the end of the bracket on its side.
        worse = np.where(better, best, trial)
        is_above = np.where(better, step < 0, step > 0)
        bracket[is_above.astype(int), live] = worse
        steps[:, live] = steps[1, live], np.where(at_end[~settled], np.inf, np.abs(step))
        x[:, live], f[:, live] = _best_three(
            np.vstack([x[:, live], trial]), np.vstack([f[:, live], value])
        )
    return x[0], f[0]


def _parabola_step(x: Array, f: Array) -> Array:
    """From x[0] to the minimum of the parabola through the three points; NaN if it has none."""
    with np.errstate(divide="ignore", invalid="ignore"):
        slopes = (f[1:] - f[0]) / (x[1:] - x[0])
        curvature = (slopes[1] - slopes[0]) / (x[2] - x[1])
        return np.where(curvature > 0, (x[1] - x[0] - slopes[0] / curvature) / 2, np.nan)
