"""A saved fit, checked and loaded. It may come from `to_json` or from the command's `--json`."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, ValidationError
from scipy.special import ndtri

from copula_mmd.errors import InputError, NotApplicable
from copula_mmd.families.family import TAU_LIMIT
from copula_mmd.fits.documents import Strict, saved_class, saved_document
from copula_mmd.fits.result import Description, FamilyResult
from copula_mmd.fits.saving import FORMAT, VERSION
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.models import Copula
from copula_mmd.numerics import Array

_ROUNDING = 1e-9

_Count = Annotated[int, Field(ge=0, lt=2**63)]
_Estimate = float | list[list[float]]
_Uncertain = float | list[list[float | None]] | None
"""With null for what could not be computed."""


class _Interval(Strict):
    level: float = Field(gt=0, lt=1)
    method: Literal["asymptotic", "bootstrap", "subsampling"]
    low: _Uncertain
    high: _Uncertain


class _Method(Strict):
    interval: _Interval | None


class _Saved(Strict):
    family: str
    built_in: bool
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
    parameters: dict[str, _Estimate]
    held: list[str]
    ties: Literal["interval", "average"]
    rounded: bool
    weighted: bool
    serial_dependence: bool
    warnings: list[str]
    standard_error: _Uncertain = None
    interval: _Interval | None = None
    log_likelihood: float | None = None
    covariance: list[list[float | None]] | None = None
    parameter_intervals: dict[str, _Interval] = Field(default_factory=dict)
    methods: dict[str, _Method] = Field(default_factory=dict)
    """The command's fits, each with the interval that it was asked for."""


def loads(text: str | bytes, family: type[Copula] | None = None) -> FamilyResult:
    document = saved_document(text, FORMAT, VERSION)
    try:
        if document["format_version"] == 1:
            document = _from_version_1(document)
        saved = _Saved.model_validate(document)
        copula = _copula(saved, saved_class(saved.family, saved.built_in, family))
        estimates = _estimates(saved, copula)
        return _record(saved, copula, estimates)
    except NotApplicable as refusal:
        raise InputError(f"The saved fit cannot be loaded: {refusal}") from None
    except ValidationError as failure:
        error = failure.errors()[0]
        if error["type"] == "missing":
            raise InputError(f"The saved fit lacks the key {error['loc'][-1]!r}.") from None
        cause = f"{error['loc'][0]}: {error['msg']}."
        raise InputError(f"The saved fit is damaged: {cause}") from None
    except ValueError as error:
        raise InputError(f"The saved fit is damaged: {error}") from error


class _Version1(Strict):
    theta: _Estimate
    df: float | None
    df_estimated: bool


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had θ and perhaps df, average ranks, no weights and independent rows."""
    old = _Version1.model_validate(document)
    has_df = old.df is not None
    return document | {
        "built_in": True,
        "parameters": {"theta": old.theta, "df": old.df} if has_df else {"theta": old.theta},
        "held": ["df"] if has_df and not old.df_estimated else [],
        "ties": "average",
        "rounded": False,
        "weighted": False,
        "serial_dependence": False,
    }


def _copula(saved: _Saved, cls: type[Copula]) -> Copula:
    names = list(cls.family.parameters)
    if sorted(saved.parameters) != sorted(names) or not set(saved.held) <= set(names):
        raise ValueError(f"the parameters of {saved.family} are {', '.join(names) or 'none'}.")
    copula = cls(**saved.parameters, rotation=saved.rotation, d=len(saved.columns))
    if copula.d != len(saved.columns):
        raise ValueError(
            f"theta does not have the shape that {len(saved.columns)} columns give it."
        )
    return copula.with_columns(saved.columns)


def _estimates(saved: _Saved, copula: Copula) -> Estimates:
    estimator = _estimator(saved, copula)
    model, tau = estimator.model, _pairs("tau", saved.tau, copula.d)
    low, high = model.tau_range
    if tau.min() < low - _ROUNDING or tau.max() > high + _ROUNDING:
        raise ValueError(f"tau must lie in [{low}, {high}].")
    if not model.has_matrix and np.ptp(tau) > _ROUNDING:
        raise ValueError("this family has one tau for all pairs.")
    if not np.allclose(copula.tau, saved.tau, rtol=0, atol=1e-6):
        raise ValueError("tau and theta disagree.")
    values = copula.pair(0, 1).parameters
    x = model.family.coordinates(*(values[name] for name in model.family.parameters))
    if model.is_indexed_by_tau:
        x = np.append(model.sign * tau[: model.own_count], x[1:])
    return Estimates(estimator, x[None])


def _estimator(saved: _Saved, copula: Copula) -> Estimator:
    options = saved.model_dump(
        include={"method", "rotation", "kernel", "scale", "gamma", "alpha", "solver"},
        exclude_none=True,
    )
    if saved.kernel == "custom":  # Code is never saved, so the default stands in under that name.
        del options["kernel"]
    held = {name: copula.parameters[name] for name in saved.held}
    estimator = Estimator.resolve(type(copula), d=copula.d, **options, **held)
    if estimator.kernel and saved.kernel == "custom":
        custom = replace(estimator.kernel, name="custom")
        return replace(estimator, method=replace(estimator.method, kernel=custom))
    return estimator


def _record(saved: _Saved, copula: Copula, estimates: Estimates) -> FamilyResult:
    d, tau = copula.d, _pairs("tau", saved.tau, copula.d)
    asked = saved.methods[saved.method].interval if saved.method in saved.methods else None
    intervals: dict[tuple[str, float, str], Array] = {}
    for interval in filter(None, [asked, saved.interval]):
        intervals["tau", interval.level, interval.method] = _ends(interval, tau, d)
    for name, interval in saved.parameter_intervals.items():
        ends = np.array([_pairs(name, end, 2) for end in (interval.low, interval.high)])
        if ends[0] > ends[1]:
            raise ValueError(f"the interval for {name!r:.60} runs backwards.")
        intervals[name, interval.level, interval.method] = ends
    errors = None
    if "standard_error" in saved.model_fields_set:
        errors = _pairs("standard_error", saved.standard_error, d)
        if (errors < 0).any():
            raise ValueError("standard_error cannot be negative.")
    elif asked and asked.method == "asymptotic":
        errors = _implied_errors(_ends(asked, tau, d), tau, asked.level)
    columns = tuple(saved.columns)
    data = Description(
        saved.n,
        saved.omitted,
        columns,
        saved.ties,
        saved.rounded,
        saved.weighted,
        saved.serial_dependence,
    )
    covariance = _covariance(saved, estimates.coordinates.shape[1])
    result = FamilyResult(estimates, None, tuple(saved.warnings))
    return FamilyResult.restored(
        **vars(result),
        description=data,
        copula=copula,
        taus=tau,
        standard_errors=errors,
        covariance=covariance,
        log_likelihood=saved.log_likelihood,
        known_ends=intervals,
    )


def _covariance(saved: _Saved, count: int) -> Array | None:
    if saved.covariance is None:
        return None
    matrix = np.array(saved.covariance, dtype=float).reshape(count, count)
    if (matrix.diagonal() < 0).any():
        raise ValueError("a variance cannot be negative.")
    return matrix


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
