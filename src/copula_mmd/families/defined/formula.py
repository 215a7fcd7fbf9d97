"""A user's formula: how it is called, and whether it is a copula at given parameters.

Where it is no copula, a `Fault` says why, and whether rounding is to blame.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from copula_mmd.errors import InputError
from copula_mmd.numerics import Array, Real

# Many formulas are 0/0 on the very edges of the square, so the outermost points stand for them.
_HALF = np.array([1e-12, 1e-4, 1e-3, 0.004, 0.012, *np.linspace(0.025, 0.475, 19)])
GRID = np.concatenate([_HALF, [0.5], 1 - _HALF[::-1]])

ROUNDING = 1e-7
"""How far rounding may take a formula from being a copula."""
_EXACT = 1e-10


class Caller:
    """Calls a function. Its last arguments go by name, if the function has all those names."""

    def __init__(self, function: Callable[..., Any], leading: int, names: Sequence[str]) -> None:
        try:
            later = list(inspect.signature(function).parameters.values())[leading:]
        except ValueError:  # Some compiled functions have no signature.
            later = []
        has_names = set(names) <= {x.name for x in later if x.kind != x.POSITIONAL_ONLY}
        self._function, self._keywords = function, tuple(names) if has_names else ()

    def __call__(self, *arguments: Any) -> Any:
        count = len(arguments) - len(self._keywords)
        named = dict(zip(self._keywords, arguments[count:], strict=True))
        return self._function(*arguments[:count], **named)


class Bridge(NamedTuple):
    """A value of parameter k at which the formula is 0/0.

    Within `radius` of `centre`, the formula is read off the line through `near` and `far`.
    """

    k: int
    centre: float
    radius: float
    near: float
    far: float


@dataclass(frozen=True)
class Formula:
    """The function gets u and v as flat arrays of one length, and each parameter as one number."""

    call: Caller
    bridges: tuple[Bridge, ...] = ()

    def __call__(self, u: Real, v: Real, p: Sequence[float]) -> Array:
        with np.errstate(all="ignore"):  # Callers check the values.
            return self._bridged(u, v, list(p), self.bridges)

    def _bridged(self, u: Real, v: Real, p: list[float], bridges: Sequence[Bridge]) -> Array:
        for index, (k, centre, radius, near, far) in enumerate(bridges):
            if abs(p[k] - centre) < radius:
                first, second = (
                    self._bridged(u, v, [*p[:k], value, *p[k + 1 :]], bridges[index + 1 :])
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
        """Return whether some step of the formula overflows or underflows here."""
        try:
            with np.errstate(over="raise", under="raise", divide="ignore", invalid="ignore"):
                self._bridged(u, v, list(p), self.bridges)
        except FloatingPointError:
            return True
        return False


class Fault(NamedTuple):
    reason: str
    by_rounding: bool = False
    """Whether the floats fail, as they do for most formulas under very strong dependence."""


def on_grid(cdf: Formula, p: Sequence[float]) -> Array:
    return cdf(GRID[:, None], GRID, p)


def find_fault(cdf: Formula, p: Sequence[float], tolerance: float = ROUNDING) -> Fault | None:
    """Return the first reason why this is no copula. Rounding errors up to `tolerance` pass."""
    try:
        c = on_grid(cdf, p)
    except InputError as error:
        return Fault(str(error))
    except Exception as error:
        reason = f"given arrays u and v, it raises {type(error).__name__}: {error}"
        return Fault(reason, by_rounding=isinstance(error, OverflowError))
    if not np.isfinite(c).all():
        i, j = np.argwhere(~np.isfinite(c))[0]
        by_rounding = cdf.leaves_the_floats(GRID[i], GRID[j], p)
        return Fault(f"{_value(c, i, j)}, but it must never be NaN or infinite", by_rounding)
    for reason, size, (u, v) in _violations(c):
        if size > _EXACT:
            is_noise = any(size < 30 * _noise(cdf, u, v, p, k) for k in range(len(p)))
            by_rounding = is_noise or cdf.leaves_the_floats(u, v, p)
            if size > tolerance or not by_rounding:
                return Fault(reason, by_rounding)
    return None


def _value(c: Array, i: int, j: int) -> str:
    return f"C({GRID[i].round(6):g}, {GRID[j].round(6):g}) = {c[i, j]:.10g}"


def _worst(errors: Array) -> tuple[int, int]:
    return divmod(int(errors.argmax()), int(errors.shape[1]))


def _violations(c: Array) -> list[tuple[str, float, tuple[Array, Array]]]:
    """Return, for each axiom, what breaks it most, by how much, and at which points."""
    u, v = np.meshgrid(GRID, GRID, indexing="ij")
    found = []
    edges = {
        "it is not grounded: {}, and must be 0": np.minimum(u, v) == GRID[0],
        "its margins are not uniform: {}, but C(u, 1) must be u and C(1, v) must be v": (
            np.maximum(u, v) == GRID[-1]
        ),
    }
    for reason, edge in edges.items():
        errors = np.abs(c - np.minimum(u, v)) * edge
        i, j = _worst(errors)
        found.append((reason.format(_value(c, i, j)), errors[i, j], (u[i, j], v[i, j])))
    masses = np.diff(np.diff(c, axis=0), axis=1)
    i, j = _worst(-masses)
    sides = " × ".join(f"[{GRID[k].round(6):g}, {GRID[k + 1].round(6):g}]" for k in (i, j))
    reason = f"it is not 2-increasing: the rectangle {sides} has probability {masses[i, j]:.2g}"
    return [*found, (reason, -masses[i, j], (GRID[i : i + 2, None], GRID[j : j + 2]))]


def _noise(cdf: Formula, u: Array, v: Array, p: Sequence[float], k: int) -> float:
    """Return the size of rounding errors here, as the scatter about a curve along parameter k.

    Rounding shows 1 to 3% away on both sides of `p`, where a true jump, bend or pole does not.
    Equal steps could fall in time with the rounding, and hide it.
    """
    steps, sides = np.cos(np.linspace(0, np.pi, 16)), []
    for reach in (-0.01, 0.01):
        try:
            nearby = p[k] * (1 + reach * (2 + steps))
            values = [cdf(u, v, [*p[:k], value, *p[k + 1 :]]) for value in nearby]
        except Exception:  # A step left the range where the formula is defined.
            continue
        if np.isfinite(values).all():
            columns = np.reshape(values, (len(steps), -1))
            smooth = polynomial.polyval(steps, polynomial.polyfit(steps, columns, 6)).T
            sides.append(float(np.abs(columns - smooth).max()))
    return min(sides, default=0.0)
