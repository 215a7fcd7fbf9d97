"""Calls a user's function of (u, v) and the parameters, and bridges the values where it is 0/0."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from copula_mmd.errors import InputError
from copula_mmd.numerics import Array, Real


def caller(function: Callable[..., Any], leading: int, names: Sequence[str]) -> "Caller":
    """Pass the arguments after the `leading` ones by name, if the function has these names."""
    try:
        accepted = inspect.signature(function).parameters
    except ValueError:  # Some compiled functions have no signature.
        return Caller(function, ())
    later = list(accepted.values())[leading:]
    by_name = set(names) <= {x.name for x in later if x.kind != x.POSITIONAL_ONLY}
    return Caller(function, tuple(names) if by_name else ())


class Caller(NamedTuple):
    function: Callable[..., Any]
    keywords: tuple[str, ...]
    """The names of the last arguments."""

    def __call__(self, *arguments: Any) -> Any:
        count = len(arguments) - len(self.keywords)
        named = dict(zip(self.keywords, arguments[count:], strict=True))
        return self.function(*arguments[:count], **named)


class Gap(NamedTuple):
    """Within `radius` of `centre`, parameter k is read off the line through two nearby values."""

    k: int
    centre: float
    radius: float
    near: float
    far: float


@dataclass(frozen=True)
class Formula:
    """The function gets u and v as flat arrays of one length, and each parameter as one number."""

    call: Caller
    gaps: tuple[Gap, ...] = ()

    def __call__(self, u: Real, v: Real, p: Sequence[float]) -> Array:
        with np.errstate(all="ignore"):  # Callers judge the values.
            return self._bridged(u, v, list(p), self.gaps)

    def _bridged(self, u: Real, v: Real, p: list[float], gaps: Sequence[Gap]) -> Array:
        for index, (k, centre, radius, near, far) in enumerate(gaps):
            if abs(p[k] - centre) < radius:
                first, second = (
                    self._bridged(u, v, [*p[:k], value, *p[k + 1 :]], gaps[index + 1 :])
                    for value in (near, far)
                )
                share = 0 if near == far else (p[k] - near) / (far - near)
                return np.asarray(first + share * (second - first))
        return self._as_written(u, v, p)

    def _as_written(self, u: Real, v: Real, p: Sequence[float]) -> Array:
        u, v = np.broadcast_arrays(u, v)
        values = np.asarray(self.call(u.flatten(), v.flatten(), *map(np.float64, p)))
        if values.shape != (u.size,):
            raise InputError(f"it returns shape {values.shape} for u and v of shape ({u.size},)")
        if values.dtype.kind not in "fiu":
            raise InputError(f"it returns values of type {values.dtype}, not real numbers")
        return values.astype(float).reshape(u.shape)

    def leaves_the_floats(self, u: Real, v: Real, p: Sequence[float]) -> bool:
        """Whether some step of the formula overflows or underflows here."""
        try:
            with np.errstate(over="raise", under="raise", divide="ignore", invalid="ignore"):
                self._bridged(u, v, list(p), self.gaps)
        except FloatingPointError:
            return True
        return False
