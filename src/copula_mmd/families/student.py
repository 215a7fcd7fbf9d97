"""The Student family: the copula of the t law with correlation ρ and ν degrees of freedom."""

import math
from collections.abc import Callable
from functools import lru_cache
from types import MappingProxyType

import numpy as np
from scipy.special import betaln, gammaln, ndtr, ndtri, roots_sh_jacobi, stdtr, stdtrit

from copula_mmd.errors import number_in
from copula_mmd.families.elliptical import EllipticalFamily, sum_over_nodes
from copula_mmd.families.family import RECIPROCAL, TAU_LIMIT, Family, IntervalScale
from copula_mmd.numerics import TINY, Array, Real, Rule, for_each_value, gauss_legendre, stack

DF_RANGE = (2.0, 50.0)
"""Where estimators look for ν. Beyond 50, no usual sample tells the copula from the Gaussian."""

# Beyond this quantile the t law is a pure power, which avoids squares that would overflow.
_FAR = 1e20

_REACH = 6.25
"""The largest s that the polynomials below cover. For quantiles, a tail of 0.0005 is left."""
_POINTS = np.polynomial.chebyshev.chebpts1(20)
_POWERS = np.vander(_POINTS)
_CDF_NODES = 12


def _fitted(values: Array) -> list[Array]:
    """Return the coefficients that fit values at `_POINTS`, as 0-d arrays, which add quickest."""
    return [np.array(c) for c in np.linalg.solve(_POWERS, values)]


def _polynomial(coefficients: list[Array], x: Array) -> Array:
    """Return `np.polyval(coefficients, x)`, in half its time since nothing is copied."""
    total = coefficients[0] * x
    for c in coefficients[1:-1]:
        total += c
        total *= x
    return np.asarray(total + coefficients[-1])


@lru_cache(maxsize=256)
def _quantile_polynomial(df: float) -> tuple[list[Array], float]:
    """Fit log(x/(2u - 1)) over s = -log(4u(1 - u)), in which it is smooth. Return the end of s."""
    reach = min(_REACH, 2.5 * df)
    s = (_POINTS + 1) * (reach / 2)
    middle = np.sqrt(-np.expm1(-s))
    x = -stdtrit(df, np.exp(-s) / (2 + 2 * middle))
    return _fitted(np.log(x / middle)), reach


@lru_cache(maxsize=256)
def _score_polynomial(df: float) -> tuple[list[Array], float]:
    """Fit z/√s, for the normal score z of x, over s = log(1 + x²/ν). Return the end of s too."""
    reach = min(_REACH, 100 / df)
    s = (_POINTS + 1) * (reach / 2)
    z = -ndtri(stdtr(df, -np.sqrt(df * np.expm1(s))))
    return _fitted(z / np.sqrt(s)), reach


def _log_tail_constant(df: float) -> float:
    """Return log K, where P(T ≤ -x) tends to K x^(-ν)."""
    return float((df / 2 - 1) * math.log(df) - betaln(df / 2, 0.5))


def t_cdf(df: float, x: Array) -> Array:
    """Return the t law's cdf to 12 digits. SciPy's is slow, so it takes only the tails."""
    coefficients, reach = _score_polynomial(float(df))
    s = np.log1p(np.minimum(np.abs(x), _FAR) ** 2 / df)
    z = np.sqrt(s) * _polynomial(coefficients, np.minimum(s, reach) * (2 / reach) - 1)
    u, is_far = np.asarray(ndtr(np.copysign(z, x))), s > reach
    if np.count_nonzero(is_far):
        x = x[is_far]
        power = np.exp(_log_tail_constant(df) - df * np.log(np.maximum(-x, _FAR)))
        u[is_far] = np.where(x < -_FAR, power, stdtr(df, x))
    return u


def t_quantile(df: float, u: Array) -> Array:
    """Return the t law's quantile to 12 digits. SciPy's is slow, so it takes only the tails."""
    coefficients, reach = _quantile_polynomial(float(df))
    place = np.log(4 * u * (1 - u)) * (-2 / reach) - 1
    log_ratio = _polynomial(coefficients, np.minimum(place, 1))
    x, is_far = np.asarray((2 * u - 1) * np.exp(log_ratio)), place > 1
    if np.count_nonzero(is_far):
        u = u[is_far]
        power = np.exp((_log_tail_constant(df) - np.log(u)) / df)
        x[is_far] = np.where(power > _FAR, -power, stdtrit(df, u))
    return x


@lru_cache(maxsize=256)
def _tail_rule(df: float) -> Rule:
    """Return squared nodes and weights on [0, 1], for an even function times zᵛ."""
    power = min(df, 60) / 2  # Beyond that, the power hardly matters and the weights overflow.
    squares, weights = roots_sh_jacobi(_CDF_NODES, power + 0.5, power + 0.5)
    return squares, weights / squares**power / 2


def _overshoot(x: Array) -> Array:
    """Return the factor by which each point lies beyond `_FAR`, or 1."""
    return np.asarray(np.maximum(-x.min(axis=0) / _FAR, 1))


class StudentSlice(EllipticalFamily):
    """The one-parameter family at a fixed ν: what `StudentFamily().holding(df=ν)` returns."""

    name = "student"

    def __init__(self, df: float) -> None:
        self.df = number_in("df", df, *StudentFamily.parameters["df"])
        self.held = {"df": self.df}
        self.least_quick_cdf = 1e-5 * max(self.df / 100, 1)  # `survival` rounds 1 + q/ν.

    @property
    def whole(self) -> Family:
        return StudentFamily()

    def quantile(self, u: Array) -> Array:
        return t_quantile(self.df, u)

    def features(self, u: Array) -> Array:
        x = self.quantile(u)
        if not np.count_nonzero(x < -_FAR):
            return self.features_of_quantiles(x)
        # The density falls as a power there, so points are drawn in and the margins make up for it.
        each, joint = np.maximum(-x / _FAR, 1), _overshoot(x)
        margins = self.log_generator((x / each) ** 2, 1) - (self.df + 1) * np.log(each)
        total = margins.sum(axis=0) + (self.df + len(x)) * np.log(joint)
        return np.concatenate([x / joint, total[None]])

    def _integral_from_countermonotone(self, x: Array, tau: Array) -> Array:
        overshoot = _overshoot(x)
        integral = super()._integral_from_countermonotone(x / overshoot, tau)
        return np.asarray(integral * overshoot**-self.df)

    def log_generator(self, q: Array, d: int | Array) -> Array:
        nu = self.df
        constant = gammaln((nu + d) / 2) - gammaln(nu / 2) - d / 2 * np.log(nu * np.pi)
        return np.asarray(constant - (nu + d) / 2 * np.log(1 + q / nu))

    def log_generator_slope(self, q: Array, d: int | Array) -> Real:
        return -(self.df + d) / (2 * (self.df + q))

    def survival(self, q: Array) -> Array:
        if self.df == 4:  # The default, which needs no logarithm.
            return np.asarray((4 / (4 + q)) ** 2)
        return np.asarray(np.exp(-self.df / 2 * np.log(1 + q / self.df)))

    def quick_cdf(self, u: Array, x: Array, theta: Real) -> Array:
        """C = (u + v)/2 - 1/4 + τ/4 + V(x, (y - ρx)/σ) + V(y, (x - ρy)/σ), with σ² = 1 - ρ²."""
        h, sigma = x.clip(-_FAR, _FAR), np.sqrt((1 - theta) * (1 + theta))
        k = np.array([h[1] - theta * h[0], h[0] - theta * h[1]]) / sigma
        if h.shape != k.shape:
            h, u = (stack(*pair, k[0])[:2] for pair in (h, u))
        triangles = self._triangle(h.ravel(), k.ravel(), u.ravel()).reshape(k.shape)
        linear = (u[0] + u[1]) / 2 + (self.tau(theta) - 1) / 4
        return np.asarray(linear + triangles[0] + triangles[1])

    def _triangle(self, h: Array, k: Array, u: Array) -> Array:
        """Return V(h, k): the signed mass, at ρ = 0, of the triangle (0, 0), (h, 0), (h, k).

        With S the survival and q = h² + k²z², V = hk/2π ∫ (1 - S(q))/q dz from 0 to 1. For a large
        k that integrand is too steep, and V follows from ∫ S(q)/q dz beyond 1. u is the cdf at h.
        """
        if self.df == 4:  # The default, whose integrand is rational.
            base = 4 + h**2
            root = np.sqrt(base)
            integral = np.arctan(k / root) * (base + 2) / root + 2 * k / (base + k**2)
            return np.asarray(h / base * integral / (2 * np.pi))
        is_tall = k**2 > h**2 + min(self.df, 20)
        (low,), (tall,), masses = np.nonzero(~is_tall), np.nonzero(is_tall), h * k / (2 * np.pi)

        def by_rule(chosen: Array, nodes: Array, weights: Array, of: float) -> Array:
            """Return the weighted sum of (of - S(q))/q, where `nodes` are values of z²."""
            base, slope = h[chosen] ** 2 + TINY, k[chosen] ** 2

            def terms(block: slice) -> Array:
                q = base + slope * nodes[block, None]
                return np.asarray((of - self.survival(q)) / q * weights[block, None])

            return sum_over_nodes(terms, len(nodes), chosen.shape)

        # The integrand is even, so half of a symmetric rule will do.
        nodes, weights = (x[_CDF_NODES:] for x in gauss_legendre(2 * _CDF_NODES))
        masses[low] *= by_rule(low, (2 * nodes - 1) ** 2, 2 * weights, 1)
        if len(tall):
            squares, weights = _tail_rule(self.df)
            masses[tall] *= -by_rule(tall, 1 / squares, weights / squares, 0)
            h, k, u = h[tall], k[tall], u[tall]
            masses[tall] += np.sign(k) * (u - 0.5) / 2 - np.arctan(h / k) / (2 * np.pi)
        return np.asarray(masses)

    def uniforms(self, rng: np.random.Generator, z: Array) -> Array:
        return t_cdf(self.df, z / np.sqrt(rng.chisquare(self.df, z.shape[1]) / self.df))

    def _conditional_scale(self, x: Array, theta: Real) -> Array:
        spread = (1 - theta) * (1 + theta) / (self.df + 1)
        return np.asarray(np.hypot(np.sqrt(self.df), x) * np.sqrt(spread))

    def h1(self, u: Array, v: Array, theta: Real) -> Real:
        x, y = self.quantile(stack(u, v))
        with np.errstate(over="ignore"):  # An infinite quantile has the right probability.
            return t_cdf(self.df + 1, (y - theta * x) / self._conditional_scale(x, theta))

    def h1_inverse(self, u: Array, w: Array, theta: Real) -> Real:
        x, t = self.quantile(u), t_quantile(self.df + 1, w)
        with np.errstate(over="ignore"):
            return t_cdf(self.df, theta * x + t * self._conditional_scale(x, theta))

    def tail_dependence(self, theta: Real) -> tuple[Real, Real]:
        return self.whole.tail_dependence(theta, self.df)


def _by_slices(function: Callable[..., Real], *arguments: Real) -> Array:
    """Return function(slice, u, v, ρ) for the arguments (u, v, ρ, ν), at one ν after another."""
    *arrays, df = arguments
    return for_each_value(lambda *at: function(StudentSlice(at[-1]), *at[:-1]), arrays, [df])


class StudentFamily(Family):
    """The family with ρ and ν both free, in coordinates τ and log ν. A slice computes each ν."""

    name = "student"
    parameters = MappingProxyType({"theta": (-1, 1), "df": (1, 1e6)})
    search = ((-TAU_LIMIT, TAU_LIMIT), (math.log(DF_RANGE[0]), math.log(DF_RANGE[1])))
    exchangeable = True
    two_sided = True
    multivariate = True

    def _holding(self, held: dict[str, float]) -> Family:
        return StudentSlice(held["df"]) if list(held) == ["df"] else super()._holding(held)

    def at(self, x: Array) -> tuple[Real, Real]:
        return np.sin(x[0] * (np.pi / 2)), np.exp(x[1])

    def coordinates(self, theta: Real, df: Real) -> Array:
        return stack(self.tau(theta, df), np.log(df))

    def tau(self, theta: Real, df: Real) -> Real:
        return np.asarray(np.arcsin(theta) * (2 / np.pi) + np.zeros_like(df))

    def scale_of(self, name: str) -> IntervalScale:
        return RECIPROCAL if name == "df" else super().scale_of(name)

    def tail_dependence(self, theta: Real, df: Real) -> tuple[Real, Real]:
        both = 2 * stdtr(df + 1, -np.sqrt((df + 1) * (1 - theta) / (1 + theta)))
        return both, both

    def cdf(self, u: Array, theta: Real, df: Real) -> Real:
        return _by_slices(lambda at, a, b, rho: at.cdf(stack(a, b), rho), *u, theta, df)

    def cdf_grid(self, x: Array, y: Array, theta: Real, df: Real) -> Array:
        members = np.broadcast(theta, df)
        grids = [StudentSlice(nu).cdf_grid(x, y, rho) for rho, nu in members]
        return np.reshape(grids, (*members.shape, len(x), len(y)))

    def log_density(self, features: Array, theta: Real, df: Real) -> Real:
        def in_slice(family: StudentSlice, u: Array, v: Array, rho: Real) -> Real:
            return family.log_density(family.features(stack(u, v)), rho)

        return _by_slices(in_slice, *features, theta, df)

    def h1(self, u: Array, v: Array, theta: Real, df: Real) -> Real:
        return _by_slices(StudentSlice.h1, u, v, theta, df)

    def h1_inverse(self, u: Array, w: Array, theta: Real, df: Real) -> Real:
        return _by_slices(StudentSlice.h1_inverse, u, w, theta, df)

    def sample(self, rng: np.random.Generator, n: int, d: int, theta: Real, df: float) -> Array:
        return StudentSlice(df).sample(rng, n, d, theta)
