"""The MMD fit from which the bounded likelihood starts."""

from collections.abc import Sequence

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.families import Family
from copula_mmd.kernels import Kernel
from copula_mmd.mmd.tables import table_for
from copula_mmd.models import Gaussian

_KERNEL = Kernel("gaussian", "normal", 0.8)


def pilot_tau(
    pairs: Sequence[Samples],
    family: Family = Gaussian.family,
    kernel: Kernel = _KERNEL,
) -> float:
    """Return the τ that some pairs share, by MMD. Ties count as points, which is quicker."""
    table = table_for(family, kernel)
    criteria = np.sum([pair.n * table.criterion(pair) for pair in pairs], axis=0)
    return float(table.series.minimiser(criteria)[0])
