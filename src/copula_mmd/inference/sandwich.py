"""The influence of each row on an estimator that solves mean ψ(Uᵢ; p) = 0, ranking included.

    influence(i) = -H⁻¹ [ψ(Uᵢ) + Σⱼ Wⱼ(Uᵢⱼ)],   H = mean ∂ψ/∂p,
    Wⱼ(t) = (1/n) Σₖ (1{Uₖⱼ ≥ t} - Uₖⱼ) ∂ψ/∂uⱼ(Uₖ).

Wⱼ is there because a row also moves the ranks of the rows above it.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from copula_mmd.numerics import Array
from copula_mmd.ranks import sum_above
from copula_mmd.samples import Samples

Scores: TypeAlias = Callable[[Array], Array]
"""Points (d, R, n) to ψ at each of them, (K, R, n), for K parameters."""

_STEP = 1e-5


def influence(
    samples: Samples, scores_at: Callable[[Array], Scores], parameters: Array, held: Array | None
) -> Array:
    """The influences (R, n) on the first of the parameters (K, R), up to a constant.

    Where `held` (R,) is set, the others are at an end of their range and count as known.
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
    columns = [scores_at(parameters + _STEP * unit[:, None])(u) - psi for unit in identity]
    hessian = np.mean(columns, axis=-1).T / _STEP
    if held is not None:
        hessian[held] *= identity
    first_row = np.linalg.pinv(hessian)[:, 0]
    return np.asarray(-sum(first_row[:, k, None] * total[k] for k in range(len(total))))
