"""The influence of each row on an estimator that solves mean ψ(Uᵢ; p) = 0, ranking included.

    influence(i) = -H⁻¹ [ψ(Uᵢ) + Σⱼ Wⱼ(Uᵢⱼ)],   H = mean ∂ψ/∂p,
    Wⱼ(t) = (1/n) Σₖ (1{Uₖⱼ ≥ t} - Uₖⱼ) ∂ψ/∂uⱼ(Uₖ).

Wⱼ is there because a row also moves the ranks of the rows above it.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from copula_mmd.data.ranks import sum_above
from copula_mmd.data.samples import Samples
from copula_mmd.numerics import Array

Scores: TypeAlias = Callable[[Array], Array]
"""Points (d, R, n) to ψ at each of them, (K, R, n), for K parameters."""

_STEP = 1e-5


def influence(
    samples: Samples,
    scores_at: Callable[[Array], Scores],
    parameters: Array,
    held: Array | None,
    *,
    leave_one_out: bool = False,
) -> Array:
    """The influences (R, n) on the first of the parameters (K, R).

    Where `held` (R,) is set, the others are at an end of their range and count as known.
    `leave_one_out` takes each row's own share out of H. An unbounded ψ needs that in small
    samples, where a row pulls the fit towards itself and so hides its influence.
    """
    u, scores = samples.points, scores_at(parameters)
    psi = scores(u)
    total = psi.copy()
    for j in range(samples.d if samples.is_ranked else 0):
        step = _STEP * u[j] * (1 - u[j])
        moved = u.copy()
        moved[j] += step
        for k, slope in enumerate((scores(moved) - psi) / step):
            total[k] += sum_above(samples.ranks[j], slope) / samples.n

    identity = np.eye(len(parameters))
    shifts = [(scores_at(parameters + _STEP * e[:, None])(u) - psi) / _STEP for e in identity]
    hessian = np.mean(shifts, axis=-1).T
    if held is not None:
        hessian[held] *= identity
    first_row = np.linalg.pinv(hessian)[:, 0]
    total -= total.mean(axis=-1, keepdims=True)
    if leave_one_out:
        total /= 1 - np.clip(shifts[0][0] / hessian[:, 0, 0, None] / samples.n, -0.5, 0.5)
    return np.asarray(-sum(first_row[:, k, None] * total[k] for k in range(len(total))))
