"""Reweighted likelihood, this project's own estimator; docs/outliers.md has the evidence.

It is given samples in which the errors are gaps, and takes three steps.

1. From an MMD fit it climbs a bounded likelihood, in which rows where the model is thin lose
   weight. Above two dimensions that is summed over the pairs, so a gap costs only its own pairs.
2. A group that was kept can still drag a likelihood far. So where τ leaves the MMD's by more than
   sampling error, the fit moves over to the MMD's.
3. A wrong family's tail drags both towards 0, so τ may not fall far short of the rows' own.

A Student matrix of untied columns takes the likelihood of whole rows instead: see `student`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from copula_mmd.data.ranks import pair_keys
from copula_mmd.data.samples import Samples
from copula_mmd.kernels import Kernel
from copula_mmd.methods.inversion import InvertedTau
from copula_mmd.methods.method import Generators, Method
from copula_mmd.methods.mmd import MinimumMMD
from copula_mmd.methods.model import Model
from copula_mmd.methods.reweighted.climb import climb
from copula_mmd.methods.reweighted.likelihood import row_weights, soft_likelihood
from copula_mmd.methods.reweighted.student import WholeRows, by_whole_rows
from copula_mmd.methods.sandwich import Sandwich, pairwise_influences
from copula_mmd.numerics import Array, effective_rows
from copula_mmd.outliers.constants import DISAGREEMENT, SHORTFALL


class _Blend(NamedTuple):
    """Two estimates (R, M), and the weights (R, M) of the second."""

    by_likelihood: Array
    by_mmd: Array
    weights: Array

    @classmethod
    def of(cls, samples: Samples, model: Model, kernel: Kernel) -> Self:
        if by_whole_rows(samples, model):  # Its search for lone outliers takes the MMD's place.
            x = climb(samples.each(), model)
            return cls(x, x, np.zeros(x.shape))
        by_mmd = MinimumMMD(kernel).fit(samples, model, None, None)
        x = climb(samples.each(), model, starts=by_mmd)
        tau, mmd_tau = model.tau(x), model.tau(by_mmd)
        rows = [[_distinct_rows(pair) for pair in one.each_pair()] for one in samples.each()]
        gaps = np.abs(tau - mmd_tau) / (1 - np.abs(mmd_tau)) * np.sqrt(rows)
        of_pairs = np.interp(gaps, DISAGREEMENT, [0, 1])
        weights = of_pairs.mean(axis=1, keepdims=True).repeat(x.shape[1], axis=1)
        if model.has_matrix:  # Each pair moves its own τ.
            weights[:, : model.pair_count] = of_pairs
        return cls(x, by_mmd, weights)


@dataclass(frozen=True)
class Reweighted(Method):
    name, title, colour = "reweighted", "Reweighted", "#009E73"
    needs_density = True
    takes_known_margins = False
    settings = ("kernel",)

    kernel: Kernel = NotImplemented
    """The kernel of the MMD fit."""

    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        by_likelihood, by_mmd, weights = self._blend(samples, model)
        x: Array = by_likelihood + weights * (by_mmd - by_likelihood)
        if model.has_matrix:
            return model.consistent(x)
        weakest = _weakest(samples, model)
        falls_short = np.sign(weakest) * x[:, 0] < np.abs(weakest)
        if falls_short.any():
            x[falls_short, 0] = weakest[falls_short].clip(*model.limits)
        return x

    def _blend(self, samples: Samples, model: Model) -> _Blend:
        """Return steps 1 and 2. They are kept, since the influences need both estimates."""
        compute = partial(_Blend.of, samples, model, self.kernel)
        return samples.remembered("blend", (model, self.kernel), compute)

    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        """Yield the influences, in which the gaps and the blend's weights count as known."""
        blend, weakest = self._blend(samples, model), _weakest(samples, model)

        def of_replicate(r: int, sample: Samples) -> Iterator[Array]:
            if weakest[r] and x[r, 0] == weakest[r]:  # The estimate then follows the rows' own τ.
                own_tau = InvertedTau().fit(sample, model, None, None)
                return InvertedTau().influences(sample, model, own_tau)
            own = _likelihood_influences(sample, model, blend.by_likelihood[[r]])
            if not blend.weights[r].any():
                return own
            of_mmd = MinimumMMD(self.kernel).influences(sample, model, blend.by_mmd[[r]])
            terms = zip(blend.weights[r], own, of_mmd, strict=False)
            return (a + weight * (b - a) for weight, a, b in terms)

        by_sample = (of_replicate(r, sample) for r, sample in enumerate(samples.each()))
        return map(np.concatenate, zip(*by_sample, strict=True))


def _likelihood_influences(sample: Samples, model: Model, x: Array) -> Iterator[Array]:
    def sandwich(pairs: Samples, at: Array) -> Sandwich:
        return Sandwich.of_losses([soft_likelihood(one, model.family) for one in pairs.each()], at)

    if by_whole_rows(sample, model):
        return WholeRows(sample, model).influences(x[0])
    return pairwise_influences(sample, model, x, sandwich)


def _distinct_rows(pair: Samples) -> float:
    """Return how many rows a pair amounts to, if equal rows are one row with all their weight."""
    (x, y), shares = pair.ranks[:, 0], pair.shares[0]
    if np.bincount(x).max() == 1:
        return effective_rows(shares)
    keys = pair_keys(x, y)
    order = keys.argsort()
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return effective_rows(np.add.reduceat(shares[order], firsts))


def _weakest(samples: Samples, model: Model) -> Array:
    """Return the least strength (R,) for step 3: Kendall's τ, moved towards 0 by its error.

    It is 0, and so no bound, unless one τ is all that the model has.
    """
    if model.has_matrix or model.profile or not model.is_indexed_by_tau:
        return np.zeros(samples.replicates)
    tau = InvertedTau().fit(samples, model, None, None)[:, 0]
    allowance = SHORTFALL * np.sqrt(np.vecdot(samples.shares, samples.shares))
    return np.asarray(np.sign(tau) * np.maximum(np.abs(tau) - allowance, 0))


class Kept(NamedTuple):
    rows: Array
    """The weight (n,) of each row's score, as a mean over the pairs of columns."""
    cells: Array
    """The weight (n, d) of each cell in the data, less its mean loss beside the other columns."""


def kept_by(sample: Samples, model: Model, x: Array) -> Kept:
    """Return the weights of a batch of one, for the fit with the coordinates (M,)."""
    if by_whole_rows(sample, model):
        cells = WholeRows(sample, model).kept_cells
        # A pair has the weight of its lesser cell, and the least cell is in most pairs.
        return Kept(np.sort(cells) @ np.arange(sample.d)[::-1] / model.pair_count, cells)
    unrotated = sample.rotated(model.rotation)
    of_rows, lost = np.zeros(sample.n), np.zeros((sample.d, sample.n))
    for position, (i, j) in enumerate(sample.pairs):
        rows = sample.rows_of(i, j)
        given = sample.weights_in(i, j)[rows]
        weights = row_weights(unrotated.pair(i, j), model.family, model.of_pair(x, position))
        of_rows[rows] += given * weights
        lost[[[i], [j]], rows] += given * (1 - weights)
    return Kept(of_rows / model.pair_count, (sample.counted[:, 0] * (1 - lost / (sample.d - 1))).T)
