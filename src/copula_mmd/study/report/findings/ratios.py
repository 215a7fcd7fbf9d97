"""The ratio of two estimators' measures. On the same data its error is paired, and much smaller."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from copula_mmd.study.design.blunders import SETTINGS
from copula_mmd.study.report.findings.kinds import Case, quotient
from copula_mmd.study.report.labels import ABSENT, describe
from copula_mmd.study.report.rows import (
    free_axes,
    groups,
    keep_rows,
    measured,
    read_fits,
    records,
)
from copula_mmd.study.results.summarise import paired_ratio
from copula_mmd.study.spec.finding import Finding
from copula_mmd.study.spec.view import DATA_AXES

_PER_FIT = {"mse": "squared_error", "length": "length", "coverage": "covered"}
"""The measures that are means of a per-fit column."""


def pairs(
    finding: Finding, tops: pd.DataFrame, rows: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Numerators and denominators, row by row. They agree in the cell and in `by`, as far as
    `against` leaves those open."""
    against = finding.against or {}
    moved = {*against, *(("tau", "theta") if against.keys() & {"tau", "theta"} else ())}
    if "contamination" in against:
        moved |= set(SETTINGS)
    shared = [axis for axis in ("estimand", *DATA_AXES) if axis not in moved]
    both = tops[shared].reset_index(names="top")
    both = both.merge(keep_rows(rows, against)[shared].reset_index(names="bottom"))
    both = both[both["top"] != both["bottom"]]
    for axis in set(finding.by) - {*moved, *shared, "estimator", "method"}:
        own, rival = (rows.loc[both[side], axis].to_numpy() for side in ("top", "bottom"))
        both = both[(rival == own) | (rival == ABSENT)]
    return rows.loc[both["top"]], rows.loc[both["bottom"]]


def ratios(
    finding: Finding, tops: pd.DataFrame, bottoms: pd.DataFrame, estimates: Path
) -> Iterator[Case]:
    tops, bottoms = measured(tops, finding.y), measured(bottoms, finding.y)
    terms = _terms(finding.y, pd.concat([tops, bottoms]), estimates)
    axes = free_axes(tops, finding.by)
    rival_axes = ["estimator"] if bottoms["estimator"].nunique() > 1 else []
    rival_axes += free_axes(bottoms, ["estimand", "cell", "estimator"])
    for top, bottom, unpaired in zip(
        records(tops), records(bottoms), quotient(tops, bottoms).T, strict=True
    ):
        a, b = (terms.get((x["estimand"], x["cell"], x["label"])) for x in (top, bottom))
        is_paired = top["cell"] == bottom["cell"]
        value, mcse = _paired(a, b) if is_paired and a is not None and b is not None else unpaired
        rival = describe({axis: bottom[axis] for axis in rival_axes})
        own = describe({axis: top[axis] for axis in axes})
        yield Case(value, mcse, ", ".join(filter(None, [own, rival and f"against {rival}"])))


def _terms(
    measure: str, rows: pd.DataFrame, estimates: Path
) -> dict[tuple[str, str, str], "pd.Series[float]"]:
    """Each row's per-fit values, indexed by replicate."""
    terms = {}
    for key, some in groups(rows, ["estimand"]) if measure in _PER_FIT else ():
        fits = read_fits(estimates, some, f"{key['estimand']}_{_PER_FIT[measure]}")
        for fit, own in groups(fits.set_index("replicate"), ["cell", "label"]):
            terms[key["estimand"], fit["cell"], fit["label"]] = own["value"]
    return terms


def _paired(a: "pd.Series[float]", b: "pd.Series[float]") -> tuple[float, float]:
    ratio, mcse = paired_ratio(*(side.to_numpy(float) for side in a.align(b)))
    return float(ratio), float(mcse)
