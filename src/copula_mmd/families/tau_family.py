"""Families that Kendall's τ alone describes, for which estimators have a fast path."""

from abc import abstractmethod

import numpy as np

from copula_mmd.families.family import TAU_LIMIT, Family
from copula_mmd.numerics import Array, Real

_STEP = 5e-5


class TauFamily(Family):
    """Exchangeable copulas with one parameter, θ. τ increases with it, from 0 or -1 up to 1."""

    exchangeable = True

    def __init_subclass__(cls) -> None:
        cls.search = ((-TAU_LIMIT if cls.two_sided else 0.0, TAU_LIMIT),)

    @abstractmethod
    def theta(self, tau: Real) -> Real: ...

    def at(self, x: Array) -> tuple[Real]:
        return (self.theta(x[0]),)

    def coordinates(self, theta: Real) -> Array:
        return np.array([self.tau(theta)])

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
