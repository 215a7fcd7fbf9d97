"""Which estimator is best in each setting, and which others chance cannot tell from it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from copula_mmd.numerics import Array
from copula_mmd.study.report.conventions import AIMS, LEVEL, USUAL_LEVEL, Z
from copula_mmd.study.report.labels import ABSENT, number
from copula_mmd.study.report.rows import groups
from copula_mmd.study.spec.table import Table

BEST, TIED = "best", "tied"


def _aim(table: Table, measure: str) -> str | float:
    return AIMS.get(measure, "none") if table.best is None else table.best


def aim_in_words(table: Table, measure: str) -> str:
    aim = _aim(table, measure)
    if isinstance(aim, str):
        return {"min": "least", "max": "largest", LEVEL: "nearest its level", "none": ""}[aim]
    return f"nearest {number(aim)}"


def marks(table: Table, entries: pd.DataFrame, setting: Sequence[str]) -> "pd.Series[str]":
    """For the entries of one measure. Those that agree in the `setting` compete."""
    measure, found = entries["measure"].iloc[0], pd.Series("", entries.index)
    if measure in ("coverage", "length"):
        entries = entries.assign(level=entries["level"].replace({ABSENT: USUAL_LEVEL}))
        setting = list(dict.fromkeys([*setting, "level"]))
    for key, rivals in groups(entries.dropna(subset="value"), setting):
        aim = _aim(table, measure)
        aim = float(key["level"]) if aim == LEVEL else aim
        if aim != "none" and len(rivals) > 1:
            value, mcse = rivals[["value", "mcse"]].to_numpy(float).T
            found[rivals.index] = _contest(value, mcse, np.stack(rivals["noise"].tolist()), aim)
    return found


def _contest(value: Array, mcse: Array, noise: Array, aim: str | float) -> Array:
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
