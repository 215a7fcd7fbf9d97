"""Rough processor seconds and memory. They size jobs and their requests, and never a result."""

from collections.abc import Sequence
from functools import cache

from copula_mmd.families.archimedean import ArchimedeanFamily
from copula_mmd.families.defined import DefinedFamily
from copula_mmd.inference.covariance import RESAMPLES
from copula_mmd.inference.intervals import follows_tau
from copula_mmd.inference.selection import candidates
from copula_mmd.kernels import Kernel
from copula_mmd.methods import Estimator, Model
from copula_mmd.methods.profile import NODES
from copula_mmd.mmd.splines import grid_for
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.margin_laws import KNOWN
from copula_mmd.study.design.procedure import ORACLE, USERS_CRITERION, VINE, Procedure
from copula_mmd.study.design.sources import RealTable, class_of

DATA_VALUES_PER_SECOND = 3e6
"""Bounds a job's temporary file: 24 MB for each second that a job aims at."""

# Microseconds for each row and pair of columns.
_PLUGIN, _SCORE, _STANDARD_ERROR, _RESAMPLE, _VINE = 1, 1, 0.8, 0.2, 150
_CALL, _ALONE, _LAW = 200, 1000, 3000
"""Microseconds to call a plug-in, to fit outside a batch, and to fit a SciPy law to a column."""


def simulation(cell: Cell) -> float:
    """Seconds to draw and write one data set."""
    family = class_of(cell.family or "gaussian").family
    if isinstance(family, ArchimedeanFamily | DefinedFamily):  # It is drawn by bisection.
        per_value = 4.0
    else:
        per_value = 0.3 if len(family.parameters) > 1 else 0.1
    return 1e-6 * (100 + cell.n * cell.d * per_value)


def reading(cell: Cell) -> float:
    """Seconds to read and rank one data set."""
    return 0.05e-6 * cell.n * cell.d


@cache
def _grid_size(x: Procedure) -> float:
    """The area of its grid, as a share of the usual finest one."""
    if x.fitted_family == VINE or not (x.kernel and x.scale and x.gamma and x.fitted_family):
        return 0
    model = Model.resolve(class_of(x.fitted_family), 0, 2, **dict(x.held))
    if not model.is_indexed_by_tau:  # It has no table.
        return 0
    cells = grid_for(Kernel(x.kernel, x.scale, x.gamma), singular=not model.family.has_density).bins
    return (cells / 256) ** 2 * (NODES if model.profile else 1)


def setup(procedure: Procedure) -> float:
    """Seconds to build its table."""
    return _grid_size(procedure) / 3


def cache_share(procedure: Procedure) -> float:
    return _grid_size(procedure) / 16


def fits(cell: Cell, table: Sequence[Procedure]) -> float:
    """Seconds for one data set's fits by procedures that share a table."""
    redrawing = sum(x.method == ORACLE for x in table) * (simulation(cell) + reading(cell))
    has_ties = cell.levels is not None or isinstance(cell.source, RealTable)
    return redrawing + 1e-6 * _microseconds(cell.n, cell.d, has_ties, tuple(table))


@cache
def _microseconds(n: int, d: int, has_ties: bool, table: tuple[Procedure, ...]) -> float:
    pairs = d * (d - 1) / 2
    terms = n * pairs
    total = criterion = 60 * _grid_size(table[0]) * pairs + 0.01 * terms
    for x in table:
        is_tied = has_ties and x.ties == "interval"
        total += _ALONE * bool(x.serial or "time" in x.measures)
        total += _LAW * d * (not x.takes_ranks and x.margins != KNOWN)
        if x.function:
            total += (_CALL + _PLUGIN * terms) * (1 + (x.resamples or 0))
        elif x.fitted_family == VINE:
            total += _VINE * terms
        elif x.criterion:
            total += pairs * _selection(x.criterion, n, d, is_tied)
        else:
            estimator = x.estimator(d)
            once = pairs * _one_pair(estimator, n, is_tied)
            rows = terms / 5 if x.interval == "subsampling" else terms
            refit = once + criterion + _RESAMPLE * rows
            total += once + _refits(x, estimator) * refit
            if _needs_errors(x):
                total += _STANDARD_ERROR * terms * len(estimator.model.family.parameters) ** 2
    return total


def _one_pair(estimator: Estimator, n: int, is_tied: bool) -> float:
    method, model = estimator.method, estimator.model
    return method.microseconds(model, n) + (method.tied_microseconds(model) if is_tied else 0)


def _selection(criterion: str, n: int, d: int, is_tied: bool) -> float:
    if criterion == USERS_CRITERION:  # One search for outliers serves every family's likelihood.
        search = _one_pair(Estimator.resolve("gaussian", method=criterion, d=d), n, is_tied)
        return search + _selection("aic", n, d, is_tied)
    total = 0.0
    for estimator in candidates(criterion, d):
        # A family with several parameters is tried only at the rotations of the data's sign.
        chance = 1 if estimator.model.is_indexed_by_tau else 0.5
        total += chance * _one_pair(estimator, n, is_tied) + _SCORE * n
    return total


def _needs_errors(x: Procedure) -> bool:
    return x.interval == "asymptotic" or "standard-error" in x.measures


def _refits(x: Procedure, estimator: Estimator) -> int:
    """How many resamples are fitted for one data set."""
    rounds = int("goodness-of-fit" in x.measures)
    if x.interval not in (None, "asymptotic"):
        rounds += sum(not follows_tau(estimator.model, name) for name in x.estimands)
    count = rounds * (x.resamples or 0)
    if _needs_errors(x) and estimator.model.has_matrix and estimator.method.resamples_a_matrix:
        count += RESAMPLES
    return count


def aggregation(fits: int) -> float:
    return 1.5e-6 * fits


def simulation_megabytes(cell: Cell) -> float:
    return 500 + 100e-6 * cell.n * cell.d


def fit_megabytes(cell: Cell) -> float:
    """Imports, the table cache and a batch's work arrays, then what one large data set adds."""
    return 1400 + 200e-6 * cell.n * cell.d


def aggregation_megabytes(fits_in_a_cell: int, columns: int) -> float:
    return 1000 + 10e-6 * fits_in_a_cell * (columns + 2)
