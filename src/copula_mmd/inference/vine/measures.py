"""What a fitted vine says of its data: the likelihood, the weights, and if it beats a rival."""

from typing import NamedTuple

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.inference.likelihood import parameter_count
from copula_mmd.inference.vine.growth import Recipe, model_of
from copula_mmd.inference.vine.rows import Rows
from copula_mmd.methods import Estimates
from copula_mmd.methods.reweighted.weights import Kept, kept_by
from copula_mmd.models.vine import Edge, Vine
from copula_mmd.numerics import Array, effective_rows

_STANDARD_ERRORS = 2
_LARGEST_GAIN = 5.0
"""In one row's log-density, so that a few rows cannot decide between two models."""


def log_likelihood(samples: Samples, vine: Vine) -> float:
    """Σ log c over all rows. With coarse ties it is that of pyvinecopulib's discrete vine."""
    from copula_mmd.models.vine.engine import Engine

    if not samples.is_coarse:
        return float(samples.n * samples.mean(vine.logpdf(samples.u))[0])
    is_tied, ends = samples.coarse[:, 0], Rows.of(samples, "cml").ends
    upper = np.where(is_tied[:, None], ends[:, 1], samples.points[:, 0])
    engine = Engine(vine.trees, ["d" if tied else "c" for tied in is_tied])
    log_densities = engine.logpdf(np.vstack([upper, ends[is_tied, 0]]).T)
    return float(samples.n * samples.mean(log_densities[None])[0])


def fit_of(rows: Rows, recipe: Recipe, edge: Edge) -> tuple[Samples, Estimates]:
    """An edge of the first tree as the fit of two columns."""
    pair = rows.pair(edge, *rows.uniforms[[edge.first, edge.second]])
    return pair, recipe.estimator_of(model_of(edge.copula)).fit(pair)


def kept_by_vine(rows: Rows, recipe: Recipe, vine: Vine) -> Kept:
    """Means over the edges of the first tree, where the data are still themselves."""
    of_rows, of_cells = np.zeros(rows.samples.n), np.zeros(rows.sound.shape)
    degrees = np.zeros(vine.d)
    for edge in vine.trees[0]:
        columns = [edge.first, edge.second]
        pair, estimates = fit_of(rows, recipe, edge)
        kept = kept_by(pair, estimates.model, estimates.coordinates[0])
        of_rows += kept.rows
        of_cells[columns] += kept.cells.T
        degrees[columns] += 1
    return Kept(of_rows / (vine.d - 1), of_cells.T / degrees)


class Contest(NamedTuple):
    """A vine of at most so many trees, against one family."""

    trees: int
    gain: float
    """In log-likelihood a row."""
    error: float

    @property
    def is_won(self) -> bool:
        return self.gain > _STANDARD_ERRORS * self.error


def gain_over(rows: Rows, vine: Vine, rival: Estimates) -> tuple[float, float]:
    """With its error, by Vuong on the sound rows. Each parameter beyond the rival's pays 1."""
    u, weights = rows.uniforms.T, rows.weights(frozenset(range(vine.d)))
    gains: Array = np.clip(vine.logpdf(u) - rival.copula().logpdf(u), -_LARGEST_GAIN, _LARGEST_GAIN)
    n = effective_rows(weights)
    mean = np.average(gains, weights=weights)
    error = np.sqrt(np.average((gains - mean) ** 2, weights=weights) / n)
    extra = max(len(vine.parameters) - parameter_count(rival.model), 0)
    return float(mean - extra / n), float(error)
