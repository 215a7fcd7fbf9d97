"""What is done when the caller leaves an option out."""

from contextlib import suppress
from typing import Any

from copula_mmd.errors import InputError, choose
from copula_mmd.families import Family
from copula_mmd.methods import METHODS
from copula_mmd.models import copula_class


def given_options(**options: Any) -> dict[str, Any]:
    """The options that the caller gave."""
    return {name: value for name, value in options.items() if value is not None}


def default_method(family: Family) -> str:
    return "reweighted" if family.has_density else "mmd"


def sets_errors_aside(method: str | None, family: Any) -> bool:
    """Return whether a fit does so unasked: by reweighted, or after the default choice."""
    if method is not None:
        return choose("method", method, METHODS) == "reweighted"
    with suppress(InputError):  # A vine, the nonparametric copula, or no family.
        return copula_class(family).family.has_density
    return True
