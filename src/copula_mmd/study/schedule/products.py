"""Lists the inputs and outputs of each derived job, and tells Snakemake when they are stale.

Each such job has a small plan file as an input, which is rewritten only when its outputs must be
made again. So staleness follows from content, though Snakemake goes by dates.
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
from copula_mmd.study.schedule.fits import Fits, SavedFits

_GROUPS_OF = {"paper": ["paper"], "extended": ["extended"], "publish": ["default", "extended"]}
"""The targets that build other scenarios than the default run does."""
_HEADING = ("title", "aim")


class Product(NamedTuple):
    """The files of one job."""

    name: str
    fingerprint: str
    """A hash of all that decides the outputs."""
    sources: list[str]
    outputs: list[str]
    instructions: dict[str, bytes]
    """The files that the job reads in place of the YAML, by path."""
    is_misstamped: bool = False
    """Whether an output is damaged, or says in its footer that it was made from something else."""

    @property
    def plan_file(self) -> str:
        """An input of the job, which is rewritten when the outputs must be made again."""
        # A folder for each, since Snakemake lists a folder once and misses what is written later.
        return f"{RUN}/plans/{self.name}/plan.txt"

    @property
    def _plan(self) -> list[str]:
        return [self.fingerprint, *sorted(self.sources)]

    def _is_planned(self, root: Path) -> bool:
        path = root / self.plan_file
        is_same = path.exists() and path.read_text("utf-8").splitlines()[1:] == self._plan
        return is_same and not self.is_misstamped

    def _write_plan(self, path: Path) -> None:
        # The time comes first, since Snakemake ignores a newer input that has the same checksum.
        storage.write_bytes(path, "\n".join([datetime.now().isoformat(), *self._plan]).encode())

    def prepare(self, root: Path) -> str:
        """Write the job's instructions and plan file where they differ, and return the latter."""
        for name, content in self.instructions.items():
            if not (root / name).exists() or (root / name).read_bytes() != content:
                storage.write_bytes(root / name, content)
        if not self._is_planned(root):
            self._write_plan(root / self.plan_file)
            self._date_before_plan(root)
        return self.plan_file

    def _date_before_plan(self, root: Path) -> None:
        """Put back dates in the future, as from a zip file, which would hide the new plan."""
        now = (root / self.plan_file).stat().st_mtime
        for path in (root / name for name in (*self.sources, *self.outputs)):
            if path.exists() and path.stat().st_mtime > now:
                os.utime(path, (now - 2, now - 2))  # FAT's dates are two seconds apart.

    def preview(self, root: Path) -> str:
        """Return the plan file, or a stand-in if a run would rewrite it. No run reads that one."""
        if self._is_planned(root):
            return self.plan_file
        stand_in = f"{self.plan_file}.preview"
        self._write_plan(root / stand_in)
        return stand_in

    def prepare_touch(self, root: Path) -> str:
        """Remove a plan file that the outputs were not made from, so that --touch hides no edit."""
        plan, outputs = root / self.plan_file, (root / name for name in self.outputs)
        dates = [path.stat().st_mtime_ns for path in outputs if path.exists()]
        if not self._is_planned(root) or any(date < plan.stat().st_mtime_ns for date in dates):
            plan.unlink(missing_ok=True)
        return self.preview(root)


class RunOptions(NamedTuple):
    """The targets and options of a run."""

    targets: Collection[str] = ("all",)
    refits: bool = False
    """Whether the fit jobs are forced."""


class Products:
    """The `Product` of every derived job of a study."""

    def __init__(
        self, study: Study, fits: Fits | SavedFits, request: Callable[[], RunOptions] = RunOptions
    ) -> None:
        # `request` is a function, since Snakemake knows it only once the rules are parsed.
        self.study, self.fits, self._request = study, fits, request
        self._code = report_code()
        self.briefs = {name: reports.brief_of(study, name) for name in study.plans}
        self.plots: dict[str, Product] = {}
        self.typeset: dict[str, Product] = {}
        """The tables that scenarios declare for a reader."""
        for name, brief in self.briefs.items():
            outputs = reports.of_figures(name, brief.figures)
            self.plots[name] = self._derived(f"{name}.plot", [name], outputs, "figures", "styles")
            if outputs := reports.of_tables(name, brief.tables):
                self.typeset[name] = self._derived(f"{name}.table", [name], outputs, "tables")

    def plan(self, scenario: str) -> Plan:
        return self.fits.plan(scenario, self._request().refits)

    def results(self, scenario: str) -> Product:
        plan, outputs = self.plan(scenario), [*Paths(scenario).tables]
        return Product(
            f"{scenario}.aggregate",
            plan.fingerprint,
            plan.files,
            outputs,
            self.fits.instructions(scenario),
            self._is_misstamped(outputs, plan.fingerprint),
        )

    def _is_misstamped(self, outputs: list[str], fingerprint: str) -> bool:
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
        sources = [path for x in scenarios for path in Paths(x).tables]
        files = {Paths(x.scenario).brief: x.model_dump_json(by_alias=True).encode() for x in briefs}
        return Product(name, digest(results, used, code or self._code), sources, outputs, files)

    def _own_files(self, scenario: str) -> list[str]:
        made = (x[scenario] for x in (self.plots, self.typeset) if scenario in x)
        return [*Paths(scenario).tables, *(path for x in made for path in x.outputs)]

    def of_group(self, group: str) -> list[str]:
        """Return the files that a group's target asks for."""
        own = [path for name in self.study.names(group) for path in self._own_files(name)]
        return [*own, COMBINED, *FINDINGS, EXPLORER]

    @cached_property
    def joined(self) -> list[str]:
        """The scenarios that the targets build, and any other that is current."""
        targets, refits = self._request()
        asked = {name for target in targets for name in self._built_by(target)}
        # A forced run refits every scenario that it joins.
        return [x for x in self.study.plans if x in asked or (not refits and self._is_current(x))]

    def _is_current(self, scenario: str) -> bool:
        summary, plan = self.study.root / Paths(scenario).summary, self.study.plans[scenario]
        return storage.is_current(summary, plan.fingerprint) and self.fits.is_complete(scenario)

    def _built_by(self, target: str) -> list[str]:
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
        return product._replace(is_misstamped=self._is_misstamped([COMBINED], product.fingerprint))

    @cached_property
    def findings(self) -> Product:
        fields = (*_HEADING, "figures", "findings")
        product = self._derived("tabulate", self.in_order, [*FINDINGS], *fields)
        shown = [
            path for x in self.joined for path in self.plots[x].outputs if path.endswith("png")
        ]
        return product._replace(sources=[*product.sources, *shown])

    @cached_property
    def explorer(self) -> Product:
        code = reports.explorer_code()
        return self._derived("explore", self.in_order, [EXPLORER], *_HEADING, "figures", code=code)
