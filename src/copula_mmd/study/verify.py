"""Compares a fresh summary with the published one, cell by cell.

The same seeds give the same data anywhere, but other processors and libraries round differently.
That moves a measure by a small share of its Monte Carlo error, where another seed or method moves
it by about all of it. A measure with no Monte Carlo error needs a floor instead.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from copula_mmd.inference.bound import DISTANCE_RESOLUTION
from copula_mmd.numerics import Array
from copula_mmd.study.design.columns import EVENTS, STATISTICS, measures_among
from copula_mmd.study.files.paths import COMBINED, FITS, PUBLISHED
from copula_mmd.study.files.storage import origin_of

SHARE_OF_MCSE = 0.05
RELATIVE = 1e-5
RESOLUTION = 1e-7
"""The δ of one estimate: rounding hides where a smooth minimum lies to about √(10⁻¹⁶)."""
REPLICATES_PER_FLIP = 1000
"""A replicate on a threshold may fall on either side. One may always, and one more in this many."""
KEY = ["scenario", "cell", "estimator", "estimand"]


class Verification(NamedTuple):
    """The outcome of comparing a fresh summary with the published one."""

    compared: dict[str, int]
    """The number of published rows in each scenario that both summaries have."""
    differences: list[str]
    not_run: list[str]
    not_published: list[str]


def verify(found: int, total: int) -> bool:
    """Print how this run compares with the published one, and return whether they agree.

    Of the run's `total` fits, `found` were in the store already.
    """
    agrees = _report(Path(COMBINED))
    print(f"This run made {total - found:,} fits, and found {found:,} in {FITS}/.")
    if found:
        print("To make them all anew, add --forceall.")
    return agrees


def _report(summary: Path) -> bool:
    """Print each difference and then the outcome, and return whether the summaries agree."""
    published = Path(PUBLISHED, summary.name)
    if not published.exists():
        print(f"There is no {published} to compare with. The target `publish` writes it.")
        return False
    result = compare(pd.read_parquet(summary), pd.read_parquet(published))
    for difference in result.differences:
        print(difference)
    if result.not_run:
        print(f"Published, but not run here, so not compared: {', '.join(result.not_run)}.")
    if result.not_published:
        print(f"Run here, but not published, so not compared: {', '.join(result.not_published)}.")
    if not result.compared:
        print("NOT VERIFIED: this run and the published one have no scenario in common.")
    elif result.differences:
        for who, path in (("This run", summary), ("Published", published)):
            print(f"{who}: {_origin(path)}.")
        print(f"NOT VERIFIED. Differences, listed above: {len(result.differences):,}.")
    else:
        rows = sum(result.compared.values())
        print(f"Verified: all {rows:,} published rows of {', '.join(result.compared)} agree.")
    return bool(result.compared) and not result.differences


def _origin(path: Path) -> str:
    if not (origin := origin_of(path)):
        return "the file does not record its seed and versions"
    versions = (f"{name} {version}" for name, version in origin["versions"].items())
    return ", ".join([f"seed {origin['seed']}", *versions])


def compare(fresh: pd.DataFrame, published: pd.DataFrame) -> Verification:
    """Compare two summaries in the scenarios that both have."""
    ours, theirs = (set(rows["scenario"]) for rows in (fresh, published))
    compared: dict[str, int] = {}
    differences: list[str] = []
    for scenario in sorted(ours & theirs):
        new, old = (
            rows[rows["scenario"] == scenario].set_index(KEY) for rows in (fresh, published)
        )
        compared[scenario] = len(old)
        differences += _differences(scenario, new, old)
    return Verification(compared, differences, sorted(theirs - ours), sorted(ours - theirs))


def _differences(scenario: str, new: pd.DataFrame, old: pd.DataFrame) -> Iterator[str]:
    """Yield a line for each row of one scenario that is missing, new or has moved."""
    now, then = new["replicates"].max(), old["replicates"].max()
    if now != then:
        yield f"{scenario}: {now:,} replicates, published {then:,}"
        return
    yield from (f"{' | '.join(key)}: not in this run" for key in old.index.difference(new.index))
    # A later release may give an estimator a further estimand, which contradicts nothing.
    known = {key[:-1] for key in old.index}
    added = (key for key in new.index if key[:-1] not in known)
    yield from (f"{' | '.join(key)}: not published" for key in added)
    allowed = _tolerances(old)
    shared = old.index.isin(new.index)
    new = new.reindex(old.index)

    found: dict[int, list[str]] = {}
    for column, tolerance in allowed.items():
        a, b = (_numbers(rows, column) for rows in (new, old))
        with np.errstate(invalid="ignore"):  # ∞ − ∞
            same = (a == b) | (np.abs(a - b) <= tolerance) | (np.isnan(a) & np.isnan(b))
        for row in np.flatnonzero(shared & ~same & np.isfinite(tolerance)).tolist():
            found.setdefault(row, []).append(f"{column} {a[row]:.6g}, published {b[row]:.6g}")
    keys = old.index.tolist()
    for row, changes in sorted(found.items()):
        yield f"{' | '.join(keys[row])}: {'; '.join(changes)}"


def _tolerances(published: pd.DataFrame) -> dict[str, Array]:
    """Return how far rounding may move each column of these rows, which are indexed by `KEY`.

    A tolerance is infinite where the number is only rounding, such as 0/0. Times have none.
    """
    flips = 1 + _numbers(published, "replicates") // REPLICATES_PER_FLIP
    none = np.zeros(len(published))
    allowed = {"replicates": none, "failed": none, "boundary": flips}
    floors = _floors(published, flips)
    # A measure that a later release added has nothing to be compared with.
    measures = dict.fromkeys([*STATISTICS, *measures_among(list(published.columns))])
    for name in (x for x in measures if x in published and x != "seconds"):
        spread = SHARE_OF_MCSE * _size(published, f"{name}_mcse")
        for column in (name, f"{name}_mcse"):
            floor = floors.get(column, floors.get(name, RESOLUTION))
            allowed[column] = floor + spread + RELATIVE * _size(published, column)
    return allowed


def _floors(rows: pd.DataFrame, flips: Array) -> dict[str, Array | float]:
    """Return how far each measure, or its error, moves if each estimate moves by δ."""
    rmse, versus = np.sqrt(_size(rows, "mse")), np.sqrt(_size(_references(rows), "mse"))
    delta = RESOLUTION * (1 + rmse)
    mse, versus_mse = (delta * (2 * root + delta) for root in (rmse, versus))
    ratio = (mse + _size(rows, "mse_ratio") * versus_mse) / np.maximum(versus, delta) ** 2
    share = flips / np.maximum(_numbers(rows, "replicates") - _size(rows, "failed"), 1)

    def unless_zero(divisor: str, floor: Array) -> Array:
        return np.where(np.abs(_numbers(rows, divisor)) <= delta, np.inf, floor)

    return {
        **dict.fromkeys(("bias", "rmse", "sd", "bias_difference", "median_bias", "mad"), delta),
        **dict.fromkeys(("coverage", *EVENTS), share),
        **dict.fromkeys(("distance", "best_distance", "bound"), DISTANCE_RESOLUTION),
        "relative_bias": delta
        * (1 + _size(rows, "relative_bias") / np.maximum(_size(rows, "bias"), delta)),
        "mse": mse,
        "mse_difference": mse + versus_mse,
        "mse_ratio": np.where(_numbers(_references(rows), "mse") <= delta**2, np.inf, ratio),
        "rmse_mcse": unless_zero("rmse", delta),
        "sd_mcse": unless_zero("sd", delta),
        "studentised": unless_zero("standard_error", delta),
    }


def _references(rows: pd.DataFrame) -> pd.DataFrame:
    """Return, for each row, the row that its paired measures compare it with."""
    keys = rows.index.to_frame()
    keys["estimator"] = rows.get("reference", keys["estimator"])
    return rows.reindex(pd.MultiIndex.from_frame(keys))


def _numbers(rows: pd.DataFrame, column: str) -> Array:
    """Return a column as floats, with NaN where a value or the whole column is missing."""
    if column not in rows:
        return np.full(len(rows), np.nan)
    return rows[column].to_numpy(float, na_value=np.nan)


def _size(rows: pd.DataFrame, column: str) -> Array:
    return np.nan_to_num(np.abs(_numbers(rows, column)), posinf=0)
