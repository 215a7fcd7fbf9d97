"""What is done when the caller leaves an option out."""

from typing import Any

from copula_mmd.families import Family


def given_options(**options: Any) -> dict[str, Any]:
    """The options that the caller gave."""
    return {name: value for name, value in options.items() if value is not None}


def default_method(family: Family) -> str:
    return "reweighted" if family.has_density else "mmd"
