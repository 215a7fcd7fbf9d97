"""The misfit is -2 log-likelihood: the plain one, or the bounded one of the inliers."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import Serial
from copula_mmd.inference.covariance import deviations_of
from copula_mmd.inference.discrepancy import log_likelihood, parameter_count
from copula_mmd.inference.selection.judge import Judge, Scored
from copula_mmd.kernels import Kernel
from copula_mmd.methods import Estimator, Model
from copula_mmd.methods.cml import MaximumLikelihood
from copula_mmd.methods.mmd import MinimumMMD
from copula_mmd.methods.reweighted import BoundedLikelihood
from copula_mmd.methods.reweighted.likelihood import BinnedSoftLikelihood
from copula_mmd.numerics import TINY, Array

_PENALTY_OF_TAU = 4.0
_PENALTY_OF_DF = 2.0
_PENALTY_AMONG_MANY = 5.0
"""For a further parameter of the BB and Tawn families, of which ten compete for a chance gain."""


class ByAIC(Judge):
    def score(self, samples: Samples, model: Model) -> Scored:
        estimates = Estimator(model, MaximumLikelihood()).fit(samples)
        penalty = np.full(samples.replicates, 2.0 * parameter_count(model))
        return Scored(estimates, -2 * log_likelihood(samples, estimates), penalty)


@dataclass(frozen=True)
class ByInliers(Judge):
    """All families are judged on the same bins, so one without a density can compete.

    Above two dimensions each column is in d - 1 pairs, so their sum is divided by that.
    """

    serial: Serial | None
    kappa: ClassVar[float] = 0.2

    def score(self, samples: Samples, model: Model) -> Scored:
        kernel = Kernel("gaussian", "normal", model.family.default_gamma["normal"])
        method = BoundedLikelihood if model.family.has_density else MinimumMMD
        estimates = Estimator(model, method(kernel)).fit(samples)
        each = zip(samples.rotated(model.rotation).each(), estimates.coordinates, strict=True)
        misfit = np.array([_misfit(sample, model, x, self.kappa) for sample, x in each])
        return Scored(estimates, misfit, self._penalties(samples, model))

    def _penalties(self, samples: Samples, model: Model) -> Array:
        return _penalty(model) * self._inflation(samples)

    def _inflation(self, samples: Samples) -> Array:
        """How much more a parameter gains by chance in a series than in independent rows."""
        if self.serial is None:
            return np.ones(samples.replicates)
        return samples.remembered(
            "inflation", self.serial, partial(_inflation, samples, self.serial)
        )


class ByInlierDensity(ByInliers):
    """Close to AIC on the inliers, but no row costs more than a fixed amount.

    It seeks the best density, where `ByInliers` seeks the true family and so asks for clear
    evidence. In a vine that caution would cost a little tail dependence on each of many edges.
    """

    kappa = 0.02

    def _penalties(self, samples: Samples, model: Model) -> Array:
        return np.full(samples.replicates, 2.0 * parameter_count(model))


def _inflation(samples: Samples, serial: Serial) -> Array:
    """Return the variance of a correlation over that for independent rows, as a mean of pairs."""
    ratios = []
    for pair in samples.each_pair():
        x, y = pair.on_scale("normal")
        of_correlation = pair.centred(x * y - pair.mean(x * y)[:, None] * (x * x + y * y) / 2)
        in_series, alone = (deviations_of(of_correlation, kind) for kind in (serial, None))
        ratios.append(np.vecdot(in_series, in_series) / (np.vecdot(alone, alone) + TINY))
    return np.asarray(np.maximum(np.mean(ratios, axis=0), 1))


def _penalty(model: Model) -> float:
    if not model.family.parameters:
        return 0.0
    each = _PENALTY_OF_DF if model.profile else _PENALTY_AMONG_MANY
    of_matrix = 2 * (model.own_count - 1) / (model.d - 1)
    return _PENALTY_OF_TAU + of_matrix + each * (len(model.family.parameters) - 1)


def _misfit(sample: Samples, model: Model, x: Array, kappa: float) -> float:
    """0 for independence, as the log-likelihood is."""
    if np.isnan(x).any():
        return np.inf
    total = 0.0
    for position, pair in enumerate(sample.each_pair()):
        loss = BinnedSoftLikelihood(pair, model.family, kappa)
        at = model.of_pair(x, position)
        fitted = loss.values(at[None]) if model.family.has_density else _blurred(loss, at)
        excess = fitted - loss.of_masses(loss.table.areas)
        total += 2 * excess.item() / np.vdot(pair.shares, pair.shares)
    return total / (model.d - 1)


def _blurred(loss: BinnedSoftLikelihood, x: Array) -> Array:
    """The loss of a copula with mass on a curve, off which ranking moves rows by about 1/√n."""
    table, family, cdfs = loss.table, loss.family, []
    # On this scale, a rank has the same variance everywhere.
    u, v = np.arcsin(np.sqrt(table.x.cuts)), np.arcsin(np.sqrt(table.y.cuts))
    for shift in np.array([-0.4, -0.1, 0.1, 0.4]) / np.sqrt(loss.sample.n):
        cdfs.append(family.cdf_grid(np.sin(u + shift) ** 2, np.sin(v - shift) ** 2, *family.at(x)))
    return loss.of_masses(table.masses(np.mean(cdfs, axis=0)[None]).clip(0))
