"""The Student family: the copula of the t law with correlation ρ and ν degrees of freedom."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, gammaln, stdtr, stdtrit

from copula_mmd.errors import number_in
from copula_mmd.families.elliptical import EllipticalCopula, EllipticalFamily
from copula_mmd.families.orthant import orthant_probabilities
from copula_mmd.numerics import Array, Real

DF_RANGE = (2.0, 50.0)
"""Where estimators look for ν. Beyond 50, no usual sample tells the copula from the Gaussian."""

# Beyond this quantile the t law is a pure power, which spares squares that would overflow.
_FAR = 1e20


def _log_tail_constant(df: Real) -> Array:
    """log K, where P(T ≤ -x) tends to K x^(-ν)."""
    return np.asarray((df / 2 - 1) * np.log(df) - betaln(df / 2, 0.5))


def _t_cdf(df: Real, x: Array) -> Array:
    power = np.exp(_log_tail_constant(df) - df * np.log(np.maximum(-x, _FAR)))
    return np.where(x < -_FAR, power, stdtr(df, x))


def _t_quantile(df: Real, u: Array) -> Array:
    power = np.exp((_log_tail_constant(df) - np.log(u)) / df)
    return np.asarray(np.where(power > _FAR, -power, stdtrit(df, u)))


def _overshoot(x: Array) -> Array:
    """The factor by which each point lies beyond `_FAR`, or 1."""
    return np.asarray(np.maximum(-x.min(axis=0) / _FAR, 1))


@dataclass(frozen=True)
class StudentFamily(EllipticalFamily):
    """The one-parameter family at a fixed ν."""

    name = "student"
    df: float = 4.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "df", number_in("df", self.df, 1, 1e6))

    def quantile(self, u: Array) -> Array:
        distinct, where = np.unique(u, return_inverse=True)  # Quantiles are slow, and ranks repeat.
        return np.asarray(_t_quantile(self.df, distinct)[where].reshape(np.shape(u)))

    def features(self, u: Array) -> Array:
        x = self.quantile(u)
        if not (x < -_FAR).any():
            return self._with_margins(x)
        # The density falls as a power there, so points are drawn in and the margins make up for it.
        each, joint = np.maximum(-x / _FAR, 1), _overshoot(x)
        margins = self.log_generator((x / each) ** 2, 1) - (self.df + 1) * np.log(each)
        total = margins.sum(axis=0) + (self.df + len(x)) * np.log(joint)
        return np.concatenate([x / joint, total[None]])

    def _integral_from_countermonotone(self, x: Array, tau: Real) -> Array:
        overshoot = _overshoot(x)
        integral = super()._integral_from_countermonotone(x / overshoot, tau)
        return np.asarray(integral * overshoot**-self.df)

    def log_generator(self, q: Array, d: int) -> Array:
        nu = self.df
        constant = gammaln((nu + d) / 2) - gammaln(nu / 2) - d / 2 * np.log(nu * np.pi)
        return np.asarray(constant - (nu + d) / 2 * np.log(1 + q / nu))

    def log_generator_slope(self, q: Array, d: int) -> Real:
        return -(self.df + d) / (2 * (self.df + q))

    def survival(self, q: Array) -> Array:
        return np.asarray(np.exp(-self.df / 2 * np.log(1 + q / self.df)))

    def uniforms(self, rng: np.random.Generator, z: Array) -> Array:
        return np.asarray(stdtr(self.df, z / np.sqrt(rng.chisquare(self.df, z.shape[1]) / self.df)))

    def joint_cdf(self, x: Array, correlation: Array) -> Array:
        return orthant_probabilities(x, correlation, self.df)

    def _conditional_scale(self, x: Array, theta: float) -> Array:
        spread = (1 - theta) * (1 + theta) / (self.df + 1)
        return np.asarray(np.hypot(np.sqrt(self.df), x) * np.sqrt(spread))

    def h(self, u: Array, v: Array, theta: float) -> Real:
        x, y = self.quantile(u), self.quantile(v)
        with np.errstate(over="ignore"):  # An infinite quantile has the right probability.
            return np.asarray(
                stdtr(self.df + 1, (y - theta * x) / self._conditional_scale(x, theta))
            )

    def h_inverse(self, u: Array, w: Array, theta: float) -> Real:
        x, t = self.quantile(u), _t_quantile(self.df + 1, w)
        with np.errstate(over="ignore"):
            return _t_cdf(self.df, theta * x + t * self._conditional_scale(x, theta))

    def tail_dependence(self, theta: float) -> tuple[float, float]:
        both = 2 * stdtr(self.df + 1, -np.sqrt((self.df + 1) * (1 - theta) / (1 + theta)))
        return both, both


@dataclass(frozen=True, eq=False, repr=False)
class Student(EllipticalCopula):
    """The Student copula: θ is a correlation or a correlation matrix, and df ≥ 1."""

    family = StudentFamily()
    df: float = 4.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "family", family := StudentFamily(self.df))
        object.__setattr__(self, "df", family.df)
        super().__post_init__()
