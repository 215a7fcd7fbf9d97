"""Functions on an interval, such as the criterion over τ, as Chebyshev series."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import chebyshev

from copula_mmd.numerics import Array, Real, rowwise_product

_SCAN_POINTS = 384


@dataclass(frozen=True)
class Series:
    """Series of `terms` terms on [low, high]. A batch of functions is an array (R, terms)."""

    low: float
    high: float
    terms: int

    def _at_angles(self, angles: Array) -> Array:
        return np.asarray(self.low + (self.high - self.low) * np.cos(angles / 2) ** 2)

    @cached_property
    def nodes(self) -> Array:
        """The decreasing points whose values determine a series."""
        return self._at_angles(np.pi * (np.arange(self.terms) + 0.5) / self.terms)

    @cached_property
    def from_values(self) -> Array:
        """The matrix that turns a row of values at the nodes into coefficients."""
        return np.linalg.inv(self.basis(self.nodes)).T

    @cached_property
    def _derivative(self) -> Array:
        lowered = chebyshev.chebder(np.eye(self.terms), scl=2 / (self.high - self.low))
        return np.vstack([lowered, np.zeros(self.terms)])

    def basis(self, x: Real, order: int = 0) -> Array:
        """Return a derivative of every term at x in [low, high], on a new last axis."""
        standard = (2 * np.asarray(x) - self.low - self.high) / (self.high - self.low)
        angles = np.arccos(np.minimum(np.maximum(standard, -1), 1))
        basis = np.cos(np.multiply.outer(angles, np.arange(self.terms)))
        for _ in range(order):
            basis = rowwise_product(basis, self._derivative)
        return np.ascontiguousarray(basis)

    def evaluate(self, coefficients: Array, x: Real, order: int = 0) -> Array:
        """Return a derivative of each function at its own x."""
        return np.asarray((coefficients * self.basis(x, order)).sum(axis=-1))

    @cached_property
    def _scan(self) -> tuple[Array, Array, Array]:
        """Scan points with their neighbours, the terms there, and three of their derivatives."""
        x = self._at_angles(np.linspace(np.pi, 0, _SCAN_POINTS))
        x[[0, -1]] = self.low, self.high
        around = np.stack([np.append(x[0], x[:-1]), x, np.append(x[1:], x[-1])])
        derivatives = np.stack([self.basis(x, order) for order in (1, 2, 3)], axis=-1)
        return around, np.ascontiguousarray(self.basis(x).T), derivatives

    def minimiser(self, coefficients: Array, least: float = -np.inf) -> Array:
        """Return each function's global minimiser from `least` up, by a scan and a local cubic."""
        around, basis, derivatives = self._scan
        first = around[1].searchsorted(least)
        best = first + rowwise_product(coefficients, basis)[..., first:].argmin(axis=-1)
        local = rowwise_product(coefficients, derivatives[best])
        slope, curvature, third = local[..., 0], local[..., 1], local[..., 2]
        root = np.sqrt(np.maximum(curvature * curvature - 2 * slope * third, 0))
        left, x, right = around.take(best, axis=1)
        x = x - 2 * slope / np.maximum(curvature + root, 1e-200)
        return np.asarray(np.minimum(np.maximum(x, np.maximum(left, least)), right))
