"""Says what a figure, a table or a finding does not show: its setting, and all that is left out."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from copula_mmd.models import COPULAS
from copula_mmd.study.design.columns import SHAPES
from copula_mmd.study.report.comparing import in_shared_cells
from copula_mmd.study.report.rows import (
    borrowed_axes,
    data_axes,
    fits_another_family,
    group_numbers,
    keep_rows,
    own_axes,
    recorded,
    values_of,
)
from copula_mmd.study.report.vocabulary import ABSENT, word
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.spec.view import View, Where

_ALWAYS = (
    *("estimator", "family", "rotation", *SHAPES, "tau", "n", "d"),
    *("contamination", "epsilon", "levels", "fitted_margins"),
)
_UNSAID = {"rotation": 0, "d": 2, "epsilon": 0, "estimand": "tau", "fitted_margins": "ranks"}
_IN_THE_NAME = ("method", "scale")
_MOST_LISTED = 4


class Footnote(NamedTuple):
    """The sentences that figures and tables share. Each but the first may be empty."""

    setting: str
    unshared: str
    absent: str
    failed: str


def footnote(
    view: View,
    summary: pd.DataFrame,
    selected: pd.DataFrame,
    measures: Sequence[str],
    shown: Sequence[str],
    words: Wording,
) -> Footnote:
    """Return the footnote of a view of the `selected` rows, which gives the `shown` axes a role."""
    rows = recorded(selected, measures)
    used = rows[in_shared_cells(rows, view.reduce, shown)]
    return Footnote(
        setting(view, used if len(used) else rows, shown, words),
        unshared_cells(rows, view.reduce, shown, words),
        absent_estimators(summary, view.where, selected, measures, words),
        failed_fits(used, words),
    )


def setting(view: View, rows: pd.DataFrame, shown: Collection[str], words: Wording) -> str:
    """Describe the axes that are not `shown`, and give the number of replicates."""
    chosen = (axis for axis in view.where if axis not in _IN_THE_NAME)
    fitted = ["fitted_family"] if fits_another_family(rows) else []
    described = (*_ALWAYS, *fitted, *borrowed_axes(rows), *own_axes(rows))
    parts = []
    for axis in dict.fromkeys([*described, *chosen, *view.reduce]):
        taken = values_of(rows[axis])
        if axis in shown or taken in ([], [_UNSAID.get(axis)]):
            continue
        if axis == "contamination" and values_of(rows["epsilon"]) == [0]:
            parts.append(words.phrase(axis, "none"))
        elif len(taken) == 1:
            parts.append(_only(axis, taken[0], rows, words))
        elif axis in view.reduce:
            parts.append(_all_of(axis, taken, words))
        elif axis in described and axis != "estimator":
            parts.append(_follower(axis, rows, shown, words))
    return "; ".join([*parts, f"{rows['replicates'].min():,} replicates."])


def _only(axis: str, value: object, rows: pd.DataFrame, words: Wording) -> str:
    """Describe an axis with one value. A parameter that only one family has names that family."""
    phrase = words.phrase(axis, value)
    if axis == "family":
        is_unnamed = ".py:" in str(value) and phrase == word(axis, value)
        name = str(value).rpartition("/")[2] if is_unnamed else phrase
        return f"{phrase} copula" if value in COPULAS else f"data from {name}"
    owners = values_of(rows.loc[rows[axis] != ABSENT, "family"])
    if axis in SHAPES and len(owners) == 1 < rows["family"].nunique():
        return f"{phrase} ({words.word('family', owners[0])})"
    return phrase


def _follower(axis: str, rows: pd.DataFrame, shown: Collection[str], words: Wording) -> str:
    """Describe an axis that needs no role, since a shown axis determines its value."""
    with_outliers = values_of(rows.loc[rows["contamination"] != "none", axis])
    if axis in ("epsilon", "contamination") and len(with_outliers) == 1:
        phrase = words.phrase(axis, with_outliers[0])
        return f"{phrase} where there are outliers" if axis == "epsilon" else phrase
    taken = values_of(rows[axis])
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


def unshared_cells(
    rows: pd.DataFrame, reduce: Mapping[str, str], keep: Sequence[str], words: Wording
) -> str:
    """Say which cells `reduced` leaves out of these rows, if any."""
    is_shared = in_shared_cells(rows, reduce, keep)
    if is_shared.all():
        return ""
    shared, others = rows[is_shared], rows[~is_shared]
    told = "Only the cells that all the estimators share are used, which leaves out "
    told += f"{others['cell'].nunique():,} of {rows['cell'].nunique():,}"
    for axis in (x for x in reduce if x in data_axes(rows)):
        if lost := [x for x in values_of(others[axis]) if x not in set(shared[axis])]:
            told += f" ({_listed([words.phrase(axis, x) for x in lost])})"
    if not is_shared.groupby(group_numbers(rows, keep)).any().all():
        told += ". Where they share none there is no value: choose fewer with “where”"
    return f"{told}."


def absent_estimators(
    summary: pd.DataFrame, where: Where, rows: pd.DataFrame, measures: Sequence[str], words: Wording
) -> str:
    """Name the estimators that meet `where` but lack the estimand of `rows`, or a measure.

    `rows` is what `select` keeps of the summary.
    """
    if rows.empty:
        return ""
    asked = keep_rows(summary, {axis: x for axis, x in where.items() if axis != "estimand"})
    estimands = " or ".join(words.word("estimand", x) for x in values_of(rows["estimand"]))
    lacks = {f"No estimate of {estimands}": asked[~asked["label"].isin(rows["label"])]}
    for measure in measures:
        has_it = rows["label"].isin(recorded(rows, [measure])["label"])
        lacks[f"{words.title(measure)} not recorded"] = rows[~has_it]
    return " ".join(
        f"{lack}, so not shown: {_listed(_names(some, asked, words))}."
        for lack, some in lacks.items()
        if len(some)
    )


def _names(some: pd.DataFrame, rows: pd.DataFrame, words: Wording) -> list[str]:
    """Name some estimators of `rows`: by their label where others have the same name."""
    namesakes = set(rows.loc[~rows["label"].isin(some["label"]), "estimator"])
    pairs = zip(some["estimator"], some["label"], strict=True)
    names = (label if x in namesakes else words.word("estimator", x) for x, label in pairs)
    return list(dict.fromkeys(names))


def failed_fits(rows: pd.DataFrame, words: Wording) -> str:
    """Say how many fits of each estimator failed, if any did. `rows` are not yet reduced."""
    if not rows["failed"].any():
        return ""
    fits = rows.drop_duplicates(["cell", "label"])
    counts = fits.groupby("estimator", sort=False)[["failed", "replicates"]].sum()
    counts = counts[counts["failed"] > 0].sort_values("failed", ascending=False, kind="stable")
    told = [
        f"{failed:,} of {total:,} by {words.word('estimator', name)}"
        for name, failed, total in counts.itertuples()
    ]
    return f"Failed fits are left out: {_listed(told)}."


def _listed(names: Sequence[str]) -> str:
    """Join with semicolons, since a name may hold a comma."""
    shown, rest = names[: 2 * _MOST_LISTED], names[2 * _MOST_LISTED :]
    return "; ".join([*shown, f"and {len(rest):,} more"] if rest else shown)
