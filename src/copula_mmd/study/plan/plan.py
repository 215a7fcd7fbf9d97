"""A scenario as the jobs see it: its cells and estimators, and the work that is left."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.columns import ESTIMANDS, RETURNED, ParamColumns, is_taken, per_fit
from copula_mmd.study.design.jobs import Design, Fitting, Simulation
from copula_mmd.study.design.procedure import Procedure, identity
from copula_mmd.study.files.fingerprint import digest, fitting_code, summary_code
from copula_mmd.study.files.paths import fits_path
from copula_mmd.study.plan import costs
from copula_mmd.study.plan.divide import Measured, divide
from copula_mmd.study.plan.store import FitsFile, Lacking, look_up
from copula_mmd.study.plugins.plugin import Plugin


@dataclass(frozen=True)
class Plan:
    name: str
    seed: int
    replicates: int
    job_seconds: float
    code: str
    cells: Design
    summaries: dict[str, Plugin]
    """The user's own measures, by name."""
    fingerprint: str
    """A hash of all that decides the scenario's estimates and summaries."""
    stored: tuple[str, ...] = ()
    """The files that hold some of its fits already, the latest first."""
    lacking: Lacking | None = None
    """The other fits, once it has been `resumed`."""
    generation: int = 1
    """That of the files which its jobs write."""
    measured: Measured = field(default_factory=dict)
    """The times that earlier fits took. They size jobs, and never change a result."""
    awaited: dict[str, str] = field(default_factory=dict)
    """The keys that some function must return, each with the place in the file that shows it."""

    @classmethod
    def of(
        cls,
        name: str,
        cells: Design,
        summaries: dict[str, Plugin],
        *,
        seed: int,
        replicates: int,
        job_seconds: float,
    ) -> Self:
        code = fitting_code()
        content = [
            (cell.identity, cell.columns, list(named), list(map(identity, named.values())))
            for cell, named in cells.items()
        ]
        fingerprint = digest(name, seed, replicates, content, summaries, code, summary_code())
        return cls(name, seed, replicates, job_seconds, code, cells, summaries, fingerprint)

    def awaiting(self, keys: dict[str, str]) -> Self:
        """Return the plan whose aggregation checks that its functions have returned these keys."""
        fingerprint = digest(self.fingerprint, sorted(keys)) if keys else self.fingerprint
        return replace(self, awaited=keys, fingerprint=fingerprint)

    def resumed(self, files: Iterable[FitsFile], generation: int = 1) -> Self:
        """Return the plan with jobs only for the fits that none of these files has."""
        stored, lacking = look_up(self.cells, self.replicates, files)
        return replace(self, stored=tuple(stored), lacking=lacking, generation=generation)

    @cached_property
    def fittings(self) -> dict[str, Fitting]:
        lacking = self.lacking
        if lacking is None:
            _, lacking = look_up(self.cells, self.replicates, [])
        jobs = divide(lacking, self.seed, self.code, self.job_seconds, self.measured)
        return {job.key: job for job in jobs}

    @property
    def files(self) -> list[str]:
        """The files that hold its fits once its jobs have run, the latest first."""
        return [*(fits_path(self.generation, key) for key in self.fittings), *self.stored]

    @cached_property
    def simulations(self) -> dict[str, Simulation]:
        return {job.data.key: job.data for job in self.fittings.values()}

    def rows(self) -> list[dict[str, object]]:
        """The columns that describe each estimator in each cell."""
        described = {x: self.params.of_procedure(x.columns, x.params) for x in self.procedures}
        rows: list[dict[str, object]] = []
        for cell, procedures in self.cells.items():
            own: dict[str, object] = {"scenario": self.name, "cell": cell.label}
            own |= self.params.of_cell(cell.columns, cell.params)
            rows += [own | {"estimator": label, **described[x]} for label, x in procedures.items()]
        return rows

    @cached_property
    def params(self) -> ParamColumns:
        return ParamColumns.of(x.params for some in (self.cells, self.procedures) for x in some)

    @cached_property
    def estimands(self) -> tuple[str, ...]:
        """The built-in ones, and then the parameters of the user's families."""
        own = (name for procedure in self.procedures for name in procedure.estimands)
        return tuple(dict.fromkeys([*ESTIMANDS, *own]))

    @cached_property
    def procedures(self) -> list[Procedure]:
        return list(dict.fromkeys(x for some in self.cells.values() for x in some.values()))

    @cached_property
    def outputs(self) -> set[str]:
        """The per-fit columns that some estimator is sure to need."""
        return {column for procedure in self.procedures for column in procedure.outputs}

    @property
    def functions(self) -> set[Plugin]:
        """The user's own estimators."""
        return {procedure.function for procedure in self.procedures if procedure.function}

    def column(self, stored: str) -> str:
        """Return a per-fit column's name in the results: a function's own key, if that is free."""
        key = stored.removeprefix(RETURNED)
        own = (*self.params.types, *self.summaries, *per_fit(self.estimands))
        return stored if is_taken(key) or key in own else key

    @property
    def plugins(self) -> set[Plugin]:
        users: list[Cell | Procedure] = [*self.cells, *self.procedures]
        return {*(x for user in users for x in user.plugins), *self.summaries.values()}

    @property
    def fits(self) -> int:
        return self.replicates * sum(map(len, self.cells.values()))

    @property
    def lacking_fits(self) -> int:
        """How many of `fits` were not at hand when it was `resumed`."""
        count = 0
        for (cell, replicates), procedures in (self.lacking or {}).items():
            lacking = set(procedures)
            count += len(replicates) * sum(x in lacking for x in self.cells[cell].values())
        return count

    @property
    def jobs(self) -> list["Simulation | Fitting | Plan"]:
        """All but its figures. The plan stands for its own aggregation."""
        return [*self.simulations.values(), *self.fittings.values(), self]

    @property
    def calls_plugins(self) -> bool:
        """Whether its aggregation does."""
        return bool(self.summaries)

    @property
    def seconds(self) -> float:
        """The processor time of its aggregation."""
        return costs.aggregation(self.fits)

    @property
    def megabytes(self) -> float:
        """The memory of its aggregation."""
        largest = self.replicates * max(map(len, self.cells.values()))
        return costs.aggregation_megabytes(largest, len(self.outputs))
