"""The computations behind the fit of a vine, and of the nonparametric copula."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import ndtr

from copula_mmd.data.dataset import MIN_ROWS
from copula_mmd.data.samples import Samples
from copula_mmd.errors import InputError, NotApplicable, choose
from copula_mmd.fits.result import Pair, Result, seeded_generator, tau_ends
from copula_mmd.inference.intervals import Intervals
from copula_mmd.inference.nonparametric import fit_nonparametric
from copula_mmd.inference.resampling import resampled_rows
from copula_mmd.methods import Estimator
from copula_mmd.methods.reweighted import Kept
from copula_mmd.models import Copula, Nonparametric
from copula_mmd.numerics import Array, Seed
from copula_mmd.outliers.screened import Screened
from copula_mmd.pace import OnProgress, paced_resamples
from copula_mmd.vine import Edge, Vine, likelihood
from copula_mmd.vine.edge_data import EdgeData
from copula_mmd.vine.growth import (
    CRITERION_OF_METHOD,
    GAUSSIAN_PAIR,
    PairControls,
    model_of,
    refit_vine,
)

if TYPE_CHECKING:
    from copula_mmd.display.plots import PairOfFit

BOOTSTRAP = Intervals(method="bootstrap", resamples=200)

_RESAMPLED_TAU_DRAWS = 2**11


class Resamples(NamedTuple):
    """The estimates from the B resamples that have a fit."""

    taus: Array
    """(B, P)."""
    parameters: Array
    """(B, K)."""


class VineResult(Result):
    """The fit of a vine. Its uncertainty comes from refitting every tree to resamples."""

    family = "vine"
    default_interval = BOOTSTRAP
    copula: Vine
    _default_resamples: Resamples | None = None

    def __init__(
        self, vine: Vine, screened: Screened, rows: EdgeData, controls: PairControls
    ) -> None:
        self.copula, self.screened = vine.with_columns(screened.data.columns), screened
        self._rows, self._controls = rows, controls
        self.method, self.warnings = rows.method, screened.data.warnings

    @property
    def status(self) -> str:
        return "boundary" if any(map(_is_at_boundary, self.copula.edges)) else "ok"

    @property
    def parameter_count(self) -> float:
        return likelihood.parameter_count_of(self.copula)

    @cached_property
    def log_likelihood(self) -> float:
        return likelihood.log_likelihood(self.screened.samples, self.copula)

    @cached_property
    def kept(self) -> Kept:
        return likelihood.kept_by_vine(self._rows, self._controls, self.copula)

    @cached_property
    def standard_errors(self) -> Array:
        return np.asarray(self._resamples().taus.std(axis=0, ddof=1))

    @cached_property
    def covariance(self) -> Array:
        values = self._resamples().parameters
        centred = values - values.mean(axis=0)
        return np.asarray(centred.T @ centred / (len(values) - 1))

    def edge_interval(self, edge: Edge, how: Intervals, rng: Seed) -> tuple[float, float]:
        """Return the interval for the τ of an edge of the first tree, as a fit of two columns."""
        how = replace(how, serial=self.dataset.serial)
        pair, estimates = likelihood.fit_of(self._rows, self._controls, edge)
        low, high = tau_ends(pair, estimates, edge.copula.tau, how, rng)[:, 0].tolist()
        return low, high

    def _ends(self, parameter: str, how: Intervals, rng: Seed, progress: OnProgress) -> Array:
        """Return percentiles of the resamples."""
        values, parameters = self._resamples(how.resample_count(), rng, progress)
        if parameter != "tau":
            values = parameters[:, [list(self.copula.parameters).index(parameter)]]
        outside = ndtr(-how.quantile((1 + how.level) / 2))
        return np.asarray(np.quantile(values, [outside, 1 - outside], axis=0, method="weibull"))

    def _resamples(
        self, count: int = BOOTSTRAP.resamples, rng: Seed = None, progress: OnProgress = None
    ) -> Resamples:
        """Refit the vine to resamples. The default ones are kept, as they serve every question."""
        is_default = count == BOOTSTRAP.resamples and rng is None
        if is_default and self._default_resamples:
            return self._default_resamples
        data, generator = self.dataset, seeded_generator(rng)
        upper = np.triu_indices(self.copula.d, 1)
        names = list(self.copula.parameters)
        taus, parameters = [], []
        for done in paced_resamples(range(count), count):
            if progress:
                progress(done, count)
            rows = resampled_rows(data.samples, 1, generator, serial=data.serial)
            (vine,) = self.refits(self.screened.samples.of_rows(rows), generator)
            if vine is None:
                continue
            values = vine.parameters
            if any(name not in values for name in names):  # A pair had no fit in this resample.
                continue
            taus.append(vine.simulated_tau(_RESAMPLED_TAU_DRAWS)[upper])
            parameters.append([values[name] for name in names])
        if len(taus) < max(count / 2, 2):
            raise InputError("Most resamples have a constant column: there are too few rows.")
        resamples = Resamples(np.array(taus), np.array(parameters))
        if is_default:
            self._default_resamples = resamples
        return resamples

    def refits(self, samples: Samples, rng: np.random.Generator) -> Iterator[Vine | None]:
        for sample in samples.each():
            if sample.varies[0]:
                vine = refit_vine(EdgeData(sample, self.method), self._controls, self.copula)
                yield vine.with_columns(self.copula.columns)
            else:
                yield None

    def view(self, pair: Pair = None) -> "PairOfFit":
        if pair is None and self.copula.d > 2:
            raise NotApplicable("A vine needs pair=, with two columns that its first tree joins.")
        return super().view(pair)

    def _estimator_of(self, pair: Copula) -> Estimator:
        return self._controls.estimator_of(model_of(pair) if pair.parameters else GAUSSIAN_PAIR)


def _is_at_boundary(edge: Edge) -> bool:
    model = model_of(edge.copula)
    values = edge.copula.parameters.items()
    return any(np.isclose(x, model.parameter_range(name)).any() for name, x in values)


class NonparametricResult(Result):
    """The nonparametric fit of two columns. Its τ has the uncertainty of Kendall's τ."""

    family = "nonparametric"
    status = "ok"
    covariance = np.empty((0, 0))
    copula: Nonparametric
    beaten: str | None = None
    """The best family, if the nonparametric copula was chosen over it."""

    def __init__(
        self,
        copula: Nonparametric,
        screened: Screened,
        method: str | None,
        beaten: str | None = None,
    ) -> None:
        what = "method for a nonparametric copula"
        method = choose(what, method or "reweighted", CRITERION_OF_METHOD)
        self.copula, self.screened = copula.with_columns(screened.data.columns), screened
        self.method, self.warnings, self.beaten = method, screened.data.warnings, beaten

    @property
    def parameter_count(self) -> float:
        return self.copula.effective_parameters

    @cached_property
    def log_likelihood(self) -> float:
        return likelihood.log_likelihood(self.screened.samples, as_vine(self.copula))

    @cached_property
    def kept(self) -> Kept:
        samples = self.screened.samples
        return Kept(samples.weights_in(0, 1), samples.counted[:, 0].T)

    def refits(self, samples: Samples, rng: np.random.Generator) -> Iterator[Copula | None]:
        for sample in samples.each():
            if sample.varies[0] and len(sample.rows_of(0, 1)) >= MIN_ROWS:
                yield fit_nonparametric(sample.for_fitting).with_columns(self.copula.columns)
            else:
                yield None

    def _estimator_of(self, pair: Copula) -> Estimator:
        return Estimator.of(GAUSSIAN_PAIR, self.method)


def as_vine(copula: Copula) -> Vine:
    """Return a vine as it is, and a bivariate copula as a vine of one edge."""
    return copula if isinstance(copula, Vine) else Vine([[(0, 1, (), copula)]])
