"""The computations behind a `Fit`. All but the estimate itself is computed on first use."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from copula_mmd.data.dataset import Dataset
from copula_mmd.data.samples import Samples
from copula_mmd.display.named_matrix import named
from copula_mmd.errors import InputError, NotApplicable, choose, random_generator
from copula_mmd.fits.interval import (
    SERIAL_NOTE,
    Interval,
    noted_interval,
    parameter_notes,
    tau_notes,
)
from copula_mmd.inference.covariance import propagated, standard_errors
from copula_mmd.inference.discrepancy import log_likelihood, parameter_count
from copula_mmd.inference.intervals import Intervals, follows_tau, parameter_ends, widened
from copula_mmd.methods import Estimates, Estimator, Model
from copula_mmd.methods.correlation import matrix_of
from copula_mmd.methods.reweighted import Kept, kept_by
from copula_mmd.models import Copula
from copula_mmd.numerics import Array, Seed
from copula_mmd.outliers.findings import Finding
from copula_mmd.outliers.screened import Screened
from copula_mmd.outliers.screening import Group, without
from copula_mmd.pace import OnProgress

if TYPE_CHECKING:
    from copula_mmd.display.plots import PairOfFit

DEFAULT_INTERVAL = Intervals()
MAX_COVARIANCE_VALUES = 10**8
"""The limit on parameters times rows."""

Pair = tuple[Any, Any] | None
"""The names of the two columns that a plot shows."""


@dataclass(frozen=True)
class Description:
    """The facts about a fit's data that are saved with the fit."""

    n: int
    omitted: int
    columns: tuple[Hashable, ...]
    ties: str
    rounded: bool
    """Whether any column's ties counted as intervals."""
    weighted: bool
    serial_dependence: bool
    """Whether the standard errors allow for serial dependence."""


class Result(ABC):
    """A fitted copula with its data: one family, a vine, or the nonparametric copula.

    A result that is loaded from JSON is `restored` with the saved values and no data. Whatever it
    would have to compute starts from `screened`, which then raises `NotApplicable`.
    """

    family: str
    method: str
    copula: Copula
    warnings: tuple[str, ...]

    rotation = 0
    default_interval: ClassVar[Intervals] = DEFAULT_INTERVAL

    @classmethod
    def restored(cls, **saved: Any) -> Self:
        """Return a result that has these attributes, except any that are None, and no data."""
        result = cls.__new__(cls)
        vars(result).update({name: value for name, value in saved.items() if value is not None})
        return result

    @property
    def has_data(self) -> bool:
        return "screened" in vars(self)

    @cached_property
    def screened(self) -> Screened:
        """The data with their suspects. A fit sets them, and a loaded result has none."""
        raise NotApplicable(
            "This needs the data, and a fit loaded from JSON has only what was saved: the "
            "estimates and, as a rule, their standard errors and default 95% intervals. Fit the "
            "data again."
        )

    @property
    def dataset(self) -> Dataset:
        return self.screened.data

    @property
    def samples(self) -> Samples:
        """The samples that the method was given."""
        return self.screened.samples.for_fitting

    @cached_property
    def description(self) -> Description:
        data = self.dataset
        return Description(
            data.n,
            data.omitted,
            data.columns,
            data.ties,
            rounded=self.samples.is_coarse,
            weighted=data.samples.weights is not None,
            serial_dependence=data.serial is not None,
        )

    @cached_property
    def estimates(self) -> Estimates:
        """The estimator and its estimate. Only a `FamilyResult` sets them."""
        raise NotApplicable(
            "This needs one parametric family, which a vine or a nonparametric copula lacks. "
            "Fit a family by its name."
        )

    @property
    def model(self) -> Model:
        return self.estimates.model

    @property
    @abstractmethod
    def status(self) -> str: ...

    @property
    @abstractmethod
    def parameter_count(self) -> float:
        """The number of estimated, or effective, parameters."""

    @property
    @abstractmethod
    def log_likelihood(self) -> float: ...

    @property
    @abstractmethod
    def covariance(self) -> Array:
        """The covariance of the estimated parameters, with each correlation of a matrix as one."""

    @property
    @abstractmethod
    def kept(self) -> Kept:
        """The weights of the rows and cells in a reweighted fit."""

    @cached_property
    def taus(self) -> Array:
        """Kendall's τ of each pair of columns, (P,)."""
        return _pair_taus(self.copula)

    def by_pair(self, values: Array, diagonal: float = 1.0) -> Any:
        """Return values (P,) as a number, or above two dimensions as a matrix."""
        if (d := len(self.description.columns)) == 2:
            return float(values[0])
        matrix = matrix_of(values, d)
        np.fill_diagonal(matrix, diagonal)
        return named(matrix, self.description.columns)

    @cached_property
    def _tau_estimates(self) -> Estimates:
        """The estimates whose sampling error is taken for τ's. Kendall's τ needs no family."""
        return Estimator.kendall(self.samples.d).fit(self.samples)

    @cached_property
    def standard_errors(self) -> Array:
        """The standard errors of the `taus`."""
        errors = standard_errors(self.samples, self._tau_estimates, self.dataset.serial)
        return np.asarray(errors[0])

    @property
    def serial_notes(self) -> list[str]:
        return [SERIAL_NOTE] if self.description.serial_dependence else []

    def interval(
        self, parameter: str, how: Intervals, rng: Seed = None, progress: OnProgress = None
    ) -> Interval:
        """Return the interval for τ or a parameter, whose ends have the shape of the estimate."""
        if parameter != "tau" and parameter not in self.copula.parameters:
            raise InputError(f'parameter must be "tau" or in `parameters`, not {parameter!r}.')
        ends = self.ends(parameter, how, rng, progress)
        low, high = (self.by_pair(end) if parameter == "tau" else float(end[0]) for end in ends)
        return noted_interval(low, high, self.serial_notes)

    @cached_property
    def known_ends(self) -> dict[tuple[str, float, str], Array]:
        """The intervals that were saved or need no resamples, by parameter, level and method."""
        return {}

    def ends(
        self, parameter: str, how: Intervals, rng: Seed = None, progress: OnProgress = None
    ) -> Array:
        """Return the ends (2, P) for the `taus`, or (2, 1) for a parameter."""
        key = parameter, how.level, how.method
        if key in self.known_ends:
            return self.known_ends[key]
        ends = self._ends(parameter, replace(how, serial=self.dataset.serial), rng, progress)
        if how.method == "asymptotic":
            self.known_ends[key] = ends
        return ends

    def _ends(self, parameter: str, how: Intervals, rng: Seed, progress: OnProgress) -> Array:
        if parameter == "tau":
            return tau_ends(self.samples, self._tau_estimates, self.taus, how, rng)
        return how.ends(self.samples, self.estimates, parameter, [seeded_generator(rng)])[:, 0]

    @abstractmethod
    def refits(self, samples: Samples, rng: np.random.Generator) -> Iterator[Copula | None]:
        """Yield the same model's copula for each sample of a batch, or None if it has no fit."""

    @cached_property
    def groups(self) -> tuple[Finding, ...]:
        """The groups that were kept, the largest first."""
        groups = self.screened.groups_in(kept=True)
        return tuple(Finding.of(x, self.dataset, partial(self._tau_without, x)) for x in groups)

    def _tau_without(self, group: Group) -> Any:
        """Return the same model's τ without a group, or Kendall's if the model then has none."""
        rest = without(self.screened.samples, group)
        (copula,) = self.refits(rest, seeded_generator(None))
        taus = np.full(len(self.taus), np.nan) if copula is None else _pair_taus(copula)
        if np.abs(taus).max() <= 1e-6:  # The sign has turned, and the rotation cannot follow.
            taus = _pair_taus(Estimator.kendall(rest.d).fit(rest.for_fitting).copula())
        return self.by_pair(taus)

    def view(self, pair: Pair = None) -> "PairOfFit":
        """Return `view_of` the columns that `pair` names, or else of the worst row's columns."""
        screening, columns = self.screened.screening, self.dataset.columns
        if pair is None:
            return self.view_of(*screening.pair_of(int(screening.scores.argmax())))
        names = list(pair) if np.iterable(pair) and not isinstance(pair, str) else []
        found = [j for j, name in enumerate(columns) if name in names]
        if len(names) != 2 or len(found) != 2:
            raise InputError(f"pair must be two of the columns {list(columns)}, not {pair!r}.")
        return self.view_of(*found)

    def view_of(self, i: int, j: int) -> "PairOfFit":
        """Return what the diagnostic plots need of two columns."""
        from copula_mmd.display.plots import PairOfFit  # Only plots need Matplotlib.

        copula = self.copula.pair(i, j)
        return PairOfFit(self.screened, self._estimator_of(copula), copula, (i, j))

    def _estimator_of(self, pair: Copula) -> Estimator:
        """Return the estimator whose kernel and colour the plots of a pair's copula take."""
        return self.estimates.estimator


class FamilyResult(Result):
    """The fit of one parametric family."""

    def __init__(self, estimates: Estimates, screened: Screened, warnings: tuple[str, ...]) -> None:
        self.estimates, self.screened, self.warnings = estimates, screened, warnings
        self.family = estimates.model.family.name
        self.rotation = estimates.model.rotation
        self.method = estimates.estimator.method.name

    @cached_property
    def copula(self) -> Copula:  # type: ignore[override]
        return self.estimates.copula().with_columns(self.dataset.columns)

    @cached_property
    def taus(self) -> Array:
        return np.asarray(self.estimates.tau[0])

    @property
    def status(self) -> str:
        return "boundary" if self.estimates.boundary[0] else "ok"

    @property
    def parameter_count(self) -> float:
        return parameter_count(self.model)

    @cached_property
    def log_likelihood(self) -> float:
        if not self.model.family.has_density:
            raise NotApplicable(f"The {self.family} copula has no density.")
        return float(log_likelihood(self.samples, self.estimates)[0])

    @cached_property
    def kept(self) -> Kept:
        return kept_by(self.screened.samples, self.model, self.estimates.coordinates[0])

    @cached_property
    def _tau_estimates(self) -> Estimates:
        return self.estimates if self.model.family.parameters else super()._tau_estimates

    @cached_property
    def covariance(self) -> Array:
        samples, count = self.samples, self.model.box.shape[1]
        if not count:
            return np.empty((0, 0))
        if self.model.has_matrix and count * samples.n > MAX_COVARIANCE_VALUES:
            raise InputError(
                f"The covariance of {count:,} parameters from {samples.n:,} rows passes the limit "
                f"of {MAX_COVARIANCE_VALUES:,} values. `standard_error` has no such limit."
            )

        def values(x: Array) -> Array:
            return np.hstack(list(self.model.parameters(x).values()))

        return np.asarray(propagated(samples, self.estimates, self.dataset.serial, values)[0])

    def interval(
        self, parameter: str, how: Intervals, rng: Seed = None, progress: OnProgress = None
    ) -> Interval:
        """Return the interval, with a note on any end that lies at the edge of the range."""
        model = self.model
        parameter = choose("parameter", parameter, ["tau", *model.family.whole.parameters])
        if parameter in model.family.held:
            raise NotApplicable(f"{parameter} was given and not estimated, so it has no interval.")
        if parameter == "tau" or follows_tau(model, parameter):
            taus = self.ends("tau", how, rng)
            ends = taus if parameter == "tau" else parameter_ends(model, taus)
            is_by_pair = model.has_matrix or parameter == "tau"
            notes = tau_notes(taus, model)
        else:
            ends = self.ends(parameter, how, rng)
            is_by_pair = False
            notes = parameter_notes(parameter, ends[:, 0], model)
        low, high = (self.by_pair(end) if is_by_pair else float(end[0]) for end in ends)
        return noted_interval(low, high, notes + self.serial_notes)

    def refits(self, samples: Samples, rng: np.random.Generator) -> Iterator[Copula | None]:
        if not samples.varies.any():  # There may not even be a whole row to fit.
            yield from [None] * samples.replicates
            return
        # Independence estimates nothing, so its refit is a Gaussian copula by Kendall's τ.
        estimator = self._tau_estimates.estimator
        estimates = estimator.fit(samples.for_fitting, rngs=[rng] * samples.replicates)
        for x in estimates.coordinates:
            if np.isnan(x).any():
                yield None
            else:
                yield estimates.model.copula(x).with_columns(self.dataset.columns)


def tau_ends(
    samples: Samples, estimates: Estimates, taus: Array | float, how: Intervals, rng: Seed
) -> Array:
    """Return the intervals (2, P) for the τ of `estimates`, widened to hold the reported `taus`.

    The two differ where Kendall's τ stands in for a copula that has no parameters.
    """
    return widened(how.ends(samples, estimates, "tau", [seeded_generator(rng)])[:, 0], taus)


def _pair_taus(copula: Copula) -> Array:
    d = copula.d
    return np.asarray(np.broadcast_to(copula.tau, (d, d))[np.triu_indices(d, 1)])


def seeded_generator(rng: Seed) -> np.random.Generator:
    """Return a generator, with a fixed seed for None so that an analysis repeats."""
    return random_generator(0 if rng is None else rng)
