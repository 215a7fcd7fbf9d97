"""Gaussian and Student copulas, whose θ may be a correlation matrix."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from copula_mmd.errors import InputError, number_in, real_array
from copula_mmd.families.elliptical import EllipticalFamily
from copula_mmd.families.family import MAX_DIMENSION
from copula_mmd.families.orthant import orthant_probabilities
from copula_mmd.families.rotation import Rotated
from copula_mmd.models.copula import Copula
from copula_mmd.numerics import Array


class EllipticalCopula(Copula):
    """A copula whose θ is a correlation matrix, or one ρ for every pair."""

    @property
    def theta_family(self) -> EllipticalFamily:
        family = super().theta_family
        assert isinstance(family, EllipticalFamily)
        return family

    @cached_property
    def unchecked(self) -> Rotated:
        return Rotated(self.theta_family, (self.theta,), 0)

    def _checked(self, name: str, value: object) -> Any:
        if name != "theta":
            return super()._checked(name, value)
        if _is_single(value):
            what = "The correlation" + (f" of all pairs of {self.d} columns" if self.d > 2 else "")
            rho = number_in(what, value, -1 / (self.d - 1), 1, ends=False)
            matrix = np.where(np.eye(self.d), 1.0, rho)
        else:
            matrix = _correlation_matrix(value)
            if self.d not in (2, len(matrix)):
                raise InputError(f"d is {self.d}, but the matrix has {len(matrix)} rows.")
            vars(self)["d"] = len(matrix)
        matrix.flags.writeable = False
        return matrix if self.d > 2 else float(matrix[0, 1])

    @classmethod
    def from_tau(cls, tau: Any, *, rotation: int = 0, d: int = 2, **others: Any) -> Self:
        if _is_single(tau):
            return super().from_tau(tau, rotation=rotation, d=d, **others)
        tau = real_array(tau, "A matrix of taus must hold numbers")
        if not (np.abs(tau) <= 1).all():
            raise InputError("Every entry of a matrix of taus must lie in [-1, 1].")
        return cls(np.sin(tau * (np.pi / 2)), rotation=rotation, d=d, **others)

    @property
    def rho(self) -> Any:
        """θ, under its usual name."""
        return self.theta

    def _cdf(self, u: Array) -> Any:
        if self.d == 2:
            return super()._cdf(u)
        df = self.parameters.get("df", np.inf)
        return orthant_probabilities(self.theta_family.quantile(u).T, self.theta, df)

    def _logpdf(self, u: Array) -> Any:
        if self.d == 2:
            return super()._logpdf(u)
        family = self.theta_family
        return family.joint_log_density(family.features(u), self.theta)


def _is_single(value: Any) -> bool:
    """Return whether `value` is one number. `np.ndim` would fail on rows of unequal length."""
    return not isinstance(value, list | tuple) and np.ndim(value) == 0


def _correlation_matrix(values: Any) -> Array:
    matrix = real_array(values, "A correlation matrix must hold numbers")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or len(matrix) < 2:
        raise InputError(f"A correlation matrix must be square, not of shape {matrix.shape}.")
    if len(matrix) > MAX_DIMENSION:
        raise InputError(f"A correlation matrix may have {MAX_DIMENSION} rows, not {len(matrix)}.")
    if not (np.abs(matrix) < 1 + 1e-5).all():
        raise InputError("Every entry of a correlation matrix must be a number in [-1, 1].")
    if not (np.allclose(matrix, matrix.T) and np.allclose(np.diag(matrix), 1)):
        raise InputError("A correlation matrix must be symmetric, with ones on its diagonal.")
    matrix = np.where(np.eye(len(matrix)), 1.0, (matrix + matrix.T) / 2)
    if not np.linalg.eigvalsh(matrix)[0] > 1e-14:
        raise InputError("The correlation matrix is not positive definite.")
    return matrix
