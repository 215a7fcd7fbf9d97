"""A vine, and a vine's fit, as JSON. Neither data nor code is saved."""

import json
from contextlib import suppress
from numbers import Integral
from typing import Any, Literal

import numpy as np
from pydantic import Field

from copula_mmd.errors import InputError, NotApplicable
from copula_mmd.fits.documents import (
    SavedCopula,
    Strict,
    load_errors,
    saved_document,
)
from copula_mmd.fits.result import DEFAULT_INTERVAL, Description
from copula_mmd.fits.saving import VINE_FORMAT, facts_of_data
from copula_mmd.inference.intervals import Intervals
from copula_mmd.models import Copula, Nonparametric
from copula_mmd.vine import Edge, Vine
from copula_mmd.vine.result import (
    BOOTSTRAP,
    NonparametricResult,
    VineResult,
)

VERSION = 2

OwnFamilies = type[Copula] | list[type[Copula]] | None


class _Edge(SavedCopula):
    first: int
    second: int
    given: list[int]

    def edge(self, families: OwnFamilies) -> Edge:
        own = {}
        if families and not self.built_in:
            listed = families if isinstance(families, list) else [families]
            own = {cls.family.name: cls for cls in listed}
        return Edge(self.first, self.second, tuple(self.given), self.copula(own.get(self.family)))


class SavedTrees(Strict):
    family: Literal["vine"]
    trees: list[list[_Edge]]

    def vine(self, columns: list[int | str], families: OwnFamilies) -> Vine:
        vine = Vine([saved.edge(families) for saved in tree] for tree in self.trees)
        return vine.with_columns(columns)


class _Uncertainty(Strict):
    """Of each pair's τ, in the order of `np.triu_indices`."""

    standard_error: list[float]
    low: list[float]
    high: list[float]


class _Saved(SavedTrees):
    family: Literal["vine", "nonparametric"]  # type: ignore[assignment]
    method: Literal["reweighted", "mmd", "cml", "itau", "irho"]
    columns: list[int | str]
    n: int = Field(gt=0)
    omitted: int = Field(ge=0)
    ties: Literal["interval", "average"]
    rounded: bool
    weighted: bool
    serial_dependence: bool
    warnings: list[str]
    log_likelihood: float | None
    uncertainty: _Uncertainty | None = None


def trees_of(vine: Vine) -> dict[str, Any]:
    """What `SavedTrees` reads."""
    return {"family": "vine", "trees": [list(map(_plain, tree)) for tree in vine.trees]}


def _plain(edge: Edge) -> dict[str, Any]:
    place = {"first": edge.first, "second": edge.second, "given": edge.given}
    return place | SavedCopula.plain(edge.copula)


def _default_interval(family: str) -> Intervals:
    return BOOTSTRAP if family == "vine" else DEFAULT_INTERVAL


def dumps(result: VineResult | NonparametricResult, uncertainty: bool) -> str:
    vine = result.copula if isinstance(result, VineResult) else result.as_vine
    data, log_likelihood = result.description, None
    with suppress(NotApplicable):
        log_likelihood = result.log_likelihood if np.isfinite(result.log_likelihood) else None
    saved = {
        "format": VINE_FORMAT,
        "format_version": least_version(vine),
        "method": result.method,
        "columns": [int(x) if isinstance(x, Integral) else str(x) for x in data.columns],
        **facts_of_data(result),
        "warnings": result.warnings,
        "log_likelihood": log_likelihood,
        **trees_of(vine),
        "family": result.family,
    }
    if isinstance(result, NonparametricResult):
        saved["tau"] = result.copula.tau
    if uncertainty:
        low, high = result.ends("tau", _default_interval(result.family)).tolist()
        errors = result.standard_errors.tolist()
        saved["uncertainty"] = {"standard_error": errors, "low": low, "high": high}
    return json.dumps(saved, indent=2, allow_nan=False)


def loads(text: str | bytes, families: OwnFamilies) -> VineResult | NonparametricResult:
    document = saved_document(text, VINE_FORMAT, VERSION)
    with load_errors("vine"):
        saved = _Saved.model_validate(document)
        vine = saved.vine(saved.columns, families)
        if saved.family == "nonparametric" and not (vine.d == 2 and least_version(vine) > 1):
            raise InputError("a nonparametric fit needs one nonparametric pair.")
        return _record(saved, vine)


def _record(saved: _Saved, vine: Vine) -> VineResult | NonparametricResult:
    errors, ends = None, {}
    if known := saved.uncertainty:
        pairs = vine.d * (vine.d - 1) // 2
        if not len(known.standard_error) == len(known.low) == len(known.high) == pairs:
            raise InputError(f"the uncertainty needs a value for each of {pairs} pairs.")
        errors = np.array(known.standard_error)
        how = _default_interval(saved.family)
        ends["tau", how.level, how.method] = np.array([known.low, known.high])
    kind = VineResult if saved.family == "vine" else NonparametricResult
    return kind.restored(
        description=Description(
            saved.n,
            saved.omitted,
            vine.columns,
            saved.ties,
            saved.rounded,
            saved.weighted,
            saved.serial_dependence,
        ),
        copula=vine if saved.family == "vine" else vine.edges[0].copula.with_columns(vine.columns),
        method=saved.method,
        warnings=tuple(saved.warnings),
        standard_errors=errors,
        log_likelihood=saved.log_likelihood,
        known_ends=ends,
    )


def least_version(copula: Copula) -> int:
    """The oldest version of the vine's and the joint model's formats that can hold a copula.

    Version 2 added nonparametric pairs. A file without one stays readable by 0.2.0.
    """
    pairs = [edge.copula for edge in copula.edges] if isinstance(copula, Vine) else [copula]
    return 2 if any(isinstance(pair, Nonparametric) for pair in pairs) else 1
