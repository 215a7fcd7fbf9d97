"""The laws of the errors in real tables: gross errors, codes, filled values and second groups.

Each law takes clean rows (count, d) and returns outliers in their place.
Its parameters are normal scores.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

from copula_mmd.numerics import Array

_LARGEST_IN_CUBE = 7
_FAR = 10


def on_data_scale(z: Array | float) -> Array:
    """Return Φ(z), but z itself where Φ would soon round to 1, so that no ties are made.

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
    centre = np.resize([centre1, centre2], clean.shape[1])  # Above two columns, they alternate.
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
    around_centre = _cluster(first, rng, centre1, centre2, spread)
    around_other = _cluster(second, rng, other1, other2, spread)
    return np.vstack([around_centre, around_other])


def _noise(clean: Array, rng: Generator, spread: float) -> Array:
    return _cluster(clean, rng, 0, 0, spread)


class OutlierKind(NamedTuple):
    """A law of outliers: its name in figures, its function and its parameters' defaults."""

    title: str
    spoil: Callable[..., Array]
    defaults: Mapping[str, float]


def _cluster_at(title: str, centre1: float, centre2: float, spread: float) -> OutlierKind:
    return OutlierKind(title, _cluster, {"centre1": centre1, "centre2": centre2, "spread": spread})


CELLS = "cells"
"""The kind whose ε is a share of the single values. Its law sees each as a row of its own."""

KINDS = {
    "one-column": OutlierKind("one-column", _one_column, {"column": 1}),
    "both-signs": OutlierKind("both-signs", _both_signs, {"column": 1}),
    "any-cell": OutlierKind("any-cell", _any_cell, {}),
    CELLS: OutlierKind("cellwise", _any_cell, {}),
    "code": OutlierKind("code", _constant, {"column": 1, "score": -999}),
    "filled": OutlierKind("filled", _constant, {"column": 1, "score": 0}),
    "cluster": _cluster_at("cluster", -1, 1, 0.05),
    "cluster:tight": _cluster_at("tight cluster", -1, 1, 0.05),
    "cluster:near": _cluster_at("near cluster", -0.3, 1.2, 0.2),
    "cluster:wide": _cluster_at("wide cluster", -2, 2, 0.6),
    "cluster:aside": _cluster_at("side cluster", 3, 0, 0.5),
    "two-clusters": OutlierKind(
        "two-cluster",
        _two_clusters,
        {"centre1": -1, "centre2": 1, "other1": 1.5, "other2": -0.5, "spread": 0.15},
    ),
    "noise": OutlierKind("noise", _noise, {"spread": 4}),
    "mismatched": OutlierKind("mismatched", _mismatched, {"column": 2}),
}

KIND_PARAMS = tuple(dict.fromkeys(name for kind in KINDS.values() for name in kind.defaults))
"""Every kind's parameters. Each is a column of the results."""
