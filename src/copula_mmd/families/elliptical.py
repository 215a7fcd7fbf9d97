"""What the Gaussian and Student families share: θ is a correlation ρ = sin(πτ/2), or a matrix."""

from abc import abstractmethod
from collections.abc import Callable
from functools import reduce
from types import MappingProxyType

import numpy as np

from copula_mmd.families.family import ROWS_IN_CACHE, TauFamily, distinct_points
from copula_mmd.numerics import Array, Real, blocks, gauss_legendre, ordered, stack, tanh_sinh


def _squares(x: Array) -> Array:
    """Return the squared half difference and half sum of two quantiles, in which q is linear."""
    return np.asarray(np.array([x[0] - x[1], x[0] + x[1]]) ** 2 / 4)


def sum_over_nodes(terms: Callable[[slice], Array], count: int, shape: tuple[int, ...]) -> Array:
    """Return the sum of `count` terms of this shape. `terms` gives a block of them, on axis 0.

    A block fits the processor's cache. Terms are added in order, so no batch changes a sum.
    """
    total = np.zeros(shape)
    for block in blocks(count, ROWS_IN_CACHE // max(total.size, 1)):
        values = terms(block)
        values[0] += total
        total = reduce(np.add, values) if len(values) < 32 else np.cumsum(values, axis=0)[-1]
    return total


class EllipticalFamily(TauFamily):
    """A law whose density depends on the quantiles x only through q = x'R⁻¹x.

    `features` gives the quantiles and, as one more row, the sum of their marginal log-densities.
    """

    parameters = MappingProxyType({"theta": (-1, 1)})
    two_sided = True
    multivariate = True
    least_quick_cdf: float
    """The smallest value at which `quick_cdf` has eight digits."""

    @abstractmethod
    def quantile(self, u: Array) -> Array: ...

    @abstractmethod
    def log_generator(self, q: Array, d: int | Array) -> Array:
        """Return the log-density at q in d dimensions, where det R = 1."""

    @abstractmethod
    def log_generator_slope(self, q: Array, d: int | Array) -> Real:
        """Return the derivative of `log_generator` in q."""

    @abstractmethod
    def survival(self, q: Array) -> Array:
        """Return P(X'R⁻¹X > q) in two dimensions."""

    @abstractmethod
    def uniforms(self, rng: np.random.Generator, z: Array) -> Array:
        """Turn correlated standard normals (d, n) into draws from the copula."""

    @abstractmethod
    def quick_cdf(self, u: Array, x: Array, theta: Real) -> Array:
        """Return the bivariate cdf at u, whose quantiles are x, to absolute accuracy; or NaN."""

    def tau(self, theta: Real) -> Real:
        return np.arcsin(theta) * (2 / np.pi)

    def theta(self, tau: Real) -> Real:
        return np.sin(tau * (np.pi / 2))

    def features(self, u: Array) -> Array:
        return self.features_of_quantiles(self.quantile(u))

    def features_of_quantiles(self, x: Array) -> Array:
        return np.concatenate([x, self.log_generator(x**2, 1).sum(axis=0, keepdims=True)])

    def log_density(self, features: Array, theta: Real) -> Real:
        x, y, spread = features[0], features[1], (1 - theta) * (1 + theta)
        q = x**2 + (y - theta * x) ** 2 / spread
        return np.asarray(self.log_generator(q, 2) - np.log(spread) / 2 - features[2])

    def joint_log_density(self, features: Array, correlation: Array) -> Array:
        """Return the log-density in any dimension."""
        root = np.linalg.cholesky(correlation)
        q = (np.tensordot(np.linalg.inv(root), features[:-1], axes=1) ** 2).sum(axis=0)
        log_det = 2 * np.log(np.diag(root)).sum()
        return np.asarray(self.log_generator(q, len(root)) - log_det / 2 - features[-1])

    def _cdf_gain(self, squares: Array, start: Real, stop: Real, rule: tuple[Array, Array]) -> Real:
        """Return the integral from τ = start to stop of ∂C/∂τ = P(X'R⁻¹X > q)/4."""
        minus, plus = squares
        points = np.broadcast(minus, stop)
        nodes, weights = (np.reshape(x, (-1, *[1] * points.ndim)) for x in rule)
        angles = np.pi / 4 * (1 + start + nodes * (stop - start))
        of_minus, of_plus = np.cos(angles) ** -2, (np.sin(angles) + 1e-30) ** -2

        def terms(block: slice) -> Array:
            q = minus * of_minus[block] + plus * of_plus[block]
            return np.asarray(weights[block] * self.survival(q))

        return sum_over_nodes(terms, len(nodes), points.shape) * (stop - start) / 4

    def _integral_from_countermonotone(self, x: Array, tau: Array) -> Array:
        """Return C - max(u + v - 1, 0) at x (2, m). All terms are positive, so none cancel."""
        integral = np.array(self._cdf_gain(_squares(x), -1.0, tau, tanh_sinh(241)))
        peaked = integral < 1e-12
        if peaked.any():  # Far in the tail, the integrand is a narrow peak.
            stop = tau[peaked] if np.ndim(tau) else tau
            integral[peaked] = self._cdf_gain(_squares(x[:, peaked]), -1.0, stop, tanh_sinh(961))
        return integral

    def cdf(self, u: Array, theta: Real) -> Real:
        x = self.quantile(u)
        values = np.asarray(self.quick_cdf(u, x, theta))
        is_small = ~(values > self.least_quick_cdf)
        if np.count_nonzero(is_small):
            small = stack(*u, *x, self.tau(theta))[:, is_small]
            (low, high), x, tau = ordered(small[:2]), small[2:4], small[4]
            gain = self._integral_from_countermonotone(x, tau if np.ndim(theta) else tau[0])
            values[is_small] = np.maximum(low - (1 - high), 0) + gain
        return values

    def cdf_grid(self, x: Array, y: Array, theta: Real) -> Array:
        """Return C to an absolute 1e-5 only, by a short integral from the nearer of τ = ±1."""
        is_symmetric = np.array_equal(x, y) and bool((np.abs(x + x[::-1] - 1) < 1e-14).all())
        (i, j), source = distinct_points(len(x), len(y), is_symmetric, half_turn=is_symmetric)
        first, second = (np.clip(self.quantile(u), -1e100, 1e100) for u in (x, y))
        nodes, weights = gauss_legendre(24)
        crowded = nodes**3, 3 * nodes**2 * weights  # The integrand has a thin layer at that end.

        rho = np.reshape(theta, (-1, 1))
        signs = np.copysign(1, rho)
        squares = _squares(stack(first[i], signs * second[j]))
        gains = signs * self._cdf_gain(squares, 1.0, self.tau(np.abs(rho)), crowded)
        upper, lower = np.minimum.outer(x, y), np.maximum(np.add.outer(x, y) - 1, 0)
        cdf = np.where(signs[..., None] > 0, upper, lower) + gains[:, source]
        return np.reshape(cdf, (*np.shape(theta), len(x), len(y)))

    def cdf_along(self, u: Array, taus: Array) -> Array:
        x, taus = _squares(self.quantile(u)), np.reshape(taus, (-1, *[1] * u[0].ndim))
        # From C = min(u, v) at τ = 1 to the first τ, and then from each to the next.
        rule = gauss_legendre(8 if taus[0] > 0.98 else 48)
        terms = [np.minimum(*u) + self._cdf_gain(x, 1.0, taus[:1], rule)]
        starts, stops = taus[:-1], taus[1:]
        for part in blocks(len(stops), ROWS_IN_CACHE // u[0].size):
            terms.append(self._cdf_gain(x, starts[part], stops[part], gauss_legendre(3)))
        return np.concatenate(terms).cumsum(axis=0)

    def sample(self, rng: np.random.Generator, n: int, d: int, theta: Real) -> Array:
        z = rng.standard_normal((d, n))
        if d > 2:
            return self.uniforms(rng, np.linalg.cholesky(theta) @ z)
        z[1] = theta * z[0] + np.sqrt((1 - theta) * (1 + theta)) * z[1]
        return self.uniforms(rng, z)
