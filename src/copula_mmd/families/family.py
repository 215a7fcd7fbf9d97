"""What a copula family must provide: stateless mathematics and its declared range."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit, log_expit

from copula_mmd.errors import NotApplicable
from copula_mmd.numerics import TINY, Array, Real, inside

TAU_LIMIT = 0.99
"""Every estimator keeps |τ| at or below this."""

MAX_DIMENSION = 100

_STEP = 5e-5


@dataclass(frozen=True)
class Family(ABC):
    """A family of exchangeable copulas C_θ, unrotated, whose Kendall's τ increases with θ.

    A point array `u` has its coordinates on the first axis, (d, ...), and lies strictly inside the
    unit cube. `theta` broadcasts against the other axes. Nothing here validates: `Copula` does.
    """

    name: ClassVar[str]
    theta_range: ClassVar[tuple[float, float]]
    default_gamma: ClassVar[Mapping[str, float]]
    """The bandwidth on each scale, in two dimensions."""
    two_sided: ClassVar[bool] = False
    """Whether τ may be negative. The copula at -τ must then be the one at τ, mirrored."""
    has_density: ClassVar[bool] = True
    multivariate: ClassVar[bool] = False
    """Whether `cdf`, `log_density` and `sample` take d > 2."""

    @property
    def rotations(self) -> tuple[int, ...]:
        return (0,) if self.two_sided else (0, 90, 180, 270)

    @abstractmethod
    def tau(self, theta: Real) -> Real: ...

    @abstractmethod
    def theta(self, tau: Real) -> Real: ...

    @abstractmethod
    def cdf(self, u: Array, theta: Real) -> Real: ...

    @abstractmethod
    def h(self, u: Array, v: Array, theta: float) -> Real:
        """P(V ≤ v | U = u) = ∂C/∂u."""

    def tail_dependence(self, theta: float) -> tuple[float, float]:
        """The lower and the upper coefficient."""
        return 0.0, 0.0

    def features(self, u: Array) -> Array:
        """The part of the log-density's work that is free of θ, done once for a whole search."""
        return u

    def features_from_logs(self, log_u: Array) -> Array:
        """`features` from log u, which unlike u keeps the digits of a small 1 - u."""
        return self.features(inside(np.exp(log_u)))

    def log_h(self, log_u: Array, log_v: Array, theta: float) -> Real:
        """log h from log u and log v. Written without cancellation, it holds 1 - h as well as h."""
        h = self.h(inside(np.exp(log_u)), inside(np.exp(log_v)), theta)
        return np.asarray(np.log(np.maximum(h, TINY)))

    def log_density(self, features: Array, theta: Real) -> Real:
        raise NotApplicable(f"The {self.name} copula has no density.")

    def score(self, u: Array, tau: Real) -> Array:
        """∂τ log c(u), by a central difference that stays inside the family's range."""
        low = tau - _STEP if self.two_sided and len(u) == 2 else np.maximum(tau - _STEP, 0)
        high = tau + _STEP
        features = self.features(u)
        below, above = (self.log_density(features, self.theta(t)) for t in (low, high))
        return np.asarray((above - below) / (high - low))

    def cdf_along(self, u: Array, taus: Array) -> Array:
        """The bivariate cdf at each of the decreasing `taus`, on a new first axis."""
        return np.stack([self.cdf(u, theta) for theta in np.asarray(self.theta(taus))])

    def h_inverse(self, u: Array, w: Array, theta: float) -> Real:
        """The least v with h(u, v) ≥ w."""
        return np.asarray(expit(self.logit_h_inverse(np.log(u), np.log(w), theta)))

    def logit_h_inverse(self, log_u: Array, log_w: Array, theta: float) -> Array:
        """The logit of `h_inverse`, by bisection, which resolves both tails."""
        low, width = np.full(np.broadcast(log_u, log_w).shape, -700.0), 1400.0
        for _ in range(62):
            width /= 2
            low += width * (self.log_h(log_u, log_expit(low + width), theta) < log_w)
        return np.asarray(low + width)

    def sample(self, rng: np.random.Generator, n: int, d: int, theta: float) -> Array:
        """Draw (d, n) points; by default, by inverting the conditional distribution."""
        u, w = inside(rng.random((2, n)))
        return np.stack([u, self.h_inverse(u, w, theta)])
