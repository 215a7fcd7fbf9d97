"""The columns of the study's tables. config/README.md says what each one means."""

from collections.abc import Collection, Iterable, Sequence

from copula_mmd.methods.model import TAILS
from copula_mmd.models import COPULAS
from copula_mmd.study.design.blunders import SETTINGS

_NAMES = (name for cls in COPULAS.values() for name in cls.family.parameters)
PARAMETERS = tuple(dict.fromkeys(_NAMES))
SHAPES = tuple(name for name in PARAMETERS if name != "theta")
"""The parameters that remain once τ or θ has set the strength of dependence."""
HELD = tuple(f"fitted_{name}" for name in SHAPES)

CELL = (
    *("scenario", "cell", "family", "rotation", "tau", *PARAMETERS, "n", "d"),
    *("contamination", *SETTINGS, "epsilon", "outlier_count", "outlier_columns", "levels"),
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
"""What figures and findings add to a summary as they work. No param may have these names."""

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
