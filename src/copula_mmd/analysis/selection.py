"""`cm.select`: the choice of a family for one data set."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from copula_mmd.analysis import summaries
from copula_mmd.analysis.data import Data, prepare
from copula_mmd.analysis.diagnostics import without
from copula_mmd.analysis.fitting import fit_prepared, warn
from copula_mmd.analysis.report import Report
from copula_mmd.analysis.result import Fit
from copula_mmd.errors import InputError, choose
from copula_mmd.families.rotation import tau_sign
from copula_mmd.inference import selection
from copula_mmd.kernels import Kernel, Profile


@dataclass(frozen=True)
class Candidate:
    """A family at one rotation."""

    fit: Fit
    """What `cm.fit` gives for it."""
    misfit: float
    """MMD² from the data to the family's nearest member or, by "aic", -2 log-likelihood."""
    price: float
    """What its parameters cost, in the same unit."""

    @property
    def score(self) -> float:
        return self.misfit + self.price


@dataclass(frozen=True, repr=False)
class Selection:
    """Every candidate, the best first."""

    candidates: tuple[Candidate, ...]
    criterion: str
    kernel: Kernel | None
    """The kernel that judged them all."""
    set_aside: int
    """The number of suspect rows that had no say in the scores. The fits use every row."""

    @property
    def best(self) -> Fit:
        return self.candidates[0].fit

    def report(self) -> Report:
        best, by_mmd = self.best, self.criterion == "mmd"
        unit, digits = (best.n - self.set_aside, 3) if by_mmd else (1, 1)
        rows = [["family", "tau", "df", "n MMD^2" if by_mmd else "-2 log L", "price", "score"]]
        for c in self.candidates:
            tau, df = c.fit.estimates.tau.mean(), f"{c.fit.df:.1f}" if c.fit.df else ""
            scores = (f"{unit * x:.{digits}f}" for x in (c.misfit, c.price, c.score))
            rows.append([summaries.model_name(c.fit.estimator), f"{tau:.3f}", df, *scores])
        notes = [summaries.kernel_note(self.kernel)] if self.kernel else []
        if self.set_aside:
            notes.append(
                f"The scores leave out the suspects of a first choice ({self.set_aside:,}); "
                "tau uses every row."
            )
        if best.estimator.d > 2:
            notes.append(f"tau{' and MMD^2 are means' if by_mmd else ' is a mean'} over the pairs.")
        return Report(f"Families by {self.criterion.upper()}, the best first", rows, notes)

    def summary(self) -> str:
        """The candidates as a table in plain text."""
        return self.report().text()

    def _repr_html_(self) -> str:
        return self.report().html()

    __repr__ = summary

    def __len__(self) -> int:
        return len(self.candidates)

    def __getitem__(self, position: int) -> Candidate:
        return self.candidates[position]

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self.candidates)


def select(
    data: ArrayLike,
    families: Iterable[str] | None = None,
    *,
    criterion: str = "mmd",
    ignore_suspects: bool = False,
    kernel: str | Profile = "gaussian",
    scale: str = "normal",
    gamma: float | None = None,
    alpha: float = 1.0,
    nan_policy: str = "raise",
    rank: bool = True,
) -> Selection:
    """Fit every family, or those named, and rank them by "mmd" or by "aic".

    All rotations compete, and those whose dependence has the winner's sign are shown. The other
    options are those of `fit`. By MMD, all families are judged under one kernel.

    Outliers shift every other row's rank, which distorts the copula's shape. `ignore_suspects`
    ranks the families a second time, without the rows that the first winner cannot explain.

    >>> from copula_mmd.models import Gumbel
    >>> best = select(Gumbel.from_tau(-0.6, rotation=90).rvs(2000, rng=0)).best
    >>> best.family, best.rotation
    ('gumbel', 90)
    """
    options = {"kernel": kernel, "scale": scale, "gamma": gamma, "alpha": alpha}
    table = prepare(data, nan_policy, rank)
    result = select_prepared(table, families, criterion, ignore_suspects, options)
    warn(result.best.warnings)
    return result


def select_prepared(
    data: Data,
    families: Iterable[str] | None,
    criterion: str,
    ignore_suspects: bool,
    options: dict[str, Any],
    progress: Callable[[int, int], object] | None = None,
) -> Selection:
    """Select for data that are checked already. `options` describe the kernel."""
    criterion = choose("criterion", criterion, selection.CRITERIA)
    names = [families] if isinstance(families, str) else families
    estimators = selection.candidates(criterion, data.samples.d, names, **options)
    if not estimators:
        raise InputError("families is empty: name some, or pass None for all.")
    kernel = selection.common_kernel(**options) if criterion == "mmd" else None
    ranking = selection.rank_families(data.samples, estimators, kernel, progress)
    set_aside = 0
    if ignore_suspects:
        suspects = fit_prepared(data, estimators[ranking.best[0]]).outliers.suspects
        if len(suspects) and (rest := without(data.samples, suspects)).varies[0]:
            ranking = selection.rank_families(rest, estimators, kernel, progress)
            set_aside = len(suspects)
    misfit, price = ranking.misfit[0].tolist(), ranking.price[0].tolist()
    order = np.argsort(np.add(misfit, price), kind="stable")
    best = fit_prepared(data, estimators[order[0]])
    sign = np.sign(best.estimates.tau.mean())
    ranked = [
        Candidate(best if k == order[0] else fit_prepared(data, e), misfit[k], price[k])
        for k in order
        if (e := estimators[k]).family.two_sided or e.d > 2 or tau_sign(e.rotation) * sign >= 0
    ]
    return Selection(tuple(ranked), criterion, kernel, set_aside)
