"""What is known of a fitted vine, and of the nonparametric copula, a vine of one edge."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, NoReturn

import numpy as np
from scipy.special import ndtr

from copula_mmd.data.samples import Samples
from copula_mmd.errors import InputError, NotApplicable
from copula_mmd.fits.result import FreshResult, Result, seeded_generator
from copula_mmd.fits.saved import Record, SavedResult
from copula_mmd.inference.intervals import Intervals
from copula_mmd.inference.resampling import resampled_rows
from copula_mmd.methods import Estimates
from copula_mmd.methods.reweighted.weights import Kept
from copula_mmd.models import Copula
from copula_mmd.numerics import Array, Seed
from copula_mmd.outliers.screened import Screened
from copula_mmd.pace import OnProgress, paced_resamples
from copula_mmd.vine import Edge, Vine, measures
from copula_mmd.vine.growth import Recipe, refit_vine
from copula_mmd.vine.rows import Rows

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
            "This needs one parametric family, which a vine or a nonparametric copula lacks. "
            "Fit a family by its name."
        )

    @property
    def family(self) -> str:
        return "vine"

    @property
    def rotation(self) -> int:
        return 0

    @property
    def parameter_count(self) -> float:
        return measures.parameter_count_of(self.vine)

    @property
    def method(self) -> str:
        return self._method

    @property
    def copula(self) -> Copula:
        return self.vine

    @property
    def taus(self) -> Array:
        d = self.vine.d
        return np.asarray(np.broadcast_to(self.vine.tau, (d, d))[np.triu_indices(d, 1)])


class SavedVine(VineResult, SavedResult):
    def __init__(self, vine: Vine, method: str, record: Record, warnings: tuple[str, ...]) -> None:
        self.vine, self._method, self._record, self.warnings = vine, method, record, warnings


class FreshVine(VineResult, FreshResult):
    """A vine with its data. Each subclass has its own errors and intervals."""

    def __init__(self, vine: Vine, screened: Screened, rows: Rows, recipe: Recipe) -> None:
        self.vine, self._screened = vine.with_columns(screened.data.columns), screened
        self._rows, self.recipe, self._method = rows, recipe, rows.method
        self.warnings = screened.data.warnings
        self._default_ends = {}

    @cached_property
    def log_likelihood(self) -> float:
        return measures.log_likelihood(self.screened.samples, self.vine)

    @cached_property
    def kept(self) -> Kept:
        return measures.kept_by_vine(self._rows, self.recipe, self.vine)

    def fit_of(self, edge: Edge) -> tuple[Samples, Estimates]:
        return measures.fit_of(self._rows, self.recipe, edge)

    def copula_of(self, samples: Samples, rng: np.random.Generator) -> Copula | None:
        return self.vine_of(samples)

    def vine_of(self, samples: Samples) -> Vine | None:
        """Return the same structure and families for other samples, or None if they have no fit."""
        if not samples.varies[0]:
            return None
        vine = refit_vine(Rows(samples, self.method), self.recipe, self.vine)
        return vine.with_columns(self.dataset.columns)


class BootstrappedVine(FreshVine):
    """All its uncertainty comes from refitting every tree to resamples."""

    _default: Resamples | None = None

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
            vine = self.vine_of(self.screened.samples.of_rows(rows[None]))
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


class NonparametricResult(VineResult):
    """The nonparametric copula of two columns, held as a vine of one edge."""

    beaten: str | None = None
    """The best family, if this was chosen over it."""

    @property
    def family(self) -> str:
        return "nonparametric"

    @property
    def covariance(self) -> Array:
        return np.empty((0, 0))

    @property
    def copula(self) -> Copula:
        return self.vine.edges[0].copula.with_columns(self.vine.columns)


class SavedNonparametric(NonparametricResult, SavedVine):
    pass


class FreshNonparametric(NonparametricResult, FreshVine):
    """Its τ is close to Kendall's, and has the standard error and the intervals of that."""

    @cached_property
    def uncertain(self) -> Estimates:
        return self.fit_of(self.vine.edges[0])[1]

    def copula_of(self, samples: Samples, rng: np.random.Generator) -> Copula | None:
        vine = self.vine_of(samples)
        return vine.edges[0].copula.with_columns(vine.columns) if vine else None
