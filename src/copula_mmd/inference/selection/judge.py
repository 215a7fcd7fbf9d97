"""What a criterion provides: a misfit and a penalty for each model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.methods import Estimates, Model
from copula_mmd.numerics import Array


@dataclass(frozen=True)
class Scored:
    """A family's nearest members, with their misfits and penalties (R,)."""

    estimates: Estimates
    misfit: Array
    penalty: Array


def untried(*shape: int) -> Array:
    """Misfits and penalties (2, *shape) that cannot win: infinite, and 0."""
    return np.stack([np.full(shape, np.inf), np.zeros(shape)])


def has_the_sign(model: Model, simple: Sequence[Scored], count: int) -> Array:
    """Which replicates a model with several parameters is worth its time on."""
    if not simple or len(model.family.rotations) == 1 or model.limits[0] < 0:
        return np.arange(count)
    best = np.argmin([scored.misfit + scored.penalty for scored in simple], axis=0)
    tau = np.array([simple[k].estimates.tau[r].mean() for r, k in enumerate(best)])
    return np.flatnonzero(model.sign * tau >= 0)


class Judge(ABC):
    def constant(self, samples: Samples) -> Array:
        """What every model's misfit has beyond that of `score`, (R,)."""
        return np.zeros(samples.replicates)

    @abstractmethod
    def score(self, samples: Samples, model: Model) -> Scored: ...

    def score_against(self, samples: Samples, model: Model, simple: Sequence[Scored]) -> Array:
        """The misfit and the penalty (2, R) of a family that has not exactly one parameter."""
        scores = untried(samples.replicates)
        which = has_the_sign(model, simple, samples.replicates)
        if len(which):
            scored = self.score(samples if samples.replicates == 1 else samples.take(which), model)
            scores[:, which] = scored.misfit, scored.penalty
        return scores
