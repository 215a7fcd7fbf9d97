"""What the `fit` command is asked for."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

from copula_mmd.api.fit import Fit
from copula_mmd.api.interval import Interval
from copula_mmd.api.saving import plain
from copula_mmd.api.vine.fitting import CRITERIA
from copula_mmd.data.dataset import Dataset, prepare
from copula_mmd.data.ties import TIES
from copula_mmd.errors import InputError, choose, number_in
from copula_mmd.inference.intervals import INTERVALS
from copula_mmd.methods import METHODS, Estimator
from copula_mmd.models import COPULAS

Weights: TypeAlias = "pd.Series[float] | None"


@dataclass
class Request:
    """The command's options, checked before a large file is read."""

    family: str
    rotation: int
    method: str | None
    kernel: dict[str, Any]
    interval: str
    level: float
    test: bool
    resamples: int
    seed: int
    rank: bool
    ties: str
    serial: bool | None
    in_full: bool
    """Whether every method gets its fit and its intervals, however many the columns."""

    def __post_init__(self) -> None:
        self.family = choose("family", self.family, ["auto", "vine", *COPULAS])
        if self.method is not None:
            methods = CRITERIA if self.family == "vine" else METHODS
            self.method = choose("method", self.method, methods)
        elif self.kernel:
            self.method = "mmd"
        self.interval = choose("interval", self.interval, [*INTERVALS, "none"])
        self.ties = choose("--ties", self.ties, TIES)
        number_in("--level", self.level, 0, 1, ends=False)
        if self.family == "auto" and self.rotation:
            raise InputError("--rotation needs --family, since auto tries every rotation.")
        if self.family == "vine" and self.rotation:
            raise InputError("A vine takes no --rotation, since each of its pairs is chosen.")
        if self.family == "vine" and self.test:
            raise InputError("--test needs one family, and a vine has one for each pair.")

    def prepared(self, values: pd.DataFrame, weights: Weights) -> Dataset:
        return prepare(values, "omit", self.rank, self.ties, weights, self.serial)

    def interval_of(self, fit: Fit, parameter: str) -> Interval:
        return fit.confidence_interval(
            self.level,
            method=self.interval,
            parameter=parameter,
            resamples=self.resamples,
            rng=self.seed,
        )

    def described(self, low: Any, high: Any, note: str | None = None) -> dict[str, Any]:
        """An interval for JSON."""
        how = {"level": self.level, "method": self.interval, "note": note}
        return how | {"low": plain(low), "high": plain(high)}

    def estimator(self, family: str, rotation: int, d: int, method: str) -> Estimator:
        return Estimator.resolve(family, method=method, d=d, rotation=rotation, **self.kernel)
