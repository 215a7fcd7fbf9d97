"""The columns of the study's tables. config/README.md says what each one means."""

CELL = (
    *("scenario", "cell", "family", "rotation", "tau", "theta", "df", "n", "d"),
    *("contamination", "epsilon", "outlier_count", "outlier_columns", "levels"),
)
ESTIMATOR = (
    *("estimator", "method", "fitted_family", "fitted_rotation", "fitted_df"),
    *("kernel", "scale", "gamma", "alpha", "solver", "start"),
    *("interval", "level", "resamples", "criterion", "function"),
)

ESTIMANDS = ("tau", "theta")
ERRORS = tuple(f"{x}_{part}" for part in ("hat", "error", "squared_error") for x in ESTIMANDS)
INTERVAL = tuple(f"{x}_{part}" for x in ESTIMANDS for part in ("low", "high", "length", "covered"))
MEASURES = {
    "standard-error": ("standard_error", "studentised"),
    "distance": ("distance", "best_distance", "bound", "exceeded"),
    "goodness-of-fit": ("p_value", "rejected"),
    "worst-pair": ("worst_error",),
}
"""The per-fit columns that each `measure:` adds."""

AVERAGED = (*(column for columns in MEASURES.values() for column in columns), "correct")
"""The per-fit columns whose mean goes to the summary under the same name."""

EVENTS = ("tau_covered", "theta_covered", "exceeded", "rejected", "correct")
"""The per-fit columns that hold 0 or 1, so that their mean is a proportion."""

PAIRED = ("bias_difference", "mse_difference", "mse_ratio")
STATISTICS = ("bias", "mse", "rmse", "sd", "coverage", "length", *PAIRED, *AVERAGED)


def with_mcse(*names: str) -> tuple[str, ...]:
    return tuple(column for name in names for column in (name, f"{name}_mcse"))


ESTIMATES = (
    *(*CELL, *ESTIMATOR, "replicate", "status", "reason", *ERRORS),
    *("df_hat", *INTERVAL, *AVERAGED, "selected_family"),
)
SUMMARY = (
    *(*CELL, *ESTIMATOR, "estimand", "replicates", "failed", "boundary", "reference"),
    *with_mcse(*STATISTICS),
)
DIFFERENCES = (*CELL, "estimator", "versus", "estimand", "replicates", *with_mcse(*PAIRED))
