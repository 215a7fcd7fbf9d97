"""What the `fit` command works out: one model by each method, with and without the suspect rows."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from copula_mmd.api.choice import Choice, choose_model
from copula_mmd.api.fit import Fit, VineFit
from copula_mmd.api.request import Request, fit_as_named, fit_prepared
from copula_mmd.cli.terminal import Progress
from copula_mmd.data.dataset import prepare
from copula_mmd.data.ranks import TIES
from copula_mmd.errors import InputError, NotApplicable, choose, number_in
from copula_mmd.fits.goodness import GoodnessOfFit
from copula_mmd.fits.interval import Interval
from copula_mmd.fits.result import tau_ends
from copula_mmd.inference.intervals import INTERVALS, Intervals, follows_tau
from copula_mmd.methods import METHODS, Estimator
from copula_mmd.models import COPULAS, Nonparametric
from copula_mmd.numerics import Array
from copula_mmd.outliers.screened import Screened
from copula_mmd.outliers.screening import RULES
from copula_mmd.reader import Reading
from copula_mmd.vine import Edge
from copula_mmd.vine.fitting import NONPARAMETRIC
from copula_mmd.vine.growth import CRITERION_OF_METHOD, model_of

COMPARED_METHODS = ("reweighted", "mmd", "cml", "itau")
MOST_COLUMNS_IN_FULL = 4
"""With more, only the method asked for gets intervals, and the tables show only some pairs."""
MOST_COLUMNS_COMPARED = 50
"""With more, only the method asked for is fitted, and only the pairs shown get intervals.

Each method takes a pass over all pairs, and a matrix's intervals take the cube of their number.
"""

_PAIRS_AT_EACH_END = 3
_LINES = re.compile(r"\s*\d{1,12}(-\d{1,12})?([,\s]+\d{1,12}(-\d{1,12})?)*[,\s]*")


@dataclass
class FitOptions:
    """The command's options, checked before a large file is read."""

    family: str
    rotation: int
    method: str | None
    set_aside: str | None
    kernel: dict[str, Any]
    interval: str
    level: float
    test: bool
    resamples: int
    seed: int
    rank: bool
    ties: str
    serial: bool | None
    in_full: bool
    """Whether every method gets its fit and its intervals, however many the columns."""
    lists_every_pair: bool
    """Whether an output shows every pair of columns, so that each needs its interval."""

    def __post_init__(self) -> None:
        self.family = choose("family", self.family, ["auto", "vine", NONPARAMETRIC, *COPULAS])
        if self.method is not None:
            methods = METHODS if self.family in ("auto", *COPULAS) else CRITERION_OF_METHOD
            self.method = choose("method", self.method, methods)
        self.interval = choose("interval", self.interval, [*INTERVALS, "none"])
        self.ties = choose("--ties", self.ties, TIES)
        number_in("--level", self.level, 0, 1, ends=False)
        if self.family == "auto" and self.rotation:
            raise InputError("--rotation needs --family, since auto tries every rotation.")
        if self.family in ("vine", NONPARAMETRIC) and (self.rotation or self.test):
            option = "--rotation" if self.rotation else "--test"
            raise InputError(f"{option} needs one family, which --family {self.family} is not.")
        if self.family == NONPARAMETRIC and self.kernel:
            option = min(self.kernel)
            raise InputError(f"--{option} is the MMD's, which --family nonparametric does not use.")
        if self.set_aside is not None and not _LINES.fullmatch(self.set_aside):
            self.set_aside = choose("--set-aside", self.set_aside, RULES)


@dataclass
class MethodFit:
    """The model as one method fits it."""

    fit: Fit
    intervals: dict[str, Interval] = field(default_factory=dict)
    """Those of "tau", and of the parameters that do not follow from it."""
    without_suspects: Fit | None = None


class PairFit(NamedTuple):
    """A pair of columns in a vine's first tree."""

    edge: Edge
    taus: dict[str, float]
    """By each method that can fit the edge's family."""


class Suspect(NamedTuple):
    """A suspect row, with the two columns in which it stands out."""

    line: int
    label: str | None
    score: float
    pair: list[int]


@dataclass
class Comparison:
    """All that the command shows or writes."""

    reading: Reading
    options: FitOptions
    fit: Fit
    """By the method asked for."""
    choice: Choice | None
    methods: dict[str, MethodFit] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    """The methods that apply, but were not fitted to so many columns."""
    first_tree: list[PairFit] = field(default_factory=list)
    """Each method would choose another vine, so they are compared only on this one's first tree."""
    own_intervals: dict[tuple[int, int], Sequence[float]] = field(default_factory=dict)
    """Those of single pairs of columns, each from a fit of that pair alone."""
    goodness: GoodnessOfFit | None = None

    @property
    def is_one_family(self) -> bool:
        return self.fit.family in COPULAS

    @property
    def name(self) -> str:
        return self.fit.result.model.name if self.is_one_family else self.fit.family

    @property
    def has_many_taus(self) -> bool:
        if self.is_one_family:
            return self.fit.result.model.has_matrix
        return len(self.fit.columns) > 2

    @property
    def tested(self) -> Fit:
        """The fit for the test: only a family has one, even where a vine beat that family."""
        return self.choice.single if self.choice else self.fit

    @property
    def interval_name(self) -> str:
        return f"{100 * self.options.level:g}% interval"

    def tau_ends(self, method: str, i: int = 0, j: int = 1) -> Sequence[float] | None:
        """Return the interval for the τ of two columns, if it was worked out."""
        if interval := self.methods[method].intervals.get("tau"):
            return [of_pair(end, i, j) for end in interval]
        return self.own_intervals.get((i, j)) or self.own_intervals.get((j, i))

    def extreme_pairs(self) -> Array:
        """Return the positions, among all pairs, of the few highest and the few lowest τ."""
        order = np.argsort(-self.fit.result.taus, kind="stable")
        return np.concatenate([order[:_PAIRS_AT_EACH_END], order[-_PAIRS_AT_EACH_END:]])

    def suspects(self, most: int | None = None) -> list[Suspect]:
        """Return the suspect rows, the worst first."""
        screening, labels = self.fit.result.screened.screening, self.reading.labels
        found = []
        for at, line in zip(screening.suspects[:most], self.fit.suspects, strict=False):
            label = None if labels is None else str(labels[line])
            score = float(screening.scores[at])
            found.append(Suspect(int(line), label, score, list(screening.pair_of(at))))
        return found


def of_pair(value: Any, i: int, j: int) -> float:
    """Return the value for two columns, from a matrix or from one number for all pairs."""
    return float(value[i, j] if np.ndim(value) else value)


def compare(reading: Reading, options: FitOptions, progress: Progress) -> Comparison:
    """Screen the rows, fit the model as `cm.fit` does, and then fit it by the other methods."""
    request = Request(options.family, options.method, options.kernel, options.rotation)
    screened = _screened(reading, options, request.sets_errors_aside)
    if request.family is None:
        choice = choose_model(screened, request, progress.step)
        fit = choice.fit
    else:
        count = progress.step(f"Fitting the {options.family} copula")
        choice, fit = None, fit_as_named(screened, request, count)
    found = Comparison(reading, options, fit, choice)

    if isinstance(fit, VineFit):
        _add_first_tree(found, fit, progress)
    elif found.is_one_family:
        _add_each_method(found, screened, progress)
    else:
        found.methods[fit.method] = MethodFit(fit, _intervals(fit, options))
    if options.test:
        found.goodness = found.tested.goodness_of_fit(
            resamples=options.resamples, rng=options.seed, progress=progress.step("Testing the fit")
        )
    return found


def _screened(reading: Reading, options: FitOptions, by_default: bool) -> Screened:
    data = prepare(
        reading.values,
        "omit",
        options.rank,
        options.ties,
        reading.weights,
        options.serial,
        reading.place,
    )
    data = replace(data, categorical=reading.categorical)
    rule: str | list[int] | None = options.set_aside
    if options.set_aside is not None and options.set_aside not in RULES:
        rule = _lines_in(options.set_aside, reading)
    return Screened.of(data, rule, by_default)


def _lines_in(text: str, reading: Reading) -> list[int]:
    """Return the lines of data that a list such as 3,17,40-45 names."""
    lines: list[int] = []
    for part in re.finditer(r"(\d+)(?:-(\d+))?", text):
        first, last = int(part[1]), int(part[2] or part[1])
        if last < first:
            raise InputError(f"--set-aside has the range {part[0]}, which runs backwards.")
        found = reading.values.loc[first:last].index.tolist()
        if not found:
            raise InputError(f"--set-aside names {reading.place} {part[0]}, which holds no data.")
        lines += found
    return lines


def _add_each_method(found: Comparison, screened: Screened, progress: Progress) -> None:
    asked, options, d = found.fit, found.options, len(found.fit.columns)
    in_full = options.in_full or d <= MOST_COLUMNS_IN_FULL
    for method in dict.fromkeys([*COMPARED_METHODS, asked.method]):
        try:
            estimator = Estimator.resolve(
                asked.family, method=method, d=d, rotation=asked.rotation, **options.kernel
            )
        except NotApplicable:
            continue
        if method == asked.method:
            fit = asked
        elif in_full or d <= MOST_COLUMNS_COMPARED:
            progress.step(f"Fitting by {method}")
            fit = fit_prepared(replace(screened, leaves_out=method == "reweighted"), estimator)
        else:
            found.left_out.append(method)
            continue
        found.methods[method] = result = MethodFit(fit)
        if d > MOST_COLUMNS_COMPARED and found.has_many_taus and not options.lists_every_pair:
            _add_extreme_intervals(found)
        elif in_full or fit is asked:
            progress.step(f"Finding the intervals for {method}")
            result.intervals = _intervals(fit, options, *_own_parameters(fit))
        uses_suspects = len(fit.suspects) and not fit.result.screened.leaves_out
        if in_full and uses_suspects:
            result.without_suspects = fit_prepared(replace(screened, leaves_out=True), estimator)


def _add_extreme_intervals(found: Comparison) -> None:
    fit, options, data = found.fit, found.options, found.fit.result.dataset
    if options.interval == "none":
        return
    how = Intervals(options.level, options.interval, options.resamples, serial=data.serial)
    for position in found.extreme_pairs():
        i, j = data.samples.pairs[position]
        pair = fit.result.screened.samples.pair(i, j)
        estimates = Estimator.of(model_of(fit.pair(i, j)), fit.method, **options.kernel).fit(pair)
        ends = tau_ends(pair, estimates, fit.tau[i, j], how, options.seed)
        found.own_intervals[i, j] = ends[:, 0].tolist()


def _own_parameters(fit: Fit) -> list[str]:
    """Return the parameters with an interval of their own. Beside a matrix, one costs too much."""
    model = fit.result.model
    if model.has_matrix:
        return []
    return [name for name in model.family.parameters if not follows_tau(model, name)]


def _intervals(fit: Fit, options: FitOptions, *parameters: str) -> dict[str, Interval]:
    if options.interval == "none":
        return {}
    how: dict[str, Any] = {"method": options.interval, "resamples": options.resamples}
    return {
        name: fit.confidence_interval(options.level, parameter=name, rng=options.seed, **how)
        for name in ("tau", *parameters)
    }


def _add_first_tree(found: Comparison, fit: VineFit, progress: Progress) -> None:
    options = found.options
    found.methods[fit.method] = result = MethodFit(fit)
    if options.interval == "bootstrap" and len(fit.columns) > 2:
        count = progress.step("Refitting the vine")
        result.intervals["tau"] = fit.confidence_interval(
            options.level, resamples=options.resamples, rng=options.seed, progress=count
        )
    edges = [edge for edge in fit.copula.trees[0] if not edge.is_independent]
    count = progress.step("Fitting the first tree by each method")
    for done, edge in enumerate(edges):
        count(done, len(edges))
        if options.interval != "none" and not result.intervals:
            how = Intervals(options.level, options.interval, options.resamples)
            ends = fit.result.edge_interval(edge, how, options.seed)
            found.own_intervals[edge.first, edge.second] = ends
        found.first_tree.append(PairFit(edge, _taus_of(edge, fit, options)))


def _taus_of(edge: Edge, fit: VineFit, options: FitOptions) -> dict[str, float]:
    """Return the τ of an edge of the first tree by each method that can fit its family."""
    pair = fit.result.dataset.samples.pair(edge.first, edge.second)
    own = float(edge.copula.tau)
    if isinstance(edge.copula, Nonparametric):  # Of the other methods, only itau needs no family.
        return {"itau": Estimator.kendall().fit(pair).tau.item(), fit.method: own}
    taus = {}
    for method in COMPARED_METHODS:
        if method == fit.method:
            taus[method] = own
            continue
        with suppress(NotApplicable):
            estimator = Estimator.of(model_of(edge.copula), method, **options.kernel)
            taus[method] = estimator.fit(pair).tau.item()
    return taus
