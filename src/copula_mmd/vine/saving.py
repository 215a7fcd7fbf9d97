"""The fit of a vine as JSON. The nonparametric copula is saved as a vine of one edge."""

from contextlib import suppress
from typing import Any, Literal, Self

import numpy as np

from copula_mmd.errors import InputError, NotApplicable
from copula_mmd.fits.documents import (
    Header,
    NumberOrMatrix,
    SavedCopula,
    SavedData,
    Strict,
    loading,
)
from copula_mmd.fits.result import Result
from copula_mmd.fits.saving import VINE_FORMAT
from copula_mmd.fits.summaries import plain
from copula_mmd.models import Copula, Nonparametric
from copula_mmd.vine import Edge, Vine
from copula_mmd.vine.result import NonparametricResult, VineResult, as_vine

VERSION = 2

OwnFamilies = type[Copula] | list[type[Copula]] | None


def least_version(copula: Copula) -> int:
    """Return the oldest version of the vine's and the joint model's formats that holds a copula.

    Version 2 added nonparametric pairs. A file without one stays readable by 0.2.0.
    """
    pairs = [edge.copula for edge in copula.edges] if isinstance(copula, Vine) else [copula]
    return 2 if any(isinstance(pair, Nonparametric) for pair in pairs) else 1


class _Place(Strict):
    first: int
    second: int
    given: list[int]


class SavedEdge(SavedCopula, _Place):
    @classmethod
    def trees_of(cls, vine: Vine) -> list[list[Self]]:
        return [
            [cls.of(copula, first=i, second=j, given=list(given)) for i, j, given, copula in tree]
            for tree in vine.trees
        ]

    def edge(self, families: OwnFamilies) -> Edge:
        own = {}
        if families and not self.built_in:
            listed = families if isinstance(families, list) else [families]
            own = {cls.family.name: cls for cls in listed}
        return Edge(self.first, self.second, tuple(self.given), self.copula(own.get(self.family)))


def vine_of(trees: list[list[SavedEdge]], families: OwnFamilies) -> Vine:
    return Vine([saved.edge(families) for saved in tree] for tree in trees)


class _Uncertainty(Strict):
    """The uncertainty of each pair's τ, in the order of `np.triu_indices`."""

    standard_error: list[float]
    low: list[float]
    high: list[float]


class _SavedMethod(Header):
    method: Literal["reweighted", "mmd", "cml", "itau", "irho"]


class SavedVineFit(SavedData, _SavedMethod):
    warnings: list[str]
    log_likelihood: float | None
    family: Literal["vine", "nonparametric"]
    trees: list[list[SavedEdge]]
    tau: NumberOrMatrix | None = None
    """Written for other programs, and not used in loading."""
    uncertainty: _Uncertainty | None = None

    @classmethod
    def of(cls, result: Result, uncertainty: bool) -> Self:
        fields = {
            "format": VINE_FORMAT,
            "format_version": least_version(result.copula),
            "method": result.method,
            "warnings": list(result.warnings),
            "log_likelihood": None,
            "family": result.family,
            "trees": SavedEdge.trees_of(as_vine(result.copula)),
        }
        saved = cls.model_validate(fields | cls.fields_of(result.description))
        with suppress(NotApplicable):  # A loaded fit may lack it.
            saved.log_likelihood = plain(result.log_likelihood)
        if isinstance(result, NonparametricResult):
            saved.tau = result.copula.tau
        if uncertainty:
            low, high = result.ends("tau", result.default_interval).tolist()
            errors = result.standard_errors.tolist()
            saved.uncertainty = _Uncertainty(standard_error=errors, low=low, high=high)
        return saved

    @classmethod
    def load(cls, document: dict[str, Any], families: OwnFamilies) -> Result:
        with loading(document, VINE_FORMAT, VERSION):
            return cls.model_validate(document)._result(families)

    def _result(self, families: OwnFamilies) -> Result:
        vine = vine_of(self.trees, families)
        kind: type[Result] = VineResult
        copula: Copula = vine
        if self.family == "nonparametric":
            kind, copula = NonparametricResult, vine.edges[0].copula
            if vine.d != 2 or not isinstance(copula, Nonparametric):
                raise InputError("a nonparametric fit needs one nonparametric pair.")
        result = kind.restored(
            method=self.method,
            copula=copula.with_columns(self.columns),
            description=self.description(),
            warnings=tuple(self.warnings),
            log_likelihood=self.log_likelihood,
        )
        if known := self.uncertainty:
            pairs, how = vine.d * (vine.d - 1) // 2, kind.default_interval
            if not len(known.standard_error) == len(known.low) == len(known.high) == pairs:
                raise InputError(f"the uncertainty needs a value for each of {pairs} pairs.")
            result.standard_errors = np.array(known.standard_error)
            result.known_ends["tau", how.level, how.method] = np.array([known.low, known.high])
        return result
