"""Reweighted likelihood, this project's own estimator; docs/outliers.md has the evidence.

1. Starting from an MMD fit, the `outliers` package gives each cell its chance of being sound.
2. Each pair of columns is ranked again with those weights, which undoes the outliers' push.
3. A bounded likelihood finishes, in which rows where the model is thin lose weight too. Above two
   dimensions it is summed over the pairs, so that a bad cell costs only the pairs that it is in.
   A Student matrix of untied columns takes the likelihood of whole rows instead: see `student`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.kernels import Kernel
from copula_mmd.methods.correlation import consistent_taus
from copula_mmd.methods.itau import InvertedTau
from copula_mmd.methods.method import Generators, Method
from copula_mmd.methods.model import Model
from copula_mmd.methods.reweighted.climb import climb, climb_together
from copula_mmd.methods.reweighted.likelihood import soft_likelihood
from copula_mmd.methods.reweighted.sound import sound_pair, sound_pairs
from copula_mmd.methods.reweighted.student import WholeRows, by_whole_rows
from copula_mmd.methods.sandwich import Sandwich, matrix_influences
from copula_mmd.mmd.tables import table_for
from copula_mmd.models import Gaussian
from copula_mmd.numerics import Array

_STRONGEST_START = 0.95
_SHORTFALL = 0.04
"""How far a fit may fall short of the sound rows' own τ. In a small sample it is 1.5/√n."""


@dataclass(frozen=True)
class Reweighted(Method):
    name, title, colour = "reweighted", "Reweighted", "#009E73"
    needs_density = True

    kernel: Kernel = NotImplemented
    """That of the MMD fit from which the likelihood climbs."""

    @classmethod
    def configured(cls, kernel: Kernel, solver: str) -> Self:
        return cls(kernel)

    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        return np.array([self._remembered(sample, model) for sample in samples.each()])

    def _remembered(self, sample: Samples, model: Model) -> Array:
        """The choice of a family has fitted its winner already."""
        (memo,) = sample.memos
        if (self, model) not in memo:
            fit = self._matrix if model.has_matrix else self._shared
            memo[self, model] = fit(sample, model)
        return np.asarray(memo[self, model])

    def _shared(self, sample: Samples, model: Model) -> Array:
        if not model.is_indexed_by_tau:
            return soft_likelihood(sound_pair(sample, 0).samples, model.family).minimiser()
        pairs = range(model.pair_count)
        x = climb(sample, pairs, model, self._start(sample, pairs, model))
        if model.profile:
            return x
        # A likelihood gives up τ to spare the rows in a tail that its family has and the data lack.
        weakest = _weakest(sample, model)
        falls_short = np.sign(weakest) * x[0] < abs(weakest)
        return np.clip([weakest], *model.limits) if falls_short else x

    def _matrix(self, sample: Samples, model: Model) -> Array:
        if by_whole_rows(sample, model):
            return WholeRows(sample, model).fit()
        starts = np.array([self._start(sample, [p], model) for p in range(model.pair_count)])
        if model.profile:
            x = climb_together(sample, model, np.append(starts[:, 0], starts[0, 1]))
        else:
            x = np.concatenate([climb(sample, [p], model, at) for p, at in enumerate(starts)])
        taus, shared = np.split(x, [model.pair_count])
        return np.append(consistent_taus(taus[None], model.d), shared)

    def _start(self, sample: Samples, positions: Sequence[int], model: Model) -> Array:
        """The MMD's τ for some pairs of columns, and the middle of any second coordinate."""
        table = table_for(Gaussian.family if model.profile else model.family, self.kernel)
        criteria = [table.criterion(sound_pair(sample, p).samples) for p in positions]
        tau = table.series.minimiser(np.sum(criteria, axis=0), model.limits[0])
        return np.append(
            tau.clip(-_STRONGEST_START, _STRONGEST_START),
            model.box[:, model.own_count :].mean(axis=0),
        )

    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        """The chances of being sound count as known."""
        each = zip(samples.each(), x[:, None], strict=True)
        by_sample = (_influences(sample, model, at) for sample, at in each)
        return map(np.concatenate, zip(*by_sample, strict=True))

    def microseconds(self, model: Model, n: int) -> float:
        search = (12_000 + 4.0 * n) * min(1, 4 / model.d)
        return search + (1000 + 0.7 * n) * len(model.family.parameters) ** 2


def _weakest(sample: Samples, model: Model) -> float:
    """The τ nearest to 0 that the sound rows allow."""
    of_pair, shares = replace(model, d=2), sound_pair(sample, 0).samples.shares
    tau = np.mean([InvertedTau().fit(pair, of_pair, None, None) for _, pair in sound_pairs(sample)])
    allowance = max(_SHORTFALL, 1.5 * np.sqrt(np.vdot(shares, shares)))
    return float(np.sign(tau) * max(abs(tau) - allowance, 0))


def _is_held_at_weakest(sample: Samples, model: Model, tau: float) -> bool:
    """Whether the estimate came from the sound rows' own τ, and not from the likelihood."""
    return bool(tau != 0 and tau == _weakest(sample, model))


def _influences(sample: Samples, model: Model, x: Array) -> Iterator[Array]:
    def sandwich(position: int) -> Sandwich:
        rows, pair = sound_pair(sample, position)
        losses = [soft_likelihood(pair, model.family)]
        filling, hessian = Sandwich.of_losses(losses, model.of_pair(x, position))
        return Sandwich(_among_all(filling, rows, sample.n), hessian)

    if by_whole_rows(sample, model):
        return WholeRows(sample, model).influences(x[0])
    if model.has_matrix:
        return matrix_influences(model, x, sandwich)
    if model.is_indexed_by_tau and _is_held_at_weakest(sample, model, x[0, 0]):
        return iter([_influence_on_own_tau(sample, replace(model, d=2))])
    return Sandwich.total(map(sandwich, range(model.pair_count))).influences(model, x)


def _influence_on_own_tau(sample: Samples, model: Model) -> Array:
    total, method = np.zeros((1, sample.n)), InvertedTau()
    for rows, pair in sound_pairs(sample):
        (influence,) = method.influences(pair, model, method.fit(pair, model, None, None))
        total += _among_all(influence, rows, sample.n)
    return total / len(sample.pairs)


def _among_all(influences: Array, rows: Array, n: int) -> Array:
    """Influences (..., m) of some rows on their own mean, as those (..., n) on a mean of all."""
    whole = np.zeros((*influences.shape[:-1], n))
    whole[..., rows] = influences * (n / len(rows))
    return whole
