"""The global minimum of many functions of one variable at once: a scan, then Brent's method.

SciPy's batched minimiser takes about twice the evaluations, and each is a pass over the data.
"""

import numpy as np

from copula_mmd.methods.box import Objective
from copula_mmd.numerics import Array

_GOLDEN = (3 - 5**0.5) / 2
_TOLERANCE = 2e-7
_MOST_STEPS = 100


def scan_points(low: float, high: float, count: int = 15) -> Array:
    """Return points that crowd towards the ends, where a likelihood changes fastest."""
    return np.asarray(np.interp(-np.cos(np.linspace(0, np.pi, count)), [-1, 1], [low, high]))


def minimise(objective: Objective, count: int, scan: Array) -> tuple[Array, Array]:
    """Return the minimisers and minima of `count` functions, following up every dip of the scan."""
    walled = np.full((count, len(scan) + 2), np.inf)
    walled[:, 1:-1] = values = objective(np.arange(count), np.tile(scan, (count, 1)))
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
    columns = np.arange(x.shape[1])
    return x[order, columns], f[order, columns]


def _refine(
    objective: Objective, which: Array, bracket: Array, x: Array, f: Array
) -> tuple[Array, Array]:
    """Shrink each bracket (2, k) by parabolas through its best three points x, f (3, k)."""
    x, f = _best_three(x, f)
    steps = np.tile(2 * (bracket[1] - bracket[0]), (2, 1))
    live = np.arange(len(which))
    for _ in range(_MOST_STEPS):
        (low, high), best = bracket[:, live], x[0, live]
        step = _parabola_step(x[:, live], f[:, live])
        trusted = (low < best + step) & (best + step < high) & (np.abs(step) < steps[0, live] / 2)
        wider = np.where(high - best > best - low, high, low) - best
        # At an end of the range, one short step inwards shows whether the minimum is the end.
        at_end = (best == low) | (best == high)
        fallback = np.where(at_end, np.sign(wider) * _TOLERANCE, _GOLDEN * wider)
        step = np.where(trusted, step, fallback)
        settled = (trusted & (np.abs(step) < _TOLERANCE)) | (np.abs(wider) < 2 * _TOLERANCE)
        live, best, step = live[~settled], best[~settled], step[~settled]
        if not len(live):
            break
        trial = best + step
        value = objective(which[live], trial[:, None])[:, 0]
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
    """Return the step from x[0] to the minimum of the three points' parabola, or else NaN."""
    with np.errstate(divide="ignore", invalid="ignore"):
        slopes = (f[1:] - f[0]) / (x[1:] - x[0])
        curvature = (slopes[1] - slopes[0]) / (x[2] - x[1])
        return np.where(curvature > 0, (x[1] - x[0] - slopes[0] / curvature) / 2, np.nan)
