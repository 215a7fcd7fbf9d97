"""Minima of smooth functions in a box: a scan, then damped Newton steps from each dip.

`minimise_in_box` takes one function of a few variables, and `descend_lines` many of one.
SciPy's bounded minimisers take several times the evaluations, and each is a pass over the data.
A caller that needs only the least value ends a descent sooner: at a step that gains `least_gain`.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from copula_mmd.numerics import TINY, Array

Box: TypeAlias = Sequence[tuple[float, float]]
Objective: TypeAlias = Callable[[Array, Array], Array]
"""Takes the numbers (k,) of some functions and points (k, m), and returns values (k, m)."""

_POINTS_ON_A_LINE = 15
_MOST_START_POINTS = 400
_MOST_STARTS = 3
_MOST_STEPS = 80
_LONGEST_STEP = 0.25
_TOLERANCE = 1e-5
"""Steps are measured as shares of the box's sides."""

_STENCIL = np.array([-1, 0, 1])
_DIFFERENCE = 1e-3
"""The step of a central difference, as a share of a function's `spacing`."""


class Quadratic(NamedTuple):
    value: float
    gradient: Array
    curvature: Array


@lru_cache(maxsize=64)
def start_points(box: Box, count: int) -> Array:
    """Return the centres (count, ..., count, K) of equal bins. One variable gets more of them."""
    count = (
        _POINTS_ON_A_LINE
        if len(box) == 1
        else min(count, int(_MOST_START_POINTS ** (1 / len(box))))
    )
    sides = [low + (high - low) * (np.arange(count) + 0.5) / count for low, high in box]
    return np.stack(np.meshgrid(*sides, indexing="ij"), axis=-1)


def minimise_in_box(
    quadratic: Callable[[Array], Quadratic],
    box: Box,
    lattice: Array,
    values: Array,
    least_gain: float = 0.0,
) -> Array:
    """Return the lowest of the minima that lie downhill from the deepest dips of a scan."""
    found = [descend(quadratic, box, lattice[dip], least_gain) for dip in deepest_dips(values)]
    return min(found, key=lambda minimum: minimum[1])[0]


def deepest_dips(values: Array) -> list[tuple[int, ...]]:
    """Return a lattice's few lowest points with no lower neighbour, even diagonally."""
    values = np.nan_to_num(values, nan=np.inf)
    lowest_near = values
    for axis, count in enumerate(values.shape):
        near = [lowest_near.take(np.arange(count) + k, axis, mode="clip") for k in (-1, 0, 1)]
        lowest_near = np.min(near, axis=0)
    dips = map(tuple, np.argwhere(values == lowest_near))
    return sorted(dips, key=lambda dip: values[dip])[:_MOST_STARTS]


def descend(
    quadratic: Callable[[Array], Quadratic], box: Box, x: Array, least_gain: float = 0.0
) -> tuple[Array, float]:
    """Return the minimum that lies downhill from x, and the value there."""
    low, high = np.transpose(box)
    sides, here, reach = high - low, quadratic(x), _LONGEST_STEP
    areas, previous = np.outer(sides, sides), 0.0
    for _ in range(_MOST_STEPS):
        gradient, curvature = here.gradient * sides, here.curvature * areas
        if not np.isfinite(curvature).all():
            break
        step = _bounded_step(gradient, curvature, (low - x) / sides, (high - x) / sides, reach)
        length = np.abs(step).max()
        trial = np.minimum(np.maximum(x + step * sides, low), high)
        promised = -step @ (gradient + curvature @ step / 2)
        # Near a minimum the steps shrink by a steady factor, which foretells the next one.
        is_short = length < _TOLERANCE or length**2 < previous * _TOLERANCE / 5
        if is_short or 0 <= promised < least_gain:
            return trial, here.value - promised
        there = quadratic(trial)
        gain = here.value - there.value
        if gain > 0:
            x, here = trial, there
        # A curvature that is too small, as Gauss-Newton's for a poor fit, overshoots to and fro.
        if gain > max(promised / 4, 0):
            reach, previous = min(max(reach, 2 * length), _LONGEST_STEP), length
        else:
            reach, previous = length / 4, 0.0
    return x, here.value


def _bounded_step(
    gradient: Array, curvature: Array, low: Array, high: Array, reach: float
) -> Array:
    """Return Newton's step, in which a variable that would leave the box stops at its face."""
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
    """Return the step to the minimum along each axis of the curvature, cut to `reach`."""
    bends, axes = np.linalg.eigh(curvature)
    slopes = gradient @ axes
    least_bend = np.abs(slopes) / reach + 1e-12 * np.abs(bends).max() + 1e-300
    return np.asarray(axes @ (-slopes / np.maximum(bends, least_bend)))


def descend_lines(
    objective: Objective,
    x: Array,
    spacing: Array,
    low: float,
    high: float,
    least_gain: Array,
) -> Array:
    """Return the minimisers (k,) that lie downhill from x, a `spacing` or so away.

    Each of the k functions has its own start, spacing and least gain.
    """

    def parabolas(live: Array, at: Array) -> Array:
        """Return the value, the slope and the curvature (3, k), by central differences."""
        h = _DIFFERENCE * spacing[live]
        centre = np.minimum(np.maximum(at, low + h), high - h)
        below, middle, above = objective(live, centre[:, None] + h[:, None] * _STENCIL).T
        slope, bend = (above - below) / (2 * h), (above + below - 2 * middle) / (h * h)
        offset = at - centre
        return np.array(
            [middle + (slope + bend * offset / 2) * offset, slope + bend * offset, bend]
        )

    found, live = np.empty(len(x)), np.arange(len(x))
    x, reach = np.minimum(np.maximum(x, low), high), spacing / 2
    here = parabolas(live, x)
    for _ in range(_MOST_STEPS):
        _, slope, bend = here
        step = -slope / np.maximum(bend, np.abs(slope) / reach + TINY)
        trial = np.minimum(np.maximum(x + step, low), high)
        step = trial - x
        promised = -(slope + bend * step / 2) * step
        found[live] = trial
        # Newton's method squares the error, so a step this short needs no other after it.
        goes_on = (np.abs(step) > _DIFFERENCE * spacing[live]) & (promised >= least_gain[live])
        if not goes_on.any():
            break
        live, x, trial, reach = live[goes_on], x[goes_on], trial[goes_on], reach[goes_on]
        here, there = here[:, goes_on], parabolas(live, trial)
        is_lower, length = there[0] < here[0], np.abs(trial - x)
        longer = np.maximum(reach, np.minimum(2 * length, _LONGEST_STEP))
        reach = np.where(is_lower, longer, length / 4)
        x, here = np.where(is_lower, trial, x), np.where(is_lower, there, here)
    return found
