"""Correlation matrices for d > 2: from pairwise taus, and by minimising over them."""

from collections.abc import Callable
from functools import cache

import numpy as np

from copula_mmd.families.family import TAU_LIMIT
from copula_mmd.numerics import Array

LEAST_EIGENVALUE = float(1 - np.sin(TAU_LIMIT * np.pi / 2))
"""A floor that keeps every estimate positive definite, and every |τ| within the limit."""


@cache
def pair_indices(d: int) -> tuple[Array, ...]:
    """Return the rows and the columns of the entries above the diagonal."""
    return np.triu_indices(d, 1)


def matrix_of(pairs: Array, d: int) -> Array:
    """Return symmetric matrices (..., d, d) with a unit diagonal and these entries (..., P)."""
    matrix = np.ones((*pairs.shape[:-1], d, d))
    i, j = pair_indices(d)
    matrix[..., i, j] = matrix[..., j, i] = pairs
    return matrix


def taus_of(correlation: Array) -> Array:
    """Return the τ of each pair, (..., P)."""
    i, j = pair_indices(correlation.shape[-1])
    return np.asarray(np.arcsin(correlation[..., i, j]) * (2 / np.pi))


def _floored(covariance: Array, floor: float = LEAST_EIGENVALUE) -> Array:
    scale = np.sqrt(np.diag(covariance))
    correlation: Array = covariance / np.outer(scale, scale)
    return (1 - floor) * correlation + floor * np.eye(len(scale))


def from_taus(taus: Array, d: int, floor: float = LEAST_EIGENVALUE) -> Array:
    """Return the matrix of sin(πτ/2), or a near one if an eigenvalue is under `floor`."""
    matrix = matrix_of(np.sin(taus * np.pi / 2), d)
    values, vectors = np.linalg.eigh(matrix)
    if values[0] >= floor:
        return matrix
    return _floored((vectors * np.maximum(values - floor, 0)) @ vectors.T, floor)


def minimise_over_correlations(
    objective: Callable[[Array], tuple[float, Array]], start: Array
) -> Array:
    """Minimise a function that returns its value and its gradient in R, by L-BFGS.

    R is the correlation matrix of F F', with F = L(I + X), L L' = `start` and X lower triangular.
    X is free, and measures change relative to the start, which conditions the problem well.
    """
    from scipy.optimize import minimize  # Slow to import, and needed only above two dimensions.

    d, root = len(start), np.linalg.cholesky(start)
    lower = np.tril_indices(d)

    def factor(x: Array) -> Array:
        shift = np.zeros((d, d))
        shift[lower] = x
        return np.asarray(root + root @ shift)

    def value_and_gradient(x: Array) -> tuple[float, Array]:
        f = factor(x)
        lengths = np.linalg.norm(f, axis=1, keepdims=True)
        unit = f / lengths
        value, gradient = objective(_floored(unit @ unit.T))
        along = 2 * (1 - LEAST_EIGENVALUE) * gradient @ unit
        along -= (along * unit).sum(axis=1, keepdims=True) * unit
        return value, (root.T @ (along / lengths))[lower]

    options = {"maxiter": 1000, "ftol": 1e-13, "gtol": 1e-7}
    origin = np.zeros(len(lower[0]))
    f = factor(minimize(value_and_gradient, origin, jac=True, method="L-BFGS-B", options=options).x)
    return _floored(f @ f.T)
