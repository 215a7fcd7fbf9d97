"""Puts a summary's axes, values and measures into phrases, with a user's `labels:` on top."""

from collections.abc import Mapping, Sequence

import pandas as pd

from copula_mmd.methods.model import TAILS
from copula_mmd.study.design.columns import PAIRED
from copula_mmd.study.design.procedure import DEFAULT_LEVEL
from copula_mmd.study.report import vocabulary
from copula_mmd.study.report.rows import borrowed_axes, free_axes, keep_rows, values_of
from copula_mmd.study.report.vocabulary import ABSENT
from copula_mmd.study.spec.view import OwnWords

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
REDUCTIONS = {"max": "largest", "min": "least", "mean": "mean"}


class Wording:
    """The words for one summary. `given` is the `labels:` of a figure or a table."""

    def __init__(self, summary: pd.DataFrame, given: OwnWords | None = None) -> None:
        self.summary, given = summary, given or {}
        names = {key: text for key, text in given.items() if isinstance(text, str)}
        # A plug-in's `gamma` is written γ, but is not called a bandwidth.
        borrowed = {x: {"gamma": "γ", "alpha": "α"}.get(x, x) for x in borrowed_axes(summary)}
        self._names = borrowed | names
        self._values = {
            (axis, value): text
            for axis, texts in given.items()
            if not isinstance(texts, str)
            for key, text in texts.items()
            for value in values_of(keep_rows(summary, {axis: key})[axis])
        }
        self.given = [*names.values(), *self._values.values()]
        """Every text that the user wrote."""

    def title(self, column: str) -> str:
        return self._names.get(column, vocabulary.title(column))

    def symbol(self, axis: str) -> str:
        return self._names.get(axis, vocabulary.symbol(axis))

    def word(self, axis: str, value: object) -> str:
        """Return a value in words, for a place where its axis is already named."""
        if axis == "measure":
            return self.title(str(value))
        return self._values.get((axis, value), vocabulary.word(axis, value))

    def phrase(self, axis: str, value: object) -> str:
        """Return a value in words that can stand alone, such as "n = 100" or "Frank"."""
        axis = "estimator" if axis == "baseline" else axis
        word = self.word(axis, value)
        if axis == "measure" or (axis, value) in self._values:
            return word
        if value == ABSENT:
            return {"levels": "no ties", "margins": "uniform margins"}.get(axis, "")
        if axis == "estimand":
            return word if value in TAILS else f"estimating {word}"
        is_param = axis not in (*vocabulary.BUILT_IN_AXES, "label")
        is_renamed_number = axis in self._names and not isinstance(value, str)
        if axis in vocabulary.AXIS_SYMBOLS or is_param or is_renamed_number:
            return f"{self.symbol(axis)} = {word}"
        return _WORDS.get(axis, {}).get(str(value)) or _TEMPLATES.get(axis, "{}").format(word)

    def phrases(self, values: Mapping[str, object]) -> list[str]:
        """Return a phrase for each axis that applies. Clean data have no settings of outliers."""
        is_clean = values.get("contamination") == "none"
        told = (x for x in values if not (is_clean and x.startswith(("outlier_", "epsilon"))))
        return [text for axis in told if (text := self.phrase(axis, values[axis]))]

    def describe(self, values: Mapping[str, object]) -> str:
        return ", ".join(self.phrases(values))

    def measure_title(
        self, measures: Sequence[str], rows: pd.DataFrame, reduce: Mapping[str, str] | None = None
    ) -> str:
        """Return what these rows' values are, such as "MSE of θ relative to CML, mean over n"."""
        measure, *others = measures
        if not others and measure in self._names:
            return self._names[measure]
        if measure in rows and not (has_value := rows[measure].notna()).all() and has_value.any():
            rows = rows[has_value]
        estimands = values_of(rows["estimand"])
        estimand = vocabulary.word("estimand", estimands[0]) if len(estimands) == 1 else ""
        if others:  # The legend tells them apart.
            name = next((x for x, alike in _ALIKE.items() if set(measures) <= alike), "Value")
            name += f" in {estimand}" if estimand and name == "Size of the error" else ""
        elif measure in PAIRED:
            compared, _, how = measure.partition("_")
            link = "relative to" if how == "ratio" else "minus that of"
            name = f"{_with_estimand(compared, estimand)} {link} {self.reference(rows)}"
        elif measure in ("rejected", "p_value"):
            name = vocabulary.title(measure) + self._test(rows, with_level=measure == "rejected")
        else:
            name = _with_estimand(measure, estimand)
        return ", ".join([name, *reductions(reduce or {})])

    def reference(self, rows: pd.DataFrame) -> str:
        """Return the name of the estimator with which the paired measures compare these rows."""
        keys = rows["reference"].dropna().unique().tolist()
        if len(keys) != 1:
            return "each setting’s first estimator"
        in_its_cells = self.summary[self.summary["cell"].isin(rows["cell"].unique())]
        own = in_its_cells[in_its_cells["label"] == keys[0]].iloc[0]
        namesakes = in_its_cells[in_its_cells["estimator"] == own["estimator"]]
        options = free_axes(namesakes, ["estimand", "cell"])
        name = self.describe({axis: own[axis] for axis in ("estimator", *options)})
        return "the oracle" if name == vocabulary.ORACLE_NAME else name

    def _test(self, rows: pd.DataFrame, with_level: bool) -> str:
        """Return whose p-values or rejections these are. The legend names more than two tests."""
        tests = {
            "the MMD test of fit" if function == ABSENT else self.word("estimator", name)
            for function, name in set(zip(rows["function"], rows["estimator"], strict=True))
        }
        whose = f" of {' and '.join(sorted(tests))}" if 0 < len(tests) < 3 else " of each test"
        risks = {1 - (level or DEFAULT_LEVEL) for level in rows["level"].unique()}
        is_told = with_level and len(risks) == 1
        return f"{whose} at {vocabulary.number(round(100 * risks.pop(), 6))}%" if is_told else whose


def reductions(reduce: Mapping[str, str]) -> list[str]:
    return [f"{REDUCTIONS[how]} over {vocabulary.symbol(axis)}" for axis, how in reduce.items()]


def _with_estimand(measure: str, estimand: str) -> str:
    link = estimand and _OF_AN_ESTIMAND.get(measure)
    return f"{vocabulary.title(measure)} {link} {estimand}" if link else vocabulary.title(measure)
