"""The law of one column in a joint model, and the margins that come from SciPy."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from copula_mmd.errors import InputError, real_array, shown
from copula_mmd.models.normal_scores import score_of
from copula_mmd.numerics import Array, bisect

_FROZEN = ("cdf", "sf", "ppf", "isf")
_VARIABLE = ("cdf", "ccdf", "icdf", "iccdf")


class Margin(ABC):
    """A law with SciPy's `cdf`, `sf`, `ppf` and `isf`. Inside, chances are normal scores."""

    @abstractmethod
    def score(self, x: Array) -> Array:
        """Return the normal score of P(X ≤ x)."""

    @abstractmethod
    def value(self, z: Array) -> Array:
        """Return the least x whose score reaches z."""

    @abstractmethod
    def span(self, x: float) -> tuple[float, float] | None:
        """Return the scores of P(X < x) and P(X ≤ x), or None if X never takes this value."""

    def cdf(self, x: ArrayLike) -> Any:
        """Return P(X ≤ x)."""
        return ndtr(self.score(_numbers(x)))

    def sf(self, x: ArrayLike) -> Any:
        """Return P(X > x)."""
        return ndtr(-self.score(_numbers(x)))

    def ppf(self, p: ArrayLike) -> Any:
        """Return the least x whose `cdf` reaches p."""
        return self.value(ndtri(_chances(p)))[()]

    def isf(self, p: ArrayLike) -> Any:
        """Return the least x whose `sf` is at most p."""
        return self.value(-ndtri(_chances(p)))[()]


def _numbers(x: ArrayLike) -> Array:
    values = real_array(x, "A margin takes numbers")
    if np.isnan(values).any():
        raise InputError("A margin takes numbers, and no missing value (NaN).")
    return values


def _chances(p: ArrayLike) -> Array:
    values = _numbers(p)
    outside = (values < 0) | (values > 1)
    if outside.any():
        raise InputError(f"A probability must lie in [0, 1], not {values[outside][0]}.")
    return values


def _has(law: Any, methods: tuple[str, ...]) -> bool:
    return not isinstance(law, type) and all(callable(getattr(law, x, None)) for x in methods)


@dataclass(frozen=True, eq=False, repr=False)
class LawMargin(Margin):
    """A frozen SciPy law, or a random variable such as `stats.Normal()`."""

    law: Any

    def __post_init__(self) -> None:
        if not (_has(self.law, _FROZEN) or _has(self.law, _VARIABLE)):
            raise InputError(
                f"{shown(self.law)} is no SciPy law, such as stats.norm(0, 2) or stats.gamma."
            )
        try:
            median = self._call("ppf", np.array(0.5))
        except (TypeError, ValueError) as error:
            raise InputError(f"the law has no median: {error}") from error
        if median.shape or not np.isfinite(median):
            raise InputError("each parameter of the law must be one number, in its range.")

    def _call(self, method: str, x: Array) -> Array:
        name = method if _has(self.law, _FROZEN) else _VARIABLE[_FROZEN.index(method)]
        with np.errstate(over="ignore", divide="ignore"):  # Far out, 0 and ∞ are right.
            return np.asarray(getattr(self.law, name)(x), dtype=float)

    def score(self, x: Array) -> Array:
        if hasattr(self.law, "icdf") and self._is_discrete:
            x = np.floor(x)  # SciPy's discrete random variables interpolate between their values.
        return score_of(self._call("cdf", x), self._call("sf", x))

    def value(self, z: Array) -> Array:
        x, is_high = np.empty(z.shape), z > 0
        x[is_high] = self._call("isf", ndtr(-z[is_high]))
        x[~is_high] = self._call("ppf", ndtr(z[~is_high]))
        lost = np.isfinite(z) & ~np.isfinite(x)
        if lost.any():
            # Some laws take isf(p) as ppf(1 - p), though their sf keeps its digits.
            found = np.sinh(bisect(lambda t: self.score(np.sinh(t)), z[lost], -50, 50))
            x[lost] = found.round(6) if self._is_discrete else found
        # SciPy puts the 0 quantile of a discrete law one below its support.
        return np.asarray(np.clip(x, *self.law.support())) if hasattr(self.law, "support") else x

    def _mass(self, x: float) -> float:
        return float(self.law.pmf(x)) if hasattr(self.law, "pmf") else 0.0

    @cached_property
    def _is_discrete(self) -> bool:
        return self._mass(float(self._call("ppf", np.array(0.5)))) > 0

    def span(self, x: float) -> tuple[float, float] | None:
        high, mass = float(self.score(np.array(x))), self._mass(x)
        if mass > 0:
            is_least = hasattr(self.law, "support") and x <= self.law.support()[0]
            low = score_of(ndtr(high) - mass, ndtr(-high) + mass)
            return -np.inf if is_least else float(low), high
        return None if self._is_discrete or np.isinf(high) else (high, high)

    def __repr__(self) -> str:
        if not hasattr(self.law, "dist"):
            return f"<Margin {self.law!r}>"
        given = [f"{x:.4g}" for x in self.law.args]
        given += [f"{name}={x:.4g}" for name, x in self.law.kwds.items()]
        return f"<Margin {self.law.dist.name}({', '.join(given)})>"


def needs_fitting(law: Any) -> bool:
    """Return whether this is an unfrozen law, or a function from values to a law."""
    from scipy import stats  # Whoever passes a law has imported it.

    is_table = isinstance(law, stats.rv_histogram) or hasattr(law, "xk")
    return callable(law) and not is_table and not isinstance(law, type)


def fitted_law(law: Any, x: Array, weights: Array) -> LawMargin:
    """Fit an unfrozen law to the values, or call the user's function on them.

    SciPy's fits take no weights, so they get evenly spaced quantiles of the weighted values.
    """
    from scipy import stats

    if isinstance(law, stats.rv_discrete):
        raise InputError(
            f"SciPy cannot fit {law.name} by itself. Freeze it with its parameters, or pass a "
            "function of the values, such as lambda x: stats.poisson(x.mean())."
        )
    if np.ptp(weights):
        levels = (np.arange(len(x)) + 0.5) / len(x)
        x = np.quantile(x, levels, weights=weights, method="inverted_cdf")
    if not isinstance(law, stats.rv_continuous):
        return LawMargin(law(x))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        tried = [(frozen.logpdf(x).sum(), frozen) for frozen in _attempts(law, x)]
    if not (valid := [pair for pair in tried if np.isfinite(pair[0])]):
        raise InputError(f"SciPy found no {law.name} law that gives every value a density.")
    return LawMargin(max(valid, key=lambda pair: pair[0])[1])


def _attempts(law: Any, x: Array) -> Iterator[Any]:
    """Yield the law as fitted from several starting points.

    SciPy's search is local, and gets lost in large units or beside the law's lower end.
    """
    spread = x.std()
    starts: list[tuple[float, float, dict[str, float]]] = [(0, 1, {}), (np.median(x), spread, {})]
    if law.a == 0:
        starts.append((x.min() - 0.01 * spread / len(x), spread, {"floc": 0}))
        if x.min() > 0:
            starts.append((0, spread, {"floc": 0}))
    for origin, unit, held in starts:
        with suppress(RuntimeError, ValueError):
            *shapes, location, scale = law.fit((x - origin) / unit, **held)
            yield law(*shapes, loc=origin + unit * location, scale=unit * scale)
