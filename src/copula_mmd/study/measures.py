"""What `measure:` records about each fit. columns.MEASURES names each one's columns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from copula_mmd.estimators import Estimates, Estimator
from copula_mmd.study.batch import Batch, Columns
from copula_mmd.study.procedure import Procedure


class Measure(NamedTuple):
    compute: Callable[[Batch, Procedure, Estimator, Estimates], Columns]
    check: Callable[[Estimator], object] = lambda estimator: None
    """Raises NotApplicable for an estimator that has no such measure."""


def _worst_pair(batch: Batch, _: Procedure, __: Estimator, estimates: Estimates) -> Columns:
    return {"worst_error": np.abs(estimates.tau - batch.tau).max(axis=1)}


MEASURES = {"worst-pair": Measure(_worst_pair)}
select = None
