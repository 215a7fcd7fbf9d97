"""The words and symbols for columns and their values."""

import math
from collections.abc import Callable, Mapping, Sequence

from copula_mmd.methods import METHODS
from copula_mmd.methods.method import Method
from copula_mmd.methods.model import TAILS
from copula_mmd.study.design.columns import PAIRED, PARAMETERS, SHAPES
from copula_mmd.study.design.procedure import ORACLE
from copula_mmd.study.design.sources import SYMBOLS, family_title
from copula_mmd.study.spec.view import AXES, FIT_MEASURES, SUMMARY_MEASURES

ABSENT = ""
"""The value of an axis where it does not apply, such as the kernel of `cml`."""

ORACLE_NAME = "Oracle"
ORACLE_CHOICE_NAME = "Oracle, chosen by AIC"

_LAWS = {"norm": "normal", "lognorm": "lognormal", "expon": "exponential"}
_AXES = (*AXES, "margins", "fitted_margins", "serial")
"""The built-in axes, with those that a summary has only where its scenario uses them."""
_SYMBOLS = {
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
_OF_AN_ESTIMAND = {
    **dict.fromkeys(("mse", "rmse", "sd", "mad", "standard_error", "coverage"), "of"),
    **dict.fromkeys(("bias", "median_bias", "relative_bias", "studentised"), "in"),
    "length": "for",
}
"""The measures that depend on what is estimated, each with the word that leads to it."""
_ALIKE = {
    "MMD": {"distance", "best_distance", "bound"},
    "Size of the error": {"bias", "median_bias", "mad", "rmse", "sd", "standard_error"},
}
_WORDS = {
    "solver": {"global": "true minimiser", "sgd": "stochastic descent"},
    "start": {"random": "random start", "kendall": "start at Kendall’s τ"},
    "set_aside": {rule: f"{rule} set aside" for rule in ("errors", "groups", "nothing")},
    "ties": {"interval": "ties as intervals", "average": "average ranks"},
    "outlier_columns": {"all": "whole rows", "pair": "one pair of columns"},
    "contamination": {"none": "no outliers"},
    "rotation": {"0": "not rotated"},
    "kernel": {"gaussian": "Gaussian kernel"}
    | {
        f"{key}-l{norm}": f"{name} L{index} kernel"
        for key, name in (("exp", "exponential"), ("inv", "inverse"))
        for norm, index in ((1, "₁"), (2, "₂"))
    },
    "fitted_margins": {"ranks": "margins by ranks", "known": "known margins"},
    "serial": {"true": "as a time series", "false": "as independent rows"},
}
_TEMPLATES = {
    "kernel": "{} kernel",
    "scale": "{} scale",
    "outlier_count": "{} count",
    "rotation": "rotated {}°",
    "fitted_rotation": "fit rotated {}°",
    "fitted_family": "fitted as {}",
    "fitted_margins": "margins fitted as {}",
    "margins": "{} margins",
    "interval": "{} interval",
    "contamination": "{} outliers",
    "column": "in column {}",
    "levels": "tied to {} values",
    "level": "level {}",
    "resamples": "{} resamples",
}
_REDUCTIONS = {"max": "largest", "min": "least", "mean": "mean"}


def number(value: float, digits: int = 4) -> str:
    """
    >>> number(-0.25), number(10000.0), number(1 / 3)
    ('−0.25', '10,000', '0.3333')
    """
    whole = math.isfinite(value) and (value == round(value) or abs(value) >= 10 ** (digits - 1))
    text = f"{value:,.0f}" if whole and abs(value) < 1e9 else f"{value:.{digits}g}"
    return "0" if text == "-0" else text.replace("-", "−")


def symbol(axis: str) -> str:
    return _SYMBOLS.get(axis, axis.replace("_", " ") if axis in _AXES else axis)


def plain_symbol(axis: str) -> str:
    """That of a built-in column which holds a plug-in's param, and so has no known meaning."""
    return _SYMBOLS[axis] if axis in ("gamma", "alpha") else axis


def title(column: str) -> str:
    """The name of a column, to stand on an axis. One of a plug-in's `params` keeps its own."""
    if column not in ("measure", *_AXES, *SUMMARY_MEASURES, *FIT_MEASURES):
        return column
    return _TITLES.get(column, column.replace("_", " ").capitalize())


def measure_title(measures: Sequence[str], estimand: str = "", reference: str = "") -> str:
    """Return what an axis of these measures shows. Several are told apart in the legend.

    >>> measure_title(["bias"], "tau"), measure_title(["mse_ratio"], "theta", "CML")
    ('Bias in τ', 'MSE of θ relative to CML')
    """
    measure, *others = measures
    target = word("estimand", estimand)
    if others:
        name = next((name for name, alike in _ALIKE.items() if set(measures) <= alike), "Value")
        return f"{name} in {target}" if target and name == "Size of the error" else name
    if measure in PAIRED and reference:
        compared, _, how = measure.partition("_")
        link = "relative to" if how == "ratio" else "minus that of"
        return f"{measure_title([compared], estimand)} {link} {reference}"
    if measure in _OF_AN_ESTIMAND and target:
        return f"{title(measure)} {_OF_AN_ESTIMAND[measure]} {target}"
    return title(measure)


def reductions(reduce: Mapping[str, str]) -> list[str]:
    return [f"{_REDUCTIONS[how]} over {symbol(axis)}" for axis, how in reduce.items()]


def word(axis: str, value: object) -> str:
    """A value where its axis is named elsewhere, as under a tick."""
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


def is_named_with_its_value(axis: str) -> bool:
    """As in "n = 100" or a plug-in's "rule = soft", and unlike "Frank"."""
    return axis in _SYMBOLS or axis not in (*_AXES, "label", "baseline")


def phrase(axis: str, value: object) -> str:
    """A value that stands alone, as in a legend."""
    if value == ABSENT:
        return {"levels": "no ties", "margins": "uniform margins"}.get(axis, "")
    if axis == "measure":
        return title(str(value))
    if axis == "estimand":
        return word(axis, value) if value in TAILS else f"estimating {word(axis, value)}"
    if words := _WORDS.get(axis, {}).get(str(value)):
        return words
    if is_named_with_its_value(axis):
        return f"{symbol(axis)} = {word(axis, value)}"
    return _TEMPLATES.get(axis, "{}").format(word(axis, value))


def phrases(values: Mapping[str, object], say: Callable[[str, object], str] = phrase) -> list[str]:
    is_clean = values.get("contamination") == "none"
    told = (x for x in values if not (is_clean and x.startswith(("outlier_", "epsilon"))))
    return [text for axis in told if (text := say(axis, values[axis]))]


def describe(values: Mapping[str, object]) -> str:
    """
    >>> describe({"family": "frank", "epsilon": 0.05, "kernel": ABSENT})
    'Frank, ε = 0.05'
    """
    return ", ".join(phrases(values))


def estimator_name(row: Mapping[str, object]) -> str:
    """The name of a built-in estimator. It leaves out the options that are axes of their own, so
    that the estimator has one name and one colour along a sweep.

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
    """
    >>> criterion_name("aic"), criterion_name("reweighted")
    ('Chosen by AIC', 'Chosen by reweighting')
    """
    return f"Chosen by {'reweighting' if criterion == 'reweighted' else criterion.upper()}"
