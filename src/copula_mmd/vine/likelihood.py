"""A fitted vine's log-likelihood, the weights of its rows, and its test against one family."""

from typing import NamedTuple

import numpy as np

from copula_mmd.data.dataset import MIN_ROWS
from copula_mmd.data.samples import Samples
from copula_mmd.inference.discrepancy import parameter_count
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.methods.reweighted import Kept, kept_by
from copula_mmd.models import Nonparametric
from copula_mmd.numerics import Array, effective_rows
from copula_mmd.vine import Edge, Vine
from copula_mmd.vine.edge_data import EdgeData
from copula_mmd.vine.growth import PairControls, edge_likelihoods, model_of

_STANDARD_ERRORS = 2
_LARGEST_GAIN = 5.0
"""The most that one row's log-density counts, so that a few rows cannot decide."""


def log_likelihood(samples: Samples, vine: Vine) -> float:
    """Return Σ log c. With coarse ties it is that of pyvinecopulib's discrete vine.

    With gaps, each edge sums over the rows that have its cells, and ties are drawn apart.
    """
    from copula_mmd.vine.engine import Engine

    samples = samples.for_fitting
    rows = EdgeData(samples, "cml")
    if samples.has_gaps:
        each = edge_likelihoods(rows, vine)
        return float(sum(log_c @ rows.weights(edge.coordinates) for edge, log_c in each))
    if not samples.is_coarse:
        return float(samples.n * samples.mean(vine.logpdf(samples.u))[0])
    is_tied, ends = samples.coarse[:, 0], rows.ends
    upper = np.where(is_tied[:, None], ends[:, 1], samples.points[:, 0])
    engine = Engine(vine.trees, ["d" if tied else "c" for tied in is_tied])
    log_densities = engine.logpdf(np.vstack([upper, ends[is_tied, 0]]).T)
    return float(samples.n * samples.mean(log_densities[None])[0])


def fit_of(rows: EdgeData, controls: PairControls, edge: Edge) -> tuple[Samples, Estimates]:
    """Return an edge of the first tree as the fit of two columns.

    For a nonparametric edge that is Kendall's τ, whose interval needs no family.
    """
    pair = rows.samples.pair(edge.first, edge.second)
    if isinstance(edge.copula, Nonparametric):
        return pair, Estimator.kendall().fit(pair)
    return pair, controls.estimator_of(model_of(edge.copula)).fit(pair)


def kept_by_vine(rows: EdgeData, controls: PairControls, vine: Vine) -> Kept:
    """Return the weights of rows and cells, averaged over the edges of the first tree."""
    of_rows, of_cells = np.zeros(rows.samples.n), np.zeros((vine.d, rows.samples.n))
    degrees = np.zeros(vine.d)
    for edge in vine.trees[0]:
        columns = [edge.first, edge.second]
        both = rows.samples.columns(columns)
        kept = Kept(both.weights_in(0, 1), both.counted[:, 0].T)
        if not isinstance(edge.copula, Nonparametric):
            _, estimates = fit_of(rows, controls, edge)
            kept = kept_by(both, estimates.model, estimates.coordinates[0])
        of_rows += kept.rows
        of_cells[columns] += kept.cells.T
        degrees[columns] += 1
    return Kept(of_rows / (vine.d - 1), of_cells.T / degrees)


def parameter_count_of(vine: Vine) -> float:
    """Return the number of a vine's parameters, with the effective ones of nonparametric pairs."""
    smooth = (edge.copula for edge in vine.edges if isinstance(edge.copula, Nonparametric))
    return len(vine.parameters) + sum(copula.effective_parameters for copula in smooth)


class VuongTest(NamedTuple):
    """Vuong's test of a vine of at most so many trees against one family."""

    trees: int
    gain: float
    """The mean gain in a row's log-likelihood, less the penalty."""
    error: float

    @property
    def prefers_vine(self) -> bool:
        return self.gain > _STANDARD_ERRORS * self.error


def gain_over(rows: EdgeData, vine: Vine, rival: Estimates) -> tuple[float, float]:
    """Return the mean gain in log-density and its standard error, on the rows without a gap.

    The best of P pairs gains about log P by chance, which is the penalty of each parameter beyond
    the rival's. It grows where the rows are hardly more than the parameters.
    """
    u, weights = rows.uniforms.T, rows.weights(frozenset(range(vine.d)))
    gains: Array = np.clip(vine.logpdf(u) - rival.copula().logpdf(u), -_LARGEST_GAIN, _LARGEST_GAIN)
    n = effective_rows(weights)
    mean = np.average(gains, weights=weights)
    error = np.sqrt(np.average((gains - mean) ** 2, weights=weights) / n)
    if weights.sum() < MIN_ROWS:
        return 0.0, float(error)
    chosen = max(len(vine.parameters) - parameter_count(rival.model), 0)
    smoothed = parameter_count_of(vine) - len(vine.parameters)
    penalty = chosen * np.log(len(rows.samples.pairs)) + smoothed
    return float(mean - penalty / max(rows.samples.n - chosen - 1, 1)), float(error)
