"""BB6, BB7 and BB8: an inner copula G seen through Joe's map J(u) = 1 - (1 - u)^θ, for θ ≥ 1.

    C(u, v) = J⁻¹(G(J(u), J(v)))

Throughout, α = 1/θ, a = 1 - J(u), x = -log J(u), y = -log J(v) and s = -log G. With
L = log((1 - G)/a), h₁ is the inner copula's times exp((α - 1)L), and u - C = a^α (exp(αL) - 1).
"""

from collections.abc import Callable
from types import MappingProxyType

import numpy as np
from scipy.special import exprel

from copula_mmd.families.archimedean import ArchimedeanFamily
from copula_mmd.families.clayton import clayton_step
from copula_mmd.families.family import RECIPROCAL, STRONGEST, IntervalScale
from copula_mmd.families.logs import positive, rise
from copula_mmd.numerics import (
    NEGLIGIBLE,
    TINY,
    Array,
    Real,
    log1p_exp,
    log_add,
    log_complement,
    log_log1p,
    log_of,
    log_rise,
    stack,
)


def _hazard(log_p: Real) -> tuple[Array, Array]:
    """Return (z, k) with -log(1 - p) = z eᵏ. A tiny p would underflow, so k takes its excess."""
    raised = np.maximum(log_p, -2 * NEGLIGIBLE)
    return -log_complement(raised), log_p - raised


def _joe_inverse(log_t: Array, theta: Real, s_at: Callable[[Array], Array] = np.exp) -> Array:
    """Return J⁻¹(G) for -log G = s_at(log t). A tiny t is scaled up, since 1 - G goes as t."""
    raised = np.maximum(log_t, -4 * NEGLIGIBLE)
    return np.asarray(-np.expm1((log_complement(-s_at(raised)) + (log_t - raised)) / theta))


class BB6Family(ArchimedeanFamily):
    """G is Gumbel's copula, so φ(u) = x^δ, for δ ≥ 1.

    BB6 is Joe at δ = 1 and Gumbel at θ = 1. The coordinates are near those two families' τ.
    """

    name = "bb6"
    parameters = MappingProxyType({"theta": (1, np.inf), "delta": (1, np.inf)})
    search = ((0, STRONGEST), (0, STRONGEST))
    uses_complements = True

    def at(self, x: Array) -> tuple[Real, Real]:
        return (1 + x[0]) / (1 - x[0]), 1 / (1 - x[1])

    def coordinates(self, theta: Real, delta: Real) -> Array:
        return stack((theta - 1) / (theta + 1), 1 - 1 / delta)

    def tail_dependence(self, theta: Real, delta: Real) -> tuple[Real, Real]:
        upper = 2 - 2 ** (1 / (theta * delta))
        return 0 * upper, upper

    def _x_and_log(self, log_u: Array, theta: Real) -> tuple[Array, Array]:
        """Return x, to absolute precision, and log x."""
        x, log_factor = _hazard(theta * log_u)
        return x, np.log(x) + log_factor

    def log_generator(self, log_u: Array, theta: Real, delta: Real) -> Array:
        return delta * self._x_and_log(log_u, theta)[1]

    def slope_ratio(self, log_u: Array, theta: Real, delta: Real) -> Array:
        x, log_factor = _hazard(theta * log_u)
        return np.asarray(x * np.exp(log_factor - x - (theta - 1) * log_u) / (theta * delta))

    def inverse(self, log_t: Array, theta: Real, delta: Real) -> Array:
        return _joe_inverse(log_t / delta, theta)

    def log_density(self, features: Array, theta: Real, delta: Real) -> Real:
        """c = θ (ab)^(1-α) e^(x+y-s) (xy/s²)^(δ-1) R^(α-2) (R + (δ-1)R/s + (1-α)G), R = 1 - G."""
        (x, log_x), (y, log_y) = (self._x_and_log(log_u, theta) for log_u in features)
        log_s = log_add(delta * log_x, delta * log_y) / delta
        alpha, log_r = 1 / theta, log_rise(log_s)
        bracket = 1 - alpha + alpha * np.exp(log_r) + (delta - 1) * np.exp(log_r - log_s)
        inner = x + y - np.exp(log_s) + (delta - 1) * (log_x + log_y - 2 * log_s)
        outer = (theta - 1) * (features[0] + features[1]) + (alpha - 2) * log_r
        return np.asarray(inner + outer + np.log(theta * bracket))

    def _steps(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> tuple[Array, ...]:
        """Return r = log(s/x), log(s - x) and L."""
        (x, log_x), (_, log_y) = self._x_and_log(log_u, theta), self._x_and_log(log_v, theta)
        r = log1p_exp(delta * (log_y - log_x)) / delta
        log_step = log_x + r + log_of(rise(r))
        return r, log_step, log1p_exp(log_rise(log_step) - theta * log_u - x)

    def log_h1(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> Array:
        r, log_step, growth = self._steps(log_u, log_v, theta, delta)
        return np.asarray((1 - theta) / theta * growth - np.exp(log_step) - (delta - 1) * r)

    def quadrant(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> Array:
        *_, growth = self._steps(log_u, log_v, theta, delta)
        return np.asarray(np.exp(log_u) * np.expm1(growth / theta))


class BB7Family(ArchimedeanFamily):
    """G is Clayton's copula, so φ(u) = exp(δx) - 1, for δ ≥ 0.

    BB7 is Joe at δ = 0 and Clayton at θ = 1. The coordinates are near those two families' τ.
    """

    name = "bb7"
    parameters = MappingProxyType({"theta": (1, np.inf), "delta": (0, np.inf)})
    search = ((0, STRONGEST), (0, STRONGEST))
    uses_complements = True

    def at(self, x: Array) -> tuple[Real, Real]:
        return (1 + x[0]) / (1 - x[0]), 2 * x[1] / (1 - x[1])

    def coordinates(self, theta: Real, delta: Real) -> Array:
        return stack((theta - 1) / (theta + 1), delta / (delta + 2))

    def tail_dependence(self, theta: Real, delta: Real) -> tuple[Real, Real]:
        lower, upper = stack(2 ** (-1 / positive(delta)), 2 - 2 ** (1 / theta))
        return lower, upper

    def log_generator(self, log_u: Array, theta: Real, delta: Real) -> Array:
        x, log_factor = _hazard(theta * log_u)
        power = positive(delta) * x
        return np.asarray(power + np.log(rise(power)) + log_factor)

    def slope_ratio(self, log_u: Array, theta: Real, delta: Real) -> Array:
        x, log_factor = _hazard(theta * log_u)
        at_delta_zero = x * np.exp(log_factor - x - (theta - 1) * log_u) / theta
        return np.asarray(at_delta_zero * exprel(-delta * x))

    def inverse(self, log_t: Array, theta: Real, delta: Real) -> Array:
        return _joe_inverse(log_t, theta, lambda x: log1p_exp(x) / positive(delta))

    def _inner(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> tuple[Array, ...]:
        """Return log(J(u) J(v)) = -(x + y), log G = -s and log(1 - G).

        Where a and b are both tiny, s = a + b. So both are scaled up, lest they underflow.
        """
        high, low = theta * np.maximum(log_u, log_v), theta * np.minimum(log_u, log_v)
        log_factor, delta = np.minimum(high + NEGLIGIBLE, 0), positive(delta)
        first, second = log_complement(high - log_factor), log_complement(low - log_factor)
        log_g = first - clayton_step(first, second, delta) / delta
        return first + second, log_g, log_complement(log_g) + log_factor

    def pair_cdf(self, u: Array, v: Array, theta: Real, delta: Real) -> Real:
        *_, log_r = self._inner(self.logs(u), self.logs(v), theta, delta)
        return np.asarray(-np.expm1(log_r / theta))

    def log_density(self, features: Array, theta: Real, delta: Real) -> Real:
        """c = θ (ab)^(1-α) e^((1+δ)(x+y-2s)+s) R^(α-2) (1 - α + (δ + α)R), with R = 1 - G."""
        log_product, log_g, log_r = self._inner(features[0], features[1], theta, delta)
        inner = (1 + 2 * delta) * log_g - (1 + delta) * log_product
        outer = (theta - 1) * (features[0] + features[1]) + (1 / theta - 2) * log_r
        return np.asarray(inner + outer + np.log(theta - 1 + (theta * delta + 1) * np.exp(log_r)))

    def _steps(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> tuple[Array, ...]:
        """Return z and k with s - x = z eᵏ, and L."""
        log_a, delta = theta * log_u, positive(delta)
        log_j, (y, log_factor) = log_complement(log_a), _hazard(theta * log_v)
        step = clayton_step(log_j, -y, delta) / delta
        return step, log_factor, log1p_exp(log_of(rise(step)) + log_factor - log_a + log_j)

    def log_h1(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> Array:
        step, log_factor, growth = self._steps(log_u, log_v, theta, delta)
        return np.asarray((1 - theta) / theta * growth - (1 + delta) * step * np.exp(log_factor))

    def quadrant(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> Array:
        *_, growth = self._steps(log_u, log_v, theta, delta)
        return np.asarray(np.exp(log_u) * np.expm1(growth / theta))


def _halfway(delta: Real) -> Real:
    """Return about the (θ - 1)δ that gives BB8 τ = 1/2: Frank's at δ = 0, and Joe's at δ = 1."""
    return 5 - 3 * delta


class BB8Family(ArchimedeanFamily):
    """Joe's map is applied to δu, for 0 ≤ δ ≤ 1, and G = J(δu) J(δv)/η, with η = J(δ).

    So φ(u) = -log(J(δu)/η). Here a = (1 - δu)^θ and b = (1 - δv)^θ, and a₁ = 1 - η is a at u = 1.
    The features are the odds (1 - u)/u, which hold the digits of both u and 1 - u.

    BB8 is Joe at δ = 1, and tends to Frank as δ falls with θδ fixed. Along that ridge τ hardly
    moves, so the first coordinate grows with (θ - 1)δ, and the second is δ.
    """

    name = "bb8"
    parameters = MappingProxyType({"theta": (1, np.inf), "delta": (0, 1)})
    search = ((0, STRONGEST), (0.01, 1))

    def at(self, x: Array) -> tuple[Real, Real]:
        return 1 + _halfway(x[1]) * x[0] / (1 - x[0]) / positive(x[1]), x[1]

    def coordinates(self, theta: Real, delta: Real) -> Array:
        strength = (theta - 1) * delta
        return stack(strength / (strength + _halfway(delta)), delta)

    def scale_of(self, name: str) -> IntervalScale:
        """θ goes as 1/δ along the ridge, and the spread of δ̂ about as 1.05 - δ."""
        if name == "theta":
            return RECIPROCAL
        return IntervalScale(lambda x: -np.log(1.05 - x), lambda z: 1.05 - np.exp(-z))

    def tail_dependence(self, theta: Real, delta: Real) -> tuple[Real, Real]:
        upper = np.where(delta == 1, 2 - 2 ** (1 / theta), 0.0)
        return 0 * upper, upper

    def features(self, u: Array) -> Array:
        return np.asarray((1 - u) / u)

    def features_of_logs(self, logs: Array) -> Array:
        return np.asarray(np.expm1(-logs))

    def _log_a(self, odds: Real, theta: Real, delta: Real) -> Array:
        return np.asarray(-theta * np.log1p(positive(delta) / (1 - delta + odds)))

    def _log_a1(self, theta: Real, delta: Real) -> Array:
        """Return log a₁. At δ = 1 that is -∞, and a value below every log a stands for it."""
        return self._log_a(1e-308, theta, delta)

    def _log_gap(self, odds: Array, log_a: Array, theta: Real, delta: Real) -> Array:
        """Return log(a - a₁), where a/a₁ = (1 + δ(1 - u)/(1 - δ))^θ."""
        ratio = positive(delta) / positive(1 - delta, 1e-308) * (odds / (1 + odds))
        return np.asarray(log_a + np.log(rise(theta * np.log1p(ratio))))

    def _generator_parts(self, log_u: Array, theta: Real, delta: Real) -> tuple[Array, ...]:
        """Return log φ, log a and log(1 - a). φ = log(1 + (a - a₁)/(1 - a)) never cancels."""
        odds = self.features_of_logs(log_u)
        log_a = self._log_a(odds, theta, delta)
        log_j = np.log(rise(-log_a))
        return log_log1p(self._log_gap(odds, log_a, theta, delta) - log_j), log_a, log_j

    def log_generator(self, log_u: Array, theta: Real, delta: Real) -> Array:
        return self._generator_parts(log_u, theta, delta)[0]

    def slope_ratio(self, log_u: Array, theta: Real, delta: Real) -> Array:
        log_phi, log_a, log_j = self._generator_parts(log_u, theta, delta)
        log_slope = np.log(theta * positive(delta)) + (1 - 1 / theta) * log_a - log_j
        return np.asarray(np.exp(log_phi - log_slope))

    def inverse(self, log_t: Array, theta: Real, delta: Real) -> Array:
        """s = t - log η."""
        least, log_factor = _hazard(self._log_a1(theta, delta))
        log_s = log_add(log_t, np.log(least) + log_factor)
        return np.asarray(_joe_inverse(log_s, theta) / positive(delta))

    def _inner(self, first: Array, second: Array, theta: Real, delta: Real) -> tuple[Array, ...]:
        """Return η, the larger and the smaller of log a and log b, and log(1 - G).

        The last has absolute accuracy. For a ≥ b, η(1 - G)/a = (1 - a₁/a) + (1 - a)b/a.
        """
        logs = self._log_a(first, theta, delta), self._log_a(second, theta, delta)
        high, low, log_a1 = np.maximum(*logs), np.minimum(*logs), self._log_a1(theta, delta)
        eta = -np.expm1(log_a1)
        share = np.expm1(log_a1 - high) + np.expm1(high) * np.exp(low - high)
        return eta, high, low, high + np.log(share / -eta)

    def pair_cdf(self, u: Array, v: Array, theta: Real, delta: Real) -> Real:
        eta, high, low, log_r = self._inner(self.features(u), self.features(v), theta, delta)
        g = np.expm1(high) / eta * np.expm1(low)
        log_r = np.where(g < 0.5, np.log1p(-np.minimum(g, 0.5)), log_r)
        return np.asarray(np.expm1(log_r / theta) / -positive(delta))

    def log_density(self, features: Array, theta: Real, delta: Real) -> Real:
        """c = (δ/η) (ab)^(1-α) R^(α-2) (θ - 1 + R), with R = 1 - G."""
        eta, high, low, log_r = self._inner(features[0], features[1], theta, delta)
        powers = (1 - 1 / theta) * (high + low) + (1 / theta - 2) * log_r
        return np.asarray(powers + np.log(positive(delta) / eta * (theta - 1 + np.exp(log_r))))

    def _steps(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> tuple[Array, ...]:
        """Return log a, log b, log(b - a₁) and L = log(1 + (1 - a)(b - a₁)/(aη))."""
        first, second = self.features_of_logs(log_u), self.features_of_logs(log_v)
        log_a, log_b = self._log_a(first, theta, delta), self._log_a(second, theta, delta)
        log_gap = self._log_gap(second, log_b, theta, delta)
        share = np.expm1(log_a) / np.expm1(self._log_a1(theta, delta))
        return log_a, log_b, log_gap, log1p_exp(np.log(share) - log_a + log_gap)

    def log_h1(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> Array:
        """The inner h₁ is exp(-φ(v))."""
        _, log_b, log_gap, growth = self._steps(log_u, log_v, theta, delta)
        phi = np.log1p(np.exp(log_gap) / np.maximum(rise(-log_b), TINY))
        return np.asarray((1 - theta) / theta * growth - phi)

    def quadrant(self, log_u: Array, log_v: Array, theta: Real, delta: Real) -> Array:
        log_a, *_, growth = self._steps(log_u, log_v, theta, delta)
        return np.asarray(np.exp(log_a / theta) * np.expm1(growth / theta) / positive(delta))
