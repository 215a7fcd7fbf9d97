"""The one rule by which `cm.fit(data)` and the command choose a model."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile
from typing import Any, TypeAlias

import numpy as np

from copula_mmd.api.defaults import default_method
from copula_mmd.api.fit import Fit, VineFit
from copula_mmd.api.prepared import fit_prepared
from copula_mmd.api.selection import (
    Standings,
    candidates_for,
    criterion_for,
    families_for,
    standings_of,
)
from copula_mmd.api.vine.fitting import Challenger
from copula_mmd.data.dataset import Dataset, prepare
from copula_mmd.inference.vine.measures import Contest
from copula_mmd.methods import Estimator
from copula_mmd.pace import OnProgress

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
    standings: Standings
    single: Fit
    """That of the best single family."""
    contest: Contest | None
    """Between it and a vine, if one was tried."""
    fit: Fit
    """That of the winner."""


def choose_model(
    data: Dataset, method: str | None, options: dict[str, Any], stages: Stages = _silent
) -> Choice:
    """The best single family, unless a vine clearly beats it. `options` describe the kernel."""
    standings = choose_family(data, method, options, stages)
    model = standings.best
    estimator = Estimator.of(model, method or default_method(model.family), **options)
    single = fit_prepared(data, estimator)
    if not Challenger.applies(data, single.method):
        return Choice(standings, single, None, single)
    progress = stages(Stage.TRIAL)
    challenger = Challenger(data, single.method, options)
    contest = challenger.against(single.result.estimates, progress)
    fit = VineFit(challenger.whole(stages(Stage.VINE))) if contest.is_won else single
    return Choice(standings, single, contest, fit)


def choose_family(
    data: Dataset, method: str | None, options: dict[str, Any], stages: Stages = _silent
) -> Standings:
    """Among the families that a method can fit, by the criterion that suits it."""
    criterion = criterion_for(method)
    families = families_for(method, data.samples.d)
    estimators = candidates_for(data, families, criterion, options)
    if data.samples.d > MOST_COLUMNS_FOR_ALL:
        # Each family takes a pass over all pairs, but one τ for all of them is refuted by a few.
        progress, few = stages(Stage.FEW_COLUMNS), _few_columns(data)
        rivals = candidates_for(few, families, criterion, options)
        trial = standings_of(few, rivals, criterion, options, progress, ignore_suspects=True)
        finalists = _finalists(trial)
        estimators = [x for x in estimators if x.model.has_matrix or x.model.name in finalists]
    progress = stages(Stage.FAMILIES)
    return standings_of(data, estimators, criterion, options, progress, ignore_suspects=True)


def _few_columns(data: Dataset) -> Dataset:
    """The pair that depends most, which may be all that refutes one τ, and evenly spaced others."""
    samples = data.samples
    strengths = np.abs(np.triu(samples.scatter[0], 1))
    strongest = np.unravel_index(strengths.argmax(), strengths.shape)
    others = np.delete(np.arange(samples.d), strongest)
    spaced = others[np.linspace(0, len(others) - 1, TRIAL_COLUMNS - 2).round().astype(int)]
    weights = None if samples.weights is None else samples.weights[0]
    values = data.values[:, [*strongest, *spaced]]
    return prepare(values, "raise", samples.is_ranked, data.ties, weights, data.is_series)


def _finalists(trial: Standings) -> list[str]:
    """The best of the models that beat every matrix."""
    models = (entry.estimator.model for entry in trial.entries)
    return [model.name for model in takewhile(lambda x: not x.has_matrix, models)][:_FINALISTS]
