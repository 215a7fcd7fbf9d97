"""A scenario as the jobs see it: its cells and estimators, and the work that is left."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from copula_mmd.study.design.columns import ESTIMANDS
from copula_mmd.study.design.jobs import Design, Fitting, Simulation
from copula_mmd.study.design.params import ParamColumns
from copula_mmd.study.design.procedure import Procedure, identity
from copula_mmd.study.files.fingerprint import digest, fitting_code, summary_code
from copula_mmd.study.plan import costs
from copula_mmd.study.plan.divide import divide
from copula_mmd.study.plan.stock import Lacking, at_hand, take_stock
from copula_mmd.study.plugins.plugin import Plugin


@dataclass(frozen=True)
class Plan:
    name: str
    seed: int
    replicates: int
    job_seconds: float
    code: str
    cells: Design
    fingerprint: str
    """A hash of all that decides the scenario's estimates and summaries."""
    stored: tuple[str, ...] = ()
    """The keys of the shards that hold some of its fits already."""
    lacking: Lacking | None = None
    """The other fits, once it has been `resumed`."""

    @classmethod
    def of(
        cls, name: str, cells: Design, *, seed: int, replicates: int, job_seconds: float
    ) -> Self:
        code = fitting_code()
        content = [
            (cell.identity, cell.columns, list(named), list(map(identity, named.values())))
            for cell, named in cells.items()
        ]
        fingerprint = digest(name, seed, replicates, content, code, summary_code())
        return cls(name, seed, replicates, job_seconds, code, cells, fingerprint)

    def resumed(self, root: Path) -> Self:
        """The same, with jobs only for the fits that are not at hand. This writes nothing."""
        files = at_hand(self.name, self.seed, self.code, root)
        stored, lacking = take_stock(self.cells, self.replicates, files)
        return replace(self, stored=tuple(stored), lacking=lacking)

    @cached_property
    def fittings(self) -> dict[str, Fitting]:
        lacking = self.lacking
        if lacking is None:
            _, lacking = take_stock(self.cells, self.replicates, [])
        return {job.key: job for job in divide(lacking, self.seed, self.code, self.job_seconds)}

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
        own = (name for procedure in self.procedures for name in procedure.parameters)
        return tuple(dict.fromkeys([*ESTIMANDS, *own]))

    @cached_property
    def procedures(self) -> list[Procedure]:
        return list(dict.fromkeys(x for some in self.cells.values() for x in some.values()))

    @cached_property
    def outputs(self) -> set[str]:
        """The per-fit columns that some estimator may fill."""
        return {column for procedure in self.procedures for column in procedure.possible_outputs}

    @property
    def plugins(self) -> set[Plugin]:
        return {x for some in (self.cells, self.procedures) for one in some for x in one.plugins}

    @property
    def fits(self) -> int:
        return self.replicates * sum(map(len, self.cells.values()))

    @property
    def jobs(self) -> list["Simulation | Fitting | Plan"]:
        """All but its figures. The plan stands for its own aggregation."""
        return [*self.simulations.values(), *self.fittings.values(), self]

    @property
    def calls_plugins(self) -> bool:
        """Its aggregation never does."""
        return False

    @property
    def seconds(self) -> float:
        """The processor time of its aggregation."""
        return costs.aggregation(self.fits)

    @property
    def megabytes(self) -> float:
        """The memory of its aggregation."""
        largest = self.replicates * max(map(len, self.cells.values()))
        return costs.aggregation_megabytes(largest, len(self.outputs))
