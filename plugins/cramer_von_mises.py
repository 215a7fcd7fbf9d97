"""The rival of the scenario `tests`: a Cramér-von Mises test on the empirical copula.

Its statistic is Sₙ = Σ (Cₙ(Uᵢ) - C_θ(Uᵢ))², with θ from Kendall's τ, and its p-value comes from a
parametric bootstrap, as in Genest, Rémillard and Beaudoin (2009).
"""

import numpy as np

import copula_mmd as cm


def statistic(u, family):
    copula = cm.fit(u, family, method="itau", serial=False).copula
    is_below = (u[:, 0] <= u[:, 0, None]) & (u[:, 1] <= u[:, 1, None])
    return np.sum((is_below.mean(axis=1) - copula.cdf(u)) ** 2), copula


def p_value(u, family, rng, draws=99):
    n = len(u)
    observed, copula = statistic(u, family)
    ranks = copula.rvs(draws * n, rng=rng).reshape(draws, n, 2).argsort(axis=1).argsort(axis=1)
    as_large = sum(statistic((x + 1) / (n + 1), family)[0] >= observed for x in ranks)
    return {"p_value": (1 + as_large) / (1 + draws), "statistic": observed}
