"""What the `fit` command works out: one model by each method, with and without the suspect rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from copula_mmd.api.choice import Choice, Stage
from copula_mmd.api.fit import Fit, VineFit
from copula_mmd.api.fitting import fit_without_a_family
from copula_mmd.api.one_family import fit_prepared
from copula_mmd.api.selection import Selection
from copula_mmd.cli.choice import choose_model
from copula_mmd.cli.first_tree import PairEstimates, first_tree
from copula_mmd.cli.plan import MOST_COLUMNS_IN_FULL, Plan
from copula_mmd.cli.progress import Progress
from copula_mmd.cli.request import Request
from copula_mmd.cli.work import Work
from copula_mmd.fits.goodness import GoodnessOfFit
from copula_mmd.fits.interval import Interval
from copula_mmd.inference.intervals import follows_tau
from copula_mmd.reader import Reading
from copula_mmd.vine.fitting import NONPARAMETRIC, fit_vine
from copula_mmd.vine.result import NonparametricResult


@dataclass(frozen=True)
class Comparison:
    request: Request
    choice: Choice | None
    selection: Selection | None
    """That choice's single families."""
    fit: Fit
    """By the method asked for."""
    fits: dict[str, Fit]
    """By every method that applies, but for those `left_out`."""
    intervals: dict[str, Interval]
    goodness: GoodnessOfFit | None
    left_out: list[str] = field(default_factory=list)
    """The methods that would take too long."""
    parameter_intervals: dict[str, dict[str, Interval]] = field(default_factory=dict)
    """Those that do not follow from τ's, by method and then by name."""
    without_suspects: dict[str, Fit] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return NONPARAMETRIC if self.is_nonparametric else self.fit.result.model.name

    @property
    def is_nonparametric(self) -> bool:
        return isinstance(self.fit.result, NonparametricResult)

    @property
    def has_many_taus(self) -> bool:
        return not self.is_nonparametric and self.fit.result.model.has_matrix

    @property
    def has_large_matrix(self) -> bool:
        return self.has_many_taus and len(self.fit.columns) > MOST_COLUMNS_IN_FULL

    @property
    def interval_name(self) -> str:
        return f"{100 * self.request.level:g}% interval"

    def tau_ends(self, method: str, i: int = 0, j: int = 1) -> Sequence[float] | None:
        """Return the interval for the τ of two columns, if it was worked out."""
        interval = self.intervals.get(method)
        return [end[i, j] if np.ndim(end) else end for end in interval] if interval else None


@dataclass(frozen=True)
class VineComparison(Comparison):
    """Each method would choose another vine, so the methods meet only in this one's first tree."""

    fit: VineFit
    first_tree: list[PairEstimates] = field(default_factory=list)

    @property
    def name(self) -> str:
        return "vine"

    @property
    def has_many_taus(self) -> bool:
        return len(self.fit.columns) > 2

    def tau_ends(self, method: str, i: int = 0, j: int = 1) -> Sequence[float] | None:
        joined = (x.interval for x in self.first_tree if x.edge.coordinates == {i, j})
        return next(joined, super().tau_ends(method, i, j))


def compare(reading: Reading, request: Request, progress: Progress) -> Comparison:
    screened = request.screened(reading)
    data = screened.data
    family, rotation = request.family, request.rotation
    choice = selection = None
    if family == NONPARAMETRIC and data.samples.d == 2:
        return _of_no_family(
            fit_without_a_family(screened, request.method), None, request, progress
        )
    if family in ("vine", NONPARAMETRIC):
        progress.expect(Work(data).beside_a_vine())
        count = progress.itemised(Stage.VINE, Work(data).vine_pair())
        pairs = None if family == "vine" else NONPARAMETRIC
        vine = VineFit(fit_vine(screened, request.method, request.kernel, pairs, progress=count))
        return _of_a_vine(vine, None, request, progress)
    if family == "auto":
        choice = choose_model(screened, request, progress)
        if isinstance(choice.fit, VineFit):
            return _of_a_vine(choice.fit, choice, request, progress)
        if isinstance(choice.fit.result, NonparametricResult):
            return _of_no_family(choice.fit, choice, request, progress)
        selection = choice.selection
        family, rotation = choice.fit.family, choice.fit.rotation
    plan = Plan(data, request, family, rotation)
    progress.expect(plan.total_seconds)

    fits, intervals, parameter_intervals = {}, {}, {}
    for method, estimator in plan.estimators.items():
        progress.step(f"Fitting by {method}", plan.fit_seconds(method))
        if method == plan.asked:
            fit = choice.fit if choice else fit_prepared(screened, estimator)
        else:
            fit = fit_prepared(replace(screened, leaves_out=method == "reweighted"), estimator)
        fits[method] = fit
        if method in plan.with_intervals:
            progress.step(f"Finding the intervals for {method}", plan.interval_seconds(method))
            intervals[method] = request.interval_of(fit, "tau")
            parameter_intervals[method] = {
                name: request.interval_of(fit, name) for name in _own_parameters(fit)
            }

    progress.step("Fitting without the suspects", sum(map(plan.fit_seconds, plan.refitted)))
    fit = fits[plan.asked]
    rest = replace(screened, leaves_out=True)
    without_suspects = {
        method: fit_prepared(rest, plan.estimators[method])
        for method in plan.refitted
        if not fits[method].result.screened.leaves_out and len(fit.suspects)
    }
    goodness = _goodness(fit, request, progress)
    return Comparison(
        request,
        choice,
        selection,
        fit,
        fits,
        intervals,
        goodness,
        plan.left_out,
        parameter_intervals,
        without_suspects,
    )


def _of_a_vine(
    fit: VineFit, choice: Choice | None, request: Request, progress: Progress
) -> VineComparison:
    """A vine has no test of fit, so that is of the single family that it beat."""
    work, intervals = Work(fit.result.dataset), {}
    refits = work.vine_refits(request.resamples) if request.interval == "bootstrap" else 0
    progress.expect(refits + work.beside_a_vine())
    if refits and len(fit.columns) > 2:
        intervals[fit.method] = fit.confidence_interval(
            request.level,
            resamples=request.resamples,
            rng=request.seed,
            progress=progress.counted("Refitting the vine", refits),
        )
    count = progress.counted("Fitting the first tree by each method", work.first_tree())
    pairs = first_tree(fit.result, request, intervals.get(fit.method), count)
    progress.step("Finding every pair's tau", work.simulated_tau())
    _ = fit.tau  # Simulated on first use, which must fall in this step of the progress.
    selection = choice.selection if choice else None
    goodness = _goodness(choice.single, request, progress) if choice else None
    fits: dict[str, Fit] = {fit.method: fit}
    return VineComparison(
        request, choice, selection, fit, fits, intervals, goodness, first_tree=pairs
    )


def _of_no_family(
    fit: Fit, choice: Choice | None, request: Request, progress: Progress
) -> Comparison:
    """The nonparametric copula has no other method. The test is of the family that it beat."""
    intervals = {} if request.interval == "none" else {fit.method: request.interval_of(fit, "tau")}
    selection = choice.selection if choice else None
    goodness = _goodness(choice.single, request, progress) if choice else None
    return Comparison(request, choice, selection, fit, {fit.method: fit}, intervals, goodness)


def _goodness(fit: Fit, request: Request, progress: Progress) -> GoodnessOfFit | None:
    if not request.test:
        return None
    work = Work(fit.result.dataset).refits(fit.estimator, request.resamples)
    count = progress.counted("Testing the fit", work)
    return fit.goodness_of_fit(resamples=request.resamples, rng=request.seed, progress=count)


def _own_parameters(fit: Fit) -> list[str]:
    """Those with an interval of their own. Beside a matrix, one would take many refits."""
    model = fit.result.model
    if model.has_matrix:
        return []
    return [name for name in model.family.parameters if not follows_tau(model, name)]
