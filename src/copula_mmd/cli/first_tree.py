"""A vine's first tree by every method. Its pairs are plain columns, whose errors have formulas."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from copula_mmd.cli.plan import COMPARED_METHODS
from copula_mmd.cli.request import Request
from copula_mmd.errors import NotApplicable
from copula_mmd.fits.interval import Interval
from copula_mmd.inference.intervals import Intervals
from copula_mmd.methods import Estimator
from copula_mmd.models import Nonparametric
from copula_mmd.pace import OnProgress
from copula_mmd.vine import Edge
from copula_mmd.vine.growth import model_of
from copula_mmd.vine.result import VineResult


@dataclass(frozen=True)
class PairEstimates:
    edge: Edge
    taus: dict[str, float]
    """By each method that can fit the edge's family."""
    interval: tuple[float, float] | None
    """For the vine's own τ."""

    @property
    def widest_gap(self) -> float:
        return float(np.ptp(list(self.taus.values())))


def first_tree(
    result: VineResult, request: Request, whole: Interval | None, progress: OnProgress
) -> list[PairEstimates]:
    """Its dependent pairs. `whole` is the interval from the vine's bootstrap, if one was made."""
    edges = [edge for edge in result.copula.trees[0] if not edge.is_independent]
    found = []
    for edge in edges:
        interval = None
        if whole:
            interval = whole.low[edge.first, edge.second], whole.high[edge.first, edge.second]
        elif request.interval != "none":
            interval = _interval(result, edge, request)
        found.append(PairEstimates(edge, _taus(result, edge, request), interval))
        if progress:
            progress(len(found), len(edges))
    return found


def _interval(result: VineResult, edge: Edge, request: Request) -> tuple[float, float]:
    how = Intervals(request.level, request.interval, request.resamples)
    return result.edge_interval(edge, how, request.seed)


def _taus(result: VineResult, edge: Edge, request: Request) -> dict[str, float]:
    pair = result.dataset.samples.pair(edge.first, edge.second)
    if isinstance(edge.copula, Nonparametric):  # Of the other methods, only itau needs no family.
        kendall = Estimator.kendall().fit(pair).tau.item()
        return {"itau": kendall, result.method: float(edge.copula.tau)}
    taus = {}
    for method in COMPARED_METHODS:
        if method == result.method:
            taus[method] = float(edge.copula.tau)
            continue
        with suppress(NotApplicable):
            estimator = Estimator.of(model_of(edge.copula), method, **request.kernel)
            taus[method] = float(estimator.fit(pair).tau[0, 0])
    return taus
