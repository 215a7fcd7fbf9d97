"""The fit of one family as JSON. It holds no data, so it may be shared where they may not.

The command's `--json` writes the same document with further keys.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field
from scipy.special import ndtri

from copula_mmd.errors import InputError, NotApplicable
from copula_mmd.families.family import TAU_LIMIT
from copula_mmd.fits.documents import (
    Header,
    NumberOrMatrix,
    SavedCopula,
    SavedData,
    Strict,
    loading,
)
from copula_mmd.fits.result import DEFAULT_INTERVAL, FamilyResult
from copula_mmd.fits.summaries import estimates_of, plain
from copula_mmd.inference.intervals import follows_tau
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.models import Copula
from copula_mmd.numerics import Array

FORMAT = "copula-mmd fit"
VERSION = 2
VINE_FORMAT = "copula-mmd vine"

_ROUNDING = 1e-9

_Uncertain = float | list[list[float | None]] | None
"""A number or a matrix, with null for what could not be computed."""


class _Version1(Strict):
    """Version 1 had θ and perhaps df, average ranks, no weights and independent rows."""

    theta: NumberOrMatrix
    df: float | None
    df_estimated: bool

    def newer_keys(self) -> dict[str, Any]:
        return {
            "built_in": True,
            "parameters": self.model_dump(include={"theta", "df"}, exclude_none=True),
            "held": [] if self.df is None or self.df_estimated else ["df"],
            "ties": "average",
            "rounded": False,
            "weighted": False,
            "serial_dependence": False,
        }


class _SavedInterval(Strict):
    level: float = Field(gt=0, lt=1)
    method: Literal["asymptotic", "bootstrap", "subsampling"]
    low: _Uncertain
    high: _Uncertain

    @classmethod
    def of(cls, result: FamilyResult, parameter: str) -> Self:
        low, high = map(plain, result.interval(parameter, DEFAULT_INTERVAL))
        fields = {"level": DEFAULT_INTERVAL.level, "method": DEFAULT_INTERVAL.method}
        return cls.model_validate(fields | {"low": low, "high": high})

    def ends(self, d: int) -> Array:
        return np.array([_pairs("low", self.low, d), _pairs("high", self.high, d)])


class _CommandMethod(Strict):
    """One of the command's fits, with the interval that the command was asked for."""

    interval: _SavedInterval | None


class _SavedEstimator(Header):
    family: str
    built_in: bool
    rotation: int = Field(ge=0, lt=2**63)
    method: str
    kernel: str | None
    scale: str | None
    gamma: float | None
    alpha: float | None
    solver: str | None

    def estimator(self, copula: Copula, held: list[str]) -> Estimator:
        names = {"method", "rotation", "kernel", "scale", "gamma", "alpha", "solver"}
        options = self.model_dump(include=names, exclude_none=True)
        if not set(held) <= set(copula.parameters):
            raise InputError(f"held must name parameters of {self.family}.")
        options |= {name: copula.parameters[name] for name in held}
        if self.kernel == "custom":  # Code is never saved, so the default takes that name.
            del options["kernel"]
        estimator = Estimator.resolve(type(copula), d=copula.d, **options)
        if estimator.kernel and self.kernel == "custom":
            custom = replace(estimator.kernel, name="custom")
            return replace(estimator, method=replace(estimator.method, kernel=custom))
        return estimator


class SavedFit(SavedData, _SavedEstimator):
    tau: NumberOrMatrix
    parameters: dict[str, NumberOrMatrix]
    theta: NumberOrMatrix | None = None
    df: float | None = None
    status: Literal["ok", "boundary"]
    df_estimated: bool = False
    held: list[str]
    warnings: list[str]
    log_likelihood: float | None = None
    standard_error: _Uncertain = None
    interval: _SavedInterval | None = None
    covariance: list[list[float | None]] | None = None
    parameter_intervals: dict[str, _SavedInterval] = Field(default_factory=dict)
    methods: dict[str, _CommandMethod] = Field(default_factory=dict)

    @classmethod
    def of(cls, result: FamilyResult, uncertainty: bool) -> Self:
        model, estimator = result.model, result.estimates.estimator
        kernel = estimator.kernel
        saved = cls(
            format=FORMAT,
            format_version=VERSION,
            **SavedCopula.of(result.copula).model_dump(include={"family", "built_in", "rotation"}),
            method=result.method,
            kernel=kernel.name if kernel else None,
            scale=kernel.scale if kernel else None,
            gamma=kernel.gamma if kernel else None,
            alpha=kernel.alpha if kernel else None,
            solver=estimator.solver,
            **cls.fields_of(result.description),
            **estimates_of(result),
            df_estimated="df" in model.family.parameters,
            held=list(model.family.held),
            warnings=list(result.warnings),
        )
        # A fit may lack any of the rest: it has no density, or was loaded without them.
        with suppress(NotApplicable):
            saved.log_likelihood = plain(result.log_likelihood)
        if not uncertainty:
            return saved
        with suppress(NotApplicable):
            saved.standard_error = plain(result.by_pair(result.standard_errors, diagonal=0))
        with suppress(NotApplicable):
            saved.interval = _SavedInterval.of(result, "tau")
            if not model.has_matrix:  # The covariance of a matrix is too large.
                saved.covariance = plain(result.covariance)
                names = (name for name in model.family.parameters if not follows_tau(model, name))
                saved.parameter_intervals = {x: _SavedInterval.of(result, x) for x in names}
        return saved

    @classmethod
    def load(cls, document: dict[str, Any], own_family: type[Copula] | None) -> FamilyResult:
        with loading(document, FORMAT, VERSION):
            if document["format_version"] == 1:
                document = document | _Version1.model_validate(document).newer_keys()
            return cls.model_validate(document)._result(own_family)

    def _result(self, own_family: type[Copula] | None) -> FamilyResult:
        d = len(self.columns)
        saved = SavedCopula.model_validate(self, from_attributes=True)
        copula = saved.copula(own_family, d).with_columns(self.columns)
        taus = _pairs("tau", self.tau, d)
        estimates = self._estimates(copula, taus)
        return FamilyResult.restored(
            estimates=estimates,
            family=self.family,
            rotation=self.rotation,
            method=estimates.estimator.method.name,
            copula=copula,
            taus=taus,
            description=self.description(),
            warnings=tuple(self.warnings),
            log_likelihood=self.log_likelihood,
            known_ends=self._known_ends(taus),
            standard_errors=self._standard_errors(taus),
            covariance=self._covariance(estimates.coordinates.shape[1]),
        )

    def _estimates(self, copula: Copula, taus: Array) -> Estimates:
        estimator = self.estimator(copula, self.held)
        model = estimator.model
        low, high = model.tau_range
        if taus.min() < low - _ROUNDING or taus.max() > high + _ROUNDING:
            raise InputError(f"tau must lie in [{low}, {high}].")
        if not model.has_matrix and np.ptp(taus) > _ROUNDING:
            raise InputError("this family has one tau for all pairs.")
        if not np.allclose(copula.tau, self.tau, rtol=0, atol=1e-6):
            raise InputError("tau and theta disagree.")
        values = copula.pair(0, 1).parameters
        x = model.family.coordinates(*(values[name] for name in model.family.parameters))
        if model.is_indexed_by_tau:
            x = np.append(model.sign * taus[: model.own_count], x[1:])
        return Estimates(estimator, x[None])

    @property
    def _command_interval(self) -> _SavedInterval | None:
        return self.methods[self.method].interval if self.method in self.methods else None

    def _known_ends(self, taus: Array) -> dict[tuple[str, float, str], Array]:
        known: dict[tuple[str, float, str], Array] = {}
        for interval in filter(None, [self._command_interval, self.interval]):
            low, high = ends = interval.ends(len(self.columns))
            if (abs(ends) > 1).any() or (np.maximum(low - taus, taus - high) > _ROUNDING).any():
                raise InputError("an interval must lie in [-1, 1], and hold tau.")
            known["tau", interval.level, interval.method] = ends
        for name, interval in self.parameter_intervals.items():
            low, high = ends = interval.ends(d=2)
            if low > high:
                raise InputError(f"the interval for {name!r:.60} runs backwards.")
            known[name, interval.level, interval.method] = ends
        return known

    def _standard_errors(self, taus: Array) -> Array | None:
        d, interval = len(self.columns), self._command_interval
        if "standard_error" in self.model_fields_set:
            errors = _pairs("standard_error", self.standard_error, d)
            if (errors < 0).any():
                raise InputError("standard_error cannot be negative.")
            return errors
        if interval and interval.method == "asymptotic":
            return _implied_errors(interval.ends(d), taus, interval.level)
        return None

    def _covariance(self, count: int) -> Array | None:
        if self.covariance is None:
            return None
        matrix = np.array(self.covariance, dtype=float).reshape(count, count)
        if (matrix.diagonal() < 0).any():
            raise InputError("a variance cannot be negative.")
        return matrix


def _implied_errors(ends: Array, taus: Array, level: float) -> Array | None:
    """Return the standard errors behind an interval of the 0.1.0 command, which did not save them.

    That interval is tanh(artanh τ ± z se/(1 - τ²)), cut at the ends of τ's range. So its longer
    side gives se, unless both were cut.
    """
    sizes = abs(ends)
    is_cut = (sizes < _ROUNDING) | (sizes > TAU_LIMIT - _ROUNDING)
    if is_cut.all(axis=0).any():
        return None
    reach = abs(np.arctanh(ends.clip(-TAU_LIMIT, TAU_LIMIT)) - np.arctanh(taus)).max(axis=0)
    return np.asarray(reach * (1 - taus**2) / ndtri((1 + level) / 2))


def _pairs(key: str, value: NumberOrMatrix | _Uncertain, d: int) -> Array:
    """Return a saved number or matrix as one entry for each pair of columns, (P,)."""
    array = np.array(value, dtype=float)
    if array.shape != (() if d == 2 else (d, d)):
        raise InputError(f"{key} does not have the shape that {d} columns give it.")
    if not np.allclose(array, array.T, equal_nan=True):
        raise InputError(f"{key} must be symmetric.")
    return array.reshape(1) if d == 2 else array[np.triu_indices(d, 1)]
