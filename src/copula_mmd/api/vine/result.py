"""What is known of a fitted vine. All its uncertainty comes from a bootstrap."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, NoReturn

import numpy as np
from scipy.special import ndtr

from copula_mmd.api.result import FreshResult, Result, seeded_generator
from copula_mmd.api.saved import Record, SavedResult
from copula_mmd.data.dataset import Dataset
from copula_mmd.data.samples import Samples
from copula_mmd.errors import InputError, NotApplicable
from copula_mmd.inference.intervals import Intervals
from copula_mmd.inference.resampling import resampled_rows
from copula_mmd.inference.vine import measures
from copula_mmd.inference.vine.growth import Recipe, refit_vine
from copula_mmd.inference.vine.rows import Rows
from copula_mmd.methods import Estimates
from copula_mmd.methods.reweighted.weights import Kept
from copula_mmd.models.vine import Edge, Vine
from copula_mmd.numerics import Array, Seed
from copula_mmd.pace import OnProgress, paced_resamples

BOOTSTRAP = Intervals(method="bootstrap", resamples=200)

_RESAMPLED_TAU_DRAWS = 2**11


class Resamples(NamedTuple):
    """Those that have a fit."""

    taus: Array
    """(B, P)."""
    parameters: Array
    """(B, K)."""


class VineResult(Result):
    vine: Vine
    _method: str

    @property
    def estimates(self) -> NoReturn:  # type: ignore[override]
        raise NotApplicable(
            "This needs one family, and a vine has one for each pair. Fit two of the columns."
        )

    @property
    def method(self) -> str:
        return self._method

    @property
    def copula(self) -> Vine:
        return self.vine

    @property
    def taus(self) -> Array:
        d = self.vine.d
        return np.asarray(np.broadcast_to(self.vine.tau, (d, d))[np.triu_indices(d, 1)])


class SavedVine(VineResult, SavedResult):
    def __init__(self, vine: Vine, method: str, record: Record, warnings: tuple[str, ...]) -> None:
        self.vine, self._method, self._record, self.warnings = vine, method, record, warnings


class FreshVine(VineResult, FreshResult):
    def __init__(self, vine: Vine, dataset: Dataset, rows: Rows, recipe: Recipe) -> None:
        self.vine, self._dataset = vine.with_columns(dataset.columns), dataset
        self._rows, self._recipe, self._method = rows, recipe, rows.method
        self.warnings = dataset.warnings
        self._default: Resamples | None = None

    @cached_property
    def log_likelihood(self) -> float:
        return measures.log_likelihood(self.dataset.samples, self.vine)

    @cached_property
    def kept(self) -> Kept:
        return measures.kept_by_vine(self._rows, self._recipe, self.vine)

    def fit_of(self, edge: Edge) -> tuple[Samples, Estimates]:
        return measures.fit_of(self._rows, self._recipe, edge)

    def refitted(self, rows: Array, rng: np.random.Generator) -> Vine | None:
        resample = self._rows.resampled(rows)
        if not resample.samples.varies[0]:
            return None
        return refit_vine(resample, self._recipe, self.vine).with_columns(self.dataset.columns)

    def _resamples(self, count: int, rng: Seed, progress: OnProgress = None) -> Resamples:
        if count != BOOTSTRAP.resamples or rng is not None:
            return self._resampled(count, rng, progress)
        self._default = self._default or self._resampled(count, rng, progress)
        return self._default

    def _resampled(self, count: int, rng: Seed, progress: OnProgress) -> Resamples:
        data = self.dataset
        source = seeded_generator(rng)
        upper = np.triu_indices(self.vine.d, 1)
        names = list(self.vine.parameters)
        taus = []
        parameters = []
        for done in paced_resamples(range(count), count):
            if progress:
                progress(done, count)
            (rows,) = resampled_rows(data.samples, 1, source, serial=data.serial)
            vine = self.refitted(rows, source)
            if vine is None:
                continue
            values = vine.parameters
            if any(name not in values for name in names):  # A pair had no fit in this resample.
                continue
            taus.append(vine.simulated_tau(_RESAMPLED_TAU_DRAWS)[upper])
            parameters.append([values[name] for name in names])
        if len(taus) < max(count / 2, 2):
            raise InputError("Most resamples have a constant column: there are too few rows.")
        return Resamples(np.array(taus), np.array(parameters))

    @cached_property
    def standard_errors(self) -> Array:
        return np.asarray(self._resamples(BOOTSTRAP.resamples, None).taus.std(axis=0, ddof=1))

    @cached_property
    def covariance(self) -> Array:
        values = self._resamples(BOOTSTRAP.resamples, None).parameters
        centred = values - values.mean(axis=0)
        return np.asarray(centred.T @ centred / (len(values) - 1))

    def ends(
        self,
        parameter: str,
        how: Intervals = BOOTSTRAP,
        rng: Seed = None,
        progress: OnProgress = None,
    ) -> Array:
        values, others = self._resamples(how.resample_count(), rng, progress)
        if parameter != "tau":
            values = others[:, [list(self.vine.parameters).index(parameter)]]
        reach = replace(how, serial=self.dataset.serial).quantile((1 + how.level) / 2)
        outside = ndtr(-reach)
        return np.asarray(np.quantile(values, [outside, 1 - outside], axis=0, method="weibull"))
