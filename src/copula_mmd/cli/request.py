"""What the `fit` command is asked for."""

import re
from dataclasses import dataclass, replace
from typing import Any

from copula_mmd.api.fit import Fit
from copula_mmd.api.one_family import sets_errors_aside
from copula_mmd.data.dataset import prepare
from copula_mmd.data.ranks import TIES
from copula_mmd.errors import InputError, choose, number_in
from copula_mmd.fits.interval import Interval
from copula_mmd.fits.summaries import plain
from copula_mmd.inference.intervals import INTERVALS
from copula_mmd.methods import METHODS, Estimator
from copula_mmd.models import COPULAS
from copula_mmd.outliers.screened import Screened
from copula_mmd.outliers.screening import RULES
from copula_mmd.reader import Reading
from copula_mmd.vine.fitting import CRITERIA, NONPARAMETRIC

_ROWS = re.compile(r"\s*\d{1,12}(-\d{1,12})?([,\s]+\d{1,12}(-\d{1,12})?)*[,\s]*")


@dataclass
class Request:
    """The command's options, checked before a large file is read."""

    family: str
    rotation: int
    method: str | None
    set_aside: str | None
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
        self.family = choose("family", self.family, ["auto", "vine", NONPARAMETRIC, *COPULAS])
        if self.method is not None:
            methods = METHODS if self.family in ("auto", *COPULAS) else CRITERIA
            self.method = choose("method", self.method, methods)
        elif self.kernel:
            self.method = "mmd"
        self.interval = choose("interval", self.interval, [*INTERVALS, "none"])
        self.ties = choose("--ties", self.ties, TIES)
        number_in("--level", self.level, 0, 1, ends=False)
        if self.family == "auto" and self.rotation:
            raise InputError("--rotation needs --family, since auto tries every rotation.")
        if self.family in ("vine", NONPARAMETRIC) and (self.rotation or self.test):
            option = "--rotation" if self.rotation else "--test"
            raise InputError(f"{option} needs one family, which --family {self.family} is not.")
        if self.set_aside is not None and not _ROWS.fullmatch(self.set_aside):
            self.set_aside = choose("--set-aside", self.set_aside, RULES)

    def screened(self, reading: Reading) -> Screened:
        data = prepare(reading.values, "omit", self.rank, self.ties, reading.weights, self.serial)
        data = replace(data, categorical=reading.categorical)
        rule: str | list[int] | None = self.set_aside
        if self.set_aside not in (None, *RULES):
            rule = _lines_in(str(self.set_aside), reading)
        return Screened.of(data, rule, sets_errors_aside(self.method, self.family))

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


def _lines_in(text: str, reading: Reading) -> list[int]:
    """Return the lines of data that a list such as 3,17,40-45 names."""
    lines: list[int] = []
    for part in re.finditer(r"(\d+)(?:-(\d+))?", text):
        first, last = int(part[1]), int(part[2] or part[1])
        if last < first:
            raise InputError(f"--set-aside has the range {part[0]}, which runs backwards.")
        if not len(found := reading.values.loc[first:last].index):
            raise InputError(f"--set-aside names {reading.place} {part[0]}, which holds no data.")
        lines += found.tolist()
    return lines
