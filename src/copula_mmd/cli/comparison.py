"""What the `fit` command works out: one model by each method, with and without the suspect rows."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from copula_mmd.analysis.data import prepare
from copula_mmd.analysis.fitting import fit_prepared
from copula_mmd.analysis.interval import Interval
from copula_mmd.analysis.result import Fit, GoodnessOfFit
from copula_mmd.analysis.selection import Selection, select_prepared
from copula_mmd.cli.progress import Progress
from copula_mmd.errors import InputError, choose, number_in
from copula_mmd.inference.intervals import INTERVALS
from copula_mmd.methods import METHODS, Estimator
from copula_mmd.models import COPULAS


@dataclass
class Request:
    """The command's options, checked before a large file is read."""

    family: str
    rotation: int
    method: str
    kernel: dict[str, Any]
    interval: str
    level: float
    test: bool
    resamples: int
    seed: int
    rank: bool

    def __post_init__(self) -> None:
        self.family = choose("family", self.family, ["auto", *COPULAS])
        self.method = choose("method", self.method, METHODS)
        self.interval = choose("interval", self.interval, [*INTERVALS, "none"])
        number_in("--level", self.level, 0, 1, ends=False)
        if self.family == "auto" and self.rotation:
            raise InputError("--rotation needs --family, since auto tries every rotation.")


@dataclass(frozen=True)
class Comparison:
    request: Request
    selection: Selection | None
    fits: dict[str, Fit]
    """By method. The suspects are those of the fit by MMD."""
    intervals: dict[str, Interval]
    without_suspects: dict[str, Fit]
    goodness: GoodnessOfFit | None


def compare(values: pd.DataFrame, request: Request, progress: Progress) -> Comparison:
    data = prepare(values, "omit", request.rank)
    family, rotation, selection = request.family, request.rotation, None
    if family == "auto":
        counted = progress.counted("Choosing the family")
        families = _families(request.method, data.samples.d)
        selection = select_prepared(
            data, families, "mmd", ignore_suspects=True, options=request.kernel, progress=counted
        )
        family, rotation = selection.best.family, selection.best.rotation

    usual = ["mmd", "cml", "itau"] if COPULAS[family].family.has_density else ["mmd", "itau"]
    options = {"d": data.samples.d, "rotation": rotation, **request.kernel}
    estimators = {
        m: Estimator.resolve(family, method=m, **options) for m in [*usual, request.method]
    }
    fits, intervals = {}, {}
    for method, estimator in estimators.items():
        progress.step(f"Fitting by {method}")
        fits[method] = fit = fit_prepared(data, estimator)
        if request.interval != "none":
            progress.step(f"Finding the interval for {method}")
            intervals[method] = fit.confidence_interval(
                request.level,
                method=request.interval,
                resamples=request.resamples,
                rng=request.seed,
            )

    progress.step("Looking for outliers")
    without = _without(values, fits["mmd"].suspects, estimators, request.rank)
    goodness = None
    if request.test:
        goodness = fits[request.method].goodness_of_fit(
            resamples=request.resamples,
            rng=request.seed,
            progress=progress.counted("Testing the fit"),
        )
    return Comparison(request, selection, fits, intervals, without, goodness)


def _families(method: str, d: int) -> list[str]:
    """Those that `method` can fit."""
    return [
        name
        for name, cls in COPULAS.items()
        if (cls.family.has_density or not METHODS[method].needs_density)
        and (cls.family.multivariate or d == 2)
    ]


def _without(
    values: pd.DataFrame, rows: Any, estimators: dict[str, Estimator], rank: bool
) -> dict[str, Fit]:
    if not len(rows):
        return {}
    try:
        rest = prepare(values.drop(rows), "omit", rank)
    except InputError:  # Too few rows are left, or a column is constant without the suspects.
        return {}
    return {method: fit_prepared(rest, estimator) for method, estimator in estimators.items()}
