"""The Student family: the copula of the t law with correlation ρ and ν degrees of freedom."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, stdtr, stdtrit

from copula_mmd.errors import number_in
from copula_mmd.families.elliptical import EllipticalCopula, EllipticalFamily
from copula_mmd.numerics import Array, Real

DF_RANGE = (2.0, 50.0)
"""Where estimators look for ν. Beyond 50, no usual sample tells the copula from the Gaussian."""


@dataclass(frozen=True)
class StudentFamily(EllipticalFamily):
    """The one-parameter family at a fixed ν."""

    name = "student"
    df: float = 4.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "df", number_in("df", self.df, 1, 1e6))

    def quantile(self, u: Array) -> Array:
        # Quantiles are slow, and ranks repeat. The floor keeps their squares finite at ν = 1.
        distinct, where = np.unique(np.maximum(u, 1e-100), return_inverse=True)
        return np.asarray(stdtrit(self.df, distinct)[where].reshape(np.shape(u)))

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
        from scipy.stats import multivariate_t  # Slow to import, and seldom needed.

        law = multivariate_t(shape=correlation, df=self.df)
        return np.array([law.cdf(row, maxpts=100_000, random_state=0) for row in x])

    def _conditional_scale(self, x: Array, theta: float) -> Array:
        return np.asarray(np.sqrt((self.df + x**2) * (1 - theta**2) / (self.df + 1)))

    def h(self, u: Array, v: Array, theta: float) -> Real:
        x, y = self.quantile(u), self.quantile(v)
        return np.asarray(stdtr(self.df + 1, (y - theta * x) / self._conditional_scale(x, theta)))

    def h_inverse(self, u: Array, w: Array, theta: float) -> Real:
        x, t = self.quantile(u), stdtrit(self.df + 1, np.maximum(w, 1e-100))
        return np.asarray(stdtr(self.df, theta * x + t * self._conditional_scale(x, theta)))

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
