"""Lone outliers in many columns: a cell far from what its row predicts, or a row far from all.

Both tests hold the false discovery rate, by Benjamini and Hochberg's rule. So clean data seldom
lose a cell, which keeps the fit consistent, and the more outliers there are, the lower the bar.
"""

import numpy as np
from scipy.special import fdtrc, fdtri

from copula_mmd.methods.reweighted.student.gaps import Gapped
from copula_mmd.numerics import Array

_FALSE_DISCOVERIES = 0.05
_MOST_LONE = 0.25
"""A row with a larger share of lone cells is an outlier as a whole."""


def with_lone_cells(x: Array, gaps: Array, correlation: Array, df: float) -> Array:
    """The gaps (n, d), and the outliers among the other cells, whose scores x are Student's."""
    n, d = x.shape
    x = x * _allowance(Gapped(x, gaps, correlation), df)
    found, rows, bar = gaps.copy(), np.arange(n), None
    for _ in range(max(int(_MOST_LONE * d), 1) + 1):
        # A bad cell makes its row's others look bad too, so only the worst goes at a time.
        worst, p_values = _worst_cells(Gapped(x[rows], found[rows], correlation), df)
        bar = _bar(p_values) if bar is None else bar
        rows, worst = rows[p_values < bar], worst[p_values < bar]
        found[rows, worst] = True
    found[rows] = True
    rest = Gapped(x, found, correlation)
    sizes = np.maximum(rest.sizes, 1)
    p_values = fdtrc(sizes, df, rest.q / sizes)
    found[p_values < _bar(p_values)] = True
    return found


def _allowance(rows: Gapped, df: float) -> float:
    """A factor for the scores, since the matrix is itself an estimate.

    It may fit most rows badly at first. Later it fits the rows that it kept better than any other.
    """
    (n, d), sizes = rows.gaps.shape, np.maximum(rows.sizes, 1)
    medians = fdtri(np.arange(1, d + 1), df, 0.5)
    excess = np.median(rows.q / sizes / medians[sizes - 1])
    return float(max(1 - d / n, 0) / np.sqrt(max(excess, 1)))


def _worst_cells(rows: Gapped, df: float) -> tuple[Array, Array]:
    """Each row's most surprising cell, and its p-value as the worst of so many."""
    squares = rows.squared_residuals
    worst, largest = squares.argmax(axis=1), squares.max(axis=1)
    degrees = df + np.maximum(rows.sizes - 1, 0)
    studentised = largest * degrees / (df + np.maximum(rows.q - largest, 0))
    return worst, np.maximum(rows.sizes, 1) * fdtrc(1, degrees, studentised)


def _bar(p_values: Array) -> float:
    """The discoveries are the p-values under it."""
    bars = _FALSE_DISCOVERIES * np.arange(1, len(p_values) + 1) / len(p_values)
    return float(bars[np.sort(p_values) < bars].max(initial=0))
