"""The rival of the scenario `tests`: a Cramér-von Mises test on the empirical copula.

Its statistic is Sₙ = Σ (Cₙ(Uᵢ) - C_θ(Uᵢ))², with θ from Kendall's τ, and its p-value comes from a
parametric bootstrap, as in Genest, Rémillard and Beaudoin (2009).
"""

import numpy as np

import copula_mmd as cm


def statistic(u, family, has_ties=True):
    """Return Sₙ and the fitted copula."""
    n, (first, second) = len(u), np.ascontiguousarray(u.T)
    is_below = (first <= first[:, None]) & (second <= second[:, None])
    below = is_below.sum(axis=1, dtype=np.int32)
    if family == "gaussian" and not has_ties:  # These counts give τ far sooner than `cm.fit` does.
        tau = 4 * (below.sum() - n) / (n * (n - 1)) - 1
        copula = cm.Gaussian.from_tau(np.clip(tau, -0.999, 0.999))
    else:
        copula = cm.fit(u, family, method="itau", serial=False).copula
    return np.sum((below / n - copula.cdf(u)) ** 2), copula


def p_value(u, family, rng, draws=99):
    n = len(u)
    observed, copula = statistic(u, family)
    ranks = copula.rvs(draws * n, rng=rng).reshape(draws, n, 2).argsort(axis=1).argsort(axis=1)
    again = [statistic((x + 1) / (n + 1), family, has_ties=False)[0] for x in ranks]
    as_large = np.count_nonzero(np.array(again) >= observed)
    return {"p_value": (1 + as_large) / (1 + draws), "statistic": observed}
