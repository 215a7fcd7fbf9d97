"""`Fit` and `VineFit`: the public interface to a `Result`, which does the computing."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from copula_mmd.display.named_matrix import named
from copula_mmd.display.report import Report
from copula_mmd.errors import NotApplicable, integer_in
from copula_mmd.fits import summaries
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
    """A fitted copula, as `cm.fit` and `Fit.from_json` return it.

    Above two columns, τ, its standard error and its interval's ends are (d, d) matrices.

    >>> import copula_mmd as cm
    >>> fit = cm.fit(cm.Gumbel(2).rvs(1000, rng=0), "gumbel")
    >>> fit.family, round(fit.tau, 1), round(fit.standard_error, 2)
    ('gumbel', 0.5, 0.02)
    """

    result: Result

    @property
    def family(self) -> str:
        """The family's name, or "vine" or "nonparametric"."""
        return self.result.family

    @property
    def rotation(self) -> int:
        """The copula's rotation: 0, 90, 180 or 270."""
        return self.result.rotation

    @property
    def method(self) -> str:
        """The name of the method that made the estimate."""
        return self.result.method

    @property
    def estimator(self) -> Estimator:
        """The model and the method, with the defaults resolved."""
        return self.result.estimates.estimator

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
        """The names of the columns, or their positions if they have no names."""
        return self.result.description.columns

    @property
    def serial_dependence(self) -> bool:
        """Whether the standard errors and intervals treat the rows as a time series."""
        return self.result.description.serial_dependence

    @property
    def warnings(self) -> tuple[str, ...]:
        """The reasons not to trust the fit, which `cm.fit` also raises as `CopulaWarning`."""
        return self.result.warnings

    @property
    def status(self) -> str:
        """Either "ok" or, if a parameter is at an end of its range, "boundary"."""
        return self.result.status

    @property
    def copula(self) -> Copula:
        """The fitted copula."""
        return self.result.copula

    @property
    def tau(self) -> Any:
        """Kendall's τ of the fitted copula."""
        return self.result.by_pair(self.result.taus)

    @property
    def parameters(self) -> dict[str, Any]:
        """Each of the copula's parameters by name: a float, or a correlation matrix."""
        values = self.copula.parameters.items()
        return {name: named(x, self.columns) if np.ndim(x) else x for name, x in values}

    @property
    def theta(self) -> Any:
        """The parameter θ, or None for a family without one."""
        return self.parameters.get("theta")

    @property
    def df(self) -> float | None:
        """Student's degrees of freedom, or None for another family."""
        return self.parameters.get("df")

    @property
    def standard_error(self) -> Any:
        """The standard error of `tau`, which allows for the ranking."""
        return self.result.by_pair(self.result.standard_errors, diagonal=0)

    @property
    def covariance(self) -> Array:
        """The covariance of `parameters`. A matrix gives a row to each pair of columns."""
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

    @property
    def weights(self) -> Any:
        """How much of each row a reweighted fit kept, from 0 to 1. None for another method."""
        if self.method != "reweighted":
            return None
        return self.result.dataset.by_row(self.result.kept.rows, "weight")

    @property
    def cell_weights(self) -> Any:
        """How much of each cell a reweighted fit kept, (n, d). None for another method."""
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

    def pair(self, first: Hashable, second: Hashable) -> Copula:
        """Return the fitted copula of two columns.

        Args:
            first, second: the columns' names or positions. A vine's first tree must join them.

        Returns:
            A bivariate `Copula`.

        >>> import copula_mmd as cm
        >>> fit = cm.fit(cm.Clayton(2, d=3).rvs(500, rng=0), "clayton", method="itau")
        >>> round(fit.pair(0, 2).tau, 1)
        0.5
        """
        return self.copula.pair(first, second)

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
        """Return a confidence interval for τ or for a parameter.

        Args:
            level: the confidence level, between 0 and 1.
            method: "asymptotic", "bootstrap" or "subsampling".
            parameter: "tau", or a name in `parameters`.
            resamples: the number of refits for the last two methods.
            subsample_size: the number of rows in a subsample; by default n/log n.
            rng: the seed of the resamples. None is a fixed seed.

        Returns:
            An `Interval`: (low, high), with a `note` if an end needs one.

        >>> import copula_mmd as cm
        >>> fit = cm.fit(cm.Gumbel(2).rvs(1000, rng=0), "gumbel")
        >>> low, high = fit.confidence_interval(0.99, parameter="theta")
        >>> 1.7 < low < 2 < high < 2.3
        True
        """
        how = Intervals(level, method, resamples, subsample_size)
        return self.result.interval(parameter, how, rng)

    def goodness_of_fit(
        self, *, resamples: int = 1000, rng: Seed = None, progress: OnProgress = None
    ) -> GoodnessOfFit:
        """Test whether the data come from the fitted family, by a parametric bootstrap of the MMD.

        Args:
            resamples: the number of samples that are drawn from the fit and fitted again.
            rng: the seed of those samples. None is a fixed seed.
            progress: a function that is called with (done, total) as the work goes on.

        Returns:
            A `GoodnessOfFit`, whose small `p_value` speaks against the family.

        >>> import copula_mmd as cm
        >>> fit = cm.fit(cm.Clayton(3).rvs(500, rng=0), "gumbel")
        >>> fit.goodness_of_fit(resamples=99).p_value
        0.01
        """
        return goodness_of(self.result, resamples, rng, progress)

    def joint(self, *, margins: Any = None, bounds: Any = None) -> "Joint":
        """Join the copula to a margin for each column, to answer in the data's own units.

        By default a margin is the column's own cdf with Pareto tails, less the cells set aside.

        Args:
            margins: SciPy laws by column. A frozen one is used as it is, and any other is fitted.
            bounds: (low, high) by column, which a default margin never passes.

        Returns:
            A `Joint`, which draws rows and gives probabilities, quantiles and return periods.

        >>> import copula_mmd as cm
        >>> fit = cm.fit(100 * cm.Gumbel(2).rvs(1000, rng=0), "gumbel")
        >>> round(fit.joint(bounds={0: (0, 100)}).quantile(0, 0.99))
        99
        """
        from copula_mmd.joint.distribution import joint_of

        return joint_of(self.result, margins, bounds)

    def plot(self, ax: "Axes | None" = None, *, pair: Pair = None) -> "Axes":
        """Draw the data over the fitted contours, with the suspect rows marked.

        Args:
            ax: the Matplotlib axes to draw on; by default those of a new figure.
            pair: the two columns to show, if there are more.

        Returns:
            The axes.

        >>> import copula_mmd as cm
        >>> ax = cm.fit(cm.Gumbel(2).rvs(200, rng=0), "gumbel").plot()
        """
        from copula_mmd.display import plots

        return plots.draw(plots.data_and_contours, self.result.view(pair), ax)

    def plot_criterion(self, ax: "Axes | None" = None, *, pair: Pair = None) -> "Axes":
        """Draw MMD² as a function of τ.

        Args:
            ax, pair: as in `plot`.

        Returns:
            The axes.

        >>> import copula_mmd as cm
        >>> ax = cm.fit(cm.Gumbel(2).rvs(200, rng=0), "gumbel").plot_criterion()
        """
        from copula_mmd.display import plots

        return plots.draw(plots.criterion, self.result.view(pair), ax)

    def plot_bandwidth(self, ax: "Axes | None" = None, *, pair: Pair = None) -> "Axes":
        """Draw the MMD estimate of τ as a function of γ, beside the estimates that need no γ.

        Args:
            ax, pair: as in `plot`.

        Returns:
            The axes.

        >>> import copula_mmd as cm
        >>> ax = cm.fit(cm.Gaussian(0.5).rvs(200, rng=0), "gaussian").plot_bandwidth()
        """
        from copula_mmd.display import plots

        return plots.draw(plots.bandwidth, self.result.view(pair), ax)

    def summary(self) -> str:
        """Describe the fit: its estimates, their uncertainty, and the rows that were set aside.

        Returns:
            A table with notes, in plain text.

        >>> import copula_mmd as cm
        >>> fit = cm.fit(cm.Gumbel(2).rvs(200, rng=0), "gumbel")
        >>> fit.summary().splitlines()[0]
        'The gumbel copula, fitted by reweighted to 200 rows of 2 columns'
        """
        return self._report().text()

    def _report(self) -> Report:
        if isinstance(self.result, VineResult):
            return vine_summary.of_vine(self.result)
        if isinstance(self.result, NonparametricResult):
            return vine_summary.of_nonparametric(self.result)
        return summaries.of_result(self.result)

    def to_json(self, *, uncertainty: bool = True) -> str:
        """Save the fit without its data.

        Args:
            uncertainty: whether to add the standard errors and the default 95% intervals. A vine's
                take a bootstrap, so by default it leaves them out.

        Returns:
            The JSON text that `Fit.from_json` loads.

        >>> import json, copula_mmd as cm
        >>> json.loads(cm.fit(cm.Gumbel(2).rvs(200, rng=0), "gumbel").to_json())["family"]
        'gumbel'
        """
        from copula_mmd.fits.saving import SavedFit  # Only saving and loading need pydantic.
        from copula_mmd.vine.saving import SavedVineFit

        if isinstance(self.result, FamilyResult):
            return SavedFit.of(self.result, uncertainty).text(indent=2)
        return SavedVineFit.of(self.result, uncertainty).text(indent=2)

    @classmethod
    def from_json(cls, text: str | bytes, *, family: type[Copula] | None = None) -> "Fit":
        """Load a saved fit.

        Args:
            text: what `to_json` returned, or what `copula-mmd fit --json` printed.
            family: the class of a family of your own, since code is never saved. A vine takes a
                list of classes too.

        Returns:
            A `Fit` or a `VineFit`. Its members that need the data raise `NotApplicable`.

        >>> import copula_mmd as cm
        >>> fit = cm.fit(cm.Gumbel(2).rvs(200, rng=0), "gumbel")
        >>> cm.Fit.from_json(fit.to_json()).copula == fit.copula
        True
        """
        from copula_mmd.fits import documents, saving
        from copula_mmd.vine.saving import SavedVineFit

        document = documents.parsed(text)
        is_vine = document.get("format") == saving.VINE_FORMAT
        result = (SavedVineFit if is_vine else saving.SavedFit).load(document, family)
        return VineFit(result) if isinstance(result, VineResult) else Fit(result)

    def to_pyvinecopulib(self) -> Any:
        """Convert the fitted copula for pyvinecopulib.

        Returns:
            A `Bicop`, or for a vine a `Vinecop`.

        >>> import copula_mmd as cm
        >>> cm.fit(cm.Gumbel(2).rvs(200, rng=0), "gumbel").to_pyvinecopulib().family.name
        'gumbel'
        """
        return to_pyvinecopulib(self.copula)

    def _repr_html_(self) -> str:
        return self._report().html()

    def __repr__(self) -> str:
        d = len(self.columns)
        model = f"{self.family} rotated {self.rotation}" if self.rotation else self.family
        size = f"tau={self.tau:.4f}" if d == 2 and not isinstance(self, VineFit) else f"d={d}"
        return f"<Fit of {model} by {self.method}: {size}, n={self.n}, {self.status}>"


@dataclass(frozen=True, eq=False, repr=False)
class VineFit(Fit):
    """A `Fit` whose copula is a `Vine`. Its errors and intervals take a bootstrap, on first use.

    >>> import copula_mmd as cm
    >>> fit = cm.fit(cm.Frank(8, d=3).rvs(200, rng=0), "vine", families=["frank"], truncation=1)
    >>> [edge.copula.family.name for edge in fit.copula.edges]
    ['frank', 'frank']
    """

    result: VineResult

    @property
    def copula(self) -> Vine:
        """The fitted vine."""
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
        """Return a bootstrap percentile interval for every pair's τ, or for a parameter.

        Each resample is ranked anew, and all its trees are fitted with the chosen families.

        Args:
            level, parameter, resamples, rng: as in `Fit.confidence_interval`.
            method, subsample_size: a vine has only "bootstrap", which takes no subsamples.
            progress: a function that is called with (done, total) as the work goes on.

        Returns:
            An `Interval`: (low, high), with a `note` if the rows count as a time series.

        >>> import copula_mmd as cm
        >>> fit = cm.fit(cm.Frank(8, d=3).rvs(200, rng=0), "vine", families=["frank"])
        >>> fit.confidence_interval(0.8, resamples=9).low.shape
        (3, 3)
        """
        how = Intervals(level, method, resamples, subsample_size)
        if how.method != "bootstrap":
            raise NotApplicable('A vine has only intervals by method="bootstrap".')
        return self.result.interval(parameter, how, rng, progress)

    def plot(self, ax: "Axes | None" = None, *, pair: Pair = None, tree: int = 1) -> "Axes":
        """Draw one tree of the vine, or the data of one pair of columns.

        Args:
            ax: the Matplotlib axes to draw on; by default those of a new figure.
            pair: two columns that the first tree joins, to draw as `Fit.plot` does.
            tree: the number of the tree, from 1.

        Returns:
            The axes.

        >>> import copula_mmd as cm
        >>> ax = cm.fit(cm.Frank(8, d=3).rvs(200, rng=0), "vine", families=["frank"]).plot()
        """
        from copula_mmd.vine import trees

        if pair is not None:
            return super().plot(ax, pair=pair)
        return trees.draw_tree(self.copula, integer_in("tree", tree, 1, len(self.copula.trees)), ax)

    def plot_trees(self, count: int = 3) -> "Figure":
        """Draw the first few trees side by side.

        Args:
            count: the most trees to draw, up to 12.

        Returns:
            A new Matplotlib figure.

        >>> import copula_mmd as cm
        >>> fit = cm.fit(cm.Frank(8, d=3).rvs(200, rng=0), "vine", families=["frank"])
        >>> figure = fit.plot_trees(2)
        """
        from matplotlib import pyplot

        from copula_mmd.vine import trees

        return trees.draw_trees(self.copula, integer_in("count", count, 1, 12), pyplot.figure)

    def to_json(self, *, uncertainty: bool = False) -> str:
        return super().to_json(uncertainty=uncertainty)
