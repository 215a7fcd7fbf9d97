"""The influence of each row on an estimator that solves mean ψ(Uᵢ; x) = 0, ranking included.

    influence(i) = -H⁻¹ [ψ(Uᵢ) + Σⱼ Wⱼ(Uᵢⱼ)],   H = mean ∂ψ/∂x,
    Wⱼ(t) = (1/n) Σₖ (1{Uₖⱼ ≥ t} - Uₖⱼ) ∂ψ/∂uⱼ(Uₖ).

Wⱼ is there because a row also moves the ranks of the rows above it.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from copula_mmd.data.ranks import sum_above
from copula_mmd.data.samples import Samples
from copula_mmd.methods.losses import Loss, Stencil
from copula_mmd.methods.model import Model
from copula_mmd.methods.pairs import by_pair
from copula_mmd.numerics import Array, blocks

Scores: TypeAlias = Callable[[Array], Array]
"""Takes points (d, R, n), and returns the values (K, R, n) of K functions there."""

_STEP = 1e-5
_FLATTEST = 1e-9
"""The least curvature in any direction, as a share of the greatest."""
_MOST_KEPT = 2**24
"""The most values that are kept between two passes over the pairs."""


def influence_on_mean(samples: Samples, function: Scores, values: Array | None = None) -> Array:
    """Return each row's influence ψ + Σ W (..., R, n) on the mean of a function of the points.

    `values` are ψ at the rows, if they are known already.
    """
    u = samples.points
    psi = function(u) if values is None else values
    if not samples.is_ranked:  # With known margins, a row moves no other.
        return samples.centred(psi)
    total = psi.copy()
    for j in range(samples.d):
        step, moved = _STEP * u[j] * (1 - u[j]), u.copy()
        moved[j] += step
        slopes = (function(moved) - psi) / step
        for k in np.ndindex(slopes.shape[:-2]):
            total[k] += sum_above(samples.ranks[j], slopes[k] * samples.shares)
    return samples.centred(total)


class Sandwich(NamedTuple):
    """The two factors of an influence, -H⁻¹ times the filling."""

    filling: Array
    """(K, R, n): each row's influence on the mean of ψ."""
    hessian: Array
    """(R, K, K): H."""

    def plus(self, other: "Sandwich") -> "Sandwich":
        """Return the sandwich of the sum of two losses."""
        return Sandwich(self.filling + other.filling, self.hessian + other.hessian)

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
        """Return the sandwich at the estimates (R, K), given ψ as a function of the coordinates.

        `leave_one_out` takes each row's own share out of H. An unbounded ψ needs that in a small
        sample, where a row pulls the fit towards itself, and so hides its influence.
        """
        scores = scores_at(x)
        psi = scores(samples.points)
        axes = np.eye(x.shape[1])
        slopes = np.array([(scores_at(x + _STEP * e)(samples.points) - psi) / _STEP for e in axes])
        hessian = samples.mean(slopes).T
        filling = influence_on_mean(samples, scores, psi)
        if leave_one_out:
            own_share = slopes[0, 0] * samples.shares / hessian[:, 0, 0, None]
            filling /= 1 - np.clip(own_share, -0.5, 0.5)
        return cls(filling, hessian)

    @classmethod
    def of_losses(cls, losses: Sequence[Loss], x: Array) -> Self:
        """Return the sandwich from each replicate's loss, whose gradient is the mean of ψ."""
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
        """Yield the rows of -H⁻¹ times the filling, for a model without a matrix."""
        hessian = self.hessian.copy()
        if model.profile:  # At an end of its range, the second coordinate counts as known.
            hessian[model.at_boundary(x)[:, 1]] *= np.eye(2)
        inverse = np.linalg.pinv(hessian) if model.is_indexed_by_tau else _inverse(hessian)
        for row in inverse.transpose(1, 2, 0):
            yield -(row[..., None] * self.filling).sum(axis=0)


def _inverse(hessian: Array) -> Array:
    """Return H⁻¹ with its curvatures made positive: on a face of the box, they need not be."""
    bends, axes = np.linalg.eigh(hessian)
    bends = np.abs(bends)
    bends = np.maximum(bends, _FLATTEST * bends.max(axis=-1, keepdims=True) + 1e-100)
    return np.asarray((axes / bends[:, None]) @ axes.swapaxes(1, 2))


def pairwise_influences(
    samples: Samples, model: Model, x: Array, sandwich: Callable[[Samples, Array], Sandwich]
) -> Iterator[Array]:
    """Yield the influences for a sum of losses, one for each pair of columns.

    `sandwich` takes a batch of pairs and their coordinates (R, K).
    """
    if not model.has_matrix:
        pairs = enumerate(samples.each_pair())
        terms = (sandwich(pair, x).as_term_of(samples, position) for position, pair in pairs)
        return reduce(Sandwich.plus, terms).influences(model, x)

    def of_batch(pairs: Samples, positions: list[int]) -> Iterator[Sandwich]:
        filling, hessian = sandwich(pairs, model.of_pairs(x, positions))
        for position, own in zip(positions, blocks(len(hessian), len(x)), strict=True):
            yield Sandwich(filling[:, own], hessian[own]).as_term_of(samples, position)

    return _solved_by_pair(model, x, lambda: by_pair(samples, of_batch))


def _solved_by_pair(
    model: Model, x: Array, terms: Callable[[], Iterator[Sandwich]]
) -> Iterator[Array]:
    """Yield -H⁻¹ times the filling, in bounded memory.

    Each τ meets only its own pair's loss, so H is diagonal but for a coordinate that all pairs
    share. That coordinate is solved for first, and then one pair at a time.
    """
    if not model.profile:
        yield from (-filling[0] / hessian[:, 0] for filling, hessian in terms())
        return
    total, bend = np.zeros((2, len(x), 1))
    kept = []
    for term in terms():
        (own, shared), hessian = term
        coupling = hessian[:, 1, :1] / hessian[:, 0, :1]
        total = total + shared - coupling * own
        bend += hessian[:, 1, 1:] - coupling * hessian[:, 0, 1:]
        if model.pair_count * term.filling.size <= _MOST_KEPT:
            kept.append(term)
    on_shared = -total / bend
    moves = np.where(model.at_boundary(x)[:, -1:], 0, on_shared)
    for (own, _), hessian in kept or terms():
        yield -(own + hessian[:, 0, 1:] * moves) / hessian[:, 0, :1]
    yield on_shared
