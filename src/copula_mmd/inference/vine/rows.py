"""The data as a vine's edges see them: uniforms without ties, and each cell's weight."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from copula_mmd.data.ranks import doubled_ranks, weighted_ranks
from copula_mmd.data.samples import Samples
from copula_mmd.data.ties import intervals
from copula_mmd.inference.vine.groups import sound_cells
from copula_mmd.methods import Estimator
from copula_mmd.methods.reweighted.sound import has_sound_ties
from copula_mmd.models.scores import within
from copula_mmd.models.vine import Edge
from copula_mmd.numerics import Array, inside
from copula_mmd.outliers.verdict import with_verdict

_EDGE = 1e-10
_SWEEPS = 30
_RIDGE = 1e-3
_LEAST_WEIGHT = 1e-9


@dataclass(frozen=True)
class Rows:
    samples: Samples
    """A batch of one."""
    sound: Array
    """(d, n): each cell's chance of being sound, which is 1 unless the method is reweighted."""
    method: str

    @classmethod
    def of(cls, samples: Samples, method: str) -> Self:
        if method == "reweighted":
            return cls(samples, sound_cells(samples), method)
        return cls(samples, np.ones((samples.d, samples.n)), method)

    def resampled(self, rows: Array) -> Self:
        """The chances of being sound count as known."""
        return type(self)(self.samples.of_rows(rows[None]), self.sound[:, rows], self.method)

    def weights(self, columns: frozenset[int]) -> Array:
        """(n,), for an edge that involves these columns. A bad cell elsewhere costs nothing."""
        chances = np.maximum(self.sound[list(columns)].min(axis=0), _LEAST_WEIGHT)
        return np.asarray(chances * self.samples.shares[0] * self.samples.n)

    def pair(self, edge: Edge, u: Array, v: Array) -> Samples:
        """What the edge is fitted to, given its inputs. No outliers are sought in it again."""
        samples, columns = self.samples, [edge.first, edge.second]
        sound = self.sound[columns]
        if edge.given:
            # They are not ranked again, which would hide how far into a tail each row lies.
            points = np.clip(np.array([u, v])[:, None], _EDGE, 1 - _EDGE)
            pair = Samples(doubled_ranks(points), points, samples.weights, np.zeros((2, 1), bool))
            sound = np.minimum(sound, self.sound[list(edge.given)].min(axis=0))
        else:
            given = None if samples.is_ranked else samples.points[columns]
            pair = Samples(samples.ranks[columns], given, samples.weights, samples.coarse[columns])
        return with_verdict(pair, sound)

    @cached_property
    def ends(self) -> Array:
        """(d, 2, n): the interval that each cell fills among the sound cells of its column."""
        shares = (self.weights(frozenset([j])) for j in range(self.samples.d))
        each = zip(self.samples.ranks[:, 0], shares, strict=True)
        return np.array([intervals(ranks, share / share.sum()) for ranks, share in each])

    @cached_property
    def uniforms(self) -> Array:
        """(d, n): each column ranked among its sound cells, with coarse ties drawn apart."""
        samples = self.samples
        if not samples.is_ranked:
            return np.asarray(samples.points[:, 0])
        weights = (self.weights(frozenset([j]))[None] for j in range(samples.d))
        each = zip(samples.ranks, weights, strict=True)
        u = np.array([weighted_ranks(ranks[None], weight)[0, 0] for ranks, weight in each])
        return self._untied(u) if has_sound_ties(samples, self.sound) else u

    def _untied(self, u: Array) -> Array:
        """Draw each tied value inside its interval, given its row, by Gibbs sampling.

        The law is the Gaussian copula that fits the intervals. Draws that ignored the rest of the
        row would weaken every dependence, and later trees would make up for that.
        """
        samples, rng = self.samples, np.random.default_rng(0)
        whole = Samples(samples.ranks, None, samples.weights, samples.coarse)
        estimator = Estimator.resolve("gaussian", method=self.method, d=samples.d)
        theta = estimator.fit(with_verdict(whole, self.sound)).copula().theta
        correlation = np.where(np.eye(samples.d), 1.0, theta)  # For two columns θ is a number.
        precision = np.linalg.inv(correlation + _RIDGE * np.eye(samples.d))
        # Rows draw in sorted order, so that the fit ignores the order of the data.
        turn = np.lexsort(samples.ranks[:, 0]).argsort()
        z, ends = ndtri(u), ndtri(self.ends)
        for _ in range(_SWEEPS):
            for j in np.flatnonzero(samples.coarse[:, 0]):
                spread = precision[j, j] ** -0.5
                mean = z[j] - precision[j] @ z / precision[j, j]
                low, high = (ends[j] - mean) / spread
                shares = rng.random(size=(samples.n,)).take(turn)
                z[j] = mean + spread * within(low, high, shares)
        return inside(ndtr(z))
