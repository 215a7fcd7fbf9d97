"""A pair of columns as a table of bins, on which a copula can be rounded just as the data are.

A long run of ties is a bin by itself, and other values are gathered into narrow bins. The model's
mass is gathered on the same bins, so the binning adds no bias.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtri

from copula_mmd.numerics import Array

BIN_WIDTH = 0.125
"""In normal scores: some 45 bins for 1,000 untied rows."""

_LEAST_WIDTH = 1e-10


@dataclass(frozen=True)
class Bins:
    """The bins of one column, in increasing order."""

    of_row: Array
    edges: Array
    """From 0 to 1."""

    @classmethod
    def of_steps(cls, steps: Array, shares: Array) -> Self:
        """Return a bin for each distinct one of the rows' whole numbers (n,)."""
        steps = steps - steps.min()
        of_row = ((np.bincount(steps) > 0).cumsum() - 1).take(steps)
        widths = np.maximum(np.bincount(of_row, shares), _LEAST_WIDTH)
        below = np.concatenate([[0], widths.cumsum()])
        return cls(of_row, below / below[-1])

    @property
    def cuts(self) -> Array:
        """The edges between bins."""
        return self.edges[1:-1]

    @cached_property
    def widths(self) -> Array:
        return np.asarray(self.edges[1:] - self.edges[:-1])

    @cached_property
    def centres(self) -> Array:
        return np.asarray((self.edges[:-1] + self.edges[1:]) / 2)


@dataclass(frozen=True)
class Contingency:
    """The data's shares P (a, b) in the bins of two columns."""

    x: Bins
    y: Bins
    shares: Array

    @classmethod
    def of(cls, points: Array, shares: Array) -> Self:
        """Return the table of a pair's uniforms (2, n), given the rows' shares (n,)."""
        x, y = np.rint(ndtri(points) / BIN_WIDTH).astype(np.intp)
        return cls.of_bins(Bins.of_steps(x, shares), Bins.of_steps(y, shares), shares)

    @classmethod
    def of_bins(cls, x: Bins, y: Bins, shares: Array) -> Self:
        shape = len(x.widths), len(y.widths)
        bins = x.of_row * shape[1] + y.of_row
        return cls(x, y, np.bincount(bins, shares, shape[0] * shape[1]).reshape(shape))

    @cached_property
    def areas(self) -> Array:
        return np.outer(self.x.widths, self.y.widths)

    @cached_property
    def cuts(self) -> tuple[tuple[float, ...], ...]:
        """Both columns' cuts as a key. They decide a model's masses, and resamples share them."""
        return tuple(self.x.cuts.tolist()), tuple(self.y.cuts.tolist())

    def masses(self, cdf: Array) -> Array:
        """Return a copula's masses M (..., a, b), from its cdf at the cuts (..., a - 1, b - 1)."""
        whole = np.zeros((*cdf.shape[:-2], len(self.x.edges), len(self.y.edges)))
        whole[..., 1:-1, 1:-1] = cdf
        whole[..., :, -1], whole[..., -1, :] = self.x.edges, self.y.edges
        return np.diff(np.diff(whole, axis=-1), axis=-2)

    def extreme_shares(self, sign: int) -> Array:
        """Return the table of perfect dependence, positive or negative, with these margins."""
        u, v = self.x.cuts[:, None], self.y.cuts
        return self.masses(np.minimum(u, v) if sign > 0 else np.maximum(u + v - 1, 0))

    def rounded(self, u: Array) -> Array:
        """Return other points (2, m), each at the centre of its bin."""
        axes = zip((self.x, self.y), u, strict=True)
        return np.array([bins.centres[bins.cuts.searchsorted(x)] for bins, x in axes])

    def by_row(self, values: Array) -> Array:
        """Return the value of each row's bin, from those (a, b) of all the bins."""
        return np.asarray(values[self.x.of_row, self.y.of_row])

    def influence(self, in_shares: Array, in_masses: Array, h1: Array, h2: Array) -> Array:
        """Return each row's influence on a function of P and M, from its gradients in the two.

        A row adds to its own bin, and pushes up every cut above it, which moves the model's mass.
        `h1` and `h2` are the copula's ∂C/∂u and ∂C/∂v at the cuts.
        """
        by_x = _through_cuts(in_masses, h1)
        by_y = _through_cuts(in_masses.T, h2.T)
        return self.by_row(in_shares + by_x[:, None] + by_y)


def _through_cuts(in_masses: Array, h: Array) -> Array:
    """Return the influence of a row in each bin, through the cuts above the bin.

    A rising cut passes mass down to the bin below, spread by the law of V given U at the cut.
    """
    conditional = np.diff(h, axis=1, prepend=0, append=1)
    in_cuts = (conditional * (in_masses[:-1] - in_masses[1:])).sum(axis=1)
    return np.append(in_cuts[::-1].cumsum()[::-1], 0)
