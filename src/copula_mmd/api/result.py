"""What is known of one fit: all that its data can tell, or only what was saved."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from copula_mmd.data.dataset import Dataset
from copula_mmd.errors import InputError, NotApplicable, random_generator
from copula_mmd.inference.covariance import propagated, standard_errors
from copula_mmd.inference.intervals import Intervals
from copula_mmd.inference.likelihood import log_likelihood
from copula_mmd.methods import Estimates, Model
from copula_mmd.methods.reweighted.weights import Kept, kept_by
from copula_mmd.models import Copula
from copula_mmd.numerics import Array, Seed
from copula_mmd.outliers.findings import Outliers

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
    def method(self) -> str:
        return self.estimates.estimator.method.name

    def refitted(self, rows: Array, rng: np.random.Generator) -> Copula | None:
        """The copula of a resample (n,) of the rows, or None if that has no fit."""
        data = self.dataset
        estimates = self.estimates.estimator.fit(data.samples.resampled(rows[None]), rngs=[rng])
        if np.isnan(estimates.coordinates).any():
            return None
        return estimates.copula().with_columns(data.columns)

    @property
    @abstractmethod
    def description(self) -> Description: ...

    @property
    @abstractmethod
    def dataset(self) -> Dataset: ...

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
    def outliers(self) -> Outliers:
        return Outliers(self.dataset)

    @cached_property
    def kept(self) -> Kept:
        """For a reweighted fit."""
        return kept_by(self.dataset.samples, self.model, self.estimates.coordinates[0])


class FreshResult(Result):
    """All but the estimate itself is computed on first use."""

    def __init__(self, estimates: Estimates, dataset: Dataset, warnings: tuple[str, ...]) -> None:
        self.estimates, self._dataset, self.warnings = estimates, dataset, warnings
        self._default_ends: dict[str, Array] = {}

    @property
    def dataset(self) -> Dataset:
        return self._dataset

    @property
    def description(self) -> Description:
        data, samples = self.dataset, self.dataset.samples
        is_weighted = samples.weights is not None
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
        return np.asarray(
            standard_errors(self.dataset.samples, self.estimates, self.dataset.serial)[0]
        )

    @cached_property
    def covariance(self) -> Array:
        samples, count = self.dataset.samples, self.model.box.shape[1]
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
        return float(log_likelihood(self.dataset.samples, self.estimates)[0])

    def ends(self, parameter: str, how: Intervals = DEFAULT_INTERVAL, rng: Seed = None) -> Array:
        if how == DEFAULT_INTERVAL and parameter in self._default_ends:
            return self._default_ends[parameter]
        for_these_rows = replace(how, serial=self.dataset.serial)
        ends = for_these_rows.ends(
            self.dataset.samples, self.estimates, parameter, [seeded_generator(rng)]
        )
        if how == DEFAULT_INTERVAL:
            self._default_ends[parameter] = ends[:, 0]
        return ends[:, 0]


def seeded_generator(rng: Seed) -> np.random.Generator:
    """None stands for a fixed seed, so that an analysis gives the same numbers each time."""
    return random_generator(0 if rng is None else rng)
