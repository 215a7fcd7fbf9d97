"""The symmetric Marshall-Olkin family: C(u, v) = min(u, v) max(u, v)^(1-α), 0 ≤ α ≤ 1."""

from types import MappingProxyType

import numpy as np

from copula_mmd.families.family import TauFamily
from copula_mmd.families.logs import LogFamily, rise
from copula_mmd.numerics import TINY, Array, Real


class MarshallOlkinFamily(LogFamily, TauFamily):
    name = "marshall-olkin"
    parameters = MappingProxyType({"theta": (0, 1)})
    default_gamma = MappingProxyType({"uniform": 0.2, "normal": 0.8})
    has_density = False

    def tau(self, theta: Real) -> Real:
        return theta / (2 - theta)

    def theta(self, tau: Real) -> Real:
        return 2 * tau / (1 + tau)

    def tail_dependence(self, theta: Real) -> tuple[Real, Real]:
        return np.where(theta == 1, 1.0, 0.0), theta

    def cdf(self, u: Array, theta: Real) -> Real:
        return np.asarray(np.minimum(*u) * np.maximum(*u) ** (1 - theta))

    def score(self, u: Array, tau: Real) -> Array:
        """Return the derivative in τ of the log-density, which has a part on the diagonal.

        With m = max(u, v), the density is (1-α) m^(-α) off the diagonal, and α m^(1-α) along it.
        So the score in α is -1/(1-α) - log m off the diagonal, and 1/α - log m on it.
        """
        alpha = self.theta(tau)
        on_diagonal = 1 / np.maximum(alpha, TINY)
        score = np.where(u[0] == u[1], on_diagonal, -1 / (1 - alpha)) - np.log(np.maximum(*u))
        return np.asarray(score * 2 / (1 + tau) ** 2)

    @np.errstate(divide="ignore")  # At α = 1, nothing lies below the diagonal.
    def log_h1(self, log_u: Array, log_v: Array, theta: Real) -> Array:
        below = np.log1p(-theta) + log_v - theta * log_u
        return np.where(log_v < log_u, below, (1 - theta) * log_v)

    def quadrant(self, log_u: Array, log_v: Array, theta: Real) -> Array:
        log_ratio = theta * np.maximum(log_u - log_v, 0) - (1 - theta) * log_v
        return np.asarray(np.exp(log_u) * rise(log_ratio))

    @np.errstate(divide="ignore")  # At α = 1, all the mass is on the diagonal.
    def log_h1_inverse(self, log_u: Array, log_w: Array, theta: Real) -> Array:
        below = log_w + theta * log_u - np.log1p(-theta)
        above = np.maximum(log_u, log_w / (1 - theta))
        return np.where(below < log_u, below, above)

    def h1_inverse(self, u: Array, w: Array, theta: Real) -> Real:
        """Invert without logarithms, so that a draw on the diagonal lies exactly there."""
        rest = np.maximum(1 - theta, TINY)
        below = w * u**theta / rest
        return np.where(below < u, below, np.maximum(u, w ** (1 / rest)))
