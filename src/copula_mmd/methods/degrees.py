"""Student's degrees of freedom ν, by profiling. Criteria are smooth in log ν, so few nodes do."""

import numpy as np

from copula_mmd.families.student import DF_RANGE, StudentSlice
from copula_mmd.mmd.series import Series
from copula_mmd.numerics import Array, rowwise_product

LOG_DF = Series(np.log(DF_RANGE[0]), np.log(DF_RANGE[1]), 10)
NODE_FAMILIES = tuple(StudentSlice(np.exp(node)) for node in LOG_DF.nodes)


def best_df(profile: Array) -> Array:
    """The ν that minimises each profile, given at the nodes: (R, nodes)."""
    log_df = LOG_DF.minimiser(rowwise_product(profile, LOG_DF.from_values))
    return np.asarray(np.exp(log_df).round(12))


def node_weights(df: Array, order: int = 0) -> Array:
    """The weights (R, nodes) that interpolate from the nodes to ν, or differentiate in log ν."""
    basis = LOG_DF.basis(np.log(df), order)
    return rowwise_product(basis, np.ascontiguousarray(LOG_DF.from_values.T))
