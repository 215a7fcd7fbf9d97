"""What the Snakefile needs to know beyond the plans: what is stale, and what to request."""

import math
import pickle
import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple, Self

from copula_mmd.study import storage
from copula_mmd.study.fingerprint import digest
from copula_mmd.study.layout import Layout
from copula_mmd.study.load import Study

_GROUPS_OF = {"paper": ["paper"], "extended": ["extended"], "publish": ["default", "extended"]}
"""The targets that build other scenarios than the default run does."""


def stamp(name: str, text: str) -> str:
    """A file that is rewritten only when `text` changes. A rule that reads it then runs again."""
    path = Path("results/.stamps") / name
    if not path.exists() or path.read_bytes() != text.encode():
        with storage.atomic(path) as partial:
            partial.write_bytes(text.encode())
    return path.as_posix()


def wind_clock(is_launch: bool) -> str:
    """A file newer than every result. Its content changes too, since Snakemake compares that."""
    path = Path(".snakemake/copula-mmd/clock")
    if is_launch:
        with storage.atomic(path) as partial:
            partial.write_text(str(time.time_ns()))
    return path.as_posix()


def is_stale(fingerprint: str, *paths: str) -> bool:
    """Whether one of these files exists, but is damaged or comes from another specification."""
    return any(Path(x).exists() and not storage.is_current(x, fingerprint) for x in paths)


class Joined(NamedTuple):
    """What goes into results/summary.parquet."""

    summaries: list[str]
    fingerprint: str

    @classmethod
    def of(cls, study: Study, targets: Collection[str]) -> Self:
        """The scenarios that these targets build, and any other that is up to date."""
        groups = (_GROUPS_OF.get(target, ["default"]) for target in targets or ["all"])
        asked = {name for some in groups for group in some for name in study.names(group)}
        plans = [
            plan
            for name, plan in study.plans.items()
            if name in asked or storage.is_current(Layout(name).summary, plan.fingerprint)
        ]
        fingerprint = digest(study.settings.seed, [plan.fingerprint for plan in plans])
        return cls([Layout(plan.name).summary for plan in plans], fingerprint)


def minutes(seconds: float, attempt: int) -> int:
    """A time limit with room for a slow node, doubled at each retry."""
    return math.ceil(10 + 5 * seconds / 60) << (attempt - 1)


def megabytes(estimate: float, attempt: int) -> int:
    return math.ceil(estimate) << (attempt - 1)


def save_plans(study: Study) -> None:
    for name, plan in study.plans.items():
        with storage.atomic(Layout(name).plan) as partial:
            partial.write_bytes(pickle.dumps(plan))
