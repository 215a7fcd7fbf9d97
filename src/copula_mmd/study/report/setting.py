"""What a figure or a table does not show on any axis, in a sentence."""

from collections.abc import Collection

import pandas as pd

from copula_mmd.study.design.columns import SHAPES
from copula_mmd.study.report.labels import ABSENT
from copula_mmd.study.report.rows import borrowed_axes, levels, own_axes
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.spec.view import View

_ALWAYS = (
    *("estimator", "family", "rotation", *SHAPES, "tau", "n", "d"),
    *("contamination", "epsilon", "levels"),
)
_UNSAID = {"rotation": 0, "d": 2, "epsilon": 0, "estimand": "tau"}
_IN_THE_NAME = ("method", "scale")
_MOST_LISTED = 4


def setting(view: View, rows: pd.DataFrame, shown: Collection[str], words: Wording) -> str:
    chosen = (axis for axis in view.where if axis not in _IN_THE_NAME)
    described = (*_ALWAYS, *borrowed_axes(rows), *own_axes(rows))
    parts = []
    for axis in dict.fromkeys([*described, *chosen, *view.reduce]):
        taken = levels(rows[axis])
        if axis in shown or taken in ([], [_UNSAID.get(axis)]):
            continue
        if axis == "contamination" and levels(rows["epsilon"]) == [0]:
            parts.append(words.phrase(axis, "none"))
        elif len(taken) == 1:
            parts.append(words.phrase(axis, taken[0]) + (" copula" if axis == "family" else ""))
        elif axis in view.reduce:
            parts.append(_all_of(axis, taken, words))
        elif axis in described and axis != "estimator":
            parts.append(_follower(axis, rows, shown, words))
    return "; ".join([*parts, f"{rows['replicates'].min():,} replicates."])


def _follower(axis: str, rows: pd.DataFrame, shown: Collection[str], words: Wording) -> str:
    """An axis that has no role since it changes only with another, as ε with the contamination."""
    spoilt = levels(rows.loc[rows["contamination"] != "none", axis])
    if axis in ("epsilon", "contamination") and len(spoilt) == 1:
        phrase = words.phrase(axis, spoilt[0])
        return f"{phrase} where there are outliers" if axis == "epsilon" else phrase
    taken = levels(rows[axis])
    for leader in (x for x in shown if x in rows and len(taken) <= _MOST_LISTED):
        pairs = rows.loc[rows[axis] != ABSENT, [leader, axis]].drop_duplicates()
        if pairs[leader].is_unique and ABSENT not in set(pairs[leader]):
            parts = []
            for value in taken:
                own = (words.phrase(leader, x) for x in pairs.loc[pairs[axis] == value, leader])
                parts.append(f"{words.phrase(axis, value)} ({', '.join(own)})")
            return ", ".join(parts)
    return _all_of(axis, taken, words)


def _all_of(axis: str, taken: list[object], words: Wording) -> str:
    if not isinstance(taken[0], str):
        first, last = (words.word(axis, value) for value in (taken[0], taken[-1]))
        return f"{words.symbol(axis)} from {first} to {last}"
    names = ", ".join(words.word(axis, value) for value in taken)
    return f"{words.symbol(axis)}: {names if len(taken) <= 2 * _MOST_LISTED else 'several'}"
