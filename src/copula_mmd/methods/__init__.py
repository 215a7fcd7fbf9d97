"""The methods of estimation, which all take a batch of replicates."""

from copula_mmd.methods.estimator import METHODS, Estimates, Estimator
from copula_mmd.methods.mmd import SOLVERS
from copula_mmd.methods.model import Model

__all__ = ["METHODS", "SOLVERS", "Estimates", "Estimator", "Model"]
