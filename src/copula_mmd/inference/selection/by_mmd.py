"""The misfit is the MMD² from the sample to the family's nearest member, under one kernel for all.

A parameter beyond the first then gains Var(∂L)/∂²L by chance alone (Takeuchi's penalty), with
derivatives of the criterion L along that parameter and a variance that allows for ranking. An entry
of a correlation matrix pays that. Student's df, which outliers imitate, pays twice that: it must
lie two standard errors from the Gaussian limit. Other parameters must lie three from the best
one-parameter fit, and independence wins unless that fit lies two from it. Above two dimensions, all
are means over the pairs of columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import Serial
from copula_mmd.inference.covariance import deviations_of
from copula_mmd.inference.discrepancy import fitted_loss, loss_influence
from copula_mmd.inference.selection.ranking import Ranking, is_simple, some_of
from copula_mmd.kernels import Kernel
from copula_mmd.methods import Estimates, Estimator, Model
from copula_mmd.methods.mmd import MinimumMMD
from copula_mmd.methods.mmd.criterion import squared_norm
from copula_mmd.methods.profile import is_elliptical
from copula_mmd.numerics import Array
from copula_mmd.pace import OnProgress

_AMONG_MANY = 3
"""The standard errors asked of the BB and Tawn families, of which ten compete for a chance gain."""
_LEAST_PENALTY = 2e-7
"""Above the error of quadrature, by which a family could else beat one that it contains."""


class _Scored(NamedTuple):
    """A family's nearest members, with their misfits and penalties (R,)."""

    estimates: Estimates
    misfit: Array
    penalty: Array


@dataclass(frozen=True)
class ByMMD:
    kernel: Kernel
    serial: Serial | None

    def rank(
        self, samples: Samples, candidates: Sequence[Estimator], progress: OnProgress
    ) -> Ranking:
        ranking = Ranking.untried(candidates, samples.replicates)
        simple: dict[int, _Scored] = {}
        for k, model in ranking.simple_first(progress):
            tried = ranking.worth_trying(model)
            if is_simple(model):
                simple[k] = estimates, misfit, penalty = self._alone(samples, model)
                ranking.enter(tried, k, misfit, penalty, estimates.tau)
                continue
            if is_elliptical(model.family) or not simple:
                rivals = [(tried, self._alone(samples, Model.resolve("gaussian", d=model.d)))]
            else:
                best = ranking.best_simple()[tried]
                rivals = [(tried[best == j], rival) for j, rival in simple.items()]
            for rows, rival in rivals:
                if len(rows):
                    own, misfit, penalty = self._against(some_of(samples, rows), model, rival, rows)
                    ranking.enter(rows, k, misfit, penalty, own.tau)
        # MMD² is the criterion plus a term that is the same for every model.
        return replace(ranking, misfit=ranking.misfit + squared_norm(samples, self.kernel)[:, None])

    def _alone(self, samples: Samples, model: Model) -> _Scored:
        """Score a family with one parameter, which pays only for a matrix."""
        estimates = Estimator(model, MinimumMMD(self.kernel)).fit(samples)
        penalty = np.zeros(samples.replicates)
        if model.has_matrix:
            penalty = self._penalty_of_taus(samples, estimates)
        return _Scored(estimates, fitted_loss(samples, estimates, self.kernel), penalty)

    def _against(self, samples: Samples, model: Model, rival: _Scored, rows: Array) -> _Scored:
        """Score any other family beside a simple rival, whose `rows` are these samples."""
        own = Estimator(model, MinimumMMD(self.kernel)).fit(samples)
        misfit = fitted_loss(samples, own, self.kernel)
        extra = len(model.family.parameters) - 1
        gain = np.sign(extra) * (rival.misfit[rows] - misfit)
        of_rival, of_own = (
            loss_influence(samples, fit, self.kernel) for fit in (rival.estimates.take(rows), own)
        )
        variance = self._variance(of_rival - of_own)
        # From the simpler fit to the richer, L is a parabola that falls by the gain, so ∂²L is
        # twice the gain. Where there is next to none, one standard error is enough.
        each = np.maximum(variance / np.maximum(gain, np.sqrt(variance) + 1e-300), _LEAST_PENALTY)
        if extra > 0 and not model.profile:
            each *= (_AMONG_MANY / 2) ** 2
        penalty_of_matrix = rival.penalty[rows] if model.has_matrix else 0.0
        return _Scored(own, misfit, extra * each + penalty_of_matrix)

    def _penalty_of_taus(self, samples: Samples, estimates: Estimates) -> Array:
        """Return the penalty of all a matrix's entries but one."""
        model, penalties = estimates.model, []
        for p, pair in enumerate(samples.each_pair()):
            x = model.of_pair(estimates.coordinates, p)
            filling, hessian = MinimumMMD(self.kernel).sandwich(replace(model, d=2), pair, x)
            penalties.append(
                self._variance(filling[0]) / np.maximum(np.abs(hessian[:, 0, 0]), 1e-100)
            )
        return np.asarray(np.mean(penalties, axis=0) * (1 - 1 / len(penalties)))

    def _variance(self, influences: Array) -> Array:
        deviations = deviations_of(influences, self.serial)
        return np.asarray(np.vecdot(deviations, deviations))
