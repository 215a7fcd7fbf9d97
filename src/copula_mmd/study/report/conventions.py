"""How a measure is read. Figures, tables and the explorer agree on it."""

Z = 1.96
"""The Monte Carlo standard errors that a band spans on each side, and that a tie allows."""

MIN_REPLICATES = 30
"""With fewer, a Monte Carlo standard error is itself too rough to decide anything."""

SHARES = ("coverage", "exceeded", "rejected", "correct", "p_value")
"""The measures that lie between 0 and 1."""

LEVEL = "level"
USUAL_LEVEL = 0.95
"""That of a function's own interval, if the function does not ask for one."""

_ERRORS = ("mse", "rmse", "sd", "mse_ratio", "mse_difference", "worst_error", "mad")
AIMS: dict[str, str | float] = {
    **dict.fromkeys((*_ERRORS, "length", "distance", "divergence", "seconds"), "min"),
    **dict.fromkeys(("bias", "median_bias", "relative_bias"), 0.0),
    "coverage": LEVEL,
    "correct": "max",
}
"""What is best: the least, the largest, or the nearest to a number or to the interval's level.

Other measures have no best. A test should reject a false family, and not a true one.
"""
