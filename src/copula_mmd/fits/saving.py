"""A fit as JSON. The data are not saved, so the text may be shared where they may not."""

import json
from contextlib import suppress
from typing import Any

from copula_mmd.errors import NotApplicable
from copula_mmd.fits.result import DEFAULT_INTERVAL, Result
from copula_mmd.fits.summaries import estimates_of, plain
from copula_mmd.inference.intervals import follows_tau
from copula_mmd.models import COPULAS, Copula

FORMAT = "copula-mmd fit"
VERSION = 2
VINE_FORMAT = "copula-mmd vine"


def is_built_in(copula: Copula) -> bool:
    return type(copula) in COPULAS.values()


def facts_of_data(result: Result) -> dict[str, Any]:
    data = result.description
    return {
        "n": data.n,
        "omitted": data.omitted,
        "ties": data.ties,
        "rounded": data.is_rounded,
        "weighted": data.is_weighted,
        "serial_dependence": data.is_series,
    }


def dumps(result: Result, uncertainty: bool) -> str:
    estimator, data = result.estimates.estimator, result.description
    family, kernel = result.model.family, estimator.kernel
    saved = {
        "format": FORMAT,
        "format_version": VERSION,
        "family": family.name,
        "built_in": is_built_in(result.copula),
        "rotation": result.model.rotation,
        "method": estimator.method.name,
        "kernel": kernel.name if kernel else None,
        "scale": kernel.scale if kernel else None,
        "gamma": kernel.gamma if kernel else None,
        "alpha": kernel.alpha if kernel else None,
        "solver": estimator.solver,
        "columns": [name if type(name) is int else str(name) for name in data.columns],
        **facts_of_data(result),
        **estimates_of(result),
        "df_estimated": "df" in family.parameters,
        "held": list(family.held),
        "warnings": list(result.warnings),
    }
    with suppress(NotApplicable):
        saved["log_likelihood"] = plain(result.log_likelihood)
    if uncertainty:
        saved |= _uncertainty(result)
    return json.dumps(saved, indent=2, allow_nan=False)


def _uncertainty(result: Result) -> dict[str, Any]:
    """All that the fit has. That of a matrix's own parameters is left out, as it is large."""
    model, saved = result.model, {}
    with suppress(NotApplicable):
        saved["standard_error"] = plain(result.by_pair(result.standard_errors, diagonal=0))
    with suppress(NotApplicable):
        saved["interval"] = _interval(result, "tau")
        if not model.has_matrix:
            saved["covariance"] = plain(result.covariance)
            names = (name for name in model.family.parameters if not follows_tau(model, name))
            saved["parameter_intervals"] = {name: _interval(result, name) for name in names}
    return saved


def _interval(result: Result, parameter: str) -> dict[str, Any]:
    low, high = map(plain, result.interval(parameter, DEFAULT_INTERVAL))
    how = DEFAULT_INTERVAL
    return {"level": how.level, "method": how.method, "low": low, "high": high}
