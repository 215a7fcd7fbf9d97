"""What a job asks of a cluster."""

import math

from copula_mmd.study.design.jobs import Fitting, Simulation
from copula_mmd.study.plan.plan import Plan

Job = Simulation | Fitting | Plan

PLUGIN_MINUTES = (60, 6 * 60, 36 * 60)
"""More for each attempt of a job that calls plug-ins, whose speed nobody knows before they run.

The first suits a short queue, and the steps are steep so that killed attempts waste little.
"""


def minutes(job: Job, attempt: int) -> int:
    """A time limit with room for a slow node."""
    limit = _doubled(10 + 5 * job.seconds / 60, attempt)
    if job.calls_plugins:
        limit += PLUGIN_MINUTES[min(attempt, len(PLUGIN_MINUTES)) - 1]
    return limit


def megabytes(job: Job, attempt: int) -> int:
    return _doubled(job.megabytes, attempt)


def _doubled(request: float, attempt: int) -> int:
    """Twice as much at each retry."""
    return int(math.ceil(request) * 2 ** (attempt - 1))
