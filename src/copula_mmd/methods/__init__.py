"""The estimators, one file a method, each batched over replicates."""

from copula_mmd.methods.estimator import METHODS, Estimates, Estimator
from copula_mmd.methods.mmd import SOLVERS

__all__ = ["METHODS", "SOLVERS", "Estimates", "Estimator"]
