"""A patch of outliers, and what it takes of the ranks in either column.

A *group* is normal in the scores of the other rows, so a tight one fills its ranks, and a loose one
only thickens them. The other kinds are *blocks*, which hold all the rows in a range of ranks.
"""

from enum import Enum
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from copula_mmd.numerics import Array

WHOLE = (0.0, 1.0)
MEANS, SPREADS = [0, 2], [1, 3]
"""Where a group's means and standard deviations stand among its numbers."""

_SCORES = np.linspace(-4.4, 4.4, 45)
_DEVIATIONS = np.linspace(-3.3, 3.3, 19)


class Kind(Enum):
    VALUE = "one tied value, whatever the other column holds"
    STRIP = "every rank from an end of one column, whatever the other holds"
    CORNER = "every rank from a corner, in both columns"
    GROUP = "a cluster anywhere"


class Patch(NamedTuple):
    kind: Kind
    numbers: Array
    """A block's two ends in each column; or a group's mean and sd in each, and then its share."""
    inner: tuple[float, int] | None = None
    """The reference copula that a strip's rows keep, if they were only shifted or scaled."""

    @classmethod
    def block(cls, kind: Kind, x: tuple[float, float], y: tuple[float, float]) -> Self:
        return cls(kind, np.array([*x, *y], dtype=float))

    @property
    def axes(self) -> list[int]:
        """The columns in which a block has ends."""
        return [j for j in (0, 1) if tuple(self.numbers[2 * j : 2 * j + 2]) != WHOLE]


def span(depth: float, far: int) -> tuple[float, float]:
    """The ranks within a depth of the low end of a column or, if `far`, of the high one."""
    return (1 - depth, 1) if far else (0, depth)


def taken_by(
    kind: Kind, numbers: Array, edges: tuple[Array, Array], left: tuple[Array, Array]
) -> tuple[Array, Array]:
    """What patches (m, ·) would take (m, a) of the widths that are left in either column's bins."""
    if kind is Kind.GROUP:
        share = numbers[:, 4:]
        return _by_group(numbers[:, :2], share, left[0]), _by_group(numbers[:, 2:4], share, left[1])
    x = left[0] * _covered(numbers[:, :2], edges[0])
    y = left[1] * _covered(numbers[:, 2:], edges[1])
    x_total, y_total = (side.sum(axis=1, keepdims=True) + 1e-300 for side in (x, y))
    share = np.minimum(x_total, y_total)
    return x * (share / x_total), y * (share / y_total)


def _covered(ends: Array, edges: Array) -> Array:
    """The part of each bin that lies between the ends (m, 2)."""
    inside = np.minimum(np.maximum(edges, ends[:, :1]), ends[:, 1:])
    return np.asarray((inside[:, 1:] - inside[:, :-1]) / (edges[1:] - edges[:-1]))


def _by_group(law: Array, share: Array, left: Array) -> Array:
    """Below the score z lie (1 - ε)Φ(z) of the other rows, and εΦ((z - mean)/sd) of the group's."""
    mean, sd, total = law[:, :1], law[:, 1:], left.sum()
    z = np.sort(np.hstack([np.tile(_SCORES, (len(law), 1)), mean + sd * _DEVIATIONS]))
    own = share * ndtr((z - mean) / sd)
    own[:, 0], own[:, -1] = 0, share[:, 0]
    rank = (total - share) * ndtr(z) + own
    rank[:, 0], rank[:, -1] = 0, total
    apart = 2 * np.arange(len(law))[:, None]  # So that one call interpolates every patch.
    below = np.interp(np.append(0, left.cumsum()) + apart, (rank + apart).ravel(), own.ravel())
    return np.asarray(np.clip(below[:, 1:] - below[:, :-1], 0, left))
