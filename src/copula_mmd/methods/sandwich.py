"""The influence of each row on an estimator that solves mean ψ(Uᵢ; x) = 0, ranking included.

    influence(i) = -H⁻¹ [ψ(Uᵢ) + Σⱼ Wⱼ(Uᵢⱼ)],   H = mean ∂ψ/∂x,
    Wⱼ(t) = (1/n) Σₖ (1{Uₖⱼ ≥ t} - Uₖⱼ) ∂ψ/∂uⱼ(Uₖ).

Wⱼ is there because a row also moves the ranks of the rows above it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from copula_mmd.data.ranks import sum_above
from copula_mmd.data.samples import Samples
from copula_mmd.methods.losses import Loss, Stencil
from copula_mmd.methods.model import Model
from copula_mmd.numerics import Array

Scores: TypeAlias = Callable[[Array], Array]
"""Points (d, R, n) to the values of K functions at each of them, (K, R, n)."""

_STEP = 1e-5
_FLATTEST = 1e-9
"""The least curvature in any direction, as a share of the greatest."""


def influence_on_mean(samples: Samples, function: Scores, values: Array | None = None) -> Array:
    """Each row's influence (..., R, n) on the mean of a function: ψ + Σ W, for `values` ψ(U)."""
    u = samples.points
    values = function(u) if values is None else values
    total = values.copy()
    if not samples.is_ranked:  # Known margins: a row moves no other.
        return samples.centred(total)
    for j in range(samples.d):
        step = _STEP * u[j] * (1 - u[j])
        moved = u.copy()
        moved[j] += step
        slopes = (function(moved) - values) / step
        for k in np.ndindex(slopes.shape[:-2]):
            total[k] += sum_above(samples.ranks[j], slopes[k] * samples.shares)
    return samples.centred(total)


class Sandwich(NamedTuple):
    """The two parts of an influence."""

    filling: Array
    """(K, R, n): each row's influence on the mean of ψ."""
    hessian: Array
    """(R, K, K)."""

    @classmethod
    def total(cls, parts: Iterable["Sandwich"]) -> Self:
        """That of a sum of criteria."""
        each = iter(parts)
        filling, hessian = next(each)
        for part in each:
            filling, hessian = filling + part.filling, hessian + part.hessian
        return cls(filling, hessian)

    def as_term_of(self, samples: Samples, position: int) -> "Sandwich":
        """Return one pair's sandwich as a term of the sum over the pairs of these samples."""
        weight = samples.pair_weights[position]
        return Sandwich(weight * samples.among_all(position, self.filling), weight * self.hessian)

    @classmethod
    def of_scores(
        cls,
        samples: Samples,
        scores_at: Callable[[Array], Scores],
        x: Array,
        *,
        leave_one_out: bool = False,
    ) -> Self:
        """From ψ as a function of the coordinates (R, K), at the estimates x.

        `leave_one_out` takes each row's own share out of H. An unbounded ψ needs that in small
        samples, where a row pulls the fit towards itself and so hides its influence.
        """
        scores = scores_at(x)
        psi = scores(samples.points)
        filling = influence_on_mean(samples, scores, psi)
        axes = np.eye(x.shape[1])
        slopes = np.array([(scores_at(x + _STEP * e)(samples.points) - psi) / _STEP for e in axes])
        hessian = samples.mean(slopes).T
        if leave_one_out:
            own_share = slopes[0, 0] * samples.shares / hessian[:, 0, 0, None]
            filling /= 1 - np.clip(own_share, -0.5, 0.5)
        return cls(filling, hessian)

    @classmethod
    def of_losses(cls, losses: Sequence[Loss], x: Array) -> Self:
        """From each replicate's loss, whose gradient is the mean of ψ."""
        fillings, hessians = [], []
        for loss, estimate in zip(losses, x, strict=True):
            stencil = Stencil.near(estimate, loss.box)
            below, above = (
                np.array([loss.influence(at) for at in side]) for side in stencil.sides()
            )
            fillings.append((above - below) / (2 * stencil.steps[:, None]))
            hessians.append(loss.derivatives(estimate).curvature)
        return cls(np.stack(fillings, axis=1), np.array(hessians))

    def influences(self, model: Model, x: Array) -> Iterator[Array]:
        """-H⁻¹ times the filling, for a model without a matrix."""
        hessian = self.hessian.copy()
        if model.profile:  # At an end of its range, the second coordinate counts as known.
            hessian[model.at_boundary(x)[:, 1]] *= np.eye(2)
        inverse = np.linalg.pinv(hessian) if model.is_indexed_by_tau else _inverse(hessian)
        for row in inverse.transpose(1, 2, 0):
            yield -(row[..., None] * self.filling).sum(axis=0)


def _inverse(hessian: Array) -> Array:
    """On a face of the box a loss may bend the wrong way, or not at all: the data say little."""
    bends, axes = np.linalg.eigh(hessian)
    bends = np.abs(bends)
    bends = np.maximum(bends, _FLATTEST * bends.max(axis=-1, keepdims=True) + 1e-100)
    return np.asarray((axes / bends[:, None]) @ axes.swapaxes(1, 2))


def pairwise_influences(
    samples: Samples, model: Model, x: Array, sandwich: Callable[[Samples, Array], Sandwich]
) -> Iterator[Array]:
    """The influences for a sum of the pairs' losses. `sandwich` takes columns and their x."""
    if not model.has_matrix:
        return sandwich(samples, x).influences(model, x)

    def of_pair(p: int) -> Sandwich:
        return sandwich(samples.pair(*samples.pairs[p]), model.of_pair(x, p)).as_term_of(samples, p)

    return matrix_influences(model, x, of_pair)


def matrix_influences(
    model: Model, x: Array, of_pair: Callable[[int], Sandwich]
) -> Iterator[Array]:
    """Each τ meets only its own pair's loss, so H is diagonal but for a coordinate that all share.

    That one is solved for first, and then one pair at a time, in memory that ignores d.
    """

    def by_pair() -> Iterator[Sandwich]:
        return map(of_pair, range(model.pair_count))

    if not model.profile:
        yield from (-filling[0] / hessian[:, 0] for filling, hessian in by_pair())
        return
    total, bend = np.zeros((2, len(x), 1))
    for (own, shared), hessian in by_pair():
        coupling = hessian[:, 1, :1] / hessian[:, 0, :1]
        total = total + shared - coupling * own
        bend += hessian[:, 1, 1:] - coupling * hessian[:, 0, 1:]
    on_shared = -total / bend
    moves = np.where(model.at_boundary(x)[:, -1:], 0, on_shared)
    for (own, _), hessian in by_pair():
        yield -(own + hessian[:, 0, 1:] * moves) / hessian[:, 0, :1]
    yield on_shared
