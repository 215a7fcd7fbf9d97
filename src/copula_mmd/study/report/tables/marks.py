"""Which estimator is best in each setting, and which others chance cannot tell from it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from copula_mmd.numerics import Array
from copula_mmd.study.report.labels import ABSENT, number
from copula_mmd.study.report.rows import groups
from copula_mmd.study.spec.table import Best, Table

Z = 1.96
BEST, TIED = "best", "tied"

_LEAST = ("mse", "rmse", "sd", "length", "mse_ratio", "mse_difference", "worst_error", "distance")
_BEST: dict[str, Best] = {**dict.fromkeys(_LEAST, "min"), "bias": 0.0, "correct": "max"}
"""Coverage aims at its level. Of the other measures none is best: a test should reject a false
family, and not a true one."""
_USUAL_LEVEL = 0.95


def goal(table: Table, measure: str, level: object = ABSENT) -> Best:
    if table.best is not None:
        return table.best
    if measure == "coverage":
        return _USUAL_LEVEL if level == ABSENT else float(str(level))
    return _BEST.get(measure, "none")


def goal_in_words(table: Table, measure: str) -> str:
    if measure == "coverage" and table.best is None:
        return "nearest its level"
    aim = goal(table, measure)
    if isinstance(aim, str):
        return {"min": "least", "max": "largest", "none": ""}[aim]
    return f"nearest {number(aim)}"


def marks(table: Table, entries: pd.DataFrame, setting: Sequence[str]) -> "pd.Series[str]":
    """For the entries of one measure. Those that agree in the `setting` compete."""
    measure, found = entries["measure"].iloc[0], pd.Series("", entries.index)
    if measure in ("coverage", "length"):
        entries = entries.assign(level=entries["level"].replace({ABSENT: _USUAL_LEVEL}))
        setting = list(dict.fromkeys([*setting, "level"]))
    for key, rivals in groups(entries.dropna(subset="value"), setting):
        aim = goal(table, measure, key.get("level", ABSENT))
        if aim != "none" and len(rivals) > 1:
            value, mcse = rivals[["value", "mcse"]].to_numpy(float).T
            found[rivals.index] = _contest(value, mcse, np.stack(rivals["noise"].tolist()), aim)
    return found


def _contest(value: Array, mcse: Array, noise: Array, aim: Best) -> Array:
    """`noise` is each replicate's part of each error. A gap whose error is unknown is a tie."""
    if isinstance(aim, str):
        signed = loss = value if aim == "min" else -value
    else:
        signed = value - aim
        loss = np.abs(signed)
    best = loss.argmin()

    def is_clear_of_zero(sign: int) -> Array:
        paired = np.linalg.norm(noise + sign * noise[best], axis=1)
        error = np.where(np.isnan(paired), np.hypot(mcse, mcse[best]), paired)
        return np.asarray(np.abs(signed + sign * signed[best]) > Z * error)

    is_worse = is_clear_of_zero(-1)
    if not isinstance(aim, str):  # a² - b² = (a - b)(a + b), so both must have a known sign.
        is_worse &= is_clear_of_zero(+1)
    is_best = np.isclose(loss, loss[best], rtol=1e-9, atol=0)
    return np.asarray(np.select([is_best, ~is_worse], [BEST, TIED], default=""))
