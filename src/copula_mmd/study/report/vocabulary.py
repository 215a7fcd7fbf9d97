"""The built-in words and symbols for columns and their values. `Wording` adds a user's own."""

import math
from collections.abc import Mapping

from copula_mmd.methods import METHODS
from copula_mmd.methods.method import Method
from copula_mmd.study.design.columns import PARAMETERS, SHAPES, STATISTICS
from copula_mmd.study.design.procedure import ORACLE
from copula_mmd.study.design.sources import SYMBOLS, family_title
from copula_mmd.study.spec.view import AXES, FIT_MEASURES

ABSENT = ""
"""The value of an axis where it does not apply, such as the kernel of `cml`."""

ORACLE_NAME = "Oracle"
ORACLE_CHOICE_NAME = "Oracle, chosen by AIC"

_LAWS = {"norm": "normal", "lognorm": "lognormal", "expon": "exponential"}
BUILT_IN_AXES = (*AXES, "margins", "serial")
"""The built-in axes, with those that a summary has only where its scenario uses them."""
AXIS_SYMBOLS = {
    **SYMBOLS,
    **{"epsilon": "ε", "gamma": "γ", "alpha": "α"},
    **{"n": "n", "d": "d"},
    **{"centre1": "centre z₁", "centre2": "centre z₂", "spread": "spread", "score": "score z"},
    **{"other1": "other centre z₁", "other2": "other centre z₂"},
    **{f"fitted_{name}": f"fitted {SYMBOLS.get(name, name)}" for name in SHAPES},
}
_ESTIMANDS = SYMBOLS | {f"{x}_tail": f"{x} tail dependence" for x in ("lower", "upper")}
_TITLES = {
    "tau": "Kendall’s τ",
    **{name: f"Parameter {SYMBOLS.get(name, name)}" for name in PARAMETERS},
    "epsilon": "Share of outliers ε",
    "gamma": "Bandwidth γ",
    "alpha": "Exponent α",
    "n": "Sample size n",
    "d": "Dimension d",
    "contamination": "Outliers",
    "centre1": "Centre z₁ of the cluster",
    "centre2": "Centre z₂ of the cluster",
    "other1": "Centre z₁ of the other cluster",
    "other2": "Centre z₂ of the other cluster",
    "spread": "Spread of the outliers",
    "score": "Normal score of the outliers",
    "margins": "True margins",
    "serial": "Fitted as a time series",
    "mse": "MSE",
    "mad": "Median absolute deviation",
    "seconds": "Seconds per fit",
    "rmse": "RMSE",
    "sd": "Observed standard deviation",
    "standard_error": "Estimated standard error",
    "length": "Interval length",
    "mse_ratio": "MSE ratio",
    "mse_difference": "MSE difference",
    "studentised": "Studentised error",
    "distance": "MMD from the data’s law",
    "best_distance": "Least MMD in the family",
    "exceeded": "Share above the bound",
    "rejected": "Rejection rate",
    "correct": "Share of right choices",
    "suspect_share": "Share of rows suspected",
    "false_alarms": "Share of clean rows set aside",
    "divergence": "Kullback–Leibler divergence",
    "p_value": "p-value",
    "worst_error": "Largest error of a pair",
    **{
        f"{estimand}_{part}": f"{words} {symbol}"
        for estimand, symbol in _ESTIMANDS.items()
        for part, words in (
            ("hat", "Estimate of"),
            ("error", "Error in"),
            ("squared_error", "Squared error in"),
            ("length", "Interval length for"),
        )
    },
}


def number(value: float, digits: int = 4) -> str:
    """Return a number for a reader, with a true minus sign.

    >>> number(-0.25), number(10000.0), number(1 / 3)
    ('−0.25', '10,000', '0.3333')
    """
    whole = math.isfinite(value) and (value == round(value) or abs(value) >= 10 ** (digits - 1))
    text = f"{value:,.0f}" if whole and abs(value) < 1e9 else f"{value:.{digits}g}"
    return "0" if text == "-0" else text.replace("-", "−")


def symbol(axis: str) -> str:
    return AXIS_SYMBOLS.get(axis, axis.replace("_", " ") if axis in BUILT_IN_AXES else axis)


def title(column: str) -> str:
    """Return a column's name as it stands on an axis. A plug-in's param keeps its own."""
    if column not in ("measure", *BUILT_IN_AXES, *STATISTICS, *FIT_MEASURES):
        return column
    return _TITLES.get(column, column.replace("_", " ").capitalize())


def word(axis: str, value: object) -> str:
    """Return a value in words, for a place where its axis is already named, such as a tick."""
    if not isinstance(value, str):
        return number(float(str(value)))
    if axis == "estimand":
        return _ESTIMANDS.get(value, value)
    if axis in ("margins", "fitted_margins"):
        return " / ".join(map(_law, value.split("/")))
    if axis == "method" and value in METHODS:
        return METHODS[value].title
    return family_title(value) if axis in ("family", "fitted_family") else value


def _law(key: str) -> str:
    """Return a SciPy law in words. One with a gap among its numbers stays as it was written.

    >>> _law("norm"), _law("t:3"), _law("gamma::0")
    ('normal', 't(3)', 'gamma::0')
    """
    name, *numbers = key.split(":")
    if not all(numbers):
        return key
    return _LAWS.get(name, name) + (f"({', '.join(numbers)})" if numbers else "")


def estimator_name(row: Mapping[str, object]) -> str:
    """Return the name of a built-in estimator.

    Options that are axes are left out, so that an estimator has one name and colour along a sweep.

    >>> estimator_name({"method": "mmd", "criterion": ABSENT, "scale": "normal", "gamma": 0.4})
    'MMD, normal scale'
    """
    if row["method"] == ORACLE:
        return ORACLE_CHOICE_NAME if row["criterion"] else ORACLE_NAME
    if row["criterion"]:
        return criterion_name(str(row["criterion"]))
    method = METHODS.get(str(row["method"]))
    return method_name(method, str(row["scale"])) if method else str(row["estimator"])


def method_name(method: type[Method], scale: str) -> str:
    return f"{method.title}, {scale} scale" if method.scale_colours else method.title


def criterion_name(criterion: str) -> str:
    """Return the name of the estimator that chooses a family by this criterion.

    >>> criterion_name("aic"), criterion_name("reweighted")
    ('Chosen by AIC', 'Chosen by reweighting')
    """
    return f"Chosen by {'reweighting' if criterion == 'reweighted' else criterion.upper()}"
