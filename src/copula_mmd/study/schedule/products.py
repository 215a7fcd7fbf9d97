"""Lists the inputs and outputs of each job after the fits, and tells Snakemake when they are stale.

Snakemake goes by dates, and staleness here must follow from content. So each such job has a small
trigger file as an input, which is rewritten only when the job's outputs must be made again.
"""

import math
import os
from collections.abc import Callable, Collection
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from copula_mmd.study.files import storage
from copula_mmd.study.files.fingerprint import digest, report_code
from copula_mmd.study.files.paths import COMBINED, EXPLORER, FINDINGS, RUN, Paths
from copula_mmd.study.plan.load import Study
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.report import outputs as reports
from copula_mmd.study.schedule.fits import FitJobs, SavedFitJobs

_GROUPS_OF = {"paper": ["paper"], "extended": ["extended"], "publish": ["default", "extended"]}
"""The targets that build other scenarios than the default run does."""
_HEADING = ("title", "aim")


class Product(NamedTuple):
    """The files of one job that comes after the fits, such as a scenario's figures."""

    name: str
    fingerprint: str
    """A hash of all that decides the outputs."""
    sources: list[str]
    outputs: list[str]
    instructions: dict[str, bytes]
    """The files that the job reads in place of the YAML, by path."""
    has_foreign_output: bool = False
    """Whether an output is damaged, or says in its footer that it was made from something else."""

    @property
    def trigger(self) -> str:
        """The input of the job that is rewritten when the outputs must be made again."""
        # A folder for each, since Snakemake lists a folder once and misses what is written later.
        return f"{RUN}/triggers/{self.name}/trigger.txt"

    @property
    def _content(self) -> list[str]:
        return [self.fingerprint, *sorted(self.sources)]

    def _has_current_trigger(self, root: Path) -> bool:
        path = root / self.trigger
        is_same = path.exists() and path.read_text("utf-8").splitlines()[1:] == self._content
        return is_same and not self.has_foreign_output

    def _write_trigger(self, path: Path) -> None:
        # The time comes first, since Snakemake ignores a newer input that has the same checksum.
        storage.write_bytes(path, "\n".join([datetime.now().isoformat(), *self._content]).encode())

    def prepare(self, root: Path) -> str:
        """Write the job's instructions and trigger where they differ, and return the trigger."""
        for name, content in self.instructions.items():
            if not (root / name).exists() or (root / name).read_bytes() != content:
                storage.write_bytes(root / name, content)
        if not self._has_current_trigger(root):
            self._write_trigger(root / self.trigger)
            self._backdate(root)
        return self.trigger

    def _backdate(self, root: Path) -> None:
        """Date the job's files before its trigger. A zip file can leave dates in the future."""
        now = (root / self.trigger).stat().st_mtime
        for path in (root / name for name in (*self.sources, *self.outputs)):
            if path.exists() and path.stat().st_mtime > now:
                os.utime(path, (now - 2, now - 2))  # FAT's dates are two seconds apart.

    def preview(self, root: Path) -> str:
        """Return the trigger for a dry run: a stand-in, if a real run would rewrite it."""
        if self._has_current_trigger(root):
            return self.trigger
        stand_in = f"{self.trigger}.preview"
        self._write_trigger(root / stand_in)
        return stand_in

    def prepare_touch(self, root: Path) -> str:
        """Remove a trigger that the outputs were not made from, so that --touch hides no edit."""
        trigger, outputs = root / self.trigger, (root / name for name in self.outputs)
        dates = [path.stat().st_mtime_ns for path in outputs if path.exists()]
        is_current = self._has_current_trigger(root)
        if not is_current or any(date < trigger.stat().st_mtime_ns for date in dates):
            trigger.unlink(missing_ok=True)
        return self.preview(root)


class RunOptions(NamedTuple):
    """The targets and options of a run."""

    targets: Collection[str] = ("all",)
    refits: bool = False
    """Whether the fit jobs are forced."""


class Products:
    """The `Product` of every job of a study that comes after the fits."""

    def __init__(
        self,
        study: Study,
        fit_jobs: FitJobs | SavedFitJobs,
        run_options: Callable[[], RunOptions] = RunOptions,
    ) -> None:
        # `run_options` is a function, since Snakemake knows it only once the rules are parsed.
        self.study, self.fit_jobs, self._run_options = study, fit_jobs, run_options
        self._code = report_code()
        self.briefs = {name: reports.brief_of(study, name) for name in study.plans}
        self.figures: dict[str, Product] = {}
        self.tables: dict[str, Product] = {}
        for name, brief in self.briefs.items():
            outputs = reports.of_figures(name, brief.figures)
            self.figures[name] = self._derived(f"{name}.plot", [name], outputs, "figures", "styles")
            if outputs := reports.of_tables(name, brief.tables):
                self.tables[name] = self._derived(f"{name}.table", [name], outputs, "tables")

    def plan(self, scenario: str) -> Plan:
        return self.fit_jobs.plan(scenario, self._run_options().refits)

    def results(self, scenario: str) -> Product:
        """Return the product of the rule `aggregate`."""
        plan, outputs = self.plan(scenario), [*Paths(scenario).results]
        return Product(
            f"{scenario}.aggregate",
            plan.fingerprint,
            plan.files,
            outputs,
            self.fit_jobs.instructions(scenario),
            self._has_foreign_output(outputs, plan.fingerprint),
        )

    def _has_foreign_output(self, outputs: list[str], fingerprint: str) -> bool:
        paths = (self.study.root / name for name in outputs)
        return any(x.exists() and not storage.is_current(x, fingerprint) for x in paths)

    def description(self, scenario: str) -> Product:
        """Return a scenario's description. Its job also reads the plan that `results` saved."""
        outputs = [*Paths(scenario).descriptions]
        return self._derived(f"{scenario}.describe", [scenario], outputs, *_HEADING)

    def _derived(
        self, name: str, scenarios: list[str], outputs: list[str], *fields: str, code: str = ""
    ) -> Product:
        """Return a product of these scenarios' results, and of these fields of their briefs.

        `code` is a hash of whatever else decides it: by default, the code of the reports.
        """
        briefs = [self.briefs[x] for x in scenarios]
        used = [brief.model_dump_json(include=set(fields)) for brief in briefs]
        results = [self.study.plans[x].fingerprint for x in scenarios]
        sources = [path for x in scenarios for path in Paths(x).results]
        files = {Paths(x.scenario).brief: x.model_dump_json(by_alias=True).encode() for x in briefs}
        return Product(name, digest(results, used, code or self._code), sources, outputs, files)

    def _own_files(self, scenario: str) -> list[str]:
        made = (x[scenario] for x in (self.figures, self.tables) if scenario in x)
        return [*Paths(scenario).results, *(path for x in made for path in x.outputs)]

    def of_group(self, group: str) -> list[str]:
        """Return the files that a group's target asks for."""
        own = [path for name in self.study.names(group) for path in self._own_files(name)]
        return [*own, COMBINED, *FINDINGS, EXPLORER]

    @cached_property
    def joined(self) -> list[str]:
        """The scenarios that go into the study's summary, findings and explorer.

        They are those that the targets build, and any other whose results are up to date.
        """
        targets, refits = self._run_options()
        asked = {name for target in targets for name in self._built_by(target)}
        # A forced run refits every scenario that it joins.
        return [x for x in self.study.plans if x in asked or (not refits and self._is_current(x))]

    def _is_current(self, scenario: str) -> bool:
        summary, plan = self.study.root / Paths(scenario).summary, self.study.plans[scenario]
        return storage.is_current(summary, plan.fingerprint) and self.fit_jobs.is_complete(scenario)

    def _built_by(self, target: str) -> list[str]:
        """Return the scenarios that a target of Snakemake builds."""
        for name in self.study.plans:
            own = [f"plot_{name}", f"table_{name}", *self._own_files(name)]
            own += Paths(name).descriptions
            if Path(os.path.relpath(target, self.study.root)).as_posix() in own:
                return [name]
        groups = _GROUPS_OF.get(target, ["default"])
        return [name for group in groups for name in self.study.names(group)]

    @cached_property
    def in_order(self) -> list[str]:
        """The joined scenarios as the pages show them: sorted by `order`, and then by name."""

        def place(name: str) -> tuple[float, str]:
            order = self.study.scenarios[name].order
            return math.inf if order is None else order, name

        return sorted(self.joined, key=place)

    @cached_property
    def combined(self) -> Product:
        seed = str(self.study.settings.seed)
        product = self._derived("combine", self.joined, [COMBINED], code=seed)
        is_foreign = self._has_foreign_output([COMBINED], product.fingerprint)
        return product._replace(has_foreign_output=is_foreign)

    @cached_property
    def findings(self) -> Product:
        fields = (*_HEADING, "figures", "findings")
        product = self._derived("tabulate", self.in_order, [*FINDINGS], *fields)
        shown = [
            path for x in self.joined for path in self.figures[x].outputs if path.endswith("png")
        ]
        return product._replace(sources=[*product.sources, *shown])

    @cached_property
    def explorer(self) -> Product:
        code = reports.explorer_code()
        return self._derived("explore", self.in_order, [EXPLORER], *_HEADING, "figures", code=code)
