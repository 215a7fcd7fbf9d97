"""What the `fit` command works out: one model by each method, with and without the suspect rows."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from copula_mmd.api.defaults import default_method
from copula_mmd.api.fit import Fit, GoodnessOfFit
from copula_mmd.api.interval import Interval
from copula_mmd.api.prepared import fit_prepared
from copula_mmd.api.selection import Selection, criterion_for, families_for, select_prepared
from copula_mmd.cli.progress import Progress
from copula_mmd.data.dataset import Dataset, prepare
from copula_mmd.data.ties import TIES
from copula_mmd.errors import InputError, NotApplicable, choose, number_in
from copula_mmd.inference.intervals import INTERVALS, follows_tau
from copula_mmd.methods import METHODS, Estimator
from copula_mmd.models import COPULAS


@dataclass
class Request:
    """The command's options, checked before a large file is read."""

    family: str
    rotation: int
    method: str | None
    kernel: dict[str, Any]
    interval: str
    level: float
    test: bool
    resamples: int
    seed: int
    rank: bool
    ties: str
    serial: bool | None

    def __post_init__(self) -> None:
        self.family = choose("family", self.family, ["auto", *COPULAS])
        if self.method is not None:
            self.method = choose("method", self.method, METHODS)
        elif self.kernel:
            self.method = "mmd"
        self.interval = choose("interval", self.interval, [*INTERVALS, "none"])
        self.ties = choose("--ties", self.ties, TIES)
        number_in("--level", self.level, 0, 1, ends=False)
        if self.family == "auto" and self.rotation:
            raise InputError("--rotation needs --family, since auto tries every rotation.")

    def prepared(self, values: pd.DataFrame) -> Dataset:
        return prepare(values, "omit", self.rank, self.ties, serial=self.serial)

    def interval_of(self, fit: Fit, parameter: str) -> Interval:
        return fit.confidence_interval(
            self.level,
            method=self.interval,
            parameter=parameter,
            resamples=self.resamples,
            rng=self.seed,
        )

    def estimator(self, family: str, rotation: int, d: int, method: str) -> Estimator:
        return Estimator.resolve(family, method=method, d=d, rotation=rotation, **self.kernel)


@dataclass(frozen=True)
class Comparison:
    request: Request
    selection: Selection | None
    fit: Fit
    """By the method asked for."""
    fits: dict[str, Fit]
    """By every method."""
    intervals: dict[str, Interval]
    parameter_intervals: dict[str, dict[str, Interval]]
    """Those that do not follow from τ's, by method and then by name."""
    without_suspects: dict[str, Fit]
    goodness: GoodnessOfFit | None


def compare(values: pd.DataFrame, request: Request, progress: Progress) -> Comparison:
    data, d = request.prepared(values), values.shape[1]
    family, rotation, selection = request.family, request.rotation, None
    if family == "auto":
        counted = progress.counted("Choosing the family")
        families, criterion = families_for(request.method, d), criterion_for(request.method)
        selection = select_prepared(
            data,
            families,
            criterion,
            ignore_suspects=True,
            options=request.kernel,
            progress=counted,
        )
        family, rotation = selection.best.family, selection.best.rotation

    asked = request.method or default_method(COPULAS[family].family)
    estimators = {}
    for method in ("reweighted", "mmd", "cml", "itau"):
        with suppress(NotApplicable):
            estimators[method] = request.estimator(family, rotation, d, method)
    estimators[asked] = request.estimator(family, rotation, d, asked)
    fits, intervals, others = {}, {}, {}
    for method, estimator in estimators.items():
        progress.step(f"Fitting by {method}")
        fits[method] = fit = fit_prepared(data, estimator)
        if request.interval != "none":
            progress.step(f"Finding the interval for {method}")
            intervals[method] = request.interval_of(fit, "tau")
            others[method] = {name: request.interval_of(fit, name) for name in _own_parameters(fit)}

    progress.step("Fitting without the suspects")
    plain = {
        method: estimator for method, estimator in estimators.items() if method != "reweighted"
    }
    without = _without(values, fits[asked].suspects, plain, request)
    goodness = None
    if request.test:
        goodness = fits[asked].goodness_of_fit(
            resamples=request.resamples,
            rng=request.seed,
            progress=progress.counted("Testing the fit"),
        )
    return Comparison(request, selection, fits[asked], fits, intervals, others, without, goodness)


def _own_parameters(fit: Fit) -> list[str]:
    """Those with an interval of their own. Beside a matrix, one would take many refits."""
    model = fit.result.model
    if model.has_matrix:
        return []
    return [name for name in model.family.parameters if not follows_tau(model, name)]


def _without(
    values: pd.DataFrame, rows: Any, estimators: dict[str, Estimator], request: Request
) -> dict[str, Fit]:
    if not len(rows):
        return {}
    try:
        rest = request.prepared(values.drop(rows))
    except InputError:  # Too few rows are left, or a column is constant without the suspects.
        return {}
    return {method: fit_prepared(rest, estimator) for method, estimator in estimators.items()}
