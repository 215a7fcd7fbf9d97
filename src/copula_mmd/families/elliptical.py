"""What the Gaussian and Student families share: θ is a correlation ρ = sin(πτ/2), or a matrix."""

from abc import abstractmethod
from itertools import accumulate
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np

from copula_mmd.errors import InputError, number_in
from copula_mmd.families.copula import Copula
from copula_mmd.families.family import Family
from copula_mmd.numerics import Array, Real, gauss_legendre, tanh_sinh


class EllipticalFamily(Family):
    """A law whose density depends on the quantiles x only through q = x'R⁻¹x.

    `features` gives the quantiles and, as one more row, the sum of their marginal log-densities.
    """

    theta_range = (-1, 1)
    default_gamma = MappingProxyType({"uniform": 0.25, "normal": 0.8})
    two_sided = True
    multivariate = True

    @abstractmethod
    def quantile(self, u: Array) -> Array: ...

    @abstractmethod
    def log_generator(self, q: Array, d: int) -> Array:
        """The log-density at q in d dimensions, where det R = 1."""

    @abstractmethod
    def log_generator_slope(self, q: Array, d: int) -> Real:
        """The derivative of `log_generator` in q."""

    @abstractmethod
    def survival(self, q: Array) -> Array:
        """P(X'R⁻¹X > q) in two dimensions."""

    @abstractmethod
    def uniforms(self, rng: np.random.Generator, z: Array) -> Array:
        """Turn correlated standard normals (d, n) into draws from the copula."""

    @abstractmethod
    def joint_cdf(self, x: Array, correlation: Array) -> Array:
        """The cdf at quantiles (m, d), by seeded quasi-Monte Carlo integration."""

    def tau(self, theta: Real) -> Real:
        return np.arcsin(theta) * (2 / np.pi)

    def theta(self, tau: Real) -> Real:
        return np.sin(tau * (np.pi / 2))

    def features(self, u: Array) -> Array:
        x = self.quantile(u)
        return np.concatenate([x, self.log_generator(x**2, 1).sum(axis=0, keepdims=True)])

    def log_density(self, features: Array, theta: Real) -> Real:
        (x, y, margins), spread = features, (1 - theta) * (1 + theta)
        q = x**2 + (y - theta * x) ** 2 / spread
        return np.asarray(self.log_generator(q, 2) - np.log(spread) / 2 - margins)

    def joint_log_density(self, features: Array, correlation: Array) -> Array:
        """The log-density in any dimension."""
        root = np.linalg.cholesky(correlation)
        q = (np.tensordot(np.linalg.inv(root), features[:-1], axes=1) ** 2).sum(axis=0)
        log_det = 2 * np.log(np.diag(root)).sum()
        return np.asarray(self.log_generator(q, len(root)) - log_det / 2 - features[-1])

    def _squares(self, u: Array) -> Array:
        x, y = self.quantile(u)
        return np.asarray(np.stack([x - y, x + y]) ** 2 / 4)

    def _cdf_gain(self, squares: Array, start: Real, stop: Real, rule: tuple[Array, Array]) -> Real:
        """The integral from τ = start to stop of ∂C/∂τ = P(X'R⁻¹X > q)/4."""
        minus, plus = squares
        total: Real = 0.0
        for node, weight in zip(*rule, strict=True):
            angle = np.pi / 4 * (1 + start + node * (stop - start))
            q = minus * np.cos(angle) ** -2 + plus * (np.sin(angle) + 1e-30) ** -2
            total += weight * self.survival(q)
        return total * (stop - start) / 4

    def cdf(self, u: Array, theta: Real) -> Real:
        # Starting from τ = -1 adds only positive terms, so tiny values keep their digits.
        gain = self._cdf_gain(self._squares(u), -1.0, self.tau(theta), tanh_sinh(241))
        return np.asarray(np.maximum(u[0] + u[1] - 1, 0) + gain)

    def cdf_along(self, u: Array, taus: Array) -> Array:
        x = self._squares(u)
        gains = [self._cdf_gain(x, 1.0, taus[0], gauss_legendre(8 if taus[0] > 0.98 else 48))] + [
            self._cdf_gain(x, taus[k - 1], taus[k], gauss_legendre(3)) for k in range(1, len(taus))
        ]
        return np.stack(list(accumulate(gains, initial=np.minimum(*u)))[1:])

    def sample(self, rng: np.random.Generator, n: int, d: int, theta: Real) -> Array:
        z = rng.standard_normal((d, n))
        if d > 2:
            return self.uniforms(rng, np.linalg.cholesky(theta) @ z)
        z[1] = theta * z[0] + np.sqrt((1 - theta) * (1 + theta)) * z[1]
        return self.uniforms(rng, z)


class EllipticalCopula(Copula):
    """Takes a correlation matrix too. With d > 2, one ρ stands for every pair."""

    family: ClassVar[EllipticalFamily]

    def _checked_theta(self) -> Any:
        if np.ndim(self.theta) == 0:
            what = "The correlation" + (f" of all pairs of {self.d} columns" * (self.d > 2))
            rho = number_in(what, self.theta, -1 / (self.d - 1), 1, ends=False)
            matrix = np.where(np.eye(self.d), 1.0, rho)
        else:
            matrix = _correlation_matrix(self.theta)
            if self.d not in (2, len(matrix)):
                raise InputError(f"d is {self.d}, but the matrix has {len(matrix)} rows.")
            object.__setattr__(self, "d", len(matrix))
        matrix.flags.writeable = False
        return matrix if self.d > 2 else float(matrix[0, 1])

    @classmethod
    def from_tau(cls, tau: Any, *, rotation: int = 0, **options: Any) -> Self:
        """The member with this Kendall's τ, a number or a (d, d) matrix."""
        if np.ndim(tau) == 0:
            return super().from_tau(tau, rotation=rotation, **options)
        if not (np.abs(tau) <= 1).all():
            raise InputError("Every entry of a matrix of taus must lie in [-1, 1].")
        return cls(cls.family.theta(np.asarray(tau, dtype=float)), rotation=rotation, **options)

    @property
    def rho(self) -> Any:
        """θ, under its usual name."""
        return self.theta

    def _cdf(self, u: Array) -> Any:
        if self.d == 2:
            return super()._cdf(u)
        x = self.family.quantile(np.clip(u, 1e-15, 1 - 1e-15))
        return self.family.joint_cdf(x.reshape(self.d, -1).T, self.theta).reshape(u.shape[1:])

    def _logpdf(self, u: Array) -> Any:
        if self.d == 2:
            return super()._logpdf(u)
        return self.family.joint_log_density(self.family.features(u), self.theta)


def _correlation_matrix(values: Any) -> Array:
    matrix = np.array(values, dtype=float)
    if matrix.ndim != 2 or not 2 <= len(matrix) == matrix.shape[1]:
        raise InputError(f"A correlation matrix must be square, not of shape {matrix.shape}.")
    if not (np.allclose(matrix, matrix.T) and np.allclose(np.diag(matrix), 1)):
        raise InputError("A correlation matrix must be symmetric, with ones on its diagonal.")
    matrix = np.where(np.eye(len(matrix)), 1.0, (matrix + matrix.T) / 2)
    if not np.linalg.eigvalsh(matrix)[0] > 1e-14:
        raise InputError("The correlation matrix is not positive definite.")
    return matrix
