"""Reads a study's folder: its settings and every scenario, checked and planned."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from copula_mmd.errors import InputError
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.columns import is_taken
from copula_mmd.study.design.jobs import Design
from copula_mmd.study.files.paths import EXPLORER, RESERVED, Paths
from copula_mmd.study.plan.check import check_reports
from copula_mmd.study.plan.divide import Timings
from copula_mmd.study.plan.expand import expand_data
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.plan.resolve import resolve_entry
from copula_mmd.study.plugins.arguments import SUMMARY
from copula_mmd.study.plugins.plugin import Plugin
from copula_mmd.study.spec.scenario import Scenario, Settings
from copula_mmd.study.spec.yamlfile import Document, Mistake, under

MAX_ROWS = 200_000
"""Cells times estimators."""


@dataclass(frozen=True)
class Study:
    """A study's folder, with each scenario as it is written and as it is planned."""

    root: Path
    settings: Settings
    scenarios: dict[str, Scenario]
    plans: dict[str, Plan]

    def names(self, group: str) -> list[str]:
        """Return the scenarios of a group. The default run has all but the extended ones."""
        wanted = (None, "paper") if group == "default" else (group,)
        return [name for name, scenario in self.scenarios.items() if scenario.group in wanted]


def read_settings(root: Path, overrides: Mapping[str, object] | None = None) -> Settings:
    return Document.read(root / "config" / "config.yaml").validate(Settings, overrides)


def load_study(root: str | Path = ".", overrides: Mapping[str, object] | None = None) -> Study:
    """Return a folder's study, with `overrides` for its settings. A mistake raises InputError."""
    root = Path(root)
    if not (folder := root / "config" / "scenarios").is_dir():
        raise InputError(f"There is no folder {folder}. `copula-mmd init DIR` makes a study.")
    settings = read_settings(root, overrides)
    scenarios, plans, mistakes = {}, {}, []
    for path in _scenario_files(folder):
        try:
            document = Document.read(path)
            scenarios[path.stem] = scenario = document.validate(Scenario)
            with document.placing_errors():
                plan = _plan(path.stem, scenario, settings, root)
                asked = check_reports(scenario, plan)
            awaited = {measure: document.place(keys) for measure, keys in asked.items()}
            plans[path.stem] = replace(plan, awaited=awaited, timings=_timings(plan, root))
        except InputError as mistake:
            mistakes.append(str(mistake))
    if mistakes:
        raise InputError("\n".join(mistakes))
    return Study(root, settings, scenarios, plans)


def _plan(name: str, scenario: Scenario, settings: Settings, root: Path) -> Plan:
    design = _with_estimators(expand_data(scenario, root), scenario, root)
    replicates = settings.replicates or scenario.replicates
    plan = Plan(name, settings.seed, replicates, settings.job_seconds, design, summaries={})
    for measure, function in scenario.summaries.items():
        with under("summaries", measure):
            if is_taken(measure) or measure in plan.params.types:
                raise InputError(
                    f"the results have a column {measure} already: rename this measure"
                )
            plan.summaries[measure] = Plugin.find(function, root, SUMMARY)
    return plan


def _with_estimators(cells: list[Cell], scenario: Scenario, root: Path) -> Design:
    """Return each cell with the procedures that apply to it, by their labels."""
    size = len(cells) * sum(entry.size for entry in scenario.estimators)
    if size > MAX_ROWS:
        raise Mistake(
            ["estimators"], f"cells times estimators is {size:,}; the limit is {MAX_ROWS:,}"
        )
    design: Design = {cell: {} for cell in cells}
    for i, entry in enumerate(scenario.estimators):
        with under("estimators", i):
            for cell, labelled in resolve_entry(entry, cells, root).items():
                known = design[cell]
                for label, procedure in labelled:
                    if known.setdefault(label, procedure) != procedure:
                        advice = "give another label" if entry.label else "give a label"
                        raise InputError(f"another estimator is called {str(label)!r}: {advice}")
    for cell, procedures in design.items():
        if not procedures:
            raise Mistake(["estimators"], f"no estimator applies to the cell {cell.label}")
    return design


def _timings(plan: Plan, root: Path) -> Timings:
    """Return the seconds of each fit, from what `measure: time` put in the scenario's last summary.

    A new cell takes the same estimator's time at the nearest size, in proportion to n d.
    """
    rows = []
    if "seconds" in plan.outputs:
        with (
            suppress(OSError, pa.ArrowException),
            pq.ParquetFile(root / Paths(plan.name).summary) as file,
        ):
            rows = file.read(["cell", "estimator", "n", "d", "seconds"]).to_pylist()
    timed = [x for x in rows if x.get("seconds")]
    exact = {(x["cell"], x["estimator"]): x["seconds"] for x in timed}
    by_size: dict[str, dict[int, float]] = {}
    for x in timed:
        by_size.setdefault(x["estimator"], {})[x["n"] * x["d"]] = x["seconds"]

    def seconds(cell: Cell, label: str) -> float:
        size = cell.n * cell.d
        nearest = min(by_size[label], key=lambda other: abs(math.log(other / size)))
        return float(exact.get((cell.label, label), by_size[label][nearest] * size / nearest))

    return {
        (cell, procedure): seconds(cell, label)
        for cell, labelled in plan.cells.items()
        for label, procedure in labelled.items()
        if label in by_size
    }


def _scenario_files(folder: Path) -> list[Path]:
    """Return the scenarios' files, and refuse a name that cannot be a folder of results/."""
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        name = path.name.lower()
        if name.endswith((".yaml.txt", ".yml.txt")):
            raise InputError(f"{path}: a scenario's name ends in .yaml; remove the .txt")
        if name.startswith(".") or not name.endswith((".yaml", ".yml")):
            continue
        if not re.fullmatch(r"\w[\w.-]{0,79}", path.stem):
            advice = "up to 80 letters, digits, hyphens, underscores and dots"
            raise InputError(f"{path}: rename the file. It names a folder, so use {advice}.")
        # Some file systems ignore case.
        key = path.stem.lower()
        if key in (*RESERVED, Path(EXPLORER).name) or key.endswith((".parquet", ".csv", ".md")):
            raise InputError(f"{path}: rename the file. results/{key} is kept for another use.")
        if files.setdefault(key, path) != path:
            raise InputError(f"{path}: rename the file. {files[key].name} has the same name.")
    return list(files.values())
