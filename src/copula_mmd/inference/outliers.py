"""Scores that find outliers: the witness function, standardised.

Near row i the data have o = n mₙ(Uᵢ) rows, counted with the kernel's weights, where the copula
expects e = n m_θ(Uᵢ). The witness function is (o - e)/n, but on its own it is noisiest where the
data are densest. The score puts it on one scale everywhere, as a signed root of Poisson's deviance:

    score = sign(o - e) √(2 o log(o/e) - 2 (o - e)).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import kl_div, ndtri

from copula_mmd.data.contingency import Contingency
from copula_mmd.data.samples import Samples
from copula_mmd.kernels import Kernel
from copula_mmd.mmd.grid import grid_for
from copula_mmd.mmd.laws import embedding_at
from copula_mmd.mmd.smoothing import smooth
from copula_mmd.models import Copula
from copula_mmd.numerics import Array, blocks

KERNEL = Kernel("gaussian", "normal", 0.4)
"""One kernel for every fit, so that scores compare across families and methods."""

# Neighbours share their scores, so the highest score of a clean sample hardly grows with n.
_TAIL = 0.005
_MOST_ROUNDS = 10
_LEAST_EMBEDDING = 1e-10  # Below this, the grid's error outweighs the value.
_MOST_TIED = 10  # So few rows at one value do not pass for a cluster.
_ROWS_AT_ONCE = 2**12


class Outliers(NamedTuple):
    scores: Array
    """(n,); above two dimensions, each row's highest over the pairs of columns."""
    suspects: Array
    """Rows, by decreasing score."""
    pairs: Array
    """(n,): the position in `Samples.pairs` of the pair that gave each score."""
    bound: float
    """The score that a suspect must pass."""


def find_outliers(samples: Samples, copula: Copula) -> Outliers:
    """Set aside the worst rows, rank the rest again, and repeat while any row is suspect.

    Outliers push the ranks of sound rows out of place, and hide one another. A row is suspect if
    its score passes a bound and o is over twice e, so that most rows near it are not the copula's.
    Without the latter, a large sample would have suspects wherever the fit is slightly off.
    """
    bound = -float(ndtri(_TAIL / len(samples.pairs)))
    scores, pairs = np.empty(samples.n), np.empty(samples.n, dtype=int)
    aside = np.zeros(samples.n, dtype=bool)
    for _ in range(_MOST_ROUNDS):
        rows = np.flatnonzero(~aside)
        scores[rows], pairs[rows], excess = _scores(samples.without(aside), copula)
        worst = excess > max(bound, excess.max() / 2)
        if not worst.any() or aside.sum() + worst.sum() > samples.n / 2:
            break
        aside[rows[worst]] = True
    rows = np.flatnonzero(aside)
    return Outliers(scores, rows[np.argsort(-scores[rows], kind="stable")], pairs, bound)


def _scores(samples: Samples, copula: Copula) -> tuple[Array, Array, Array]:
    """Each row's highest score, the pair that gave it, and its highest where o > 2e."""
    scores, excess = np.full((2, samples.n), -np.inf)
    pairs = np.zeros(samples.n, dtype=int)
    for p, (i, j) in enumerate(samples.pairs):
        observed, expected = _counts(samples.pair(i, j), copula.pair(i, j))
        score = np.sign(observed - expected) * np.sqrt(2 * np.abs(kl_div(observed, expected)))
        np.maximum(excess, score, out=excess, where=observed > 2 * expected)
        pairs[score > scores] = p
        np.maximum(scores, score, out=scores)
    return scores, pairs, excess


def _counts(pair: Samples, copula: Copula) -> tuple[Array, Array]:
    grid, x = grid_for(KERNEL), pair.on_scale(KERNEL.scale)[:, 0]
    observed = grid.evaluate(smooth(grid.deposit(x, pair.shares[0])[None], KERNEL, grid)[0], x)
    if pair.is_ranked and _has_long_ties(*pair.ranks[:, 0]):
        expected = _tied_embedding(copula, pair.contingency, x)
    else:
        # Like the sample on the grid, so that a given uniform near 0 or 1 is not far from it.
        u = np.clip(pair.points[:, 0], *grid.uniform_at(np.array([0, grid.cells])))
        expected = embedding_at(copula, u, KERNEL)
    rows = 1 / np.sum(pair.shares**2)  # n, or under weights the number that they amount to.
    return rows * observed, rows * np.maximum(expected, _LEAST_EMBEDDING)


def _has_long_ties(x: Array, y: Array) -> bool:
    """Whether many rows share a rank. Mere copies of one row, such as a code, are a cluster."""
    runs = np.maximum(np.bincount(x)[x], np.bincount(y)[y])
    long = runs > _MOST_TIED
    rows = x[long].astype(np.int64) << 32 | y[long]
    _, which, copies = np.unique(rows, return_inverse=True, return_counts=True)
    return bool((copies[which] < runs[long]).any())


def _tied_embedding(copula: Copula, table: Contingency, x: Array) -> Array:
    """m_θ at the normal scores (2, n), with the copula's mass gathered as their ties gather rows.

    Otherwise every long run, such as the dry days of a rain gauge, would be a cluster of outliers.
    """
    cuts = np.stack(np.meshgrid(table.x.cuts, table.y.cuts, indexing="ij"), axis=-1)
    mass, embedding = table.masses(copula.cdf(cuts)), np.empty(x.shape[1])
    of_row = table.x.of_row, table.y.of_row
    centres = [np.bincount(bins, z) / np.bincount(bins) for bins, z in zip(of_row, x, strict=True)]
    for rows in blocks(x.shape[1], _ROWS_AT_ONCE):
        first, second = (KERNEL.of_difference(x[[j], rows, None] - centres[j]) for j in (0, 1))
        embedding[rows] = ((first @ mass) * second).sum(axis=1)
    return embedding
