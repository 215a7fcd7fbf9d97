"""Geometric frailties, for sampling Frank and Joe. Near τ = 1 they overflow, hence logarithms."""

import numpy as np

from copula_mmd.numerics import Array, inside

# Below exp(-40), x and log(1 + x) are the same double; above exp(40), so are x and floor(x).
_NEGLIGIBLE = 40


def log_rise(log_t: Array) -> Array:
    """log(1 - exp(-t)) from log t."""
    t = np.exp(np.maximum(log_t, -_NEGLIGIBLE))
    return np.where(log_t < -_NEGLIGIBLE, log_t, np.log(-np.expm1(-t)))


def log_frailty_ratio(rng: np.random.Generator, log_p: Array, d: int) -> Array:
    """log(Eⱼ/V), of shape (d, n): Eⱼ exponential, and V ≥ 1 geometric with success rate p."""
    p = inside(np.exp(log_p))
    log_rate = np.where(log_p < -_NEGLIGIBLE, log_p, np.log(-np.log1p(-p)))
    log_wait = np.log(rng.standard_exponential(len(p))) - log_rate
    wait = np.exp(np.minimum(log_wait, _NEGLIGIBLE))
    log_v = np.where(log_wait > _NEGLIGIBLE, log_wait, np.log1p(np.floor(wait)))
    return np.asarray(np.log(rng.standard_exponential((d, len(p)))) - log_v)
