"""The columns that a scenario adds to the results: its `params`, its margins, and the like.

Each has the name that the user gave it. Where another axis has that name, its owner comes first:
a contamination's `scale` is the column `contamination_scale`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from copula_mmd.errors import InputError
from copula_mmd.study.design import columns
from copula_mmd.study.design.blunders import SETTINGS
from copula_mmd.study.design.laws import RANKS
from copula_mmd.study.plugins.arguments import Value, written

Params = Mapping[tuple[str, str], Value]
"""Values by their owner and name."""

_LENT: dict[str, dict[str, type]] = {
    "data": dict.fromkeys(columns.PARAMETERS, float),
    "contamination": dict.fromkeys(SETTINGS, float),
    "estimator": dict.fromkeys(("gamma", "alpha"), float)
    | dict.fromkeys(("kernel", "scale", "solver", "start"), str),
}
"""The built-in columns that a plug-in leaves empty, so that its params can have them."""

_TAKEN = {*columns.ESTIMATES, *columns.SUMMARY, *columns.DIFFERENCES}
_OF_REPORTS = ("label", "contamination_label", *columns.WORKING)
_VITAL = _TAKEN.difference(*_LENT.values(), ("mad", "seconds"))
"""A param may be called mad or seconds, since those sound like settings as much as measures."""

FITTED_MARGINS = "fitted_margins"


def is_taken(name: str) -> bool:
    """Return whether the results, or the reports that read them, have a column of this name."""
    return name in _TAKEN or name in _OF_REPORTS or name.endswith("_mcse")


def check_names(names: Iterable[str]) -> None:
    """A param called n or tau would seem to set what it does not."""
    for name in names:
        if name in _VITAL:
            raise InputError(f"the results have a column {name} already: rename that param")


@dataclass(frozen=True)
class ParamColumns:
    names: dict[tuple[str, str], str]
    """The column of each owner's param."""
    types: dict[str, type]

    @classmethod
    def of(cls, every: Iterable[Params]) -> Self:
        kinds: dict[tuple[str, str], set[type]] = {}
        for params in every:
            for key, value in params.items():
                kinds.setdefault(key, set()).add(type(value))
        found = cls({}, {})
        for owner, lent in _LENT.items():
            for name in (name for whose, name in kinds if whose == owner):
                column, kind = name, _common(kinds[owner, name])
                if lent.get(name) is (float if kind is int else kind):
                    kind = lent[name]
                else:
                    while column in _TAKEN or column in _OF_REPORTS or column in found.types:
                        column = f"{owner}_{column}"
                found.names[owner, name], found.types[column] = column, kind
        return found

    def of_cell(self, built_in: dict[str, object], params: Params) -> dict[str, object]:
        return built_in | dict.fromkeys(self.of_data) | self._values(params)

    def of_procedure(self, built_in: dict[str, object], params: Params) -> dict[str, object]:
        unset = {x: RANKS if x == FITTED_MARGINS else None for x in self.of_estimators}
        return built_in | unset | self._values(params)

    def _values(self, params: Params) -> dict[str, Value]:
        """By column, in the column's type."""
        named = ((self.names[key], value) for key, value in params.items())
        return {
            column: written(value) if self.types[column] is str else self.types[column](value)
            for column, value in named
        }

    def _added(self, *owners: str) -> list[str]:
        """These owners' columns that are not built in."""
        own = (column for (owner, _), column in self.names.items() if owner in owners)
        return [column for column in own if column not in _TAKEN]

    @property
    def of_data(self) -> list[str]:
        return self._added("data", "contamination")

    @property
    def of_estimators(self) -> list[str]:
        return self._added("estimator")


def _common(kinds: set[type]) -> type:
    if len(kinds) == 1:
        return next(iter(kinds))
    return float if kinds == {int, float} else str
