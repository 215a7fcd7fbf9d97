"""A fit as JSON. The data are not saved, so the text may be shared where they may not."""

import json
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from copula_mmd.analysis.interval import LEVEL
from copula_mmd.errors import InputError, integer_in
from copula_mmd.methods import Estimates, Estimator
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
    uncertainty: Array | None
    """(3, P): the standard errors, then the ends of the default interval."""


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


def loads(text: str | bytes) -> tuple[Estimates, Record, tuple[str, ...]]:
    try:
        saved = json.loads(text)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected the JSON text that `to_json` returns: {error}.") from error
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise InputError(f'The JSON is not a saved fit: it lacks "format": "{FORMAT}".')
    if (version := saved.get("format_version")) != VERSION:
        raise InputError(
            f"The fit has format version {version!r}, and this release reads version {VERSION}."
        )
    try:
        return _estimates(saved), _record(saved), tuple(map(str, saved["warnings"]))
    except KeyError as error:
        raise InputError(f"The saved fit lacks the key {error}.") from error
    except (TypeError, ValueError) as error:
        raise InputError(f"The saved fit is damaged: {error}") from error


def _estimates(saved: dict[str, Any]) -> Estimates:
    keys = ("method", "rotation", "kernel", "scale", "gamma", "alpha", "solver")
    options = {key: saved[key] for key in keys if saved[key] not in (None, "custom")}
    d, df = len(saved["columns"]), None if saved["df_estimated"] else saved["df"]
    estimator = Estimator.resolve(saved["family"], d=d, df=df, **options)
    if estimator.kernel and saved["kernel"] == "custom":  # Code is never saved: only its name.
        estimator = replace(estimator, kernel=replace(estimator.kernel, name="custom"))
    tau, (low, high) = _pairs(saved["tau"], d), estimator.tau_range
    if not ((low - 1e-9 <= tau) & (tau <= high + 1e-9)).all():
        raise ValueError(f"tau must lie in [{low}, {high}].")
    estimates = Estimates(
        estimator, tau[None], np.array([saved["df"]]) if estimator.free_df else None
    )
    if not np.allclose(estimator.copula(estimates).theta, saved["theta"]):
        raise ValueError("tau and theta disagree.")
    return estimates


def _record(saved: dict[str, Any]) -> Record:
    columns, uncertainty = tuple(saved["columns"]), None
    if "interval" in saved:
        parts = saved["standard_error"], saved["interval"]["low"], saved["interval"]["high"]
        uncertainty = np.array([_pairs(part, len(columns)) for part in parts])
    n, omitted = (integer_in(key, saved[key], 0, 2**63) for key in ("n", "omitted"))
    return Record(n, omitted, columns, uncertainty)


def _pairs(value: Any, d: int) -> Array:
    """A saved number or matrix as one entry a pair, (P,)."""
    array = np.array(value, dtype=float)
    return array.reshape(1) if d == 2 else array.reshape(d, d)[np.triu_indices(d, 1)]
