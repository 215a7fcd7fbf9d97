"""Runs one job of the workflow: python -m copula_mmd.study STEP ARGUMENT…

A job imports only the module of its own step, since most jobs take less time than all imports.
"""

import sys
from importlib import import_module
from pathlib import Path

from copula_mmd.errors import InputError
from copula_mmd.study.failures import supervised
from copula_mmd.study.files.fingerprint import fitting_code
from copula_mmd.study.files.paths import COMBINED, PUBLISHED, Paths, fits_path
from copula_mmd.study.plan.plan import Plan

_REPORTS = {  # The module of each step, whose function `write` takes the scenarios' briefs.
    "figures": "figures.draw",
    "tables": "tables.formats",
    "findings": "findings.chapters",
    "explorer": "explorer.page",
    "description": "description",
}


def run(step: str, plan: Plan, key: str, root: Path) -> None:
    """Run a scenario's job of the step `simulate`, `fit` or `aggregate`."""
    files, root = Paths(plan.name), root.resolve()
    if step == "simulate":
        from copula_mmd.study.run.data_sets import simulate

        simulate(plan.simulations[key], root / files.data(key), root)
    elif step == "fit":
        from copula_mmd.study.run.fit_job import fit

        job, output = plan.fittings[key], fits_path(plan.generation, key)
        fit(job, root / files.data(job.data.key), root / output, root)
    else:
        from copula_mmd.study.results.aggregate import aggregate

        aggregate(plan, root)


def _run_as_planned(step: str, scenario: str, key: str) -> None:
    """Run a job from the plan that the run saved, unless the job or its code has changed since."""
    plan = Plan.read(scenario)
    is_planned = key in (plan.fingerprint, *plan.simulations, *plan.fittings)
    is_unchanged = plan.code == fitting_code() and all(x.is_unchanged(Path()) for x in plan.plugins)
    if not (is_planned and is_unchanged):
        raise InputError(f"The code or the scenario {scenario} changed in mid-run. Run again.")

    def job() -> None:
        try:
            run(step, plan, key, Path())
        except OSError as error:  # A full disk, or a folder that is read-only.
            raise InputError(f"Cannot read or write this job's files: {error}") from None

    supervised(plan, job)


def main(step: str, *arguments: str) -> None:
    """Run one job. The rules in workflow/rules/ give each step its arguments."""
    if step in _REPORTS:
        from copula_mmd.study.spec.scenario import Brief

        module = import_module(f"copula_mmd.study.report.{_REPORTS[step]}")
        module.write(*map(Brief.read, arguments))
    elif step == "combine":
        from copula_mmd.study.results.aggregate import combine

        seed, fingerprint, *summaries = arguments
        origin = {"seed": int(seed), "fingerprint": fingerprint}
        combine([Path(x) for x in summaries], Path(COMBINED), origin)
    elif step == "publish":
        from copula_mmd.study.publish import refresh

        refresh(Path(PUBLISHED), Path(COMBINED), map(Path, arguments))
    elif step == "verify":
        from copula_mmd.study.verify import verify

        sys.exit(0 if verify(*map(int, arguments)) else 1)
    else:
        _run_as_planned(step, *arguments)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except InputError as error:
        sys.exit(str(error))
