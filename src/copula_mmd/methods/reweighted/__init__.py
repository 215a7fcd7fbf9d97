"""Reweighted likelihood, this project's own estimator; docs/reweighted.md has the evidence.

1. The MMD fit shows which corners hold a cluster of outliers, and their rows lose weight.
2. The rows are ranked again with those weights, which undoes the clusters' shift of every rank.
3. A weighted likelihood finishes, in which rows where the model is thin lose weight too.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.errors import NotApplicable
from copula_mmd.families import TauFamily
from copula_mmd.kernels import Kernel
from copula_mmd.methods.method import Generators, Method, Solution
from copula_mmd.methods.mmd.criterion import criterion
from copula_mmd.methods.model import Model
from copula_mmd.methods.profile import tau_family
from copula_mmd.methods.reweighted.corners import find_cluster
from copula_mmd.methods.reweighted.influence import sandwich
from copula_mmd.methods.reweighted.likelihood import best_tau, row_densities, row_weights
from copula_mmd.mmd.tables import tau_series
from copula_mmd.numerics import Array

_WEAK_TAU = 0.05


@dataclass(frozen=True)
class Reweighted(Method):
    name, title, colour = "reweighted", "Reweighted", "#009E73"
    needs_density = True

    kernel: Kernel = NotImplemented

    @classmethod
    def configured(cls, kernel: Kernel, solver: str) -> Self:
        return cls(kernel)

    def check(self, model: Model) -> None:
        super().check(model)
        if model.d > 2:
            raise NotApplicable(f"The reweighted method is bivariate, but d is {model.d}.")
        if not model.is_indexed_by_tau:
            raise NotApplicable(f"The reweighted method cannot fit {model.family.name}.")

    def fit(
        self, samples: Samples, model: Model, start: Array | None, rngs: Generators
    ) -> Solution:
        samples = _off_the_edges(samples)
        factors, pilot = self._clear_corners(samples, model)
        cleared = samples.reweighted(factors)
        if model.profile is None:
            tau, trust = _finish(cleared, tau_family(model.family, pilot), pilot, model.limits)
            return Solution(tau[:, None], factors * trust)
        losses = [best_tau(held, cleared, pilot, model.limits)[1] for held in model.profile.slices]
        shared = model.profile.best(np.stack(losses, axis=1))
        fits = [
            _finish(sample, model.profile.slice_at(shared[r]), pilot[[r]], model.limits)
            for r, sample in enumerate(cleared.each())
        ]
        tau, trust = map(np.concatenate, zip(*fits, strict=True))
        return Solution(np.column_stack([tau, shared]), factors * trust)

    def _clear_corners(self, samples: Samples, model: Model) -> tuple[Array, Array]:
        """Factors (R, n), under a half for the rows of a cluster and else 1, and the last fit's τ.

        One cluster distorts the fit, and the ranks in the other corners. So they are taken one at
        a time, with a new fit after each.
        """
        # A free df could explain any corner that the heaviest tails can.
        family = tau_family(model.family, model.box[0])
        tau = tau_series(family, self.kernel).minimiser(criterion(samples, family, self.kernel))
        factors = np.ones((samples.replicates, samples.n))
        allowed, live = np.ones((samples.replicates, 4), dtype=bool), np.arange(samples.replicates)
        cleared = samples.reweighted(factors)
        while True:
            assert cleared.weights is not None
            ranked = Samples(cleared.ranks, None, cleared.weights, cleared.coarse)
            c = row_densities(family, ranked, tau[live])
            corners, more = find_cluster(family, tau[live], ranked, c, allowed[live])
            factors[live] *= more
            live, corners = live[corners >= 0], corners[corners >= 0]
            if not len(live):
                return factors, tau
            allowed[live, corners] = False
            cleared = samples.take(live).reweighted(factors[live])
            tau[live] = best_tau(family, cleared, tau[live], model.limits)[0]

    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        """The clusters count as known: their rows are left out, and the others ranked again."""
        samples = _off_the_edges(samples)
        influences = np.zeros((x.shape[1], samples.replicates, samples.n))
        factors, _ = self._clear_corners(samples, model)
        for r, (sample, kept) in enumerate(zip(samples.each(), factors == 1, strict=True)):
            rest = sample.of_rows(np.flatnonzero(kept)[None])
            for k, of_rest in enumerate(sandwich(model, rest, x[[r]]).influences(model, x[[r]])):
                influences[k, r, kept] = of_rest[0] / kept.mean()
        return iter(influences)

    def microseconds(self, model: Model, n: int) -> float:
        return (10 + 8.0 * n) * (15 if model.profile else 1)


def _off_the_edges(samples: Samples) -> Samples:
    """In a tail c has no bound, so one given uniform at exactly 0 could outweigh all other rows."""
    if samples.is_ranked:
        return samples
    given = np.clip(samples.points, samples.n**-2, 1 - samples.n**-2)
    return Samples(samples.ranks, given, samples.weights, samples.coarse)


def _finish(
    cleared: Samples, family: TauFamily, pilot: Array, limits: tuple[float, float]
) -> tuple[Array, Array]:
    """τ, and how much of each row's score the bounded likelihood keeps."""
    tau = best_tau(family, cleared, pilot, limits)[0]
    if limits[0] == 0:
        # Data of the wrong sign lose their corners, and a row in the tail then lifts τ off 0.
        concordance = cleared.mean((cleared.points - 0.5).prod(axis=0))
        tau = np.where((tau < _WEAK_TAU) & (concordance < 0), 0.0, tau)
    return tau, row_weights(row_densities(family, cleared, tau))
