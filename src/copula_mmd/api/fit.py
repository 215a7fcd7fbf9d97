"""A fit as users hold it: short methods over a `Result`, which does the work.

The subclasses stand beside `Fit` because they need each other: `Fit.from_json` may return one.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from copula_mmd.display.named_matrix import named
from copula_mmd.display.report import Report
from copula_mmd.errors import NotApplicable, integer_in
from copula_mmd.fits import saving, summaries
from copula_mmd.fits.goodness import GoodnessOfFit, goodness_of
from copula_mmd.fits.interval import Interval
from copula_mmd.fits.result import DEFAULT_INTERVAL, FamilyResult, Pair, Result
from copula_mmd.inference.intervals import Intervals
from copula_mmd.methods import Estimator
from copula_mmd.models import Copula
from copula_mmd.numerics import Array, Seed
from copula_mmd.outliers.findings import Finding
from copula_mmd.pace import OnProgress
from copula_mmd.vine import Vine
from copula_mmd.vine import summary as vine_summary
from copula_mmd.vine.export import to_pyvinecopulib
from copula_mmd.vine.result import BOOTSTRAP, NonparametricResult, VineResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from copula_mmd.joint.distribution import Joint


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A fitted copula. Above two dimensions, τ and all that describes it are (d, d) matrices."""

    result: Result

    @property
    def estimator(self) -> Estimator:
        """The model and the method, with the defaults resolved."""
        return self.result.estimates.estimator

    @property
    def family(self) -> str:
        return self.result.family

    @property
    def rotation(self) -> int:
        return self.result.rotation

    @property
    def method(self) -> str:
        return self.result.method

    @property
    def n(self) -> int:
        """The number of rows with two values or more, the suspects among them."""
        return self.result.description.n

    @property
    def omitted(self) -> int:
        """The number of rows left out, for having under two values or a weight of 0."""
        return self.result.description.omitted

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return self.result.description.columns

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.result.warnings

    @property
    def copula(self) -> Copula:
        return self.result.copula

    def pair(self, first: Hashable, second: Hashable) -> Copula:
        """The fitted copula of two columns, by their names or positions."""
        return self.copula.pair(first, second)

    @property
    def tau(self) -> Any:
        """Kendall's τ of the fitted copula."""
        return self.result.by_pair(self.result.taus)

    @property
    def parameters(self) -> dict[str, Any]:
        """Each of the family's parameters by name: a float, or a correlation matrix."""
        values = self.copula.parameters.items()
        return {name: named(x, self.columns) if np.ndim(x) else x for name, x in values}

    @property
    def theta(self) -> Any:
        """The parameter of that name, or None for a family without one."""
        return self.parameters.get("theta")

    @property
    def df(self) -> float | None:
        """Student's degrees of freedom, or None for another family."""
        return self.parameters.get("df")

    @property
    def status(self) -> str:
        """Either "ok" or, if a parameter is at an end of its range, "boundary"."""
        return self.result.status

    @property
    def serial_dependence(self) -> bool:
        """Whether the standard errors and intervals treat the rows as a time series."""
        return self.result.description.is_series

    @property
    def standard_error(self) -> Any:
        """The standard error of τ̂, which allows for the ranking."""
        return self.result.by_pair(self.result.standard_errors, diagonal=0)

    @property
    def covariance(self) -> Array:
        """That of `parameters`, in their order. A matrix gives a row to each pair of columns."""
        names = list(self.parameters)
        if not isinstance(self.result, FamilyResult):
            return named(self.result.covariance, names)
        model = self.result.model
        if model.has_matrix:
            pairs = zip(*np.triu_indices(model.d, 1), strict=True)
            names[:1] = [f"{self.columns[i]}, {self.columns[j]}" for i, j in pairs]
        free = [k for k, name in enumerate(names) if name not in model.family.held]
        whole = np.zeros((len(names), len(names)))
        whole[np.ix_(free, free)] = self.result.covariance
        return named(whole, names)

    @property
    def log_likelihood(self) -> float:
        """Σ log c at the estimate, over the cells that the method used."""
        return self.result.log_likelihood

    @property
    def aic(self) -> float:
        """-2 `log_likelihood`, plus 2 for each estimated, or effective, parameter."""
        return 2 * self.result.parameter_count - 2 * self.log_likelihood

    def confidence_interval(
        self,
        level: float = DEFAULT_INTERVAL.level,
        *,
        method: str = DEFAULT_INTERVAL.method,
        parameter: str = "tau",
        resamples: int = DEFAULT_INTERVAL.resamples,
        subsample_size: int | None = None,
        rng: Seed = None,
    ) -> Interval:
        """The interval (low, high) for "tau" or for one of `parameters`, with a `note`.

        `method` is asymptotic, bootstrap or subsampling. Without `rng` the seed is a fixed one.
        """
        how = Intervals(level, method, resamples, subsample_size)
        return self.result.interval(parameter, how, rng)

    def goodness_of_fit(
        self,
        *,
        resamples: int = 1000,
        rng: Seed = None,
        progress: OnProgress = None,
    ) -> GoodnessOfFit:
        """Test the family by a parametric bootstrap. `progress` is told (done, total)."""
        return goodness_of(self.result, resamples, rng, progress)

    @property
    def weights(self) -> Any:
        """How much of each row a reweighted fit kept, from 0 to 1. None for another method."""
        if self.method != "reweighted":
            return None
        return self.result.dataset.by_row(self.result.kept.rows, "weight")

    @property
    def cell_weights(self) -> Any:
        """The same for each cell, (n, d): a bad cell costs only itself, and not its row."""
        if self.method != "reweighted":
            return None
        return self.result.dataset.by_row(self.result.kept.cells)

    @property
    def outlier_scores(self) -> Any:
        """How odd each row is, for every family and method alike. A suspect's is positive."""
        return self.result.dataset.by_row(self.result.screened.screening.scores, "outlier_score")

    @property
    def suspects(self) -> Any:
        """The rows that are taken for errors, worst first: index labels, or else positions."""
        return self.result.dataset.labels(self.result.screened.screening.suspects)

    @property
    def outliers(self) -> tuple[Finding, ...]:
        """The suspects by what they have in common, such as "52 rows with volume = -999"."""
        return self.result.screened.findings

    @property
    def groups(self) -> tuple[Finding, ...]:
        """The groups that were kept, the largest first. Each has the `tau_without` it."""
        return self.result.groups

    def joint(self, *, margins: Any = None, bounds: Any = None) -> "Joint":
        """The copula with margins, which answers in the data's own units.

        By default a margin is the column's own cdf with Pareto tails, less the cells set aside.

        Args:
            margins: SciPy laws by column. A frozen one is used as it is, and any other is fitted.
            bounds: (low, high) by column, which a default margin never passes.
        """
        from copula_mmd.joint.distribution import Joint

        return Joint.of(self.result, margins, bounds)

    def plot(self, ax: "Axes | None" = None, *, pair: Pair = None) -> "Axes":
        """Draw the data over the fitted contours, with the suspect rows marked."""
        from copula_mmd.display import plots

        return plots.draw(plots.data_and_contours, self.result.subject(pair), ax, pair)

    def plot_criterion(self, ax: "Axes | None" = None, *, pair: Pair = None) -> "Axes":
        """Draw MMD² over τ."""
        from copula_mmd.display import plots

        return plots.draw(plots.criterion, self.result.subject(pair), ax, pair)

    def plot_bandwidth(self, ax: "Axes | None" = None, *, pair: Pair = None) -> "Axes":
        """Draw the MMD estimate of τ over γ, beside the estimates that need no γ."""
        from copula_mmd.display import plots

        return plots.draw(plots.bandwidth, self.result.subject(pair), ax, pair)

    def summary(self) -> str:
        """The fit as a table in plain text."""
        return self._report().text()

    def _report(self) -> Report:
        if isinstance(self.result, NonparametricResult):
            return vine_summary.of_nonparametric(self.result)
        return summaries.of_result(self.result)

    def to_json(self, *, uncertainty: bool = True) -> str:
        """The fit without its data. `uncertainty` adds the errors and the 95% intervals."""
        if isinstance(self.result, NonparametricResult):
            from copula_mmd.vine.saving import dumps

            return dumps(self.result, uncertainty)
        return saving.dumps(self.result, uncertainty)

    @classmethod
    def from_json(cls, text: str | bytes, *, family: type[Copula] | None = None) -> "Fit":
        """Load what `to_json` wrote. What needs the data then raises `NotApplicable`.

        Code is never saved, so a fit of your own family needs that `family` again.
        """
        from copula_mmd.fits.documents import parsed  # Only loading needs pydantic.
        from copula_mmd.fits.loading import loads

        if parsed(text).get("format") == saving.VINE_FORMAT:
            from copula_mmd.vine import saving as vine_saving

            saved = vine_saving.loads(text, family)
            return VineFit(saved) if isinstance(saved, VineResult) else cls(saved)
        return cls(loads(text, family))

    def to_pyvinecopulib(self) -> Any:
        """The fitted copula as a `pyvinecopulib.Bicop`, or a vine as a `Vinecop`."""
        return to_pyvinecopulib(self.copula)

    def _repr_html_(self) -> str:
        return self._report().html()

    def __repr__(self) -> str:
        d = len(self.columns)
        model = f"{self.family} rotated {self.rotation}" if self.rotation else self.family
        size = f"tau={self.tau:.4f}" if d == 2 else f"d={d}"
        return f"<Fit of {model} by {self.method}: {size}, n={self.n}, {self.status}>"


@dataclass(frozen=True, eq=False, repr=False)
class VineFit(Fit):
    """A `Fit` whose copula is a `Vine`. Its errors and intervals take a bootstrap, on first use."""

    result: VineResult

    @property
    def copula(self) -> Vine:
        return self.result.copula

    def confidence_interval(
        self,
        level: float = BOOTSTRAP.level,
        *,
        method: str = BOOTSTRAP.method,
        parameter: str = "tau",
        resamples: int = BOOTSTRAP.resamples,
        subsample_size: int | None = None,
        rng: Seed = None,
        progress: OnProgress = None,
    ) -> Interval:
        """The percentile interval for "tau" or one of `parameters`. `progress` gets (done, total).

        Each resample is ranked anew, and all its trees are fitted with the chosen families.
        """
        how = Intervals(level, method, resamples, subsample_size)
        if how.method != "bootstrap":
            raise NotApplicable('A vine has only intervals by method="bootstrap".')
        return self.result.interval(parameter, how, rng, progress)

    def plot(self, ax: "Axes | None" = None, *, pair: Pair = None, tree: int = 1) -> "Axes":
        """Draw one tree, or the data of a `pair` that the first tree joins."""
        from copula_mmd.vine import trees

        if pair is not None:
            return super().plot(ax, pair=pair)
        return trees.draw_tree(self.copula, integer_in("tree", tree, 1, len(self.copula.trees)), ax)

    def plot_trees(self, count: int = 3) -> "Figure":
        """Draw the first few trees side by side."""
        from matplotlib import pyplot

        from copula_mmd.vine import trees

        return trees.draw_trees(self.copula, integer_in("count", count, 1, 12), pyplot.figure)

    def _report(self) -> Report:
        return vine_summary.of_vine(self.result)

    def to_json(self, *, uncertainty: bool = False) -> str:
        """The fit without its data. `uncertainty` adds τ's bootstrap errors and intervals."""
        from copula_mmd.vine.saving import dumps  # Only this needs pydantic.

        return dumps(self.result, uncertainty)

    def __repr__(self) -> str:
        return f"<Fit of vine by {self.method}: d={self.copula.d}, n={self.n}, {self.status}>"
