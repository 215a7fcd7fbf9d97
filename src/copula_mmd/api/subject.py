"""What the diagnostic plots need of a result."""

from typing import TYPE_CHECKING, Any

from copula_mmd.api.result import Result
from copula_mmd.api.vine.result import FreshVine

if TYPE_CHECKING:
    from copula_mmd.display.plots import Subject

Pair = tuple[Any, Any] | None


def subject_of(result: Result, pair: Pair = None) -> "Subject":
    """A vine has an estimator only for a `pair` of columns that its first tree joins."""
    from copula_mmd.display.plots import Subject, positions_of  # Only plots need Matplotlib.

    data = result.dataset
    if isinstance(result, FreshVine) and pair is not None:
        edge = result.vine.edge_of(*positions_of(pair, data.columns))
        _, estimates = result.fit_of(edge)
    else:
        estimates = result.estimates
    return Subject(data, estimates.estimator, result.copula, result.outliers)
