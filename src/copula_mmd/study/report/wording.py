"""The words of one figure or table: those of `labels.py`, but for what its `labels:` replace."""

from collections.abc import Mapping, Sequence

import pandas as pd

from copula_mmd.study.report import labels
from copula_mmd.study.report.rows import borrowed_axes, keep_rows, levels
from copula_mmd.study.spec.view import Labels


class Wording:
    def __init__(self, given: Labels, rows: pd.DataFrame) -> None:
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
        own = self._names.get(measures[0]) if len(measures) == 1 else None
        return labels.measure_title(measures, reduce) if own is None else own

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
