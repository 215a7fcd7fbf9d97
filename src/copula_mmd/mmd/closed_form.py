"""Exact formulas for the Gaussian kernel.

The Gaussian copula on the normal scale has, in any dimension,

    A = det(I + 4R/γ²)^(-1/2)   and   m(z) = det(I + 2R/γ²)^(-1/2) exp(-z'(γ²I + 2R)⁻¹z).

Two bivariate samples have their kernel means in linear time. With φₜ(x) = exp(-2 (x - t)²/γ²),

    exp(-(x - y)²/γ²) = 2/(γ√π) ∫ φₜ(x) φₜ(y) dt.

The trapezoid rule gives this integral to rounding error, so one sum over y serves every x.
"""

import numpy as np

from copula_mmd.families import Family
from copula_mmd.kernels import Kernel
from copula_mmd.models import Gaussian
from copula_mmd.numerics import Array, blocks

_STEP = 0.25
_MARGIN = 3.2
"""The rule's step and margin, in units of γ. Past the margin, φₜ(x) φₜ(y) is under 1e-17."""
_ROWS_AT_ONCE = 1024


def has_closed_form(family: Family, kernel: Kernel) -> bool:
    return family == Gaussian.family and (kernel.name, kernel.scale) == ("gaussian", "normal")


def _blurred(covariance: Array, gamma: float) -> tuple[float, Array]:
    """Return det(I + 2Σ/γ²)^(-1/2) and (γ²I + 2Σ)⁻¹."""
    spread = np.eye(len(covariance)) + 2 * covariance / gamma**2
    return float(np.exp(-np.linalg.slogdet(spread)[1] / 2)), np.linalg.inv(spread) / gamma**2


def inner_product(first: Array, second: Array, gamma: float) -> float:
    """Return E k(X, Y) for independent X and Y with these correlation matrices."""
    return _blurred(first + second, gamma)[0]


def embedding(correlation: Array, z: Array, gamma: float) -> Array:
    """Return the mean embedding m at normal scores z (d, n)."""
    height, precision = _blurred(correlation, gamma)
    return np.asarray(height * np.exp(-np.einsum("jn,jn->n", z, precision @ z)))


def criterion(correlation: Array, z: Array, shares: Array, gamma: float) -> tuple[float, Array]:
    """Return L = A - 2 Σ shareᵢ m(zᵢ), and its gradient in R."""
    a, a_precision = _blurred(2 * correlation, gamma)
    height, precision = _blurred(correlation, gamma)
    y = precision @ z
    m = shares * height * np.exp(-np.einsum("jn,jn->n", z, y))
    m_gradient = 2 * (y * m) @ y.T - m.sum() * precision
    return float(a - 2 * m.sum()), -2 * a * a_precision - 2 * m_gradient


def nodes_for(x: Array, y: Array, gamma: float) -> Array:
    low, high = min(x.min(), y.min()), max(x.max(), y.max())
    return np.arange(low - _MARGIN * gamma, high + (_MARGIN + _STEP) * gamma, _STEP * gamma)


def kernel_means(x: Array, y: Array, gamma: float, nodes: Array) -> Array:
    """Return the mean of k(xᵢ, yⱼ) over j, for points x (2, m) and y (2, n)."""

    def features(points: Array) -> Array:
        """Return φₜ at every coordinate and node, (2, rows, nodes)."""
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
