"""The data as a vine's edges see them: uniforms without ties, and each cell's weight."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from copula_mmd.data.dataset import MIN_ROWS
from copula_mmd.data.gaps import with_gaps
from copula_mmd.data.ranks import doubled_ranks, intervals
from copula_mmd.data.samples import Samples
from copula_mmd.methods import Estimator
from copula_mmd.models.normal_scores import within
from copula_mmd.numerics import Array, inside
from copula_mmd.vine import Edge

_EDGE = 1e-10
_SWEEPS = 30
_RIDGE = 1e-3
_LEAST_WEIGHT = 1e-9


@dataclass(frozen=True)
class EdgeData:
    samples: Samples
    """A batch of one, which may have gaps."""
    method: str

    def weights(self, columns: frozenset[int]) -> Array:
        """Return the rows' weights (n,) for an edge of these columns. Other gaps cost nothing."""
        cells = np.maximum(self.samples.weights_in(*columns), _LEAST_WEIGHT)
        return np.asarray(cells * self.samples.shares[0] * self.samples.n)

    def pair(self, edge: Edge, u: Array, v: Array) -> Samples | None:
        """Return what an edge with inputs u and v is fitted to, or None if few rows are whole."""
        samples = self.samples
        if edge.given:
            # They are not ranked again, which would hide how far into a tail each row lies.
            points = np.clip(np.array([u, v])[:, None], _EDGE, 1 - _EDGE)
            both = Samples(doubled_ranks(points), points, samples.weights, np.zeros((2, 1), bool))
            both = with_gaps(both, np.tile(samples.weights_in(*edge.coordinates), (2, 1)))
        else:
            both = samples.columns([edge.first, edge.second])
        is_enough = len(both.rows_of(0, 1)) >= MIN_ROWS and both.varies[0]
        return both.for_fitting if is_enough else None

    @cached_property
    def ends(self) -> Array:
        """The interval of ranks (d, 2, n) that each cell fills in its column."""
        shares = (self.weights(frozenset([j])) for j in range(self.samples.d))
        each = zip(self.samples.ranks[:, 0], shares, strict=True)
        return np.array([intervals(ranks, share / share.sum()) for ranks, share in each])

    @cached_property
    def uniforms(self) -> Array:
        """Each column ranked among its own cells, (d, n), with coarse ties drawn apart."""
        u = self.samples.column_uniforms
        return self._untied(u) if self.samples.is_coarse else u

    def _untied(self, u: Array) -> Array:
        """Draw each tied value inside its interval, given its row, by Gibbs sampling.

        The law is the Gaussian copula that fits the intervals. Draws that ignored the rest of the
        row would weaken every dependence, and later trees would make up for that.
        """
        samples, rng = self.samples, np.random.default_rng(0)
        estimator = Estimator.resolve("gaussian", method=self.method, d=samples.d)
        theta = estimator.fit(samples.for_fitting).copula().theta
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
