"""Outliers as real tables have them: gross errors, codes, filled values and second groups.

Each law takes clean rows (count, d) and returns them spoilt. Its parameters are normal scores.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

from copula_mmd.numerics import Array

_LARGEST_IN_CUBE = 7
_FAR = 10


def on_data_scale(z: Array | float) -> Array:
    """Φ(z), but z itself where Φ would soon round to 1. So order is kept, and no ties are made.

    >>> on_data_scale(np.array([-999, 0, 10.5])).tolist()
    [-999.0, 0.5, 10.5]
    """
    return np.where(np.abs(z) <= _LARGEST_IN_CUBE, ndtr(z), z)


def _far_above(count: int, rng: Generator) -> Array:
    return on_data_scale(_FAR + rng.random(count))


def _far_either_way(count: int, rng: Generator) -> Array:
    return np.asarray(rng.choice([-1, 1], count) * _far_above(count, rng))


def _with_column(clean: Array, column: float, values: Array) -> Array:
    spoilt = clean.copy()
    spoilt[:, int(column) - 1] = values
    return spoilt


def _one_column(clean: Array, rng: Generator, column: float) -> Array:
    return _with_column(clean, column, _far_above(len(clean), rng))


def _both_signs(clean: Array, rng: Generator, column: float) -> Array:
    return _with_column(clean, column, _far_either_way(len(clean), rng))


def _any_cell(clean: Array, rng: Generator) -> Array:
    count, d = clean.shape
    spoilt = clean.copy()
    spoilt[np.arange(count), rng.integers(d, size=count)] = _far_either_way(count, rng)
    return spoilt


def _constant(clean: Array, rng: Generator, column: float, score: float) -> Array:
    return _with_column(clean, column, on_data_scale(score))


def _mismatched(clean: Array, rng: Generator, column: float) -> Array:
    return _with_column(clean, column, rng.random(len(clean)))


def _cluster(clean: Array, rng: Generator, centre1: float, centre2: float, spread: float) -> Array:
    """Above two dimensions the centre's coordinates alternate, as a corner's do."""
    centre = np.resize([centre1, centre2], clean.shape[1])
    return on_data_scale(centre + spread * rng.standard_normal(clean.shape))


def _two_clusters(
    clean: Array,
    rng: Generator,
    centre1: float,
    centre2: float,
    other1: float,
    other2: float,
    spread: float,
) -> Array:
    first, second = np.array_split(clean, 2)
    return np.vstack(
        [
            _cluster(first, rng, centre1, centre2, spread),
            _cluster(second, rng, other1, other2, spread),
        ]
    )


def _noise(clean: Array, rng: Generator, spread: float) -> Array:
    return _cluster(clean, rng, 0, 0, spread)


class Kind(NamedTuple):
    title: str
    spoil: Callable[..., Array]
    defaults: Mapping[str, float]


def _cluster_at(title: str, centre1: float, centre2: float, spread: float) -> Kind:
    return Kind(title, _cluster, {"centre1": centre1, "centre2": centre2, "spread": spread})


CELLS = "cells"
"""The kind whose ε is a share of the cells. Its law sees each chosen cell as a row of its own."""

KINDS = {
    "one-column": Kind("one-column", _one_column, {"column": 1}),
    "both-signs": Kind("both-signs", _both_signs, {"column": 1}),
    "any-cell": Kind("any-cell", _any_cell, {}),
    CELLS: Kind("cellwise", _any_cell, {}),
    "code": Kind("code", _constant, {"column": 1, "score": -999}),
    "filled": Kind("filled", _constant, {"column": 1, "score": 0}),
    "cluster": _cluster_at("cluster", -1, 1, 0.05),
    "cluster:tight": _cluster_at("tight cluster", -1, 1, 0.05),
    "cluster:near": _cluster_at("near cluster", -0.3, 1.2, 0.2),
    "cluster:wide": _cluster_at("wide cluster", -2, 2, 0.6),
    "cluster:aside": _cluster_at("side cluster", 3, 0, 0.5),
    "two-clusters": Kind(
        "two-cluster",
        _two_clusters,
        {"centre1": -1, "centre2": 1, "other1": 1.5, "other2": -0.5, "spread": 0.15},
    ),
    "noise": Kind("noise", _noise, {"spread": 4}),
    "mismatched": Kind("mismatched", _mismatched, {"column": 2}),
}

SETTINGS = tuple(dict.fromkeys(name for kind in KINDS.values() for name in kind.defaults))
"""Every kind's parameters. Each is a column of the results."""


_FIRST_BLOCK = 64


def _blocks(count: int) -> Iterator[range]:
    """
    >>> list(_blocks(130))
    [range(0, 64), range(64, 128), range(128, 256)]
    """
    block = range(_FIRST_BLOCK)
    while block.start < count:
        yield block
        block = range(block.stop, 2 * block.stop)


def nested_rows(draw: Callable[[int], Array], count: int) -> Array:
    return np.concatenate([draw(len(block)) for block in _blocks(count)])[:count]


def nested_outliers(spoil: Callable[[Array], Array], clean: Array) -> Array:
    """A law sees the even rows of a block first, so that one with two halves alternates."""
    parts = []
    for block in _blocks(len(clean)):
        order = np.arange(block.start, block.stop).reshape(-1, 2).T.ravel()
        spoilt = spoil(clean[order % len(clean)])  # Past the last row, any rows will do.
        parts.append(spoilt[order.argsort()])
    return np.concatenate(parts)[: len(clean)]
