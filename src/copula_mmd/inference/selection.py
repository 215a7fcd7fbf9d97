"""The choice of a family for each sample of a batch: the least misfit, plus a price for parameters.

By "aic", the misfit is -2 log-likelihood, and a parameter costs 2. By "mmd", the misfit is the
MMD² from the sample to the family's nearest member, under one kernel for all. A parameter beyond
the first then gains Var(∂L)/∂²L by chance alone (Takeuchi's penalty), with derivatives of the
criterion L along that parameter and a variance that allows for ranking. An entry of a correlation
matrix pays that. Student's df, which outliers imitate, pays twice that: it must lie two standard
errors from the Gaussian limit. Other parameters must lie three from the best one-parameter fit, and
independence wins unless that fit lies two from it. Above two dimensions, all are means over the
pairs of columns.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import Serial
from copula_mmd.errors import NotApplicable, choose
from copula_mmd.inference.covariance import deviations_of
from copula_mmd.inference.discrepancy import fitted_loss, loss_influence, squared_norm
from copula_mmd.inference.likelihood import log_likelihood, parameter_count
from copula_mmd.kernels import Kernel
from copula_mmd.methods import Estimates, Estimator, Model
from copula_mmd.methods.cml import MaximumLikelihood
from copula_mmd.methods.mmd import MinimumMMD
from copula_mmd.methods.profile import is_elliptical
from copula_mmd.models import COPULAS, Copula, copula_class
from copula_mmd.numerics import Array, blocks

CRITERIA = {"mmd": "mmd", "aic": "cml"}
"""Each criterion, with the method whose fits it compares."""

_POINTS_AT_ONCE = 2**15
_AMONG_MANY = 3
"""The standard errors asked of the BB and Tawn families, of which ten compete for a chance gain."""
_LEAST_PRICE = 2e-7
"""Above the error of quadrature, by which a family could else beat one that it contains."""


@dataclass(frozen=True)
class Ranking:
    """K candidates' scores on R samples."""

    candidates: Sequence[Estimator]
    misfit: Array
    """(R, K). Infinite where a candidate was not tried, since its dependence has the wrong sign."""
    price: Array
    """(R, K)."""

    @property
    def best(self) -> Array:
        """The position of each sample's chosen candidate, (R,)."""
        return np.asarray((self.misfit + self.price).argmin(axis=1))

    def best_tau(self, samples: Samples) -> Array:
        """τ̂ of each sample by its chosen candidate, (R, P)."""
        best, tau = self.best, np.empty((samples.replicates, len(samples.pairs)))
        for k in np.unique(best):
            tau[best == k] = self.candidates[k].fit(samples.take(best == k)).tau
        return tau


def candidates(
    criterion: str = "mmd",
    d: int = 2,
    families: Iterable[str | type[Copula]] | None = None,
    **kernel: Any,
) -> list[Estimator]:
    """An estimator for each rotation of each family; by default, of every family that applies."""
    method, found = CRITERIA[choose("criterion", criterion, CRITERIA)], []
    for cls in dict.fromkeys(map(copula_class, COPULAS if families is None else families)):
        for rotation in cls.family.rotations:
            try:
                found.append(
                    Estimator.resolve(cls, method=method, d=d, rotation=rotation, **kernel)
                )
            except NotApplicable:
                if families is not None and rotation == 0:
                    raise
    return found


def common_kernel(**options: Any) -> Kernel:
    """The kernel that judges every family: by default, that of a Gaussian pair."""
    kernel = Estimator.resolve("gaussian", **options).kernel
    assert kernel is not None
    return kernel


def rank_families(
    samples: Samples,
    estimators: Sequence[Estimator],
    kernel: Kernel | None = None,
    progress: Callable[[int, int], object] | None = None,
    serial: Serial | None = None,
) -> Ranking:
    """Score `candidates(...)` on every sample. `progress` is told (done, total)."""
    models = [estimator.model for estimator in estimators]
    judge = _ByMMD(kernel or common_kernel(), serial) if estimators[0].kernel else _ByAIC()
    misfit, price = np.full((2, samples.replicates, len(models)), [[[np.inf]], [[0]]])
    simple_first = sorted(range(len(models)), key=lambda k: len(models[k].family.parameters) != 1)
    for part in blocks(samples.replicates, _POINTS_AT_ONCE // samples.n):
        some = samples if samples.replicates == 1 else samples.take(part)
        simple: list[Scored] = []
        for done, k in enumerate(simple_first, start=1):
            if len(models[k].family.parameters) == 1:
                simple.append(judge.score(some, models[k]))
                misfit[part, k], price[part, k] = simple[-1].misfit, simple[-1].price
            else:
                misfit[part, k], price[part, k] = judge.score_against(some, models[k], simple)
            if progress:
                progress(done, len(models))
        misfit[part] += judge.constant(some)[:, None]
    return Ranking(estimators, misfit, price)


@dataclass(frozen=True)
class Scored:
    """A family's nearest members, with their misfits and prices (R,)."""

    estimates: Estimates
    misfit: Array
    price: Array


def _has_the_sign(model: Model, simple: Sequence[Scored], count: int) -> Array:
    """Which replicates a model with several parameters is worth its time on."""
    if not simple or len(model.family.rotations) == 1 or model.limits[0] < 0:
        return np.arange(count)
    best = np.argmin([scored.misfit + scored.price for scored in simple], axis=0)
    tau = np.array([simple[k].estimates.tau[r].mean() for r, k in enumerate(best)])
    return np.flatnonzero(model.sign * tau >= 0)


class _ByAIC:
    def constant(self, samples: Samples) -> Array:
        return np.zeros(samples.replicates)

    def score(self, samples: Samples, model: Model) -> Scored:
        estimates = Estimator(model, MaximumLikelihood()).fit(samples)
        price = np.full(samples.replicates, 2.0 * parameter_count(model))
        return Scored(estimates, -2 * log_likelihood(samples, estimates), price)

    def score_against(self, samples: Samples, model: Model, simple: Sequence[Scored]) -> Array:
        scores = np.full((2, samples.replicates), [[np.inf], [0]])
        if len(which := _has_the_sign(model, simple, samples.replicates)):
            scored = self.score(samples.take(which), model)
            scores[:, which] = scored.misfit, scored.price
        return scores


@dataclass(frozen=True)
class _ByMMD:
    kernel: Kernel
    serial: Serial | None

    def constant(self, samples: Samples) -> Array:
        """What MMD² has beyond the criterion."""
        return squared_norm(samples, self.kernel)

    def score(self, samples: Samples, model: Model) -> Scored:
        """With the price of a matrix alone."""
        estimates = Estimator(model, MinimumMMD(self.kernel)).fit(samples)
        price = np.zeros(samples.replicates)
        if model.has_matrix:
            price = self._price_of_taus(samples, estimates)
        return Scored(estimates, fitted_loss(samples, estimates, self.kernel), price)

    def score_against(self, samples: Samples, model: Model, simple: Sequence[Scored]) -> Array:
        """The misfit and the price (2, R) of a family that has not exactly one parameter."""
        scores = np.full((2, samples.replicates), [[np.inf], [0]])
        which = _has_the_sign(model, simple, samples.replicates)
        if is_elliptical(model.family) or not simple:
            simple = [self.score(samples, Model.resolve("gaussian", d=model.d))]
        rivals = np.argmin([scored.misfit + scored.price for scored in simple], axis=0)
        for k in np.unique(rivals[which]):
            rows = which[rivals[which] == k]
            scores[:, rows] = self._against(samples.take(rows), model, simple[k], rows)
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
        each = np.maximum(variance / np.maximum(gain, np.sqrt(variance) + 1e-300), _LEAST_PRICE)
        if extra > 0 and not model.profile:
            each *= (_AMONG_MANY / 2) ** 2
        return np.array([misfit, extra * each + model.has_matrix * rival.price[rows]])

    def _price_of_taus(self, samples: Samples, estimates: Estimates) -> Array:
        """The price of all a matrix's entries but one."""
        model, prices = estimates.model, []
        for p, pair in enumerate(samples.each_pair()):
            x = model.of_pair(estimates.coordinates, p)
            filling, hessian = MinimumMMD(self.kernel).sandwich(replace(model, d=2), pair, x)
            prices.append(self._variance(filling[0]) / np.maximum(np.abs(hessian[:, 0, 0]), 1e-100))
        return np.asarray(np.mean(prices, axis=0) * (1 - 1 / len(prices)))

    def _variance(self, influences: Array) -> Array:
        deviations = deviations_of(influences, self.serial)
        return np.asarray(np.vecdot(deviations, deviations))
