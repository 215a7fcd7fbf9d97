"""Scattered outliers: the likelihood of (1 - η) c_τ + η."""

from typing import NamedTuple

import numpy as np

from copula_mmd.estimators.search import minimise, scan_points
from copula_mmd.families import Family
from copula_mmd.numerics import Array, blocks

PRIOR = 1.0
_NEWTON_STEPS = 7
_POINTS_AT_ONCE = 2**13


class Mixture(NamedTuple):
    tau: Array
    share: Array
    loss: Array
    inlying: Array


def _density(family: Family, features: Array, tau: Array) -> Array:
    log_c = family.log_density(features, np.asarray(family.theta(tau))[:, None])
    return np.asarray(np.exp(np.maximum(log_c, -200)))


def _best_odds(c: Array, weights: Array, total: Array) -> Array:
    odds = np.zeros(len(c))
    for _ in range(_NEWTON_STEPS):
        f = c + odds[:, None]
        terms = weights / f
        first, second = terms.sum(axis=-1), (terms / f).sum(axis=-1)
        odds = np.maximum(
            odds + first * (first * (1 + odds) - total) / (total * second - first**2), 0
        )
        if not odds.any():
            break
    return odds


def fit_mixture(family: Family, u: Array, weights: Array, limits: tuple[float, float]) -> Mixture:
    features, (replicates, n) = family.features(u), weights.shape
    total = weights.sum(axis=-1) + PRIOR * np.sqrt(n)

    def objective(which: Array, tau: Array) -> Array:
        loss = np.empty(len(which))
        for part in blocks(len(which), _POINTS_AT_ONCE // n):
            r = which[part]
            c, w = _density(family, features[:, r], tau[part]), weights[r]
            odds = _best_odds(c, w, total[r])
            loss[part] = total[r] * np.log1p(odds) - (w * np.log(c + odds[:, None])).sum(axis=-1)
        return loss / n

    tau, loss = minimise(objective, replicates, scan_points(*limits, 9))
    c = _density(family, features, tau)
    odds = _best_odds(c, weights, total)
    return Mixture(tau, odds / (1 + odds), loss, c / (c + odds[:, None]))
