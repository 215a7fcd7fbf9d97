"""Which fits and intervals the `fit` command works out, and how long they should take."""

from contextlib import suppress

from copula_mmd.api.one_family import default_method
from copula_mmd.cli.request import Request
from copula_mmd.cli.work import Work
from copula_mmd.data.dataset import Dataset
from copula_mmd.errors import NotApplicable
from copula_mmd.models import COPULAS

COMPARED_METHODS = ("reweighted", "mmd", "cml", "itau")
MOST_COLUMNS_IN_FULL = 4
"""With more, there are too many pairs to show each by every method."""

_MOST_SECONDS_BESIDE = 10.0
"""The most that a method may take, by `Work`'s guess, if it is fitted only for comparison."""


class Plan:
    """What is worked out for one family, and the work that each step takes."""

    def __init__(self, data: Dataset, request: Request, family: str, rotation: int) -> None:
        d, self._work, self._request = data.samples.d, Work(data), request
        self.asked = request.method or default_method(COPULAS[family].family)
        self.estimators = {}
        for method in COMPARED_METHODS:
            with suppress(NotApplicable):
                self.estimators[method] = request.estimator(family, rotation, d, method)
        self.estimators[self.asked] = request.estimator(family, rotation, d, self.asked)

        is_brief = d > MOST_COLUMNS_IN_FULL and not request.in_full
        beside = [x for x in self.estimators if x != self.asked]
        self.left_out = [
            x for x in beside if is_brief and self.fit_seconds(x) > _MOST_SECONDS_BESIDE
        ]
        for method in self.left_out:
            del self.estimators[method]
        in_detail = [self.asked] if is_brief else list(self.estimators)
        self.with_intervals = [] if request.interval == "none" else in_detail
        self.refitted = [] if is_brief else [x for x in self.estimators if x != "reweighted"]

    def fit_seconds(self, method: str) -> float:
        if method == self.asked == "reweighted" and self._request.family == "auto":
            return 0.0  # The choice of a family has fitted it.
        return self._work.fit(self.estimators[method])

    def interval_seconds(self, method: str) -> float:
        if self._request.interval == "asymptotic":
            return self._work.error(self.estimators[method])
        return self._work.refits(self.estimators[method], self._request.resamples)

    @property
    def test_seconds(self) -> float:
        count = self._request.resamples if self._request.test else 0
        return self._work.refits(self.estimators[self.asked], count)

    @property
    def total_seconds(self) -> float:
        fits = sum(map(self.fit_seconds, [*self.estimators, *self.refitted]))
        return fits + sum(map(self.interval_seconds, self.with_intervals)) + self.test_seconds
