"""Reweighted likelihood, this project's own estimator; docs/outliers.md has the evidence.

It is given samples in which the errors are gaps, and takes three steps.

1. From an MMD fit it climbs a bounded likelihood, in which rows where the model is thin lose
   weight. Above two dimensions that is summed over the pairs, so a gap costs only its own pairs.
2. A group that was kept can still drag a likelihood far. So where τ leaves the MMD's by more than
   sampling error, the fit moves over to the MMD's.
3. A wrong family's tail drags both towards 0, so τ may not fall far short of the rows' own.

A Student matrix of untied columns takes the likelihood of whole rows instead: see `student`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from copula_mmd.data.ranks import pair_keys
from copula_mmd.data.samples import Samples
from copula_mmd.kernels import Kernel
from copula_mmd.methods.correlation import consistent_taus
from copula_mmd.methods.inversion import InvertedTau
from copula_mmd.methods.method import Generators, Method
from copula_mmd.methods.mmd import MinimumMMD
from copula_mmd.methods.model import Model
from copula_mmd.methods.reweighted.climb import climb, climb_together
from copula_mmd.methods.reweighted.likelihood import soft_likelihood
from copula_mmd.methods.reweighted.pilot import pilot_tau
from copula_mmd.methods.reweighted.student import WholeRows, by_whole_rows
from copula_mmd.methods.sandwich import Sandwich, matrix_influences
from copula_mmd.models import Gaussian
from copula_mmd.numerics import Array, effective_rows
from copula_mmd.outliers.constants import DISAGREEMENT, SHORTFALL

_STRONGEST_START = 0.95


class _Blend(NamedTuple):
    """Coordinates (M,)."""

    by_likelihood: Array
    by_mmd: Array
    weights: Array
    """Of the MMD's."""

    @property
    def coordinates(self) -> Array:
        return np.asarray(self.by_likelihood + self.weights * (self.by_mmd - self.by_likelihood))


@dataclass(frozen=True)
class BoundedLikelihood(Method):
    """Step 1 alone, by which families are compared."""

    name, title, colour = "reweighted", "Reweighted", "#009E73"
    needs_density = True
    takes_known_margins = False

    kernel: Kernel = NotImplemented
    """That of the MMD fit."""

    @classmethod
    def configured(cls, kernel: Kernel, solver: str) -> Self:
        return cls(kernel)

    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        return np.array([self._likeliest(sample, model) for sample in samples.each()])

    def _likeliest(self, sample: Samples, model: Model) -> Array:
        fit = self._matrix if model.has_matrix else self._shared
        return sample.remembered(model.name, (self.kernel, model), partial(fit, sample, model))

    def _shared(self, sample: Samples, model: Model) -> Array:
        if not model.is_indexed_by_tau:
            return soft_likelihood(sample, model.family).minimiser()
        pairs = range(model.pair_count)
        return climb(sample, pairs, model, self._start(sample, pairs, model))

    def _matrix(self, sample: Samples, model: Model) -> Array:
        if by_whole_rows(sample, model):
            return WholeRows(sample, model).fit()
        starts = np.array([self._start(sample, [p], model) for p in range(model.pair_count)])
        if model.profile:
            x = climb_together(sample, model, np.append(starts[:, 0], starts[0, 1]))
        else:
            x = np.concatenate([climb(sample, [p], model, at) for p, at in enumerate(starts)])
        return _consistent(model, x)

    def _start(self, sample: Samples, positions: Sequence[int], model: Model) -> Array:
        """The MMD's τ for some pairs of columns, and the middle of any second coordinate."""
        pairs = [sample.pair(*sample.pairs[p]) for p in positions]
        family = Gaussian.family if model.profile else model.family
        tau = np.clip(pilot_tau(pairs, family, self.kernel), *model.limits)
        return np.append(
            tau.clip(-_STRONGEST_START, _STRONGEST_START),
            model.box[:, model.own_count :].mean(axis=0),
        )

    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        """The gaps count as known."""
        each = zip(samples.each(), x[:, None], strict=True)
        by_sample = (self._influences(sample, model, at) for sample, at in each)
        return map(np.concatenate, zip(*by_sample, strict=True))

    def _influences(self, sample: Samples, model: Model, x: Array) -> Iterator[Array]:
        def sandwich(p: int) -> Sandwich:
            losses = [soft_likelihood(sample.pair(*sample.pairs[p]), model.family)]
            return Sandwich.of_losses(losses, model.of_pair(x, p)).as_term_of(sample, p)

        if by_whole_rows(sample, model):
            return WholeRows(sample, model).influences(x[0])
        if model.has_matrix:
            return matrix_influences(model, x, sandwich)
        return Sandwich.total(map(sandwich, range(model.pair_count))).influences(model, x)

    def microseconds(self, model: Model, n: int) -> float:
        search = (20_000 + 2.0 * n) * min(1, 10 / model.d)
        return search + (1000 + 0.7 * n) * len(model.family.parameters) ** 2


@dataclass(frozen=True)
class Reweighted(BoundedLikelihood):
    """All three steps."""

    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        return np.array([self._guarded(sample, model) for sample in samples.each()])

    def _guarded(self, sample: Samples, model: Model) -> Array:
        blend = self._blend(sample, model)
        if model.has_matrix and blend.weights.any():
            return _consistent(model, blend.coordinates)
        weakest = _weakest(sample, model)
        if weakest and np.sign(weakest) * blend.coordinates[0] < abs(weakest):
            return np.clip([weakest], *model.limits)
        return blend.coordinates

    def _blend(self, sample: Samples, model: Model) -> _Blend:
        x = self._likeliest(sample, model)
        if by_whole_rows(sample, model):  # Its search for lone outliers takes the place of this.
            return _Blend(x, x, np.zeros(len(x)))
        (by_mmd,) = MinimumMMD(self.kernel).fit(sample, model, None, None)
        tau, mmd_tau = model.tau(np.array([x, by_mmd]))
        rows = np.array([_distinct_rows(pair) for pair in sample.each_pair()])
        gaps = np.abs(tau - mmd_tau) / (1 - np.abs(mmd_tau)) * np.sqrt(rows)
        weights = np.interp(gaps, DISAGREEMENT, [0, 1])
        of_coordinates = np.full(len(x), weights.mean())
        if model.has_matrix:  # Each pair moves its own τ.
            of_coordinates[: model.pair_count] = weights
        return _Blend(x, by_mmd, of_coordinates)

    def _influences(self, sample: Samples, model: Model, x: Array) -> Iterator[Array]:
        """The blend's weights count as known."""
        weakest = _weakest(sample, model)
        if weakest and x[0, 0] == weakest:  # The estimate then follows the rows' own τ.
            own_tau = InvertedTau().fit(sample, model, None, None)
            return InvertedTau().influences(sample, model, own_tau)
        by_likelihood, by_mmd, weights = self._blend(sample, model)
        own = super()._influences(sample, model, by_likelihood[None])
        if not weights.any():
            return own
        of_mmd = MinimumMMD(self.kernel).influences(sample, model, by_mmd[None])
        return (a + weight * (b - a) for weight, a, b in zip(weights, own, of_mmd, strict=False))


def _distinct_rows(pair: Samples) -> float:
    """Return how many rows a pair amounts to, if equal rows are one row with all their weight."""
    _, of_row = np.unique(pair_keys(*pair.ranks[:, 0]), return_inverse=True)
    return effective_rows(np.bincount(of_row, pair.shares[0]))


def _consistent(model: Model, x: Array) -> Array:
    """Return the coordinates, with their taus moved to a correlation matrix if they fit none."""
    taus, shared = np.split(x, [model.pair_count])
    return np.append(consistent_taus(taus[None], model.d), shared)


def _weakest(sample: Samples, model: Model) -> float:
    """Return the τ nearest to 0 that the rows allow a model with τ alone, and 0 for any other."""
    if model.has_matrix or model.profile or not model.is_indexed_by_tau:
        return 0.0
    tau = InvertedTau().fit(sample, model, None, None).item()
    allowance = SHORTFALL / np.sqrt(effective_rows(sample.shares[0]))
    return float(np.sign(tau) * max(abs(tau) - allowance, 0))
