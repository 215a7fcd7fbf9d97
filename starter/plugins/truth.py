"""Data from no family of the library."""

import numpy as np


def draw(n, d, rng, tau, turbulence):
    """Normal rows, of which a tenth are `turbulence` times as wide.

    The law is elliptical, so its correlation is sin(πτ/2) at any turbulence.
    """
    correlation = np.where(np.eye(d), 1, np.sin(np.pi * tau / 2))
    width = np.where(rng.random((n, 1)) < 0.1, turbulence, 1)
    return width * rng.multivariate_normal(np.zeros(d), correlation, n, method="cholesky")
