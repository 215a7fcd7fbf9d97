"""A result that was loaded from JSON, and has what was saved in place of its data."""

from dataclasses import dataclass
from typing import NoReturn, TypeVar

from copula_mmd.errors import NotApplicable
from copula_mmd.fits.result import DEFAULT_INTERVAL, Description, Result
from copula_mmd.inference.intervals import Intervals
from copula_mmd.methods import Estimates
from copula_mmd.models import Copula
from copula_mmd.numerics import Array, Seed
from copula_mmd.outliers.screened import Screened

T = TypeVar("T")


@dataclass(frozen=True)
class Record:
    """None stands for what was not saved."""

    description: Description
    copula: Copula
    taus: Array
    is_series: bool
    standard_errors: Array | None
    covariance: Array | None
    log_likelihood: float | None
    ends: dict[tuple[str, float, str], Array]
    """Each saved interval, by its parameter, level and method."""


class SavedResult(Result):
    def __init__(self, estimates: Estimates, record: Record, warnings: tuple[str, ...]) -> None:
        self.estimates, self._record, self.warnings = estimates, record, warnings

    @property
    def description(self) -> Description:
        return self._record.description

    @property
    def screened(self) -> Screened:
        _refuse()

    @property
    def copula(self) -> Copula:
        return self._record.copula

    @property
    def taus(self) -> Array:
        return self._record.taus

    @property
    def is_series(self) -> bool:
        return self._record.is_series

    @property
    def standard_errors(self) -> Array:
        return _if_saved(self._record.standard_errors)

    @property
    def covariance(self) -> Array:
        return _if_saved(self._record.covariance)

    @property
    def log_likelihood(self) -> float:
        return _if_saved(self._record.log_likelihood)

    def ends(self, parameter: str, how: Intervals = DEFAULT_INTERVAL, rng: Seed = None) -> Array:
        return _if_saved(self._record.ends.get((parameter, how.level, how.method)))


def _if_saved(value: T | None) -> T:
    return _refuse() if value is None else value


def _refuse() -> NoReturn:
    raise NotApplicable(
        "This needs the data, and a fit loaded from JSON has only what was saved: the estimates "
        "and, as a rule, their standard errors and default 95% intervals. Fit the data again."
    )
