"""Plans a run's jobs for the fits that the store lacks, and what each asks of a cluster."""

import json
import math
import pickle
from datetime import datetime

from copula_mmd.study.design.jobs import Fitting, Simulation
from copula_mmd.study.files.paths import RUN, Paths, fits_path
from copula_mmd.study.plan.load import Study
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.plan.store import FitsFile, Store

_INDEX = f"{RUN}/jobs.json"

Job = Simulation | Fitting | Plan

PLUGIN_MINUTES = (60, 6 * 60, 36 * 60)
"""The extra time for each attempt of a job that calls plug-ins, whose speed is not known.

The first suits a short queue, and the steps are steep so that killed attempts waste little.
"""


class FitJobs:
    """Plans each scenario's jobs from the store as it was when the run started."""

    def __init__(self, study: Study) -> None:
        self._study, self._store = study, Store(study.root, study.settings.seed)
        self.generation, self.damaged = self._store.next_generation, self._store.damaged
        self._plans: dict[str, Plan] = {}
        self._coming: list[FitsFile] = []
        """The files that the jobs planned so far will write. Another scenario may use them."""

    def plan(self, scenario: str, anew: bool = False) -> Plan:
        """Return a scenario's plan with its jobs. With `anew`, no stored fit is used.

        Ask only for scenarios that the run builds, since later ones rely on these jobs' files.
        """
        if scenario not in self._plans:
            files = self._coming + ([] if anew else self._store.usable)
            plan = self._study.plans[scenario].resumed(files, self.generation)
            self._plans[scenario] = plan
            for key, job in plan.fittings.items():
                self._coming.append(FitsFile(fits_path(self.generation, key), job.contents))
        return self._plans[scenario]

    def owner(self, key: str) -> Plan:
        """Return the plan that has this fit job."""
        return next(plan for plan in self._plans.values() if key in plan.fittings)

    def instructions(self, scenario: str) -> dict[str, bytes]:
        """Return the files from which a scenario's jobs learn what to do."""
        keys = {name: list(plan.fittings) for name, plan in self._plans.items()}
        index = json.dumps({"generation": self.generation, "keys": keys})
        return {Paths(scenario).plan: pickle.dumps(self._plans[scenario]), _INDEX: index.encode()}

    def is_complete(self, scenario: str) -> bool:
        return self.found(scenario) == self._study.plans[scenario].fits

    def found(self, scenario: str, anew: bool = False) -> int:
        """Return how many of a scenario's fits the run takes from the store."""
        plan = self._study.plans[scenario].resumed([] if anew else self._store.usable)
        return plan.fits - plan.lacking_fits


_runs: dict[datetime, FitJobs] = {}


def fit_jobs_of_run(study: Study, started: datetime) -> FitJobs:
    """Return the same jobs throughout a run, though each `use rule` of a module loads the study."""
    if started not in _runs:
        _runs[started] = FitJobs(study)
    return _runs[started]


class SavedFitJobs:
    """Stands in for `FitJobs` on a cluster's node, where the store has grown since the start."""

    def __init__(self, study: Study) -> None:
        self._root, path = study.root, study.root / _INDEX
        index = json.loads(path.read_bytes()) if path.exists() else {}
        self.generation: int = index.get("generation", 0)
        self.damaged: list[str] = []
        self._keys: dict[str, list[str]] = index.get("keys", {})
        self._plans: dict[str, Plan] = {}

    def plan(self, scenario: str, anew: bool = False) -> Plan:
        if scenario not in self._plans:
            self._plans[scenario] = Plan.read(scenario, self._root)
        return self._plans[scenario]

    def owner(self, key: str) -> Plan:
        return self.plan(next(name for name, keys in self._keys.items() if key in keys))

    def instructions(self, scenario: str) -> dict[str, bytes]:
        return {}

    def is_complete(self, scenario: str) -> bool:
        return scenario in self._keys


def minutes(job: Job, attempt: int) -> int:
    """Return a time limit with room for a slow node. It doubles at each retry."""
    limit = math.ceil(10 + 5 * job.seconds / 60) * int(2 ** (attempt - 1))
    if job.calls_plugins:
        limit += PLUGIN_MINUTES[min(attempt, len(PLUGIN_MINUTES)) - 1]
    return limit


def megabytes(job: Job, attempt: int) -> int:
    """Return a request for memory. It doubles at each retry."""
    return math.ceil(job.megabytes) * int(2 ** (attempt - 1))
