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

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import Serial
from copula_mmd.inference.covariance import deviations_of
from copula_mmd.inference.discrepancy import fitted_loss, loss_influence, squared_norm
from copula_mmd.inference.selection.judge import Judge, Scored, has_the_sign, untried
from copula_mmd.kernels import Kernel
from copula_mmd.methods import Estimates, Estimator, Model
from copula_mmd.methods.mmd import MinimumMMD
from copula_mmd.methods.profile import is_elliptical
from copula_mmd.numerics import Array

_AMONG_MANY = 3
"""The standard errors asked of the BB and Tawn families, of which ten compete for a chance gain."""
_LEAST_PENALTY = 2e-7
"""Above the error of quadrature, by which a family could else beat one that it contains."""


@dataclass(frozen=True)
class ByMMD(Judge):
    kernel: Kernel
    serial: Serial | None

    def constant(self, samples: Samples) -> Array:
        """What MMD² has beyond the criterion."""
        return squared_norm(samples, self.kernel)

    def score(self, samples: Samples, model: Model) -> Scored:
        """With the penalty of a matrix alone."""
        estimates = Estimator(model, MinimumMMD(self.kernel)).fit(samples)
        penalty = np.zeros(samples.replicates)
        if model.has_matrix:
            penalty = self._penalty_of_taus(samples, estimates)
        return Scored(estimates, fitted_loss(samples, estimates, self.kernel), penalty)

    def score_against(self, samples: Samples, model: Model, simple: Sequence[Scored]) -> Array:
        scores = untried(samples.replicates)
        which = has_the_sign(model, simple, samples.replicates)
        if is_elliptical(model.family) or not simple:
            simple = [self.score(samples, Model.resolve("gaussian", d=model.d))]
        rivals = np.argmin([scored.misfit + scored.penalty for scored in simple], axis=0)
        for k in np.unique(rivals[which]):
            rows = which[rivals[which] == k]
            some = samples if samples.replicates == 1 else samples.take(rows)
            scores[:, rows] = self._against(some, model, simple[k], rows)
        return scores

    def _against(self, samples: Samples, model: Model, rival: Scored, rows: Array) -> Array:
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
        return np.array([misfit, extra * each + penalty_of_matrix])

    def _penalty_of_taus(self, samples: Samples, estimates: Estimates) -> Array:
        """The penalty of all a matrix's entries but one."""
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
