"""What is known of one fit: all that its data can tell, or only what was saved."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from copula_mmd.data.dataset import Dataset
from copula_mmd.data.samples import Samples
from copula_mmd.display.matrix import named
from copula_mmd.errors import InputError, NotApplicable, random_generator
from copula_mmd.inference.covariance import propagated, standard_errors
from copula_mmd.inference.discrepancy import log_likelihood, parameter_count
from copula_mmd.inference.intervals import Intervals, widened
from copula_mmd.methods import Estimates, Estimator, Model
from copula_mmd.methods.correlation import matrix_of
from copula_mmd.methods.reweighted.weights import Kept, kept_by
from copula_mmd.models import Copula
from copula_mmd.numerics import Array, Seed
from copula_mmd.outliers.findings import Finding
from copula_mmd.outliers.screened import Screened
from copula_mmd.outliers.screening import Group, without

DEFAULT_INTERVAL = Intervals()
MAX_COVARIANCE_VALUES = 10**8
"""Parameters times rows."""


@dataclass(frozen=True)
class Description:
    """The data of a fit, without their values."""

    n: int
    omitted: int
    columns: tuple[Hashable, ...]
    ties: str
    is_rounded: bool
    """Whether any column's ties counted as intervals."""
    is_weighted: bool


class Result(ABC):
    estimates: Estimates
    warnings: tuple[str, ...]

    @property
    def model(self) -> Model:
        return self.estimates.model

    @property
    def family(self) -> str:
        return self.model.family.name

    @property
    def rotation(self) -> int:
        return self.model.rotation

    @property
    def parameter_count(self) -> float:
        """Of those that were estimated."""
        return parameter_count(self.model)

    @property
    def method(self) -> str:
        return self.estimates.estimator.method.name

    def refitted(self, rows: Array, rng: np.random.Generator) -> Copula | None:
        """Return the copula of a resample (n,) of the rows, or None if that has no fit."""
        return self.copula_of(self.screened.samples.of_rows(rows[None]), rng)

    def copula_of(self, samples: Samples, rng: np.random.Generator) -> Copula | None:
        """Return the same model's copula for other samples, or None if they have no fit."""
        if not samples.varies[0]:
            return None
        estimates = self._with_a_tau.fit(samples.for_fitting, rngs=[rng])
        if np.isnan(estimates.coordinates).any():
            return None
        return estimates.copula().with_columns(self.dataset.columns)

    @property
    def _with_a_tau(self) -> Estimator:
        """The fit's estimator or, since independence estimates nothing, Kendall's τ."""
        if self.model.family.parameters:
            return self.estimates.estimator
        return Estimator.kendall(self.model.d)

    @property
    def dataset(self) -> Dataset:
        return self.screened.data

    def by_pair(self, values: Array, diagonal: float = 1.0) -> Any:
        """Return values (P,) as a number, or above two dimensions as a matrix."""
        if (d := len(self.description.columns)) == 2:
            return float(values[0])
        matrix = matrix_of(values, d)
        np.fill_diagonal(matrix, diagonal)
        return named(matrix, self.description.columns)

    @property
    @abstractmethod
    def description(self) -> Description: ...

    @property
    @abstractmethod
    def screened(self) -> Screened: ...

    @property
    @abstractmethod
    def copula(self) -> Copula: ...

    @property
    @abstractmethod
    def taus(self) -> Array:
        """One a pair, (P,)."""

    @property
    @abstractmethod
    def is_series(self) -> bool:
        """Whether the errors allow for serial dependence."""

    @property
    @abstractmethod
    def standard_errors(self) -> Array:
        """Of the taus."""

    @property
    @abstractmethod
    def covariance(self) -> Array:
        """Of the estimated parameters, with a matrix's correlations spelt out."""

    @property
    @abstractmethod
    def log_likelihood(self) -> float: ...

    @abstractmethod
    def ends(self, parameter: str, how: Intervals = DEFAULT_INTERVAL, rng: Seed = None) -> Array:
        """An interval (2, P) for the taus, or (2, 1) for a parameter that does not follow them."""

    @cached_property
    def groups(self) -> tuple[Finding, ...]:
        """The groups that were kept, the largest first."""
        groups = self.screened.groups_in(kept=True)
        return tuple(Finding.of(x, self.dataset, partial(self._tau_without, x)) for x in groups)

    def _tau_without(self, group: Group) -> Any:
        """Return the same model's τ without a group, or Kendall's if the model then has none."""
        rest, d = without(self.screened.samples, group), len(self.dataset.columns)
        copula = self.copula_of(rest, seeded_generator(None))
        pairs = np.triu_indices(d, 1)
        taus = np.broadcast_to(np.nan if copula is None else copula.tau, (d, d))[pairs]
        if np.abs(taus).max() <= 1e-6:  # The sign has turned, and the rotation cannot follow.
            kendall = Estimator.kendall(d).fit(rest.for_fitting).copula()
            taus = np.broadcast_to(kendall.tau, (d, d))[pairs]
        return self.by_pair(taus)

    @cached_property
    def kept(self) -> Kept:
        """For a reweighted fit."""
        return kept_by(self.screened.samples, self.model, self.estimates.coordinates[0])


class FreshResult(Result):
    """All but the estimate itself is computed on first use."""

    def __init__(self, estimates: Estimates, screened: Screened, warnings: tuple[str, ...]) -> None:
        self.estimates, self._screened, self.warnings = estimates, screened, warnings
        self._default_ends: dict[str, Array] = {}

    @property
    def screened(self) -> Screened:
        return self._screened

    @property
    def samples(self) -> Samples:
        """What the method was given."""
        return self.screened.samples.for_fitting

    @cached_property
    def uncertain(self) -> Estimates:
        """The estimates whose sampling error is that of τ."""
        if self.model.family.parameters:
            return self.estimates
        return self._with_a_tau.fit(self.samples)

    @property
    def description(self) -> Description:
        data, samples = self.dataset, self.samples
        is_weighted = data.samples.weights is not None
        return Description(
            data.n, data.omitted, data.columns, data.ties, samples.is_coarse, is_weighted
        )

    @cached_property
    def copula(self) -> Copula:
        return self.estimates.copula().with_columns(self.dataset.columns)

    @property
    def taus(self) -> Array:
        return np.asarray(self.estimates.tau[0])

    @property
    def is_series(self) -> bool:
        return self.dataset.serial is not None

    @cached_property
    def standard_errors(self) -> Array:
        return np.asarray(standard_errors(self.samples, self.uncertain, self.dataset.serial)[0])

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

    @cached_property
    def log_likelihood(self) -> float:
        if not self.model.family.has_density:
            raise NotApplicable(f"The {self.model.family.name} copula has no density.")
        return float(log_likelihood(self.samples, self.estimates)[0])

    def ends(self, parameter: str, how: Intervals = DEFAULT_INTERVAL, rng: Seed = None) -> Array:
        if how == DEFAULT_INTERVAL and parameter in self._default_ends:
            return self._default_ends[parameter]
        for_these_rows = replace(how, serial=self.dataset.serial)
        rngs = [seeded_generator(rng)]
        ends = for_these_rows.ends(self.samples, self.uncertain, parameter, rngs)[:, 0]
        if parameter == "tau":  # An interval for Kendall's τ is widened to hold the fit's own τ.
            ends = widened(ends, self.taus)
        if how == DEFAULT_INTERVAL:
            self._default_ends[parameter] = ends
        return ends


def seeded_generator(rng: Seed) -> np.random.Generator:
    """None stands for a fixed seed, so that an analysis gives the same numbers each time."""
    return random_generator(0 if rng is None else rng)
