"""Means of the Gaussian kernel between two large bivariate samples, in linear time.

Along one axis, with φₜ(x) = exp(-2 (x - t)²/γ²),

    exp(-(x - y)²/γ²) = 2/(γ√π) ∫ φₜ(x) φₜ(y) dt.

The trapezoid rule with a step of γ/4 gives this integral to rounding error. The sum over y can
then be taken once, for all x.
"""

import numpy as np

from copula_mmd.numerics import Array, blocks

_STEP = 0.25
_MARGIN = 3.2
"""Both in units of γ. Past the margin, φₜ(x) φₜ(y) is under 1e-17."""
_ROWS_AT_ONCE = 1024


def nodes_for(x: Array, y: Array, gamma: float) -> Array:
    low, high = min(x.min(), y.min()), max(x.max(), y.max())
    return np.arange(low - _MARGIN * gamma, high + (_MARGIN + _STEP) * gamma, _STEP * gamma)


def kernel_means(x: Array, y: Array, gamma: float, nodes: Array) -> Array:
    """The mean of k(xᵢ, yⱼ) over j, for points x (2, m) and y (2, n)."""

    def features(points: Array) -> Array:
        """(2, rows, nodes)."""
        exponent = -2 * ((points[..., None] - nodes) / gamma) ** 2
        return np.asarray(np.exp(np.maximum(exponent, -200)))  # Subnormal numbers are slow.

    products = np.zeros((len(nodes), len(nodes)))
    for rows in blocks(y.shape[1], _ROWS_AT_ONCE):
        first, second = features(y[:, rows])
        products += first.T @ second
    products *= (2 * _STEP) ** 2 / np.pi / y.shape[1]

    means = np.empty(x.shape[1])
    for rows in blocks(x.shape[1], _ROWS_AT_ONCE):
        first, second = features(x[:, rows])
        means[rows] = np.vecdot(first @ products, second)
    return means
