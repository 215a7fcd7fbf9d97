"""`cm.select`: the choice of a family for one data set."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from copula_mmd.api import summaries
from copula_mmd.api.cautions import warn
from copula_mmd.api.fit import Fit
from copula_mmd.api.fitting import fit_prepared
from copula_mmd.data.dataset import Dataset, prepare
from copula_mmd.display.report import Report
from copula_mmd.errors import InputError, choose
from copula_mmd.inference import selection
from copula_mmd.kernels import Kernel, Profile
from copula_mmd.methods import Model
from copula_mmd.models import Copula, Gaussian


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
        rows = [["family", "tau", "others", "n MMD^2" if by_mmd else "-2 log L", "price", "score"]]
        for c in self.candidates:
            others = list(c.fit.parameters.items())[1:]
            shape = " ".join(f"{name}={value:.3g}" for name, value in others)
            scores = (f"{unit * x:.{digits}f}" for x in (c.misfit, c.price, c.score))
            rows.append(
                [c.fit.result.model.name, f"{c.fit.result.taus.mean():.3f}", shape, *scores]
            )
        notes = [summaries.kernel_note(self.kernel)] if self.kernel else []
        if best.result.model.d == 2 and best.result.dataset.is_binary:
            notes.append("Two columns of two values cannot tell families apart.")
        if self.set_aside:
            notes.append(
                f"The scores leave out the suspects of a first choice ({self.set_aside:,}); "
                "tau uses every row."
            )
        if best.result.model.d > 2:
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
    families: Iterable[str | type[Copula]] | None = None,
    *,
    criterion: str = "mmd",
    ignore_suspects: bool = False,
    weights: ArrayLike | None = None,
    ties: str = "interval",
    serial: bool | None = None,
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
    table = prepare(data, nan_policy, rank, ties, weights, serial)
    result = select_prepared(table, families, criterion, ignore_suspects, options)
    warn(result.best.warnings)
    return result


def select_prepared(
    data: Dataset,
    families: Iterable[str | type[Copula]] | None,
    criterion: str,
    ignore_suspects: bool,
    options: dict[str, Any],
    progress: Callable[[int, int], object] | None = None,
) -> Selection:
    """Select for data that are checked already. `options` describe the kernel."""
    criterion = choose("criterion", criterion, selection.CRITERIA)
    names = [families] if isinstance(families, str | type) else families
    estimators = selection.candidates(criterion, data.samples.d, names, **options)
    if data.samples.d == 2 and data.is_binary:  # Every family fits a 2 × 2 table exactly.
        estimators = [x for x in estimators if x.model.family == Gaussian.family] or estimators
    if not estimators:
        raise InputError("families is empty: name some, or pass None for all.")
    kernel = selection.common_kernel(**options) if criterion == "mmd" else None
    ranking = selection.rank_families(data.samples, estimators, kernel, progress, data.serial)
    set_aside = 0
    if ignore_suspects:
        # A richer family would bend towards the outliers, and hide them.
        is_rich = [len(x.model.family.parameters) > 1 and not x.model.profile for x in estimators]
        first = np.lexsort([ranking.misfit[0] + ranking.price[0], is_rich])[0]
        suspects = fit_prepared(data, estimators[first]).result.outliers.suspects
        if len(suspects) and (rest := data.samples.without(suspects)).varies[0]:
            ranking = selection.rank_families(rest, estimators, kernel, progress, data.serial)
            set_aside = len(suspects)

    misfit, price = ranking.misfit[0], ranking.price[0]
    order = [k for k in np.argsort(misfit + price, kind="stable") if np.isfinite(misfit[k])]
    best = fit_prepared(data, estimators[order[0]])
    ranked = [Candidate(best, float(misfit[order[0]]), float(price[order[0]]))]
    for k in order[1:]:
        if _may_have(estimators[k].model, best.result.taus.mean()):
            ranked.append(
                Candidate(fit_prepared(data, estimators[k]), float(misfit[k]), float(price[k]))
            )
    return Selection(tuple(ranked), criterion, kernel, set_aside)


def _may_have(model: Model, tau: float) -> bool:
    """Whether the model is worth showing beside a winner with this τ."""
    return model.d > 2 or len(model.family.rotations) == 1 or model.sign * tau >= 0
