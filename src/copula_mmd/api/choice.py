"""The one rule by which `cm.fit(data)` and the command choose a model."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import TypeAlias

import numpy as np

from copula_mmd.api.fit import Fit, VineFit
from copula_mmd.api.request import Request, fit_prepared
from copula_mmd.api.selection import Selection, candidates_for, selection_among
from copula_mmd.data.samples import Samples
from copula_mmd.errors import NotApplicable, choose
from copula_mmd.inference.nonparametric import nonparametric_if_better
from copula_mmd.inference.selection import CRITERIA, Ranking, common_kernel, rank_families
from copula_mmd.methods import METHODS, Estimator
from copula_mmd.models import COPULAS
from copula_mmd.outliers.screened import Screened
from copula_mmd.pace import OnProgress
from copula_mmd.vine.fitting import GrowingVine
from copula_mmd.vine.likelihood import VuongTest
from copula_mmd.vine.result import NonparametricResult

MOST_COLUMNS_FOR_ALL = 30
"""With more, the families without a matrix first compete on a few of the columns."""
TRIAL_COLUMNS = 12

_FINALISTS = 2
"""A few columns cannot part families as alike as Clayton's and the rotated Joe."""


Stages: TypeAlias = Callable[[str], OnProgress]
"""Takes the name of a stage that begins, and returns the callback for that stage's progress."""


@dataclass(frozen=True)
class Choice:
    selection: Selection
    single: Fit
    """The fit of the best single family."""
    vuong: VuongTest | None
    """The test of a vine against that family, if one was tried."""
    fit: Fit
    """The fit of the winner."""


def choose_model(screened: Screened, request: Request, stages: Stages = lambda _: None) -> Choice:
    """Return the best single family, unless a vine or the nonparametric copula clearly beats it."""
    selection = choose_family(screened, request, stages)
    model = selection[0].estimator.model
    single = fit_prepared(screened, request.estimator(model), request.start, request.rng)
    fit, vuong = single, None
    if request.steers_search:
        return Choice(selection, single, vuong, fit)
    if model.d > 2 and GrowingVine.applies(screened.data, single.method):
        growing = GrowingVine(screened, single.method, request.kernel)
        vuong = growing.against(single.result.estimates, stages("Trying a vine"))
        if vuong.prefers_vine:
            fit = VineFit(growing.finished(stages("Fitting the vine")))
    elif model.d == 2 and request.method in (None, "reweighted"):
        pair, serial = screened.samples.for_fitting, screened.data.serial
        if copula := nonparametric_if_better(pair, single.copula, serial):
            fit = Fit(NonparametricResult(copula, screened, request.method, beaten=model.name))
    return Choice(selection, single, vuong, fit)


def choose_family(screened: Screened, request: Request, stages: Stages) -> Selection:
    """Rank the families that a method can fit, by the criterion that suits it."""
    method, options = request.method, request.kernel
    criterion, d = _criterion_for(method), screened.samples.d
    families = _families_for(method, d)
    estimators = candidates_for(screened.samples, families, criterion, options)
    if d > MOST_COLUMNS_FOR_ALL:
        # Scoring all pairs is slow, and a few columns can show that no one τ suits them all.
        progress = stages("Trying the families on a few columns")
        few = _few_columns(screened.screening.rest)
        rivals = candidates_for(few, families, criterion, options)
        kernel = common_kernel(**options)
        trial = rank_families([few], criterion, rivals, kernel, progress, screened.data.serial)
        finalists = _finalists(trial)
        estimators = [x for x in estimators if x.model.has_matrix or x.model.name in finalists]
    progress = stages("Choosing the family")
    return selection_among(screened, estimators, criterion, options, progress, ignore_suspects=True)


def _criterion_for(method: str | None) -> str:
    by_method = {name: criterion for criterion, name in CRITERIA.items()}
    return by_method.get(choose("method", method or "reweighted", METHODS), "reweighted")


def _families_for(method: str | None, d: int) -> list[str] | None:
    """Return the families that the method can fit. None stands for all."""
    if method is None:
        return None
    found = []
    for name in COPULAS:
        with suppress(NotApplicable):
            Estimator.resolve(name, method=method, d=d)
            found.append(name)
    if not found:
        Estimator.resolve("gaussian", method=method, d=d)  # Raises the reason.
    return found


def _few_columns(samples: Samples) -> Samples:
    """Return evenly spaced columns and the strongest pair, which alone may refute a shared τ."""
    strengths = np.abs(np.triu(samples.scatter[0], 1))
    strongest = np.unravel_index(strengths.argmax(), strengths.shape)
    others = np.delete(np.arange(samples.d), strongest)
    spaced = others[np.linspace(0, len(others) - 1, TRIAL_COLUMNS - 2).round().astype(int)]
    return samples.columns([*map(int, strongest), *spaced.tolist()])


def _finalists(trial: Ranking) -> list[str]:
    """Return the best of the models that beat every matrix."""
    models = (trial.candidates[k].model for k in trial.order())
    ahead = takewhile(lambda model: not model.has_matrix, models)
    return [model.name for model in ahead][:_FINALISTS]
