"""Runs one job of the workflow: python -m copula_mmd.study STEP SCENARIO KEY."""

import pickle
import sys
from pathlib import Path

from copula_mmd.errors import InputError
from copula_mmd.study import startup
from copula_mmd.study.files.fingerprint import fitting_code
from copula_mmd.study.files.paths import COMBINED, Paths, fits_path
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.results import aggregate
from copula_mmd.study.run import fitting, simulate
from copula_mmd.study.run.supervise import supervised


def run(step: str, plan: Plan, key: str, root: Path) -> None:
    files, root = Paths(plan.name), root.resolve()
    if step == "aggregate":
        aggregate.aggregate(plan, root)
    elif step == "simulate":
        simulate.simulate(plan.simulations[key], root / files.data(key), root)
    else:
        job, output = plan.fittings[key], fits_path(plan.generation, key)
        fitting.fit(job, root / files.data(job.data.key), root / output, root)


def main(step: str, *arguments: str) -> None:
    if step == "combine":
        startup.keep_arrow_from_pandas()
        seed, fingerprint, *summaries = arguments
        origin = {"seed": int(seed), "fingerprint": fingerprint}
        aggregate.combine([Path(x) for x in summaries], Path(COMBINED), origin)
        return

    scenario, key = arguments
    plan: Plan = pickle.loads(Path(Paths(scenario).plan).read_bytes())
    is_planned = key in (plan.fingerprint, *plan.simulations, *plan.fittings)
    is_unchanged = plan.code == fitting_code() and all(x.is_unchanged(Path()) for x in plan.plugins)
    if not (is_planned and is_unchanged):
        raise InputError(f"The code or the scenario {scenario} changed in mid-run. Run again.")
    if not plan.plugins:
        startup.keep_arrow_from_pandas()

    def job() -> None:
        try:
            run(step, plan, key, Path())
        except OSError as error:  # A full disk, or a folder that is read-only.
            raise InputError(f"Cannot read or write this job's files: {error}") from None

    supervised(plan, job)


if __name__ == "__main__":
    startup.settle_imports()
    try:
        main(*sys.argv[1:])
    except InputError as error:
        sys.exit(str(error))
