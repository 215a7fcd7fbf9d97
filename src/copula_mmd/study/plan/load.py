"""Reads a study's folder: its settings and every scenario, checked and planned."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import model_validator

from copula_mmd.errors import InputError
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.files.paths import EXPLORER, RESERVED, Paths
from copula_mmd.study.plan.check import check, check_recorded
from copula_mmd.study.plan.divide import Measured
from copula_mmd.study.plan.expand import expand, own_summaries
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.spec.document import Document
from copula_mmd.study.spec.scenario import Scenario, Settings


@dataclass(frozen=True)
class Study:
    root: Path
    settings: Settings
    scenarios: dict[str, Scenario]
    plans: dict[str, Plan]

    def names(self, group: str) -> list[str]:
        """The scenarios of a group. The default run has all but the extended ones."""
        wanted = (None, "paper") if group == "default" else (group,)
        return [name for name, scenario in self.scenarios.items() if scenario.group in wanted]


class _SharedSettings(Settings):
    """Settings from a configuration that a user's own rules may share."""

    @model_validator(mode="before")
    @classmethod
    def _drop_foreign_keys(cls, given: dict[str, object]) -> dict[str, object]:
        """Keep the settings, and each likely misspelling of one, which is then refused."""
        names = list(cls.model_fields)
        return {k: x for k, x in given.items() if get_close_matches(str(k).lower(), names, 1, 0.8)}


def read_settings(root: Path, overrides: Mapping[str, object] | None = None) -> Settings:
    return Document.read(root / "config" / "config.yaml").validate(_SharedSettings, overrides)


def load_study(root: str | Path = ".", overrides: Mapping[str, object] | None = None) -> Study:
    """`overrides` replace the settings of config/config.yaml. Any mistake raises InputError."""
    root = Path(root)
    if not (folder := root / "config" / "scenarios").is_dir():
        raise InputError(f"There is no folder {folder}. `copula-mmd init DIR` makes a study.")
    settings = read_settings(root, overrides)
    scenarios, plans, mistakes = {}, {}, []
    for path in _scenario_files(folder):
        try:
            document = Document.read(path)
            scenarios[path.stem] = scenario = document.validate(Scenario)
            with document.blamed():
                cells = expand(scenario, root)
                plan = Plan.of(
                    path.stem,
                    cells,
                    own_summaries(scenario, cells, root),
                    seed=settings.seed,
                    replicates=settings.replicates or scenario.replicates,
                    job_seconds=settings.job_seconds,
                )
                check(scenario.views, plan.rows())
                awaited = check_recorded(scenario.views, plan, root)
            plan = plan.awaiting({name: document.place(keys) for name, keys in awaited.items()})
            plans[path.stem] = replace(plan, measured=_measured(plan, root))
        except InputError as mistake:
            mistakes.append(str(mistake))
    if mistakes:
        raise InputError("\n".join(mistakes))
    return Study(root, settings, scenarios, plans)


def _measured(plan: Plan, root: Path) -> Measured:
    """Return the seconds a fit, from what `measure: time` put in the scenario's last summary.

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
