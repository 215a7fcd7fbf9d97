"""A measure under `summaries`: the user's function of one cell's errors."""

import math
from pathlib import Path

import numpy as np

from copula_mmd.errors import InputError
from copula_mmd.numerics import Array
from copula_mmd.study.plugins.plugin import FAILURES, Plugin, reals, reason
from copula_mmd.study.results.summarise import Measure, Read, mean, with_influence

RESAMPLES = 200
"""They give the Monte Carlo error to about 5%."""
_KNOTS = 21


def own_measure(function: Plugin, root: Path, read: Read) -> Measure:
    """Return the function's value for each estimator, with a bootstrap error."""
    errors, truths = read("error"), mean(read("hat") - read("error"))[0]
    value, mcse = np.full((2, len(errors)), np.nan)
    influence = np.full(errors.shape, np.nan)
    for row, is_known in enumerate(~np.isnan(errors)):
        if is_known.sum() > 1:
            statistic, own = _Statistic(function, root, truths[row]), errors[row, is_known]
            value[row], mcse[row] = statistic(own), statistic.bootstrap_error(own)
            influence[row, is_known] = statistic.sensitivity(own)
    return with_influence(value, mcse, influence)


class _Statistic:
    def __init__(self, function: Plugin, root: Path, truth: float) -> None:
        self._function, self._root, self._truth = function, root, round(float(truth), 12)

    def __call__(self, errors: Array) -> float:
        function = self._function
        try:
            value = function.call(self._root, errors=errors.copy(), truth=self._truth)
            if isinstance(value, dict) and len(value) == 1:  # R's quantile() names its result.
                (value,) = value.values()
            if (number := reals(value, function.name)).size != 1:
                raise ValueError(f"{function.name} returned {value!r:.80}, not one number")
        except FAILURES as error:
            place = function.place(self._root)
            raise InputError(
                f"{place}: the summary {function.name} failed. {reason(error)}"
            ) from None
        return number.item() if math.isfinite(number.item()) else math.nan

    def bootstrap_error(self, errors: Array) -> float:
        rng = np.random.default_rng(0)
        again = np.array([self(rng.choice(errors, len(errors))) for _ in range(RESAMPLES)])
        return float(again.std(ddof=1))

    def sensitivity(self, errors: Array) -> Array:
        """Return the statistic as it would be with √R more copies of each error.

        Up to its scale that is the error's influence, by which two estimators are paired. It is
        interpolated between some quantiles of the errors.
        """
        knots, copies = np.quantile(errors, np.linspace(0, 1, _KNOTS)), math.isqrt(len(errors))
        curve = [self(np.append(errors, np.full(copies, knot))) for knot in knots]
        return np.asarray(np.interp(errors, knots, curve))
