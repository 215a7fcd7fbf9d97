"""What a reader cannot see in the panels: the fixed axes, and whatever is left out."""

from collections.abc import Iterator

import pandas as pd

from copula_mmd.study.design.columns import SHAPES
from copula_mmd.study.report.figures.layout import Layout
from copula_mmd.study.report.labels import phrase, symbol, word
from copula_mmd.study.report.rows import levels
from copula_mmd.study.spec.figure import Figure

_ALWAYS = ("estimator", "family", "rotation", *SHAPES, "tau", "n", "d", "contamination", "epsilon")
_UNSAID = {"rotation": 0, "d": 2, "epsilon": 0, "estimand": "tau"}
_IN_THE_NAME = ("method", "scale")


def setting(figure: Figure, rows: pd.DataFrame, layout: Layout) -> str:
    chosen = (axis for axis in figure.where if axis not in _IN_THE_NAME)
    parts = []
    for axis in dict.fromkeys([*_ALWAYS, *chosen, *figure.reduce]):
        taken = levels(rows[axis])
        if axis in (*figure.axes, layout.color) or taken == [_UNSAID.get(axis)]:
            continue
        if axis == "contamination" and levels(rows["epsilon"]) == [0]:
            parts.append(phrase(axis, "none"))
        elif len(taken) == 1:
            parts.append(phrase(axis, taken[0]) + (" copula" if axis == "family" else ""))
        elif axis == "epsilon" and _only_follows_the_contamination(rows):
            parts.append(f"{phrase(axis, taken[-1])} where there are outliers")
        elif axis in figure.reduce and taken and not isinstance(taken[0], str):
            parts.append(f"{symbol(axis)} from {word(axis, taken[0])} to {word(axis, taken[-1])}")
    return "; ".join([*parts, f"{rows['replicates'].min():,} replicates."])


def _only_follows_the_contamination(rows: pd.DataFrame) -> bool:
    """Then ε has no panels of its own, though it is 0 in some and not in others."""
    return len(levels(rows.loc[rows["contamination"] != "none", "epsilon"])) == 1


def omissions(rows: pd.DataFrame, layout: Layout) -> Iterator[str]:
    if failed := rows["failed"].sum():
        yield f"{failed:,} of {rows['replicates'].sum():,} fits failed and are not shown."
    if layout.omitted:
        yield f"{layout.omitted:,} more panels are not shown: choose some with “where”."
    if layout.rows["value"].isna().all():
        yield "There is no value to show."
