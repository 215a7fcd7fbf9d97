"""The tables of `copula-mmd plan`."""

from dataclasses import replace

from copula_mmd.display.report import Report
from copula_mmd.study.files import storage
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.plan.load import Study
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.plan.store import Store
from copula_mmd.study.results.precision import Goal, need
from copula_mmd.study.spec.scenario import MAX_REPLICATES


def workload(study: Study) -> Report:
    """Return each scenario's size and the work that is left."""
    rows = [["scenario", "group", "cells", "replicates", "fits", "jobs", "left to fit", "minutes"]]
    stored = Store(study.root, study.settings.seed).usable
    for name, plan in study.plans.items():
        left, tables = plan.resumed(stored), (study.root / x for x in Paths(name).results)
        is_done = not left.lacking and all(storage.is_current(x, plan.fingerprint) for x in tables)
        sizes = (len(plan.cells), plan.replicates, plan.fits, 0 if is_done else len(left.jobs))
        group = study.scenarios[name].group or ""
        rows.append([name, group, *(f"{size:,}" for size in sizes), *_work(left)])
    notes = [
        "Jobs are those left, without figures. Minutes are for one core.",
        "They are a rough guess, until `measure: time` has measured the fits.",
        "With results at hand, --mcse says how many replicates a Monte Carlo error needs.",
    ]
    return Report("", rows, notes)


def precision(study: Study, goal: Goal) -> Report:
    """Return the replicates that each scenario needs for a Monte Carlo error."""

    def shown(error: float) -> str:
        return f"{100 * error:.3g}%" if goal.is_relative else f"{error:.3g}"

    rows = [["scenario", "at hand", "largest error", "replicates needed", "left to fit", "minutes"]]
    notes, without = [], []
    stored = Store(study.root, study.settings.seed).usable
    for name, plan in study.plans.items():
        if (found := need(plan, goal, study.root)) is None:
            without.append(name)
            continue
        work = ["past the limit", ""]
        if found.replicates <= MAX_REPLICATES:
            work = _work(replace(plan, replicates=found.replicates).resumed(stored))
        at_hand, needed = f"{found.replicates_at_hand:,}", f"{found.replicates:,}"
        rows.append([name, at_hand, shown(found.largest_mcse), needed, *work])
        notes.append(f"In {name}, the largest is that of {found.row}.")
        if found.without_result:
            notes.append(f"Its rows without a result yet may need more: {found.without_result:,}.")
    if without:
        notes.append(
            f"No result at hand has {goal.measure} for {', '.join(without)}. "
            "A short run is enough: snakemake --cores 8 --config replicates=50"
        )
    return Report(
        f"For a Monte Carlo error of {shown(goal.mcse)} in every {goal.measure}", rows, notes
    )


def _work(left: Plan) -> list[str]:
    fits = sum(job.fits for job in left.fittings.values())
    minutes = sum(job.seconds for job in left.jobs) / 60 if fits else 0
    return [f"{fits:,}", f"{minutes:,.1f}"]
