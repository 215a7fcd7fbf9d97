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
from scipy.special import fdtrc, fdtri

from copula_mmd.data.ranks import doubled_ranks
from copula_mmd.data.samples import Samples
from copula_mmd.families.elliptical import EllipticalFamily
from copula_mmd.families.student import StudentFamily, t_cdf
from copula_mmd.kernels import Kernel
from copula_mmd.methods.cml.matrix_fit import matrix_fit_influences
from copula_mmd.methods.correlation import (
    LEAST_EIGENVALUE,
    from_taus,
    matrix_of,
    minimise_over_correlations,
    pair_indices,
    taus_of,
)
from copula_mmd.methods.mmd.criterion import criteria
from copula_mmd.methods.model import Model
from copula_mmd.methods.profile import Profiling, tau_family
from copula_mmd.mmd.tables import tau_series
from copula_mmd.models import Gaussian
from copula_mmd.numerics import Array, blocks, inside

PILOT_KERNEL = Kernel("gaussian", "normal", 0.8)
"""The kernel of the Gaussian fit from which a search starts."""

_MOST_ROUNDS = 12
_DF_TOLERANCE = 3e-3
_STUDENT = Profiling(StudentFamily())
_FIRST_LOG_DF = np.log(10)
"""The search starts from light tails, since heavy ones would hide the outliers."""

_VALUES_AT_ONCE = 2**21

_FALSE_DISCOVERIES = 0.05
_MOST_LONE = 0.25
"""A row with a larger share of lone cells is an outlier as a whole."""


def by_whole_rows(sample: Samples, model: Model) -> bool:
    """Return whether a sample is fitted by whole rows. Ties leave only its pairs a likelihood."""
    is_student = isinstance(model.family.whole, StudentFamily)
    return is_student and model.has_matrix and not sample.is_coarse


class _StudentFit(NamedTuple):
    correlation: Array
    log_df: float
    gaps: Array
    """(n, d): the gaps in the data, and the lone outliers."""


class WholeRows:
    """The fit of a batch of one. Its coordinates (M,) are the taus, then log df unless given."""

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
    def _uniforms(self) -> tuple[Array, Array]:
        """The distinct uniforms, and each cell's place (n, d) among them. Columns share ranks."""
        # In a tail c has no bound, so one given uniform at 0 could outweigh all others.
        u = np.clip(self.sample.column_uniforms.T, self.sample.n**-2, 1 - self.sample.n**-2)
        distinct, places = np.unique(u, return_inverse=True)
        return distinct, places.reshape(u.shape)

    def _scores(self, log_df: float) -> tuple[EllipticalFamily, Array, Array]:
        """Return a Student family, and the cells' quantiles (n, d) with their log-densities."""
        family, (distinct, places) = _STUDENT.slice_at(log_df), self._uniforms
        quantiles, log_densities = _STUDENT.features(distinct[None], log_df).take(places, axis=1)
        return family, quantiles, log_densities

    def _own_scores(self, coordinates: Array) -> tuple[EllipticalFamily, Array]:
        """Return the model's own family at an estimate, and its exact quantiles (n, d)."""
        family, (distinct, places) = tau_family(self.model.family, coordinates), self._uniforms
        assert isinstance(family, EllipticalFamily)
        return family, family.quantile(distinct).take(places)

    @property
    def _student(self) -> _StudentFit:
        return self.sample.remembered("whole rows", None, self._likeliest_student)

    def _likeliest_student(self) -> _StudentFit:
        """Start from each pair's MMD fit, then update the outliers, the matrix and df by turns."""
        of_pairs = criteria(self.sample, Model(Gaussian.family, 0, self.model.d), PILOT_KERNEL)
        taus = tau_series(Gaussian.family).minimiser(of_pairs[0, :, 0])
        floor = (1 - np.sin(np.pi / 2 * np.abs(taus).max())) / 2
        correlation = from_taus(taus, self.model.d, max(floor, LEAST_EIGENVALUE))
        log_df, gaps, step = _FIRST_LOG_DF, self._gaps, np.inf
        for _ in range(_MOST_ROUNDS):
            (family, x, _), earlier = self._scores(log_df), gaps
            gaps = with_lone_cells(x, self._gaps, correlation, family.held["df"])
            if abs(step) < _DF_TOLERANCE and np.array_equal(gaps, earlier):
                break
            correlation = self._likeliest_matrix(family, x, gaps, correlation)
            best = self._likeliest_log_df(gaps, correlation)
            log_df, step = best, best - log_df
        return _StudentFit(correlation, log_df, gaps)

    def _counted(self, gaps: Array) -> tuple[Array, Array]:
        """Return the rows that still have two cells, and their shares."""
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
        for family, x, log_densities in map(self._scores, _STUDENT.series.nodes):
            margins = np.vecdot(log_densities, ~gaps)[rows]
            joint = Gapped(x[rows], gaps[rows], correlation).losses(family)
            losses.append((joint + margins) @ shares)
        return float(_STUDENT.best(np.array([losses]))[0])

    def influences(self, coordinates: Array) -> Iterator[Array]:
        """Yield the influences (1, n) of `cml`, on rows whose gaps are drawn from the fit.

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
        both = ((is_seen.T * shares) @ is_seen)[pair_indices(sample.d)]
        known = np.append(both, [both.mean()] if self.model.profile else []).clip(1 / sample.n)
        found = matrix_fit_influences(whole, model, coordinates)
        for share, influence in zip(known, found, strict=False):
            among_all = np.zeros((1, sample.n))
            among_all[:, rows] = influence * (sample.n / len(rows)) / np.sqrt(share)
            yield among_all


class Gapped:
    """An elliptical law of rows x (n, d) that lack some of their cells.

    With P = R⁻¹ and m the gaps of a row, the gaps have the conditional mean -Pₘₘ⁻¹ (Px)ₘ, where x
    is 0 in the gaps. Filled with that mean, the row has the distance q = x'Px of its other cells,
    whose own matrix has the determinant det R det Pₘₘ.
    """

    def __init__(self, x: Array, gaps: Array, correlation: Array) -> None:
        self.gaps, self.correlation = gaps, correlation
        self.precision = np.linalg.inv(correlation)
        self.sizes = len(correlation) - gaps.sum(axis=1)
        self.filled = np.where(gaps, 0, x)
        self._log_dets = np.full(len(x), np.linalg.slogdet(correlation)[1])
        for rows, columns, block in self._blocks():
            pulls = np.take_along_axis(self.filled[rows] @ self.precision, columns, axis=1)
            self.filled[rows[:, None], columns] = -np.linalg.solve(block, pulls[..., None])[..., 0]
            self._log_dets[rows] += np.linalg.slogdet(block)[1]
        self.y = self.filled @ self.precision
        self.q = np.maximum(np.vecdot(self.filled, self.y), 0)

    def _blocks(self) -> Iterator[tuple[Array, Array, Array]]:
        """Yield rows (r,) with equally many gaps, the gaps' columns (r, m), and Pₘₘ (r, m, m)."""
        d = len(self.correlation)
        for size in np.unique(self.sizes[self.sizes < d]):
            alike = np.flatnonzero(self.sizes == size)
            for part in blocks(len(alike), _VALUES_AT_ONCE // (d * (d - size))):
                columns = self.gaps[alike[part]].nonzero()[1].reshape(-1, d - size)
                yield alike[part], columns, self.precision[columns[:, :, None], columns[:, None]]

    def losses(self, family: EllipticalFamily) -> Array:
        """Return -log of each row's joint density, (n,)."""
        return np.asarray(self._log_dets / 2 - family.log_generator(self.q, self.sizes))

    def weights(self, family: EllipticalFamily) -> Array:
        """Return the inverse (n,) of each row's own variance, as its distance shows it."""
        return np.broadcast_to(-2 * family.log_generator_slope(self.q, self.sizes), self.q.shape)

    def gradient(self, family: EllipticalFamily, shares: Array) -> Array:
        """Return the gradient in R of the mean loss, as that of whole rows given the seen cells."""
        precision, unseen = self.precision, np.zeros(self.precision.shape)
        for rows, columns, block in self._blocks():
            covariances = shares[rows, None, None] * np.linalg.inv(block)
            np.add.at(unseen, (columns[:, :, None], columns[:, None]), covariances)
        seen = (self.y.T * (shares * self.weights(family))) @ self.y
        return np.asarray((precision - seen - precision @ unseen @ precision) / 2)

    @cached_property
    def squared_residuals(self) -> Array:
        """How much of q each cell adds to that of the row's other cells; 0 in a gap."""
        diagonals = np.tile(self.precision.diagonal(), (len(self.q), 1))
        for rows, columns, block in self._blocks():
            links = self.precision[columns]
            diagonals[rows] -= (links * np.linalg.solve(block, links)).sum(axis=1)
        return np.asarray(self.y**2 / np.where(self.gaps, np.inf, diagonals))


def _completed(seen: Gapped, family: EllipticalFamily, turn: Array) -> Array:
    """Return the scores with a seeded draw in each gap. `turn` orders the rows by value."""
    normal = np.random.default_rng(0).standard_normal(seen.gaps.shape)[turn]
    z = normal @ np.linalg.cholesky(seen.correlation).T
    noise = z - Gapped(z, seen.gaps, seen.correlation).filled
    return np.asarray(seen.filled + noise / np.sqrt(seen.weights(family))[:, None])


def with_lone_cells(x: Array, gaps: Array, correlation: Array, df: float) -> Array:
    """Return the gaps (n, d) together with the lone outliers, for Student scores x.

    A lone outlier is a cell far from what its row predicts, or a row far from all. Both tests hold
    the false discovery rate, so clean data seldom lose a cell, which keeps the fit consistent.
    """
    n, d = x.shape
    x = x * _shrinkage(Gapped(x, gaps, correlation), df)
    found, rows, threshold = gaps.copy(), np.arange(n), None
    for _ in range(max(int(_MOST_LONE * d), 1) + 1):
        # A bad cell makes its row's others look bad too, so only the worst goes at a time.
        worst, p_values = _worst_cells(Gapped(x[rows], found[rows], correlation), df)
        threshold = _threshold(p_values) if threshold is None else threshold
        rows, worst = rows[p_values < threshold], worst[p_values < threshold]
        found[rows, worst] = True
    found[rows] = True
    rest = Gapped(x, found, correlation)
    sizes = np.maximum(rest.sizes, 1)
    p_values = fdtrc(sizes, df, rest.q / sizes)
    found[p_values < _threshold(p_values)] = True
    return found


def _shrinkage(rows: Gapped, df: float) -> float:
    """Return a factor for the scores that allows for the matrix being an estimate.

    The matrix may fit most rows badly at first. Later it fits the rows that were kept too well.
    """
    (n, d), sizes = rows.gaps.shape, np.maximum(rows.sizes, 1)
    medians = fdtri(np.arange(1, d + 1), df, 0.5)
    excess = np.median(rows.q / sizes / medians[sizes - 1])
    return float(max(1 - d / n, 0) / np.sqrt(max(excess, 1)))


def _worst_cells(rows: Gapped, df: float) -> tuple[Array, Array]:
    """Return each row's most surprising cell, and its p-value as the worst in the row."""
    squares = rows.squared_residuals
    worst, largest = squares.argmax(axis=1), squares.max(axis=1)
    degrees = df + np.maximum(rows.sizes - 1, 0)
    studentised = largest * degrees / (df + np.maximum(rows.q - largest, 0))
    return worst, np.maximum(rows.sizes, 1) * fdtrc(1, degrees, studentised)


def _threshold(p_values: Array) -> float:
    """Return Benjamini and Hochberg's threshold, under which a p-value is a discovery."""
    levels = _FALSE_DISCOVERIES * np.arange(1, len(p_values) + 1) / len(p_values)
    return float(levels[np.sort(p_values) < levels].max(initial=0))
