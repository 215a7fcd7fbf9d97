"""A scenario as the jobs see it: its cells and estimators, and the work that is left."""

import pickle
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.columns import ESTIMANDS, RETURNED, ParamColumns, is_taken, per_fit
from copula_mmd.study.design.jobs import Design, Fitting, Simulation
from copula_mmd.study.design.procedure import DEFAULT_LEVEL, Procedure, identity
from copula_mmd.study.files.fingerprint import digest, fitting_code, summary_code
from copula_mmd.study.files.paths import Paths, fits_path
from copula_mmd.study.plan.divide import Timings, divide
from copula_mmd.study.plan.store import FitsFile, Lacking, look_up
from copula_mmd.study.plugins.plugin import Plugin


@dataclass(frozen=True)
class Plan:
    """A scenario expanded into cells and procedures, with the jobs that it still needs."""

    name: str
    seed: int
    replicates: int
    job_seconds: float
    cells: Design
    """Each cell's procedures, by the estimators' labels."""
    summaries: dict[str, Plugin]
    """The user's own measures, by name."""
    code: str = field(default_factory=fitting_code)
    awaited: dict[str, str] = field(default_factory=dict)
    """The measures that reports expect from a user's function, each with its place in the YAML."""
    timings: Timings = field(default_factory=dict)
    """The times that earlier fits took. They size jobs, and never change a result."""
    stored: tuple[str, ...] = ()
    """The stored files that hold some of the scenario's fits, the latest first."""
    lacking: Lacking | None = None
    """The fits that no stored file holds. None until `resumed` has looked them up."""
    generation: int = 1
    """The generation of the files that its jobs write."""

    @staticmethod
    def read(scenario: str, root: Path = Path()) -> "Plan":
        """Return the plan that the run saved for its jobs, which never read the YAML."""
        plan: Plan = pickle.loads((root / Paths(scenario).plan).read_bytes())
        return plan

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that decides the scenario's estimates and summaries."""
        content = [
            (cell.identity, cell.columns, list(labelled), list(map(identity, labelled.values())))
            for cell, labelled in self.cells.items()
        ]
        own = self.name, self.seed, self.replicates, self.summaries, sorted(self.awaited)
        return digest(own, content, self.code, summary_code())

    def resumed(self, files: Iterable[FitsFile], generation: int = 1) -> Self:
        """Return the plan with jobs only for the fits that none of these files has."""
        stored, lacking = look_up(self.cells, self.replicates, files)
        return replace(self, stored=tuple(stored), lacking=lacking, generation=generation)

    @cached_property
    def fittings(self) -> dict[str, Fitting]:
        """The fit jobs, by their keys."""
        if self.lacking is None:
            return self.resumed([]).fittings
        jobs = divide(self.lacking, self.seed, self.code, self.job_seconds, self.timings)
        return {job.key: job for job in jobs}

    @cached_property
    def simulations(self) -> dict[str, Simulation]:
        """The jobs that draw the fit jobs' data, by their keys."""
        return {job.data.key: job.data for job in self.fittings.values()}

    @property
    def jobs(self) -> list["Simulation | Fitting | Plan"]:
        """The jobs that simulate and fit, and the plan itself as the job that aggregates."""
        return [*self.simulations.values(), *self.fittings.values(), self]

    @property
    def files(self) -> list[str]:
        """The files that hold its fits once its jobs have run, the latest first."""
        return [*(fits_path(self.generation, key) for key in self.fittings), *self.stored]

    def rows(self, tests: Collection[Plugin] = ()) -> list[dict[str, object]]:
        """Return the columns that describe each estimator in each cell. All rows have them all.

        `tests` are the functions that returned a p-value. Each has a level, by default 0.95.
        """
        described = {x: self.params.of_procedure(x.columns, x.params) for x in self.procedures}
        for procedure in (x for x in self.procedures if x.function in tests):
            described[procedure]["level"] = procedure.level or DEFAULT_LEVEL
        rows: list[dict[str, object]] = []
        for cell, procedures in self.cells.items():
            own: dict[str, object] = {"scenario": self.name, "cell": cell.label}
            own |= self.params.of_cell(cell.columns, cell.params)
            rows += [{**own, "estimator": label, **described[x]} for label, x in procedures.items()]
        return rows

    @cached_property
    def procedures(self) -> list[Procedure]:
        return list(dict.fromkeys(x for some in self.cells.values() for x in some.values()))

    @cached_property
    def params(self) -> ParamColumns:
        return ParamColumns.of(x.params for some in (self.cells, self.procedures) for x in some)

    @cached_property
    def estimands(self) -> tuple[str, ...]:
        """The built-in estimands, and then the parameters of the user's families."""
        own = (name for procedure in self.procedures for name in procedure.estimands)
        return tuple(dict.fromkeys([*ESTIMANDS, *own]))

    @cached_property
    def outputs(self) -> set[str]:
        """The per-fit columns that are known before any fit. A function may return more."""
        return {column for procedure in self.procedures for column in procedure.outputs}

    @property
    def functions(self) -> set[Plugin]:
        """The user's own estimators."""
        return {procedure.function for procedure in self.procedures if procedure.function}

    @property
    def plugins(self) -> set[Plugin]:
        users: list[Cell | Procedure] = [*self.cells, *self.procedures]
        return {*(x for user in users for x in user.plugins), *self.summaries.values()}

    def column(self, stored: str) -> str:
        """Return a stored column's name in the results, without `returned_` if that is free."""
        key = stored.removeprefix(RETURNED)
        own = (*self.params.types, *self.summaries, *per_fit(self.estimands))
        return stored if is_taken(key) or key in own else key

    @property
    def fits(self) -> int:
        """The number of fits in the whole scenario, stored or not."""
        return self.replicates * sum(map(len, self.cells.values()))

    @property
    def lacking_fits(self) -> int:
        """The number of `fits` that `resumed` did not find in the store."""
        count = 0
        for (cell, replicates), procedures in (self.lacking or {}).items():
            lacking = set(procedures)
            count += len(replicates) * sum(x in lacking for x in self.cells[cell].values())
        return count

    @property
    def calls_plugins(self) -> bool:
        """Whether its aggregation calls a user's function."""
        return bool(self.summaries)

    @property
    def seconds(self) -> float:
        """The rough processor time of its aggregation."""
        return 1.5e-6 * self.fits

    @property
    def megabytes(self) -> float:
        """The rough memory of its aggregation, which holds at least one cell's fits."""
        fits = self.replicates * max(map(len, self.cells.values()))
        return 1000 + 10e-6 * fits * (len(self.outputs) + 2)
