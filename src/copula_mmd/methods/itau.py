"""Inversion of Kendall's tau. It says nothing of Student's ν, which then comes from likelihood."""

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.methods import cml
from copula_mmd.methods.correlation import consistent_taus
from copula_mmd.methods.problem import Generators, Problem, Solution
from copula_mmd.numerics import Array


def fit(samples: Samples, problem: Problem, start: Array | None, rngs: Generators) -> Solution:
    if problem.has_matrix:
        tau = consistent_taus(samples.kendall, problem.d)
    else:
        tau = np.clip(samples.kendall.mean(axis=1), *problem.limits)
    return Solution(tau, cml.df_given_tau(samples, tau) if problem.free_df else None)
