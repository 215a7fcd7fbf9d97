"""The columns of the study's tables. config/results.md says what each one means."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from copula_mmd.errors import InputError
from copula_mmd.methods.model import TAILS
from copula_mmd.models import COPULAS
from copula_mmd.study.design.margin_laws import RANKS
from copula_mmd.study.design.outlier_laws import KIND_PARAMS
from copula_mmd.study.plugins.arguments import Value, written

_NAMES = (name for cls in COPULAS.values() for name in cls.family.parameters)
PARAMETERS = tuple(dict.fromkeys(_NAMES))
SHAPES = tuple(name for name in PARAMETERS if name != "theta")
"""The parameters that remain once τ or θ has set the strength of dependence."""
HELD = tuple(f"fitted_{name}" for name in SHAPES)

CELL = (
    *("scenario", "cell", "family", "rotation", "tau", *PARAMETERS, "n", "d"),
    *("contamination", *KIND_PARAMS, "epsilon", "outlier_count", "outlier_columns", "levels"),
)
ESTIMATOR = (
    *("estimator", "method", "fitted_family", "fitted_rotation", *HELD),
    *("kernel", "scale", "gamma", "alpha", "solver", "start"),
    *("interval", "level", "resamples", "criterion", "function", "ties", "set_aside"),
)

WORKING = (
    *("given_name", "measure", "value", "mcse", "baseline", "rival", "replicate"),
    *("shared_fits", "noise"),
)
"""The columns that figures and findings add to a summary as they work."""

ESTIMANDS = ("tau", *PARAMETERS, *TAILS)
ALWAYS_STORED = ("tau", "theta")
"""The estimands whose columns every file of estimates has."""
ON_REQUEST = ("df", *TAILS)
"""The estimands that an entry must name under `estimands`."""


def errors(estimands: Iterable[str]) -> tuple[str, ...]:
    parts = ("hat", "error", "squared_error")
    return tuple(f"{name}_{part}" for part in parts for name in estimands)


def intervals(estimands: Iterable[str]) -> tuple[str, ...]:
    parts = ("low", "high", "length", "covered")
    return tuple(f"{name}_{part}" for name in estimands for part in parts)


ERRORS = errors(ESTIMANDS)
INTERVAL = intervals(ESTIMANDS)
MEASURES = {
    "standard-error": ("standard_error", "studentised"),
    "distance": ("distance", "best_distance", "bound", "exceeded"),
    "goodness-of-fit": ("p_value", "rejected"),
    "worst-pair": ("worst_error",),
    "suspects": ("suspect_share",),
    "false-alarms": ("false_alarms",),
    "divergence": ("divergence",),
    "time": ("seconds",),
}
"""The per-fit columns that each `measure:` adds."""

RETURNED = "returned_"
"""The prefix under which the store keeps any further number that a user's function returns."""

AVERAGED = (*(column for columns in MEASURES.values() for column in columns), "correct")
"""The per-fit columns whose mean goes to the summary under the same name."""

EVENTS = ("exceeded", "rejected", "correct")
"""The averaged columns that hold 0 or 1, so that their mean is a proportion."""

PAIRED = ("bias_difference", "mse_difference", "mse_ratio")
STATISTICS = (
    *("bias", "mse", "rmse", "sd", "coverage", "length", *PAIRED, *AVERAGED),
    *("median_bias", "mad", "relative_bias"),
)
"""The built-in measures of a summary. Any column with a twin that ends in _mcse is a measure."""


def with_mcse(*names: str) -> tuple[str, ...]:
    return tuple(column for name in names for column in (name, f"{name}_mcse"))


def measures_among(names: Collection[str]) -> list[str]:
    """Return the measures among a summary's columns, the user's own included."""
    return [name for name in names if f"{name}_mcse" in names]


def per_fit(estimands: Sequence[str]) -> tuple[str, ...]:
    return ("reason", *errors(estimands), *intervals(estimands), *AVERAGED, "selected_family")


ESTIMATES = (*CELL, *ESTIMATOR, "replicate", "status", *per_fit(ESTIMANDS))
SUMMARY = (
    *(*CELL, *ESTIMATOR, "estimand", "replicates", "failed", "boundary", "reference"),
    *with_mcse(*STATISTICS),
)
DIFFERENCES = (*CELL, "estimator", "versus", "estimand", "replicates", *with_mcse(*PAIRED))


Params = Mapping[tuple[str, str], Value]
"""Values by (owner, name). The owner is "data", "contamination" or "estimator"."""

_SHARED: dict[str, dict[str, type]] = {
    "data": dict.fromkeys(PARAMETERS, float),
    "contamination": dict.fromkeys(KIND_PARAMS, float),
    "estimator": dict.fromkeys(("gamma", "alpha"), float)
    | dict.fromkeys(("kernel", "scale", "solver", "start"), str),
}
"""By owner, the built-in columns that a plug-in's param of the same name and type may fill."""

_TAKEN = {*ESTIMATES, *SUMMARY, *DIFFERENCES}
_OF_REPORTS = ("label", "contamination_label", *WORKING)
_NO_PARAMS = _TAKEN.difference(*_SHARED.values(), ("mad", "seconds"))
"""The names that no param may have. mad and seconds are allowed, since they suit a setting."""

FITTED_MARGINS = "fitted_margins"


def is_taken(name: str) -> bool:
    """Return whether the results, or the reports that read them, have a column of this name."""
    return name in _TAKEN or name in _OF_REPORTS or name.endswith("_mcse")


def check_names(names: Iterable[str]) -> None:
    """Refuse a param called n or tau, say, which would seem to set that axis."""
    for name in names:
        if name in _NO_PARAMS:
            raise InputError(f"the results have a column {name} already: rename that param")


@dataclass(frozen=True)
class ParamColumns:
    """The columns that a scenario adds to the results: its `params`, its margins, and the like.

    Each has the name that the user gave it. Where another axis has that name, its owner comes
    first: a contamination's `scale` is the column `contamination_scale`.
    """

    names: dict[tuple[str, str], str]
    """The column of each owner's param."""
    types: dict[str, type]

    @classmethod
    def of(cls, every: Iterable[Params]) -> Self:
        """Return the columns for the params of all these cells and procedures."""
        kinds: dict[tuple[str, str], set[type]] = {}
        for params in every:
            for key, value in params.items():
                kinds.setdefault(key, set()).add(type(value))
        found = cls({}, {})
        for owner, shared in _SHARED.items():
            for name in (name for whose, name in kinds if whose == owner):
                column, kind = name, _common(kinds[owner, name])
                if shared.get(name) is (float if kind is int else kind):
                    kind = shared[name]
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
        """Return the values by their columns, in the columns' types."""
        named = ((self.names[key], value) for key, value in params.items())
        return {
            column: written(value) if self.types[column] is str else self.types[column](value)
            for column, value in named
        }

    def _added(self, *owners: str) -> list[str]:
        """Return these owners' columns that are not built in."""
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
