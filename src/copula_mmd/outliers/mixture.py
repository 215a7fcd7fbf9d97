"""The law of contaminated ranks. Outliers add rows, and they push every other rank aside.

A *patch* b holds a share εᵦ of the rows, with the density gᵦ and the margins Gᵦⱼ. With
ε = Σ εᵦ, the sound rows have margins Fⱼ(t) = (t - Σ εᵦ Gᵦⱼ(t))/(1 - ε), and the ranks the density

    h(u) = (1 - ε) c(F₁(u₁), F₂(u₂)) f₁(u₁) f₂(u₂) + Σ εᵦ gᵦ(u).

All of it is worked out on a table of bins, which allows for ties and weights, and for any n.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from copula_mmd.numerics import Array, blocks
from copula_mmd.outliers import reference
from copula_mmd.outliers.cells import Cells
from copula_mmd.outliers.patch import Patch, taken_by

MOST_OUTLIERS = 0.45
FLOOR = 0.01
"""Added to h, so that no single row can cost much."""

_IN_CACHE = 5
"""Patches that are tried at once, so that their tables stay in the processor's cache."""


@dataclass(frozen=True)
class Mixture:
    cells: Cells
    shape: int
    strength: float
    """The reference copula, as `reference.masses` takes it."""
    patches: tuple[Patch, ...] = ()
    searches: int = 1
    """How many pairs of columns are searched, each of which may raise a false alarm."""
    is_thorough: bool = False
    """Whether the reference may take any shape, and not only a usual one."""

    def plus(self, patch: Patch) -> Self:
        return replace(self, patches=(*self.patches, patch))

    def with_reference(self, shape: int, strength: float) -> Self:
        """The same patches beside another copula. What follows from them alone is kept."""
        other = replace(self, shape=shape, strength=strength)
        vars(other).update(taken=self.taken, _overlaps=self._overlaps, _fixed=self._fixed)
        return other

    @cached_property
    def taken(self) -> list[tuple[Array, Array]]:
        """What each patch takes of the bins' widths, along either axis."""
        taken: list[tuple[Array, Array]] = []
        for patch in self.patches:
            (x,), (y,) = taken_by(
                patch.kind, patch.numbers[None], self.cells.edges, self._left_by(taken)
            )
            taken.append((x, y))
        return taken

    @property
    def shares(self) -> list[float]:
        return [float(x.sum()) for x, _ in self.taken]

    @property
    def room(self) -> float:
        """The share of the rows that further patches may take."""
        return MOST_OUTLIERS - sum(self.shares)

    def _left_by(self, taken: list[tuple[Array, Array]]) -> tuple[Array, Array]:
        x, y = self.cells.widths
        for of_x, of_y in taken:
            x, y = np.maximum(x - of_x, 0), np.maximum(y - of_y, 0)
        return x, y

    @cached_property
    def left(self) -> tuple[Array, Array]:
        """The sound rows' part of the bins' widths."""
        return self._left_by(self.taken)

    @cached_property
    def _overlaps(self) -> tuple[Array, Array]:
        x, y = self.left
        return x.sum() * reference.overlaps(x), reference.overlaps(y).T

    @cached_property
    def _reference(self) -> Array:
        return reference.masses(self.strength, self.shape)

    @cached_property
    def sound(self) -> Array:
        """The masses (a, b) of the rows that are no outliers."""
        x, y = self._overlaps
        return np.asarray(x @ self._reference @ y)

    @property
    def outlying(self) -> Array:
        """Each patch's masses, (patches, a, b)."""
        each = zip(self.patches, self.taken, strict=True)
        masses = [_spread(x[None], y[None], patch.inner) for patch, (x, y) in each]
        return np.reshape(masses, (-1, *self.cells.table.shares.shape))

    @cached_property
    def _fixed(self) -> Array:
        """At the occupied cells, the part of h that no copula changes."""
        fixed = self.outlying.sum(axis=0) + FLOOR * self.cells.table.areas
        return np.asarray(fixed.take(self.cells.occupied))

    @cached_property
    def log_likelihood(self) -> float:
        return float(np.log(self.sound.take(self.cells.occupied) + self._fixed) @ self.cells.counts)

    def with_copulas(self, masses: Array) -> Array:
        """log h (m, occupied) with each of these references (m, cells, cells) for its own."""
        x, y = self._overlaps
        sound = (x @ masses @ y).reshape(len(masses), -1).take(self.cells.occupied, axis=1)
        return np.asarray(np.log(sound + self._fixed))

    def with_patches(self, like: Patch, numbers: Array) -> Array:
        """log h (m, occupied) with a patch added that is like this, but for its numbers (m, ·)."""
        x, y = taken_by(like.kind, numbers, self.cells.edges, self.left)
        own = _spread(x, y, like.inner).reshape(len(x), -1)
        h = own.take(self.cells.occupied, axis=1) + self._fixed
        x, y = np.maximum(self.left[0] - x, 0), np.maximum(self.left[1] - y, 0)
        for part in blocks(len(h), _IN_CACHE):
            first, second = reference.overlaps(x[part]), reference.overlaps(y[part])
            sound = (first @ self._reference @ second.swapaxes(1, 2)).reshape(len(first), -1)
            h[part] += x[part].sum(axis=1, keepdims=True) * sound.take(self.cells.occupied, axis=1)
        return np.asarray(np.log(h))


def _spread(x: Array, y: Array, inner: tuple[float, int] | None) -> Array:
    """The masses (m, a, b) of patches with these margins, (m, a) and (m, b)."""
    share = np.maximum(x.sum(axis=1), 1e-300)[:, None, None]
    if inner is None:
        return np.asarray(x[:, :, None] * (y[:, None] / share))
    first, second = reference.overlaps(x + 1e-300), reference.overlaps(y + 1e-300)
    return np.asarray(share * (first @ reference.masses(*inner) @ second.swapaxes(1, 2)))
