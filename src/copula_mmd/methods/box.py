"""The minimum of a smooth function of a few variables in a box: a scan, then damped Newton steps.

SciPy's bounded minimisers take several times the evaluations, and each is a pass over the data.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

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
