"""A fit as JSON. The data are not saved, so the text may be shared where they may not."""

import json
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from copula_mmd.analysis.interval import LEVEL
from copula_mmd.numerics import Array

if TYPE_CHECKING:
    from copula_mmd.analysis.result import Fit

FORMAT = "copula-mmd fit"
VERSION = 1


@dataclass(frozen=True)
class Record:
    """What a loaded fit has in place of its data."""

    n: int
    omitted: int
    columns: tuple[Hashable, ...]
    standard_errors: Array | None
    """One a pair, (P,)."""
    intervals: dict[tuple[float, str], Array]
    """The ends (2, P) of each saved interval, by its level and method."""


def describe(fit: "Fit") -> dict[str, Any]:
    """The model, the method and the estimates, in JSON's types."""
    estimator, kernel = fit.estimator, fit.estimator.kernel
    return {
        "family": fit.family,
        "rotation": fit.rotation,
        "method": fit.method,
        "kernel": kernel and kernel.name,
        **{key: kernel and getattr(kernel, key) for key in ("scale", "gamma", "alpha")},
        "solver": estimator.solver,
        "columns": [name if type(name) is int else str(name) for name in fit.columns],
        "n": fit.n,
        "omitted": fit.omitted,
        "status": fit.status,
        "tau": plain(fit.tau),
        "theta": plain(fit.theta),
        "df": fit.df,
        "df_estimated": estimator.free_df,
        "warnings": list(fit.warnings),
    }


def plain(values: Any) -> Any:
    """A number or nested lists, with null for NaN, which JSON lacks."""
    return np.where(np.isfinite(values), values, np.array(None)).tolist()


def dumps(fit: "Fit", uncertainty: bool) -> str:
    saved = {"format": FORMAT, "format_version": VERSION, **describe(fit)}
    if uncertainty and fit.has_uncertainty:
        low, high = map(plain, fit.confidence_interval())
        saved["standard_error"] = plain(fit.standard_error)
        saved["interval"] = {"level": LEVEL, "method": "asymptotic", "low": low, "high": high}
    return json.dumps(saved, indent=2, allow_nan=False)
