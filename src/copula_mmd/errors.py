"""The errors that bad input raises, and the checks that every layer shares."""

import difflib
import math
import numbers
from collections.abc import Iterable
from typing import Any


class InputError(ValueError):
    """Data or an option that cannot be used. The message names the cause."""


class NotApplicable(InputError):
    """Options that are each valid but do not go together, such as `cml` without a density."""


def _plain(name: object) -> str:
    return str(name).strip().lower().replace("_", "-").replace(" ", "-")


def choose(what: str, value: object, choices: Iterable[str]) -> str:
    """Return the choice that `value` spells, whatever its case, or name the nearest one.

    >>> choose("family", "Marshall_Olkin", ["gaussian", "marshall-olkin"])
    'marshall-olkin'
    """
    names = list(choices)
    if isinstance(value, str) and value in names:
        return value
    spelt = _plain(value)
    for name in names:
        if _plain(name) == spelt:
            return name
    nearest = difflib.get_close_matches(spelt, names, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise InputError(f"Unknown {what} {value!r}.{hint} The choices are {', '.join(names)}.")


def _real(value: Any) -> float:
    """`value` as a float, or NaN if it is no real number."""
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, float | int | numbers.Real) and not isinstance(value, bool):
        return float(value)
    return math.nan


def number_in(what: str, value: object, low: float, high: float, *, ends: bool = True) -> float:
    """Return `value` as a finite float between `low` and `high`, which count only if `ends`."""
    number = _real(value)
    if math.isfinite(number) and (low <= number <= high if ends else low < number < high):
        return number
    left = "[" if ends and math.isfinite(low) else "("
    right = "]" if ends and math.isfinite(high) else ")"
    raise InputError(
        f"{what} must be a number in {left}{low:g}, {high:g}{right}, not {_shown(value)}."
    )


def integer_in(what: str, value: object, low: int, high: int) -> int:
    """Return `value` as an integer from `low` to `high`. A whole float, such as 1e3, will do."""
    number = _real(value)
    if number.is_integer() and low <= number <= high:
        return int(number)
    raise InputError(
        f"{what} must be a whole number from {low:,} to {high:,}, not {_shown(value)}."
    )


def _shown(value: object) -> str:
    return str(value) if isinstance(value, numbers.Real) else repr(value)
