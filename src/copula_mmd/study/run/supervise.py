"""Runs a job that calls plug-ins, and names the one that crashes it."""

import gc
import io
import sys
from collections.abc import Callable
from contextlib import suppress

from copula_mmd.errors import InputError
from copula_mmd.study.design.procedure import identity
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.plugins.crashes import Call, Crash, apart

REPLAY_IMPORT = "from copula_mmd.study.replay import replay"


def supervised(plan: Plan, job: Callable[[], None]) -> None:
    """Call this only as the whole work of a process: its child ends by SystemExit."""
    if not plan.plugins:
        return job()

    def job_and_flush() -> None:
        job()
        _flush_open_files()

    try:
        return apart(job_and_flush, leave=sys.exit)
    except Crash as crash:
        if crash.call is None:
            named = ", ".join(sorted(set(map(str, plan.plugins))))
            raise InputError(f"The job ended {crash.how}. Its scenario calls {named}.") from None
        raise InputError(_blame(plan, crash.call, crash.how)) from None


def _flush_open_files() -> None:
    """As it exits, Python may close a plug-in's file before the buffer that writes to it."""
    for file in gc.get_objects():
        if type(file) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(OSError, ValueError):  # It is closed already.
                file.flush()


def replay_call(plan: Plan, cell: str, replicate: int, estimator: str | None) -> str:
    """Python that repeats one fit, or without an estimator the drawing of its data."""
    call = f"replay({plan.name!r}, {replicate}, seed={plan.seed}, cell={cell!r})"
    return call if estimator is None else f"{call}.fit({str(estimator)!r})"


def _blame(plan: Plan, call: Call, how: str) -> str:
    cell, procedures = next(x for x in plan.cells.items() if x[0].label == call.cell)
    drawn_by = "contamination" if isinstance(cell.family, str) else "data's function"
    label = next((x for x in procedures if identity(procedures[x]) == call.procedure), None)
    who = f"estimator {label} ({call.function})" if label else f"{drawn_by} {call.function}"
    return (
        f"The {who} ended its process {how}, in replicate {call.replicate} of the cell "
        f"{call.cell}. To repeat it:\n"
        f"  {REPLAY_IMPORT}\n"
        f"  {replay_call(plan, call.cell, call.replicate, label)}"
    )
