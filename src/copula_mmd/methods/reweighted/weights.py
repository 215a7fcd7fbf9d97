"""How much of each row, and of each cell, a reweighted fit kept."""

from typing import NamedTuple

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.methods.model import Model
from copula_mmd.methods.reweighted.likelihood import row_weights
from copula_mmd.methods.reweighted.student import WholeRows, by_whole_rows
from copula_mmd.numerics import Array


class Kept(NamedTuple):
    rows: Array
    """The weight (n,) of each row's score, as a mean over the pairs of columns."""
    cells: Array
    """The weight (n, d) of each cell in the data, less its mean loss beside the other columns."""


def kept_by(sample: Samples, model: Model, x: Array) -> Kept:
    """Return the weights of a batch of one, for the fit with the coordinates (M,)."""
    if by_whole_rows(sample, model):
        cells = WholeRows(sample, model).kept_cells
        # A pair has the weight of its lesser cell, and the least cell is in most pairs.
        return Kept(np.sort(cells) @ np.arange(sample.d)[::-1] / model.pair_count, cells)
    unrotated = sample.rotated(model.rotation)
    of_rows, lost = np.zeros(sample.n), np.zeros((sample.d, sample.n))
    for position, (i, j) in enumerate(sample.pairs):
        rows = sample.rows_of(i, j)
        given = sample.weights_in(i, j)[rows]
        weights = row_weights(unrotated.pair(i, j), model.family, model.of_pair(x, position))
        of_rows[rows] += given * weights
        lost[[[i], [j]], rows] += given * (1 - weights)
    return Kept(of_rows / model.pair_count, (sample.counted[:, 0] * (1 - lost / (sample.d - 1))).T)
