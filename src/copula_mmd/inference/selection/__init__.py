"""The choice of a family for each sample of a batch: the least misfit plus penalty."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import Serial
from copula_mmd.errors import NotApplicable, choose
from copula_mmd.inference.selection.by_likelihood import ByAIC, ByInlierDensity, ByInliers
from copula_mmd.inference.selection.by_mmd import ByMMD
from copula_mmd.inference.selection.judge import Judge, Scored, untried
from copula_mmd.kernels import Kernel
from copula_mmd.methods import Estimator, Model
from copula_mmd.models import COPULAS, Copula, copula_class
from copula_mmd.numerics import Array, blocks
from copula_mmd.pace import OnProgress

CRITERIA = {"reweighted": "reweighted", "mmd": "mmd", "aic": "cml"}
"""Each criterion, with the method whose fits it compares."""
BY_DENSITY = "density"
"""Another way to rank the candidates of "reweighted", which is for the pairs of a vine."""

_POINTS_AT_ONCE = 2**15


@dataclass(frozen=True)
class Ranking:
    """K candidates' scores on R samples."""

    candidates: Sequence[Estimator]
    misfit: Array
    """(R, K). Infinite where a candidate was not tried, since its dependence has the wrong sign."""
    penalty: Array
    """(R, K)."""

    @property
    def best(self) -> Array:
        """The position of each sample's chosen candidate, (R,)."""
        return np.asarray((self.misfit + self.penalty).argmin(axis=1))

    def models_in_order(self, replicate: int = 0) -> list[Model]:
        """Return the candidates' models, the best for that sample first."""
        order = (self.misfit + self.penalty)[replicate].argsort(kind="stable")
        return [self.candidates[k].model for k in order]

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
    criterion = choose("criterion", criterion, CRITERIA)
    found = []
    for cls in dict.fromkeys(map(copula_class, COPULAS if families is None else families)):
        needs_mmd = criterion == "reweighted" and not cls.family.has_density
        method = "mmd" if needs_mmd else CRITERIA[criterion]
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
    criterion: str,
    estimators: Sequence[Estimator],
    kernel: Kernel | None = None,
    progress: OnProgress = None,
    serial: Serial | None = None,
) -> Ranking:
    """Score `candidates(...)` on every sample. `progress` is told (done, total)."""
    models = [estimator.model for estimator in estimators]
    judge = _judge(criterion, kernel, serial)
    misfit, penalty = untried(samples.replicates, len(models))
    simple_first = sorted(range(len(models)), key=lambda k: len(models[k].family.parameters) != 1)
    for part in blocks(samples.replicates, _POINTS_AT_ONCE // samples.n):
        some = samples if samples.replicates == 1 else samples.take(part)
        simple: list[Scored] = []
        for done, k in enumerate(simple_first, start=1):
            if len(models[k].family.parameters) == 1:
                simple.append(judge.score(some, models[k]))
                misfit[part, k], penalty[part, k] = simple[-1].misfit, simple[-1].penalty
            else:
                misfit[part, k], penalty[part, k] = judge.score_against(some, models[k], simple)
            if progress:
                progress(done, len(models))
        misfit[part] += judge.constant(some)[:, None]
    return Ranking(estimators, misfit, penalty)


def _judge(criterion: str, kernel: Kernel | None, serial: Serial | None) -> Judge:
    if criterion == "reweighted":
        return ByInliers(serial)
    if criterion == BY_DENSITY:
        return ByInlierDensity(serial)
    return ByAIC() if criterion == "aic" else ByMMD(kernel or common_kernel(), serial)
