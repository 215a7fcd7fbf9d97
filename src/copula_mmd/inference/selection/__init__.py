"""The choice of a family for each sample of a batch: the least misfit plus penalty."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import Serial
from copula_mmd.errors import NotApplicable, choose
from copula_mmd.inference.selection.by_inliers import ByInlierDensity, ByInliers
from copula_mmd.inference.selection.by_mmd import ByMMD
from copula_mmd.inference.selection.ranking import Ranking as Ranking
from copula_mmd.inference.selection.ranking import rank_by_aic, some_of
from copula_mmd.kernels import Kernel
from copula_mmd.methods import Estimator
from copula_mmd.models import COPULAS, Copula, copula_class
from copula_mmd.numerics import blocks
from copula_mmd.pace import OnProgress

CRITERIA = {"reweighted": "reweighted", "mmd": "mmd", "aic": "cml"}
"""Each criterion, with the method whose fits it compares."""
BY_DENSITY = "density"
"""Another way to rank the candidates of "reweighted", which is for the pairs of a vine."""

_POINTS_AT_ONCE = 2**15


def candidates(
    criterion: str = "mmd",
    d: int = 2,
    families: Iterable[str | type[Copula]] | None = None,
    **kernel: Any,
) -> list[Estimator]:
    """Return an estimator for each rotation of each family, by default all that apply."""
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
    """Return the kernel by which all families are scored: by default, that of a Gaussian pair."""
    kernel = Estimator.resolve("gaussian", **options).kernel
    assert kernel is not None
    return kernel


def rank_families(
    batches: Sequence[Samples],
    criterion: str,
    estimators: Sequence[Estimator],
    kernel: Kernel | None = None,
    progress: OnProgress = None,
    serial: Serial | None = None,
) -> Ranking:
    """Score `candidates(...)` on every sample of the batches, which may differ in length."""
    if criterion in ("reweighted", BY_DENSITY):
        by_inliers = ByInliers(serial) if criterion == "reweighted" else ByInlierDensity(serial)
        samples = [sample for batch in batches for sample in batch.each()]
        parts = blocks(len(samples), _POINTS_AT_ONCE // samples[0].n)
        return Ranking.joined([by_inliers.rank(samples[x], estimators, progress) for x in parts])
    rank = rank_by_aic if criterion == "aic" else ByMMD(kernel or common_kernel(), serial).rank
    rankings = [
        rank(some_of(batch, np.arange(batch.replicates)[part]), estimators, progress)
        for batch in batches
        for part in blocks(batch.replicates, _POINTS_AT_ONCE // batch.n)
    ]
    return Ranking.joined(rankings)
