"""Rough processor seconds and memory. They size jobs and their requests, and never a result."""

from collections.abc import Sequence
from functools import cache

from copula_mmd.kernels import Kernel
from copula_mmd.methods.profile import NODES
from copula_mmd.mmd.grid import grid_for
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.procedure import Procedure

DATA_VALUES_PER_SECOND = 1.5e6
"""Bounds a job's temporary file: 12 MB for each second that a job aims at."""

# Microseconds for each row and pair of columns.
_SELECTION = {"mmd": 200, "aic": 200}
_PLUGIN, _STANDARD_ERROR, _RESAMPLE = 1, 2, 0.3


def simulation(cell: Cell) -> float:
    """Seconds to draw and write one data set."""
    return 1e-6 * (100 + cell.n * cell.d * (0.3 if cell.family == "student" else 0.1))


def reading(cell: Cell) -> float:
    """Seconds to read and rank one data set."""
    return 0.05e-6 * cell.n * cell.d


@cache
def _grid_size(x: Procedure) -> float:
    """The area of its grid, as a share of the usual finest one."""
    if not (x.kernel and x.scale and x.gamma):
        return 0
    singular = x.fitted_family == "marshall-olkin"
    cells = grid_for(Kernel(x.kernel, x.scale, x.gamma), singular=singular).cells
    return (cells / 256) ** 2 * (NODES if x.estimates_df else 1)


def setup(procedure: Procedure) -> float:
    """Seconds to build its table."""
    return _grid_size(procedure) / 3


def cache_share(procedure: Procedure) -> float:
    return _grid_size(procedure) / 16


def fits(cell: Cell, table: Sequence[Procedure]) -> float:
    """Seconds for one data set's fits by procedures that share a table."""
    return 1e-6 * _microseconds(cell.n, cell.d, tuple(table))


@cache
def _microseconds(n: int, d: int, table: tuple[Procedure, ...]) -> float:
    pairs = d * (d - 1) / 2
    terms = n * pairs
    total = criterion = 100 * _grid_size(table[0]) * pairs + 0.01 * terms
    for x in table:
        if x.criterion:
            total += _SELECTION[x.criterion] * terms
            continue
        if x.function:
            total += _PLUGIN * terms
            continue
        estimator = x.estimator(d)
        once = pairs * estimator.method.microseconds(estimator.model, n)
        rows = terms / 5 if x.interval == "subsampling" else terms
        resample = once + criterion + _RESAMPLE * rows
        total += once + (x.resamples or 0) * resample * (1 + ("goodness-of-fit" in x.measures))
        if x.interval == "asymptotic" or "standard-error" in x.measures:
            by_resampling = estimator.model.has_matrix and estimator.method.resamples_a_matrix
            total += 200 * resample if by_resampling else _STANDARD_ERROR * terms
    return total


def aggregation(fits: int) -> float:
    return 1.5e-6 * fits


def simulation_megabytes(cell: Cell) -> float:
    return 500 + 100e-6 * cell.n * cell.d


def fit_megabytes(cell: Cell) -> float:
    """Imports, the table cache and a batch's work arrays, then what one large data set adds."""
    return 1400 + 200e-6 * cell.n * cell.d


def aggregation_megabytes(fits_in_a_cell: int, columns: int) -> float:
    return 1000 + 10e-6 * fits_in_a_cell * (columns + 2)
