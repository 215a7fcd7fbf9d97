"""Rough processor seconds and memory. They size jobs and their requests, and never a result."""

from copula_mmd.study.cells import Cell
from copula_mmd.study.procedure import Procedure

DATA_VALUES_PER_SECOND = 1.5e6
"""Bounds a job's temporary file: 12 MB for each second that a job aims at."""

_MICROSECONDS_PER_ROW = {"itau": 0.15, "cml": 0.5, "reweighted": 6, "function": 1}
_MEASURE_SECONDS = {"standard-error": 1e-3, "distance": 1e-4}


def _size(cell: Cell) -> float:
    return cell.n * cell.d / 2


def simulation(cell: Cell) -> float:
    """Seconds to draw and write one data set."""
    return 60e-6 + _size(cell) * (0.6e-6 if cell.family == "student" else 0.12e-6)


def reading(cell: Cell) -> float:
    """Seconds to read and rank one data set."""
    return _size(cell) * 0.15e-6


def setup(procedure: Procedure) -> float:
    """Seconds to build the table that a procedure's fits share."""
    return 0.15 if procedure.kernel else 0.0


def fit(cell: Cell, procedure: Procedure) -> float:
    """Seconds for one fit, with its interval and measures."""
    pairs = cell.d * (cell.d - 1) / 2
    if procedure.criterion:
        return 40e-6 * cell.n * pairs
    if procedure.solver == "sgd":
        once = 300e-6 * cell.n
    elif procedure.method == "mmd":
        once = (30e-6 + 0.03e-6 * cell.n) if cell.d == 2 else 0.3e-6 * cell.n * pairs
    else:
        once = 1e-6 * _MICROSECONDS_PER_ROW.get(procedure.method, 1) * cell.n * pairs
    if procedure.fitted_family == "student" and not procedure.fitted_df:
        once *= 20
    extra = sum(_MEASURE_SECONDS.get(measure, 0) for measure in procedure.measures)
    extra += _MEASURE_SECONDS["standard-error"] * (procedure.interval == "asymptotic")
    share = 0.2 if procedure.interval == "subsampling" else 1
    resampling = (procedure.resamples or 0) * (once + share * 0.3e-6 * _size(cell))
    return once + extra * pairs * cell.n / 1000 + resampling


def aggregation(fits: int) -> float:
    return 1.5e-6 * fits


def simulation_megabytes(cell: Cell) -> float:
    return 500 + 100e-6 * cell.n * cell.d


def fit_megabytes(cell: Cell) -> float:
    """Imports, the table cache and a batch's work arrays, then what one large data set adds."""
    return 1400 + 200e-6 * cell.n * cell.d


def aggregation_megabytes(fits_in_a_cell: int, columns: int) -> float:
    return 1000 + 10e-6 * fits_in_a_cell * (columns + 2)
