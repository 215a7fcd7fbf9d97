"""Geometric frailties, for sampling Frank and Joe. Near τ = 1 they overflow, hence logarithms."""

import numpy as np

from copula_mmd.numerics import NEGLIGIBLE, Array, inside


def log_frailty_ratio(rng: np.random.Generator, log_p: Array, d: int) -> Array:
    """log(Eⱼ/V), of shape (d, n): Eⱼ exponential, and V ≥ 1 geometric with success rate p."""
    p = inside(np.exp(log_p))
    log_rate = np.where(log_p < -NEGLIGIBLE, log_p, np.log(-np.log1p(-p)))
    log_wait = np.log(rng.standard_exponential(len(p))) - log_rate
    wait = np.exp(np.minimum(log_wait, NEGLIGIBLE))
    log_v = np.where(log_wait > NEGLIGIBLE, log_wait, np.log1p(np.floor(wait)))
    return np.asarray(np.log(rng.standard_exponential((d, len(p)))) - log_v)
