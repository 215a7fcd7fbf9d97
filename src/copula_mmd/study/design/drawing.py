"""Draws one data set of a cell: clean rows, then outliers, then rounding, then margins."""

from pathlib import Path

import numpy as np
from cachetools import LRUCache, cached
from numpy.random import Generator

from copula_mmd.data.ranks import doubled_ranks
from copula_mmd.numerics import Array
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.margin_laws import Law, by_columns
from copula_mmd.study.design.sources import Generated

_SHARED_BYTES = 2**26
_FIRST_BLOCK = 64


def draw(cell: Cell, seed: int, replicate: int, root: Path) -> tuple[Array, Array]:
    """Return the (n, d) rows, and which of them hold an outlier."""
    x, count, rng = _before_outliers(cell, seed, replicate, root)
    margins, is_outlier = _own_margins(cell, x), np.zeros(cell.n, bool)
    if count:
        law, width = cell.contamination, cell.columns_at_risk
        to_cube = margins if law.takes_uniforms else None
        at_risk = (to_cube.u.copy() if to_cube else x)[:, :width]
        rows: Array | slice = slice(count)
        # A built-in law makes the same first outliers for every ε, so those can be cached.
        if cell.shared and not (law.function or law.is_cellwise):
            clean = at_risk[: _blocks(count)[-1].stop]
            at_risk[rows] = _shared_outliers(cell, seed, replicate, clean, root)[rows]
        else:
            rng = rng or cell.generator(seed, replicate, "outliers")
            rows = _contaminate(cell, at_risk, count, rng, root)
        if to_cube:
            x[rows, :width] = to_cube.quantiles(at_risk[rows])
        is_outlier[rows] = True
    return _finished(cell, x, margins), is_outlier


def clean_rows(cell: Cell, seed: int, replicate: int, root: Path) -> Array:
    """Return the rows of `draw` that were not replaced. Under `cells`, return all as they were."""
    x, count, _ = _before_outliers(cell, seed, replicate, root)
    rows = _finished(cell, x, _own_margins(cell, x))
    return rows if cell.contamination.is_cellwise else rows[count:]


def is_in_cube(x: Array) -> bool:
    return bool(x.min() >= 0 and x.max() <= 1)


class _EmpiricalMargins:
    """Carries rows to the unit cube, where outliers and levels are defined, and back.

    >>> margins = _EmpiricalMargins(np.array([[10.0], [20], [30]]))
    >>> margins.u.ravel().tolist(), margins.quantiles(np.array([[0.5], [1]])).ravel().tolist()
    ([0.25, 0.5, 0.75], [20.0, 40.0])
    """

    def __init__(self, x: Array) -> None:
        self._x, self.u = x.copy(), doubled_ranks(x.T).T / (2 * len(x) + 2)

    def quantiles(self, u: Array) -> Array:
        """Return the quantiles of the first columns, continued in straight lines."""
        return np.column_stack(list(map(_interpolated, u.T, self.u.T, self._x.T)))

    def uniforms(self, x: Array) -> Array:
        return np.column_stack(list(map(_interpolated, x.T, self._x.T, self.u.T)))


def _interpolated(values: Array, source: Array, target: Array) -> Array:
    knots, images = np.unique(source), np.unique(target)
    slope = np.ptp(images) / np.ptp(knots) if len(knots) > 1 else 1.0
    beyond = values - values.clip(knots[0], knots[-1])
    return np.asarray(np.interp(values, knots, images) + slope * beyond)


def _own_margins(cell: Cell, x: Array) -> _EmpiricalMargins | None:
    """Return the margins of a table's rows, or of a generator's that leave the unit cube."""
    if cell.family or (isinstance(cell.source, Generated) and is_in_cube(x)):
        return None
    if cell.margins:
        raise ValueError(f"`margins` need rows in the unit cube, which {cell.source} leaves")
    return _EmpiricalMargins(x)


def _before_outliers(
    cell: Cell, seed: int, replicate: int, root: Path
) -> tuple[Array, int, Generator | None]:
    """Return the clean rows, the number of outliers, and the generator for the outliers.

    Under `share_draws` that generator is None, since the outliers then have their own stream.
    """
    is_fixed = cell.outlier_count == "fixed"
    if not cell.shared:
        rng = cell.generator(seed, replicate, "data")
        x = cell.sample(cell.n, rng, root)
        return x, cell.fixed_count if is_fixed else rng.binomial(cell.units, cell.epsilon), rng
    x = _shared_rows(cell, seed, replicate, root).copy(order="K")
    if is_fixed:
        return x, cell.fixed_count, None
    chances = cell.generator(seed, replicate, "count").random(cell.units)  # So ε nests the counts.
    return x, int(np.count_nonzero(chances < cell.epsilon)), None


@cached(
    LRUCache(_SHARED_BYTES, getsizeof=lambda rows: rows.nbytes),
    key=lambda cell, seed, replicate, root: (cell.clean_identity, seed, replicate),
)
def _shared_rows(cell: Cell, seed: int, replicate: int, root: Path) -> Array:
    """Return a replicate's clean rows under `share_draws`. Cells with the same rows draw once."""
    rng = cell.generator(seed, replicate, "data")
    if "n" not in cell.shared:
        return cell.sample(cell.n, rng, root)
    return np.concatenate([cell.sample(len(x), rng, root) for x in _blocks(cell.n)])[: cell.n]


def _blocks(count: int) -> list[range]:
    """Return blocks that cover `count` rows, so that a short draw is the start of a longer one.

    A sampler's values depend on how many it is asked for, so the blocks are always the same.

    >>> _blocks(130)
    [range(0, 64), range(64, 128), range(128, 256)]
    """
    blocks = [range(_FIRST_BLOCK)]
    while (end := blocks[-1].stop) < count:
        blocks.append(range(end, 2 * end))
    return blocks


@cached(
    LRUCache(_SHARED_BYTES, getsizeof=lambda rows: rows.nbytes),
    key=lambda cell, seed, replicate, clean, root: (
        (cell.clean_identity, cell.contamination, seed, replicate, clean.shape)
    ),
)
def _shared_outliers(cell: Cell, seed: int, replicate: int, clean: Array, root: Path) -> Array:
    """Return the outliers that would replace all these rows. A cell takes the first few.

    They are cached, so that cells which differ only in ε draw them once.
    """
    return _outliers(cell, clean, cell.generator(seed, replicate, "outliers"), root)


def _contaminate(cell: Cell, x: Array, count: int, rng: Generator, root: Path) -> Array | slice:
    """Put outliers in the first rows of x, or in single values. Return the rows that have them."""
    if not cell.contamination.is_cellwise:
        x[:count] = _outliers(cell, x[:count], rng, root)
        return slice(count)
    if cell.shared:
        places = rng.permutation(cell.units)[:count]
    else:
        places = rng.choice(cell.units, count, replace=False)
    rows, columns = np.unravel_index(places, x.shape)
    x[rows, columns] = _outliers(cell, x[rows, columns, None], rng, root)[:, 0]
    return rows


def _outliers(cell: Cell, clean: Array, rng: Generator, root: Path) -> Array:
    """Return the outliers for these rows. With shared draws, those of a larger ε extend them."""
    law = cell.contamination
    if not cell.shared or law.function:  # A user's function may rely on its count.
        return law.spoil(clean, rng, root)
    outliers = np.empty((_blocks(len(clean))[-1].stop, clean.shape[1]))
    for block in _blocks(len(clean)):
        # The even rows come first, so that a law with two halves alternates.
        order = np.arange(block.start, block.stop).reshape(-1, 2).T.ravel()
        outliers[order] = law.spoil(clean.take(order, axis=0, mode="wrap"), rng, root)
    return outliers[: len(clean)]


def _finished(cell: Cell, x: Array, margins: _EmpiricalMargins | None) -> Array:
    """Return the rows rounded to the cell's levels, and with the cell's margins."""
    if cell.levels:
        u = margins.uniforms(x) if margins else x
        level = np.minimum(np.floor(u * cell.levels), cell.levels - 1)
        # A gross error stays as it is, beyond every level.
        x = np.where((u >= 0) & (u <= 1), (level + 0.5) / cell.levels, u)
    return by_columns(Law.quantiles, cell.margins, x) if cell.margins else x
