"""A saved fit, checked and loaded. It may come from `to_json` or from the command's `--json`."""

import json
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from scipy.special import ndtri

from copula_mmd.analysis.saving import FORMAT, VERSION, Record
from copula_mmd.errors import InputError
from copula_mmd.families.family import TAU_LIMIT
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.numerics import Array

_ROUNDING = 1e-9

_Count = Annotated[int, Field(ge=0, lt=2**63)]
_Estimate = float | list[list[float]]
_Uncertain = float | list[list[float | None]] | None
"""With null for what could not be computed."""


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class _Interval(_Strict):
    level: float = Field(gt=0, lt=1)
    method: Literal["asymptotic", "bootstrap", "subsampling"]
    low: _Uncertain
    high: _Uncertain


class _Method(_Strict):
    interval: _Interval | None


class _Saved(_Strict):
    family: str
    rotation: _Count
    method: str
    kernel: str | None
    scale: str | None
    gamma: float | None
    alpha: float | None
    solver: str | None
    columns: list[int | str]
    n: _Count = Field(gt=0)
    omitted: _Count
    status: Literal["ok", "boundary"]
    tau: _Estimate
    theta: _Estimate
    df: float | None
    df_estimated: bool
    warnings: list[str]
    standard_error: _Uncertain = None
    interval: _Interval | None = None
    methods: dict[str, _Method] = {}
    """The command's fits, each with the interval that it was asked for."""


def loads(text: str | bytes) -> tuple[Estimates, Record, tuple[str, ...]]:
    document = _document(text)
    try:
        saved = _Saved.model_validate(document)
        estimates = _estimates(saved)
        return estimates, _record(saved, estimates.tau[0]), tuple(saved.warnings)
    except ValidationError as failure:
        error = failure.errors()[0]
        if error["type"] == "missing":
            raise InputError(f"The saved fit lacks the key {error['loc'][-1]!r}.") from None
        cause = f"{error['loc'][0]}: {error['msg']}."
        raise InputError(f"The saved fit is damaged: {cause}") from None
    except ValueError as error:
        raise InputError(f"The saved fit is damaged: {error}") from error


def _document(text: str | bytes) -> dict[str, Any]:
    try:
        # In bytes, `json` finds the encoding and the byte order mark itself.
        document = json.loads(text.encode() if isinstance(text, str) else text)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"Expected the JSON text that `to_json` returns: {error}.") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'The JSON is not a saved fit: it lacks "format": "{FORMAT}".')
    version = document.get("format_version")
    if type(version) is not int or version != VERSION:
        raise InputError(
            f"The fit has format version {version!r:.20}, and this release reads version {VERSION}."
        )
    return document


def _estimates(saved: _Saved) -> Estimates:
    estimator = _estimator(saved)
    tau = _pairs("tau", saved.tau, estimator.d)
    low, high = estimator.tau_range
    if tau.min() < low - _ROUNDING or tau.max() > high + _ROUNDING:
        raise ValueError(f"tau must lie in [{low}, {high}].")
    if not estimator.has_matrix and np.ptp(tau) > _ROUNDING:
        raise ValueError("this family has one tau for all pairs.")
    estimates = Estimates(estimator, tau[None], np.array([saved.df]) if estimator.free_df else None)
    theta = estimator.copula(estimates).theta
    if np.shape(theta) != np.shape(saved.theta) or not np.allclose(theta, saved.theta):
        raise ValueError("tau and theta disagree.")
    return estimates


def _estimator(saved: _Saved) -> Estimator:
    options = saved.model_dump(
        include={"method", "rotation", "kernel", "scale", "gamma", "alpha", "solver"},
        exclude_none=True,
    )
    if saved.kernel == "custom":  # Code is never saved, so the default stands in under that name.
        del options["kernel"]
    df = None if saved.df_estimated else saved.df
    estimator = Estimator.resolve(saved.family, d=len(saved.columns), df=df, **options)
    if estimator.free_df and saved.df is None:
        raise ValueError("df must be a number.")
    if estimator.kernel and saved.kernel == "custom":
        return replace(estimator, kernel=replace(estimator.kernel, name="custom"))
    return estimator


def _record(saved: _Saved, tau: Array) -> Record:
    d = len(saved.columns)
    asked = saved.methods[saved.method].interval if saved.method in saved.methods else None
    intervals: dict[tuple[float, str], Array] = {}
    for interval in filter(None, [asked, saved.interval]):
        intervals[interval.level, interval.method] = _ends(interval, tau, d)
    errors = None
    if "standard_error" in saved.model_fields_set:
        errors = _pairs("standard_error", saved.standard_error, d)
        if (errors < 0).any():
            raise ValueError("standard_error cannot be negative.")
    elif asked and asked.method == "asymptotic":
        errors = _implied_errors(_ends(asked, tau, d), tau, asked.level)
    return Record(saved.n, saved.omitted, tuple(saved.columns), errors, intervals)


def _ends(interval: _Interval, tau: Array, d: int) -> Array:
    low, high = _pairs("low", interval.low, d), _pairs("high", interval.high, d)
    ends = np.array([low, high])
    if (abs(ends) > 1).any() or (low > tau + _ROUNDING).any() or (high < tau - _ROUNDING).any():
        raise ValueError("an interval must lie in [-1, 1], and hold tau.")
    return ends


def _implied_errors(ends: Array, tau: Array, level: float) -> Array | None:
    """The standard errors behind an interval of the 0.1.0 command, which did not save them.

    That interval is tanh(artanh τ ± z se/(1 - τ²)), cut at the ends of τ's range. So its longer
    side gives se, unless both were cut.
    """
    sizes = abs(ends)
    is_cut = (sizes < _ROUNDING) | (sizes > TAU_LIMIT - _ROUNDING)
    if is_cut.all(axis=0).any():
        return None
    reach = abs(np.arctanh(ends.clip(-TAU_LIMIT, TAU_LIMIT)) - np.arctanh(tau)).max(axis=0)
    return np.asarray(reach * (1 - tau**2) / ndtri((1 + level) / 2))


def _pairs(key: str, value: _Estimate | _Uncertain, d: int) -> Array:
    """A saved number or matrix as one entry a pair, (P,)."""
    array = np.array(value, dtype=float)
    if array.shape != (() if d == 2 else (d, d)):
        raise ValueError(f"{key} does not have the shape that {d} columns give it.")
    if not np.allclose(array, array.T, equal_nan=True):
        raise ValueError(f"{key} must be symmetric.")
    return array.reshape(1) if d == 2 else array[np.triu_indices(d, 1)]
