"""The scores of candidate models, which each criterion fills in, and the plainest of them: AIC."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.inference.discrepancy import log_likelihood, parameter_count
from copula_mmd.methods import Estimator, Model
from copula_mmd.numerics import Array
from copula_mmd.pace import OnProgress


@dataclass(frozen=True)
class Ranking:
    """The scores of K candidates on R samples, each (R, K). The least misfit plus penalty wins."""

    candidates: Sequence[Estimator]
    misfit: Array
    """Infinite where a candidate was not tried, since its dependence has the wrong sign."""
    penalty: Array
    tau: Array
    """The τ of the member that was scored, as a mean over the pairs of columns."""

    @classmethod
    def untried(cls, candidates: Sequence[Estimator], replicates: int) -> Self:
        shape = replicates, len(candidates)
        return cls(candidates, np.full(shape, np.inf), np.zeros(shape), np.zeros(shape))

    @classmethod
    def joined(cls, parts: Sequence["Ranking"]) -> Self:
        """Return the rankings of the same candidates on several batches as one."""
        tables = zip(*((x.misfit, x.penalty, x.tau) for x in parts), strict=True)
        return cls(parts[0].candidates, *map(np.concatenate, tables))

    def enter(self, rows: Array, k: Array | int, misfit: Array, penalty: Array, tau: Array) -> None:
        """Enter the scores of candidate k on some samples, with each pair's τ (rows, P)."""
        self.misfit[rows, k], self.penalty[rows, k] = misfit, penalty
        self.tau[rows, k] = tau.mean(axis=1)

    def simple_first(self, progress: OnProgress = None) -> Iterator[tuple[int, Model]]:
        """Yield each candidate's position and model, those with one parameter first."""
        models = [candidate.model for candidate in self.candidates]
        order = sorted(range(len(models)), key=lambda k: not is_simple(models[k]))
        for done, k in enumerate(order, start=1):
            yield k, models[k]
            if progress:
                progress(done, len(models))

    def best_simple(self) -> Array:
        """Return the position (R,) of the best candidate with one parameter."""
        are_simple = [is_simple(candidate.model) for candidate in self.candidates]
        return np.asarray(np.where(are_simple, self.misfit + self.penalty, np.inf).argmin(axis=1))

    def worth_trying(self, model: Model) -> Array:
        """Return the samples on which to score a model.

        One with several parameters is slow, so it must have the sign of the best simple one,
        if any candidate is simple.
        """
        rows = np.arange(len(self.tau))
        any_is_simple = any(is_simple(candidate.model) for candidate in self.candidates)
        if is_simple(model) or not (needs_rotation(model) and any_is_simple):
            return rows
        return np.flatnonzero(model.sign * self.tau[rows, self.best_simple()] >= 0)

    @property
    def best(self) -> Array:
        """The position of each sample's chosen candidate, (R,)."""
        return np.asarray((self.misfit + self.penalty).argmin(axis=1))

    def order(self, replicate: int = 0) -> list[int]:
        """Return the positions of the candidates that were tried on a sample, the best first."""
        scores = self.misfit[replicate] + self.penalty[replicate]
        return [int(k) for k in scores.argsort(kind="stable") if np.isfinite(scores[k])]

    def best_tau(self, samples: Samples) -> Array:
        """Return τ̂ of each sample by its chosen candidate, (R, P)."""
        best, tau = self.best, np.empty((samples.replicates, len(samples.pairs)))
        for k in np.unique(best):
            tau[best == k] = self.candidates[k].fit(samples.take(best == k)).tau
        return tau


def is_simple(model: Model) -> bool:
    return len(model.family.parameters) == 1


def needs_rotation(model: Model) -> bool:
    """Return whether the family reaches negative dependence only by a rotation."""
    return len(model.family.rotations) > 1 and model.limits[0] >= 0


def some_of(samples: Samples, rows: Array) -> Samples:
    """Return some of the replicates. All of them keep the work that was done on them."""
    return samples if len(rows) == samples.replicates else samples.take(rows)


def rank_by_aic(samples: Samples, candidates: Sequence[Estimator], progress: OnProgress) -> Ranking:
    ranking = Ranking.untried(candidates, samples.replicates)
    for k, model in ranking.simple_first(progress):
        if len(rows := ranking.worth_trying(model)):
            some = some_of(samples, rows)
            estimates = candidates[k].fit(some)
            penalty = np.full(len(rows), 2.0 * parameter_count(model))
            ranking.enter(rows, k, -2 * log_likelihood(some, estimates), penalty, estimates.tau)
    return ranking
