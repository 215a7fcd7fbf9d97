"""Student's matrix and df by the likelihood of whole rows, less their outlying cells.

Pairs alone will not do. They see little of df, which is how much a whole row's scale varies, and
their errors do not cancel in the directions of the matrix's small eigenvalues, as a density needs.

Lone outliers are judged at the likeliest df, even if another is given. Lighter tails than the data
have would take real rows for outliers, and the rest would look more dependent than it is.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from copula_mmd.data.ranks import doubled_ranks
from copula_mmd.data.samples import Samples
from copula_mmd.families.elliptical import EllipticalFamily
from copula_mmd.families.student import StudentFamily, t_cdf
from copula_mmd.methods.cml import matrix_errors
from copula_mmd.methods.correlation import (
    LEAST_EIGENVALUE,
    from_taus,
    matrix_of,
    minimise_over_correlations,
    taus_of,
)
from copula_mmd.methods.model import Model
from copula_mmd.methods.profile import Profiling, tau_family
from copula_mmd.methods.reweighted.pilot import pilot_tau
from copula_mmd.methods.reweighted.student.gaps import Gapped
from copula_mmd.methods.reweighted.student.lone import with_lone_cells
from copula_mmd.numerics import Array, inside

_MOST_ROUNDS = 12
_DF_TOLERANCE = 3e-3
_STUDENT = Profiling(StudentFamily())
_FIRST_LOG_DF = np.log(10)
"""Light tails, since heavy ones would hide the outliers that called for them."""


def by_whole_rows(sample: Samples, model: Model) -> bool:
    """Return whether this is the fit. Ties leave only the pairs a likelihood."""
    is_student = isinstance(model.family.whole, StudentFamily)
    return is_student and model.has_matrix and not sample.is_coarse


class _Student(NamedTuple):
    correlation: Array
    log_df: float
    gaps: Array
    """(n, d): the gaps in the data, and the lone outliers."""


class WholeRows:
    """A batch of one. Coordinates (M,) are the taus, and then log df unless it is given."""

    def __init__(self, sample: Samples, model: Model) -> None:
        self.sample, self.model = sample, model
        self._cells = sample.counted[:, 0].T
        self._gaps = self._cells < 0.5
        self._weights = sample.shares[0] * np.where(self._gaps, 1, self._cells).min(axis=1)

    def fit(self) -> Array:
        correlation, log_df, gaps = self._student
        if self.model.profile:
            return np.append(taus_of(correlation), log_df)
        family, x = self._own_scores(np.empty(0))
        return taus_of(self._likeliest_matrix(family, x, gaps, correlation))

    @property
    def kept_cells(self) -> Array:
        """(n, d): each cell's weight in the data, and 0 if it is a lone outlier."""
        return np.where(self._student.gaps & ~self._gaps, 0, self._cells)

    @cached_property
    def _uniforms(self) -> Array:
        """(d, n). In a tail c has no bound, so one given uniform at 0 could outweigh all others."""
        return np.clip(self.sample.column_uniforms, self.sample.n**-2, 1 - self.sample.n**-2)

    def _scores(self, log_df: float) -> tuple[EllipticalFamily, Array]:
        """A Student family, and its quantiles (n, d)."""
        family = _STUDENT.slice_at(log_df)
        assert isinstance(family, EllipticalFamily)
        return family, _STUDENT.features(self._uniforms, log_df)[:-1].T

    def _own_scores(self, coordinates: Array) -> tuple[EllipticalFamily, Array]:
        family = tau_family(self.model.family, coordinates)
        assert isinstance(family, EllipticalFamily)
        return family, family.quantile(self._uniforms).T

    @property
    def _student(self) -> _Student:
        return self.sample.remembered("student", None, self._likeliest_student)

    def _likeliest_student(self) -> _Student:
        """From each pair's fit by MMD, by turns: the lone outliers, the matrix, and df."""
        taus = np.array([pilot_tau([pair]) for pair in self.sample.each_pair()])
        floor = (1 - np.sin(np.pi / 2 * np.abs(taus).max())) / 2
        correlation = from_taus(taus, self.model.d, max(floor, LEAST_EIGENVALUE))
        log_df, gaps, step = _FIRST_LOG_DF, self._gaps, np.inf
        for _ in range(_MOST_ROUNDS):
            (family, x), earlier = self._scores(log_df), gaps
            gaps = with_lone_cells(x, self._gaps, correlation, family.held["df"])
            if abs(step) < _DF_TOLERANCE and np.array_equal(gaps, earlier):
                break
            correlation = self._likeliest_matrix(family, x, gaps, correlation)
            best = self._likeliest_log_df(gaps, correlation)
            log_df, step = best, best - log_df
        return _Student(correlation, log_df, gaps)

    def _counted(self, gaps: Array) -> tuple[Array, Array]:
        """The rows that still have two cells, and their shares."""
        rows = np.flatnonzero((~gaps).sum(axis=1) >= 2)
        return rows, self._weights[rows] / self._weights[rows].sum()

    def _likeliest_matrix(
        self, family: EllipticalFamily, x: Array, gaps: Array, start: Array
    ) -> Array:
        rows, shares = self._counted(gaps)
        x, gaps = x[rows], gaps[rows]

        def objective(correlation: Array) -> tuple[float, Array]:
            seen = Gapped(x, gaps, correlation)
            return float(seen.losses(family) @ shares), seen.gradient(family, shares)

        return minimise_over_correlations(objective, start)

    def _likeliest_log_df(self, gaps: Array, correlation: Array) -> float:
        (rows, shares), losses = self._counted(gaps), []
        for family, x in map(self._scores, _STUDENT.series.nodes):
            margins = np.sum(family.log_generator(x[rows] ** 2, 1), axis=1, where=~gaps[rows])
            joint = Gapped(x[rows], gaps[rows], correlation).losses(family)
            losses.append((joint + margins) @ shares)
        return float(_STUDENT.best(np.array([losses]))[0])

    def influences(self, coordinates: Array) -> Iterator[Array]:
        """Those (1, n) of `cml` on rows whose gaps are drawn from the fit.

        A drawn cell tells nothing, so each variance is divided by the share of rows without one.
        """
        sample, model = self.sample, self.model
        family, x = self._own_scores(coordinates)
        correlation = matrix_of(np.sin(np.pi / 2 * coordinates[: model.pair_count]), sample.d)
        seen = Gapped(x, self._student.gaps, correlation)
        rows, shares = self._counted(seen.gaps)
        turn = np.lexsort(sample.ranks[:, 0]).argsort()
        x = _completed(seen, family, turn)[rows].T[:, None]
        given = None if sample.is_ranked else inside(t_cdf(family.held["df"], x))
        weights = len(rows) * shares[None]
        whole = Samples(doubled_ranks(x), given, weights, np.zeros_like(sample.coarse))

        is_seen = ~seen.gaps[rows]
        both = ((is_seen.T * shares) @ is_seen)[np.triu_indices(sample.d, 1)]
        known = np.append(both, [both.mean()] if self.model.profile else []).clip(1 / sample.n)
        found = matrix_errors.influences(whole, model, coordinates)
        for share, influence in zip(known, found, strict=False):
            among_all = np.zeros((1, sample.n))
            among_all[:, rows] = influence * (sample.n / len(rows)) / np.sqrt(share)
            yield among_all


def _completed(seen: Gapped, family: EllipticalFamily, turn: Array) -> Array:
    """The scores, with a seeded draw in each gap. The rows' `turn` ignores their order."""
    normal = np.random.default_rng(0).standard_normal(seen.gaps.shape)[turn]
    z = normal @ np.linalg.cholesky(seen.correlation).T
    noise = z - Gapped(z, seen.gaps, seen.correlation).filled
    return np.asarray(seen.filled + noise / np.sqrt(seen.weights(family))[:, None])
