"""What the Gaussian and Student families share: θ is a correlation ρ = sin(πτ/2), or a matrix."""

from abc import abstractmethod
from functools import reduce
from itertools import accumulate
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np

from copula_mmd.errors import InputError, number_in, real_array
from copula_mmd.families.copula import Copula
from copula_mmd.families.family import MAX_DIMENSION, Family
from copula_mmd.numerics import (
    Array,
    Real,
    blocks,
    excess_over_one,
    gauss_legendre,
    inside,
    tanh_sinh,
)

_VALUES_IN_CACHE = 2**13


def _squares(x: Array) -> Array:
    return np.asarray(np.stack([x[0] - x[1], x[0] + x[1]]) ** 2 / 4)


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
        return self._with_margins(self.quantile(u))

    def _with_margins(self, x: Array) -> Array:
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

    def _cdf_gain(self, squares: Array, start: Real, stop: Real, rule: tuple[Array, Array]) -> Real:
        """The integral from τ = start to stop of ∂C/∂τ = P(X'R⁻¹X > q)/4."""
        minus, plus = squares
        points = np.broadcast(minus, stop)
        nodes, weights = (np.reshape(x, (-1, *[1] * points.ndim)) for x in rule)
        angles = np.pi / 4 * (1 + start + nodes * (stop - start))
        of_minus, of_plus = np.cos(angles) ** -2, (np.sin(angles) + 1e-30) ** -2
        total = np.zeros(points.shape)
        for block in blocks(len(nodes), _VALUES_IN_CACHE // max(points.size, 1)):
            q = minus * of_minus[block] + plus * of_plus[block]
            terms = weights[block] * self.survival(q)
            # Adding node by node, whatever the blocks, keeps a value free of its batch.
            terms[0] += total
            total = reduce(np.add, terms) if len(terms) < 32 else np.cumsum(terms, axis=0)[-1]
        return total * (stop - start) / 4

    def _integral_from_countermonotone(self, x: Array, tau: Real) -> Array:
        """Starting from τ = -1 adds only positive terms, so tiny values keep their digits."""
        integral = np.array(self._cdf_gain(_squares(x), -1.0, tau, tanh_sinh(241)))
        if (peaked := integral < 1e-12).any():  # Far in the tail, the integrand is a narrow peak.
            far = np.stack([np.broadcast_to(x_j, peaked.shape)[peaked] for x_j in x])
            stop = np.broadcast_to(tau, peaked.shape)[peaked] if np.ndim(tau) else tau
            integral[peaked] = self._cdf_gain(_squares(far), -1.0, stop, tanh_sinh(961))
        return integral

    def cdf(self, u: Array, theta: Real) -> Real:
        gain = self._integral_from_countermonotone(self.quantile(u), self.tau(theta))
        return np.asarray(np.maximum(excess_over_one(u), 0) + gain)

    def cdf_along(self, u: Array, taus: Array) -> Array:
        x = _squares(self.quantile(u))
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
        if _is_single(self.theta):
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
        if _is_single(tau):
            return super().from_tau(tau, rotation=rotation, **options)
        tau = real_array(tau, "A matrix of taus must hold numbers")
        if not (np.abs(tau) <= 1).all():
            raise InputError("Every entry of a matrix of taus must lie in [-1, 1].")
        return cls(cls.family.theta(tau), rotation=rotation, **options)

    @property
    def rho(self) -> Any:
        """θ, under its usual name."""
        return self.theta

    def _cdf(self, u: Array) -> Any:
        if self.d == 2:
            return super()._cdf(u)
        x = self.family.quantile(inside(u))
        return self.family.joint_cdf(x.reshape(self.d, -1).T, self.theta).reshape(u.shape[1:])

    def _logpdf(self, u: Array) -> Any:
        if self.d == 2:
            return super()._logpdf(u)
        return self.family.joint_log_density(self.family.features(u), self.theta)


def _is_single(value: Any) -> bool:
    """Whether `value` stands for one number. `np.ndim` would fail on rows of unequal length."""
    return not isinstance(value, list | tuple) and np.ndim(value) == 0


def _correlation_matrix(values: Any) -> Array:
    matrix = real_array(values, "A correlation matrix must hold numbers")
    if matrix.ndim != 2 or not 2 <= len(matrix) == matrix.shape[1]:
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
