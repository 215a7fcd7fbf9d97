"""The Student family: the copula of the t law with correlation ρ and ν degrees of freedom."""

import math
from types import MappingProxyType

import numpy as np
from scipy.special import betaln, gammaln, stdtr, stdtrit

from copula_mmd.errors import number_in
from copula_mmd.families.elliptical import EllipticalFamily
from copula_mmd.families.family import TAU_LIMIT, Family
from copula_mmd.families.orthant import orthant_probabilities
from copula_mmd.families.scales import RECIPROCAL, Scale
from copula_mmd.numerics import Array, Real, for_each_value, stack

DF_RANGE = (2.0, 50.0)
"""Where estimators look for ν. Beyond 50, no usual sample tells the copula from the Gaussian."""

# Beyond this quantile the t law is a pure power, which spares squares that would overflow.
_FAR = 1e20


def _log_tail_constant(df: Real) -> Array:
    """log K, where P(T ≤ -x) tends to K x^(-ν)."""
    return np.asarray((df / 2 - 1) * np.log(df) - betaln(df / 2, 0.5))


def t_cdf(df: Real, x: Array) -> Array:
    power = np.exp(_log_tail_constant(df) - df * np.log(np.maximum(-x, _FAR)))
    return np.where(x < -_FAR, power, stdtr(df, x))


def t_quantile(df: Real, u: Array) -> Array:
    power = np.exp((_log_tail_constant(df) - np.log(u)) / df)
    return np.asarray(np.where(power > _FAR, -power, stdtrit(df, u)))


def _overshoot(x: Array) -> Array:
    """The factor by which each point lies beyond `_FAR`, or 1."""
    return np.asarray(np.maximum(-x.min(axis=0) / _FAR, 1))


class StudentSlice(EllipticalFamily):
    """The one-parameter family at a fixed ν: what `StudentFamily().holding(df=ν)` returns."""

    name = "student"

    def __init__(self, df: float) -> None:
        self.df = number_in("df", df, *StudentFamily.parameters["df"])
        self.held = {"df": self.df}

    @property
    def whole(self) -> Family:
        return StudentFamily()

    def quantile(self, u: Array) -> Array:
        distinct, where = np.unique(u, return_inverse=True)  # Quantiles are slow, and ranks repeat.
        return np.asarray(t_quantile(self.df, distinct)[where].reshape(np.shape(u)))

    def features(self, u: Array) -> Array:
        x = self.quantile(u)
        if not (x < -_FAR).any():
            return self.features_of_quantiles(x)
        # The density falls as a power there, so points are drawn in and the margins make up for it.
        each, joint = np.maximum(-x / _FAR, 1), _overshoot(x)
        margins = self.log_generator((x / each) ** 2, 1) - (self.df + 1) * np.log(each)
        total = margins.sum(axis=0) + (self.df + len(x)) * np.log(joint)
        return np.concatenate([x / joint, total[None]])

    def _integral_from_countermonotone(self, x: Array, tau: Real) -> Array:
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
        return np.asarray(np.exp(-self.df / 2 * np.log(1 + q / self.df)))

    def uniforms(self, rng: np.random.Generator, z: Array) -> Array:
        return np.asarray(stdtr(self.df, z / np.sqrt(rng.chisquare(self.df, z.shape[1]) / self.df)))

    def joint_cdf(self, x: Array, correlation: Array) -> Array:
        return orthant_probabilities(x, correlation, self.df)

    def _conditional_scale(self, x: Array, theta: Real) -> Array:
        spread = (1 - theta) * (1 + theta) / (self.df + 1)
        return np.asarray(np.hypot(np.sqrt(self.df), x) * np.sqrt(spread))

    def h1(self, u: Array, v: Array, theta: Real) -> Real:
        x, y = self.quantile(u), self.quantile(v)
        with np.errstate(over="ignore"):  # An infinite quantile has the right probability.
            return np.asarray(
                stdtr(self.df + 1, (y - theta * x) / self._conditional_scale(x, theta))
            )

    def h1_inverse(self, u: Array, w: Array, theta: Real) -> Real:
        x, t = self.quantile(u), t_quantile(self.df + 1, w)
        with np.errstate(over="ignore"):
            return t_cdf(self.df, theta * x + t * self._conditional_scale(x, theta))

    def tail_dependence(self, theta: Real) -> tuple[Real, Real]:
        return self.whole.tail_dependence(theta, self.df)


class StudentFamily(Family):
    """Both parameters, with coordinates τ and log ν. The work is done by the slices."""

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

    def scale_of(self, name: str) -> Scale:
        return RECIPROCAL if name == "df" else super().scale_of(name)

    def tail_dependence(self, theta: Real, df: Real) -> tuple[Real, Real]:
        both = 2 * stdtr(df + 1, -np.sqrt((df + 1) * (1 - theta) / (1 + theta)))
        return both, both

    def cdf(self, u: Array, theta: Real, df: Real) -> Real:
        def at_df(first: Array, second: Array, rho: Real, nu: float) -> Real:
            return StudentSlice(nu).cdf(stack(first, second), rho)

        return for_each_value(at_df, [*u, theta], [df])

    def cdf_grid(self, x: Array, y: Array, theta: Real, df: Real) -> Array:
        members = np.broadcast(theta, df)
        grids = [StudentSlice(nu).cdf_grid(x, y, rho) for rho, nu in members]
        return np.reshape(grids, (*members.shape, len(x), len(y)))

    def log_density(self, features: Array, theta: Real, df: Real) -> Real:
        def at_df(first: Array, second: Array, rho: Real, nu: float) -> Real:
            family = StudentSlice(nu)
            return family.log_density(family.features(stack(first, second)), rho)

        return for_each_value(at_df, [*features, theta], [df])

    def h1(self, u: Array, v: Array, theta: Real, df: Real) -> Real:
        def at_df(first: Array, second: Array, rho: Real, nu: float) -> Real:
            return StudentSlice(nu).h1(first, second, rho)

        return for_each_value(at_df, [u, v, theta], [df])

    def h1_inverse(self, u: Array, w: Array, theta: Real, df: Real) -> Real:
        def at_df(first: Array, level: Array, rho: Real, nu: float) -> Real:
            return StudentSlice(nu).h1_inverse(first, level, rho)

        return for_each_value(at_df, [u, w, theta], [df])

    def sample(self, rng: np.random.Generator, n: int, d: int, theta: Real, df: float) -> Array:
        return StudentSlice(df).sample(rng, n, d, theta)
