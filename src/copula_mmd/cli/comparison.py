"""What the `fit` command works out: one model by each method, with and without the suspect rows."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from copula_mmd.api.fit import Fit, GoodnessOfFit
from copula_mmd.api.interval import Interval
from copula_mmd.api.prepared import fit_prepared
from copula_mmd.api.selection import Selection
from copula_mmd.cli.choice import choose_family
from copula_mmd.cli.plan import MOST_COLUMNS_IN_FULL, Plan
from copula_mmd.cli.progress import Progress
from copula_mmd.cli.request import Request, Weights
from copula_mmd.errors import InputError
from copula_mmd.inference.intervals import follows_tau
from copula_mmd.methods import Estimator


@dataclass(frozen=True)
class Comparison:
    request: Request
    selection: Selection | None
    fit: Fit
    """By the method asked for."""
    fits: dict[str, Fit]
    """By every method that applies, but for those `left_out`."""
    left_out: list[str]
    """The methods that would take too long."""
    intervals: dict[str, Interval]
    parameter_intervals: dict[str, dict[str, Interval]]
    """Those that do not follow from τ's, by method and then by name."""
    without_suspects: dict[str, Fit]
    goodness: GoodnessOfFit | None

    @property
    def has_large_matrix(self) -> bool:
        model = self.fit.result.model
        return model.has_matrix and model.d > MOST_COLUMNS_IN_FULL


def compare(
    values: pd.DataFrame, weights: Weights, request: Request, progress: Progress
) -> Comparison:
    data = request.prepared(values, weights)
    family, rotation, selection = request.family, request.rotation, None
    if family == "auto":
        selection = choose_family(data, request, progress)
        family, rotation = selection.best.family, selection.best.rotation
    plan = Plan(data, request, family, rotation)
    progress.expect(plan.total)

    fits, intervals, others = {}, {}, {}
    for method, estimator in plan.estimators.items():
        progress.step(f"Fitting by {method}", plan.fit(method))
        fits[method] = fit = fit_prepared(data, estimator)
        if method in plan.with_intervals:
            progress.step(f"Finding the intervals for {method}", plan.interval(method))
            intervals[method] = request.interval_of(fit, "tau")
            others[method] = {name: request.interval_of(fit, name) for name in _own_parameters(fit)}

    progress.step("Fitting without the suspects", sum(map(plan.fit, plan.refitted)))
    fit, refitted = fits[plan.asked], {x: plan.estimators[x] for x in plan.refitted}
    without = _without(values, weights, fit.suspects, refitted, request)
    goodness = None
    if request.test:
        goodness = fit.goodness_of_fit(
            resamples=request.resamples,
            rng=request.seed,
            progress=progress.counted("Testing the fit", plan.test),
        )
    return Comparison(
        request, selection, fit, fits, plan.left_out, intervals, others, without, goodness
    )


def _own_parameters(fit: Fit) -> list[str]:
    """Those with an interval of their own. Beside a matrix, one would take many refits."""
    model = fit.result.model
    if model.has_matrix:
        return []
    return [name for name in model.family.parameters if not follows_tau(model, name)]


def _without(
    values: pd.DataFrame,
    weights: Weights,
    rows: Any,
    estimators: dict[str, Estimator],
    request: Request,
) -> dict[str, Fit]:
    if not len(rows) or not estimators:
        return {}
    try:
        rest = request.prepared(values.drop(rows), weights)
    except InputError:  # Too few rows are left, or a column is constant without the suspects.
        return {}
    return {method: fit_prepared(rest, estimator) for method, estimator in estimators.items()}
