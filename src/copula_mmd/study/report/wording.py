"""The words of one figure or table: those of `labels.py`, but for what its `labels:` replace."""

from collections.abc import Mapping, Sequence

import pandas as pd

from copula_mmd.study.design.columns import PAIRED
from copula_mmd.study.report import labels
from copula_mmd.study.report.conventions import USUAL_LEVEL
from copula_mmd.study.report.rows import borrowed_axes, free_axes, keep_rows, levels
from copula_mmd.study.spec.view import Labels


class Wording:
    def __init__(
        self, given: Labels, rows: pd.DataFrame, shown: pd.DataFrame | None = None
    ) -> None:
        """`rows` is a scenario's summary, and `shown` the part of it that is to be described."""
        self._rows, self._shown = rows, rows if shown is None else shown
        self._given_names = {key: text for key, text in given.items() if isinstance(text, str)}
        borrowed = {axis: labels.plain_symbol(axis) for axis in borrowed_axes(rows)}
        self._names = borrowed | self._given_names
        self._values = {
            (axis, value): text
            for axis, texts in given.items()
            if not isinstance(texts, str)
            for key, text in texts.items()
            for value in levels(keep_rows(rows, {axis: key})[axis])
        }

    @property
    def given(self) -> list[str]:
        return [*self._given_names.values(), *self._values.values()]

    def title(self, column: str) -> str:
        return self._names.get(column, labels.title(column))

    def symbol(self, axis: str) -> str:
        return self._names.get(axis, labels.symbol(axis))

    def measure_title(self, measures: Sequence[str], reduce: Mapping[str, str]) -> str:
        """Return what the shown values are: of which estimand, over whom, or of which test."""
        if len(measures) == 1 and measures[0] in self._names:
            return self._names[measures[0]]
        rows = self._shown
        if measures[0] in rows and rows[measures[0]].notna().any():
            rows = rows[rows[measures[0]].notna()]
        estimand, *others = levels(rows["estimand"]) or [""]
        reference = self.reference(rows) if measures[0] in PAIRED else ""
        name = labels.measure_title(measures, "" if others else estimand, reference)
        if list(measures) in (["rejected"], ["p_value"]):
            name += self._test(rows, with_level="rejected" in measures)
        return ", ".join([name, *labels.reductions(reduce)])

    def reference(self, rows: pd.DataFrame) -> str:
        """Return the name of the estimator with which the paired measures compare these rows."""
        keys = rows["reference"].dropna().unique().tolist()
        if len(keys) != 1:
            return "each setting’s first estimator"
        in_its_cells = self._rows[self._rows["cell"].isin(rows["cell"])]
        own = in_its_cells[in_its_cells["label"] == keys[0]].iloc[0]
        namesakes = in_its_cells[in_its_cells["estimator"] == own["estimator"]]
        options = free_axes(namesakes, ["estimand", "cell"])
        name = self.describe({axis: own[axis] for axis in ("estimator", *options)})
        return "the oracle" if name == labels.ORACLE_NAME else name

    def _test(self, rows: pd.DataFrame, with_level: bool) -> str:
        """Return whose p-value or rejections these are. The legend names more than two tests."""
        tests = {
            "the MMD test of fit" if function == labels.ABSENT else self.word("estimator", name)
            for function, name in set(zip(rows["function"], rows["estimator"], strict=True))
        }
        whose = f" of {' and '.join(sorted(tests))}" if 0 < len(tests) < 3 else " of each test"
        risks = {1 - (level or USUAL_LEVEL) for level in rows["level"].unique()}
        is_told = with_level and len(risks) == 1
        return f"{whose} at {labels.number(round(100 * risks.pop(), 6))}%" if is_told else whose

    def word(self, axis: str, value: object) -> str:
        if axis == "measure":
            return self.title(str(value))
        return self._values.get((_meant(axis), value), labels.word(axis, value))

    def phrase(self, axis: str, value: object) -> str:
        if axis == "measure" or (_meant(axis), value) in self._values:
            return self.word(axis, value)
        is_named = labels.is_named_with_its_value(axis) or not isinstance(value, str)
        if axis in self._names and is_named and value != labels.ABSENT:
            return f"{self.symbol(axis)} = {self.word(axis, value)}"
        return labels.phrase(axis, value)

    def phrases(self, values: Mapping[str, object]) -> list[str]:
        return labels.phrases(values, self.phrase)

    def describe(self, values: Mapping[str, object]) -> str:
        return ", ".join(self.phrases(values))


def _meant(axis: str) -> str:
    return "estimator" if axis == "baseline" else axis
