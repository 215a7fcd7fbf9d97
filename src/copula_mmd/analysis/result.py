"""The result of a fit. All but the estimate itself is computed on first use."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from copula_mmd.analysis import diagnostics, saving, summaries
from copula_mmd.analysis.data import Data
from copula_mmd.analysis.interval import LEVEL, Interval, interval_of
from copula_mmd.errors import InputError, NotApplicable, choose, number_in
from copula_mmd.inference.goodness import goodness_of_fit
from copula_mmd.inference.intervals import INTERVALS, confidence_intervals
from copula_mmd.inference.standard_errors import standard_errors
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.methods.correlation import matrix_of
from copula_mmd.models import Copula
from copula_mmd.models.vinecopulib import to_pyvinecopulib
from copula_mmd.numerics import Array, Seed

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class GoodnessOfFit:
    """A small p-value says that the data do not come from the fitted family."""

    statistic: float
    """n MMD² between the data and the fit."""
    p_value: float
    p_value_mcse: float
    resamples: int


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A fitted copula. Above two dimensions, τ and all that describes it are (d, d) matrices."""

    estimates: Estimates
    source: Data | saving.Record
    """The ranks or, in a fit that was loaded from JSON, what was saved in their place."""
    warnings: tuple[str, ...] = ()

    @property
    def estimator(self) -> Estimator:
        """The method and its settings, with the defaults resolved."""
        return self.estimates.estimator

    @property
    def family(self) -> str:
        return self.estimator.family.name

    @property
    def rotation(self) -> int:
        return self.estimator.rotation

    @property
    def method(self) -> str:
        return self.estimator.method

    @property
    def n(self) -> int:
        """The number of rows used."""
        return self.source.n

    @property
    def omitted(self) -> int:
        """The number of rows left out for a missing value."""
        return self.source.omitted

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return self.source.columns

    @cached_property
    def copula(self) -> Copula:
        return self.estimator.copula(self.estimates)

    @property
    def tau(self) -> Any:
        """Kendall's τ of the fitted copula."""
        tau, d = self.estimates.tau[0], self.estimator.d
        return float(tau[0]) if d == 2 else matrix_of(tau, d)

    @property
    def theta(self) -> Any:
        """The family's parameter: a float, or a correlation matrix."""
        return self.copula.theta

    @property
    def df(self) -> float | None:
        """Student's degrees of freedom, or None for another family."""
        return getattr(self.copula, "df", None)

    @property
    def status(self) -> str:
        """Either "ok" or, if a parameter is at an end of its range, "boundary"."""
        return "boundary" if self.estimates.boundary[0] else "ok"

    @property
    def weights(self) -> Any:
        """Each row's weight in a reweighted fit, from 0 to 1. None for another method."""
        if self.method != "reweighted":
            return None
        data, weights = self.data, self.estimates.weights
        assert weights is not None
        return data.by_row(weights[0], "weight")

    @property
    def data(self) -> Data:
        if not isinstance(self.source, Data):
            raise NotApplicable(
                "This needs the data, and a fit loaded from JSON has only what was saved: the "
                "estimates, the standard error and the default 95% interval. Fit the data again."
            )
        return self.source

    @property
    def has_uncertainty(self) -> bool:
        """False only for a fit that was saved without its standard error and interval."""
        if isinstance(self.source, Data):
            return True
        has_errors = self.source.standard_errors is not None
        return has_errors and (LEVEL, "asymptotic") in self.source.intervals

    @cached_property
    def standard_error(self) -> Any:
        """The standard error of τ̂, which allows for the ranking."""
        if isinstance(self.source, saving.Record) and self.source.standard_errors is not None:
            errors = self.source.standard_errors
        else:
            errors = standard_errors(self.data.samples, self.estimator, self.estimates)[0]
        d = self.estimator.d
        return float(errors[0]) if d == 2 else matrix_of(errors, d) - np.eye(d)

    def confidence_interval(
        self,
        level: float = LEVEL,
        *,
        method: str = "asymptotic",
        parameter: str = "tau",
        resamples: int = 1000,
        subsample_size: int | None = None,
        rng: Seed = None,
    ) -> Interval:
        """The interval (low, high) for "tau" or "theta". Its `note` explains an end at a boundary.

        `method` is asymptotic, bootstrap or subsampling. Without `rng` the seed is a fixed one.
        """
        parameter = choose("parameter", parameter, ("tau", "theta"))
        level = number_in("level", level, 0, 1, ends=False)
        method = choose("interval method", method, INTERVALS)
        if isinstance(self.source, saving.Record) and (level, method) in self.source.intervals:
            return interval_of(self.source.intervals[level, method], self.estimator, parameter)
        if (level, method) == (LEVEL, "asymptotic"):
            return interval_of(self._default_ends, self.estimator, parameter)
        ends = confidence_intervals(
            self.data.samples,
            self.estimator,
            self.estimates,
            level=level,
            method=method,
            resamples=resamples,
            subsample_size=subsample_size,
            rngs=[generator(rng)],
        )
        return interval_of(np.vstack(ends), self.estimator, parameter)

    @cached_property
    def _default_ends(self) -> Array:
        ends = confidence_intervals(self.data.samples, self.estimator, self.estimates, level=LEVEL)
        return np.vstack(ends)

    def goodness_of_fit(
        self,
        *,
        resamples: int = 1000,
        rng: Seed = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> GoodnessOfFit:
        """Test the family by a parametric bootstrap. `progress` is told (done, total)."""
        (statistic,), (p,) = goodness_of_fit(
            self.data.samples,
            self.estimator,
            self.estimates,
            resamples=resamples,
            rngs=[generator(rng)],
            progress=progress,
        )
        mcse = float(np.sqrt(p * (1 - p) / resamples))
        return GoodnessOfFit(float(statistic), float(p), mcse, int(resamples))

    @cached_property
    def outliers(self) -> diagnostics.Outliers:
        """What `outlier_scores` and `suspects` are made from, by position among the rows used."""
        return diagnostics.find_outliers(self.data.samples, self.copula)

    @property
    def outlier_scores(self) -> Any:
        """The standardised witness function: high at a row where the fit expects no rows."""
        return self.data.by_row(self.outliers.scores, "outlier_score")

    @property
    def suspects(self) -> Any:
        """The rows that the fit cannot explain, worst first: index labels, or else positions."""
        return self.data.labels(self.outliers.suspects)

    def plot(self, ax: "Axes | None" = None, *, pair: tuple[Any, Any] | None = None) -> "Axes":
        """Draw the data over the fitted contours, with the suspect rows marked."""
        from copula_mmd.analysis import plots

        return plots.draw(plots.data_and_contours, self, ax, pair)

    def plot_criterion(
        self, ax: "Axes | None" = None, *, pair: tuple[Any, Any] | None = None
    ) -> "Axes":
        """Draw MMD² over τ."""
        from copula_mmd.analysis import plots

        return plots.draw(plots.criterion, self, ax, pair)

    def plot_bandwidth(
        self, ax: "Axes | None" = None, *, pair: tuple[Any, Any] | None = None
    ) -> "Axes":
        """Draw the MMD estimate of τ over γ, beside the estimates that need no γ."""
        from copula_mmd.analysis import plots

        return plots.draw(plots.bandwidth, self, ax, pair)

    def summary(self) -> str:
        """The fit as a table in plain text."""
        return summaries.of_fit(self).text()

    def to_json(self, *, uncertainty: bool = True) -> str:
        """The fit without its data. `uncertainty` adds the standard error and the 95% interval."""
        return saving.dumps(self, uncertainty)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Load what `to_json` wrote. What needs the data then raises `NotApplicable`."""
        from copula_mmd.analysis.loading import loads  # Only this needs pydantic.

        return cls(*loads(text))

    def to_pyvinecopulib(self) -> Any:
        """The fitted copula as a `pyvinecopulib.Bicop`."""
        return to_pyvinecopulib(self.copula)

    def _repr_html_(self) -> str:
        return summaries.of_fit(self).html()

    def __repr__(self) -> str:
        d, rotation = self.estimator.d, f" rotated {self.rotation}" * bool(self.rotation)
        size = f"tau={self.tau:.4f}" if d == 2 else f"d={d}"
        return (
            f"<Fit of {self.family}{rotation} by {self.method}: {size}, n={self.n}, {self.status}>"
        )


def generator(rng: Seed) -> np.random.Generator:
    """None stands for a fixed seed, so that an analysis gives the same numbers each time."""
    try:
        return np.random.default_rng(0 if rng is None else rng)
    except (TypeError, ValueError) as error:
        raise InputError(f"rng must be a Generator or an integer from 0, not {rng!r}.") from error
