"""What a run says at its end about the fits that failed."""

from collections.abc import Iterator
from typing import Any

from copula_mmd.study.files import storage
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.plan.load import Study
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.run.supervise import REPLAY_IMPORT, replay_call

_MOST_LISTED = 5


def failures(study: Study) -> str:
    """Each estimator that has failed fits, with their count and one of them to replay."""
    lines: list[str] = []
    for name, plan in study.plans.items():
        summary = study.root / Paths(name).summary
        if storage.is_current(summary, plan.fingerprint):
            lines += _of_scenario(plan, storage.read_metadata(summary))
    if lines:
        lines += ["For the traceback, run a replay call in Python, after", f"    {REPLAY_IMPORT}"]
    return "\n".join(lines)


def _of_scenario(plan: Plan, metadata: dict[str, Any]) -> Iterator[str]:
    if metadata["failed"]:
        yield f"{plan.name}: {metadata['failed']:,} of {plan.fits:,} fits failed"
    failing = list(metadata["failures"].items())
    for estimator, own in failing[:_MOST_LISTED]:
        cell, replicate = own["cell"], own["replicate"]
        yield f"  {estimator}: {own['count']:,} failed, first in replicate {replicate} of {cell}"
        yield f"    {' '.join(str(own['reason']).split())}"
        yield f"    {replay_call(plan, cell, replicate, estimator)}"
    if (more := len(failing) - _MOST_LISTED) > 0:
        yield f"  and {more:,} more estimators: see `reason` in {Paths(plan.name).estimates}"
