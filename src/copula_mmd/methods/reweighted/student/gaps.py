"""An elliptical law of rows that lack some of their cells.

With P = R⁻¹ and m the gaps of a row, the gaps have the conditional mean -C (Px)ₘ, where C = Pₘₘ⁻¹
and x is 0 in the gaps. Filled with it, the row has the distance q = x'Px of its other cells, whose
own matrix has the determinant det R det Pₘₘ. Arrays are (n, d) here.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from copula_mmd.families.elliptical import EllipticalFamily
from copula_mmd.numerics import Array, blocks

_VALUES_AT_ONCE = 2**21


class Gapped:
    def __init__(self, x: Array, gaps: Array, correlation: Array) -> None:
        self.gaps, self.correlation = gaps, correlation
        self.precision = np.linalg.inv(correlation)
        self.sizes = len(correlation) - gaps.sum(axis=1)
        self.filled = np.where(gaps, 0, x)
        self._log_dets = np.full(len(x), np.linalg.slogdet(correlation)[1])
        for rows, columns, block in self._blocks():
            pulls = np.take_along_axis(self.filled[rows] @ self.precision, columns, axis=1)
            self.filled[rows[:, None], columns] = -np.linalg.solve(block, pulls[..., None])[..., 0]
            self._log_dets[rows] += np.linalg.slogdet(block)[1]
        self.y = self.filled @ self.precision
        self.q = np.maximum(np.vecdot(self.filled, self.y), 0)

    def _blocks(self) -> Iterator[tuple[Array, Array, Array]]:
        """Rows (r,) with the same number of gaps, their columns (r, m), and Pₘₘ (r, m, m)."""
        d = len(self.correlation)
        for size in np.unique(self.sizes[self.sizes < d]):
            alike = np.flatnonzero(self.sizes == size)
            for part in blocks(len(alike), _VALUES_AT_ONCE // (d * (d - size))):
                columns = self.gaps[alike[part]].nonzero()[1].reshape(-1, d - size)
                yield alike[part], columns, self.precision[columns[:, :, None], columns[:, None]]

    def losses(self, family: EllipticalFamily) -> Array:
        """-log of each row's joint density, (n,)."""
        return np.asarray(self._log_dets / 2 - family.log_generator(self.q, self.sizes))

    def weights(self, family: EllipticalFamily) -> Array:
        """The inverse (n,) of each row's own variance, as its distance shows it."""
        return np.broadcast_to(-2 * family.log_generator_slope(self.q, self.sizes), self.q.shape)

    def gradient(self, family: EllipticalFamily, shares: Array) -> Array:
        """That of the mean loss in R, which is the mean of the whole rows' given what is seen."""
        precision, unseen = self.precision, np.zeros(self.precision.shape)
        for rows, columns, block in self._blocks():
            covariances = shares[rows, None, None] * np.linalg.inv(block)
            np.add.at(unseen, (columns[:, :, None], columns[:, None]), covariances)
        seen = (self.y.T * (shares * self.weights(family))) @ self.y
        return np.asarray((precision - seen - precision @ unseen @ precision) / 2)

    @cached_property
    def squared_residuals(self) -> Array:
        """How much of q each cell adds to that of the row's other cells; 0 in a gap."""
        diagonals = np.tile(self.precision.diagonal(), (len(self.q), 1))
        for rows, columns, block in self._blocks():
            links = self.precision[columns]
            diagonals[rows] -= (links * np.linalg.solve(block, links)).sum(axis=1)
        return np.asarray(self.y**2 / np.where(self.gaps, np.inf, diagonals))
