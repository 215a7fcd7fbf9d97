"""The one rule by which `cm.fit(data)` and the command choose a model."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile
from typing import Any, TypeAlias

import numpy as np

from copula_mmd.api.fit import Fit, VineFit
from copula_mmd.api.one_family import default_method, fit_prepared
from copula_mmd.api.selection import (
    Selection,
    candidates_for,
    criterion_for,
    families_for,
    selection_among,
)
from copula_mmd.data.samples import Samples
from copula_mmd.inference.nonparametric import nonparametric_if_better
from copula_mmd.inference.selection import Ranking, common_kernel, rank_families
from copula_mmd.methods import Estimator
from copula_mmd.outliers.screened import Screened
from copula_mmd.pace import OnProgress
from copula_mmd.vine.fitting import GrowingVine, nonparametric_result
from copula_mmd.vine.likelihood import VuongTest

MOST_COLUMNS_FOR_ALL = 30
"""With more, the families without a matrix first compete on a few of the columns."""
TRIAL_COLUMNS = 12

_FINALISTS = 2
"""A few columns cannot part families as alike as Clayton's and the rotated Joe."""


class Stage(StrEnum):
    FEW_COLUMNS = "Trying the families on a few columns"
    FAMILIES = "Choosing the family"
    TRIAL = "Trying a vine"
    VINE = "Fitting the vine"


Stages: TypeAlias = Callable[[Stage], OnProgress]
"""Called as each stage begins. It returns the callback for that stage's progress."""


def _silent(stage: Stage) -> None:
    return None


@dataclass(frozen=True)
class Choice:
    selection: Selection
    single: Fit
    """The fit of the best single family."""
    vuong: VuongTest | None
    """The test of a vine against that family, if one was tried."""
    fit: Fit
    """The fit of the winner."""


def choose_model(
    screened: Screened, method: str | None, options: dict[str, Any], stages: Stages = _silent
) -> Choice:
    """Return the best single family, unless a vine or the nonparametric copula clearly beats it.

    `options` describe the kernel.
    """
    selection = choose_family(screened, method, options, stages)
    model = selection[0].estimator.model
    estimator = Estimator.of(model, method or default_method(model.family), **options)
    single = fit_prepared(screened, estimator)
    if model.d == 2:
        return Choice(selection, single, None, _nonparametric_or(single, method))
    if not GrowingVine.applies(screened.data, single.method):
        return Choice(selection, single, None, single)
    progress = stages(Stage.TRIAL)
    growing = GrowingVine(screened, single.method, options)
    vuong = growing.against(single.result.estimates, progress)
    fit = VineFit(growing.whole(stages(Stage.VINE))) if vuong.prefers_vine else single
    return Choice(selection, single, vuong, fit)


def _nonparametric_or(best: Fit, method: str | None) -> Fit:
    """Return the nonparametric fit of two columns if it clearly wins. Only the default tries it."""
    screened = best.result.screened
    if method not in (None, "reweighted"):
        return best
    copula = nonparametric_if_better(
        screened.samples.for_fitting, best.copula, screened.data.serial
    )
    if copula is None:
        return best
    return Fit(nonparametric_result(screened, copula, beaten=best.result.model.name))


def choose_family(
    screened: Screened, method: str | None, options: dict[str, Any], stages: Stages = _silent
) -> Selection:
    """Rank the families that a method can fit, by the criterion that suits it."""
    criterion, d = criterion_for(method), screened.samples.d
    families = families_for(method, d)
    estimators = candidates_for(screened.samples, families, criterion, options)
    if d > MOST_COLUMNS_FOR_ALL:
        # Scoring all pairs is slow, and a few columns can show that no one τ suits them all.
        progress, few = stages(Stage.FEW_COLUMNS), _few_columns(screened.screening.rest)
        rivals = candidates_for(few, families, criterion, options)
        kernel = common_kernel(**options)
        trial = rank_families([few], criterion, rivals, kernel, progress, screened.data.serial)
        finalists = _finalists(trial)
        estimators = [x for x in estimators if x.model.has_matrix or x.model.name in finalists]
    progress = stages(Stage.FAMILIES)
    return selection_among(screened, estimators, criterion, options, progress, ignore_suspects=True)


def _few_columns(samples: Samples) -> Samples:
    """Return evenly spaced columns and the strongest pair, which alone may refute a shared τ."""
    strengths = np.abs(np.triu(samples.scatter[0], 1))
    strongest = np.unravel_index(strengths.argmax(), strengths.shape)
    others = np.delete(np.arange(samples.d), strongest)
    spaced = others[np.linspace(0, len(others) - 1, TRIAL_COLUMNS - 2).round().astype(int)]
    return samples.columns([*map(int, strongest), *spaced.tolist()])


def _finalists(trial: Ranking) -> list[str]:
    """Return the best of the models that beat every matrix."""
    ahead = takewhile(lambda model: not model.has_matrix, trial.models_in_order())
    return [model.name for model in ahead][:_FINALISTS]
