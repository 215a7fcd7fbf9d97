"""Rough seconds for each step of `fit`, which tell the time left and what is too dear to show."""

import math
from dataclasses import dataclass

from copula_mmd.api import choice
from copula_mmd.data.dataset import Dataset
from copula_mmd.methods import Estimator
from copula_mmd.vine.fitting import trial_trees

# Milliseconds for each pair of columns of 1,000 untied rows, under Student's family.
_FIT = {"reweighted": 5.0, "mmd": 1.0}
_OTHER_FIT = 0.7
_ERROR = {"reweighted": 7.0, "mmd": 7.0, "cml": 3.0}
_OTHER_ERROR = 1.5
_SELECTION = 14.0
_LIKELIHOOD_BESIDE_TIES = 12.0
"""One tied column makes the likelihood a sum over all pairs. `itau` needs it for df."""

_SELECTION_FOR_A_PAIR = 1.0
"""Seconds. Two columns have many more families."""
_FEW_COLUMNS = 3.0
"""Seconds, for the trial of the families on a few of many columns."""

# Milliseconds for each edge of a vine, at 1,000 rows.
_VINE_PAIR = 150.0
_VINE_REFIT = 15.0
_FIRST_TREE = 50.0
_SIMULATED_TAU = 200.0
"""For each column, whatever the rows."""


@dataclass(frozen=True)
class Work:
    data: Dataset

    def _seconds(self, milliseconds: float) -> float:
        """For the data's rows. At 1,000 rows, half of the time does not depend on them."""
        return milliseconds / 1000 * (0.5 + self.data.n / 2000)

    def _for_all_pairs(self, milliseconds: float) -> float:
        return self._seconds(milliseconds) * len(self.data.samples.pairs)

    @property
    def _is_screened(self) -> bool:
        return len(self.data.columns) > choice.MOST_COLUMNS_FOR_ALL

    def few_columns(self) -> float:
        return self._seconds(1000 * _FEW_COLUMNS) if self._is_screened else 0.0

    def selection(self) -> float:
        each = _SELECTION / 2 if self._is_screened else _SELECTION
        return _SELECTION_FOR_A_PAIR + self._for_all_pairs(each)

    def vine_pair(self) -> float:
        return self._seconds(_VINE_PAIR)

    def vine_trial(self) -> float:
        d = self.data.samples.d
        return self.vine_pair() * sum(d - 1 - t for t in range(trial_trees(d))) if d > 2 else 0.0

    def vine_refits(self, count: int) -> float:
        return count * self._for_all_pairs(_VINE_REFIT)

    def first_tree(self) -> float:
        return self._seconds(_FIRST_TREE) * (len(self.data.columns) - 1)

    def simulated_tau(self) -> float:
        return _SIMULATED_TAU / 1000 * len(self.data.columns)

    def beside_a_vine(self) -> float:
        return self.first_tree() + self.simulated_tau()

    def fit(self, estimator: Estimator) -> float:
        samples, method, model = self.data.samples, estimator.method, estimator.model
        each = _FIT.get(method.name, _OTHER_FIT)
        uses_likelihood = method.name == "cml" or (method.name == "itau" and model.profile)
        if uses_likelihood and samples.is_coarse:
            each = _LIKELIHOOD_BESIDE_TIES
        untied_pairs = math.comb(samples.d - int(samples.coarse.sum()), 2)
        of_ties = (len(samples.pairs) - untied_pairs) * method.tied_microseconds(model) / 2e6
        return self._for_all_pairs(each if model.profile else each / 4) + of_ties

    def refits(self, estimator: Estimator, count: int) -> float:
        return count * self.fit(estimator)

    def error(self, estimator: Estimator) -> float:
        each = _ERROR.get(estimator.method.name, _OTHER_ERROR)
        return self._for_all_pairs(each if estimator.model.profile else each / 4)
