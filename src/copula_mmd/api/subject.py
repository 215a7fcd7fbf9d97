"""What the diagnostic plots need of a result."""

from typing import TYPE_CHECKING, Any

from copula_mmd.fits.result import Result
from copula_mmd.vine.growth import GAUSSIAN_PAIR, model_of
from copula_mmd.vine.result import FreshVine

if TYPE_CHECKING:
    from copula_mmd.display.plots import Subject

Pair = tuple[Any, Any] | None


def subject_of(result: Result, pair: Pair = None) -> "Subject":
    """A vine has an estimator only for a `pair` of columns that its first tree joins."""
    from copula_mmd.display.plots import Subject, positions_of  # Only plots need Matplotlib.

    screened = result.screened
    if isinstance(result, FreshVine) and (pair is not None or result.vine.d == 2):
        positions = (0, 1) if pair is None else positions_of(pair, screened.data.columns)
        edge = result.vine.edge_of(*positions)
        model = model_of(edge.copula) if edge.copula.parameters else GAUSSIAN_PAIR
        return Subject(screened, result.recipe.estimator_of(model), result.copula)
    return Subject(screened, result.estimates.estimator, result.copula)
