"""SciPy's laws as margins: those that data are given, and those that an estimator fits."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from copula_mmd.errors import InputError, choose, number_in
from copula_mmd.numerics import Array

RANKS, KNOWN = "ranks", "known"
"""An estimator's margins, unless it fits a law."""

_EDGE = 1e-15
"""Nearer to 0 or 1 than this, and beyond, a quantile function goes on in a straight line."""


class Law(NamedTuple):
    """A continuous law of `scipy.stats`, with some of its shapes, its loc and its scale."""

    distribution: Any
    given: dict[str, float]

    def quantiles(self, u: Array) -> Array:
        """Return increasing values, even for gross errors, which lie outside the unit interval."""
        inner = u.clip(_EDGE, 1 - _EDGE)
        x = self.distribution.ppf(inner, **self.given)
        return np.asarray(x + _slope(x) * (u - inner))

    def uniforms(self, x: Array) -> Array:
        """Return the inverse of `quantiles`: the cdf, continued beyond 0 and 1."""
        inner = x.clip(*self.distribution.ppf([_EDGE, 1 - _EDGE], **self.given))
        return np.asarray(self.distribution.cdf(inner, **self.given) + (x - inner) / _slope(inner))

    def fitted_cdf(self, x: Array) -> Array:
        """Return the cdf at x of the law that is fitted to x by maximum likelihood."""
        law, held = self.distribution, self.given
        if law.a == 0 and law.b == np.inf and x.min() > 0:  # As textbooks write these laws.
            held = {"loc": 0.0} | held
        if len(held) == len(_parameter_names(law)):
            return np.asarray(law.cdf(x, **held))
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            fitted = law.fit(x, **{f"f{name}": value for name, value in held.items()})
        if not np.isfinite(u := law.cdf(x, *fitted)).all():
            raise ArithmeticError(f"SciPy could not fit the law {law.name} to a column")
        # A fit may put an end of the law on a value, whose chance of 0 would wreck a likelihood.
        least, most = law.support(*fitted)
        margin = 1 / (len(x) + 1)
        return np.select([x <= least, x >= most], [margin, 1 - margin], u)


def _slope(end: Array) -> Array:
    """Return the slope beyond a law's end. With less, rounding would tie a heavy tail's errors."""
    return np.asarray(np.maximum(np.abs(end), 1))


def by_columns(step: Callable[[Law, Array], Array], laws: str, rows: Array) -> Array:
    """Return rows (n, d) with one of a `Law`'s methods applied to each column, by its own law."""
    columns = zip(laws_of(laws, rows.shape[1]), rows.T, strict=True)
    return np.column_stack([step(law, column) for law, column in columns])


@cache
def laws_of(text: str, d: int) -> tuple[Law, ...]:
    """Return a law for each column, from one law or from d with slashes between.

    >>> [(law.distribution.name, law.given) for law in laws_of("t:3/lognorm::0", 2)]
    [('t', {'df': 3.0}), ('lognorm', {'loc': 0.0})]
    """
    laws = tuple(map(_law, text.split("/")))
    if len(laws) not in (1, d):
        raise InputError(f"give one law, or one for each of the {d} columns")
    return laws * (d // len(laws))


def spelt(text: str) -> str:
    """Return the text as the results spell it, whatever its case and spaces.

    >>> spelt("T:3.0 / LogNorm::0")
    't:3/lognorm::0'
    """

    def of_law(law: Law) -> str:
        names = _parameter_names(law.distribution)
        numbers = (f"{law.given[x]:.10g}" if x in law.given else "" for x in names)
        return ":".join([law.distribution.name, *numbers]).rstrip(":")

    return "/".join(of_law(_law(part)) for part in text.split("/"))


def check_complete(law: Law) -> None:
    """Refuse a law that data cannot be drawn from."""
    name, shapes = law.distribution.name, _parameter_names(law.distribution)[:-2]
    if not law.given.keys() >= set(shapes):
        raise InputError(f"give the shapes too, as {':'.join([name, *map(str.upper, shapes)])}")
    if not np.isfinite(law.distribution.median(**law.given)):
        raise InputError(f"SciPy's {name} does not allow these numbers")


def _law(text: str) -> Law:
    """Return the law that a text such as "t:3" names."""
    from scipy import stats  # Slow to import, and only a scenario with margins needs it.

    name, *numbers = (part.strip() for part in text.split(":"))
    if isinstance(getattr(stats, name, None), stats.rv_discrete):
        raise InputError(f"{name} is discrete, and margins are continuous. `levels` makes ties")
    continuous = {x: law for x, law in vars(stats).items() if isinstance(law, stats.rv_continuous)}
    try:
        distribution = continuous[choose("law", name, continuous)]
    except InputError as unknown:  # SciPy has over a hundred.
        hint = str(unknown).partition(" The choices")[0]
        raise InputError(f"{hint} Name a continuous law of scipy.stats, such as t:3.") from None
    names = _parameter_names(distribution)
    if len(numbers) > len(names):
        raise InputError(f"{distribution.name} takes at most {', '.join(names)}")
    return Law(distribution, {x: _number(x, n) for x, n in zip(names, numbers, strict=False) if n})


def _number(name: str, typed: str) -> float:
    try:
        return number_in(name, float(typed), 0 if name == "scale" else -np.inf, np.inf, ends=False)
    except ValueError:
        kind = "a positive number" if name == "scale" else "a number"
        raise InputError(f"{name} must be {kind}, not {typed!r}") from None


def _parameter_names(distribution: Any) -> list[str]:
    shapes = distribution.shapes.replace(",", " ").split() if distribution.shapes else []
    return [*shapes, "loc", "scale"]
