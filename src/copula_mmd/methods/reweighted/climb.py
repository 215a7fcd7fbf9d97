"""From a robust start to the nearest minimum of the soft likelihood.

The global one will not do. A small sample has rows exactly on the diagonal, where c grows without
bound as τ nears 1, while the loss of all the other rows is bounded.
"""

from collections.abc import Sequence

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.methods.box import Quadratic, descend
from copula_mmd.methods.model import Model
from copula_mmd.methods.reweighted.likelihood import soft_likelihood
from copula_mmd.numerics import Array

_MOST_STEPS = 20
_TOLERANCE = 1e-4
_SHARED_TOLERANCE = 3e-3


def climb(sample: Samples, positions: Sequence[int], model: Model, start: Array) -> Array:
    """The coordinates (K,) that some pairs of columns share."""

    def quadratic(x: Array) -> Quadratic:
        parts = [_quadratic(sample, position, model, x) for position in positions]
        values, gradients, curvatures = zip(*parts, strict=True)
        return Quadratic(sum(values), np.sum(gradients, axis=0), np.sum(curvatures, axis=0))

    return descend(quadratic, (model.limits, *model.family.search[1:]), start)[0]


def climb_together(sample: Samples, model: Model, x: Array) -> Array:
    """Newton's steps for a matrix and the coordinate that its pairs share, which comes first."""
    for _ in range(_MOST_STEPS):
        local = [_quadratic(sample, p, model, model.of_pair(x, p)) for p in range(model.pair_count)]
        slope, shared_slope = np.transpose([near.gradient for near in local])
        curvatures = np.array([near.curvature for near in local])
        reach = 0.15 * (1 - x[:-1] ** 2)
        bend = np.maximum(curvatures[:, 0, 0], np.abs(slope) / reach + 1e-12)
        cross = curvatures[:, 0, 1]

        total_slope = np.sum(shared_slope - cross * slope / bend)
        total_bend = max(np.sum(curvatures[:, 1, 1] - cross**2 / bend), abs(total_slope), 1e-12)
        shared_step = np.clip(x[-1] - total_slope / total_bend, *model.box[:, -1]) - x[-1]
        steps = np.clip(-(slope + cross * shared_step) / bend, -reach, reach)
        x, previous = np.clip(x + np.append(steps, shared_step), *model.box), x
        if np.abs(x - previous)[:-1].max() < _TOLERANCE and abs(shared_step) < _SHARED_TOLERANCE:
            break
    return x


def _quadratic(sample: Samples, position: int, model: Model, x: Array) -> Quadratic:
    pair, weight = sample.pair(*sample.pairs[position]), sample.pair_weights[position]
    value, gradient, curvature = soft_likelihood(pair, model.family).quadratic(x)
    return Quadratic(weight * value, weight * gradient, weight * curvature)
