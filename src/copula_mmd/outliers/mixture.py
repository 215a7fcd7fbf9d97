"""The law of the ranks of inliers and one group. A group adds rows, and pushes other ranks aside.

The group holds a share ε of the rows. In each column it is normal in the inliers' normal scores,
which gives it a margin Gⱼ in the ranks. The inliers have a reference copula c and the margins
Fⱼ(t) = (t - ε Gⱼ(t))/(1 - ε), so the ranks have the density

    h(u) = (1 - ε) c(F₁(u₁), F₂(u₂)) f₁(u₁) f₂(u₂) + ε g₁(u₁) g₂(u₂).

A narrow group is a solid block of ranks, and one that is narrow in one column only is a strip.
All of it is worked out on a table of bins (a, b), which allows for ties, and for any n.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri, xlogy

from copula_mmd.data.contingency import Bins, Contingency
from copula_mmd.numerics import TINY, Array, inside
from copula_mmd.outliers import constants as K
from copula_mmd.outliers import reference

_SCORES = np.linspace(-4, 4, 33)
"""The nodes of a normal law's cdf, in standard deviations."""


@dataclass(frozen=True)
class Mixture:
    table: Contingency
    rows: float
    x: Array
    y: Array
    """The group's share of all rows in each bin of the two columns. Either sums to ε."""
    shape: int
    strength: int
    """The reference copula: see `reference.masses`."""

    @classmethod
    def without_group(cls, ranks: Array, weights: Array) -> Self:
        """Return the best reference for rows with these doubled ranks (2, m) and weights (m,)."""
        shares = weights / weights.sum()
        table = Contingency.of_bins(_bins(ranks[0], shares), _bins(ranks[1], shares), shares)
        x, y = ndtri(inside(table.x.centres)), ndtri(inside(table.y.centres))
        strength = reference.strength_of(correlation=x @ table.shares @ y)
        return cls(table, weights.sum(), 0 * x, 0 * y, 0, strength).with_best_reference()

    @property
    def share(self) -> float:
        """ε."""
        return float(self.x.sum())

    @cached_property
    def _overlaps(self) -> tuple[Array, Array]:
        x, y = self.table.x.widths - self.x, self.table.y.widths - self.y
        return (1 - self.share) * reference.overlaps(x), reference.overlaps(y).T

    @cached_property
    def _beside_inliers(self) -> Array:
        return np.asarray(self._group + K.FLOOR * self.table.areas)

    @cached_property
    def _group(self) -> Array:
        return np.outer(self.x, self.y / (self.share + TINY))

    @cached_property
    def masses(self) -> Array:
        """The mass of h on each cell, (a, b)."""
        x, y = self._overlaps
        return np.asarray(
            x @ reference.masses(self.strength)[self.shape] @ y + self._beside_inliers
        )

    @property
    def membership(self) -> Array:
        """The chance that a row in each cell belongs to the group, (a, b)."""
        return np.asarray(self._group / self.masses)

    @cached_property
    def log_likelihood(self) -> float:
        return float(self.rows * np.vdot(self.table.shares, np.log(self.masses)))

    @property
    def centre(self) -> Array:
        """The group's mean rank in the two columns, from 0 to 1."""
        sums = self.x @ self.table.x.centres, self.y @ self.table.y.centres
        return np.asarray(np.divide(sums, self.share))

    @property
    def density(self) -> float:
        """The mean of the group's own density εg₁g₂ over its rows."""
        return float(np.vdot(self._group, self._group / self.table.areas) / self.share)

    @property
    def dispersion(self) -> float:
        """The deviance for each degree of freedom, on coarse blocks of the ranks, but at least 1.

        It is the factor by which panels, series, copied rows or a poor reference inflate a gain.
        """
        x, y = (_blocks(bins) for bins in (self.table.x, self.table.y))
        seen, expected = x @ self.table.shares @ y.T, x @ self.masses @ y.T / (1 + K.FLOOR)
        deviance = 2 * self.rows * np.sum(xlogy(seen, seen / expected) - seen + expected)
        return float(max(deviance / max((len(x) - 1) * (len(y) - 1), 1), 1))

    def with_best_reference(self) -> Self:
        """Return the mixture with the likeliest shape, at the nearest peak over the strengths."""
        x, y = (part.astype(np.float32) for part in self._overlaps)
        occupied = np.flatnonzero(self.table.shares)
        others, shares = self._beside_inliers.take(occupied), self.table.shares.take(occupied)

        def of_each_shape(strength: int) -> Array:
            inliers = x @ reference.masses(strength) @ y
            h = inliers.reshape(len(inliers), -1).take(occupied, axis=1) + others
            return np.asarray(np.log(h) @ shares)

        best, tried = self.strength, {self.strength: of_each_shape(self.strength)}
        for step in (1, -1):
            while abs(best + step) <= reference.STRONGEST and best + step not in tried:
                tried[best + step] = of_each_shape(best + step)
                if tried[best + step].max() > tried[best].max():
                    best += step
        return replace(self, shape=int(tried[best].argmax()), strength=best)

    def with_members(self, chances: Array) -> Self:
        """Return the mixture whose group has the moments of rows with these chances (a, b)."""
        members = chances * self.table.shares
        share = min(members.sum(), K.MOST_SHARE)
        x = _normal_margin(members.sum(axis=1), self.table.x.widths, share)
        y = _normal_margin(members.sum(axis=0), self.table.y.widths, share)
        return replace(self, x=x, y=y)

    def improved(self) -> Self:
        """Return the mixture after a round of EM steps, and a new choice of the reference."""
        mixture = self
        for _ in range(K.EM_STEPS):
            mixture = mixture.with_members(mixture.membership)
        return mixture.with_best_reference()

    def fitted(self) -> Self:
        """Return the mixture after as many rounds as gain."""
        best = self
        while (mixture := best.improved()).log_likelihood > best.log_likelihood + K.TOLERANCE:
            best = mixture
        return best


def _bins(ranks: Array, shares: Array) -> Bins:
    """Return the bins of the reference's grid. A tied value goes where its middle rank does."""
    widths = np.bincount(ranks, shares)
    return Bins.of_steps(reference.EDGES.searchsorted(widths.cumsum() - widths / 2)[ranks], shares)


def _blocks(bins: Bins) -> Array:
    """Return the matrix that sums bins into blocks of about equal width."""
    block_of_bin = np.floor(bins.centres * K.BLOCKS)
    return np.asarray(np.unique(block_of_bin)[:, None] == block_of_bin, dtype=float)


def _normal_margin(members: Array, widths: Array, share: float) -> Array:
    """Return what a normal group with the members' mean and spread takes of each bin's width.

    Below the inliers' normal score z lies the rank (1 - ε)Φ(z) + εΦ((z - mean)/spread).
    """
    inliers = np.maximum(widths - members, 0)
    z = ndtri(inside((inliers.cumsum() - inliers / 2) / inliers.sum())).clip(
        _SCORES[0], _SCORES[-1]
    )
    weights = members / (members.sum() + TINY)
    mean = z @ weights
    spread = max(np.sqrt((z - mean) ** 2 @ weights), K.LEAST_SPREAD)
    nodes = np.sort(np.concatenate([[-np.inf, np.inf], _SCORES, mean + spread * _SCORES]))
    own = share * ndtr((nodes - mean) / spread)
    below = np.interp(np.append(0, widths.cumsum()), (1 - share) * ndtr(nodes) + own, own)
    return np.asarray(np.clip(below[1:] - below[:-1], 0, widths))
