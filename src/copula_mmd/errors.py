"""The errors that bad input raises, and the checks that every layer shares."""

import difflib
import math
import numbers
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # The command's --help imports this module, and must not wait for NumPy.
    from numpy.random import Generator
    from numpy.typing import NDArray


class InputError(ValueError):
    """Data or an option that cannot be used. The message names the cause.

    >>> import copula_mmd as cm
    >>> try:
    ...     cm.fit([[1, 5], [2, 5], [3, 5], [4, 5], [5, 5]])
    ... except cm.InputError as error:
    ...     print("constant" in str(error))
    True
    """


class NotApplicable(InputError):
    """Options that are each valid but do not go together, such as `cml` without a density.

    >>> import copula_mmd as cm
    >>> try:
    ...     cm.fit(cm.Gumbel(2).rvs(50, rng=0), "marshall-olkin", method="cml")
    ... except cm.NotApplicable as error:
    ...     print("needs a density" in str(error))
    True
    """


def _plain(name: object) -> str:
    text = name if isinstance(name, str) else shown(name)
    return text.strip().lower().replace("_", "-").replace(" ", "-")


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
    raise InputError(f"Unknown {what} {shown(value)}.{hint} The choices are {', '.join(names)}.")


def _real(value: Any) -> float:
    """Return `value` as a float, or NaN if it is no real number that a float can hold."""
    if type(value) is float:
        return value
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, float | int | numbers.Real) and not isinstance(value, bool):
        with suppress(OverflowError):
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
        f"{what} must be a number in {left}{low:g}, {high:g}{right}, not {shown(value)}."
    )


def integer_in(what: str, value: object, low: int, high: int) -> int:
    """Return `value` as an integer from `low` to `high`. A whole float, such as 1e3, will do."""
    number = _real(value)
    if number.is_integer() and low <= number <= high:
        return int(number)
    raise InputError(f"{what} must be a whole number from {low:,} to {high:,}, not {shown(value)}.")


def real_array(values: object, demand: str) -> "NDArray[Any]":
    """Return `values` as an array of floats. `demand` opens the message if they are not."""
    import numpy as np

    try:
        given = np.asarray(values)
        if given.dtype.kind in "cmM":  # NumPy would drop the imaginary part, or the unit.
            raise TypeError(f"these are of type {given.dtype}")
        return np.asarray(given, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{demand}: {error}") from error


def random_generator(rng: Any) -> "Generator":
    """Return `np.random.default_rng(rng)`, with a message that names the option."""
    import numpy as np

    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"rng must be a whole number from 0 up, a NumPy Generator or None, not {shown(rng)}."
        ) from error


def shown(value: object) -> str:
    """Return `value` as a message quotes it. Python refuses to print the longest integers."""
    if isinstance(value, numbers.Rational) and abs(int(value.numerator)) >= 10**30:
        return "a number of over 30 digits"
    return str(value) if isinstance(value, numbers.Real) else f"{value!r:.80}"
