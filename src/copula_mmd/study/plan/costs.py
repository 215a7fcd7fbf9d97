"""Rough processor seconds and memory. They size jobs and their requests, and never a result."""

from functools import cache

from copula_mmd.methods.profile import NODES
from copula_mmd.mmd.splines import grid_for
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.margin_laws import KNOWN, RANKS
from copula_mmd.study.design.procedure import VINE, Procedure, library_method
from copula_mmd.study.design.sources import RealTable, class_of

_MICROSECONDS = {  # To fit one pair of columns: a fixed part, and a part for each row.
    "itau": (10, 0.15),
    "irho": (10, 0.02),
    "cml": (10, 0.4),
    "mmd": (15, 0.005),
    "joint-mmd": (0, 0.3),
    "reweighted": (7_000, 3),
    "sgd": (0, 400),
    "function": (200, 1),
    VINE: (0, 45),
}
_ADDED = {  # The same for what makes a fit slower.
    "choice of family": (45_000, 15),
    "several parameters": (10_000, 10),
    "ties": (4_000, 0),
    "fitted margins": (6_000, 0),
    "fitted alone": (1_000, 0),
    "standard error": (0, 0.8),
    "resampling": (0, 0.2),
}


def draw_seconds(cell: Cell) -> float:
    """Return the seconds to draw and write one data set."""
    is_by_search = cell.family and len(class_of(cell.family).family.parameters) > 1
    return 1e-6 * (100 + cell.n * cell.d * (0.5 if is_by_search or cell.plugins else 0.1))


def fit_seconds(cell: Cell, procedure: Procedure) -> float:
    """Return the seconds to fit one data set, with its resamples."""
    has_ties = cell.levels is not None or isinstance(cell.source, RealTable)
    return 1e-6 * _pair_microseconds(procedure, cell.n, has_ties) * cell.d * (cell.d - 1) / 2


@cache
def _pair_microseconds(x: Procedure, n: int, has_ties: bool) -> float:
    method = "function" if x.function else library_method(x.method)
    if x.fitted_family == VINE or x.solver == "sgd":
        method = x.solver or VINE
    applies = {
        "choice of family": x.criterion,
        "several parameters": len(x.parameters) - len(x.held) > 1,
        "ties": has_ties and x.ties == "interval",
        "fitted margins": x.margins not in (None, RANKS, KNOWN),
        "fitted alone": x.serial or "time" in x.measures,
        "standard error": x.interval == "asymptotic" or "standard-error" in x.measures,
        "resampling": x.resamples,
    }
    parts = [_MICROSECONDS[method], *(_ADDED[name] for name in _ADDED if applies[name])]
    return (1 + (x.resamples or 0)) * sum(fixed + per_row * n for fixed, per_row in parts)


@cache
def table_size(procedure: Procedure) -> float:
    """Return the size of MMD's lookup table, where a table of 256 by 256 bins has size 1."""
    if procedure.fitted_family == VINE or procedure.criterion or procedure.method != "mmd":
        return 0
    estimator = procedure.estimator(2)
    model = estimator.model
    if not (estimator.kernel and model.is_indexed_by_tau):
        return 0
    bins = grid_for(estimator.kernel, singular=not model.family.has_density).bins
    return (bins / 256) ** 2 * (NODES if model.profile else 1)
