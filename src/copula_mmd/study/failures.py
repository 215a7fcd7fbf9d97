"""Tells the user which fits failed or crashed their job, with the call that replays each."""

import gc
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from copula_mmd.errors import InputError
from copula_mmd.study.design.procedure import identity
from copula_mmd.study.files import storage
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.plugins.crashes import Call, Crash, in_child_process

_REPLAY_IMPORT = "from copula_mmd.study.replay import replay"
_MOST_LISTED = 5


def failures(plans: Iterable[Plan], root: Path) -> str:
    """Return a message that lists the estimators with failed fits, and one fit of each."""
    lines: list[str] = []
    for plan in plans:
        metadata = storage.origin_of(root / Paths(plan.name).summary)
        if metadata.get("fingerprint") == plan.fingerprint:
            lines += _of_scenario(plan, metadata)
    if lines:
        lines += ["For the traceback, run a replay call in Python, after", f"    {_REPLAY_IMPORT}"]
    return "\n".join(lines)


def _of_scenario(plan: Plan, metadata: dict[str, Any]) -> Iterator[str]:
    if metadata["failed"]:
        yield f"{plan.name}: {metadata['failed']:,} of {plan.fits:,} fits failed"
    failing = list(metadata["failures"].items())
    for estimator, own in failing[:_MOST_LISTED]:
        cell, replicate = own["cell"], own["replicate"]
        yield f"  {estimator}: {own['count']:,} failed, first in replicate {replicate} of {cell}"
        yield f"    {' '.join(str(own['reason']).split())}"
        yield f"    {_replay_call(plan, cell, replicate, estimator)}"
    if (more := len(failing) - _MOST_LISTED) > 0:
        yield f"  and {more:,} more estimators: see `reason` in {Paths(plan.name).estimates}"


def supervised(plan: Plan, job: Callable[[], None]) -> None:
    """Run a job, in a child process if it calls plug-ins, and name any plug-in that crashes it.

    Call this only as the whole work of a process, since the child ends by SystemExit.
    """
    if not plan.plugins:
        return job()

    def job_and_flush() -> None:
        job()
        _flush_open_files()

    try:
        return in_child_process(job_and_flush, leave=sys.exit)
    except Crash as crash:
        if crash.call is None:
            named = ", ".join(sorted(set(map(str, plan.plugins))))
            raise InputError(f"The job ended {crash.how}. Its scenario calls {named}.") from None
        raise InputError(_crash_message(plan, crash.call, crash.how)) from None


def _flush_open_files() -> None:
    """Flush a plug-in's files, since an exiting Python may close them before their buffers."""
    for file in gc.get_objects():
        if type(file) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(OSError, ValueError):  # It is closed already.
                file.flush()


def _replay_call(plan: Plan, cell: str, replicate: int, estimator: str | None) -> str:
    """Return Python that repeats one fit, or without an estimator the drawing of its data."""
    call = f"replay({plan.name!r}, {replicate}, seed={plan.seed}, cell={cell!r})"
    return call if estimator is None else f"{call}.fit({str(estimator)!r})"


def _crash_message(plan: Plan, call: Call, how: str) -> str:
    cell, procedures = next(x for x in plan.cells.items() if x[0].label == call.cell)
    drawn_by = "contamination" if isinstance(cell.family, str) else "data's function"
    label = next((x for x in procedures if identity(procedures[x]) == call.procedure), None)
    who = f"estimator {label} ({call.function})" if label else f"{drawn_by} {call.function}"
    return (
        f"The {who} ended its process {how}, in replicate {call.replicate} of the cell "
        f"{call.cell}. To repeat it:\n"
        f"  {_REPLAY_IMPORT}\n"
        f"  {_replay_call(plan, call.cell, call.replicate, label)}"
    )
