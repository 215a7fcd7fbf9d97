"""Quick guesses at where another patch may lie, from the mixture as it stands."""

from functools import cache

import numpy as np
from scipy.special import ndtri, xlogy

from copula_mmd.numerics import Array
from copula_mmd.outliers.mixture import FLOOR, Mixture
from copula_mmd.outliers.patch import WHOLE, Kind, Patch, span

_SPANS = (1, 2, 3, 5, 8, 12)
"""Of the boxes that are scanned, in bins."""
AROUND = np.array(
    [
        [x, 0.5, y, 0.5, 0.07]
        for far, along in [(3, 0), (2.8, 1), (2.8, -1), (2, 2)]
        for x, y in [(far, along), (-along, far), (-far, -along), (along, -far)]
    ]
)
"""Groups in a ring round the data. One there may show most in the rows that it has pushed aside."""
_RIDGE = np.linspace(-1.5, 1.5, 11)
"""The normal scores at which a tight group is tried on the ridge."""
_MOST_VALUES = 2
"""Tied values that are proposed in one column."""
_MOST_LEVELS = 4096
_LEAST_GAIN = 1.0
_LEAST_EXCESS = 1.15
"""Of a box's root count over the root of the count expected: about 2.3 standard errors."""
_FRINGE = 1.1
"""A box cuts off a group's fringe, so the spread that it shows is widened by this."""
_BESIDE = 1.5
"""What a row costs a corner by lying in its ranks in only one column."""


def proposals(mixture: Mixture) -> list[list[Patch]]:
    """In sets of one kind, from each of which only the best is worth refining."""
    cells, table = mixture.cells, mixture.cells.table
    h = mixture.sound + mixture.outlying.sum(axis=0) + FLOOR * table.areas
    # What each row would gain if a density of 1 explained it.
    surprise = -cells.rows * cells.shares * table.by_row(np.log(h / table.areas))
    ends = _Ends(mixture, surprise)
    strips = [ends.strip(axis, far) for axis in (0, 1) for far in (0, 1)]
    corners = [ends.corner(across, up) for across in (0, 1) for up in (0, 1)]
    values = [patch for axis in (0, 1) for patch in _values(mixture, surprise, axis)]
    groups = [_group(mixture, h)]
    if not mixture.patches:
        groups += _unseen_groups(mixture)
    sets = ([patch for patch in own if patch] for own in (values, strips, corners, groups))
    return [own for own in sets if own]


class _Ends:
    """Sums over the rows within each depth of an end of a column, or of a corner."""

    def __init__(self, mixture: Mixture, surprise: Array) -> None:
        self._mixture, self._surprise = mixture, surprise
        self._counts = mixture.cells.rows * mixture.cells.shares
        self._levels = min(len(surprise), _MOST_LEVELS)
        self._depths = np.ceil(mixture.cells.depths * self._levels - 1e-6).astype(np.intp)
        self._room = mixture.room

    def _within(self, depths: Array, values: Array) -> Array:
        deepest = int(self._room * self._levels)
        return np.bincount(depths, values, self._levels + 1)[: deepest + 1].cumsum()

    def _is_free(self, axis: int, far: int) -> bool:
        """Whether most of the outermost bin at this end belongs to no patch yet."""
        end = -1 if far else 0
        return bool(self._mixture.left[axis][end] > 0.5 * self._mixture.cells.widths[axis][end])

    def strip(self, axis: int, far: int) -> Patch | None:
        gains = self._within(self._depths[axis, far], self._surprise)
        if gains.max() < _LEAST_GAIN or not self._is_free(axis, far):
            return None
        return _across(Kind.STRIP, axis, span(gains.argmax() / self._levels, far))

    def corner(self, across: int, up: int) -> Patch | None:
        """The one that would gain most by being flat, and holding all the rows of its ranks."""
        x, y = self._depths[0, across], self._depths[1, up]
        depths = np.maximum(x, y)
        inside, gained = self._within(depths, self._counts), self._within(depths, self._surprise)
        levels = np.ones((2, self._levels + 1), np.intp)
        for reach, own in zip(levels, (x, y), strict=True):
            np.maximum.at(reach, depths, own)
        sides = np.maximum.accumulate(levels[:, : len(inside)], axis=1) / self._levels
        beside = self._mixture.cells.rows * sides.sum(axis=0) - 2 * inside
        gains = (
            gained
            + xlogy(inside, inside / self._mixture.cells.rows / sides.prod(axis=0))
            - _BESIDE * beside
        )
        if gains.max() < _LEAST_GAIN or not (self._is_free(0, across) and self._is_free(1, up)):
            return None
        width, height = sides[:, gains.argmax()]
        return Patch.block(Kind.CORNER, span(width, across), span(height, up))


def _across(kind: Kind, axis: int, span: tuple[float, float]) -> Patch:
    return Patch.block(kind, WHOLE, span) if axis else Patch.block(kind, span, WHOLE)


def _values(mixture: Mixture, surprise: Array, axis: int) -> list[Patch]:
    cells = mixture.cells
    bins = (cells.table.x, cells.table.y)[axis]
    is_free = mixture.left[axis] > 0.5 * bins.widths
    values = np.flatnonzero(cells.is_one_value[axis] & is_free & (bins.widths < mixture.room))
    by_row = np.bincount(bins.of_row, surprise)[values] / bins.widths[values]
    chosen = values[np.argsort(-by_row, kind="stable")[:_MOST_VALUES]]
    return [_across(Kind.VALUE, axis, (bins.edges[a], bins.edges[a + 1])) for a in chosen]


@cache
def _windows(count: int) -> Array:
    """The matrix that sums runs of bins of several lengths."""
    runs = {
        (max(start, 0), min(start + span, count))
        for span in _SPANS
        for start in range(-(span // 2), count - span // 2, (span + 2) // 3)
    }
    ends, bins = np.array(sorted(runs)), np.arange(count)
    return np.asarray((ends[:, :1] <= bins) & (bins < ends[:, 1:]), dtype=float)


def _group(mixture: Mixture, h: Array) -> Patch | None:
    """The box with the most rows beyond the mixture's, by a Poisson scan."""
    table, rows = mixture.cells.table, mixture.cells.rows
    x, y = map(_windows, h.shape)
    seen, expected = x @ (rows * table.shares) @ y.T, x @ (rows * h) @ y.T
    # About half the signed root of the deviance, against a model that may be a quarter too low.
    excess = np.sqrt(seen) - np.sqrt(1.25 * expected + 0.1)
    a, b = np.unravel_index(excess.argmax(), excess.shape)
    room = mixture.room
    if excess[a, b] < _LEAST_EXCESS or room < 0.01:
        return None
    box = np.outer(x[a], y[b]) * table.shares * (1 - expected[a, b] / seen[a, b])
    across, up = map(_law, (box.sum(axis=1), box.sum(axis=0)), mixture.left)
    return Patch(Kind.GROUP, np.array([*across, *up, min(1.25 * box.sum(), room)]))


def _unseen_groups(mixture: Mixture) -> list[Patch]:
    """Those that no box shows: one far wider than the data, and tight ones on their ridge."""
    side = 1 if mixture.strength > 0 else -1
    on_ridge = [[z, 0.12, side * z, 0.12, 0.06] for z in _RIDGE]
    return [Patch(Kind.GROUP, np.array(x)) for x in ([0, 3.5, 0, 3.5, 0.04], *on_ridge)]


def _law(taken: Array, left: Array) -> tuple[float, float]:
    """The mean and sd, in the scores of the other rows, of a group that takes this of the bins."""
    others = np.maximum(left - taken, 1e-3 * left + 1e-9)
    z = ndtri((others.cumsum() - others / 2) / others.sum())
    mean = np.average(z, weights=taken)
    sd = np.sqrt(np.average((z - mean) ** 2, weights=taken))
    return float(mean), float(np.hypot(_FRINGE * sd, 0.05))


def as_group(mixture: Mixture) -> Patch | None:
    """A group for the last patch, a strip, if its rows are not spread evenly along it."""
    (axis,) = mixture.patches[-1].axes
    table = mixture.cells.table
    taken = mixture.taken[-1]
    is_inside = taken[axis] > 0.5 * mixture.cells.widths[axis]
    along = table.shares.compress(is_inside, axis).sum(axis=axis)
    rows = along.sum() * mixture.cells.rows
    if rows < 10:
        return None
    mean, sd = _law(along, mixture.left[1 - axis] + taken[1 - axis])
    sd /= _FRINGE  # A strip has no ends along it, and so cuts nothing off.
    gain_over_even = rows * (mean**2 + sd**2 - 1 - 2 * np.log(sd)) / 2  # Of N(mean, sd) on N(0, 1).
    if gain_over_even < 4:
        return None
    laws = [(-3.2 if is_inside[0] else 3.2, 0.5), (mean, sd)]
    return Patch(Kind.GROUP, np.array([*laws[axis], *laws[1 - axis], along.sum()]))
