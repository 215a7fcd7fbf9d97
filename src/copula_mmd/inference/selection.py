"""The choice of a family for each sample of a batch: the least misfit, plus a price for parameters.

By "aic", the misfit is -2 log-likelihood, and a parameter costs 2. By "mmd", the misfit is the
MMD² from the sample to the family's nearest member, under one kernel for all. A parameter beyond
the first then gains Var(∂L)/∂²L by chance alone (Takeuchi's penalty), with derivatives of the
criterion L along that parameter and a variance that allows for ranking. An entry of a correlation
matrix pays that. Student's ν, which outliers imitate, pays twice that: it must lie two standard
errors from the Gaussian limit. Above two dimensions, all are means over the pairs of columns.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.errors import NotApplicable, choose
from copula_mmd.inference.discrepancy import fitted_loss, squared_norm
from copula_mmd.inference.sandwich import influence
from copula_mmd.kernels import Kernel
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.methods.degrees import NODE_FAMILIES, node_weights
from copula_mmd.methods.mmd import criterion as criterion_series
from copula_mmd.mmd.tables import table_for
from copula_mmd.models import COPULAS, Gaussian, copula_class
from copula_mmd.numerics import Array, blocks

CRITERIA = {"mmd": "mmd", "aic": "cml"}
"""Each criterion, with the method whose fits it compares."""

_POINTS_AT_ONCE = 2**14


@dataclass(frozen=True)
class Ranking:
    """K candidates' scores on R samples."""

    candidates: Sequence[Estimator]
    misfit: Array
    """(R, K)."""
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
    criterion: str = "mmd", d: int = 2, families: Iterable[str] | None = None, **kernel: Any
) -> list[Estimator]:
    """An estimator for each rotation of each family; by default, of every family that applies."""
    method, found = CRITERIA[choose("criterion", criterion, CRITERIA)], []
    for cls in dict.fromkeys(map(copula_class, COPULAS if families is None else families)):
        for rotation in cls.family.rotations:
            try:
                options = {"method": method, "d": d, "rotation": rotation, **kernel}
                found.append(Estimator.resolve(cls.family.name, **options))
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
) -> Ranking:
    """Score `candidates(...)` on every sample. `progress` is told (done, total)."""
    kernel, scores = kernel or common_kernel(), []
    norm = squared_norm(samples, kernel) if estimators[0].kernel else 0.0
    for estimator in estimators:
        scores.append(
            _mmd(samples, estimator, kernel) if estimator.kernel else _aic(samples, estimator)
        )
        if progress:
            progress(len(scores), len(estimators))
    misfit, price = np.array(scores).transpose(1, 0, 2)
    return Ranking(estimators, (misfit + norm).T, price.T)


def parameter_count(estimator: Estimator) -> int:
    pairs = estimator.d * (estimator.d - 1) // 2
    return (pairs if estimator.has_matrix else 1) + estimator.free_df


def _aic(samples: Samples, estimator: Estimator) -> tuple[Array, Array]:
    estimates = estimator.fit(samples)
    logs = [estimator.copula(estimates, r).logpdf(u).sum() for r, u in enumerate(samples.u)]
    return -2 * np.array(logs), np.full(len(logs), 2.0 * parameter_count(estimator))


def _mmd(samples: Samples, estimator: Estimator, kernel: Kernel) -> tuple[Array, Array]:
    """L at the family's nearest member, and the price."""
    nearest = _nearest(samples, estimator, kernel)
    loss, price = fitted_loss(samples, nearest, kernel), np.zeros(samples.replicates)
    if parameter_count(estimator) == 1:
        return loss, price
    gaussian = _nearest(samples, Estimator.resolve("gaussian", d=samples.d), kernel)
    gain = fitted_loss(samples, gaussian, kernel) - loss
    for part in blocks(samples.replicates, _POINTS_AT_ONCE // samples.n):
        some, tau = samples.take(part), gaussian.tau[part]
        if estimator.has_matrix:
            price[part] += _price_of_taus(some, tau, kernel)
        if nearest.df is not None:
            variance = _variance_of_gain(some, tau, nearest.tau[part], nearest.df[part], kernel)
            # From the Gaussian fit to Student's, L is a parabola that falls by the gain, so
            # ∂²L is twice the gain. Where there is next to none, one standard error is enough.
            price[part] += variance / np.maximum(gain[part], np.sqrt(variance) + 1e-300)
    return loss, price


def _nearest(samples: Samples, estimator: Estimator, kernel: Kernel) -> Estimates:
    estimator = replace(estimator, kernel=kernel)
    if estimator.family != Gaussian.family:
        return estimator.fit(samples)
    # The Gaussian estimator minimises a joint criterion, but families are compared by pairs.
    taus = [replace(estimator, d=2).fit(samples.pair(*pair)).tau for pair in samples.pairs]
    return Estimates(estimator, np.hstack(taus), None)


def _price_of_taus(samples: Samples, tau: Array, kernel: Kernel) -> Array:
    """The price of all a matrix's entries but one."""
    table, prices = table_for(Gaussian.family, kernel), []
    for p, (i, j) in enumerate(samples.pairs):
        pair, series = samples.pair(i, j), table.series
        slope = _influence(pair, table.surfaces(series.basis(tau[:, p], 1)), kernel)
        curvature = series.evaluate(criterion_series(pair, Gaussian.family, kernel), tau[:, p], 2)
        prices.append(slope.var(axis=1) / samples.n / np.abs(curvature))
    return np.asarray(sum(prices) / len(prices) * (1 - 1 / len(prices)))


def _variance_of_gain(
    samples: Samples, gaussian_tau: Array, tau: Array, df: Array, kernel: Kernel
) -> Array:
    """The variance of L at the Gaussian fit less L at Student's."""
    gaussian, total = table_for(Gaussian.family, kernel), np.zeros(samples.ranks.shape[1:])
    nodes = list(zip(node_weights(df).T[..., None], NODE_FAMILIES, strict=True))
    for p, (i, j) in enumerate(samples.pairs):
        terms = gaussian.series.basis(tau[:, p])
        student = sum(share * table_for(node, kernel).surfaces(terms) for share, node in nodes)
        gain = gaussian.surfaces(gaussian.series.basis(gaussian_tau[:, p])) - student
        total += _influence(samples.pair(i, j), gain, kernel)
    return np.asarray((total / len(samples.pairs)).var(axis=1) / samples.n)


def _influence(pair: Samples, surfaces: Array, kernel: Kernel) -> Array:
    """Each row's influence (R, n) on the mean p of a surface f, which solves mean(f - p) = 0."""
    fold = table_for(Gaussian.family, kernel).folding

    def scores_at(mean: Array) -> Callable[[Array], Array]:
        return lambda u: fold.evaluate(surfaces, kernel.transform(u)) - mean[..., None]

    return influence(pair, scores_at, np.zeros((1, pair.replicates)), None)
