"""Carries rows that have margins of their own to the unit cube and back."""

from functools import partial
from pathlib import Path

import numpy as np
from cachetools import LRUCache, cached
from numpy.random import Generator

from copula_mmd.data.ranks import doubled_ranks
from copula_mmd.numerics import Array
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.margin_laws import Law, by_columns
from copula_mmd.study.design.outlier_laws import nested_rows
from copula_mmd.study.design.sources import Generated


def is_in_cube(x: Array) -> bool:
    return bool(x.min() >= 0 and x.max() <= 1)


class Margins:
    """Outliers and levels are defined on the unit cube. Uniforms are left as they are.

    >>> margins = Margins(np.array([[10.0], [20], [30]]), are_uniforms=False)
    >>> margins.uniform.ravel().tolist(), margins.back(np.array([[0.5], [1]])).ravel().tolist()
    ([0.25, 0.5, 0.75], [20.0, 40.0])
    """

    def __init__(self, x: Array, are_uniforms: bool) -> None:
        self._x = x.copy()
        self._are_uniforms = are_uniforms
        self.uniform = self._x if self._are_uniforms else doubled_ranks(x.T).T / (2 * len(x) + 2)

    def back(self, u: Array) -> Array:
        """The empirical quantiles of the first columns, continued in straight lines."""
        if self._are_uniforms:
            return u
        columns = zip(u.T, self.uniform.T, self._x.T, strict=False)
        return np.column_stack([_carried(*column) for column in columns])

    def forth(self, x: Array) -> Array:
        """The inverse of `back`."""
        if self._are_uniforms:
            return x
        columns = zip(x.T, self._x.T, self.uniform.T, strict=True)
        return np.column_stack([_carried(*column) for column in columns])


def _carried(values: Array, source: Array, target: Array) -> Array:
    knots, images = np.unique(source), np.unique(target)
    slope = np.ptp(images) / np.ptp(knots) if len(knots) > 1 else 1.0
    beyond = values - values.clip(knots[0], knots[-1])
    return np.asarray(np.interp(values, knots, images) + slope * beyond)


_SHARED_BYTES = 2**26


def draw(cell: Cell, seed: int, replicate: int, root: Path) -> tuple[Array, Array]:
    """The (n, d) rows, and which of them are outliers or have a spoilt cell."""
    x, places, rng = _unspoilt(cell, seed, replicate, root)
    margins, is_outlier = _margins(cell, x), np.zeros(cell.n, bool)
    if len(places):
        is_outlier[_spoil(cell, x, places, margins, rng, root)] = True
    return _with_laws(cell, _rounded(cell, x, margins)), is_outlier


def clean_rows(cell: Cell, seed: int, replicate: int, root: Path) -> Array:
    """The rows of `draw` that were not replaced, or all rows before cells were spoilt."""
    x, places, _ = _unspoilt(cell, seed, replicate, root)
    rows = _with_laws(cell, _rounded(cell, x, _margins(cell, x)))
    return rows if cell.contamination.is_cellwise else rows[len(places) :]


def _unspoilt(cell: Cell, seed: int, replicate: int, root: Path) -> tuple[Array, Array, Generator]:
    """The rows, the places that are to get outliers, and the generator that draws those."""
    if cell.shared:
        x = _shared_rows(cell, seed, replicate, root).copy()
        return x, *_nested_places(cell, seed, replicate)
    rng = cell.generator(seed, replicate, "data")
    x = cell.sample(cell.n, rng, root)
    is_fixed = cell.outlier_count == "fixed"
    count = cell.fixed_count if is_fixed else rng.binomial(cell.units, cell.epsilon)
    if cell.contamination.is_cellwise:
        return x, rng.choice(cell.units, count, replace=False), rng
    return x, np.arange(count), rng


@cached(
    LRUCache(_SHARED_BYTES, getsizeof=lambda rows: rows.nbytes),
    key=lambda cell, seed, replicate, root: (cell.clean_identity, seed, replicate),
)
def _shared_rows(cell: Cell, seed: int, replicate: int, root: Path) -> Array:
    sample = partial(cell.sample, rng=cell.generator(seed, replicate, "data"), root=root)
    return nested_rows(sample, cell.n) if "n" in cell.shared else sample(cell.n)


def _nested_places(cell: Cell, seed: int, replicate: int) -> tuple[Array, Generator]:
    """A larger ε keeps the outliers of a smaller one, and adds to them."""
    count, rng = cell.fixed_count, cell.generator(seed, replicate, "outliers")
    if cell.outlier_count == "binomial":
        chances = cell.generator(seed, replicate, "count").random(cell.units)
        count = int(np.count_nonzero(chances < cell.epsilon))
    if cell.contamination.is_cellwise:
        return rng.permutation(cell.units)[:count], rng
    return np.arange(count), rng


def _margins(cell: Cell, x: Array) -> Margins | None:
    """A table's rows have margins of their own, as have a generator's that leave the unit cube."""
    if cell.family:
        return None
    are_uniforms = isinstance(cell.source, Generated) and is_in_cube(x)
    if cell.margins and not are_uniforms:
        raise ValueError(f"`margins` need rows in the unit cube, which {cell.source} leaves")
    return Margins(x, are_uniforms)


def _with_laws(cell: Cell, u: Array) -> Array:
    return by_columns(Law.quantiles, cell.margins, u) if cell.margins else u


def _spoil(
    cell: Cell, x: Array, places: Array, margins: Margins | None, rng: Generator, root: Path
) -> Array:
    """Replace the rows, or the cells, at these places of x. Returns their rows."""
    law, width = cell.contamination, cell.columns_at_risk
    margins = margins if law.is_on_the_cube else None
    at_risk = (margins.uniform.copy() if margins else x)[:, :width]
    spoil = law.nested if cell.shared else law.spoil
    if law.is_cellwise:
        rows, columns = np.unravel_index(places, at_risk.shape)
        at_risk[rows, columns] = spoil(at_risk[rows, columns, None], rng, root)[:, 0]
    else:
        rows = places
        at_risk[rows] = spoil(at_risk[rows], rng, root)
    if margins:
        x[rows, :width] = margins.back(at_risk[rows])
    return rows


def _rounded(cell: Cell, x: Array, margins: Margins | None) -> Array:
    """A gross error stays as it is, beyond every level."""
    if not cell.levels:
        return x
    u = margins.forth(x) if margins else x
    level = np.minimum(np.floor(u * cell.levels), cell.levels - 1)
    return np.where((u >= 0) & (u <= 1), (level + 0.5) / cell.levels, u)
